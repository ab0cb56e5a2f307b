"""Hypothesis strategies rich in ties. Install them with the extra `refknn[strategies]`."""

from dataclasses import replace
from typing import Any

from hypothesis import strategies as st

from refknn.inputs.points import as_integer
from refknn.testing.claims import Claim
from refknn.testing.pasted import literal
from refknn.testing.suite.plan import DEFAULT_P, as_ps
from refknn.testing.suite.ranges import in_range
from refknn.testing.tasks.neighbors import Neighbors


def coordinate_kinds(dtype: str = "float64") -> list[st.SearchStrategy[float]]:
    """Kinds of coordinate, such as a grid or nearly equal floats, that the dtype holds exactly."""
    floats = Claim(dtype).floats
    small = st.integers(-3, 3)
    kinds = [
        small.map(float),
        st.sampled_from([0.0, 1.0]),
        st.integers(0, 10).map(lambda n: n / 10),
        small.map(lambda n: n / 64),
        small.map(lambda n: 2.0 ** (floats.bits - 4) + n),
        st.tuples(small, small).map(lambda pair: pair[0] + pair[1] * 16 * floats.unit),
        st.integers(-(2**30), 2**30).map(lambda n: n / 2**24),
    ]
    return [kind.map(floats.rounded) for kind in kinds]


@st.composite
def cases(
    draw: st.DrawFn,
    /,
    *,
    p: Any = DEFAULT_P,
    dimension: int | None = None,
    max_points: int = 40,
    max_k: int | None = None,
    **claims: Any,
) -> Neighbors:
    """A case like those of `testing.cases`, whose `check` judges on the stated terms.

    `claims` are dtype, formula, squared, index_base and canonical.
    """
    claim, p = Claim(**claims), draw(st.sampled_from(as_ps(p)))
    dimension = (
        draw(st.integers(1, 5)) if dimension is None else as_integer(dimension, "dimension", 1)
    )
    point = st.tuples(*[draw(st.sampled_from(coordinate_kinds(claim.dtype)))] * dimension)
    count = draw(st.integers(1, as_integer(max_points, "max_points", 1)))
    places = draw(st.lists(point, min_size=1 + count // 2, max_size=count))
    copies = draw(st.lists(st.sampled_from(places), max_size=count - len(places)))
    points = draw(st.permutations(places + copies))
    queries = draw(st.lists(point | st.sampled_from(points), min_size=1, max_size=4))
    rows = in_range(points + queries, p, claim)
    most = len(points) if max_k is None else as_integer(max_k, "max_k", 1)
    k = draw(st.integers(1, min(most, len(points))))
    case = Neighbors(
        "", "mistakes with ties", claim, p, rows[: len(points)], rows[len(points) :], k
    )
    given = ", ".join(f"{name}={literal(value)}" for name, value in case.arguments().items())
    return replace(case, name=f"<{given}, p={literal(p)}>")
