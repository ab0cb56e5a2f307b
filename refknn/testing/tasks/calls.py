"""What the tasks share whose case is one call of a function on some points and queries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar, Self

from refknn.inputs.errors import shown
from refknn.inputs.points import as_sequence
from refknn.learn.draws import Draws
from refknn.search.batches import Batch
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.generators.ranges import Rows, frozen, held
from refknn.testing.reports import Report
from refknn.testing.tasks import protocol
from refknn.testing.tasks.case import Answer, Breakdown, Case, Function, picked
from refknn.testing.tasks.pasted import imports, literal


@dataclass(frozen=True, repr=False)
class Call(Case):
    """One call. Its check takes the same arguments apart from p, and then the answer."""

    checker: ClassVar[Callable[..., Report]]
    parameters: ClassVar[tuple[str, ...]] = "points", "queries", "k", "p"  # each is an attribute
    returns: ClassVar[tuple[str, ...]] = "distances", "indices"  # a check takes them in reverse
    more_queries: ClassVar[int] = 1  # for a task whose answer shows less than a row does

    point_rows: Rows
    query_rows: Rows
    k: int = 1

    @property
    def points(self) -> list[list[float]]:
        return list(map(list, self.point_rows))

    @property
    def queries(self) -> list[list[float]]:
        return list(map(list, self.query_rows))

    @property
    def shape(self) -> Shape:
        return Shape(len(self.point_rows), len(self.point_rows[0]), len(self.query_rows), self.k)

    @classmethod
    def suite(cls, plan: Plan) -> Iterator[Self]:
        inputs = map(plan.input, plan.drafts(cls.more_queries))
        return filter(None, (cls.made(each, plan) for each in inputs))

    @classmethod
    def made(cls, given: Input, plan: Plan) -> Self | None:
        """The case for a recipe's input, or None to leave that out."""
        name, catches, p, points, queries, k, _ = given
        return cls(name, catches, plan.claim, p, points, queries, k)

    def ask(self, function: Function) -> Answer:
        given = {name: getattr(self, name) for name in self.parameters}
        answer = read_out(function(*given.values()))
        if changed := [name for name, was in self.arguments().items() if differ(given[name], was)]:
            raise Breakdown("changed input", f"the function changed its {' and '.join(changed)}")
        if len(self.returns) == 1:
            return [answer]
        if not (isinstance(answer, Sequence) and len(answer) == len(self.returns)):
            needed = ", ".join(self.returns)
            raise Breakdown("shape", f"it returned {shown(answer)}; ({needed}) is needed")
        return answer[::-1]

    def judge(self, *answer: Any, **named: Any) -> Report:
        """The report on an answer, such as `indices, distances=None` or `predictions`."""
        check = type(self).checker
        return check(*self.arguments().values(), *answer, p=self.p, **self.claimed(), **named)

    def lengths(self) -> dict[str, int]:
        # Points go before queries, since each query is another chance to show the fault.
        return {"k": self.k, "points": len(self.point_rows), "queries": len(self.query_rows)}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        if name == "k":
            yield replace(self, k=len(kept))
        elif name == "queries":
            yield replace(self, query_rows=picked(self.query_rows, kept))
        else:
            for k in dict.fromkeys(min(len(kept), max(1, k)) for k in (self.k, self.k - 1)):
                yield replace(self, point_rows=picked(self.point_rows, kept), k=k)

    def rows(self) -> Rows:
        return self.point_rows + self.query_rows

    def with_rows(self, rows: Rows) -> Iterator[Self]:
        count = len(self.point_rows)
        yield replace(self, point_rows=rows[:count], query_rows=rows[count:])

    def smaller_variants(self, plan: Plan, draws: Draws) -> Iterator[Self]:
        """Subsets of the points, with new queries among them.

        Removing a point rebuilds a tree, and so can hide a fault that fewer points show again.
        """
        count = len(self.point_rows)
        for size in sorted({*range(2, 7), 3 * count // 4, count - 2, count - 1}):
            for k in (1, 2, 3, self.k, size // 2, size) if 1 < size < count else ():
                kept = sorted(draws.shuffled(range(count))[:size])
                whole = replace(self, k=min(k, plan.most.k)) if "k" in self.parameters else self
                if fewer := next(whole.keeping("points", kept), None):
                    queries = fewer.query_rows + held(_among(fewer.rows(), draws), self.claim)
                    yield replace(fewer, query_rows=queries[: plan.most.queries])

    def as_code(self, function: str, guarded: Sequence[str] = ()) -> str:
        values = self.arguments()
        judged = ", ".join([*values, *self.returns[::-1], self.terms_as_code()])
        lines = [
            *imports([self.p]),
            *(f"{name} = {literal(value)}" for name, value in values.items()),
            f"p = {literal(self.p)}",
            f"{', '.join(self.returns)} = {function}({', '.join(self.parameters)})",
            *(f"assert {name} == {literal(values[name])}" for name in guarded),
            self.assertion(judged),
        ]
        return "\n".join(lines)

    def assertion(self, arguments: str) -> str:
        """Code that raises unless the check passes on these arguments."""
        return f"report = testing.{type(self).checker.__name__}({arguments})\nassert report, report"

    def request(self) -> str:
        return protocol.request(self, self.shape, self.request_rows())

    def request_rows(self) -> Sequence[Sequence[Any]]:
        """The lines of a request after its first."""
        return self.rows()

    def read_reply(self, reply: str) -> Answer:
        return protocol.entries(reply, len(self.query_rows), self.claim.floats)

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters if name != "p"}

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        points, queries = (stored_rows(stored[name], name) for name in ("points", "queries"))
        batch = Batch(points, queries, terms["p"])
        k = batch.legal_k(stored["k"]) if "k" in cls.parameters else 1
        return cls(**terms, point_rows=points, query_rows=queries, k=k)


def read_out(value: Any, depth: int = 3) -> Any:
    """An answer with its lazy parts read now, since they too may raise."""
    if depth and (type(value) in (list, tuple) or hasattr(value, "__next__")):
        return [read_out(item, depth - 1) for item in value]
    return value


def stored_rows(table: Any, name: str) -> Rows:
    """A stored table of one or more rows of numbers."""
    rows = frozen(as_sequence(row, name, "points") for row in as_sequence(table, name, "points"))
    if not rows:
        raise ValueError(f"{name} is empty")
    for value in (value for row in rows for value in row):
        if type(value) not in (int, float) or abs(value) >= 2**1024:
            raise ValueError(f"{name} has {shown(value)}; it must be a number in the float range")
    return rows


def differ(now: Any, was: Any) -> bool:
    try:
        return bool(now != was)
    except (TypeError, ValueError):  # a row has become an array
        return True


def _among(rows: Rows, draws: Draws) -> list[list[float]]:
    """A dozen new rows, each in the box between two of these."""

    def between(x: float, y: float) -> float:
        weight = draws.below(9) / 8
        return x * weight + y * (1 - weight)

    return [list(map(between, a, b)) for a, b in draws.shuffled(combinations(rows, 2))[:12]]
