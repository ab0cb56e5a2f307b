"""Time refknn against its peers."""

import argparse
import os

from tests.benchmarks import (
    awkward,
    command,
    compiled,
    embeddings,
    growth,
    judge,
    learning,
    long_work,
    metrics,
    operations,
    report,
    search,
)
from tests.benchmarks.rows import SkipError

_MODULES = [search, embeddings, metrics, awkward, growth, long_work, learning, judge]
_MODULES += [command, operations, compiled]
TABLES = [module.table for module in _MODULES]


def measured(rows):
    """The line of each row that can be measured here, printed as it comes."""
    for row in rows:
        try:
            line = report.line(row, row.measure())
        except (SkipError, ModuleNotFoundError) as reason:
            print(f"| {row.work} | skipped: {reason} |")
        else:
            print(line, flush=True)
            yield line


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help='only rows whose "table: work" has all of these')
    parser.add_argument("--list", action="store_true", help="name the rows, and run none")
    parser.add_argument("--write", action="store_true", help="put each whole table in the docs")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # one core for all
    names = {row: f"{table.name}: {row.work}" for table in TABLES for row in table.rows}
    chosen = [row for row in names if all(word in names[row] for word in options.words)]
    if not chosen:
        parser.error("no row has all of those words; see --list")
    if options.list:
        print(*map(names.get, chosen), sep="\n")
        return
    print(report.machine())
    for table in TABLES:
        if rows := [row for row in table.rows if row in chosen]:
            print(f"\n{table.name}\n\n{report.HEADER}")
            lines = list(measured(rows))
            if options.write and len(lines) == len(table.rows):
                report.publish(table.name, "\n".join([report.HEADER, *lines]))
                report.publish("machine", report.machine())
            elif options.write:
                print("Not written, since some of this table's rows did not run.")


if __name__ == "__main__":
    main()
