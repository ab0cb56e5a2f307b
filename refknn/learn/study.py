"""A model, its legal data and their splits: what `cross_validate` and `select_k` both work on."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import inf
from numbers import Integral, Real
from typing import Any

from refknn import scores
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.labels import as_labels, as_targets, is_label
from refknn.inputs.points import as_choice, as_integer, as_points, rows_in
from refknn.learn import shared_search
from refknn.learn.base import Model
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.learn.splits import Split, as_splits, folds, hold_outs
from refknn.search.executors import Executor, Progress, results
from refknn.spec import cross_validation as spec


class Study:
    """A model, its legal data and their splits."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        cv: Any,
        repeats: int,
        stratify: Any,
        groups: Any,
        random_state: int | None,
        regression: bool | None,
        executor: Executor | None,
        progress: Progress | None,
    ) -> None:
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise TypeError(f"model is {model!r}; it must be an object with fit and predict")
        if getattr(model, "has_given_draws_", False):
            raise ValueError(
                "model was fitted with given draws, which number the rows of one training part and "
                "cannot serve another; pass model.unfitted(), which draws its own members"
            )
        self._model, self._executor, self._progress = model, executor, progress
        # Our models get checked points, so that an error names the row in the whole table.
        # Other models get arrays and data frames as they came.
        is_ours = isinstance(model, Model)
        self._X: Any = (
            as_points(X, "X") if is_ours else X if hasattr(X, "shape") else list(rows_in(X, "X"))
        )
        rows = self._X.shape[0] if hasattr(self._X, "shape") else len(self._X)
        self.labels = as_labels(y, "y", rows)
        as_choice(regression, "regression", None, True, False)
        self._declared = _declares_regression(model) if regression is None else regression
        self.is_regression = (
            has_fractions(self.labels) if self._declared is None else self._declared
        )
        self._truth = as_targets(self.labels, "y") if self.is_regression else self.labels
        self._y = y if hasattr(y, "shape") and not is_ours else self.labels
        if stratify is None or isinstance(stratify, bool):
            by_class = not self.is_regression if stratify is None else stratify
            stratify = self.labels if by_class else None
        self.repeated_rows = 0
        is_auto = isinstance(groups, str) and as_choice(groups, "groups, if it is text,", "auto")
        groups = None if is_auto or groups is None else as_labels(groups, "groups", rows)
        if not isinstance(cv, Real | Decimal):
            if repeats != 1:
                raise InvalidValue(Option("repeats"), " is only for folds and hold-outs")
            self.splits = self._given_splits(cv, groups)
            return
        if is_auto:
            groups = self._records(int(cv) if isinstance(cv, Integral) else 2)
        draw: Any = folds if isinstance(cv, Integral) else hold_outs
        self.splits = draw(
            rows, cv, stratify=stratify, groups=groups, repeats=repeats, random_state=random_state
        )

    def legal_k(self, k: Any, name: str) -> int:
        """k, if every training part has that many rows."""
        smallest = min(split.train_size for split in self.splits)
        return as_integer(k, name, 1, smallest, ", the size of the smallest training part")

    def loss(self, rows: list[int], predictions: list[Any]) -> Fraction:
        """The exact mean loss on these rows: squared error for a regressor, and otherwise 0-1."""
        loss = scores.exact_squared_error if self.is_regression else spec.zero_one_loss
        return loss([self._truth[row] for row in rows], predictions)

    def answers(
        self, ks: Sequence[Any], splits: list[Split], probabilities: bool = False
    ) -> list[list[list[Any]]]:
        """The predictions by k, then by split, then by test row. k=None leaves the model be.

        With `probabilities`, each is a pair: the prediction, and the probabilities by label.
        """
        work = self._executor, self._progress
        if shared_search.suits(self._model):
            by_split = shared_search.answers(
                self._model, self._X, self.labels, ks, splits, probabilities, *work
            )
            by_k = [zip(*rows) for rows in by_split]
            return [list(map(list, found)) for found in zip(*by_k)]
        models = [self._model if k is None else _fresh(self._model, k) for k in ks]
        tasks = [(model, split) for model in models for split in splits]
        by_task = list(results(partial(_refitted, self._X, self._y, probabilities), tasks, *work))
        if self._declared is None:  # whole targets look like classes until a mean is predicted
            self.is_regression |= any(map(has_fractions, by_task))
        return [by_task[i : i + len(splits)] for i in range(0, len(tasks), len(splits))]

    def _records(self, count: int) -> list[int] | None:
        """A group for each row, by the rule of `spec.cross_validation.records`."""
        records = spec.records(self._X if isinstance(self._model, Model) else _keys(self._X), count)
        self.repeated_rows = len(self.labels) - len(records)
        group_of = {row: group[0] for group in records for row in group}
        return [group_of[row] for row in range(len(self.labels))] if self.repeated_rows else None

    def _given_splits(self, cv: Any, groups: list[Any] | None) -> list[Split]:
        rows = len(self.labels)
        if isinstance(cv, str) and cv == "loo":
            count = rows if groups is None else len(set(groups))
            return folds(rows, count, groups=groups, shuffle=False)
        if hasattr(cv, "get_n_splits"):  # scikit-learn's
            return as_splits(cv.split(self._X, self._y, *[groups] * (groups is not None)), rows)
        splits = as_splits(cv, rows)
        if groups is None:
            return splits
        for i, (train, test) in enumerate(splits):
            if both := {groups[row] for row in train}.intersection(groups[row] for row in test):
                raise ValueError(f"cv[{i}] both trains and tests on the group {both.pop()!r}")
        return splits


