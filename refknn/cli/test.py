"""`refknn test`."""

import shlex
import textwrap
from argparse import SUPPRESS, ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from refknn.cli.judging import (
    STATUS,
    add_suite,
    report_data,
    suite_options,
    with_flags,
    write_records,
)
from refknn.cli.options import add_file, add_jobs, stated
from refknn.cli.terminal import Outcome, worded
from refknn.files.output import check_outputs
from refknn.inputs.errors import InvalidValue, Option
from refknn.testing import Case, Conformance, Failure, conformance, stored
from refknn.testing.claims import CLAIMS
from refknn.testing.programs import Program
from refknn.testing.run.conformance import run_cases
from refknn.testing.run.options import planned

SUMMARY = "run the conformance suite on a program, and shrink its failures"
EXAMPLES = """examples:
  refknn test -- ./my-knn
  refknn test --dtype float32 --squared -p 2 --save failures.jsonl -- ./my-knn --threads 1
  refknn test --metric cosine --score similarity --storage int8 -- ./my-knn
  refknn test --min-recall 0.9 --seconds 600 -- ./my-index
  refknn test --keep-running -- node my-knn.js
  refknn test --replay failures.jsonl -- ./my-knn

The program is started once for each case or, with --keep-running, gets one request after
another and must flush each reply. On stdin it gets
  refknn 1 neighbors N D Q K P
then N points and Q queries, each a line of D numbers. P may be Infinity. On stdout it
gives a line for each query: K index:distance pairs, or K indices, nearest first and
separated by spaces. Distances need all their digits, as from %.17g. The reply
"unsupported" skips a case. Under another metric the version is 2, and its name stands
for P. See examples/adapter.c, examples/adapter.js and docs/protocol.md.

exit status: 0 pass, 1 fail, 2 bad input or usage, 3 too few cases could be judged"""

_MAKING_CASES = "task p metric seed round seconds extreme data quantized dtype storage formula"
_SHOWN_LINES = 40  # of a request
_ADVICE = {
    "distance": "Distances must be printed with all their digits, as by %.17g.",
    "hang": "If it is only slow, raise --timeout.",
}


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    parser.usage = "refknn test [options] -- PROGRAM [ARGUMENT ...]"
    add = parser.add_argument
    add("command", nargs="+", metavar="PROGRAM", help="with its arguments; no shell is involved")
    add("--timeout", type=float, default=10, metavar="SECONDS", help="for a case (default: 10)")
    add("--keep-running", action="store_true", help="send all requests to one process")
    add(
        "--seconds", type=float, default=SUPPRESS, help="after the suite, try fresh cases this long"
    )
    add_file(parser, "--save", help="write the shrunk failures, if there are any")
    add_file(parser, "--replay", help="run saved failures or exported cases instead")
    add_jobs(parser)
    add_suite(parser)


def run(options: Namespace) -> Outcome:
    """Run the cases, and report and save the failures."""
    names = [options.replay, getattr(options, "data", None), *options.command]
    check_outputs([options.save], [Path(name) for name in names if name and Path(name).is_file()])
    suite = _replayed(options) if options.replay else []
    given = suite_options(options) | stated(options, ["seconds"])
    program = Program(options.command, timeout=options.timeout, keep_running=options.keep_running)
    try:
        with ThreadPoolExecutor(options.jobs) as threads, program:
            executor = threads if options.jobs > 1 else None
            if suite:
                ps = list(dict.fromkeys(case.p for case in suite))
                terms = {"task": suite[0].task, "p": ps, **suite[0].claimed()}
                found = run_cases(program, suite, terms | given, executor)
            else:
                found = conformance(program, executor=executor, **given)
        status = STATUS[found.verdict]
    except KeyboardInterrupt as interrupt:
        if "report" not in vars(interrupt):
            raise
        found, status = vars(interrupt)["report"], 130
    saved = options.save if found.failures else None
    # A record holds the case's whole answer, which the text does not show.
    records = [stored.record(f.case) for f in found.failures] if saved or options.json else []
    if saved:
        write_records(saved, records)
    return Outcome(status, _text(found, options), _data(found, records, saved))


def _replayed(options: Namespace) -> list[Case]:
    """The file's cases, on the terms that were stored unless others are stated."""
    for name in stated(options, _MAKING_CASES.split()):
        raise InvalidValue(Option(name), " makes cases, and --replay reads them; give only one")
    claims, suite = stated(options, CLAIMS), stored.read_cases(options.replay)
    if len({(case.task, case.claim.dtype) for case in suite}) > 1:
        raise ValueError(f"{options.replay} mixes tasks or types; replay one kind at a time")
    planned({"task": suite[0].task} | claims)  # refuses a claim that does not apply to the task
    return [replace(case, claim=replace(case.claim, **claims)) for case in suite]


def _text(found: Conformance, options: Namespace) -> str:
    shown = replace(found, failures=list(map(_for_program, found.failures)))
    text = worded(shown.text("More, in full with --json or --save:"))
    if not found.failures:
        return text
    unexplained = [f.kind for f in found.failures if f.report.changes.keys() <= {"dtype"}]
    advice = [_ADVICE[kind] for kind in unexplained if kind in _ADVICE]
    if options.keep_running and "hang" in unexplained:
        advice.append("With --keep-running, it must flush each reply before it reads on.")
    if options.save:
        flags = ["--keep-running"] if options.keep_running else []
        again = ["refknn", "test", *flags, "--replay", options.save, "--", *options.command]
        advice.append(f"Saved. To run these again: {shlex.join(again)}")
    elif not options.replay:
        advice.append("--save FILE keeps these cases, for --replay FILE.")
    return "\n\n".join([text, "\n".join(advice)]).rstrip()


def _for_program(failure: Failure) -> Failure:
    """The failure, with the program's stdin in place of Python, and with flags for options."""
    lines = failure.case.request().splitlines()
    shown = [textwrap.shorten(line, 96, placeholder=" ...") for line in lines[:_SHOWN_LINES]]
    if len(lines) > _SHOWN_LINES:
        shown.append(f"... {len(lines) - _SHOWN_LINES} more lines")
    return replace(failure, code="\n".join(shown), report=with_flags(failure.report))


def _data(found: Conformance, records: list[Any], saved: str | None) -> dict[str, Any]:
    failures = [
        {
            "kind": failure.kind,
            "failed": failure.failed,
            "repeats": failure.repeats,
            "case": record,
            "stdin": failure.case.request(),
            "report": report_data(failure.report),
        }
        for failure, record in zip(found.failures, records)
    ]
    advice = found.advice and worded(found.advice)
    names = "verdict passed too_fine skipped not_run left_out recall recall_by_kind"
    plain = {name: getattr(found, name) for name in names.split()}
    return {**plain, "failures": failures, "advice": advice, "saved": saved}
