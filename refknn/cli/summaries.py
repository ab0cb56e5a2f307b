"""The parts of what `refknn evaluate` prints, each as lines and as fields for --json."""

from collections import Counter
from itertools import chain
from typing import Any

from refknn import scores
from refknn.files import Table
from refknn.inputs.errors import one_line
from refknn.learn.comparison import Comparison
from refknn.learn.repeats import about_repeats
from refknn.learn.validation import Selection, Validation
from refknn.testing.reports import counted

Summary = tuple[list[str], dict[str, Any]]

_TITLES = {"bagged": "bagged kNN", "subspace": "bagged kNN on random features"}
_SHOWN_NAMES = 40
_SHOWN_CLASSES = 12


def of_table(table: Table, swamping: int | None, fraction: float) -> Summary:
    """The rows and columns that were used, and any column that swamps the others."""
    features = counted(len(table.feature_names), "feature")
    lines = [
        f"{counted(len(table.points), 'row')}; label: {one_line(table.label_name)}",
        f"{features}: {_listed(table.feature_names)}",
    ]
    for what, dropped in ("columns", table.dropped_columns), ("lines", table.dropped_lines):
        if dropped:
            lines.append(f"dropped {what}: {_listed(dropped)}")
    name = None if swamping is None else table.feature_names[swamping]
    if name:
        lines.append(
            f"warning: {one_line(name)} swamps the distance, with {fraction:.0%} of the variance; "
            "try --scale standard"
        )
    return lines, {
        "rows": len(table.points),
        "label": table.label_name,
        "features": table.feature_names,
        "dropped_columns": table.dropped_columns,
        "dropped_lines": table.dropped_lines,
        "swamping_column": name,
    }


def _listed(names: list[Any]) -> str:
    more = f" and {len(names) - _SHOWN_NAMES} more" if len(names) > _SHOWN_NAMES else ""
    return ", ".join(map(one_line, names[:_SHOWN_NAMES])) + more


def of_selection(selection: Selection) -> Summary:
    """The error of each k."""
    curve = zip(selection.ks, selection.training_errors, selection.validation_errors)
    rows = [[k, f"{training:.4f}", f"{validation:.4f}"] for k, training, validation in curve]
    lines = _aligned([["k", "training error", "validation error"], *rows])
    lines.append(f"best k: {selection.best_k}")
    if len(rows) > 1:
        lines[-1] += "; its score is a little too good, since the same folds chose it"
    fields = "best_k", "ks", "validation_errors", "training_errors"
    data = {name: getattr(selection, name) for name in fields}
    if other := selection.alternative:
        lines.append(about_repeats(selection, Selection.headline)[-1])
        data["alternative_selection"] = {name: getattr(other, name) for name in fields}
    return lines, data


def of_ignored_repeats(table: Table) -> Summary:
    """A warning if the table has equal rows, for a run that lets them fall on both sides."""
    if not (repeats := len(table.points) - len(set(map(tuple, table.points)))):
        return [], {}
    return [
        f"warning: {counted(repeats, 'row')} with the features of another can be looked up "
        "across these splits; leave out --no-groups to also score on rows never seen"
    ], {}


def of_comparison(comparison: Comparison) -> Summary:
    """Each model's scores."""
    models = {
        name: {score: spread._asdict() for score, spread in found._asdict().items()}
        for name, found in comparison.scores.items()
    }
    data = {"models": models, "folds": len(comparison.splits)}
    return str(comparison).splitlines(), data | _repeats(comparison)


def _repeats(result: Comparison | Validation) -> dict[str, Any]:
    return {"repeated_rows": result.repeated_rows, "seen_rows": result.seen_rows}


def of_validation(name: str, model: Any, validation: Validation, labels: list[Any]) -> Summary:
    """The scores, beside that of a guess which ignores the features."""
    folds, predictions = len(validation.splits), validation.predictions
    if not (is_partition := predictions is not None):
        labels = [labels[row] for split in validation.splits for row in split.test]
        predictions = list(chain.from_iterable(validation.fold_predictions))
    options = [f"p={model.p}" if model.metric == "minkowski" else model.metric]
    if model.scale:
        options.append(f"{model.scale} scaling")
    if getattr(model, "weights", "") == "distance":
        options.append("distance weights")
    options.append(counted(folds, "fold" if is_partition else "split"))
    title = ", ".join([_TITLES.get(name, name), f"k={model.n_neighbors}", *options])
    data = {"model": name, "k": model.n_neighbors, "p": model.p, "metric": model.metric}
    data |= {"scale": model.scale, "folds": folds, "fold_errors": validation.fold_errors}
    data |= {"accuracy": validation.accuracy, "error": validation.error} | _repeats(validation)
    if other := validation.alternative:
        data["alternative"] = {"accuracy": other.accuracy, "error": other.error} | _repeats(other)
    repeats = about_repeats(validation, Validation.headline)
    if validation.accuracy is None:
        data["r_squared"] = explained = scores.r_squared(labels, predictions)
        line = f"regression: mean squared error {validation.error:.4g}, R squared {explained:.4f}"
        return [title, line, *repeats], data
    classes = Counter(labels)
    data["kappa"] = kappa = scores.cohen_kappa(labels, predictions)
    data["baseline"] = baseline = max(classes.values()) / len(labels)
    lines = [
        title,
        f"accuracy {validation.accuracy:.4f}, kappa {kappa:.4f}; "
        f"always guessing the commonest of {counted(len(classes), 'label')} scores {baseline:.4f}",
        *repeats,
    ]
    if len(classes) <= _SHOWN_CLASSES:
        data["confusion"] = matrix = scores.confusion_matrix(labels, predictions)
        rows = [[true, *row.values()] for true, row in matrix.items()]
        lines += ["", *_aligned([["true \\ predicted", *matrix], *rows])]
    return lines, data


def _aligned(rows: list[list[Any]]) -> list[str]:
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(map(str.rjust, row, widths)) for row in cells]
