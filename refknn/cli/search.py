"""`refknn search`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from refknn.cli.inputs import Inputs, add_points_and_queries, add_reading
from refknn.cli.options import add_jobs, add_p, count, long_work, target
from refknn.cli.outputs import check_outputs
from refknn.cli.terminal import Outcome
from refknn.files import write_together
from refknn.files.binary import format_suffix
from refknn.files.writers import TEXT_SUFFIXES, ground_truth_bytes, vector_bytes
from refknn.inputs.points import as_choice
from refknn.search.batches import knn

SUMMARY = "write the exact neighbours of each query"
EXAMPLES = """examples:
  refknn search points.csv queries.csv -k 5
  refknn search base.fbin queries.fbin -k 100 -o truth.ibin --distances truth.npy --jobs 2
  refknn search wine.csv self -k 3 -p inf --ignore quality"""

# The formats that can hold each kind of result.
_SUFFIXES = {"indices": (".ivecs", ".ibin"), "distances": (".fvecs", ".fbin")}


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_points_and_queries(parser)
    add = parser.add_argument
    add("-k", "--k", type=count, required=True, help="neighbours of each query")
    add_p(parser)
    add("-o", "--output", type=target, metavar="FILE", help="for the indices (default: print them)")
    add(
        "--distances",
        type=target,
        metavar="FILE",
        help="for the distances; .fvecs and .fbin round to float32",
    )
    add("--index-base", type=int, choices=(0, 1), default=0, help="the first index (default: 0)")
    add_jobs(parser)
    add_reading(parser, "POINTS")


def run(options: Namespace) -> Outcome:
    """Search, and write each result to its file or print it."""
    inputs = Inputs(options, options.points, options.queries)
    named = {"indices": options.output, "distances": options.distances}
    paths = {name: path for name, path in named.items() if path}
    for name, path in paths.items():
        suffixes = ".npy", *_SUFFIXES[name], *TEXT_SUFFIXES
        as_choice(format_suffix(path), f"the suffix for the {name}", *suffixes)
    check_outputs(paths.values(), inputs.paths)
    points, queries = inputs.points_and_queries(options.points, options.queries)
    with long_work(options.jobs) as work:
        distances, indices = knn(points, queries, options.k, options.p, **work)
    indices = [[index + options.index_base for index in row] for row in indices]
    found: dict[str, Any] = {"indices": indices, "distances": distances}
    contents = {path: vector_bytes(path, found[name]) for name, path in paths.items()}
    if options.output and format_suffix(options.output) == ".ibin":
        contents[options.output] = ground_truth_bytes(indices, distances)
    write_together(contents)
    found = {name: rows for name, rows in found.items() if name not in paths}
    text = "" if options.output else "\n".join(" ".join(map(str, row)) for row in indices)
    data = {"queries": len(indices), "k": options.k, "p": options.p, "files": paths, **found}
    return Outcome(0, text, data)
