"""`refknn evaluate`."""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from refknn.cli import summaries
from refknn.cli.inputs import Inputs, add_reading, column
from refknn.cli.options import add_file, add_jobs, add_metric, count, file_name, long_work, stated
from refknn.cli.terminal import Outcome
from refknn.files import Table, read_table, roles, whole_file, write_spreadsheet
from refknn.files.output import check_outputs
from refknn.inputs.errors import InvalidValue, one_line
from refknn.inputs.options import as_choice, as_count
from refknn.learn.comparison import compare, ingredients
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.learn.knn import KNeighborsClassifier, KNeighborsRegressor
from refknn.learn.study import has_fractions
from refknn.learn.validation import cross_validate, select_k
from refknn.plots import error_against_k

SUMMARY = "cross-validate kNN or ExNRule on a table, choose k, or compare models"
EXAMPLES = """examples:
  refknn evaluate wine.csv --scale standard
  refknn evaluate wine.csv -k 1-30 --cv 10 --plot error.svg
  refknn evaluate wine.csv --model exnrule --label quality --ignore id --jobs 2
  refknn evaluate wine.csv --compare --scale standard
  refknn evaluate known.csv --predict new.csv -o labels.csv

Unless --regression or --no-regression is given, the label is refused if:
  - it has one value, or over five distinct values and more than half as many values as rows;
  - it has over 20 whole numbers, unless they count up from 0 or 1 and each occurs three times;
  - it was not named, it is fractional or has over 10 numbers, and a dropped column looks like
    classes; or it is fractional, and the first feature looks like classes and no other does.
Unless --keep names it, a feature is refused if:
  - it matches the classes one to one, and the chance of that is under 0.001;
  - in 20 rows or more, it dominates and holds whole numbers, over 80% of them distinct. Under a
    header it must be first and unscaled; with none, it must be first or have five digits.
A column dominates if it has over half the variance and its standard deviation is three
times the median of the other columns' or more."""

_ENSEMBLES: dict[str, dict[str, Any]] = {
    "exnrule": {},
    "bagged": {"rule": "nearest", "max_features": "all"},
    "subspace": {"rule": "nearest"},
}


def counts(text: str) -> list[range]:
    """Such as 5, 1-30 or 1,3,5."""
    spans = []
    for part in text.split(","):
        ends = list(map(count, re.split(r"-|\.\.|:", part)))
        if len(ends) > 2 or ends[0] > ends[-1]:
            raise ArgumentTypeError(f"{part} is not a count, or a rising range such as 1-30")
        spans.append(range(ends[0], ends[-1] + 1))
    return spans


def folds(text: str) -> int | float | str:
    """A number, a fraction, or loo."""
    return text if text == "loo" else float(text) if "." in text else int(text)


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add = parser.add_argument
    add("table", type=file_name, metavar="TABLE", help="text, with a row for each point")
    add("--label", type=column, metavar="COLUMN", help="(default: the last)")
    about = "bagged is kNN on samples of the rows; subspace samples features too (default: knn)"
    add("--model", choices=("knn", *_ENSEMBLES), help=about)
    add("--compare", action="store_true", help="score kNN, ExNRule and the steps between them")
    about = "one k, or several to choose from, such as 1-30 or 1,3,5 (default: 5 for knn, else 3)"
    add("-k", "--k", type=counts, help=about)
    add_metric(parser)
    add("--scale", choices=("standard", "minmax"), help="scale the columns, within each fold")
    add("--weights", choices=("uniform", "distance"), default=SUPPRESS, help="for knn")
    add("--members", type=count, metavar="N", help="for the ensembles (default: 500)")
    add("--regression", action=BooleanOptionalAction, help="(default: if a label is fractional)")
    about = "a number, a fraction to hold out, or loo (default: 5, or 0.3 to compare)"
    add("--cv", type=folds, default=SUPPRESS, metavar="FOLDS", help=about)
    about = "times to draw the splits (default: 1, or 10 hold-outs to compare)"
    add("--repeats", type=count, default=SUPPRESS, metavar="N", help=about)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--groups", type=column, metavar="COLUMN", help="keep rows with equal values together")
    either("--no-groups", action="store_true", help="let equal rows fall on both sides of a split")
    add("--seed", type=int, default=0, help="of the folds and the members (default: 0)")
    add_file(parser, "--plot", help="draw the error against k, as SVG")
    add_file(parser, "--predict", help="label this table, by a model of the whole of TABLE")
    add_file(parser, "-o", "--output", help="for those labels, as CSV (default: print them)")
    add_jobs(parser)
    reading = add_reading(parser, "TABLE")
    reading("--missing", choices=("refuse", "drop_rows", "drop_columns"), help="(default: refuse)")
    reading("--drop-text", nargs=0, const=True, help="leave out the features that are text")
    reading("--labels", choices=("number", "text"), help="how labels are read")


