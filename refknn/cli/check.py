"""`refknn check`."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from refknn.cli.inputs import Inputs, add_points_and_queries, add_reading
from refknn.cli.options import CLAIMS, add_claims, add_jobs, add_p, count, long_work, stated
from refknn.cli.terminal import STATUS, Outcome, as_flags, report_data
from refknn.files import open_vectors, printing_errors
from refknn.testing import check_neighbors, recall
from refknn.testing.claims import FLOAT_TYPES, Claim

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
    add("indices", metavar="INDICES", help="a row for each query, nearest first")
    add("--distances", metavar="FILE", help="judge these too")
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
    file = inputs.read(open_vectors, options.indices, results=True)
    k = options.k or file.dimension
    given = {"points": points, "queries": queries, "k": k, "indices": _first(k, file.rows())}
    given |= stated(options, ["p", "sample", "seed"])
    if options.min_recall is not None:
        return _by_recall(options, given)
    claims, notes = _arithmetic(options, points, queries)
    if options.distances:
        rows, errors, note = _distances(inputs, options, Claim(**claims))
        given |= {"distances": _first(k, rows), "distance_errors": errors and _first(k, errors)}
        notes += note
    with long_work(options.jobs) as work:
        report = check_neighbors(**given, **claims, **work)
    data = {**report_data(report), "k": k, **claims, "notes": notes}
    report = replace(report, diagnosis=report.diagnosis and as_flags(report.diagnosis))
    return Outcome(STATUS[report.verdict], "\n".join([str(report), *notes]), data)


def _first(k: int, rows: list[Any]) -> list[list[Any]]:
    return [list(row[:k]) for row in rows]


def _arithmetic(options: Namespace, *vectors: Any) -> tuple[dict[str, Any], list[str]]:
    """The claims, and a note on those that were assumed."""
    types = {getattr(file, "dtype", "") for file in vectors} & {"float32", "float16"}
    assumed = {"dtype": "float32" if types else "float64", "formula": "direct"}
    claims = stated(options, sorted(CLAIMS))
    parts = [f"--{name} {value}" for name, value in assumed.items() if name not in claims]
    if types and "dtype" not in claims:
        parts[0] += f" (the input holds {max(types)})"
    return assumed | claims, [f"assumed {' and '.join(parts)}"] * bool(parts)


def _distances(inputs: Inputs, options: Namespace, claim: Claim) -> tuple[Any, Any, list[str]]:
    """The distances, how far storing may have moved each, and a note on that."""
    path = options.distances
    follow_indices = Path(path) == Path(options.indices)
    file = inputs.read(open_vectors, path, results=True, distances=follow_indices)
    rows, stored = file.rows(), FLOAT_TYPES.get(file.dtype)
    if file.dtype == "text":
        errors, cause = inputs.read(printing_errors, path, results=True), "printing"
    elif stored and (stored.bits < claim.floats.bits or stored.tiniest > claim.floats.tiniest):
        errors = [
            [abs(x) * stored.unit + stored.tiniest if math.isfinite(x) else 0.0 for x in row]
            for row in rows
        ]
        cause = f"storing as {file.dtype}"
    else:
        return rows, None, []
    most = max(map(max, errors))
    return rows, errors, [f"allowed for what {cause} dropped from a distance: up to {most:.1g}"]


def _by_recall(options: Namespace, given: dict[str, Any]) -> Outcome:
    least = options.min_recall
    if not 0 <= least <= 1:
        raise ValueError(f"--min-recall is {least}; it must be from 0 to 1")
    if options.distances or "canonical" in options:
        raise ValueError("--min-recall judges neither --distances nor the order of ties")
    with long_work(options.jobs) as work:
        found = recall(**given, **stated(options, ["index_base"]), **work)
    verdict = "pass" if found.mean >= least else "fail"
    data = {
        "verdict": verdict,
        "checked": len(found.queries),
        "k": given["k"],
        "recall": found.mean,
        "min_recall": least,
        "worst": [{"query": number, "recall": share} for number, share in found.worst],
    }
    text = f"{verdict}: {found}\nneeded {least} at k={given['k']}, by exact distances"
    return Outcome(STATUS[verdict], text, data)
