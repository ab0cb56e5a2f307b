"""kNN's cross-validation with one search for each point. It equals a refit for each split.

The neighbours for the largest k begin with those for every smaller k. Unless the features are
scaled, a row's neighbours in a training part are also its neighbours in the whole table, less the
rows held out. So one search of a point serves every k, every split and every copy of that point.
"""

from collections.abc import Sequence, Set
from functools import partial
from typing import Any

from refknn.inputs.points import Point, Points
from refknn.learn.knn import KNeighbors
from refknn.learn.splits import Split
from refknn.search.executors import Executor, Once, Progress, results, shares

ByK = list[Any]  # an answer for each k
Absences = dict[int, Set[int]]  # the rows held out by each of some splits, by the split's number


def answers(
    model: KNeighbors,
    X: Points,
    y: list[Any],
    ks: Sequence[int],
    splits: list[Split],
    probabilities: bool,
    executor: Executor | None,
    progress: Progress | None,
) -> list[list[ByK]]:
    """For each split and each of its test rows, the prediction or verdict for each rising k."""
    model = model.unfitted(n_neighbors=ks[-1])
    if not _one_fit_serves(model, y, splits):
        refit = partial(_by_own_fit, model, X, y, ks, probabilities)
        return list(results(refit, splits, executor, progress))
    asked: dict[Point, Absences] = {}
    for number, split in enumerate(splits):
        absent = set(split.test if split.is_complement else ())
        for row in split.test:
            asked.setdefault(X[row], {})[number] = absent
    ask = partial(_by_split, Once(partial(model.fit, X, y)), ks, probabilities)
    parts = results(ask, shares(list(asked.items())), executor, progress)
    found = dict(zip(asked, [by_split for part in parts for by_split in part]))
    return [[found[X[row]][number] for row in split.test] for number, split in enumerate(splits)]


def _one_fit_serves(model: KNeighbors, y: list[Any], splits: list[Split]) -> bool:
    """Whether all the training parts have the table's scale, row order and class order."""
    if getattr(model, "vote_tie", None) == "lowest":
        kinds = set(map(type, y))
        if not (kinds == {str} or kinds <= {int, float}):
            return False
    whole = list(range(len(y)))
    return model.scale is None and all(s.is_complement or s.train == whole for s in splits)


def _by_own_fit(
    model: KNeighbors, X: Points, y: list[Any], ks: Sequence[int], probabilities: bool, split: Split
) -> list[ByK]:
    train, test = split
    model = model.unfitted().fit([X[row] for row in train], [y[row] for row in train])
    queries = model.queries([X[row] for row in test])
    return model.fitted.predictor.answers(queries, ks, model.decider(probabilities))


def _by_split(
    model: Once[KNeighbors],
    ks: Sequence[int],
    probabilities: bool,
    asked: Sequence[tuple[Point, Absences]],
) -> list[dict[int, ByK]]:
    """For each point, its answers in each of the splits that test it."""
    voters, decide = model().fitted.predictor, model().decider(probabilities)
    return [
        dict(zip(absences, voters.without(point, list(absences.values()), ks, decide)))
        for point, absences in asked
    ]
