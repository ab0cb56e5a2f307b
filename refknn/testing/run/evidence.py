"""Whether the cases that were judged are enough for a pass, and if not, what would make them so."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, Self

from refknn.inputs.errors import Message, Option
from refknn.metrics import Metric
from refknn.testing.claims import STORAGES, Claim
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.ranges import Rows, held
from refknn.testing.tasks.case import Case


class Seen(NamedTuple):
    """What is kept of a case once it has been run."""

    metric: Metric
    shape: Shape
    sample: Rows

    @classmethod
    def of(cls, case: Case) -> Self:
        rows = case.rows()
        return cls(case.metric, case.shape, rows[:: len(rows) // 16 + 1])


def declined(skipped: Sequence[Seen], answered: Sequence[Seen]) -> set[Metric]:
    """The metrics for which every case was skipped."""
    return {seen.metric for seen in skipped} - {seen.metric for seen in answered}


def doubt(
    claim: Claim, passed: list[Seen], skipped: list[Seen], imprecise: list[Seen]
) -> Message | None:
    """Why these cases are too little evidence for a pass, if they are, with advice."""
    passes, others = (
        Counter(seen.metric for seen in each) for each in (passed, skipped + imprecise)
    )
    metrics = [m for m in passes + others if m not in declined(skipped, passed + imprecise)]
    if not (thin := [metric for metric in metrics if passes[metric] < others[metric]]):
        return None
    passed, skipped, imprecise = (
        [seen for seen in each if seen.metric in thin] for each in (passed, skipped, imprecise)
    )
    parts: list[str | Option] = [
        f"Over half of the cases for {', '.join(map(str, thin))} were skipped, or need more "
        "precision than was stated."
    ]
    if limits := _fitting(claim, passed, skipped, imprecise):
        parts += [" To fit the cases to the implementation, state ", listed(limits, " and "), "."]
    if imprecise and (options := list(_more_precise(claim))):
        parts += [" If its arithmetic is more precise, say so: ", listed(options, ", or "), "."]
    if sound := [metric for metric in metrics if metric not in thin]:
        name = "p" if any(metric.is_lp for metric in sound) else "metric"
        parts += [" There is enough evidence for ", Option(name, [m.argument for m in sound]), "."]
    return Message(*parts)


def listed(items: Iterable[str | Option], separator: str) -> Message:
    """The items, with the separator between them."""
    return Message(*[part for item in items for part in (separator, item)][1:])


def _fitting(
    claim: Claim, passed: list[Seen], skipped: list[Seen], imprecise: list[Seen]
) -> list[Option]:
    """Options that keep every case that passed and rule out most of the rest, the best first."""
    if not passed:
        return []
    unjudged = skipped + imprecise
    rules_out: dict[Option, set[int]] = {}
    shapes = [seen.shape for seen in unjudged]
    for axis, sizes in enumerate(zip(*(seen.shape for seen in passed))):
        name, least, most = Shape._fields[axis], min(sizes), max(sizes)
        above = {i for i, shape in enumerate(shapes) if shape[axis] > most}
        if name == "dimension":
            below = {i for i, shape in enumerate(shapes) if shape[axis] < least}
            rules_out[Option("min_dimension", least)] = below
            rules_out[Option("dimension", least)] = above | below if least == most else set()
        rules_out[Option(f"max_{name}", most)] = above
    for storage in STORAGES:
        stored = replace(claim, storage=storage)
        if all(_holds(stored, seen) for seen in passed):
            beyond = {i for i, seen in enumerate(unjudged) if not _holds(stored, seen)}
            rules_out[Option("storage", storage)] = beyond
    for option, numbers in rules_out.items():
        if option.name != "max_dimension":  # of the limits, only this one reduces rounding
            numbers &= set(range(len(skipped)))
    chosen, left = [], set(range(len(unjudged)))
    while len(left) > len(passed) // 2:
        best = max(rules_out, key=lambda option: len(rules_out[option] & left))
        if 4 * len(rules_out[best] & left) < len(left):  # so few that it may be chance
            break
        chosen.append(best)
        left -= rules_out[best]
    return chosen


def _holds(claim: Claim, seen: Seen) -> bool:
    values = tuple(chain.from_iterable(seen.sample))
    is_in_range = all(abs(x) <= claim.stored_floats.largest for x in values)
    return is_in_range and held([values], claim) == (values,)


def _more_precise(claim: Claim) -> Iterator[str | Option]:
    if claim.floats.bits < 53:
        wider = "float32" if claim.floats.bits < 24 else "float64"
        yield listed([Option("dtype", wider), Option("storage", claim.stored_as)], " with ")
    if claim.formula == "expansion":
        yield Option("formula", "direct")
