"""The command: a thin layer over the library."""

import argparse
import csv
import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

from refknn.cli.terminal import Outcome, printable, worded
from refknn.inputs.errors import InputError
from refknn.version import __version__

_COMMANDS = "search", "check", "test", "cases", "evaluate"  # each is a module of this package
_EPILOG = """examples:
  refknn search base.fvecs queries.fvecs -k 10 -o truth.ivecs
  refknn check base.fvecs queries.fvecs found.ivecs
  refknn test -- ./my-knn
  refknn evaluate wine.csv -k 1-30 --scale standard

Each command has its own --help.
exit status: 0 pass, 1 fail, 2 bad input or usage, 3 inconclusive, 70 a bug in refknn"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    for name in "SIGTERM", "SIGHUP":  # as Ctrl-C does, these stop workers and remove drafts
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    gc.set_threshold(100_000)  # rows are many and hold no cycles, so collecting often is wasted
    csv.field_size_limit(2**31 - 1)  # one cell may hold a whole vector
    words = sys.argv[1:] if arguments is None else list(arguments)
    try:
        outcome = _outcome(words)
        # An error in the arguments is JSON too, so --json is looked for in the words themselves.
        if any(word.startswith("--js") for word in takewhile(lambda word: word != "--", words)):
            from refknn.testing.stored import as_json  # slow to import

            _print(as_json(outcome.data))
        else:
            _print(printable(outcome.text))
        return outcome.status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except OSError as error:  # stdout itself
        return _complain(str(error)).status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def _parser(words: list[str]) -> argparse.ArgumentParser:
    plain = argparse.RawDescriptionHelpFormatter
    about = "Exact k-nearest neighbours, and a judge for your own."
    parser = _Parser("refknn", None, about, _EPILOG, formatter_class=plain)
    parser.add_argument("--version", action="version", version=f"refknn {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    # Importing only the command that was named halves the time to start.
    for name in [name for name in words[:1] if name in _COMMANDS] or _COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary = module.SUMMARY
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=module.EXAMPLES, formatter_class=plain
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
    return parser


def _outcome(words: list[str]) -> Outcome:
    try:
        options = _parser(words).parse_args(words)
        outcome: Outcome = options.run(options)
    except BrokenPipeError:
        raise
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (InputError, ValueError) as error:
        return _complain(worded(error))
    except MemoryError:
        return _complain("memory ran out, or a worker was killed; try fewer --jobs")
    except Exception:  # Python's own status, 1, would say that the code under test had failed
        traceback.print_exc()
        return _complain("this is a bug in refknn, and no fault of your input")._replace(status=70)
    return outcome


def _complain(message: str) -> Outcome:
    print(f"refknn: error: {printable(message)}", file=sys.stderr)
    return Outcome(2, "", {"error": message})


def _print(text: str) -> None:
    """Print, if anyone is reading. A closed pipe does not change the verdict."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        if text:
            print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):
            raise
