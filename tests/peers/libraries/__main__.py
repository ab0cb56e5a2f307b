"""Run the conformance suite on real libraries.

With no words, this makes every run and rewrites the tables in docs/libraries.md. With words, it
prints the full report of each run whose name has them all, such as `hnswlib store L2`.
"""

import argparse
import platform
import signal
import sys
from pathlib import Path

from tests.peers.libraries.faults import FAULTS
from tests.peers.libraries.results import Bench, Missing
from tests.peers.libraries.runs import RUNS

PAGE = Path(__file__).parents[3] / "docs" / "libraries.md"
PUBLISHED = [  # the runs that have a row on the page
    "scikit-learn kd_tree regressor distance",
    "scikit-learn kd_tree probabilities uniform",
    "scikit-learn kneighbors_graph L2",
    "SciPy kd-tree neighbours L2",
    "FAISS SQ8 L2",
    "hnswlib HNSW store L2",
    "Qdrant cosine",
    "Chroma cosine",
    "LanceDB store cosine",
    "Voyager store cosine",
]


def results_of(runs, bench, in_full):
    for run in runs:
        try:
            result = bench.result(run)
        except Missing as reason:
            print(f"{run} is skipped: {reason}")
            continue
        text = str(result.report)
        if in_full or result.doubt():
            print(f"== {run}", text, *filter(None, [result.doubt()]), sep="\n", end="\n\n")
        else:
            print(f"{run}: {text.splitlines()[0]}")
        yield result


def line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def fault_table(results, bench):
    yield line("Fault", "Smallest input", "The library")
    yield "|---|---|---|"
    for fault in FAULTS:
        if any(fault in result.faults() for result in results):
            given = f"{fault.run.metric}: `{fault.as_text()}`"
            wrong = bench.shown(fault) or "is right on this input"
            yield line(f"{fault.run.library}: {fault.name}", given, wrong)


def result_table(results, bench):
    passes = sum(bool(result.report) for result in results)
    yield f"Of {len(results)} runs, {passes} pass. The others show those faults, or low recall."
    yield ""
    yield line("Run", "Passed", "Imprecise", "Recall")
    yield "|---|--:|--:|--:|"
    for words in PUBLISHED:
        for run, report, _ in [each for each in results if each.report and each.run.has(words)]:
            recall = f"{report.recall:.3f}" if report.recall else ""
            yield line(run, len(report.passed), len(report.too_fine), recall)
    libraries = dict.fromkeys(result.run.library for result in results)
    versions = ", ".join(each for library in libraries for each in bench.versions(library))
    yield ""
    yield f"Python {platform.python_version()} on {platform.machine()}; {versions}."


def recall_table(results):
    yield line("Run", "Pooled recall", "Worst kind of search")
    yield "|---|--:|---|"
    for run, report, _ in [result for result in results if result.has_low_recall()]:
        kind = min(report.recall_by_kind, key=report.recall_by_kind.get)
        yield line(run, f"{report.recall:.3f}", f"{report.recall_by_kind[kind]:.3f} {kind}")


def publish(results, bench):
    """Put each table between the page's two comments that have its mark."""
    page = PAGE.read_text("utf-8")
    for mark, lines in [
        ("faults", fault_table(results, bench)),
        ("results", result_table(results, bench)),
        ("recall", recall_table(results)),
    ]:
        start, end = f"<!--{mark}-->", f"<!--/{mark}-->"
        page = "\n".join([page.split(start)[0] + start, "", *lines, "", end + page.split(end)[1]])
    PAGE.write_text(page, "utf-8")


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
            publish(results, bench)


if __name__ == "__main__":
    main()
