"""Simpler versions of a store's history, for the shrinker to try."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, groupby, product

from refknn.testing.checks.rows import whole_number
from refknn.testing.generators.histories import Row, Step
from refknn.testing.reports import Finding
from refknn.testing.tasks.case import picked

Steps = Sequence[Step]

_FEW = 40  # steps or ids that are worth a try each
_METHOD_OF = {"ids": "add", "removed": "remove", "allowed": "search"}


def legal(steps: Iterable[Step]) -> tuple[Step, ...]:
    """The steps, less any adding of a live id or removing of another. So any may be left out."""
    kept, live = [], set[int]()
    for step in steps:
        if step.method != "search":
            step = _only(step, set(step.ids or ()) - live if step.method == "add" else live)
            live.symmetric_difference_update(step.ids or ())
        kept += [step] * bool(step.rows or step.ids)
    return tuple(kept)


def _only(step: Step, ids: set[int]) -> Step:
    """The step with only these of its ids."""
    if not step.ids or ids.issuperset(step.ids):
        return step
    kept = [place for place, id_ in enumerate(step.ids) if id_ in ids]
    rows = picked(step.rows, kept) if step.method == "add" else step.rows
    return step._replace(ids=picked(step.ids, kept), rows=rows)


def _ids(steps: Iterable[Step]) -> list[int]:
    return list(dict.fromkeys(chain.from_iterable(step.ids or () for step in steps)))


def parts(steps: Steps) -> dict[str, Sequence[int]]:
    """The lists that can be made shorter: the places of steps, some ids, and the ranks in a row."""
    return {
        "searches": [i for i, step in enumerate(steps) if step.method == "search"],
        "steps": range(len(steps)),
        **{name: _ids(s for s in steps if s.method == each) for name, each in _METHOD_OF.items()},
        "k": range(max(step.k for step in steps)),
    }


def keeping(steps: Steps, name: str, kept: list[int]) -> Steps:
    """The steps with only these items of one of their `parts`."""
    if name == "k":
        return [step._replace(k=min(step.k, len(kept))) for step in steps]
    items = parts(steps)[name]
    dropped = set(items).difference(picked(items, kept))
    if name not in _METHOD_OF:
        return [step for i, step in enumerate(steps) if i not in dropped]
    left = set(_ids(steps)) - dropped
    return [_only(s, left) if name == "ids" or s.method == _METHOD_OF[name] else s for s in steps]


def shortcuts(steps: Steps, finding: Finding) -> Iterator[Steps]:
    """Long strides, without which a fault that needs a thousand points could not be printed."""
    searches = parts(steps)["searches"]
    for method in "search", "remove":
        yield [step for step in steps if step.method != method]
    if finding.query is not None:
        *before, last = steps[: searches[finding.query] + 1]
        for is_kept in (lambda _: False), last.__eq__, (lambda step: step.rows == last.rows):
            yield [*(step for step in before if step.method != "search" or is_kept(step)), last]
        yield [*before, last]
    for most in len(steps), 64, 8, 2:
        yield _merged(steps, most, most)
        yield _merged(steps, most, 1)
    everyone = set(_ids(steps))
    for gone in (step.ids or () for step in steps[:_FEW] if step.method == "remove"):
        left = everyone.difference(gone)  # as if those had never been added
        yield [_only(step, left) for step in steps]
    yield [step._replace(ids=None) if step.method == "search" else step for step in steps]
    yield [step._replace(rows=tuple((0.0,) * len(row) for row in step.rows)) for step in steps]
    yield from _with_equal_points(steps, finding)
    yield _renamed(steps, dict(zip(_ids(steps), count())))
    # Ids that take part in the same steps are alike, and can be written as ranges.
    fates: dict[int, list[int]] = defaultdict(list)
    for place, step in enumerate(steps):
        for id_ in step.ids or ():
            fates[id_].append(place)
    by_fate = _renamed(steps, dict(zip(sorted(fates, key=fates.__getitem__), count())))
    yield from (list(map(_sorted, each)) for each in (by_fate, steps))


def _with_equal_points(steps: Steps, finding: Finding) -> Iterator[Steps]:
    """The steps with one point in place of all that the finding does not mention."""
    returned, right = (row.get("indices", ()) for row in (finding.returned, finding.expected))
    differing = set(map(whole_number, returned)).symmetric_difference(right)
    at_fault = [*map(whole_number, returned[finding.rank :][:1]), *[*differing][:3]]
    points = [row for step in steps if step.method == "add" for row in step.rows]
    for kept, filler in product([[], at_fault], points[:1] + points[-2:]):
        yield [_filled(step, filler, kept) if step.method == "add" else step for step in steps]


def _filled(add: Step, filler: Row, kept: Sequence[int | None]) -> Step:
    pairs = zip(add.ids or (), add.rows)
    return add._replace(rows=tuple(point if id_ in kept else filler for id_, point in pairs))


def plainer(steps: Steps) -> Iterator[Steps]:
    """The steps with two made one, one id fewer, or a plainer filter, k or id."""
    for i, step in enumerate(steps[:_FEW]):
        yield [*steps[:i], *_merged(steps[i : i + 2], 2, 2), *steps[i + 2 :]]
        own = set(step.ids or ())
        others = [_sorted(step), *(_only(step, own - {id_}) for id_ in own if len(own) < 9)]
        if step.method == "search":
            others += [step._replace(ids=None), step._replace(ids=step.ids and ())]
            others += [step._replace(k=k) for k in (1, step.k // 2, step.k - 1) if k]
        yield from ([*steps[:i], other, *steps[i + 1 :]] for other in others)
    ids = _ids(steps)
    for order in ids, sorted(ids):
        if max(ids, default=0) >= len(ids) or order is ids:
            yield _renamed(steps, dict(zip(order, count())))
    for id_ in ids if len(ids) < _FEW else ():
        power = 1 << id_.bit_length() >> 1
        for lower in 0, 1, 2, 3, id_ >> 8, id_ >> 1, power, power + 1:
            if lower < id_ and lower not in ids:
                yield _renamed(steps, {id_: lower})


def _merged(steps: Steps, adds: int, removes: int) -> Steps:
    """The steps, with up to this many consecutive adds or removes made one."""
    merged = []
    for method, group in groupby(steps, lambda step: step.method):
        run, most = list(group), {"add": adds, "remove": removes}.get(method, 1)
        for start in range(0, len(run), most):
            some = run[start : start + most]
            rows = tuple(row for step in some for row in step.rows)
            merged.append(Step(method, tuple(_ids(some)), rows) if most > 1 else some[0])
    return merged


def _renamed(steps: Steps, names: Mapping[int, int]) -> Steps:
    return [s._replace(ids=s.ids and tuple(names.get(i, i) for i in s.ids)) for s in steps]


def _sorted(step: Step) -> Step:
    """The step with its ids in order."""
    if not step.ids:
        return step
    order = sorted(range(len(step.ids)), key=step.ids.__getitem__)
    rows = picked(step.rows, order) if step.method == "add" else step.rows
    return step._replace(ids=picked(step.ids, order), rows=rows)
