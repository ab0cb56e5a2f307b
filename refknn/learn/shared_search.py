"""kNN's cross-validation with one search a row. A property test holds it to the plain refit loop.

The neighbours for the largest k begin with those for every smaller k. Unless the features are
scaled, a row's neighbours in a training part are also its neighbours in the whole table, less the
rows held out. So one search of a row serves every k and every split.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

from refknn.inputs.points import Points
from refknn.learn.knn import KNeighbors, KNeighborsClassifier, KNeighborsRegressor, Tiers
from refknn.learn.splits import Split
from refknn.search.executors import Executor, Progress, results, shares

ByK = list[Any]  # a prediction for each k


def can_share(model: Any) -> bool:
    """Whether this is plain kNN. A subclass may have changed what fit or predict does."""
    return type(model) in (KNeighborsClassifier, KNeighborsRegressor)


def predictions(
    model: KNeighbors,
    X: Points,
    y: list[Any],
    ks: Sequence[int],
    splits: list[Split],
    executor: Executor | None,
    progress: Progress | None,
) -> list[list[ByK]]:
    """For each split and each of its test rows, the prediction for each of some rising k."""
    if not _one_fit_serves(model, y, splits):
        return list(results(partial(_refitted, model, X, y, ks), splits, executor, progress))
    held_out = [set(split.test if split.is_complement else ()) for split in splits]
    asked: dict[int, list[set[int]]] = {}
    for split, absent in zip(splits, held_out):
        for row in split.test:
            asked.setdefault(row, []).append(absent)
    tasks = shares(list(asked.items()))
    found = results(partial(_rows_by_k, _fitted(model, X, y, ks), X, ks), tasks, executor, progress)
    by_row = {row: iter(by_split) for part in found for row, by_split in part}
    return [[next(by_row[row]) for row in split.test] for split in splits]


def _one_fit_serves(model: KNeighbors, y: list[Any], splits: list[Split]) -> bool:
    """Whether all the training parts have the table's scale, row order and class order."""
    if getattr(model, "vote_tie", None) == "lowest":
        kinds = set(map(type, y))
        if not (kinds == {str} or kinds <= {int, float}):
            return False
    whole = list(range(len(y)))
    return model.scale is None and all(s.is_complement or s.train == whole for s in splits)


def _fitted(model: KNeighbors, X: Any, y: list[Any], ks: Sequence[int]) -> KNeighbors:
    return copy.copy(model).set_params(n_neighbors=ks[-1]).fit(X, y)


def _refitted(
    model: KNeighbors, X: Points, y: list[Any], ks: Sequence[int], split: Split
) -> list[ByK]:
    train, test = split
    model = _fitted(model, [X[row] for row in train], [y[row] for row in train], ks)
    return [
        list(model.predictions_by_k(query, model.index_.tied_groups(query, ks[-1]), ks))
        for query in model.queries([X[row] for row in test])
    ]


def _rows_by_k(
    model: KNeighbors, X: Points, ks: Sequence[int], asked: Sequence[tuple[int, list[set[int]]]]
) -> list[tuple[int, list[ByK]]]:
    """For each row, its predictions without each of some sets of rows."""
    k, answers = ks[-1], []
    for row, absences in asked:
        most = max(map(len, absences))
        reach = min(k + most, len(X), 4 + k * (len(X) + most // 2) // (len(X) - most))
        tiers = model.index_.tied_groups(X[row], reach)
        by_split = []
        for absent in absences:
            while sum(map(len, present := _without(tiers, absent))) < k:
                reach = min(2 * reach, len(X))
                tiers = model.index_.tied_groups(X[row], reach)
            by_split.append(list(model.predictions_by_k(X[row], present, ks)))
        answers.append((row, by_split))
    return answers


def _without(tiers: Tiers, absent: set[int]) -> Tiers:
    rest = (t if absent.isdisjoint(t) else [row for row in t if row not in absent] for t in tiers)
    return list(filter(None, rest))
