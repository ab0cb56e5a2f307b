"""The options that `refknn test` and `refknn cases` share."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction

from refknn.cli.judging import add_claims
from refknn.cli.options import count, numbers
from refknn.metrics import NAMES
from refknn.testing.run.cases import Options
from refknn.testing.tasks.registry import TASKS

OPTIONS = tuple(Options.__annotations__)
LIMITS = "dimension", "min_dimension", "max_dimension", "max_points", "max_queries", "max_k"


def add_suite(parser: ArgumentParser) -> None:
    """The options of `testing.cases`."""
    claim = add_claims(parser, "float64").add_argument
    claim("--closed", action=BooleanOptionalAction, help="its ball holds its boundary (default)")
    either = {"dest": "closed", "action": "store_const", "const": None}
    claim("--either-boundary", **either, help="rounding may put a boundary point on either side")
    claim("--weights", choices=("uniform", "distance"), help="of its votes (default: uniform)")
    claim("--min-recall", type=float, metavar="R", help="it is approximate, with this recall")
    add = parser.add_argument_group("the cases", argument_default=SUPPRESS).add_argument
    add("--task", choices=TASKS, help="(default: neighbors)")
    add("-p", "--p", type=numbers, action="extend", help="(default: 1,1.5,2,3,inf)")
    names = f"one or more of {', '.join(NAMES)} (default: minkowski, which takes -p)"
    add("--metric", type=lambda text: text.split(","), action="extend", help=names)
    add("--seed", type=int, help="(default: 0)")
    add("--round", type=int, metavar="N", help="the fresh cases that --seconds draws in round N")
    add("--extreme", action="store_true", help="add values at the ends of the type's range")
    for name in LIMITS:
        add(f"--{name.replace('_', '-')}", type=count, metavar="N")
