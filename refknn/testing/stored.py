"""Cases as versioned JSON Lines: exported suites and saved failures. See docs/command.md."""

import json
import math
from pathlib import Path
from typing import Any

from refknn.files.grid import AnyPath
from refknn.inputs.errors import shown
from refknn.inputs.points import as_choice, as_integer, as_radius, as_sequence
from refknn.search.batches import Batch
from refknn.testing.case import TASKS, Case, Rows, frozen
from refknn.testing.claims import Claim
from refknn.testing.exported_answers import answer_key

FORMAT = "refknn-case"
VERSION = 1


def record(case: Case) -> dict[str, Any]:
    """The case with its answer, as one object."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": case.name,
        "catches": case.catches,
        "task": case.task,
        "claim": {name: getattr(case.claim, name) for name in TASKS[case.task][2]},
        "p": case.p,
        **case.arguments(),
        "answer": answer_key(case),
    }


def as_json(value: Any) -> str:
    """One line of strict JSON, in which a number that is not finite is a string.

    >>> as_json({"p": math.inf, "row": (0.1, 2)})
    '{"p": "Infinity", "row": [0.1, 2]}'
    """
    return json.dumps(json.loads(json.dumps(value, default=str), parse_constant=str))


def read_cases(path: AnyPath) -> list[Case]:
    """The cases in a file. Their answers are not read, since the checks work them out."""
    found = []
    for number, line in enumerate(Path(path).read_bytes().splitlines(), 1):
        try:
            found += [_case(json.loads(line))] if line.strip() else []
        except KeyError as error:
            raise ValueError(f"{path}, line {number}: the field {error} is missing") from None
        except json.JSONDecodeError as error:
            place = f"{path}, line {number}, column {error.colno}"
            raise ValueError(f"{place}: {error.msg}; each line must be a JSON object") from None
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not found:
        raise ValueError(f"{path} has no cases")
    return found


def _case(stored: Any) -> Case:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f"{shown(stored)} does not have the format {FORMAT!r}")
    as_integer(stored["version"], "version", 1, VERSION, "; a later one needs a newer refknn")
    task = as_choice(stored["task"], "task", *TASKS)
    points, queries = _rows(stored["points"], "points"), _rows(stored["queries"], "queries")
    batch = Batch(points, queries, _number(stored["p"]))
    if task == "radius":
        asked: dict[str, Any] = {"radius": as_radius(_number(stored["radius"]))}
    else:
        asked = {"k": batch.legal_k(stored["k"])}
    if task == "labels":
        labels = as_sequence(stored["labels"], "labels", "integers")
        as_integer(len(labels), "the number of labels", len(points), len(points))
        asked["label_row"] = tuple(as_integer(label, "a label", 0) for label in labels)
    name, catches, claim = str(stored["name"]), str(stored["catches"]), Claim(**stored["claim"])
    return Case(name, catches, task, claim, batch.p, points, queries, **asked)


def _rows(table: Any, name: str) -> Rows:
    rows = frozen([as_sequence(row, name, "points") for row in as_sequence(table, name, "points")])
    if not rows:
        raise ValueError(f"{name} is empty")
    for value in (value for row in rows for value in row):
        if type(value) not in (int, float) or abs(value) >= 2**1024:
            raise ValueError(f"{name} has {shown(value)}; it must be a number in the float range")
    return rows


def _number(value: Any) -> Any:
    return math.inf if value == "Infinity" else value
