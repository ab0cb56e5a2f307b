"""One trial of an implementation, and the report on whatever it did."""

import traceback
from pathlib import Path

from refknn.metrics import as_metric
from refknn.testing.programs import Program
from refknn.testing.reports import Finding, Report
from refknn.testing.tasks.case import Breakdown, Case, Function

_OURS = Path(__file__).parents[1]


def outcome(function: Function, case: Case) -> Report | None:
    """The report on the function's answer, or None if it skips the case."""
    try:
        answer = function.answer(case) if isinstance(function, Program) else case.ask(function)
    except NotImplementedError:
        return None
    except (Exception, SystemExit) as error:
        finding = error.finding if isinstance(error, Breakdown) else _raised(error)
        return Report([finding], case.shape.queries, f"{as_metric(case.p)}, {case.claim}")
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"while running the case {case.name}")
        raise
    return case.judge(*answer)


def _raised(error: BaseException) -> Finding:
    """The exception, the last line run in the function's own file, and the line that raised."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if not Path(frame.filename).is_relative_to(_OURS)]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    last = own[-1:] + [frame for frame in frames[-1:] if frame is not own[-1]]
    place = "".join(traceback.format_list(last))
    text = "".join(traceback.format_exception_only(error)).strip()
    return Finding(type(error).__name__, f"raised {text[:500]}\n{place}".rstrip())
