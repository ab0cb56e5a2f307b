"""Cross-validation: fit a fresh model on each training part, and predict the part held out."""

from bisect import bisect_right
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidType, Option
from refknn.inputs.points import items_in, non_empty
from refknn.learn.base import Model
from refknn.learn.repeats import about_repeats
from refknn.learn.splits import Split
from refknn.learn.study import Scheme, Study, legal_k, scored
from refknn.search.executors import Executor, Progress
from refknn.spec import cross_validation as spec
from refknn.spec.knn import classes_of


class Validation(NamedTuple):
    """What `cross_validate` found. `accuracy` is None for a regressor."""

    accuracy: float | None  # over all test rows pooled
    error: float  # pooled 0-1 loss, or mean squared error
    fold_errors: list[float]
    fold_accuracies: list[float] | None
    predictions: list[Any] | None  # for each row, if the splits test each row exactly once
    fold_predictions: list[list[Any]]
    splits: list[Split]
    repeated_rows: int = 0  # how many rows have the features of an earlier row
    classes: list[Any] | None = None  # the columns of the probabilities, if those were asked for
    probabilities: list[list[float]] | None = None
    fold_probabilities: list[list[list[float]]] | None = None
    seen_rows: int = 0  # how many rows were tested with an equal row in training
    alternative: "Validation | None" = None  # the other result, for a table with repeated rows

    def headline(self) -> str:
        """The score, in a few words."""
        if self.accuracy is None:
            return f"error {self.error:.4g}"
        return f"accuracy {self.accuracy:.4g}"

    def __repr__(self) -> str:
        score = f"{self.headline()} over {len(self.splits)} splits"
        return f"<Validation: {'; '.join([score, *about_repeats(self, Validation.headline)])}>"


class Selection(NamedTuple):
    """What `select_k` found. Errors are 0-1 loss, or mean squared error for a regressor."""

    best_k: int  # the least validation error; of equals, the smaller k
    ks: list[int]  # rising
    validation_errors: list[float]  # pooled over the splits
    training_errors: list[float]  # fitted on all the rows and asked about those same rows
    repeated_rows: int = 0  # These three are as in a Validation.
    seen_rows: int = 0
    alternative: "Selection | None" = None

    def headline(self) -> str:
        """The best k and its error, in a few words."""
        return f"best k {self.best_k}, with error {min(self.validation_errors):.4g}"

    def __repr__(self) -> str:
        parts = [self.headline(), *about_repeats(self, Selection.headline)]
        return f"<Selection: {'; '.join(parts)}>"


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
    default a classifier's splits are stratified. `groups` is None, a group for each row, or
    "auto", which scores a table with repeated rows both with and without equal rows kept together.
    `regression` says whether to use squared error, for a model that does not say whether it is a
    regressor; by default it is used if a label or prediction is a fractional number. `executor`
    and `progress` are as for `knn`.

    `repeats` draws the splits up to 10,000 times, and up to 50 million rows in all. A scikit-learn
    splitter gets `groups` too, and (train, test) pairs that divide a group are refused. So are
    a k larger than the smallest training part, and an ensemble fitted with `draws=`.

    >>> from refknn import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [8], [9]], ["a", "a", "b", "b", "b"]
    >>> cross_validate(KNeighborsClassifier(1), X, y, cv="loo").predictions
    ['a', 'a', 'a', 'b', 'b']
    """
    study = Study(model, X, y, regression, executor)
    if probabilities and not hasattr(model, "predict_proba"):
        problem = f" is a {type(model).__name__}, which has no predict_proba"
        raise InvalidType(Option("model"), problem, value=model)
    schemes = study.schemes(cv, repeats, stratify, groups, random_state)
    leader, *others = scored(schemes, partial(_validated, study, probabilities), progress)
    return leader._replace(alternative=others[0]) if others else leader


def _validated(
    study: Study, probabilities: bool, scheme: Scheme, progress: Progress | None
) -> Validation:
    model, splits = study.model, scheme.splits
    k = None
    if isinstance(model, Model):
        k = legal_k(model.n_neighbors, "n_neighbors", scheme.smallest)
    (by_fold,) = study.answers([k], splits, probabilities, progress)
    classes = said = None
    if probabilities:
        classes = classes_of(study.labels)
        said = [[[row.get(c, 0.0) for c in classes] for _, row in fold] for fold in by_fold]
        by_fold = [[label for label, _ in fold] for fold in by_fold]
    tested = [row for split in splits for row in split.test]
    error = study.loss(tested, list(chain.from_iterable(by_fold)))
    errors = [study.loss(split.test, found) for split, found in zip(splits, by_fold)]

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
        splits=splits,
        repeated_rows=scheme.repeated_rows,
        classes=classes,
        probabilities=by_row(said),
        fold_probabilities=said,
        seen_rows=scheme.seen_rows,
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
        problem = f" is a {type(model).__name__}; it must have n_neighbors to choose"
        raise InvalidType(Option("model"), problem, value=model)
    study = Study(model, X, y, regression, executor)
    schemes = study.schemes(cv, repeats, stratify, groups, random_state)
    textbook = max(schemes, key=lambda scheme: scheme.seen_rows)
    most = textbook.smallest
    legal = {legal_k(k, f"ks[{i}]", most) for i, k in enumerate(items_in(ks, "ks", "counts"))}
    ks = non_empty(sorted(legal), "ks", "k")
    leader, *others = scored(schemes, partial(_selected, study, ks), progress)
    return leader._replace(alternative=others[0]) if others else leader


def _selected(study: Study, ks: list[int], scheme: Scheme, progress: Progress | None) -> Selection:
    # Keeping equal rows together may leave too few training rows for the larger k, or for all.
    legal_k(ks[0], "ks[0]", scheme.smallest)
    ks = ks[: bisect_right(ks, scheme.smallest)]
    every_row = list(range(len(study.labels)))
    tested = [row for split in scheme.splits for row in split.test]
    splits = [*scheme.splits, Split(len(every_row), every_row, every_row)]
    by_k = study.answers(ks, splits, False, progress)
    errors = [study.loss(tested, list(chain.from_iterable(found[:-1]))) for found in by_k]
    return Selection(
        best_k=spec.best_k(dict(zip(ks, errors))),
        ks=ks,
        validation_errors=list(map(rounded, errors)),
        training_errors=[rounded(study.loss(every_row, found[-1])) for found in by_k],
        repeated_rows=scheme.repeated_rows,
        seen_rows=scheme.seen_rows,
    )
