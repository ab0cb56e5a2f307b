"""The options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from refknn.cli.terminal import progress_line
from refknn.metrics import NAMES


def number(text: str) -> float:
    """An integer, a decimal or inf."""
    value = float(text)
    return int(value) if value.is_integer() else value


def numbers(text: str) -> list[float]:
    """Several, separated by commas."""
    return list(map(number, text.split(",")))


def count(text: str) -> int:
    """An integer from 1."""
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def file_name(text: str) -> str:
    """A file's name. An empty one, as from an unset variable, must not pass for no file."""
    if not text:
        raise ArgumentTypeError("the name is empty")
    return text


def add_metric(parser: ArgumentParser) -> None:
    """The distance: `options.p` and `options.metric`, as the library takes them."""
    about = "the p of the Lp distance: 0.1 to 1000, or inf (default: 2)"
    parser.add_argument("-p", "--p", type=number, default=2, help=about)
    about = f"{', '.join(NAMES)} (default: minkowski, which takes -p)"
    parser.add_argument("--metric", choices=NAMES, default="minkowski", metavar="NAME", help=about)


def add_jobs(parser: ArgumentParser) -> None:
    """The number of processes."""
    parser.add_argument("-j", "--jobs", type=count, default=1, metavar="N", help="processes to use")


def stated(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that were given."""
    return {name: getattr(options, name) for name in names if name in options}


@contextmanager
def long_work(jobs: int) -> Iterator[dict[str, Any]]:
    """The library's `executor` and `progress` options. No worker outlives the block."""
    with progress_line() as progress:
        if jobs == 1:
            yield {"executor": None, "progress": progress}
            return
        from refknn.cli.workers import Workers  # slow to import

        with Workers(jobs) as executor:
            yield {"executor": executor, "progress": progress}


def add_file(parser: ArgumentParser, *flags: str, help: str) -> None:
    """An option that names a file."""
    parser.add_argument(*flags, type=file_name, metavar="FILE", help=help)
