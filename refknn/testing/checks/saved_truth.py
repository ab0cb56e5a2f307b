"""Ground truth that was saved, in place of a search. It is trusted as far as it can be checked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_points
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.order import row_findings
from refknn.testing.checks.rows import Row, as_lists, usable_indices
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from refknn.testing.reports import Wrong

# The terms on which it must pass. Published ground truth is often computed like this.
_MADE_WITH = Claim("float32", "expansion")
# Other points, in all, to try against it. They show truth that belongs to other data.
_MAX_PROBES, _MAX_PROBED_COORDINATES = 1 << 12, 1 << 17
_MAX_LATE_COORDINATES = 1 << 20


def saved_truth(judge: Judge, saved: Any, rows: Sequence[Row], numbers: Sequence[int]) -> Truth:
    """The truth with no points to rank but the saved ones, the returned ones and a few others."""
    truth = judge.truth
    try:
        table = as_lists(len(truth.ks), saved, "truth")
    except Wrong as wrong:
        raise _misfit(truth, wrong.finding.message) from None
    saved_rows = [Row(row[:k]) for row, k in zip(table, truth.ks)]
    maker = Judge(truth, _MADE_WITH)
    candidates = {number: usable_indices(maker, number, saved_rows[number]) for number in numbers}
    last = max((index for row in candidates.values() for index in row), default=-1)
    late = _nearest_after(truth, last, numbers)
    probes = min(_MAX_PROBES, _MAX_PROBED_COORDINATES // truth.batch.dimension)
    for number in numbers:
        if (length := len(saved_rows[number].indices)) < (places := truth.places(number)):
            raise _misfit(truth, f"row {number} has {length} of the {places} nearest")
        candidates[number].update(
            usable_indices(judge, number, rows[number]),
            truth.sample(number, probes // len(numbers)),
            late.get(number, ()),
        )
    limited = replace(truth, candidates=candidates.__getitem__)
    for finding in row_findings(Judge(limited, _MADE_WITH), saved_rows, numbers):
        if finding.is_failure:
            raise _misfit(truth, f"in row {finding.query}, {finding.message}")
        problem = f" needs more precision than it was computed with, as row {finding.query} shows"
        raise InvalidValue(Option("truth"), problem, "; save it from an exact search")
    return limited


def _nearest_after(truth: Truth, last: int, numbers: Sequence[int]) -> dict[int, list[int]]:
    """Each query's nearest among the points after this one, which may be newer than the truth."""
    first = max(last + 1, truth.count - _MAX_LATE_COORDINATES // truth.batch.dimension)
    if first >= truth.count:
        return {}
    points = as_points(list(map(truth.batch.point, range(first, truth.count))))
    late = Truth.of(points, truth.batch.queries, 1, truth.batch.metric)
    if truth.among:
        shifted = {a: a and frozenset(i - first for i in a if i >= first) for a in set(truth.among)}
        late.among = [shifted[among] for among in truth.among]
    return {n: [first + index for index in row] for n, row in late.nearest(numbers).items()}


def _misfit(truth: Truth, reason: str) -> InvalidValue:
    question = f"these points and queries ({truth.batch.metric}, k={max(truth.ks, default=1)})"
    return InvalidValue(Option("truth"), f" does not fit {question}: {reason}")
