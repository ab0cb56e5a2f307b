"""What the learners have in common: input, output, pickles, and scikit-learn's conventions."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from refknn import migrations, scores
from refknn.inputs.labels import as_labels, classes_of
from refknn.inputs.points import Points, as_choice, as_points
from refknn.learn import arrays
from refknn.learn.scaling import Scaling, scaled, scaling_of
from refknn.metrics import as_metric


class NotFittedError(ValueError, AttributeError):
    """A model was asked a question before `fit`."""


class Model(ABC):
    """A learner whose constructor only stores its arguments; `fit` checks them."""

    n_neighbors: int
    p: Any
    metric: str
    scale: str | None

    _estimator_type: ClassVar[str]  # what scikit-learn reads before version 1.6
    # The private attributes that `_restore` sets. They stay out of pickles.
    _REBUILT: ClassVar[set[str]] = {
        *("_metric", "_points", "_scaling", "_column_names", "_was_given_array", "_k"),
        *("n_features_in_", "feature_names_in_"),
    }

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

    def unfitted(self, **params: Any) -> Self:
        """A copy that has yet to be fitted, perhaps with other arguments."""
        return copy.copy(self).set_params(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        # Otherwise answers would mix what was fitted with an argument that nothing has checked.
        if self.__sklearn_is_fitted__() and name in self.get_params():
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
        options = {name: value for name, value in vars(self).items() if name not in self._REBUILT}
        fit = self._saved() if self.__sklearn_is_fitted__() else None
        return {"version": migrations.VERSION, "options": options, "fit": fit}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrations.model_state(state)
        vars(self).update(state["options"])
        if state["fit"]:
            self._restore(**state["fit"])

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        if isinstance(self, Classifier):
            return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def get_metadata_routing(self) -> Any:
        """For scikit-learn, whose `Pipeline.score` always routes a sample weight, if only None."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def queries(self, X: Any) -> Points:
        """Legal queries, scaled as the training points were."""
        self._check_fitted()
        self._check_names(list(getattr(X, "columns", ())))
        for row in X if isinstance(X, list | tuple) else ():
            if hasattr(row, "iloc") and row.ndim == 1:  # a pandas Series
                names = list(row.index)
                if names != list(range(len(names))) or 0 in self._column_names:
                    self._check_names(names)
        return scaled(as_points(X, "X", self.n_features_in_), self._scaling)

    def _check_names(self, names: list[Any]) -> None:
        if names and self._column_names and names != self._column_names:
            raise ValueError(f"X has the columns {names}; `fit` was given {self._column_names}")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted; "
                "call fit(X, y) first, and again after changing a parameter"
            )

    def _forget(self) -> None:
        for name in list(vars(self)):
            if name in self._REBUILT or (name.endswith("_") and name[0] != "_"):
                delattr(self, name)

    def _fit(self, X: Any, y: Any, **more: Any) -> Self:
        self._forget()
        points = as_points(X, "X")
        scaling, names = scaling_of(points, self.scale), getattr(X, "columns", ())
        self._restore(scaled(points, scaling), scaling, names, arrays.is_array_like(X), y=y, **more)
        return self

    def _restore(
        self, points: Any, scaling: Scaling, names: Any, is_array: bool, **more: Any
    ) -> None:
        """Finish a fit, or take one from a pickle. It counts as done once all of this has run."""
        self._metric = as_metric(self.p, self.metric)
        self._points, self._scaling = as_points(points, "X"), scaling
        self._column_names, self._was_given_array = list(names), is_array
        self._learn(**more)
        if set(map(type, self._column_names)) == {str}:
            self.feature_names_in_ = arrays.object_array(self._column_names)
        self.n_features_in_: int = len(self._points[0])

    def _saved(self) -> dict[str, Any]:
        """The arguments of `_restore`. An array among them makes unpickling load NumPy."""
        return {
            "points": list(self._points),
            "scaling": self._scaling,
            "names": getattr(self, "feature_names_in_", self._column_names),
            "is_array": self._was_given_array,
        }

    @abstractmethod
    def _learn(self, y: Any) -> None:
        """Take the labels, and check the arguments that the subclass adds."""


class Classifier(Model):
    """A model that predicts by a vote. Inside, a class is its position in `classes_`."""

    vote_tie: str

    _estimator_type = "classifier"
    _REBUILT = Model._REBUILT | {"_classes", "_class_of", "_has_array_classes"}

    @abstractmethod
    def verdicts(self, queries: Points) -> list[tuple[Any, dict[Any, float]]]:
        """For each scaled query, the winning label and the probabilities of those with votes."""

    @property
    def classes_(self) -> Any:
        """The distinct labels, in the order of the columns of `predict_proba`."""
        self._check_fitted()
        is_array = self._has_array_classes or arrays.is_scikit_learn_asking()
        return arrays.label_array(self._classes) if is_array else list(self._classes)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        predictions = self.predict(X)
        return scores.accuracy(as_labels(y, "y", len(predictions)), predictions)

    @abstractmethod
    def predict(self, X: Any) -> Any:
        """The winning label for each row."""

    def _as_predictions(self, X: Any, labels: list[Any]) -> Any:
        if not arrays.is_array_like(X):
            return labels
        numbers = {label: number for number, label in enumerate(self._classes)}
        return arrays.label_array(self._classes)[[numbers[label] for label in labels]]

    def _as_probabilities(self, X: Any, verdicts: list[tuple[Any, dict[Any, float]]]) -> Any:
        rows = [[said.get(label, 0.0) for label in self._classes] for _, said in verdicts]
        is_array = arrays.is_array_like(X) or arrays.is_scikit_learn_asking()
        return arrays.as_output(rows, is_array, len(self._classes))

    def _learn_classes(self, y: Any) -> None:
        as_choice(self.vote_tie, "vote_tie", "first", "lowest")
        labels = as_labels(y, "y", len(self._points))
        self._classes = classes_of(labels)
        numbers = {label: number for number, label in enumerate(self._classes)}
        self._class_of = [numbers[label] for label in labels]
        self._has_array_classes = self._was_given_array or arrays.is_array_like(y)

    def _saved(self) -> dict[str, Any]:
        y = [self._classes[number] for number in self._class_of]
        return super()._saved() | {"y": arrays.object_array(y) if self._has_array_classes else y}
