"""Cross-validation: fit a fresh model on each training part, and predict the part held out."""

import copy
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import chain
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

from refknn import scores
from refknn.inputs.labels import as_labels, as_targets
from refknn.inputs.points import as_choice, as_integer, as_points, as_sequence, rows_in
from refknn.learn import shared_search
from refknn.learn.base import Classifier, Model
from refknn.learn.splits import Split, as_splits, folds, leave_one_out
from refknn.search.executors import Executor, Progress, results


def refit_and_predict(model: Any, X: Any, y: Any, split: Split) -> list[Any]:
    """The predictions for the test rows, by a copy of the model fitted on the training rows."""
    train, test = split
    model = _fresh(model)
    model.fit(_rows(X, train), _rows(y, train))
    return as_labels(model.predict(_rows(X, test)), "the model's predict(X)", len(test))


def loss(truth: Sequence[Any], predictions: Sequence[Any], is_regression: bool) -> Fraction:
    """The exact mean loss: squared error for a regressor, and otherwise 0-1."""
    score = scores.exact_squared_error if is_regression else scores.exact_zero_one_loss
    return score(truth, predictions)


class Validation(NamedTuple):
    """What `cross_validate` found. `accuracy` is None for a regressor."""

    accuracy: float | None  # over all test rows pooled
    error: float  # pooled 0-1 loss, or mean squared error
    fold_errors: list[float]
    fold_accuracies: list[float] | None
    predictions: list[Any] | None  # for each row, if the splits test each row exactly once
    fold_predictions: list[list[Any]]
    splits: list[Split]

    def __repr__(self) -> str:
        score = (
            f"error {self.error:.4g}" if self.accuracy is None else f"accuracy {self.accuracy:.4g}"
        )
        return f"<Validation: {score} over {len(self.splits)} splits>"


class Selection(NamedTuple):
    """What `select_k` found. Errors are 0-1 loss, or mean squared error for a regressor."""

    best_k: int  # the least validation error; of equals, the smaller k
    ks: list[int]  # rising
    validation_errors: list[float]  # pooled over the splits
    training_errors: list[float]  # fitted on all the rows and asked about those same rows


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    stratify: Any = None,
    random_state: int | None = 0,
    regression: bool | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Validation:
    """How well any object with `fit` and `predict` does on rows that it has not seen.

    `cv` is a number of folds, "loo", or (train, test) pairs. `stratify` is True, False or labels;
    by default a classifier's folds are stratified. `regression` settles the loss for a model that
    does not say whether it is a regressor; by default, a fractional label or prediction does.

    >>> from refknn import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [8], [9]], ["a", "a", "b", "b", "b"]
    >>> cross_validate(KNeighborsClassifier(1), X, y, cv="loo").predictions
    ['a', 'a', 'a', 'b', 'b']
    """
    study = _Study(model, X, y, cv, stratify, random_state, regression, executor, progress)
    k = study.legal_k(model.n_neighbors, "n_neighbors") if isinstance(model, Model) else None
    (by_fold,) = study.predictions([k], study.splits)
    tested = [row for split in study.splits for row in split.test]
    pooled = list(chain.from_iterable(by_fold))
    error = study.loss(tested, pooled)
    errors = [study.loss(split.test, found) for split, found in zip(study.splits, by_fold)]
    by_row = dict(zip(tested, pooled))
    is_partition = len(tested) == len(by_row) == len(study.labels)
    return Validation(
        accuracy=None if study.is_regression else float(1 - error),
        error=scores.rounded(error),
        fold_errors=list(map(scores.rounded, errors)),
        fold_accuracies=None if study.is_regression else [float(1 - e) for e in errors],
        predictions=[by_row[row] for row in range(len(tested))] if is_partition else None,
        fold_predictions=by_fold,
        splits=study.splits,
    )


