"""What the learners share: input, scaling, output, pickles, and scikit-learn's conventions."""

import copy
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from refknn import migrations, scores
from refknn.exact.roots import rounded
from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.labels import as_labels, as_training_labels
from refknn.inputs.options import as_choice
from refknn.inputs.points import Names, Points, as_points
from refknn.metrics import Metric, as_metric
from refknn.spec import knn as spec

Predictor = TypeVar("Predictor")
Scaling = list[tuple[float, float]]  # each column's centre and spread; empty for no scaling
Prediction = tuple[
    Any, Mapping[Any, float]
]  # the winning label, and each voted label's probability


class NotFittedError(InvalidValue, AttributeError):
    """A model was asked a question before `fit`."""


class Fit(NamedTuple, Generic[Predictor]):
    """All that a model has learned. A model has either the whole of it or none."""

    points: Points  # scaled
    scaling: Scaling
    names: Names
    y: list[Any]
    is_array: bool  # whether X came as an array or a data frame
    has_array_labels: bool  # whether X or y did
    classes: list[Any]  # empty for a regressor
    predictor: Predictor


class Model(ABC, Generic[Predictor]):
    """A learner whose constructor only stores its arguments; `fit` checks them."""

    n_neighbors: int
    p: Any
    metric: str
    scale: str | None

    _estimator_type: ClassVar[str]  # what scikit-learn reads before version 1.6
    _fit: Fit[Predictor] | None = None
    # In a clone by scikit-learn this is NumPy's array type, so that unpickling loads NumPy.
    _forced_output: type | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        code = type(self).__init__.__code__
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        return {name: getattr(self, name) for name in names}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments. The model must then be fitted again."""
        known = self.get_params()
        for name in params:
            if name not in known:
                problem = f" is not a parameter; it must be one of {list(known)}"
                raise InvalidValue(Option(name), problem, value=params[name])
        self._forget()
        vars(self).update(params)
        return self

    def unfitted(self, **params: Any) -> Self:
        """A copy that has yet to be fitted, perhaps with other arguments."""
        return copy.copy(self).set_params(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        # Otherwise answers would mix what was fitted with an argument that nothing has checked.
        if self._fit and name in self.get_params():
            self._forget()
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))  # the default would rebuild the fit, as unpickling does
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if name != "_fit"}
        fit = self._saved(self._fit) if self._fit else None
        return {"version": migrations.VERSION, "options": options, "fit": fit}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrations.model_state(state)
        vars(self).update(state["options"])
        if state["fit"]:
            self._restore(**state["fit"])

    def __sklearn_clone__(self) -> Self:
        """An unfitted twin that always gives arrays, as scikit-learn expects even of lists."""
        from numpy import ndarray
        from sklearn.base import clone

        params = {name: clone(value, safe=False) for name, value in self.get_params().items()}
        twin = type(self)(**params)
        twin._forced_output = ndarray
        return twin

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        if isinstance(self, Classifier):
            return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def get_metadata_routing(self) -> Any:
        """For scikit-learn, whose `Pipeline.score` passes a sample weight even if it is None."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    @property
    def fitted(self) -> Fit[Predictor]:
        """What `fit` learned."""
        if not self._fit:
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted; "
                "call fit(X, y) first, and again after changing a parameter"
            )
        return self._fit

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` saw."""
        return len(self.fitted.points[0])

    @property
    def feature_names_in_(self) -> Any:
        """The names of those columns. The attribute exists only if they are all strings."""
        if set(map(type, self.fitted.names)) != {str}:
            raise AttributeError("feature_names_in_ needs a fit on columns named by strings")
        return _object_array(self.fitted.names)

    def queries(self, X: Any) -> Points:
        """The validated queries, scaled as the training points were."""
        fit = self.fitted
        return _scaled(as_points(X, "X", self.n_features_in_, fit.names), fit.scaling)

    def _gives_array(self, X: Any) -> bool:
        return self._forced_output is not None or _is_array_like(X)

    def _forget(self) -> None:
        """Drop the fit, and each attribute that scikit-learn's trailing _ marks as fitted."""
        for name in list(vars(self)):
            if name == "_fit" or (name.endswith("_") and name[0] != "_"):
                delattr(self, name)

    def _train(self, X: Any, y: Any, **more: Any) -> Self:
        self._forget()
        points = as_points(X, "X")
        scaling, labels = _scaling_of(points, self.scale), as_training_labels(y, len(points))
        y = _object_array(labels) if _is_array_like(y) else labels
        is_array = self._gives_array(X)
        self._restore(_scaled(points, scaling), scaling, points.names, is_array, y, **more)
        return self

    def _restore(
        self, points: Any, scaling: Scaling, names: Any, is_array: bool, y: Any, **more: Any
    ) -> None:
        """Finish a fit, or take one from a pickle."""
        metric, points = as_metric(self.p, self.metric), as_points(points, "X")
        labels = targets = as_labels(y, "y")
        classes = []
        if isinstance(self, Classifier):
            as_choice(self.vote_tie, "vote_tie", "first", "lowest")
            classes = spec.classes_of(labels)
            targets = list(map({label: i for i, label in enumerate(classes)}.__getitem__, labels))
        predictor = self._predictor(points, metric, targets, **more)
        has_array_labels = is_array or _is_array_like(y)
        self._fit = Fit(
            points, scaling, tuple(names), labels, is_array, has_array_labels, classes, predictor
        )

    def _saved(self, fit: Fit[Predictor]) -> dict[str, Any]:
        """The arguments of `_restore`. An array among them makes unpickling load NumPy."""
        return {
            "points": list(fit.points),
            "scaling": fit.scaling,
            "names": getattr(self, "feature_names_in_", list(fit.names)),
            "is_array": fit.is_array,
            "y": _object_array(fit.y) if fit.has_array_labels else fit.y,
        }

    @abstractmethod
    def _predictor(self, points: Points, metric: Metric, targets: list[Any]) -> Predictor:
        """Check the subclass's own arguments, and prepare to predict classes or numbers."""


class Classifier(Model[Predictor]):
    """A model that predicts by a vote. Inside, a class is its position in `classes_`."""

    vote_tie: str

    _estimator_type = "classifier"

    @property
    def classes_(self) -> Any:
        """The distinct labels, in the order of the columns of `predict_proba`."""
        fit = self.fitted
        return _label_array(fit.classes) if fit.has_array_labels else list(fit.classes)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        predictions = self.predict(X)
        return scores.accuracy(as_labels(y, "y", len(predictions)), predictions)

    @abstractmethod
    def predict(self, X: Any) -> Any:
        """The winning label for each row."""

    def _as_predictions(self, X: Any, labels: list[Any]) -> Any:
        if not self._gives_array(X):
            return labels
        numbers = {label: number for number, label in enumerate(self.fitted.classes)}
        return _label_array(self.fitted.classes)[[numbers[label] for label in labels]]

    def _as_probabilities(self, X: Any, verdicts: list[Prediction]) -> Any:
        classes = self.fitted.classes
        rows = [[said.get(label, 0.0) for label in classes] for _, said in verdicts]
        return as_output(rows, self._gives_array(X), len(classes))


def _scaling_of(training: Points, scale: str | None) -> Scaling:
    """Each column's centre and spread, by the spec's rule."""
    as_choice(scale, "scale", None, "standard", "minmax")
    scaling = []
    for axis, column in enumerate(zip(*training) if scale else ()):
        try:
            scaling.append(spec.centre_and_spread(column, str(scale)))
        except OverflowError:
            problem = f" has column {axis} past the float range, so it cannot be scaled"
            raise InvalidValue(Option("X"), problem, value=column) from None
    return scaling


def _scaled(points: Points, scaling: Scaling) -> Points:
    """The points as a model sees them."""
    if not scaling:
        return points
    columns = []
    for axis, (column, (centre, spread)) in enumerate(zip(zip(*points), scaling)):
        columns.append(spec.scaled(list(map(rounded, column)), centre, spread))
        if not all(finite := list(map(math.isfinite, columns[-1]))):
            row = finite.index(False)
            problem = " is past the float range once scaled"
            raise InvalidValue(Option(f"X[{row}][{axis}]"), problem, value=column[row])
    return as_points(zip(*columns), "X", len(scaling))


def _is_array_like(X: Any) -> bool:
    """Whether this is an array or a data frame. NumPy is then loaded, so we never import it."""
    return hasattr(X, "__array__") and "numpy" in sys.modules


def as_output(values: list[Any], is_array: bool, *width: int) -> Any:
    """The values as they are, or as an array, which has its width even if it has no rows."""
    return sys.modules["numpy"].array(values).reshape(len(values), *width) if is_array else values


def _label_array(labels: Sequence[Any]) -> Any:
    """An array of the labels: of objects, unless NumPy's own type for them changes nothing."""
    numpy = sys.modules["numpy"]
    if all(map(numpy.isscalar, labels)) and numpy.array(labels).tolist() == labels:
        return numpy.array(labels)
    return _object_array(labels)


def _object_array(values: Sequence[Any]) -> Any:
    """A flat array of the values themselves, or a list of them if NumPy is not loaded."""
    numpy = sys.modules.get("numpy")
    return numpy.fromiter(values, dtype=object, count=len(values)) if numpy else list(values)
