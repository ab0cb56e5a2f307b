"""`refknn evaluate`."""

import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from refknn.cli import summaries
from refknn.cli.inputs import Inputs, add_reading, column
from refknn.cli.options import add_jobs, add_p, count, long_work, source, stated, target
from refknn.cli.outputs import check_outputs
from refknn.cli.terminal import Outcome, one_line
from refknn.files import Table, read_table, write_spreadsheet
from refknn.inputs.points import as_choice, as_count
from refknn.learn.exnrule import ExNRuleClassifier
from refknn.learn.knn import KNeighborsClassifier, KNeighborsRegressor
from refknn.learn.validation import cross_validate, has_fractions, select_k
from refknn.plots import error_against_k

SUMMARY = "cross-validate kNN or ExNRule on a table, or choose k"
EXAMPLES = """examples:
  refknn evaluate wine.csv --scale standard
  refknn evaluate wine.csv -k 1-30 --cv 10 --plot error.svg
  refknn evaluate wine.csv --model exnrule --label quality --ignore id --jobs 2
  refknn evaluate known.csv --predict new.csv -o labels.csv"""


def counts(text: str) -> list[range]:
    """Such as 5, 1-30 or 1,3,5."""
    spans = []
    for part in text.split(","):
        ends = list(map(count, re.split(r"-|\.\.|:", part)))
        if len(ends) > 2 or ends[0] > ends[-1]:
            raise ArgumentTypeError(f"{part} is not a count, or a rising range such as 1-30")
        spans.append(range(ends[0], ends[-1] + 1))
    return spans


def folds(text: str) -> int | str:
    """A number, or loo."""
    return text if text == "loo" else int(text)


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add = parser.add_argument
    add("table", type=source, metavar="TABLE", help="text, with a row for each point")
    add("--label", type=column, default=-1, metavar="COLUMN", help="(default: the last)")
    add("--model", choices=("knn", "exnrule", "bagged"), default="knn", help="(default: knn)")
    add("-k", "--k", type=counts, help="5 for knn, or 3; of several, as 1-30, the best is chosen")
    add_p(parser)
    add("--scale", choices=("standard", "minmax"), help="scale the columns, within each fold")
    add("--weights", choices=("uniform", "distance"), default=SUPPRESS, help="for knn")
    add("--members", type=count, metavar="N", help="for the ensembles (default: 500)")
    add("--regression", action=BooleanOptionalAction, help="(default: if a label is fractional)")
    add("--cv", type=folds, default=5, metavar="FOLDS", help="a number, or loo (default: 5)")
    add("--seed", type=int, default=0, help="of the folds and the members (default: 0)")
    add("--plot", type=target, metavar="FILE", help="draw the error against k, as SVG")
    add(
        "--predict",
        type=source,
        metavar="FILE",
        help="label this table, by a model of the whole of TABLE",
    )
    add(
        "-o",
        "--output",
        type=target,
        metavar="FILE",
        help="for those labels, as CSV (default: print them)",
    )
    add_jobs(parser)
    reading = add_reading(parser, "TABLE")
    reading("--missing", choices=("refuse", "drop_rows", "drop_columns"), help="(default: refuse)")
    reading("--drop-text", nargs=0, const=True, help="leave out the features that are text")
    reading("--labels", choices=("number", "text"), help="how labels are read")


def run(options: Namespace) -> Outcome:
    """Score the model, at its best k if several are given."""
    if options.output and not options.predict:
        raise ValueError("--output is for the labels of --predict; give both")
    as_choice(Path(options.plot or "").suffix.lower(), "the suffix for --plot", ".svg", "")
    inputs = Inputs(options, options.table, options.predict)
    check_outputs([options.output, options.plot], inputs.paths)
    table = inputs.read(read_table, options.table, label=options.label)
    new = options.predict and inputs.read(read_table, options.predict, like=table)
    model, ks = _model(options, table), _ks(options, table)
    parts = [summaries.of_table(table, is_scaled=bool(options.scale))]
    study = {"X": table.points, "y": table.labels, "cv": options.cv, "random_state": options.seed}
    with long_work(options.jobs) as work:
        model.n_neighbors = ks[0]
        if len(ks) > 1 or options.plot:
            selection = select_k(model, ks=ks, **study, **work)
            model.n_neighbors = selection.best_k
            parts.append(summaries.of_selection(selection))
        validation = cross_validate(model, **study, **work)
    parts.append(summaries.of_validation(options.model, model, validation, table.labels))
    if new:
        parts.append(_predictions(model.fit(table.points, table.labels), new, table, options))
    if options.plot:
        error_against_k(selection).save(options.plot)
    data = {name: value for _, found in parts for name, value in found.items()}
    return Outcome(0, "\n\n".join("\n".join(lines) for lines, _ in parts), data)


def _model(options: Namespace, table: Table) -> Any:
    is_regression = options.regression
    if is_regression is None:
        is_regression = has_fractions(table.labels)
    common = {"p": options.p, "scale": options.scale}
    if options.model == "knn":
        if options.members:
            raise ValueError("--members is for --model exnrule or bagged")
        kind = KNeighborsRegressor if is_regression else KNeighborsClassifier
        return kind(**common, **stated(options, ["weights"]))
    if "weights" in options:
        raise ValueError("--weights is for --model knn")
    if is_regression:
        raise ValueError("the ensembles only classify; if the labels are classes: --no-regression")
    rule = "chain" if options.model == "exnrule" else "nearest"
    members = {"n_estimators": options.members} if options.members else {}
    return ExNRuleClassifier(rule=rule, random_state=options.seed, **members, **common)


def _ks(options: Namespace, table: Table) -> list[int]:
    if not options.k:
        return [5 if options.model == "knn" else 3]
    as_count(max(span[-1] for span in options.k), len(table.points))
    return sorted(set().union(*options.k))


def _predictions(model: Any, new: Table, table: Table, options: Namespace) -> summaries.Summary:
    labels = model.predict(new.points)
    data = {"predictions": labels, "prediction_lines": new.lines}
    if options.output:
        write_spreadsheet(options.output, [["line", table.label_name], *zip(new.lines, labels)])
        return [f"wrote {len(labels)} predictions to {options.output}"], data
    lines = [f"  line {line}: {one_line(label)}" for line, label in zip(new.lines, labels)]
    return [f"predictions for {options.predict}:", *lines], data
