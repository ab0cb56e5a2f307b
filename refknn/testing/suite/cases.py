"""The recipes, made into cases that suit one implementation's claims and limits."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any, TypedDict, Unpack
from zlib import crc32

from refknn.inputs.points import as_choice, as_integer, as_sequence
from refknn.learn.draws import Draws
from refknn.learn.voting import Weights
from refknn.metrics.minkowski import Lp
from refknn.search.linear_scan import LinearScan
from refknn.testing.case import TASKS, Case, Rows, frozen
from refknn.testing.claims import Claim
from refknn.testing.suite.distributions import Sampler, Shape, degree
from refknn.testing.suite.recipes import RECIPES, Recipe

Table = Sequence[Sequence[float]]

DEFAULT_P = (1, 1.5, 2, 3, math.inf)
LARGE_P = 10  # whoever claims more must not overflow on values from 0 to 255
_MOST_VALUES = 140_000  # in the points or the queries, however high a stated dimension is


class Options(TypedDict, total=False):
    """What `cases` and `conformance` can be told. See docs/testing.md."""

    task: str
    p: Any
    seed: int
    extreme: bool
    dtype: str
    formula: str
    squared: bool
    index_base: int
    canonical: bool
    closed: bool | None
    weights: Weights
    dimension: int | None
    max_dimension: int | None
    max_points: int | None
    max_queries: int | None
    max_k: int | None


def cases(**options: Unpack[Options]) -> list[Case]:
    """Named, seeded, hostile cases, with values that the dtype holds exactly. Smallest first.

    >>> case = cases(p=2)[0]
    >>> case, len(case.points), case.k
    (few-points-n1-d1-q1-k1-p2, 1, 1)
    """
    if unknown := options.keys() - Options.__annotations__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"{min(unknown)!r} is not an option; the options are {known}")
    return sorted(_Suite(**options).cases(), key=size_of)


def size_of(case: Case) -> tuple[int, ...]:
    """An order of cases in which the easier to read come first."""
    points, queries = len(case.point_rows), len(case.query_rows)
    bulk = max(points, case.dimension // 8, queries // 8)
    return bulk, case.dimension, queries, case.k, case.p != 2


def as_ps(p: Any) -> list[Any]:
    """One legal p or several, the nearest to 2 first."""
    ps = as_sequence(p, "p", "numbers") if isinstance(p, Iterable) else [p]
    if not ps:
        raise ValueError("p is empty; at least one value is needed")
    return sorted(dict.fromkeys(ps), key=lambda p: abs(float(Lp(p)) - 2))


def headroom(rows: Iterable[Iterable[float]], p: Any, claim: Claim) -> float:
    """How many times the values can be doubled with their squares and powers well in range."""
    columns = list(zip(*rows))
    room, axes = 0.9 * math.log2(claim.floats.largest) - 2, math.log2(len(columns))
    size = max(map(abs, chain.from_iterable(columns)))
    width = max(max(column) - min(column) for column in columns)
    limits = [(size, room), (width, room / degree(float(p)) - axes / float(p))]
    if claim.formula == "expansion":
        limits.append((size, (room - axes) / 2 - 1))
    return min((limit - math.log2(value) for value, limit in limits if value), default=0)


def in_range(points: Table, queries: Table, p: Any, claim: Claim) -> tuple[Rows, Rows]:
    """The points and queries, halved until nothing overflows, and rounded to the dtype."""
    shift = min(0, math.floor(headroom([*points, *queries], p, claim)))
    return _held(points, claim, shift), _held(queries, claim, shift)


def _held(rows: Table, claim: Claim, shift: int = 0) -> Rows:
    nearest = claim.floats.rounded
    return frozen([[nearest(math.ldexp(x, shift)) if x else float(x) for x in row] for row in rows])


class _Suite:
    def __init__(
        self,
        *,
        task: str = "neighbors",
        p: Any = DEFAULT_P,
        seed: int = 0,
        extreme: bool = False,
        dimension: int | None = None,
        max_dimension: int | None = None,
        max_points: int | None = None,
        max_queries: int | None = None,
        max_k: int | None = None,
        **claim: Any,
    ) -> None:
        self._task: str = as_choice(task, "task", *TASKS)
        if idle := claim.keys() - TASKS[task][2]:
            raise ValueError(f"{min(idle)} does not apply to the task {task!r}")
        self._claim = Claim(**{"closed": True} | claim if task == "radius" else claim)
        self._ps = as_ps(p)
        self._seed, self._extreme = as_integer(seed, "seed", 0), extreme
        as_choice(extreme, "extreme", False, True)
        self._dimension = _limit(dimension, "dimension", 0)
        self._most = Shape(
            _limit(max_points, "max_points"),
            _limit(max_dimension, "max_dimension"),
            _limit(max_queries, "max_queries"),
            _limit(max_k, "max_k"),
        )

    def cases(self) -> Iterator[Case]:
        for recipe, p in product(RECIPES, self._ps):
            claimed = {
                "exact": self._claim.is_exact,
                "extreme": self._extreme,
                "large p": LARGE_P < p < math.inf,
            }
            if recipe.needs is None or claimed[recipe.needs]:
                written = [w for w in recipe.shapes.split() if "*" not in w or p == self._ps[0]]
                for shape in dict.fromkeys(map(self._shape, written)):
                    yield self._case(recipe, shape, p)

    def _shape(self, written: str) -> Shape:
        wanted = map(int, written.rstrip("*").split(","))
        points, dimension, queries, k = map(min, wanted, self._most)
        if self._task == "labels" and "*" not in written:  # one label shows less than one row
            queries = min(3 * queries, self._most.queries)
        if self._dimension:
            dimension, rows = self._dimension, max(2, _MOST_VALUES // self._dimension)
            points = min(points, rows)
            queries = min(queries, rows, 30 * rows // points)
        return Shape(points, dimension, queries, min(k, points))

    def _case(self, recipe: Recipe, shape: Shape, p: Any) -> Case:
        name = "{}-n{}-d{}-q{}-k{}-p{:g}".format(recipe.name, *shape, float(p))
        # The smallest cases keep their data for every p, to catch a cache that forgets p.
        key = (recipe.name, *shape) if recipe is RECIPES[0] else name
        draws, claim = Draws(crc32(f"{self._seed} {key}".encode())), self._claim
        points, queries = recipe.make(Sampler(draws, shape, claim.floats, float(p)))
        if recipe.needs == "exact":
            point_rows, query_rows = frozen(points), frozen(queries)
        elif recipe.needs:
            point_rows, query_rows = _held(points, claim), _held(queries, claim)
        else:
            point_rows, query_rows = in_range(points, queries, p, claim)
        extra: dict[str, Any] = {}
        if self._task == "radius":  # the k-th neighbour of the first query is on the boundary
            kth = LinearScan(point_rows, p, sieve=False).nearest(query_rows[0], shape.k)[-1]
            extra["radius"] = claim.floats.rounded(kth.distance)
        elif self._task == "labels":
            classes = _classes(shape, draws)
            extra["label_row"] = tuple(draws.below(classes) for _ in points)
        return Case(
            name, recipe.catches, self._task, claim, p, point_rows, query_rows, shape.k, **extra
        )


def _classes(shape: Shape, draws: Draws) -> int:
    """Many classes show a wrong neighbour best, and few a wrong count of votes."""
    if shape.k < 3:
        return shape.points
    return 2 if shape.k > 256 else (2, 2, 3, 3, 4, 12)[draws.below(6)]


def _limit(value: Any, name: str, unstated: int = 1 << 62) -> int:
    return unstated if value is None else as_integer(value, name, 1)
