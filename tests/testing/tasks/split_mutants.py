"""Model-written mistakes in k-fold. Each takes right folds, and gives splits and their options."""

from refknn import folds

N = 103
ROWS = range(N)
LABELS = [(row * row) % 7 % 3 for row in ROWS]
GROUPS = [row // 3 for row in ROWS]


def parts_of(**options):
    return [split.test for split in folds(N, 5, **options)]


def with_the_rest(parts):
    return [([row for row in ROWS if row not in test], list(test)) for test in parts]


def trained_on(train):
    """Right test rows, with the training rows that `train(right ones, test rows)` gives."""
    return [(train(rest, test), test) for rest, test in with_the_rest(parts_of())]


BY_CLASS = sorted(ROWS, key=LABELS.__getitem__)
MUTANTS = {
    "train and test swapped": ([pair[::-1] for pair in with_the_rest(parts_of())], {}),
    "a hold-out swapped": ([(ROWS[:20], ROWS[20:])], {"hold_out": True}),
    "trains on one row": (trained_on(lambda rest, test: rest[:1]), {}),
    "trains on every row": (trained_on(lambda rest, test: ROWS), {}),
    "the last row is never trained on": (trained_on(lambda rest, _: rest[:-1]), {}),
    "positions for rows": (trained_on(lambda rest, test: range(len(rest))), {}),
    "the edge of a fold leaks": (trained_on(lambda rest, test: [*rest, test[-1]]), {}),
    "the remainder is never tested": (with_the_rest(ROWS[i : i + 20] for i in ROWS[:100:20]), {}),
    "folds overlap by one": (with_the_rest(ROWS[i : i + 22] for i in ROWS[::21]), {}),
    "a shuffle for each fold": (with_the_rest(parts_of(random_state=i)[i] for i in range(5)), {}),
    "the last fold is lost": (with_the_rest(parts_of()[:-1]), {}),
    "always the first fold": (with_the_rest(parts_of()[:1] * 5), {}),
    "groups are ignored": (with_the_rest(parts_of()), {"groups": GROUPS}),
    "cuts fall inside groups": (
        with_the_rest(ROWS[i : i + 25] for i in ROWS[::25]),
        {"groups": GROUPS},
    ),
    "groups are shuffled apart": (with_the_rest(parts_of(groups=GROUPS[::-1])), {"groups": GROUPS}),
    "labels are ignored": (with_the_rest(parts_of()), {"labels": LABELS}),
    "the labels of other rows": (
        with_the_rest(parts_of(stratify=sorted(LABELS))),
        {"labels": LABELS},
    ),
    "sorted by class and cut": (
        with_the_rest(BY_CLASS[i : i + 21] for i in ROWS[::21]),
        {"labels": LABELS},
    ),
    "groups without labels": (
        with_the_rest(ROWS[i : i + 21] for i in ROWS[::21]),
        {"groups": GROUPS, "labels": sorted(LABELS)},
    ),
}
