"""Ways to divide rows into training and test. Training rows keep their order."""

from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from typing import Any

from refknn.inputs.errors import InvalidValue, Option, shown
from refknn.inputs.labels import as_labels
from refknn.inputs.points import as_fraction, as_integer, as_sequence
from refknn.learn.draws import Draws, as_indices
from refknn.spec import cross_validation as spec

Deck = list[list[int]]  # groups of rows that stay on one side of a split

MAX_REPEATS = 10_000


class Split:
    """Row numbers to train on and to test on. It unpacks as `train, test`."""

    def __init__(self, rows: int, test: list[int], train: list[int] | None = None) -> None:
        self.test, self._rows, self._train = test, rows, train
        self.is_complement = train is None

    @property
    def train(self) -> list[int]:
        """The rows given or else all but the test rows, listed only on demand to save memory."""
        if self._train is not None:
            return self._train
        held_out = set(self.test)
        return [row for row in range(self._rows) if row not in held_out]

    @property
    def train_size(self) -> int:
        """len(self.train)."""
        return self._rows - len(self.test) if self._train is None else len(self._train)

    def __iter__(self) -> Iterator[list[int]]:
        return iter((self.train, self.test))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Split):
            return NotImplemented
        if self.is_complement and other.is_complement:
            return (self._rows, self.test) == (other._rows, other.test)
        return tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self.test))

    def __repr__(self) -> str:
        return f"Split(train={shown(self.train)}, test={shown(self.test)})"


def folds(
    rows: int,
    count: int = 5,
    *,
    stratify: Any = None,
    groups: Any = None,
    shuffle: bool = True,
    repeats: int = 1,
    random_state: int | None = 0,
) -> list[Split]:
    """S-fold splits, dealt as `spec.cross_validation.folds` deals them.

    `stratify` gives labels to spread evenly, and `groups` a name for each row's group.

    >>> [split.test for split in folds(5, 2, stratify="a b a b b".split())]
    [[1, 2, 3], [0, 4]]
    """
    rows = as_integer(rows, "the number of rows", 2)
    units = _grouped(rows, groups)
    limit = f", the number of {'rows' if groups is None else 'groups'}"
    count = as_integer(count, "the number of folds", 2, len(units), limit)
    draws, tests = Draws(random_state) if shuffle else None, []
    for _ in range(as_repeats(repeats)):
        deck = _deck(units, stratify, draws)
        if len(deck) == rows:  # The smallest fold is then always the next, so none is looked for.
            tests += [sorted(map(itemgetter(0), deck[fold::count])) for fold in range(count)]
        else:
            tests += spec.folds(deck, count)
    return [Split(rows, test) for test in tests]


def leave_one_out(rows: int) -> list[Split]:
    """One split for each row, which tests that row alone."""
    return folds(rows, rows, shuffle=False)


def hold_out(
    rows: int,
    *,
    test: float = 0.25,
    validation: float = 0,
    stratify: Any = None,
    groups: Any = None,
    random_state: int | None = 0,
) -> tuple[list[int], list[int], list[int]]:
    """(train, validation, test): the last two take these fractions of the rows, or of the groups.

    >>> [len(part) for part in hold_out(10, validation=0.2, test=0.3)]
    [5, 2, 3]
    """
    deck = _deck(_grouped(as_integer(rows, "rows", 2), groups), stratify, Draws(random_state))
    total, parts = len(deck), []
    for name, fraction in ("validation", validation), ("test", test):
        taken, deck = _drawn_evenly(deck, total, name, fraction) if fraction != 0 else ([], deck)
        parts.append(taken)
    return sorted(chain.from_iterable(deck)), parts[0], parts[1]


def hold_outs(
    rows: int, cv: Any, *, stratify: Any, groups: Any, repeats: int, random_state: int | None
) -> list[Split]:
    """Splits that each test a fresh fraction of the rows. The first is that of `hold_out`."""
    units, draws = _grouped(rows, groups), Draws(random_state)
    decks = (_deck(units, stratify, draws) for _ in range(as_repeats(repeats)))
    return [Split(rows, _drawn_evenly(deck, len(deck), "cv", cv)[0]) for deck in decks]


def as_repeats(repeats: Any) -> int:
    """A number of times to draw splits."""
    return as_integer(as_integer(repeats, "repeats", 1), "repeats", 1, MAX_REPEATS)


def _grouped(rows: int, groups: Any) -> Deck:
    alone: Any = zip(range(rows))  # tuples, which are far quicker to make than lists
    return list(alone) if groups is None else spec.grouped(as_labels(groups, "groups", rows))


def _deck(groups: Deck, stratify: Any, draws: Draws | None) -> Deck:
    deck = draws.shuffled(groups) if draws else groups
    if stratify is None:
        return deck
    return spec.stratified(deck, as_labels(stratify, "stratify", sum(map(len, deck))))


def _drawn_evenly(deck: Deck, total: int, name: str, fraction: Any) -> tuple[list[int], Deck]:
    """The rows of a fraction of all the groups, and the rest of the deck."""
    count = round(total * as_fraction(fraction, name))
    if not 0 < count < len(deck):
        unit = "rows" if max(map(len, deck)) == 1 else "groups"
        raise InvalidValue(
            Option(name),
            f" is {fraction}, which is {count} of {total} {unit}; "
            "it must be a fraction that takes one and leaves one to train on",
        )
    # Even steps through the deck take each class in proportion.
    taken = {(2 * i + 1) * len(deck) // (2 * count) for i in range(count)}
    rest = [group for position, group in enumerate(deck) if position not in taken]
    return sorted(row for position in taken for row in deck[position]), rest


def as_splits(pairs: Any, rows: int) -> list[Split]:
    """A caller's own (train, test) pairs. A test row may not be among its own training rows."""
    splits = []
    for i, pair in enumerate(as_sequence(pairs, "cv", "(train, test) pairs, a count, or 'loo'")):
        if isinstance(pair, Split):
            if pair._rows != rows:
                raise ValueError(f"cv[{i}] is a split of {pair._rows} rows; X has {rows}")
            splits.append(pair)
            continue
        parts = as_sequence(pair, f"cv[{i}]", "training rows and test rows")
        if len(parts) != 2:
            raise ValueError(f"cv[{i}] has {len(parts)} parts; it must be (train, test)")
        train, test = (as_indices(part, f"cv[{i}][{j}]", rows) for j, part in enumerate(parts))
        if leaked := set(train).intersection(test):
            raise ValueError(f"cv[{i}] both trains and tests on row {min(leaked)}")
        splits.append(Split(rows, test, train))
    if not splits:
        raise ValueError("cv is empty; at least one (train, test) pair is needed")
    return splits
