"""What the tasks share whose case is one call of a function on some points and queries."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from operator import ne
from typing import Any, ClassVar, Self

from refknn.inputs.errors import shown
from refknn.inputs.options import as_count
from refknn.inputs.points import Points, as_sequence
from refknn.testing.checks.truth import Truth
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Draft, Input, Plan
from refknn.testing.generators.ranges import Rows, frozen
from refknn.testing.reports import Finding, Wrong
from refknn.testing.tasks import protocol
from refknn.testing.tasks.case import Answer, Case, Function, picked
from refknn.testing.tasks.pasted import Snippet, literal


@dataclass(frozen=True, repr=False)
class Call(Case):
    """One call. Its public check takes the same arguments apart from p, and then the answer."""

    checker: ClassVar[str]  # the name of that check
    parameters: ClassVar[tuple[str, ...]] = "points", "queries", "k", "p"  # each is an attribute
    returns: ClassVar[tuple[str, ...]] = "distances", "indices"  # a check takes them in reverse
    more_queries: ClassVar[int] = 1  # for a task whose answer shows less than a row does

    point_rows: Rows
    query_rows: Rows
    k: int = 1
    # Whether floats are known to hold every coordinate, so that none needs to be checked.
    all_floats: bool = field(default=False, compare=False, kw_only=True)

    @property
    def points(self) -> list[list[float]]:
        return list(map(list, self.point_rows))

    @property
    def queries(self) -> list[list[float]]:
        return list(map(list, self.query_rows))

    @property
    def shape(self) -> Shape:
        return Shape(len(self.point_rows), len(self.point_rows[0]), len(self.query_rows), self.k)

    def truth(self) -> Truth:
        """The searches that its check needs."""
        table: Any = Points if self.all_floats else tuple
        return Truth.of(table(self.point_rows), table(self.query_rows), self.k, self.metric)

    @classmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        return plan.drafts(cls.more_queries)

    @classmethod
    def made(cls, draft: Draft, plan: Plan) -> Self:
        given = plan.input(draft)
        terms = given.name, given.catches, plan.claim, given.p
        case = cls(*terms, given.points, given.queries, given.k, all_floats=not plan.claim.is_exact)
        return case.completed(given, plan)

    def completed(self, given: Input, plan: Plan) -> Self:
        """The case with whatever else its task needs, such as labels."""
        return self

    def ask(self, function: Function) -> Answer:
        given = {name: getattr(self, name) for name in self.parameters}
        answer = read_out(function(*given.values()))
        if changed := [name for name in given if self._is_changed(name, given[name])]:
            message = f"the function changed its {' and '.join(changed)}"
            raise Wrong("changed input", message, returned=dict.fromkeys(changed, ()))
        if len(self.returns) == 1:
            return [answer]
        if not (isinstance(answer, Sequence) and len(answer) == len(self.returns)):
            needed = ", ".join(self.returns)
            raise Wrong("shape", f"it returned {shown(answer)}; ({needed}) is needed")
        return answer[::-1]

    def _is_changed(self, name: str, now: Any) -> bool:
        tables = {"points": self.point_rows, "queries": self.query_rows}
        if name not in tables:
            return differ(now, getattr(self, name))
        try:  # a row at a time, since a second copy of a large table is costly
            return len(now) != len(tables[name]) or any(map(ne, now, map(list, tables[name])))
        except (TypeError, ValueError):  # a row has become an array
            return True

    def passing(self, doubts: list[tuple[int, int]], answers: list[Any]) -> list[set[int]]:
        """For each query, the values of those (query, value) doubts whose answer does not fail."""
        trial = replace(self, query_rows=tuple(self.query_rows[n] for n, _ in doubts))
        findings = trial.examined(answers).report().findings
        failed = {finding.query for finding in findings if finding.is_failure}
        values: list[set[int]] = [set() for _ in self.query_rows]
        for place, (number, value) in enumerate(doubts):
            if place not in failed:
                values[number].add(value)
        return values

    def large_edits(self, finding: Finding) -> Iterator[Self]:
        """One point and one query, which is enough for many a fault."""
        for case in self.keeping("points", [0]):
            yield from case.keeping("queries", [0])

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

    def as_code(self, function: str, finding: Finding | None = None) -> str:
        snippet, values = Snippet(function, self.p, self.claimed()), self.arguments()
        snippet.assign(**values, p=self.p)
        snippet.add(
            f"{snippet.names(*self.returns)} = {function}({snippet.names(*self.parameters)})"
        )
        if finding and finding.kind == "changed input":
            for name in finding.returned:
                snippet.add(f"assert {snippet.names(name)} == {literal(values[name])}")
        snippet.check(self.checker, self.checked_names())
        return str(snippet)

    def checked_names(self) -> list[str]:
        """The positional arguments of its public check, in pasted code."""
        return [*self.arguments(), *self.returns[::-1]]

    def request(self) -> str:
        return protocol.request(self, self.shape, self.request_rows())

    def request_rows(self) -> Sequence[Sequence[Any]]:
        """The lines of a request after its first."""
        return self.rows()

    def read_reply(self, reply: str) -> Answer:
        return protocol.entries(reply, self.shape.queries, self.claim.floats)[: len(self.returns)]

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters if name != "p"}

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        points, queries = (stored_rows(stored[name], name) for name in ("points", "queries"))
        k = as_count(stored["k"], len(points)) if "k" in cls.parameters else 1
        case = cls(**terms, point_rows=points, query_rows=queries, k=k)
        case.truth()  # refuses a NaN, or rows of unequal length
        return case


def read_out(value: Any, depth: int = 3) -> Any:
    """An answer as lists. Its lazy parts are read now, since they too may raise."""
    if getattr(value, "ndim", 0) and hasattr(value, "tolist"):
        return value.tolist()
    if not (depth and (isinstance(value, list | tuple | Iterator))):
        return value
    items = list(value)
    return items if set(map(type, items)) <= _NUMBERS else [read_out(x, depth - 1) for x in items]


_NUMBERS: Set[type] = {int, float}


def stored_rows(table: Any, name: str) -> Rows:
    """A stored table of one or more rows of numbers."""
    rows = frozen(as_sequence(row, name, "points") for row in as_sequence(table, name, "points"))
    if not rows:
        raise ValueError(f"{name} is empty")
    for value in (value for row in rows for value in row):
        if type(value) not in _NUMBERS or abs(value) >= 2**1024:
            raise ValueError(f"{name} has {shown(value)}; it must be a number in the float range")
    return rows


def differ(now: Any, was: Any) -> bool:
    """Whether an argument has been changed."""
    try:
        return bool(now != was)
    except (TypeError, ValueError):  # a row has become an array
        return True
