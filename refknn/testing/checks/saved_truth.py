"""Ground truth that was saved, in place of a search. It is trusted as far as it can be checked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from refknn.inputs.errors import InvalidValue, Option
from refknn.testing.checks.order import row_findings
from refknn.testing.checks.rows import Row, Wrong, as_rows
from refknn.testing.checks.scope import Scope
from refknn.testing.claims import Claim

# The terms on which it must pass. Published ground truth is often computed like this.
_MADE_WITH = Claim("float32", "expansion")
# Other points, in all, to try against it. They show truth that belongs to other data.
_MAX_PROBES, _MAX_PROBED_COORDINATES = 1 << 12, 1 << 17


def with_truth(scope: Scope, truth: Any, rows: Mapping[int, Row], base: int) -> Scope:
    """The scope, with no points to search but the saved ones, the returned ones and a sample."""
    try:
        table = as_rows(len(scope.batch.queries), truth, name="truth")
    except Wrong as wrong:
        raise _misfit(scope, wrong.finding.message) from None
    saved = {number: Row(table[number].indices[: scope.k]) for number in rows}
    probes = min(_MAX_PROBES, _MAX_PROBED_COORDINATES // scope.batch.dimension) // (len(rows) or 1)
    candidates = {
        number: scope.usable_indices(number, saved[number], 0).union(
            scope.usable_indices(number, row, base), scope.sample(number, probes)
        )
        for number, row in rows.items()
    }
    for number, row in saved.items():
        if len(row.indices) < (places := scope.places(number)):
            raise _misfit(scope, f"row {number} has {len(row.indices)} of the {places} nearest")
    limited = replace(scope, candidates=candidates.__getitem__)
    for finding in row_findings(limited, saved, _MADE_WITH):
        raise _misfit(scope, f"in row {finding.query}, {finding.message}")
    return limited


def _misfit(scope: Scope, reason: str) -> InvalidValue:
    question = f"these points and queries ({scope.batch.metric}, k={scope.k})"
    return InvalidValue(Option("truth"), f" does not fit {question}: {reason}")
