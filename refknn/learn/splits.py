"""Ways to divide rows into training and test. Training rows keep their order."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from numbers import Integral
from typing import Any

from refknn.inputs.errors import InvalidValue, Option, shown
from refknn.inputs.labels import as_labels
from refknn.inputs.options import as_integer
from refknn.inputs.points import as_fraction, items_in, non_empty
from refknn.learn.draws import Draws, as_index_pair
from refknn.spec import cross_validation as spec

MAX_REPEATS = 10_000
MAX_ROWS = 50_000_000  # in all the repeats together, since each takes about 100 bytes to shuffle


class Split:
    """Row numbers to train on and to test on. It unpacks as `train, test`."""

    def __init__(self, rows: int, test: list[int], train: list[int] | None = None) -> None:
        self.test, self._rows, self._train = test, rows, train
        self.is_complement = train is None

    @property
    def train(self) -> list[int]:
        """The training rows. If they are all the other rows, they are listed only on demand."""
        if self._train is not None:
            return self._train
        held_out = set(self.test)
        return [row for row in range(self._rows) if row not in held_out]

    @property
    def train_size(self) -> int:
        """The number of training rows."""
        return self._rows - len(self.test) if self._train is None else len(self._train)

    def __iter__(self) -> Iterator[list[int]]:
        return iter((self.train, self.test))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Split) and self.is_complement and other.is_complement:
            return (self._rows, self.test) == (other._rows, other.test)
        return tuple(self) == tuple(other) if isinstance(other, Split | tuple) else NotImplemented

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
    """The splits of `spec.cross_validation.k_fold`, drawn `repeats` times.

    `stratify` gives labels to spread evenly, and `groups` a name for each row's group.

    >>> [split.test for split in folds(5, 2, stratify="a b a b b".split())]
    [[1, 2, 3], [0, 4]]
    """
    return Dealer(rows, stratify, groups, random_state, repeats).folds(count, "count", shuffle)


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
    return Dealer(rows, stratify, groups, random_state).hold_out(validation, test, "test")


class Dealer:
    """Checked arguments for the spec's splits, and one stream of random numbers for them all."""

    def __init__(
        self, rows: Any, stratify: Any, groups: Any, random_state: Any, repeats: Any = 1
    ) -> None:
        self.rows = as_integer(as_integer(rows, "rows", 2), "rows", 2, MAX_ROWS)
        most = min(MAX_REPEATS, MAX_ROWS // self.rows)
        self.repeats = as_integer(repeats, "repeats", 1, most, f" for {rows} rows")
        self._labels = None if stratify is None else as_labels(stratify, "stratify", self.rows)
        self._groups = None if groups is None else as_labels(groups, "groups", self.rows)
        self._unit = "rows" if self._groups is None else "groups"
        self.units = self.rows if self._groups is None else len(set(self._groups))
        self._random = Draws(random_state).fraction

    def splits(self, cv: Any) -> list[Split]:
        """The splits for a number of folds, a fraction to hold out, or "loo"."""
        if cv == "loo":
            if self.units < 2:
                raise InvalidValue.of("groups", self._groups, "it must have two or more values")
            return self.folds(self.units, "cv", shuffle=False)
        if isinstance(cv, Integral):
            return self.folds(cv, "cv")
        return [Split(self.rows, self.hold_out(0, cv, "cv")[2]) for _ in range(self.repeats)]

    def folds(self, count: Any, name: str, shuffle: bool = True) -> list[Split]:
        """`count` folds for each repeat. An error calls that argument `name`."""
        count = as_integer(count, name, 2, self.units, f", the number of {self._unit}")
        random = self._random if shuffle else lambda: 0.0
        tests = [test for _ in range(self.repeats) for test in self._tests(count, random)]
        return [Split(self.rows, test) for test in tests]

    def hold_out(self, validation: Any, test: Any, name: str) -> spec.Parts:
        """(train, validation, test). An error calls the last fraction `name`."""
        validation = self._fraction(validation, "validation", self.units)
        test = self._fraction(test, name, self.units - round(self.units * validation))
        return spec.hold_out(self.rows, validation, test, self._random, self._labels, self._groups)

    def _fraction(self, given: Any, name: str, left: int) -> Fraction:
        """A fraction to hold out, when this many rows or groups are left."""
        fraction = as_fraction(given, name)
        size = round(self.units * fraction)
        if (fraction != 0 or name == "cv") and not 0 < size < left:
            problem = (
                f" is {given}, which is {size} of {self.units} {self._unit}; "
                "it must be a fraction that takes one and leaves one to train on"
            )
            raise InvalidValue(Option(name), problem, value=given)
        return fraction

    def _tests(self, count: int, random: Callable[[], float]) -> list[list[int]]:
        """The test rows of `spec.k_fold`, with a quicker way for rows that are not grouped."""
        if self.units == self.rows:
            order = sorted(range(self.rows), key=lambda _: random())
            if self._labels:
                rank = {label: i for i, label in enumerate(dict.fromkeys(self._labels))}
                order.sort(key=list(map(rank.__getitem__, self._labels)).__getitem__)
            return [sorted(order[fold::count]) for fold in range(count)]
        deck = spec.shuffled_deck(self.rows, random, self._labels, self._groups)
        if count == len(deck):
            return deck
        return spec.deal(deck, count, self._labels or [0] * self.rows)


def as_splits(pairs: Any, rows: int) -> list[Split]:
    """A caller's own (train, test) pairs. A test row may not be among its own training rows."""
    splits = []
    for i, pair in enumerate(items_in(pairs, "cv", "(train, test) pairs, a count, or 'loo'")):
        place = Option(f"cv[{i}]")
        if isinstance(pair, Split):
            if pair._rows != rows:
                problem = f" is a split of {pair._rows} rows; X has {rows}"
                raise InvalidValue(place, problem, value=pair)
            splits.append(pair)
            continue
        train, test = as_index_pair(pair, place.name, "(train, test)", {"[0]": rows, "[1]": rows})
        if leaked := set(train).intersection(test):
            raise InvalidValue(place, f" both trains and tests on row {min(leaked)}", value=pair)
        splits.append(Split(rows, test, train))
    return non_empty(splits, "cv", "(train, test) pair")
