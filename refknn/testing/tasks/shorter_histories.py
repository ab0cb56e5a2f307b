"""Simpler versions of a store's history, for the shrinker to try. They need not be legal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, groupby, islice, product

from refknn.testing.checks.rows import whole_number
from refknn.testing.generators.operations import Mutation, Remove, Row, Search, Step, Write, only
from refknn.testing.reports import Finding
from refknn.testing.tasks.case import picked

Steps = Sequence[Step]

_FEW = 40  # steps or ids that are worth a try each
_IDS_OF = {"ids": Write, "removed": Remove, "allowed": Search}


def _ids(steps: Iterable[Step], kind: type[Step] = Step) -> list[int]:
    return list(dict.fromkeys(chain.from_iterable(s.ids for s in steps if isinstance(s, kind))))


def parts(steps: Steps) -> dict[str, Sequence[int]]:
    """The lists that can be made shorter: the places of steps, some ids, and the ranks in a row."""
    ks = {place: step.k for place, step in enumerate(steps) if isinstance(step, Search)}
    ids = {name: _ids(steps, kind) for name, kind in _IDS_OF.items()}
    return {
        "searches": list(ks),
        "steps": range(len(steps) - 1),  # the last is a search, which stays
        **ids,
        "k": range(max(ks.values(), default=0)),
    }


def keeping(steps: Steps, name: str, kept: list[int]) -> Steps:
    """The steps with only these items of one of their `parts`."""
    if name == "k":
        return [replace(s, k=min(s.k, len(kept))) if isinstance(s, Search) else s for s in steps]
    items = parts(steps)[name]
    dropped = set(items).difference(picked(items, kept))
    if name not in _IDS_OF:
        return [step for place, step in enumerate(steps) if place not in dropped]
    left = set(_ids(steps)) - dropped
    return [only(s, left) if name == "ids" or isinstance(s, _IDS_OF[name]) else s for s in steps]


def with_rows(steps: Steps, points: Iterable[Row], queries: Iterable[Row]) -> Iterator[Step]:
    """The steps with these points and queries in place of their own."""
    points, queries = iter(points), iter(queries)
    for step in steps:
        source = queries if isinstance(step, Search) else points
        yield replace(step, rows=tuple(islice(source, len(step.rows))))


def with_fewer_searches(steps: Steps, finding: Finding) -> Iterator[Steps]:
    """The steps as far as the search at fault, with none, some or all of the searches before."""
    searches = parts(steps)["searches"]
    if not searches:
        return
    *before, last = steps[: searches[-1 if finding.query is None else finding.query] + 1]
    for is_kept in (
        (lambda _: False),
        (lambda step: step == last),
        (lambda step: step.rows == last.rows),
    ):
        yield [*(s for s in before if not isinstance(s, Search) or is_kept(s)), last]
    yield [*before, last]


def shortcuts(steps: Steps, finding: Finding) -> Iterator[Steps]:
    """Large edits, which let a fault that needs a thousand points be printed in a few lines."""
    for most in len(steps), 64, 8, 2:
        yield _merged(steps, most, most)
        yield _merged(steps, most, 1)
    everyone = set(_ids(steps))
    for gone in (step.ids for step in steps[:_FEW] if isinstance(step, Remove)):
        left = everyone.difference(gone)  # as if those had never been added
        yield [only(step, left) for step in steps]
    yield [replace(step, rows=tuple((0.0,) * len(row) for row in step.rows)) for step in steps]
    yield from _with_equal_points(steps, finding)
    yield _renamed(steps, dict(zip(_ids(steps), count())))
    # Ids that take part in the same steps are alike, and can be written as ranges.
    fates: dict[int, list[int]] = defaultdict(list)
    for place, step in enumerate(steps):
        for id_ in step.ids:
            fates[id_].append(place)
    by_fate = sorted(fates, key=fates.__getitem__)
    for order in by_fate, by_fate[::-1]:  # among equal points, the lower ids tend to be returned
        yield list(map(_sorted, _renamed(steps, dict(zip(order, count())))))
    yield list(map(_sorted, steps))


def _with_equal_points(steps: Steps, finding: Finding) -> Iterator[Steps]:
    """The steps with one point in place of all that the finding does not mention."""
    returned, right = (row.get("indices", ()) for row in (finding.returned, finding.expected))
    differing = set(map(whole_number, returned)).symmetric_difference(right)
    at_fault = [*map(whole_number, returned[finding.rank :][:1]), *[*differing][:3]]
    stored = [pair for s in steps if isinstance(s, Write) for pair in zip(s.ids, s.rows)]
    queries = [step.rows[0] for step in steps if isinstance(step, Search)]
    fillers = [point for _, point in stored[:1] + stored[-2:]] + queries[-1:]
    for kept, filler in product([[], at_fault], fillers):
        points = [point if id_ in kept else filler for id_, point in stored]
        yield list(with_rows(steps, points, queries))


def plainer(steps: Steps) -> Iterator[Steps]:
    """The steps with two made one, one id fewer, or a plainer operation, k or id."""
    for i, step in enumerate(steps[:_FEW]):
        yield [*steps[:i], *_merged(steps[i : i + 2], 2, 2), *steps[i + 2 :]]
        own = set(step.ids)
        others = [_sorted(step), *step.fallback()]
        others += [only(step, own - {id_}) for id_ in own if len(own) < 9]
        if isinstance(step, Search):
            others += [replace(step, k=k) for k in (1, step.k // 2, step.k - 1) if k]
        yield from ([*steps[:i], other, *steps[i + 1 :]] for other in others)
    ids = _ids(steps)
    yield _renamed(steps, dict(zip(sorted(ids), count())))
    for id_ in ids if len(ids) < _FEW else ():
        power = 1 << id_.bit_length() >> 1
        for lower in 0, 1, 2, 3, id_ >> 8, id_ >> 1, power, power + 1:
            if lower < id_ and lower not in ids:
                yield _renamed(steps, {id_: lower})


def _merged(steps: Steps, writes: int, removes: int) -> Steps:
    """The steps, with up to this many consecutive changes of one kind made one."""
    merged: list[Step] = []
    for kind, group in groupby(steps, type):
        run, most = list(group), removes if kind is Remove else writes
        if not issubclass(kind, Mutation):
            merged += run
            continue
        for start in range(0, len(run), most):
            some = run[start : start + most]
            latest = {id_: row for step in some for id_, row in zip(step.ids, step.rows)}
            merged.append(kind(tuple(_ids(some)), tuple(latest.values())))
    return merged


def _renamed(steps: Steps, names: Mapping[int, int]) -> Steps:
    return [replace(step, ids=tuple(names.get(id_, id_) for id_ in step.ids)) for step in steps]


def _sorted(step: Step) -> Step:
    """The step with its ids in order."""
    return step.picking(sorted(range(len(step.ids)), key=step.ids.__getitem__))
