"""`python -m tests.testing.mutants [WORD ...]` runs the suite on each, or on those named."""

import statistics
import sys
import time

from refknn.testing.run.conformance import run_cases
from tests.testing.mutants import GROUPS
from tests.testing.suites import first_failing, suite


def points_in_failure(variant):
    """The size of its first failure once shrunk; 0 for a pass, or None if inconclusive."""
    start, function, options = time.process_time(), variant.function(), variant.stated()
    case = variant.recipe and first_failing(
        function, variant.recipe, **options
    )  # one failure is enough
    report = run_cases(function, [case] if case else suite(**options), options)
    points = len(report.failures[0].case.points) if report.failures else 0 if report else None
    print(f"{report.verdict:7} {points or '':7} {time.process_time() - start:6.1f}  {variant}")
    return points


def main(words):
    def chosen(variants):
        return [v for v in variants if not words or any(word in str(v) for word in words)]

    is_sound = True
    print("verdict  points  CPU s")
    for name, group in GROUPS.items():
        mutants, correct = chosen(group.MUTANTS), chosen(group.CORRECT)
        sizes = list(filter(None, map(points_in_failure, mutants)))
        alarms = sum(points_in_failure(variant) != 0 for variant in correct)
        print(
            f"{name}: {len(sizes)} of {len(mutants)} caught, shrunk to a median of "
            f"{statistics.median(sizes or [0]):g} points; {alarms} false alarms on {len(correct)}"
        )
        is_sound &= len(sizes) == len(mutants) and not alarms
    return not is_sound


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