def run(options: Namespace) -> Outcome:
    """Score the model, at its best k if several are given, or compare several models."""
    _check_options(options)
    inputs = Inputs(options, options.table, options.predict)
    check_outputs([options.output, options.plot], inputs.paths)
    read = partial(inputs.read, _read_without, options.table)
    label = -1 if options.label is None else options.label
    table = read(label=label, unused=options.groups)
    with inputs.about(options.table):
        if options.regression is None:
            is_named = options.label is not None
            roles.check_label(table, is_named, lambda name: read(label=name, unused=options.groups))
        roles.check_features(table, bool(options.scale), _is_regression(options, table))
    axis, fraction = roles.swamping(table)
    new = options.predict and inputs.read(read_table, options.predict, like=table)
    groups: Any = None if options.no_groups else "auto"
    if options.groups is not None:
        named = read(label=options.groups, unused=label)
        by_line = dict(zip(named.lines, named.labels))  # A row that it lacks is a group alone.
        groups = [by_line.get(line, (line,)) for line in table.lines]
    study = {"X": table.points, "y": table.labels, "groups": groups, "random_state": options.seed}
    parts = [summaries.of_table(table, None if options.scale else axis, fraction)]
    if options.no_groups:
        parts.append(summaries.of_ignored_repeats(table))
    with long_work(options.jobs) as work:
        study |= work | stated(options, ["cv", "repeats"])
        if options.compare:
            parts += _compared(options, table, study)
        else:
            parts += _scored(options, table, new, study)
    data = {name: value for _, found in parts for name, value in found.items()}
    return Outcome(0, "\n\n".join("\n".join(lines) for lines, _ in parts if lines), data)


def _check_options(options: Namespace) -> None:
    is_knn, has_weights = options.model in (None, "knn"), "weights" in options
    if options.output and not options.predict:
        raise InvalidValue("--output is for the labels of --predict; give both")
    if options.members and is_knn and not options.compare:
        raise InvalidValue("--members is for --compare, or --model exnrule, bagged or subspace")
    if has_weights and not is_knn:
        raise InvalidValue("--weights is for --model knn")
    if options.compare and (options.model or has_weights or options.plot or options.predict):
        raise InvalidValue("--compare takes no --model, --weights, --plot or --predict")
    as_choice(Path(options.plot or "").suffix.lower(), "the suffix for --plot", ".svg", "")


def _read_without(path: str, unused: int | str | None, ignore: Any = (), **options: Any) -> Table:
    return read_table(path, ignore=ignore if unused is None else [*ignore, unused], **options)


def _compared(options: Namespace, table: Table, study: Any) -> list[summaries.Summary]:
    k, *more = _ks(options, table, 3)
    if more:
        raise InvalidValue("--compare takes one k")
    comparison = compare(models=ingredients(k, **_ensemble_options(options, table)), **study)
    return [summaries.of_comparison(comparison)]


def _scored(
    options: Namespace, table: Table, new: Table | None, study: Any
) -> list[summaries.Summary]:
    name, parts = options.model or "knn", []
    model: Any
    if name == "knn":
        kind = KNeighborsRegressor if _is_regression(options, table) else KNeighborsClassifier
        model = kind(**stated(options, ["p", "metric", "scale", "weights"]))
    else:
        model = ExNRuleClassifier(**_ENSEMBLES[name], **_ensemble_options(options, table))
    ks = _ks(options, table, model.n_neighbors)
    model.n_neighbors = ks[0]
    if len(ks) > 1 or options.plot:
        selection = select_k(model, ks=ks, **study)
        model.n_neighbors = selection.best_k
        parts.append(summaries.of_selection(selection))
    validation = cross_validate(model, **study)
    parts.append(summaries.of_validation(name, model, validation, table.labels))
    with whole_file(options.plot) if options.plot else nullcontext() as plot:  # both files or none
        if plot:
            plot.write(str(error_against_k(selection)).encode())
        if new:
            work = {} if name == "knn" else {key: study[key] for key in ("executor", "progress")}
            labels = model.fit(table.points, table.labels).predict(new.points, **work)
            parts.append(_predictions(labels, new, table, options))
    return parts


def _is_regression(options: Namespace, table: Table) -> bool:
    return has_fractions(table.labels) if options.regression is None else bool(options.regression)


def _ensemble_options(options: Namespace, table: Table) -> Any:
    if _is_regression(options, table):
        raise InvalidValue("the ensembles only classify; if these are classes, add --no-regression")
    members = {"n_estimators": options.members} if options.members else {}
    return stated(options, ["p", "metric", "scale"]) | members | {"random_state": options.seed}


def _ks(options: Namespace, table: Table, default: int) -> list[int]:
    if not options.k:
        return [default]
    as_count(max(span[-1] for span in options.k), len(table.points))
    return sorted(set().union(*options.k))


def _predictions(
    labels: list[Any], new: Table, table: Table, options: Namespace
) -> summaries.Summary:
    data = {"predictions": labels, "prediction_lines": new.lines}
    if options.output:
        write_spreadsheet(options.output, [["line", table.label_name], *zip(new.lines, labels)])
        return [f"wrote {len(labels)} predictions to {options.output}"], data
    lines = [f"  line {line}: {one_line(label)}" for line, label in zip(new.lines, labels)]
    return [f"predictions for {options.predict}:", *lines], data