def _refitted(X: Any, y: Any, probabilities: bool, task: tuple[Any, Split]) -> list[Any]:
    """The answers for a split's test rows, by a copy of a model fitted on its training rows."""
    model, (train, test) = _fresh(task[0]), task[1]
    model.fit(_rows(X, train), _rows(y, train))
    queries = _rows(X, test)
    if probabilities and type(model) is ExNRuleClassifier:  # one vote gives both
        return model.verdicts(model.queries(queries))
    predictions = as_labels(model.predict(queries), "the model's predict(X)", len(test))
    if not probabilities:
        return predictions
    classes = as_labels(model.classes_, "the model's classes_")
    rows = as_points(model.predict_proba(queries), "the model's predict_proba(X)", len(classes))
    return [(label, dict(zip(classes, row))) for label, row in zip(predictions, rows, strict=True)]


def _fresh(model: Any, k: int | None = None) -> Any:
    """A copy to fit, which leaves the model alone and, where it has a way to, forgets its fit."""
    if isinstance(model, Model):
        fresh: Any = model.unfitted()
    else:
        is_clonable = hasattr(model, "__sklearn_clone__")
        fresh = model.__sklearn_clone__() if is_clonable else copy.deepcopy(model)
    if k is not None:
        fresh.n_neighbors = k
    return fresh


def _rows(table: Any, rows: list[int]) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return table[rows] if hasattr(table, "shape") else [table[row] for row in rows]


def _keys(X: Any) -> list[tuple[Any]]:
    """A hashable point for each row of another model's input: text, a sparse matrix or whatever."""
    if hasattr(X, "tolil"):
        sparse = X.tolil()
        X = zip(sparse.rows, sparse.data)
    return [(_key(row),) for row in rows_in(X, "X")]


def _key(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return frozenset(map(_key, value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if is_label(value):
        return value
    return None if value.__hash__ else id(value)  # missing values, such as NaN, are all alike


def _declares_regression(model: Any) -> bool | None:
    """Whether the model says that it is a regressor; None if it does not say."""
    kind = getattr(model, "_estimator_type", "")
    if not kind and hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
    return {"regressor": True, "classifier": False}.get(kind)


def has_fractions(labels: Iterable[Any]) -> bool:
    """Whether some label is a number that is not whole."""
    numbers: list[Any] = [label for label in labels if isinstance(label, Real | Decimal)]
    return any(abs(number) < inf and number != int(number) for number in numbers)
