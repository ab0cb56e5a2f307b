"""ExNRule's chain: `function(points, queries, k, p) -> chains`."""

from dataclasses import dataclass
from typing import Any, Self

from refknn.learn.exnrule import chain
from refknn.testing.checks.chains import check_chains
from refknn.testing.generators.plan import Input, Plan
from refknn.testing.tasks import protocol
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC, Answer

_WORK = 150_000  # coordinates that a plain implementation may be made to read for one case
_LINKS = 300  # in all the chains of a case, roughly; each costs the judge a search


def cut_down(given: Input, members: int = 1) -> Input | None:
    """The input with a k and queries that make chains worth testing, and quick to test."""
    scan = members * len(given.points) * (len(given.points[0]) + 2)
    k = given.k if given.k > 2 else given.k + given.draws.below(3)  # one link is not yet a chain
    longest = _LINKS if given.draws.below(4) == 0 else 12  # judging takes k * k distances
    k = min(k, len(given.points), _WORK // scan, longest)
    if not k:
        return None
    queries = min(_WORK // (scan * k), _LINKS // (members * k) + 1)
    return given._replace(k=k, queries=given.queries[:queries])


@dataclass(frozen=True, repr=False)
class Chain(Call):
    """A program's line for a query holds its k links."""

    task = "chain"
    claims = *ARITHMETIC, "index_base", "canonical"
    checker = staticmethod(check_chains)
    returns = ("answer",)

    @classmethod
    def made(cls, given: Input, plan: Plan) -> Self | None:
        cut = cut_down(given)
        return cut and super().made(cut._replace(k=min(cut.k, plan.most.k)), plan)

    def read_reply(self, reply: str) -> Answer:
        return protocol.entries(reply, len(self.query_rows), self.claim.floats)[:1]

    def answer_key(self) -> dict[str, Any]:
        chains = (chain(self.point_rows, query, self.k, self.p) for query in self.query_rows)
        return {"chains": [[link + self.claim.index_base for link in links] for links in chains]}
