"""`refknn check`."""

import shlex
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

from refknn.cli.inputs import Inputs, add_points_and_queries, add_reading
from refknn.cli.judging import STATUS, add_claims, report_data, with_flags
from refknn.cli.options import add_jobs, add_p, count, long_work, source, stated
from refknn.cli.results import Results, read_results
from refknn.cli.terminal import Outcome
from refknn.testing import check_neighbors, recall
from refknn.testing.claims import Claim
from refknn.testing.suite.cases import CLAIMS

SUMMARY = "judge the neighbours in a file"
EXAMPLES = """examples:
  refknn check points.csv queries.csv found.txt --distances distances.txt
  refknn check base.fvecs queries.fvecs found.ivecs --formula expansion --sample 100
  refknn check base.fvecs queries.fvecs approximate.ivecs --min-recall 0.95

exit status: 0 pass, 1 fail, 2 bad input or usage, 3 inconclusive"""


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_points_and_queries(parser)
    add = parser.add_argument
    add("indices", type=source, metavar="INDICES", help="a row for each query, nearest first")
    add("--distances", type=source, metavar="FILE", help="judge these too")
    add("-k", "--k", type=count, help="judge the first K of each row (default: all)")
    add_p(parser)
    add("--sample", type=count, metavar="N", help="judge only N of the queries")
    add("--seed", type=int, default=0, help="of that sample (default: 0)")
    add("--min-recall", type=float, metavar="SHARE", help="pass if the mean recall reaches this")
    add_jobs(parser)
    add_claims(parser, "float32 for files of narrow floats, or float64")
    add_reading(parser, "POINTS")


def run(options: Namespace) -> Outcome:
    """Judge the indices, exactly or by recall."""
    inputs = Inputs(options, options.points, options.queries, options.indices, options.distances)
    points, queries = inputs.points_and_queries(options.points, options.queries)
    asked = len(points if queries is None else queries)
    results = partial(inputs.read, read_results, queries=asked, k=options.k)
    indices = results(options.indices)
    k = options.k or len(indices.rows[0])
    given = {"points": points, "queries": queries, "k": k, "indices": indices.rows}
    given |= stated(options, ["p", "sample", "seed"])
    doubts = _row_index_note(options.indices, indices)
    if options.min_recall is not None:
        return _by_recall(options, given, doubts)
    claims, notes = _arithmetic(options, points, queries)
    if options.distances:
        rows, errors, cause = distances = results(options.distances, floats=Claim(**claims).floats)
        given |= {"distances": rows, "distance_errors": errors}
        doubts += _row_index_note(options.distances, distances)
        if errors:
            most = max(map(max, errors))
            notes.append(f"allowed for what {cause} dropped from a distance: up to {most:.1g}")
    with long_work(options.jobs) as work:
        report = check_neighbors(**given, **claims, **work)
    notes += [] if report else doubts
    data = {**report_data(report), "k": k, **claims, "notes": notes}
    return Outcome(STATUS[report.verdict], "\n".join([str(with_flags(report)), *notes]), data)


def _row_index_note(path: str, results: Results) -> list[str]:
    """Neighbours too can count the rows, as when the queries are the first points."""
    note = f"the first column of {path} is 0, 1, 2, ...; if it numbers the rows, add "
    return [note + shlex.join(["--for", path, "--ignore", "0"])] * results.counts_rows()


def _arithmetic(options: Namespace, *vectors: Any) -> tuple[dict[str, Any], list[str]]:
    """The claims, and a note on those that were assumed."""
    types = {getattr(file, "dtype", "") for file in vectors} & {"float32", "float16"}
    assumed = {"dtype": "float32" if types else "float64", "formula": "direct"}
    claims = stated(options, sorted({*CLAIMS} - {"min_recall"}))
    parts = [f"--{name} {value}" for name, value in assumed.items() if name not in claims]
    if types and "dtype" not in claims:
        parts[0] += f" (the input holds {max(types)})"
    return assumed | claims, [f"assumed {' and '.join(parts)}"] * bool(parts)


def _by_recall(options: Namespace, given: dict[str, Any], doubts: list[str]) -> Outcome:
    least = options.min_recall
    if not 0 <= least <= 1:
        raise ValueError(f"--min-recall is {least}; it must be from 0 to 1")
    if options.distances or "canonical" in options:
        raise ValueError("--min-recall judges neither --distances nor the order of ties")
    with long_work(options.jobs) as work:
        found = recall(**given, **stated(options, ["index_base"]), **work)
    verdict = "pass" if found.mean >= least else "fail"
    notes = doubts if found.mean < 1 else []
    data = {
        "verdict": verdict,
        "checked": len(found.queries),
        "k": given["k"],
        "recall": found.mean,
        "min_recall": least,
        "worst": [{"query": number, "recall": share} for number, share in found.worst],
        "notes": notes,
    }
    text = f"{verdict}: {found}\nneeded {least} at k={given['k']}, by exact distances"
    return Outcome(STATUS[verdict], "\n".join([text, *notes]), data)
