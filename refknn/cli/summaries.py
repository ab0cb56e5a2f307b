"""The parts of what `refknn evaluate` prints, each as lines and as fields for --json."""

import math
import statistics
from collections import Counter
from typing import Any

from refknn import scores
from refknn.cli.terminal import one_line
from refknn.files import Table
from refknn.learn.scaling import centre_and_spread
from refknn.learn.validation import Selection, Validation
from refknn.testing.reports import counted

Summary = tuple[list[str], dict[str, Any]]

_SHOWN_NAMES = 40
_SHOWN_CLASSES = 12


def of_table(table: Table, is_scaled: bool) -> Summary:
    """The rows and columns that were used, and any column that swamps the others."""
    features = counted(len(table.feature_names), "feature")
    lines = [
        f"{counted(len(table.points), 'row')}; label: {one_line(table.label_name)}",
        f"{features}: {_listed(table.feature_names)}",
    ]
    for what, dropped in ("columns", table.dropped_columns), ("lines", table.dropped_lines):
        lines += [f"dropped {what}: {_listed(dropped)}"] * bool(dropped)
    name, share = (None, 0.0) if is_scaled else _swamping(table)
    if name:
        lines.append(
            f"warning: {one_line(name)} swamps the distance, with {share:.0%} of the variance; "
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


def _swamping(table: Table) -> tuple[str | None, float]:
    """A column with most of the variance, and thrice the others' median deviation; its share."""
    varying = [
        (c, name) for c, name in zip(zip(*table.points), table.feature_names) if len({*c}) > 1
    ]
    deviations = sorted((centre_and_spread(c, "standard")[1], name) for c, name in varying)
    if len(deviations) < 2:
        return None, 0.0
    widest, name = deviations.pop()
    others = [deviation / widest for deviation, _ in deviations]
    share = 1 / (1 + math.hypot(*others) ** 2)
    return name if share > 1 / 2 and statistics.median(others) <= 1 / 3 else None, share


def _listed(names: list[Any]) -> str:
    more = f" and {len(names) - _SHOWN_NAMES} more" * (len(names) > _SHOWN_NAMES)
    return ", ".join(map(one_line, names[:_SHOWN_NAMES])) + more


def of_selection(selection: Selection) -> Summary:
    """The error of each k."""
    curve = zip(selection.ks, selection.training_errors, selection.validation_errors)
    rows = [[k, f"{training:.4f}", f"{validation:.4f}"] for k, training, validation in curve]
    lines = _aligned([["k", "training error", "validation error"], *rows])
    caveat = "; its score is a little too good, since the same folds chose it" * (len(rows) > 1)
    return [*lines, f"best k: {selection.best_k}{caveat}"], selection._asdict()


def of_validation(name: str, model: Any, validation: Validation, labels: list[Any]) -> Summary:
    """The scores, beside that of a guess which ignores the features."""
    folds, predictions = len(validation.splits), validation.predictions
    options = [f"{model.scale} scaling"] * bool(model.scale)
    options += ["distance weights"] * (getattr(model, "weights", "") == "distance")
    title = ", ".join([name, f"k={model.n_neighbors}", f"p={model.p}", *options, f"{folds} folds"])
    data = {"model": name, "k": model.n_neighbors, "p": model.p, "scale": model.scale}
    data |= {"folds": folds, "accuracy": validation.accuracy, "error": validation.error}
    data["fold_errors"] = validation.fold_errors
    if validation.accuracy is None:
        data["r_squared"] = explained = scores.r_squared(labels, predictions)
        line = f"regression: mean squared error {validation.error:.4g}, R squared {explained:.4f}"
        return [title, line], data
    classes = Counter(labels)
    data["kappa"] = kappa = scores.cohen_kappa(labels, predictions)
    data["baseline"] = baseline = max(classes.values()) / len(labels)
    lines = [
        title,
        f"accuracy {validation.accuracy:.4f}, kappa {kappa:.4f}; "
        f"always guessing the commonest of {counted(len(classes), 'label')} scores {baseline:.4f}",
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
