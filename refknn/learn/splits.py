"""Ways to part rows into training and test. Training rows keep their order."""

from collections.abc import Iterator
from typing import Any

from refknn.inputs.errors import shown
from refknn.inputs.labels import as_labels
from refknn.inputs.points import as_fraction, as_integer, as_sequence
from refknn.learn.draws import Draws, as_indices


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

    def __repr__(self) -> str:
        return f"Split(train={shown(self.train)}, test={shown(self.test)})"


def folds(
    rows: int,
    count: int = 5,
    *,
    stratify: Any = None,
    shuffle: bool = True,
    repeats: int = 1,
    random_state: int | None = 0,
) -> list[Split]:
    """S-fold splits: the rows are dealt like cards, class by class if `stratify` gives labels.

    So the folds differ in size by at most one, and so do each class's parts of them.

    >>> [split.test for split in folds(5, 2, stratify="a b a b b".split())]
    [[1, 2, 3], [0, 4]]
    """
    rows = as_integer(rows, "the number of rows", 2)
    count = as_integer(count, "the number of folds", 2, rows, ", the number of rows")
    draws = Draws(random_state) if shuffle else None
    decks = [_deck(rows, stratify, draws) for _ in range(as_integer(repeats, "repeats", 1))]
    return [Split(rows, sorted(deck[fold::count])) for deck in decks for fold in range(count)]


def leave_one_out(rows: int) -> list[Split]:
    """One split for each row, which tests that row alone."""
    return folds(rows, rows, shuffle=False)


def hold_out(
    rows: int,
    *,
    test: float = 0.25,
    validation: float = 0,
    stratify: Any = None,
    random_state: int | None = 0,
) -> tuple[list[int], list[int], list[int]]:
    """(train, validation, test): the rows in three parts, the last two of the given shares.

    >>> [len(part) for part in hold_out(10, validation=0.2, test=0.3)]
    [5, 2, 3]
    """
    deck = _deck(as_integer(rows, "rows", 2), stratify, Draws(random_state))
    parts = []
    for name, share in ("validation", validation), ("test", test):
        size = round(rows * as_fraction(share, name))
        if not (0 < size < len(deck) or share == 0):
            raise ValueError(
                f"{name} is {share}, which is {size} of {rows} rows; "
                "it must be 0, or a share that takes a row and leaves one to train on"
            )
        # Even steps through the deck take each class in proportion.
        taken = {deck[(2 * i + 1) * len(deck) // (2 * size)] for i in range(size)}
        deck = [row for row in deck if row not in taken]
        parts.append(sorted(taken))
    return sorted(deck), parts[0], parts[1]


def _deck(rows: int, stratify: Any, draws: Draws | None) -> list[int]:
    """The rows, shuffled, and then with each class together. Class names play no part."""
    deck = draws.shuffled(range(rows)) if draws else list(range(rows))
    if stratify is not None:
        labels = as_labels(stratify, "stratify", rows)
        order = {label: rank for rank, label in enumerate(dict.fromkeys(labels))}
        deck.sort(key=lambda row: order[labels[row]])
    return deck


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
