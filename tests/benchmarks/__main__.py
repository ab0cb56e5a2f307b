"""Time refknn against its peers."""

import argparse
import os

from tests.benchmarks import report
from tests.benchmarks.rows import SkipError
from tests.benchmarks.tables import HEADLINES, TABLES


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
    parser.add_argument("--headlines", action="store_true", help="only the rows that the docs show")
    parser.add_argument("--write", action="store_true", help="put the headlines in the docs")
    options = parser.parse_args()
    if options.write and (options.words or not options.headlines):
        parser.error("--write needs --headlines, and no words")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # one core for all
    tables = [HEADLINES] if options.headlines else TABLES
    names = {row: f"{table.name}: {row.work}" for table in tables for row in table.rows}
    chosen = [row for row in names if all(word in names[row] for word in options.words)]
    if not chosen:
        parser.error("no row has all of those words; see --list")
    if options.list:
        print(*map(names.get, chosen), sep="\n")
        return
    print(report.machine())
    lines = []
    for table in tables:
        if rows := [row for row in table.rows if row in chosen]:
            print(f"\n{table.name}\n\n{report.HEADER}")
            lines += measured(rows)
    if options.write:
        if len(lines) < len(chosen):
            raise SystemExit("Nothing was written, since some rows did not run.")
        report.publish(lines)


if __name__ == "__main__":
    main()
