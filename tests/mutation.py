"""Run mutmut, as pyproject.toml configures it, and print its results by part.

Arguments go to `mutmut run`. See docs/evidence.md.
"""

import shutil
import subprocess
import sys
from collections import Counter
from fnmatch import fnmatch
from itertools import chain

from tests.run import ROOT, environment

PARTS = {  # patterns for the names of each part's mutants
    "The spec": ["refknn.spec.*"],
    "Exact arithmetic": ["refknn.exact.*"],
    "The rounding bounds": ["refknn.testing.rounding.*"],
}


def print_row(part, patterns, statuses):
    counts = Counter(status for name, status in statuses if any(fnmatch(name, p) for p in patterns))
    total, killed, timed_out = counts.total(), counts["killed"], counts["timeout"]
    cells = [f"{count:,}" for count in (total, killed, timed_out, total - killed - timed_out)]
    print("|", " | ".join([part, *cells, f"{(killed + timed_out) / total:.1%}"]), "|")


def main():
    mutmut = environment(".venv-mutation", "test", "mutation").with_name("mutmut")
    patterns = list(chain(*PARTS.values()))
    shutil.rmtree(ROOT / ".mutants", ignore_errors=True)  # so that no earlier result is reused
    subprocess.run([mutmut, "run", *sys.argv[1:], *patterns], cwd=ROOT, check=True)
    results = subprocess.check_output([mutmut, "results", "--all", "true"], cwd=ROOT, text=True)
    statuses = [line.strip().split(": ") for line in results.splitlines()]
    print("| Part | Mutants | Killed | Timed out | Survived | Score |\n|---|--:|--:|--:|--:|--:|")
    for part, its_patterns in {**PARTS, "All": patterns}.items():
        print_row(part, its_patterns, statuses)


if __name__ == "__main__":
    main()
