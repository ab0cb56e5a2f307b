"""A store: `Store(dimension, p)`, and then any sequence of `add`, `remove` and `search`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_choice, as_integer, as_points, as_sequence
from refknn.testing.checks.check import Check
from refknn.testing.checks.histories import HistoryCheck
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.neighbors import NeighborsCheck
from refknn.testing.checks.truth import Truth
from refknn.testing.generators import scripts
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.histories import ID_LIMIT, Contents, Step
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import Finding, counted
from refknn.testing.tasks import protocol
from refknn.testing.tasks import shorter_histories as shorter
from refknn.testing.tasks.calls import stored_rows
from refknn.testing.tasks.case import ARITHMETIC, Answer, Case, Function
from refknn.testing.tasks.checked_store import called
from refknn.testing.tasks.neighbors import RIGHT_ORDER, nearest_key
from refknn.testing.tasks.pasted import Script, literal


@dataclass(frozen=True, repr=False)
class Store(Case):
    """One history. A program gets it whole, and prints a line for each search."""

    task = "store"
    claims = *ARITHMETIC, "squared", "score", "canonical", "min_recall", "quantized"

    steps: tuple[Step, ...]

    @classmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        return list(scripts.drafts(plan))

    @classmethod
    def made(cls, draft: Draft, plan: Plan) -> Self:
        assert isinstance(draft, scripts.HistoryDraft)
        return cls(
            draft.name, draft.script.catches, plan.claim, draft.metric.argument, draft.steps(plan)
        )

    def _each(self, method: str) -> list[Step]:
        return [step for step in self.steps if step.method == method]

    @cached_property
    def shape(self) -> Shape:
        rows, ks = self.rows(), [step.k for step in self._each("search")]
        return Shape(len(rows) - len(ks), len(rows[0]), len(ks), max(ks, default=1))

    def operations(self) -> set[str]:
        found = {"remove"} if self._each("remove") else set()
        return found | {"among" for step in self._each("search") if step.ids is not None}

    def without(self, operations: Set[str]) -> Self:
        steps = [step for step in self.steps if step.method not in operations]
        if "among" in operations:
            steps = [step._replace(ids=None) if step.method == "search" else step for step in steps]
        return replace(self, steps=shorter.legal(steps))

    def extent(self) -> str:
        return f"{counted(len(self.steps), 'step')} and {counted(self.shape.points, 'point')}"

    def ask(self, function: Function) -> Answer:
        store, ids, distances = function(self.dimension, self.p), [], []
        for step in self.steps:
            returned = called(store, step.method, list(step.arguments().values()))
            if step.method == "search":
                distances.append(returned[0])
                ids.append(returned[1])
        return ids, distances

    def _truths(self) -> Iterator[Truth]:
        """The truth about each search."""
        contents = Contents()
        for step in self.steps:
            if step.method == "search":
                ids = sorted(contents.live)
                truth = Truth.of(
                    [contents.live[id_] for id_ in ids], step.rows, step.k, self.metric
                )
                yield truth.named(ids, list(contents.removed)).filtered([step.ids])
            else:
                getattr(contents, step.method)(*step.arguments().values())

    def examined(self, ids: Any, distances: Any = None) -> Check:
        scores = (
            [None] * len(ids)
            if distances is None
            else [row if row is None else [row] for row in distances]
        )
        searches = [
            NeighborsCheck.of(truth, self.claim, [row], score, right_order=RIGHT_ORDER)
            for truth, row, score in zip(self._truths(), ids, scores, strict=True)
        ]
        return HistoryCheck(self.claim, range(len(searches)), self.metric, searches)

    # Shrinking

    def _with(self, histories: Iterable[Iterable[Step]]) -> Iterator[Self]:
        legal = map(shorter.legal, histories)
        return (replace(self, steps=steps) for steps in legal if any(s.rows for s in steps))

    def large_edits(self, finding: Finding) -> Iterator[Self]:
        return self._with(shorter.shortcuts(self.steps, finding))

    def lengths(self) -> dict[str, int]:
        return {name: len(items) for name, items in shorter.parts(self.steps).items()}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        return self._with([shorter.keeping(self.steps, name, kept)])

    def rows(self) -> Rows:
        return tuple(row for step in self._each("add") + self._each("search") for row in step.rows)

    def with_rows(self, rows: Rows) -> Iterator[Self]:
        """First with equal queries kept equal, as a stale cache needs."""
        added = self.shape.points
        changed = {old: new for old, new in zip(self.rows()[added:], rows[added:]) if old != new}
        for queries in [changed.get(old, old) for old in self.rows()[added:]], rows[added:]:
            source = {"add": iter(rows), "search": iter(queries), "remove": iter(())}
            steps = (s._replace(rows=(*islice(source[s.method], len(s.rows)),)) for s in self.steps)
            yield from self._with([steps])

    def small_edits(self) -> Iterator[Self]:
        return self._with(shorter.plainer(self.steps))

    # Code, the protocol and the stored form

    def as_code(self, function: str, finding: Finding | None = None) -> str:
        script = Script(function, self.p, self.claimed())
        store, made = script.names("store"), f"{function}({self.dimension}, {script.names('p')})"
        script.assign(p=self.p)
        script.add(f"{store} = {script.module}.CheckedStore({made}, {script.options()})")
        for step in self.steps:
            script.add(
                f"{store}.{step.method}({', '.join(map(literal, step.arguments().values()))})"
            )
        return str(script)

    def request(self) -> str:
        lines: list[Sequence[Any]] = []
        for method, ids, rows, k in self.steps:
            if method == "add":
                lines += [(method, len(rows)), *((i, *row) for i, row in zip(ids or (), rows))]
            else:
                asked = (k, *rows[0]) if rows else ()
                lines.append((method, *asked, *((-1,) if ids is None else (len(ids), *ids))))
        return protocol.request(self, self.shape, lines)

    def read_reply(self, reply: str) -> Answer:
        return protocol.entries(reply, self.shape.queries, self.claim.floats)

    def arguments(self) -> dict[str, Any]:
        steps = [{"method": step.method, **step.arguments()} for step in self.steps]
        return {"dimension": self.dimension, "steps": steps}

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        steps = tuple(map(_read_step, as_sequence(stored["steps"], "steps", "objects")))
        case = cls(**terms, steps=steps)
        dimension = as_integer(stored["dimension"], "dimension", 1)
        if not as_points(case.rows(), "the points and queries", dimension):
            raise InvalidValue(Option("steps"), " has no point and no query")
        list(case._truths())  # refuses an id that is added twice, or removed when it is not live
        return case

    def answer_key(self) -> dict[str, Any]:
        empty: dict[str, Any] = defaultdict(lambda: [[]])
        keys = [nearest_key(Judge(t, self.claim)) if t.places(0) else empty for t in self._truths()]
        names = {"ids": "indices", "distances": "distances", "allowed": "allowed"}
        return {name: [key[part][0] for key in keys] for name, part in names.items()}


def _read_step(stored: Any) -> Step:
    method = as_choice(stored["method"], "method", "add", "remove", "search")
    if method == "search":
        among = None if stored["among"] is None else _read_ids(stored["among"], "among")
        query = stored_rows([stored["query"]], "query")
        return Step(method, among, query, as_integer(stored["k"], "k", 1))
    rows = stored_rows(stored["points"], "points") if method == "add" else ()
    return Step(method, _read_ids(stored["ids"], "ids"), rows)


def _read_ids(stored: Any, name: str) -> tuple[int, ...]:
    ids = as_sequence(stored, name, "integers")
    return tuple(as_integer(id_, "an id", 0, ID_LIMIT - 1) for id_ in ids)
