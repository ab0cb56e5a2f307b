"""Whether the cases that were judged are enough for a pass, and if not, what would make them so."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from refknn.inputs.errors import Message, Option
from refknn.metrics import as_metric
from refknn.testing.claims import STORAGES
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.ranges import held, sample_of
from refknn.testing.tasks.case import Case


def declined(skipped: Sequence[Case], answered: Sequence[Case]) -> list[str]:
    """The metrics and operations for which every case was skipped."""
    taken = set().union(*map(_needs, answered))
    # An operation is not to blame if it was only ever asked for with a metric that is declined.
    needs = (_needs(case) if _metric(case) in taken else {_metric(case)} for case in skipped)
    return sorted(set().union(*needs) - taken)


def doubt(passed: list[Case], skipped: list[Case], too_fine: list[Case]) -> Message | None:
    """Why these cases are too little evidence for a pass, if they are, with advice."""
    left_out = set(declined(skipped, passed + too_fine))
    skipped = [case for case in skipped if left_out.isdisjoint(_needs(case))]
    ps = dict.fromkeys(case.p for case in passed + skipped + too_fine)
    thin = [
        p for p in ps if 2 * len(_for([p], passed)) < len(_for([p], passed + skipped + too_fine))
    ]
    if not thin:
        return None
    sound = [p for p in ps if p not in thin]
    passed, skipped, too_fine = (_for(thin, cases) for cases in (passed, skipped, too_fine))
    metrics = ", ".join(str(as_metric(p)) for p in thin)
    parts: list[str | Option] = [f"Over half of the cases for {metrics} were skipped or too fine."]
    if limits := _fitting(passed, skipped, too_fine):
        parts += [" To fit the cases to the implementation, state ", listed(limits, " and "), "."]
    if finer := [option for case in too_fine[:1] for option in _finer(case)]:
        parts += [
            " If its arithmetic is finer than was stated, say so: ",
            listed(finer, ", or "),
            ".",
        ]
    if sound:
        name = "metric" if all(isinstance(p, str) for p in sound) else "p"
        parts += [" There is enough evidence for ", Option(name, sound), "."]
    return Message(*parts)


def listed(items: Iterable[str | Option], separator: str) -> Message:
    """The items, with the separator between them."""
    return Message(*[part for item in items for part in (separator, item)][1:])


def _metric(case: Case) -> str:
    return str(as_metric(case.p))


def _needs(case: Case) -> set[str]:
    return {_metric(case), *case.operations()}


def _for(ps: list[Any], cases: list[Case]) -> list[Case]:
    return [case for case in cases if case.p in ps]


def _fitting(passed: list[Case], skipped: list[Case], too_fine: list[Case]) -> list[Option]:
    """Options that keep every case that passed and rule out most of the rest, the best first."""
    if not passed:
        return []
    unjudged = skipped + too_fine
    rules_out: dict[Option, set[int]] = {}
    shapes = [case.shape for case in unjudged]
    for axis, sizes in enumerate(zip(*(case.shape for case in passed))):
        name, least, most = Shape._fields[axis], min(sizes), max(sizes)
        above = {i for i, shape in enumerate(shapes) if shape[axis] > most}
        if name == "dimension":
            below = {i for i, shape in enumerate(shapes) if shape[axis] < least}
            rules_out[Option("min_dimension", least)] = below
            rules_out[Option("dimension", least)] = above | below if least == most else set()
        rules_out[Option(f"max_{name}", most)] = above
    for storage in STORAGES:
        if all(_holds(storage, case) for case in passed):
            beyond = {i for i, case in enumerate(unjudged) if not _holds(storage, case)}
            rules_out[Option("storage", storage)] = beyond
    for option, numbers in rules_out.items():
        if option.name != "max_dimension":  # rounding grows with the dimension, and with no other
            numbers &= set(range(len(skipped)))
    chosen, left = [], set(range(len(unjudged)))
    while len(left) > len(passed) // 2:
        best = max(rules_out, key=lambda option: len(rules_out[option] & left))
        if 4 * len(rules_out[best] & left) < len(left):  # so few that it may be chance
            break
        chosen.append(best)
        left -= rules_out[best]
    return chosen


def _holds(storage: str, case: Case) -> bool:
    claim, values = replace(case.claim, storage=storage), tuple(sample_of(case.rows()))
    is_in_range = all(abs(x) <= claim.stored_floats.largest for x in values)
    return is_in_range and held([values], claim) == (values,)


def _finer(case: Case) -> Iterator[str | Option]:
    claim = case.claim
    if claim.floats.bits < 53:
        wider = "float32" if claim.floats.bits < 24 else "float64"
        yield listed([Option("dtype", wider), Option("storage", claim.stored_as)], " with ")
    if claim.formula == "expansion":
        yield Option("formula", "direct")
