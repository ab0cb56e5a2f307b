"""Run the conformance suite on real libraries.

With no words, this makes every run and rewrites the tables in docs/libraries.md. With words, it
prints the full report of each run whose name has them all, such as `hnswlib store L2`.
"""

import argparse
import platform
import signal
import sys
from itertools import groupby
from pathlib import Path

from tests.peers.libraries.faults import FAULTS
from tests.peers.libraries.results import Bench, Missing
from tests.peers.libraries.runs import LIBRARIES, RUNS

PAGE = Path(__file__).parents[3] / "docs" / "libraries.md"


def results_of(runs, bench, in_full):
    for library, own in groupby(runs, lambda run: run.library):
        try:
            for run in own:
                result = bench.result(run)
                text = str(result.report)
                if in_full or result.doubt():
                    print(f"== {run}", text, *filter(None, [result.doubt()]), sep="\n", end="\n\n")
                else:
                    print(f"{run}: {text.splitlines()[0]}")
                yield result
        except Missing as reason:
            print(f"{library} is skipped: {reason}")


def line(*cells):
    return f"| {' | '.join(str(cell or '') for cell in cells)} |"


def fault_table(results, bench):
    yield line("#", "Library", "Fault", "Smallest input", "The library")
    yield "|--:|---|---|---|---|"
    for number, fault in enumerate(FAULTS, 1):
        if any(fault in result.faults() for result in results):
            given = f"{fault.run.metric}: `{fault.as_text()}`"
            wrong = bench.shown(fault) or "is right on this input"
            yield line(number, fault.run.library, fault.name, given, wrong)


def result_table(results, bench):
    libraries = dict.fromkeys(result.run.library for result in results)
    versions = ", ".join(each for library in libraries for each in bench.versions(library))
    yield f"Python {platform.python_version()} on {platform.machine()}; {versions}."
    if skipped := [library for library in LIBRARIES if library not in libraries]:
        yield f"Skipped, since not installed: {', '.join(skipped)}."
    yield ""
    yield line("Library", "Use", "Metrics", "Passed", "Too fine", "Failed", "Recall", "Fault")
    yield "|---|---|---|--:|--:|--:|--:|--:|"
    for name, group in groupby(results, lambda result: (result.run.library, result.run.row)):
        row = list(group)
        metrics = (f"**{r.run.metric}**" if r.run.is_whole else r.run.metric for r in row)
        reports = [result.report for result in row]
        passed = sum(len(report.passed) for report in reports)
        too_fine = sum(len(report.too_fine) for report in reports)
        failed = sum(len(each.failed) for report in reports for each in report.failures)
        recall = min((report.recall for report in reports if report.recall), default=None)
        numbers = {str(FAULTS.index(fault) + 1) for result in row for fault in result.faults()}
        counts = passed, too_fine, failed, recall and f"{recall:.3f}"
        yield line(*name, ", ".join(metrics), *counts, ", ".join(sorted(numbers)))


def rewritten(page, mark, lines):
    """The page with these lines between the two comments that have this mark."""
    start, end = f"<!-- {mark} -->", f"<!-- end of {mark} -->"
    return "\n".join([page.split(start)[0] + start, "", *lines, "", end + page.split(end)[1]])


def main():
    parser = argparse.ArgumentParser("python -m tests.peers.libraries", description=__doc__)
    parser.add_argument("words", nargs="*")
    words = " ".join(parser.parse_args().words)
    if not (runs := [run for run in RUNS if run.has(words)]):
        parser.error("\n  ".join(["no run has all those words; the runs are", *map(str, RUNS)]))
    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server's folder goes
    with Bench() as bench:
        results = list(results_of(runs, bench, in_full=bool(words)))
        if doubts := [f"{each.run}: {each.doubt()}" for each in results if each.doubt()]:
            sys.exit("\n".join(doubts))
        if not words:
            page = rewritten(PAGE.read_text("utf-8"), "faults", fault_table(results, bench))
            PAGE.write_text(rewritten(page, "results", result_table(results, bench)), "utf-8")


if __name__ == "__main__":
    main()
