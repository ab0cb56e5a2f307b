"""Cases as versioned JSON Lines: exported suites and saved failures. See docs/protocol.md."""

import json
import math
from typing import Any

from refknn.files.records import AnyPath, read_bytes
from refknn.inputs.errors import shown
from refknn.inputs.options import as_integer
from refknn.metrics import as_metric
from refknn.testing.claims import Claim
from refknn.testing.tasks.case import Case
from refknn.testing.tasks.registry import task_named

FORMAT = "refknn-case"
VERSION = 3
_LATER_CLAIMS = {"storage": 2, "score": 2, "min_recall": 2, "quantized": 3}  # the first with each


def record(case: Case) -> dict[str, Any]:
    """The case with its answer, as one object, in the oldest version that can hold it.

    So an older refknn reads all that it can, and refuses the rest by its version.
    """
    claim = case.claimed()
    claim = {n: v for n, v in claim.items() if n not in _LATER_CLAIMS or v != getattr(Claim, n)}
    versions = [case.version, *(_LATER_CLAIMS.get(name, 1) for name in claim)]
    return {
        "format": FORMAT,
        "version": 3 if case.claim.score == "reciprocal" else max(versions),
        "name": case.name,
        "catches": case.catches,
        "task": case.task,
        "claim": claim,
        "metric" if isinstance(case.p, str) else "p": case.p,
        **case.arguments(),
        "answer": case.answer_key(),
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
    for number, line in enumerate(read_bytes(path).splitlines(), 1):
        try:
            if line.strip():
                found.append(_case(json.loads(line)))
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
    stored = {name: math.inf if value == "Infinity" else value for name, value in stored.items()}
    name, catches, claim = str(stored["name"]), str(stored["catches"]), Claim(**stored["claim"])
    task = task_named(stored["task"])
    metric = as_metric(metric=stored["metric"]) if "metric" in stored else as_metric(stored["p"])
    return task.read(stored, name=name, catches=catches, claim=claim, p=metric.argument)