def select_k(
    model: Any,
    X: Any,
    y: Any,
    ks: Any,
    *,
    cv: Any = 5,
    stratify: Any = None,
    random_state: int | None = 0,
    regression: bool | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Selection:
    """The model's `n_neighbors` with the least cross-validated error, and the error of each k."""
    if not hasattr(model, "n_neighbors"):
        raise TypeError(f"model is a {type(model).__name__}; it must have n_neighbors to choose")
    study = _Study(model, X, y, cv, stratify, random_state, regression, executor, progress)
    ks = sorted(
        {study.legal_k(k, f"ks[{i}]") for i, k in enumerate(as_sequence(ks, "ks", "counts"))}
    )
    if not ks:
        raise ValueError("ks is empty; at least one k is needed")
    every_row = list(range(len(study.labels)))
    tested = [row for split in study.splits for row in split.test]
    by_k = study.predictions(ks, [*study.splits, Split(len(every_row), every_row, every_row)])
    errors = [study.loss(tested, list(chain.from_iterable(found[:-1]))) for found in by_k]
    return Selection(
        best_k=ks[errors.index(min(errors))],
        ks=ks,
        validation_errors=list(map(scores.rounded, errors)),
        training_errors=[scores.rounded(study.loss(every_row, found[-1])) for found in by_k],
    )


class _Study:
    """A model, its legal data and their splits."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        cv: Any,
        stratify: Any,
        random_state: int | None,
        regression: bool | None,
        executor: Executor | None,
        progress: Progress | None,
    ) -> None:
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise TypeError(f"model is {model!r}; it must be an object with fit and predict")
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
        if self.is_regression:
            as_targets(self.labels, "y")
        self._y = y if hasattr(y, "shape") and not is_ours else self.labels
        if stratify is None or isinstance(stratify, bool):
            by_class = not self.is_regression if stratify is None else stratify
            stratify = self.labels if by_class else None
        if isinstance(cv, str) and cv == "loo":
            self.splits = leave_one_out(rows)
        elif isinstance(cv, Integral):
            self.splits = folds(rows, int(cv), stratify=stratify, random_state=random_state)
        else:
            self.splits = as_splits(cv.split(self._X, self._y) if _is_splitter(cv) else cv, rows)

    def legal_k(self, k: Any, name: str) -> int:
        """k, if every training part has that many rows."""
        smallest = min(split.train_size for split in self.splits)
        return as_integer(k, name, 1, smallest, ", the size of the smallest training part")

    def loss(self, rows: list[int], predictions: list[Any]) -> Fraction:
        """The loss of these predictions for these rows."""
        return loss([self.labels[row] for row in rows], predictions, self.is_regression)

    def predictions(self, ks: Sequence[Any], splits: list[Split]) -> list[list[list[Any]]]:
        """The predictions by k, then by split, then by test row. k=None leaves the model be."""
        if shared_search.can_share(self._model):
            by_split = shared_search.predictions(
                self._model, self._X, self.labels, ks, splits, self._executor, self._progress
            )
            return [[[by_k[i] for by_k in rows] for rows in by_split] for i in range(len(ks))]
        models = [self._model if k is None else _with_k(self._model, k) for k in ks]
        tasks = [(model, split) for model in models for split in splits]
        found = results(partial(_task, self._X, self._y), tasks, self._executor, self._progress)
        by_task = list(found)
        if self._declared is None:  # whole targets look like classes until a mean is predicted
            self.is_regression |= any(map(has_fractions, by_task))
        return [by_task[i : i + len(splits)] for i in range(0, len(tasks), len(splits))]


def _task(X: Any, y: Any, task: tuple[Any, Split]) -> list[Any]:
    return refit_and_predict(task[0], X, y, task[1])


def _fresh(model: Any) -> Any:
    """A copy to fit, which leaves the model alone and, where it has a way to, forgets its fit."""
    if isinstance(model, Model):
        return copy.copy(model).set_params()
    return (
        model.__sklearn_clone__() if hasattr(model, "__sklearn_clone__") else copy.deepcopy(model)
    )


def _with_k(model: Any, k: int) -> Any:
    model = _fresh(model)
    model.n_neighbors = k
    return model


def _rows(table: Any, rows: list[int]) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return table[rows] if hasattr(table, "shape") else [table[row] for row in rows]


def _is_splitter(cv: Any) -> bool:
    return hasattr(cv, "get_n_splits")  # scikit-learn's


def _declares_regression(model: Any) -> bool | None:
    """Whether the model says that it is a regressor; None if it does not say."""
    if isinstance(model, Model):
        return not isinstance(model, Classifier)
    kind = model.__sklearn_tags__().estimator_type if hasattr(model, "__sklearn_tags__") else ""
    return {"regressor": True, "classifier": False}.get(kind)


def has_fractions(labels: Iterable[Any]) -> bool:
    """Whether some label is a number that is not whole."""
    numbers: list[Any] = [label for label in labels if isinstance(label, Real | Decimal)]
    return any(abs(number) < inf and number != int(number) for number in numbers)
