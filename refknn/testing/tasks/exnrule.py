"""ExNRule's members: `function(points, labels, queries, k, p, draws) -> votes[query][member]`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from refknn.inputs.options import as_count
from refknn.inputs.points import as_points
from refknn.learn.draws import Draw, as_members
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.testing.checks.check import Check
from refknn.testing.checks.exnrule import VotesCheck
from refknn.testing.generators.plan import Draft, Input, Plan
from refknn.testing.tasks.calls import Call
from refknn.testing.tasks.case import ARITHMETIC, Answer, picked
from refknn.testing.tasks.chain import cut_down, most_links
from refknn.testing.tasks.labels import Labels

Member = tuple[tuple[int, ...], tuple[int, ...]]  # rows and features

_MEMBERS = 3


@dataclass(frozen=True, repr=False)
class ExNRule(Labels):
    """A program gets the members after the queries. Its line for a query holds their votes."""

    task = "exnrule"
    since = 2
    claims = ARITHMETIC
    checker = "check_exnrule"
    parameters = "points", "labels", "queries", "k", "p", "draws"
    returns = ("answer",)
    more_queries = 1

    members: tuple[Member, ...] = ()

    @property
    def draws(self) -> list[tuple[list[int], list[int]]]:
        return [(list(rows), list(features)) for rows, features in self.members]

    @classmethod
    def drafts(cls, plan: Plan) -> list[Draft]:
        return [draft for draft in super().drafts(plan) if most_links(draft.shape, _MEMBERS)]

    def examined(self, votes: Any) -> Check:
        members = [Draw(*member) for member in self.draws]
        ensemble: Any = {"labels": self.label_row, "k": self.k, "members": members}
        return VotesCheck.of(
            self.truth(), self.claim, votes, points=as_points(self.point_rows), **ensemble
        )

    def completed(self, given: Input, plan: Plan) -> Self:
        """Members as ExNRule draws them, but that the first has every row and feature."""
        case = Labels.completed(cut_down(self, given, plan, _MEMBERS), given, plan)
        draws, rows, axes = given.draws, range(len(given.points)), range(case.dimension)
        members = [(tuple(draws.shuffled(rows)), tuple(axes))]
        while len(members) < _MEMBERS:
            features = draws.shuffled(axes)[: 1 + draws.below(len(axes))]
            members.append((tuple(draws.with_replacement(rows, len(rows))), tuple(features)))
        return replace(case, members=tuple(members))

    def _with(self, members: Sequence[Member]) -> Iterator[Self]:
        """The case with those of these members that are not empty, and a k that they allow."""
        if members := tuple(filter(all, members)):
            yield replace(self, members=members, k=min(self.k, *(len(r) for r, _ in members)))

    def lengths(self) -> dict[str, int]:
        sample = len(self.members[0][0])
        return {"members": len(self.members), **super().lengths(), "sample": sample}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        if name == "members":
            yield from self._with(picked(self.members, kept))
        elif name == "sample":
            (rows, features), *others = self.members
            yield from self._with([(picked(rows, kept), features), *others])
        elif name == "points":
            members = [(_renumbered(rows, kept), features) for rows, features in self.members]
            for case in super().keeping(name, kept):
                yield from replace(case, k=self.k)._with(members)
        else:
            yield from super().keeping(name, kept)

    def with_axes(self, kept: list[int]) -> Iterator[Self]:
        members = [(rows, _renumbered(features, kept)) for rows, features in self.members]
        for case in super().with_axes(kept):
            yield from case._with(members)

    def small_edits(self) -> Iterator[Self]:
        yield from super().small_edits()
        yield from self._with([(tuple(sorted(r)), tuple(sorted(f))) for r, f in self.members])

    def request_rows(self) -> Sequence[Sequence[Any]]:
        parts = [(len(part), *part) for member in self.members for part in member]
        return [*super().request_rows(), [len(self.members)], *parts]

    def read_reply(self, reply: str) -> Answer:
        return Call.read_reply(self, reply)

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        case = super().read(stored, **terms)
        members = as_members(stored["draws"], len(case.point_rows), case.dimension)
        as_count(case.k, min(len(rows) for rows, _ in members))
        return replace(case, members=tuple((tuple(r), tuple(f)) for r, f in members))

    def answer_key(self) -> dict[str, Any]:
        model = ExNRuleClassifier(self.k, p=self.p)
        model.fit(self.point_rows, self.label_row, draws=self.members)
        return {"votes": [[each.vote for each in model.explain(q)] for q in self.query_rows]}


def _renumbered(indices: Sequence[int], kept: list[int]) -> tuple[int, ...]:
    """The indices that are kept, by their places among those."""
    place = {index: number for number, index in enumerate(kept)}
    return tuple(place[index] for index in indices if index in place)
