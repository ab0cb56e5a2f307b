"""Cross-validation: fit a fresh model on each training part, and predict the part held out."""

from itertools import chain
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.labels import classes_of
from refknn.inputs.points import as_sequence
from refknn.learn.base import Model
from refknn.learn.splits import Split
from refknn.learn.study import Study
from refknn.search.executors import Executor, Progress
from refknn.spec import cross_validation as spec


class Validation(NamedTuple):
    """What `cross_validate` found. `accuracy` is None for a regressor."""

    accuracy: float | None  # over all test rows pooled
    error: float  # pooled 0-1 loss, or mean squared error
    fold_errors: list[float]
    fold_accuracies: list[float] | None
    predictions: list[Any] | None  # for each row, if the splits test each row exactly once
    fold_predictions: list[list[Any]]
    splits: list[Split]
    repeated_rows: int = 0  # that were kept on one side with an earlier, equal row
    classes: list[Any] | None = None  # the columns of the probabilities, if those were asked for
    probabilities: list[list[float]] | None = None
    fold_probabilities: list[list[list[float]]] | None = None

    def __repr__(self) -> str:
        score = (
            f"error {self.error:.4g}" if self.accuracy is None else f"accuracy {self.accuracy:.4g}"
        )
        repeats = f"; {kept_together(self.repeated_rows)}" * bool(self.repeated_rows)
        return f"<Validation: {score} over {len(self.splits)} splits{repeats}>"


class Selection(NamedTuple):
    """What `select_k` found. Errors are 0-1 loss, or mean squared error for a regressor."""

    best_k: int  # the least validation error; of equals, the smaller k
    ks: list[int]  # rising
    validation_errors: list[float]  # pooled over the splits
    training_errors: list[float]  # fitted on all the rows and asked about those same rows
    repeated_rows: int = 0  # that were kept on one side with an earlier, equal row


def kept_together(repeated_rows: int) -> str:
    """The words which say that the records rule applied."""
    rows = "1 row repeats" if repeated_rows == 1 else f"{repeated_rows} rows repeat"
    return f"{rows} the features of another, so equal rows were kept on one side of each split"


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    repeats: int = 1,
    stratify: Any = None,
    groups: Any = "auto",
    random_state: int | None = 0,
    regression: bool | None = None,
    probabilities: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Validation:
    """How well any object with `fit` and `predict` does on rows that it has not seen.

    The error equals `spec.cross_validation.error`, rounded once. `cv` is a number of folds, a
    fraction to hold out, "loo", or (train, test) pairs. `stratify` is True, False or labels; by
    default a classifier's splits are stratified. `groups` is "auto", which keeps equal rows on one
    side, None, or a group for each row. `regression` settles the loss for a model that does not
    say whether it is a regressor; by default, a fractional label or prediction does.

    >>> from refknn import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [8], [9]], ["a", "a", "b", "b", "b"]
    >>> cross_validate(KNeighborsClassifier(1), X, y, cv="loo").predictions
    ['a', 'a', 'a', 'b', 'b']
    """
    study = Study(
        model, X, y, cv, repeats, stratify, groups, random_state, regression, executor, progress
    )
    if probabilities and not hasattr(model, "predict_proba"):
        raise TypeError(f"model is a {type(model).__name__}, which has no predict_proba")
    k = study.legal_k(model.n_neighbors, "n_neighbors") if isinstance(model, Model) else None
    (by_fold,) = study.answers([k], study.splits, probabilities)
    classes = said = None
    if probabilities:
        classes = classes_of(study.labels)
        said = [[[row.get(c, 0.0) for c in classes] for _, row in fold] for fold in by_fold]
        by_fold = [[label for label, _ in fold] for fold in by_fold]
    tested = [row for split in study.splits for row in split.test]
    error = study.loss(tested, list(chain.from_iterable(by_fold)))
    errors = [study.loss(split.test, found) for split, found in zip(study.splits, by_fold)]

    def by_row(by_split: list[list[Any]] | None) -> list[Any] | None:
        if by_split is None or sorted(tested) != list(range(len(study.labels))):
            return None
        found = dict(zip(tested, chain.from_iterable(by_split)))
        return [found[row] for row in range(len(tested))]

    return Validation(
        accuracy=None if study.is_regression else float(1 - error),
        error=rounded(error),
        fold_errors=list(map(rounded, errors)),
        fold_accuracies=None if study.is_regression else [float(1 - e) for e in errors],
        predictions=by_row(by_fold),
        fold_predictions=by_fold,
        splits=study.splits,
        repeated_rows=study.repeated_rows,
        classes=classes,
        probabilities=by_row(said),
        fold_probabilities=said,
    )


def select_k(
    model: Any,
    X: Any,
    y: Any,
    ks: Any,
    *,
    cv: Any = 5,
    repeats: int = 1,
    stratify: Any = None,
    groups: Any = "auto",
    random_state: int | None = 0,
    regression: bool | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Selection:
    """The error of each `n_neighbors` by `cross_validate`, and `spec.cross_validation.best_k`."""
    if not hasattr(model, "n_neighbors"):
        raise TypeError(f"model is a {type(model).__name__}; it must have n_neighbors to choose")
    study = Study(
        model, X, y, cv, repeats, stratify, groups, random_state, regression, executor, progress
    )
    ks = sorted(
        {study.legal_k(k, f"ks[{i}]") for i, k in enumerate(as_sequence(ks, "ks", "counts"))}
    )
    if not ks:
        raise ValueError("ks is empty; at least one k is needed")
    every_row = list(range(len(study.labels)))
    tested = [row for split in study.splits for row in split.test]
    by_k = study.answers(ks, [*study.splits, Split(len(every_row), every_row, every_row)])
    errors = [study.loss(tested, list(chain.from_iterable(found[:-1]))) for found in by_k]
    return Selection(
        best_k=spec.best_k(dict(zip(ks, errors))),
        ks=ks,
        validation_errors=list(map(rounded, errors)),
        training_errors=[rounded(study.loss(every_row, found[-1])) for found in by_k],
        repeated_rows=study.repeated_rows,
    )
