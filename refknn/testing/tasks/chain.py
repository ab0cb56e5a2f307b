"""ExNRule's chain: `function(points, queries, k, p) -> chains`."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from refknn.learn.exnrule import chain
from refknn.testing.checks.chains import ChainsCheck
from refknn.testing.checks.check import Check
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.plan import Draft, Input, Plan
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC

K = TypeVar("K", bound=Call)

_WORK = 150_000  # coordinates that a plain implementation may be made to read for one case
_LINKS = 300  # in all the chains of a case, roughly; each costs the judge a search


def most_links(shape: Shape, members: int) -> int:
    """How many links a case can have in all, and still be quick to answer."""
    return _WORK // (members * shape.points * (shape.dimension + 2))


def cut_down(case: K, given: Input, plan: Plan, members: int) -> K:
    """The case with a k and queries that make chains worth testing, and quick to test."""
    k = case.k if case.k > 2 else case.k + given.draws.below(3)  # one link is not yet a chain
    longest = _LINKS if given.draws.below(4) == 0 else 12  # judging takes k * k distances
    links = most_links(case.shape, members)
    k = min(k, len(case.point_rows), links, longest)
    queries = min(links // k, _LINKS // (members * k) + 1)
    return replace(case, k=min(k, plan.most.k), query_rows=case.query_rows[:queries])


@dataclass(frozen=True, repr=False)
class Chain(Call):
    """A program's line for a query holds its k links."""

    task = "chain"
    claims = *ARITHMETIC, "index_base", "canonical"
    checker = "check_chains"
    returns = ("answer",)

    @classmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        return [draft for draft in super().drafts(plan) if most_links(draft.shape, 1)]

    def completed(self, given: Input, plan: Plan) -> Self:
        return cut_down(self, given, plan, 1)

    def examined(self, chains: Any) -> Check:
        return ChainsCheck.of(self.truth(), self.claim, chains)

    def answer_key(self) -> dict[str, Any]:
        chains = (chain(self.point_rows, query, self.k, self.p) for query in self.query_rows)
        return {"chains": [[link + self.claim.index_base for link in links] for links in chains]}
