"""A store: `Store(dimension, p)`, and then any sequence of changes and searches."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, islice
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import Points, as_points, as_sequence
from refknn.testing.checks.check import Check, NoAnswer
from refknn.testing.checks.histories import HistoryCheck, StoreSearches
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.rows import Row, as_lists
from refknn.testing.checks.truth import Truth
from refknn.testing.generators import scripts
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.operations import (
    ID_LIMIT,
    OPERATIONS,
    Contents,
    Reopen,
    Search,
    Step,
    Write,
    legal,
)
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import Finding, Wrong, counted
from refknn.testing.tasks import protocol
from refknn.testing.tasks import shorter_histories as shorter
from refknn.testing.tasks.calls import stored_rows
from refknn.testing.tasks.case import ARITHMETIC, Answer, Case, Function
from refknn.testing.tasks.checked_store import called, close
from refknn.testing.tasks.neighbors import RIGHT_ORDER, nearest_key
from refknn.testing.tasks.pasted import Snippet, literal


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

    @cached_property
    def _searches(self) -> list[Search]:
        return [step for step in self.steps if isinstance(step, Search)]

    @cached_property
    def shape(self) -> Shape:
        rows, ks = self.rows(), [search.k for search in self._searches]
        return Shape(len(rows) - len(ks), len(rows[0]), len(ks), max(ks, default=1))

    def extent(self) -> str:
        return f"{counted(len(self.steps), 'step')} and {counted(self.shape.points, 'point')}"

    # Asking and judging

    def operations(self) -> set[str]:
        return {step.needs for step in self.steps if step.needs}

    def without(self, operations: Set[str]) -> Self:
        steps = (step.fallback() if step.needs in operations else [step] for step in self.steps)
        return replace(self, steps=legal(chain.from_iterable(steps)))

    def ask(self, function: Function) -> Answer:
        store, answers = function(self.dimension, self.p), []
        try:
            for step in self.steps:
                given, copy = list(step.arguments().values()), list(step.arguments().values())
                returned = called(store, step, given, copy)
                if isinstance(step, Search):
                    answers.append(returned)
        except BaseException:
            with suppress(Exception):  # the first error is the one to report
                close(store)
            raise
        close(store)
        return [ids for _, ids in answers], [distances for distances, _ in answers]

    def examined(self, ids: Any, distances: Any = None) -> Check:
        numbers = range(len(self._searches))
        try:
            rows = iter(_as_rows(len(numbers), ids, distances))
        except Wrong as wrong:
            return NoAnswer(self.claim, numbers, self.metric, wrong.finding)
        checks, traits = [], []
        for truth, contents in self._truths():
            answer = list(islice(rows, len(truth.ks)))
            checks.append(StoreSearches(self.claim, range(len(answer)), truth, answer, RIGHT_ORDER))
            traits.append(_traits(contents))
        return HistoryCheck(self.claim, numbers, self.metric, checks, traits)

    def _truths(self) -> Iterator[tuple[Truth, Contents]]:
        """The truth about each run of consecutive searches, and the contents at that time."""
        contents = Contents()
        are_floats = set(map(type, chain.from_iterable(self.rows()))) == {float}
        table: Any = Points if are_floats else list  # `Points` are not checked again
        for kind, group in groupby(self.steps, type):
            run: list[Any] = list(group)
            for step in run:
                step.apply(contents)
            if kind is Search:
                ids = sorted(contents.live)
                points, queries = map(contents.live.get, ids), (search.rows[0] for search in run)
                truth = Truth.of(table(points), table(queries), 1, self.metric)
                truth.ks, truth.ids = [search.k for search in run], ids
                truth.removed, truth.discarded = frozenset(contents.removed), contents.discarded
                truth.among = [_allowed(search, truth.index_of or {}) for search in run]
                yield truth, contents

    # Shrinking

    def _with(self, histories: Iterable[Iterable[Step]]) -> Iterator[Self]:
        """Each must end in a search, or a program that keeps running would reply too soon."""
        for steps in map(legal, histories):
            if steps and isinstance(steps[-1], Search):
                yield replace(self, steps=steps)

    def large_edits(self, finding: Finding) -> Iterator[Self]:
        fewer = (self.without({name}).steps for name in sorted(self.operations()))
        return self._with(
            chain(
                shorter.with_fewer_searches(self.steps, finding),
                fewer,
                shorter.shortcuts(self.steps, finding),
            )
        )

    def lengths(self) -> dict[str, int]:
        return {name: len(items) for name, items in shorter.parts(self.steps).items()}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        return self._with([shorter.keeping(self.steps, name, kept)])

    def rows(self) -> Rows:
        points = (step.rows for step in self.steps if isinstance(step, Write))
        return (*chain.from_iterable(points), *(search.rows[0] for search in self._searches))

    def with_rows(self, rows: Rows) -> Iterator[Self]:
        """First with equal rows kept equal, as a stale cache or an unchanged upsert needs."""
        changed = {old: new for old, new in zip(self.rows(), rows) if old != new}
        added, together = self.shape.points, [changed.get(old, old) for old in self.rows()]
        for points, queries in (rows, together), (rows, rows), (together, together):
            yield from self._with([shorter.with_rows(self.steps, points, queries[added:])])

    def small_edits(self) -> Iterator[Self]:
        return self._with(shorter.plainer(self.steps))

    # Code, the protocol and the stored form

    def as_code(self, function: str, finding: Finding | None = None) -> str:
        snippet = Snippet(function, self.p, self.claimed())
        store, made = snippet.names("store"), f"{function}({self.dimension}, {snippet.names('p')})"
        snippet.assign(p=self.p)
        snippet.add(f"{store} = {snippet.module}.CheckedStore({made}, {snippet.options()})")
        for step in self.steps:
            arguments = ", ".join(map(literal, step.arguments().values()))
            snippet.add(f"{store}.{step.method}({arguments})")
        if finding and finding.query is None and finding.kind != "recall":  # close may be at fault
            snippet.add(f"{store}.close()")
        return str(snippet)

    @property
    def version(self) -> int:
        return max(step.since for step in self.steps)

    def request(self) -> str:
        lines = chain.from_iterable(step.lines() for step in self.steps)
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
        contents = Contents()
        for step in steps:
            step.check(contents)
            step.apply(contents)
        return case

    def answer_key(self) -> dict[str, Any]:
        key: dict[str, Any] = {"ids": [], "distances": [], "allowed": []}
        for truth, _ in self._truths():
            numbers = [number for number in range(len(truth.ks)) if truth.places(number)]
            found = nearest_key(Judge(truth, self.claim), numbers)
            for rows, part in zip(key.values(), found.values()):
                row_of = dict(zip(numbers, part))
                rows += [row_of.get(number, []) for number in range(len(truth.ks))]
        return key


def _allowed(search: Search, index_of: Mapping[int, int]) -> frozenset[int] | None:
    if not search.is_filtered:
        return None
    return frozenset(index_of[id_] for id_ in search.ids if id_ in index_of)


def _traits(contents: Contents) -> tuple[str, ...]:
    """Few searches are of these kinds, so a wider kind would hide their misses."""
    holds = {
        "after a reopen": contents.is_reopened,
        "after most points were upserted": contents.replaced > len(contents.live),
    }
    return tuple(filter(holds.get, holds))


def _as_rows(count: int, ids: Any, distances: Any) -> list[Row]:
    """A row for each search. Any of them may have None for its distances."""
    ids = as_lists(count, ids, "ids", "numbers")
    if not isinstance(distances, list | tuple):
        distances = [None] * count if distances is None else as_lists(count, distances, "distances")
    scores = as_lists(count, [[] if row is None else row for row in distances], "distances")
    return [Row(i, None if given is None else d) for i, d, given in zip(ids, scores, distances)]


def _read_step(stored: Any) -> Step:
    kind = OPERATIONS[as_choice(stored["method"], "method", *OPERATIONS)]
    if kind is Search:
        among = None if stored["among"] is None else _read_ids(stored["among"], "among")
        (query,) = stored_rows([stored["query"]], "query")
        return Search.of(query, as_integer(stored["k"], "k", 1), among)
    if kind is Reopen:
        return Reopen()
    rows = stored_rows(stored["points"], "points") if issubclass(kind, Write) else ()
    return kind(_read_ids(stored["ids"], "ids"), rows)


def _read_ids(stored: Any, name: str) -> tuple[int, ...]:
    ids = as_sequence(stored, name, "integers")
    return tuple(as_integer(id_, "an id", 0, ID_LIMIT - 1) for id_ in ids)
