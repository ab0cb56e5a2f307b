"""`refknn check`."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any

from refknn.cli.inputs import Inputs, Numbering, add_points_and_queries, add_reading
from refknn.cli.judging import STATUS, add_claims, report_data, with_flags
from refknn.cli.options import add_file, add_jobs, add_metric, count, file_name, long_work, stated
from refknn.cli.terminal import Outcome
from refknn.files.cells import counts_up
from refknn.files.vectors import Results, read_results
from refknn.inputs.errors import Option
from refknn.metrics import as_metric
from refknn.testing import check_neighbors
from refknn.testing.claims import CLAIMS, Claim
from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType

SUMMARY = "judge the neighbours in a file"
EXAMPLES = """examples:
  refknn check points.csv queries.csv found.txt --distances distances.txt
  refknn check base.npy queries.npy ids.npy --distances scores.npy --metric dot --score similarity
  refknn check base.fvecs queries.fvecs found.ivecs --formula expansion --sample 100
  refknn check base.fvecs queries.fvecs approximate.ivecs --min-recall 0.95 --truth truth.ivecs

In INDICES, a surplus first row "0,1,2" or "n k" is skipped, as is an unnamed first column under a
header. With one query, a single column is read as its row. A list of (query, neighbour) pairs is
refused. To judge the distances in an .ibin file, name it as --distances too.

exit status: 0 pass, 1 fail, 2 bad input or usage, 3 inconclusive, 70 a bug in refknn"""

_NARROW_FLOATS = {"float32", "float16"}
_HELD_BY_FLOAT32 = _NARROW_FLOATS | {"bool", "int8", "uint8", "int16", "uint16"}
_SENTINEL = 3e38  # from here up, a distance in a file is probably padding


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_points_and_queries(parser)
    add = parser.add_argument
    add("indices", type=file_name, metavar="INDICES", help="a row for each query, nearest first")
    add_file(parser, "--distances", help="judge these too")
    add("-k", "--k", type=count, help="judge the first K of each row (default: all)")
    add_metric(parser)
    add_file(parser, "--truth", help="saved exact indices, in place of a search")
    add("--sample", type=count, metavar="N", help="judge only N of the queries")
    add("--seed", type=int, default=0, help="the seed of that sample (default: 0)")
    add_jobs(parser)
    add_claims(parser, "float32 if it holds both files' types, or float64")
    add_reading(parser, "POINTS")


def run(options: Namespace) -> Outcome:
    """Judge the answer, and say what was assumed."""
    metric = as_metric(options.p, options.metric)
    names = "points", "queries", "indices", "distances", "ids", "among", "truth"
    inputs = Inputs(options, *(getattr(options, name) for name in names))
    points, queries = inputs.points_and_queries()
    claims, notes = _claims(options, points, queries or points)
    asked = len(queries or points)
    shape = {"queries": asked, "k": options.k}
    indices = inputs.read(read_results, options.indices, **shape)
    k = options.k or max(1, *map(len, indices.rows))
    if not options.k:
        notes.insert(0, f"assumed -k {k}, the length of the longest row of {options.indices}")
    given = stated(options, ["sample", "seed"]) | claims
    doubts = _row_number_note(inputs, options.indices, indices)
    if options.distances:
        found = inputs.read(read_results, options.distances, **shape, distances=True)
        _align(found, indices)
        errors, note = _allowance(found, Claim(**claims).floats)
        given |= {"distances": found.rows, "distance_errors": errors}
        doubts += _row_number_note(inputs, options.distances, found)
        notes += note
    numbering = Numbering(inputs, len(points), asked)
    given |= {"among": numbering.among(), "ids": numbering.numbers if options.ids else None}
    if options.truth:
        given["truth"] = numbering.rows(options.truth)
        notes.append(f"took the true neighbours from {options.truth}, without a search")
    with long_work(options.jobs) as work:
        report = check_neighbors(points, queries, k, indices.rows, metric=metric, **given, **work)
    notes += [] if report else doubts
    data = {**report_data(report), "k": k, **claims, "notes": notes}
    return Outcome(STATUS[report.verdict], "\n".join([str(with_flags(report)), *notes]), data)


def _claims(options: Namespace, *files: object) -> tuple[dict[str, Any], list[str]]:
    """The claims, and a note on those that were assumed.

    A narrower type excuses more, so float32 is assumed only if it changes no coordinate.
    """
    types = {getattr(file, "dtype", "text") for file in files}
    is_narrow = bool(types & _NARROW_FLOATS) and types <= _HELD_BY_FLOAT32
    assumed = {"dtype": "float32" if is_narrow else "float64", "formula": "direct"}
    claims = stated(options, CLAIMS)
    parts = [f"--{name} {value}" for name, value in assumed.items() if name not in claims]
    if types & _NARROW_FLOATS and "dtype" not in claims:
        parts[0] += f" (the input holds {' and '.join(sorted(types))})"
    return assumed | claims, [f"assumed {' and '.join(parts)}"] if parts else []


def _align(distances: Results, indices: Results) -> None:
    """Make the rows of distances as long as those of indices, if only padding is the difference."""
    for row, ids in zip(distances.rows, indices.rows):
        while len(row) > len(ids) and not abs(row[-1]) < _SENTINEL:
            row.pop()
        row += [math.nan] * (len(ids) - len(row))
    for errors, row in zip(distances.errors or [], distances.rows):
        errors += [0.0] * (len(row) - len(errors))


def _allowance(found: Results, floats: FloatType) -> tuple[list[list[float]] | None, list[str]]:
    """How far the file may have moved each distance that was computed in this type, and a note."""
    errors, cause, stored = found.errors, "printing", FLOAT_TYPES.get(found.dtype)
    if stored and (stored.bits < floats.bits or stored.tiniest > floats.tiniest):
        cause = f"storing as {found.dtype}"
        errors = [
            [abs(x) * stored.unit + stored.tiniest if math.isfinite(x) else 0.0 for x in row]
            for row in found.rows
        ]
    pairs = (pair for rows in zip(found.rows, errors or []) for pair in zip(*rows))
    most = max((error for value, error in pairs if abs(value) < _SENTINEL), default=0)
    note = f"allowed for what {cause} dropped from a distance: up to {most:.1g}"
    return errors, [note] if most else []


def _row_number_note(inputs: Inputs, path: str, results: Results) -> list[str]:
    """A hint if the first column counts up. It is no error, since each point is its own nearest."""
    first = [str(row[0]) if row else "" for row in results.rows]
    if len(first) < 3 or not counts_up(first):
        return []
    advice = inputs.flag(path, Option("ignore", 0))
    return [f"the first column of {path} counts up; if it numbers the rows, add {advice}"]
