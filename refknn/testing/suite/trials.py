"""One call of a function under test, and the report on whatever it did."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any

from refknn.inputs.errors import shown
from refknn.testing.case import Case
from refknn.testing.reports import Finding, Report

Function = Callable[..., Any]


class Breakdown(Exception):
    """Raised by a function under test to name the way in which it gave no answer."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.finding = Finding(kind, message)


def outcome(function: Function, case: Case) -> Report | None:
    """The report on the function's answer, or None if it skips the case."""
    given = case.arguments()
    try:
        answer = _as_answer(function(*given.values(), case.p), case.task)
        if changed := [name for name, was in case.arguments().items() if _differ(given[name], was)]:
            raise Breakdown("changed input", f"the function changed its {' and '.join(changed)}")
    except NotImplementedError:
        return None
    except (Exception, SystemExit) as error:
        finding = error.finding if isinstance(error, Breakdown) else _raised(error)
        return Report([finding], len(case.query_rows), f"p={float(case.p):g}, {case.claim}")
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"while running the case {case.name}")
        raise
    return case.judge(*answer)


def _differ(now: Any, was: Any) -> bool:
    try:
        return bool(now != was)
    except (TypeError, ValueError):  # a row has become an array
        return True


def _as_answer(returned: Any, task: str) -> list[Any]:
    """The arguments for `Case.judge`. Lazy parts are read now, since they too may raise."""

    def read(value: Any, depth: int) -> Any:
        if depth and (type(value) in (list, tuple) or hasattr(value, "__next__")):
            return [read(item, depth - 1) for item in value]
        return value

    if task == "labels":
        return [read(returned, 1)]
    pair = read(returned, 3)
    if not (isinstance(pair, Sequence) and len(pair) == 2):
        raise Breakdown("shape", f"it returned {shown(pair)}; (distances, indices) is needed")
    return [pair[1], pair[0]]


def _raised(error: BaseException) -> Finding:
    """The exception, the last line run in the function's own file, and the line that raised."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    last = own[-1:] + [frame for frame in frames[-1:] if frame is not own[-1]]
    place = "".join(traceback.format_list(last))
    text = "".join(traceback.format_exception_only(error)).strip()
    return Finding(type(error).__name__, f"raised {text[:500]}\n{place}".rstrip())
