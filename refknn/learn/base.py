"""What the learners share: their input, their output, and scikit-learn's conventions."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from refknn import scores
from refknn.inputs.labels import as_labels, classes_of
from refknn.inputs.points import Points, as_choice, as_points
from refknn.learn.scaling import Scaler
from refknn.learn.voting import Totals, probabilities, winner


class NotFittedError(ValueError, AttributeError):
    """A model was asked a question before `fit`."""


class Model:
    """A learner whose constructor only stores its arguments; `fit` checks them."""

    n_neighbors: int
    p: Any
    scale: str | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        code = type(self).__init__.__code__
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        return {name: getattr(self, name) for name in names}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments. The model must then be fitted again."""
        known = self.get_params()
        for name in params:
            as_choice(name, "a parameter's name", *known)
        self._forget()
        vars(self).update(params)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        # Otherwise answers would mix what was fitted with an argument that nothing has checked.
        if self.__sklearn_is_fitted__() and name in self.get_params():
            self._forget()
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        if isinstance(self, Classifier):
            return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _learn_points(self, X: Any) -> None:
        """Begin a fit. It counts as done once `n_features_in_` is set."""
        self._forget()
        points = as_points(X, "X")
        self._scaler = Scaler(points, self.scale)
        self._points = self._scaler(points)
        self._was_given_array = is_array_like(X)
        self._column_names = list(getattr(X, "columns", ()))

    def queries(self, X: Any) -> Points:
        """Legal queries, scaled as the training points were."""
        self._check_fitted()
        names = list(getattr(X, "columns", ()))
        if names and self._column_names and names != self._column_names:
            raise ValueError(f"X has the columns {names}; `fit` was given {self._column_names}")
        return self._scaler(as_points(X, "X", len(self._points[0])))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted; "
                "call fit(X, y) first, and again after changing a parameter"
            )


class Classifier(Model, ABC):
    """A model that predicts by a vote."""

    vote_tie: str

    @abstractmethod
    def _tallies(self, queries: Points) -> list[Totals]:
        """The vote on each query."""

    def _deciding_tallies(self, queries: Points) -> list[Totals]:
        """Enough of each vote to show its winner."""
        return self._tallies(queries)

    def predict(self, X: Any) -> Any:
        """The winning label for each row."""
        won = [winner(totals, self.vote_tie) for totals in self._deciding_tallies(self.queries(X))]
        if is_array_like(X):
            return _label_array(self._classes)[won]
        return [self._classes[number] for number in won]

    def predict_proba(self, X: Any) -> Any:
        """For each row, each class's share of the vote, in the order of `classes_`."""
        tallies = self._tallies(self.queries(X))
        rows = [probabilities(totals, len(self._classes)) for totals in tallies]
        return as_output(rows, is_array_like(X), len(self._classes))

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        predictions = self.predict(X)
        return scores.accuracy(as_labels(y, "y", len(predictions)), predictions)

    def _learn_labels(self, y: Any) -> None:
        as_choice(self.vote_tie, "vote_tie", "first", "lowest")
        labels = as_labels(y, "y", len(self._points))
        self._classes = classes_of(labels)
        numbers = {label: number for number, label in enumerate(self._classes)}
        self._class_of = [numbers[label] for label in labels]
        is_array = self._was_given_array or is_array_like(y)
        self.classes_ = _label_array(self._classes) if is_array else list(self._classes)


def as_output(values: list[Any], array: bool, *width: int) -> Any:
    """The values as they are, or as an array, which has its width even if it has no rows."""
    return sys.modules["numpy"].array(values).reshape(len(values), *width) if array else values


def is_array_like(X: Any) -> bool:
    """Whether the caller uses NumPy. It is then loaded already, so we need not import it."""
    return hasattr(X, "__array__") and "numpy" in sys.modules


def _label_array(labels: Sequence[Any]) -> Any:
    """An array of the labels: of objects, unless NumPy's own type for them changes nothing."""
    numpy = sys.modules["numpy"]
    if all(map(numpy.isscalar, labels)) and numpy.array(labels).tolist() == labels:
        return numpy.array(labels)
    return numpy.fromiter(labels, dtype=object, count=len(labels))
