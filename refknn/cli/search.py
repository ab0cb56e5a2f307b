"""`refknn search`."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import chain
from typing import Any

from refknn.cli.inputs import PADDING, Inputs, Numbering, add_points_and_queries, add_reading
from refknn.cli.options import add_file, add_jobs, add_metric, count, long_work
from refknn.cli.terminal import Outcome
from refknn.files import write_together
from refknn.files.binary import format_suffix
from refknn.files.output import check_outputs
from refknn.files.writers import TEXT_SUFFIXES, ground_truth_bytes, vector_bytes
from refknn.inputs.options import as_choice
from refknn.metrics import Lp, as_metric
from refknn.search.batches import knn

SUMMARY = "write the exact neighbours of each query"
EXAMPLES = """examples:
  refknn search points.csv queries.csv -k 5
  refknn search base.fbin queries.fbin -k 100 --metric cosine -o truth.ibin --jobs 2
  refknn search wine.csv self -k 3 -p inf --ignore quality

Text queries take the columns of text points, by name if both have a header. No row is dropped for
a missing value, since that would renumber the rest. Without --ignore or --keep, POINTS may not
have a column that is named like a label or an ID. With no header, it may not start with three or
more distinct whole numbers that are over 100 times as spread out as every other column."""

# The binary formats that can hold each kind of result, besides .npy.
_SUFFIXES = {"indices": (".ivecs", ".ibin"), "distances": (".fvecs", ".fbin")}


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_points_and_queries(parser)
    add = parser.add_argument
    add("-k", "--k", type=count, required=True, help="neighbours of each query")
    add_metric(parser)
    about = "for the indices (default: print them); an .ibin file gets the distances too"
    add_file(parser, "-o", "--output", help=about)
    about = "for the distances; .fvecs and .fbin round them to float32"
    add_file(parser, "--distances", help=about)
    add("--index-base", type=int, choices=(0, 1), default=0, help="the first index (default: 0)")
    add_jobs(parser)
    add_reading(parser, "POINTS")


def run(options: Namespace) -> Outcome:
    """Search, and write each result to its file or print it."""
    metric, k = as_metric(options.p, options.metric), options.k
    inputs = Inputs(options, options.points, options.queries, options.ids, options.among)
    paths = _outputs(options, inputs)
    points, queries = inputs.points_and_queries()
    numbering = Numbering(inputs, len(points), len(queries or points))
    among = numbering.among(as_indices=True)
    with long_work(options.jobs) as work:
        distances, indices = knn(points, queries, k, metric, among=among, **work)
    indices = [[numbering.numbers[index] for index in row] for row in indices]
    found: dict[str, Any] = {"indices": indices, "distances": distances}
    padded = {
        name: [row + [filler] * (k - len(row)) for row in found[name]]
        for name, filler in [("indices", PADDING), ("distances", math.inf)]
    }
    contents: dict[str, Iterable[bytes]] = {}
    for name, path in paths.items():  # both may go to one stream
        contents[path] = chain(contents.get(path, ()), vector_bytes(path, padded[name]))
    if _is_ground_truth(options.output):
        contents[options.output] = ground_truth_bytes(*padded.values())
    write_together(contents)
    lines = () if options.output else (" ".join(map(str, row)) for row in padded["indices"])
    distance = {"p": metric.argument} if isinstance(metric, Lp) else {"metric": metric.name}
    data = {"queries": len(indices), "k": k, **distance, "files": paths}
    return Outcome(0, "\n".join(lines), data | {n: found[n] for n in found if n not in paths})


def _outputs(options: Namespace, inputs: Inputs) -> dict[str, str]:
    """The file for each kind of result that has one, provided that it can be written."""
    named = {"indices": options.output, "distances": options.distances}
    if _is_ground_truth(options.output) and options.distances == options.output:
        del named["distances"]  # they go there anyway
    paths = {name: path for name, path in named.items() if path}
    for name, path in paths.items():
        suffixes = ".npy", *_SUFFIXES[name], *TEXT_SUFFIXES
        as_choice(format_suffix(path), f"the suffix for the {name}", *suffixes)
    check_outputs(paths.values(), inputs.paths)
    return paths


def _is_ground_truth(path: str | None) -> bool:
    return format_suffix(path or "") == ".ibin"
