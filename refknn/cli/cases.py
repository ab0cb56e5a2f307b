"""`refknn cases`."""

from argparse import ArgumentParser, Namespace

from refknn.cli.judging import add_suite, suite_options, write_records
from refknn.cli.options import add_file, add_jobs, long_work
from refknn.cli.terminal import Outcome
from refknn.files.output import check_outputs
from refknn.search.executors import results
from refknn.testing import cases, stored

SUMMARY = "export the conformance cases, with their answers, as JSON Lines"
EXAMPLES = """examples:
  refknn cases -o cases.jsonl
  refknn cases --dtype float32 --squared -p 2 --max-points 1000 -o cases.jsonl"""


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_file(parser, "-o", "--output", help="(default: print them)")
    add_jobs(parser)
    add_suite(parser)


def run(options: Namespace) -> Outcome:
    """Write the cases to a file, or print them."""
    check_outputs([options.output])
    with long_work(options.jobs) as work:
        records = list(results(stored.record, cases(**suite_options(options)), **work))
    version = max(record["version"] for record in records)
    summary = {"format": stored.FORMAT, "version": version, "count": len(records)}
    if options.output:
        write_records(options.output, records)
        return Outcome(0, "", {**summary, "file": options.output})
    text = "" if options.json else "\n".join(map(stored.as_json, records))
    return Outcome(0, text, {**summary, "cases": records})
