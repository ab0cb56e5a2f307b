"""Several classifiers on the same repeated hold-outs, as the ExNRule paper compares them."""

import statistics
from collections.abc import Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

from refknn import scores
from refknn.inputs.errors import InvalidType
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.learn.knn import KNeighborsClassifier
from refknn.learn.repeats import about_repeats
from refknn.learn.splits import Split
from refknn.learn.study import Scheme, Study, as_given, part_of, scored
from refknn.learn.validation import Validation, cross_validate, select_k
from refknn.search.executors import Executor, Progress

_LARGEST_K = 50  # that `ChosenK` tries


class Spread(NamedTuple):
    """One score: its mean over the splits, its sample standard deviation, and each value."""

    mean: float
    deviation: float | None  # None for a single split
    values: list[float]

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.deviation is None else f" ± {self.deviation:.3f}")


class Scores(NamedTuple):
    """One model's scores. For the Brier score, less is better."""

    accuracy: Spread
    kappa: Spread
    brier: Spread


class Comparison(NamedTuple):
    """What `compare` found. It prints as a table."""

    scores: dict[str, Scores]  # by the model's name
    splits: list[Split]
    repeated_rows: int  # These two are as in a Validation.
    seen_rows: int = 0

    def __repr__(self) -> str:
        rows = [["model", "accuracy", "kappa", "Brier score"]]
        rows += [[str(name), *map(str, found)] for name, found in self.scores.items()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines.append(f"mean ± standard deviation over {len(self.splits)} splits")
        return "\n".join(lines + about_repeats(self))


class ChosenK:
    """kNN that chooses its k by cross-validation on its own training rows."""

    _estimator_type = "classifier"

    def __init__(self, model: KNeighborsClassifier) -> None:
        self._model = model

    def fit(self, X: Any, y: Any) -> Self:
        """Choose k, and fit with it."""
        ks = range(1, min(_LARGEST_K, max(1, len(y) // 4)) + 1)
        self._model.n_neighbors = select_k(self._model, X, y, ks, cv=min(5, len(y))).best_k
        self.classes_ = self._model.fit(X, y).classes_
        return self

    def predict(self, X: Any) -> Any:
        """The winning label for each row."""
        return self._model.predict(X)

    def predict_proba(self, X: Any) -> Any:
        """For each row, the probability of each of `classes_`."""
        return self._model.predict_proba(X)


def ingredients(
    k: int = 3,
    *,
    n_estimators: int = 500,
    p: Any = 2,
    metric: str = "minkowski",
    scale: str | None = None,
    random_state: int | None = 0,
) -> dict[str, Any]:
    """The default models of `compare`, by name: from kNN to ExNRule, adding one idea at a time."""
    options: dict[str, Any] = {"p": p, "metric": metric, "scale": scale}
    ensemble: Any = partial(
        ExNRuleClassifier, n_estimators=n_estimators, random_state=random_state, **options
    )
    return {
        f"kNN, k={k}": KNeighborsClassifier(k, **options),
        "kNN, k chosen": ChosenK(KNeighborsClassifier(**options)),
        f"bagged kNN, k={k}": ensemble(k, rule="nearest", max_features="all"),
        f"bagged kNN on random features, k={k}": ensemble(k, rule="nearest"),
        "ExNRule, k=1 (no chain)": ensemble(1),
        f"ExNRule, k={k}": ensemble(k),
    }


def compare(
    X: Any,
    y: Any,
    models: Mapping[str, Any] | None = None,
    *,
    cv: Any = 0.3,
    repeats: int | None = None,
    groups: Any = "auto",
    random_state: int | None = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """The accuracy, kappa and Brier score of some named classifiers, on the same splits.

    The models are by default the `ingredients`. A fraction as `cv` is held out ten times, unless
    `repeats` is given. The other options are those of `cross_validate`, but a table with repeated
    rows gets only the score that `cross_validate` returns, and not its `alternative`.
    """
    models = ingredients(random_state=random_state) if models is None else models
    if not (isinstance(models, Mapping) and models):
        raise InvalidType.of("models", models, "it must be a dict of one or more named classifiers")
    is_fraction = isinstance(cv, Real) and not isinstance(cv, Integral)
    repeats = (10 if is_fraction else 1) if repeats is None else repeats
    X, first = as_given(X), next(iter(models.values()))
    study = Study(first, X, y, False, executor)

    def compared(scheme: Scheme, _: Progress | None) -> Comparison:
        validate = partial(cross_validate, regression=False, probabilities=True, executor=executor)
        by_name = {}
        for done, (name, model) in enumerate(models.items()):
            step = part_of(progress, done, len(models))
            found = validate(model, X, study.labels, cv=scheme.splits, progress=step)
            by_name[name] = _scores(found, study.labels)
        return Comparison(by_name, *scheme)

    return next(scored(study.schemes(cv, repeats, None, groups, random_state), compared, None))


def _scores(found: Validation, labels: list[Any]) -> Scores:
    truths = [[labels[row] for row in split.test] for split in found.splits]
    brier = partial(scores.brier_score, classes=found.classes)
    return Scores(
        _spread(list(map(scores.accuracy, truths, found.fold_predictions))),
        _spread(list(map(scores.cohen_kappa, truths, found.fold_predictions))),
        _spread(list(map(brier, truths, found.fold_probabilities or []))),
    )


def _spread(values: list[float]) -> Spread:
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return Spread(statistics.mean(values), deviation, values)
