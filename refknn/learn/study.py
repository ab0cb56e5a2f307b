"""A model, its data and their splits: what `cross_validate` and `select_k` both work on."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from math import inf
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from refknn import scores
from refknn.inputs.errors import InputError, InvalidType, InvalidValue, Option
from refknn.inputs.labels import as_labels, as_targets, as_training_labels
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import as_points, rows_in
from refknn.learn import shared_search
from refknn.learn.base import Model
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.learn.knn import KNeighborsClassifier, KNeighborsRegressor
from refknn.learn.repeats import Features, comparable_rows, look_copied, seen_rows
from refknn.learn.splits import Dealer, Split, as_splits
from refknn.search.executors import Executor, Progress, results
from refknn.spec import cross_validation as spec

T = TypeVar("T")


class Scheme(NamedTuple):
    """One way to split the rows. The two counts are as in a `Validation`."""

    splits: list[Split]
    repeated_rows: int = 0
    seen_rows: int = 0

    @property
    def smallest(self) -> int:
        """The size of the smallest training part."""
        return min(split.train_size for split in self.splits)


class Study:
    """A model with its checked X and y, and the means to split them and to predict each split."""

    def __init__(
        self, model: Any, X: Any, y: Any, regression: Any, executor: Executor | None
    ) -> None:
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise InvalidType.of("model", model, "it must be an object with fit and predict")
        if getattr(model, "has_given_draws_", False):
            problem = (
                " was fitted with given draws, which number the rows of one training part and "
                "cannot serve another; pass model.unfitted(), which draws its own members"
            )
            raise InvalidValue(Option("model"), problem, value=model)
        self.model, self._executor, is_ours = model, executor, isinstance(model, Model)
        # Our models get checked points, so that an error names the row in the whole table.
        self._X: Any = as_points(X, "X") if is_ours else as_given(X)
        rows = self._X.shape[0] if hasattr(self._X, "shape") else len(self._X)
        self.labels = as_training_labels(y, rows)
        as_choice(regression, "regression", None, True, False)
        self._declared = declared = _is_regressor(model) if regression is None else regression
        self.is_regression = has_fractions(self.labels) if declared is None else declared
        self._truth = as_targets(self.labels, "y") if self.is_regression else self.labels
        self._y = y if hasattr(y, "shape") and not is_ours else self.labels

    def schemes(self, cv: Any, repeats: int, stratify: Any, groups: Any, seed: Any) -> list[Scheme]:
        """The splits that `cv` asks for. If repeated rows matter, both ways, the leader first."""
        if stratify is None or isinstance(stratify, bool):
            by_class = not self.is_regression if stratify is None else stratify
            stratify = self.labels if by_class else None
        rows, is_auto = len(self.labels), isinstance(groups, str)
        if is_auto and groups != "auto":
            raise InvalidValue.of("groups", groups, "it must be 'auto', None or one for each row")
        groups = None if is_auto or groups is None else as_labels(groups, "groups", rows)
        if not isinstance(cv, Real | Decimal):
            if repeats != 1:
                problem = " is only for folds and hold-outs"
                raise InvalidValue(Option("repeats"), problem, value=repeats)
            if not (isinstance(cv, str) and cv == "loo"):
                return [self._inspected(self._given_splits(cv, groups))]
            stratify = None
        if rows < 2:
            raise InvalidValue(Option("X"), " has too few rows to split", value=self._X)
        dealer = partial(Dealer, rows, stratify, random_state=seed, repeats=repeats)
        if not is_auto:
            return [Scheme(dealer(groups).splits(cv))]
        textbook = self._inspected(dealer(None).splits(cv))
        tested = {row for split in textbook.splits for row in split.test}
        if 100 * textbook.seen_rows >= len(tested):
            with suppress(InvalidValue):  # There may be too few distinct rows to divide.
                both = [textbook, Scheme(dealer(self._rows).splits(cv), textbook.repeated_rows)]
                return both[::-1] if look_copied(self._rows, self.labels) else both
        return [textbook]

    def loss(self, rows: list[int], predictions: Sequence[Any]) -> Fraction:
        """The exact mean loss on these rows: squared error for a regressor, and otherwise 0-1."""
        loss = scores.exact_squared_error if self.is_regression else spec.zero_one_loss
        return loss(list(map(self._truth.__getitem__, rows)), predictions)

    def answers(
        self, ks: Sequence[Any], splits: list[Split], probabilities: bool, progress: Progress | None
    ) -> list[list[list[Any]]]:
        """The predictions by k, then by split, then by test row. k=None keeps the model's own.

        With `probabilities`, each is a pair: the prediction, and the probabilities by label.
        """
        work = self._executor, progress
        # A subclass may have changed what fit or predict does.
        if type(self.model) in (KNeighborsClassifier, KNeighborsRegressor):
            by_split = shared_search.answers(
                self.model, self._X, self.labels, ks, splits, probabilities, *work
            )
            return [[[row[i] for row in rows] for rows in by_split] for i in range(len(ks))]
        tasks = [(k, split) for k in ks for split in splits]
        refit = partial(_refitted, self.model, self._X, self._y, probabilities)
        by_task = list(results(refit, tasks, *work))
        if self._declared is None:  # Whole targets look like classes until a mean is predicted.
            self.is_regression |= any(map(has_fractions, by_task))
        return [by_task[i : i + len(splits)] for i in range(0, len(tasks), len(splits))]

    @cached_property
    def _rows(self) -> list[Features]:
        return self._X if isinstance(self.model, Model) else comparable_rows(self._X)

    def _inspected(self, splits: list[Split]) -> Scheme:
        return Scheme(splits, len(self._rows) - len(set(self._rows)), seen_rows(self._rows, splits))

    def _given_splits(self, cv: Any, groups: list[Any] | None) -> list[Split]:
        if hasattr(cv, "get_n_splits"):  # scikit-learn's
            data = (self._X, self._y) if groups is None else (self._X, self._y, groups)
            return as_splits(cv.split(*data), len(self.labels))
        splits = as_splits(cv, len(self.labels))
        if groups is not None:
            for i, (train, test) in enumerate(splits):
                if both := {groups[row] for row in train} & {groups[row] for row in test}:
                    problem = f" both trains and tests on the group {both.pop()!r}"
                    raise InvalidValue(Option(f"cv[{i}]"), problem, value=splits[i])
        return splits


def as_given(X: Any) -> Any:
    """Input for any model: an array or a data frame as it came, and anything else as a list."""
    return X if hasattr(X, "shape") else list(rows_in(X, "X"))


def scored(
    schemes: list[Scheme], score: Callable[[Scheme, Progress | None], T], progress: Progress | None
) -> Iterator[T]:
    """Each scheme's result, unless keeping equal rows together leaves the model too little data.

    Any other fault shows again on the textbook's splits, and is raised there.
    """
    for done, scheme in enumerate(schemes):
        step = part_of(progress, done, len(schemes))
        try:
            yield score(scheme, step)
        except ValueError:
            if scheme.seen_rows or len(schemes) == 1:
                raise
            if step:
                step(1, 1)


def part_of(progress: Progress | None, part: int, parts: int) -> Progress | None:
    """The progress of one of several equal parts of a job, reported as that of the whole."""
    if not progress or parts == 1:
        return progress
    return lambda done, steps: progress(100 * part + 100 * done // steps, 100 * parts)


def legal_k(k: Any, name: str, smallest: int) -> int:
    """k, if every training part has that many rows."""
    return as_integer(k, name, 1, smallest, ", the size of the smallest training part")


def _refitted(
    model: Any, X: Any, y: Any, probabilities: bool, task: tuple[Any, Split]
) -> list[Any]:
    """The answers for a split's test rows, by a copy of a model fitted on its training rows."""
    k, (train, test) = task
    if isinstance(model, Model):
        model = model.unfitted()
    elif hasattr(model, "__sklearn_clone__"):
        model = model.__sklearn_clone__()
    else:
        model = copy.deepcopy(model)
    if k is not None:
        model.n_neighbors = k
    model.fit(_taken(X, train), _taken(y, train))
    queries = _taken(X, test)
    if type(model) is ExNRuleClassifier and probabilities:  # One vote gives both.
        return model.verdicts(queries)
    said, shares = model.predict(queries), model.predict_proba(queries) if probabilities else None
    try:
        predictions = as_labels(said, "predict(X)", len(test))
        if not probabilities:
            return predictions
        classes = as_labels(model.classes_, "classes_")
        rows = as_points(shares, "predict_proba(X)", len(classes))
    except InputError as error:
        raise type(error)(Option("model"), f" answered wrongly: {error}", value=model) from None
    return [(label, dict(zip(classes, row))) for label, row in zip(predictions, rows, strict=True)]


def _taken(table: Any, rows: list[int]) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    return table[rows] if hasattr(table, "shape") else [table[row] for row in rows]


def _is_regressor(model: Any) -> bool | None:
    """Whether the model says that it is a regressor; None if it does not say."""
    kind = getattr(model, "_estimator_type", "")
    if not kind and hasattr(model, "__sklearn_tags__"):
        kind = model.__sklearn_tags__().estimator_type
    return {"regressor": True, "classifier": False}.get(kind)


def has_fractions(labels: Iterable[Any]) -> bool:
    """Whether some label is a number that is not whole."""
    numbers: list[Any] = [label for label in labels if isinstance(label, Real | Decimal)]
    return any(abs(number) < inf and number != int(number) for number in numbers)
