"""One question to put to an implementation, and the terms on which its answer is judged.

Each task of the judge is a subclass of `Case`, in its own file under `tasks/`. The runner, the
shrinker, the protocol and the stored form know a task only through the methods here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from refknn.learn.draws import Draws
from refknn.testing.claims import Claim
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import Finding, Report, counted
from refknn.testing.tasks.pasted import literal

T = TypeVar("T")
Function = Callable[..., Any]  # the implementation: a function, or a class
Answer = Sequence[Any]  # the arguments of `Case.judge`

ARITHMETIC = "dtype", "storage", "formula"  # the claims that every task takes


class Breakdown(AssertionError):
    """Names a way in which an implementation gave no answer that can be judged."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.finding = Finding(kind, message)


@dataclass(frozen=True, repr=False)
class Case(ABC):
    """A named input. Its fields are hashable, and whatever it hands out is a fresh copy."""

    task: ClassVar[str]
    claims: ClassVar[tuple[str, ...]] = ARITHMETIC  # the fields of a Claim that apply
    assumed: ClassVar[Mapping[str, Any]] = {}  # claims that hold unless the caller denies them
    since: ClassVar[int] = 2  # the first version of the protocol and stored form with this task

    name: str
    catches: str  # the mistake that it is aimed at
    claim: Claim
    p: Any  # or a metric's name

    # The cases

    @classmethod
    @abstractmethod
    def suite(cls, plan: Plan) -> Iterator[Self]:
        """The task's cases, within the plan's limits."""

    @property
    @abstractmethod
    def shape(self) -> Shape:
        """How large it is, in the terms of the limits."""

    @property
    def dimension(self) -> int:
        return self.shape.dimension

    def operations(self) -> set[str]:
        """What it asks for that an implementation may decline altogether, apart from p."""
        return set()

    # The check

    @abstractmethod
    def ask(self, function: Function) -> Answer:
        """The implementation's answer, read to its end. Raises what that raises, or Breakdown."""

    @abstractmethod
    def judge(self, *answer: Any, **named: Any) -> Report:
        """The report on an answer."""

    def check(self, *answer: Any, **named: Any) -> Report:
        """As `judge`, but raises AssertionError on "fail", so that a test cannot overlook it."""
        __tracebackhide__ = True  # tells pytest to leave this frame out
        report = self.judge(*answer, **named)
        if report.verdict == "fail":
            raise AssertionError(f"{report}\nThe case {self.name} is aimed at {self.catches}.")
        return report

    def claimed(self) -> dict[str, Any]:
        """The claims that apply, as options of a check."""
        return {name: getattr(self.claim, name) for name in self.claims}

    # Shrinking

    def shortcuts(self, finding: Finding) -> Iterator[Self]:
        """Shorter cases that this finding suggests. They are tried first, and again last."""
        return iter(())

    @abstractmethod
    def lengths(self) -> dict[str, int]:
        """The lists that the shrinker removes items from, in that order, with their lengths."""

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

    def plainer(self) -> Iterator[Self]:
        """The case with something other than a coordinate made simpler, such as a label."""
        return iter(())

    def smaller_variants(self, plan: Plan, draws: Draws) -> Iterator[Self]:
        """Smaller cases that are not parts of this one, to try when no part of it fails."""
        return iter(())

    def extent(self) -> str:
        """How small it has become, in words."""
        return counted(self.shape.points, "point")

    # Code to paste

    @abstractmethod
    def as_code(self, function: str, guarded: Sequence[str] = ()) -> str:
        """A test of that function on this case. It holds the `guarded` arguments unchanged."""

    def terms_as_code(self) -> str:
        """The options of a check, for code that has a variable `p`."""
        stated = (f"{n}={literal(v)}" for n, v in self.claimed().items() if v != getattr(Claim, n))
        return ", ".join(["metric=p" if isinstance(self.p, str) else "p=p", *stated])

    # The protocol

    @property
    def version(self) -> int:
        """The first version of the protocol and the stored form that has its task and metric."""
        return max(self.since, 2 if isinstance(self.p, str) else 1)

    @abstractmethod
    def request(self) -> str:
        """What a program gets on stdin. See `protocol.request`."""

    @abstractmethod
    def read_reply(self, reply: str) -> Answer:
        """The answer in a program's stdout. Raises Breakdown if there is none."""

    # The stored form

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


def picked(items: Sequence[T], kept: Sequence[int]) -> tuple[T, ...]:
    """The items at these places."""
    return tuple(map(items.__getitem__, kept))
