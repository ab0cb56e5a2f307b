"""The options that `refknn test` and `refknn cases` share."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction

from refknn.cli.judging import add_claims
from refknn.cli.options import count, numbers
from refknn.testing.suite.cases import Options
from refknn.testing.tasks import TASKS

OPTIONS = tuple(Options.__annotations__)
LIMITS = "dimension", "max_dimension", "max_points", "max_queries", "max_k"


def add_suite(parser: ArgumentParser) -> None:
    """The options of `testing.cases`."""
    claim = add_claims(parser, "float64").add_argument
    claim("--closed", action=BooleanOptionalAction, help="its ball holds its boundary (default)")
    either = {"dest": "closed", "action": "store_const", "const": None}
    claim("--either-boundary", **either, help="rounding may put a boundary point on either side")
    claim("--weights", choices=("uniform", "distance"), help="of its votes (default: uniform)")
    add = parser.add_argument_group("the cases", argument_default=SUPPRESS).add_argument
    add("--task", choices=TASKS, help="(default: neighbors)")
    add("-p", "--p", type=numbers, action="extend", help="(default: 1,1.5,2,3,inf)")
    add("--seed", type=int, help="(default: 0)")
    add("--extreme", action="store_true", help="add values at the ends of the type's range")
    for name in LIMITS:
        add(f"--{name.replace('_', '-')}", type=count, metavar="N")
