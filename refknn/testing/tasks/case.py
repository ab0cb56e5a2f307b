"""One question to put to an implementation, and the terms on which its answer is judged.

Each task is a subclass of `Case`. A run, the protocol and the stored form know a task only through
the methods here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from refknn.metrics import Metric, as_metric
from refknn.testing.checks.check import Check
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.claims import Claim
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import Finding, Report, counted

T = TypeVar("T")
C = TypeVar("C", bound="Case")
Function = Callable[..., Any]  # the implementation: a function, or a class
Answer = Sequence[Any]  # the arguments of `Case.examined`

ARITHMETIC = "dtype", "storage", "formula"  # the claims that every task takes


@dataclass(frozen=True, repr=False)
class Case(ABC):
    """A named input. Its fields are hashable, and the lists that it gives out are fresh copies."""

    task: ClassVar[str]
    claims: ClassVar[tuple[str, ...]] = ARITHMETIC  # the fields of a Claim that apply
    since: ClassVar[int] = 2  # the first version of the protocol and stored form with this task

    name: str
    catches: str  # the mistake that it is aimed at
    claim: Claim
    p: Any  # or a metric's name

    @property
    def metric(self) -> Metric:
        return as_metric(self.p)

    @property
    @abstractmethod
    def shape(self) -> Shape:
        """How large it is, in the terms of the limits."""

    @property
    def dimension(self) -> int:
        return self.shape.dimension

    def claimed(self) -> dict[str, Any]:
        """The claims that apply, as options of a check."""
        return {name: getattr(self.claim, name) for name in self.claims}

    # Making cases

    @classmethod
    @abstractmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        """The names and sizes of the task's cases. This draws no values, so it is quick."""

    @classmethod
    @abstractmethod
    def made(cls, draft: Draft, plan: Plan) -> Self:
        """The case for one of those drafts."""

    # Asking and judging

    def operations(self) -> set[str]:
        """What it asks for that an implementation may lack, such as a store's `remove`."""
        return set()

    def without(self, operations: Set[str]) -> Self:
        """The case, with these of its operations left out."""
        return self

    @abstractmethod
    def ask(self, function: Function) -> Answer:
        """The implementation's answer, read to its end. It raises what that raises, or Wrong."""

    @abstractmethod
    def examined(self, *answer: Any, **named: Any) -> Check:
        """The check of an answer."""

    def judge(self, *answer: Any, **named: Any) -> Report:
        """The report on an answer, such as `indices, distances=None` or `predictions`."""
        return diagnosed(self.examined(*answer, **named))

    def check(self, *answer: Any, **named: Any) -> Report:
        """As `judge`, but it raises AssertionError on "fail", so that a test cannot overlook it."""
        __tracebackhide__ = True  # tells pytest to leave this frame out
        report = self.judge(*answer, **named)
        if report.verdict == "fail":
            raise AssertionError(f"{report}\nThe case is {self.name}.")
        return report

    def run(self, function: Function) -> Report:
        """Ask the function or store, without any operation that it lacks, and check its answer."""
        __tracebackhide__ = True

        def attempt(case: Case) -> Answer | None:
            try:
                return case.ask(function)
            except NotImplementedError:
                return None

        case, answer = as_supported(self, attempt, {})
        if answer is None:
            raise NotImplementedError(f"the implementation does not support the case {self.name}")
        return case.check(*answer)

    # Shrinking. Each method only proposes cases; the shrinker takes those that are simpler.

    @abstractmethod
    def lengths(self) -> dict[str, int]:
        """The lists that items can be removed from, in the order to try, with their lengths."""

    @abstractmethod
    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        """The case with only these items of that list: perhaps in several ways, or in none."""

    @abstractmethod
    def rows(self) -> Rows:
        """All its points and queries."""

    @abstractmethod
    def with_rows(self, rows: Rows) -> Iterator[Self]:
        """The case with other coordinates for those rows."""

    def with_axes(self, kept: list[int]) -> Iterator[Self]:
        """The case with only these axes."""
        return self.with_rows(tuple(picked(row, kept) for row in self.rows()))

    def large_edits(self, finding: Finding) -> Iterator[Self]:
        """Much shorter cases that this finding suggests. They are tried first."""
        return iter(())

    def small_edits(self) -> Iterator[Self]:
        """The case with something other than a coordinate made plainer, such as a label."""
        return iter(())

    # As text

    def extent(self) -> str:
        """Its size, in words."""
        return counted(self.shape.points, "point")

    @abstractmethod
    def as_code(self, function: str, finding: Finding | None = None) -> str:
        """A test of the function of that name on this case, which would show this finding."""

    @property
    def version(self) -> int:
        """The first version of the protocol and the stored form that can hold this question."""
        return max(self.since, 1 if self.metric.is_lp else 2)

    @abstractmethod
    def request(self) -> str:
        """What a program gets on stdin. Its reply has a line for each query."""

    @abstractmethod
    def read_reply(self, reply: str) -> Answer:
        """The answer in a program's stdout. It raises Wrong if there is none."""

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The question, apart from p, as lists and numbers. These are the stored fields."""

    @classmethod
    @abstractmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        """The case with these stored fields, once checked. `terms` are the four fields above."""

    @abstractmethod
    def answer_key(self) -> dict[str, Any]:
        """The right answer and the others that the claim allows, for suites that have no Python."""

    @property
    def __name__(self) -> str:  # pytest takes a parameter's id from here
        return self.name

    def __repr__(self) -> str:
        return self.name

    def _repr_pretty_(self, printer: Any, _: bool) -> None:  # or Hypothesis lists every field
        printer.text(self.name)


def as_supported(
    case: C, attempt: Callable[[C], T | None], supported: dict[str, bool]
) -> tuple[C, T | None]:
    """The case without the operations that an implementation lacks, and the result of an attempt.

    An attempt gives None if the case is declined. Nothing says why, so each operation in doubt is
    then tried by itself. `supported` keeps what is learnt.
    """
    if lacking := {name for name in case.operations() if not supported.get(name, True)}:
        case = case.without(lacking)
    result, doubted = attempt(case), case.operations().difference(supported)
    if result is None and doubted and attempt(case.without(doubted)) is not None:
        for name in sorted(doubted):
            supported[name] = attempt(case.without(doubted - {name})) is not None
        return as_supported(case, attempt, supported)
    if result is not None:
        supported.update(dict.fromkeys(doubted, True))
    return case, result


def picked(items: Sequence[T], kept: Sequence[int]) -> tuple[T, ...]:
    """The items at these places."""
    return tuple(map(items.__getitem__, kept))
