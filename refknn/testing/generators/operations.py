"""The operations of a store, and what it should hold after each."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import counted

Row = tuple[float, ...]

ID_LIMIT = 2**31


class Contents:
    """What a store should hold."""

    def __init__(self) -> None:
        self.live: dict[int, Row] = {}  # by id, oldest first
        self.removed: dict[int, Row] = {}
        self.replaced = 0  # points, by an upsert
        self.discarded = 0  # points, by that or by removal
        self.is_reopened = False

    def write(self, id_: int, point: Row) -> None:
        if id_ in self.live:
            self.replaced += 1
            self.discarded += 1
        self.live[id_] = point
        self.removed.pop(id_, None)

    def erase(self, id_: int) -> None:
        self.discarded += 1
        self.removed[id_] = self.live.pop(id_)


@dataclass(frozen=True)
class Step:
    """One call. Whatever ids and coordinates it has are in these two fields, for the shrinker."""

    method: ClassVar[str]
    since: ClassVar[int] = 2  # the first version of the protocol and stored form that has it

    ids: tuple[int, ...] = ()
    rows: Rows = ()

    def __hash__(self) -> int:
        return hash((self.method, self.ids, self.rows))

    @property
    def needs(self) -> str | None:
        """The name of what it asks for, if a store may lack that."""
        return self.method

    def fallback(self) -> list["Step"]:
        """What is asked instead of a store that lacks it."""
        return []

    def arguments(self) -> dict[str, Any]:
        """The method's arguments, as fresh lists."""
        return {}

    def lines(self) -> list[Sequence[Any]]:
        """The words of its lines in the protocol."""
        return [[self.method]]

    def legal_ids(self, live: Set[int]) -> set[int]:
        """Those of its ids that it may have, when these are live."""
        return set(self.ids)

    def check(self, contents: Contents) -> None:
        """Raise ValueError if it is illegal for these contents."""

    def apply(self, contents: Contents) -> None:
        """Make its change, which must be legal."""

    def picking(self, places: Sequence[int]) -> Self:
        """The step with only the ids at these places."""
        return replace(self, ids=tuple(map(self.ids.__getitem__, places)))


class Reopen(Step):
    """Save, close and load again. The contents do not change."""

    method = "reopen"
    since = 3

    def apply(self, contents: Contents) -> None:
        contents.is_reopened = True


class Mutation(Step):
    """A step that changes the points under some distinct ids."""

    refusal: ClassVar[str]  # says why an id is illegal

    def check(self, contents: Contents) -> None:
        legal = self.legal_ids(contents.live.keys())
        for id_ in self.ids if len(legal) < len(self.ids) else ():
            if id_ not in legal:
                problem = "is given twice" if self.ids.count(id_) > 1 else self.refusal
                raise ValueError(f"the id {id_} {problem}")
            legal.remove(id_)


class Remove(Mutation):
    """Remove live ids."""

    method = "remove"
    refusal = "is not live, so it cannot be removed"

    def arguments(self) -> dict[str, Any]:
        return {"ids": list(self.ids)}

    def lines(self) -> list[Sequence[Any]]:
        return [[self.method, len(self.ids), *self.ids]]

    def legal_ids(self, live: Set[int]) -> set[int]:
        return {id_ for id_ in self.ids if id_ in live}

    def apply(self, contents: Contents) -> None:
        for id_ in self.ids:
            contents.erase(id_)


class Write(Mutation):
    """A step that stores a point under each of its ids."""

    def arguments(self) -> dict[str, Any]:
        return {"ids": list(self.ids), "points": list(map(list, self.rows))}

    def lines(self) -> list[Sequence[Any]]:
        return [[self.method, len(self.ids)], *([i, *row] for i, row in zip(self.ids, self.rows))]

    def check(self, contents: Contents) -> None:
        if len(self.ids) != len(self.rows):
            ids, points = counted(len(self.ids), "id"), counted(len(self.rows), "point")
            raise ValueError(f"{ids} came with {points}")
        super().check(contents)

    def apply(self, contents: Contents) -> None:
        for id_, point in zip(self.ids, self.rows):
            contents.write(id_, point)

    def picking(self, places: Sequence[int]) -> Self:
        return replace(super().picking(places), rows=tuple(map(self.rows.__getitem__, places)))


class Add(Write):
    """Store points under ids that are not live."""

    method = "add"
    needs = None
    refusal = "is live; it must be removed before it is added"

    def legal_ids(self, live: Set[int]) -> set[int]:
        return {id_ for id_ in self.ids if id_ not in live}


class Upsert(Write):
    """Store points under ids that may be live."""

    method = "upsert"
    since = 3

    def fallback(self) -> list[Step]:
        return [Add(self.ids, self.rows)]  # `legal` then drops the ids that are live


@dataclass(frozen=True)
class Search(Step):
    """The k nearest to its one row. If it is filtered, only its ids are allowed."""

    method = "search"

    k: int = 1
    is_filtered: bool = False

    @classmethod
    def of(cls, query: Row, k: int, among: Iterable[int] | None = None) -> Self:
        return cls(tuple(among or ()), (query,), k, among is not None)

    @property
    def among(self) -> list[int] | None:
        return list(self.ids) if self.is_filtered else None

    @property
    def needs(self) -> str | None:
        return "among" if self.is_filtered else None

    def fallback(self) -> list[Step]:
        return [Search.of(self.rows[0], self.k)]

    def arguments(self) -> dict[str, Any]:
        return {"query": list(self.rows[0]), "k": self.k, "among": self.among}

    def lines(self) -> list[Sequence[Any]]:
        count = len(self.ids) if self.is_filtered else -1
        return [[self.method, self.k, *self.rows[0], count, *self.ids]]


OPERATIONS = {kind.method: kind for kind in (Add, Upsert, Remove, Reopen, Search)}


def only(step: Step, ids: Set[int]) -> Step:
    """The step with only these of its ids."""
    places = [place for place, id_ in enumerate(step.ids) if id_ in ids]
    return step if len(places) == len(step.ids) else step.picking(places)


def legal(steps: Iterable[Step]) -> tuple[Step, ...]:
    """The steps without the ids that they may not have. So any step can be left out."""
    kept, contents = [], Contents()
    for step in steps:
        if isinstance(step, Mutation):
            step = only(step, step.legal_ids(contents.live.keys()))
            if not step.ids:
                continue
            step.apply(contents)
        kept.append(step)
    return tuple(kept)
