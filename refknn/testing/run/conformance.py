"""The conformance suite: run cases on an implementation, and give the verdict."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from refknn.inputs.errors import InvalidType, InvalidValue
from refknn.inputs.options import as_radius
from refknn.search.executors import Executor, Progress
from refknn.spec.knn import Weights
from refknn.testing.generators.plan import Plan
from refknn.testing.run.loop import Run
from refknn.testing.run.options import DEFAULTS, planned
from refknn.testing.run.trials import Examiner
from refknn.testing.run.verdicts import Conformance
from refknn.testing.subjects import InProcess, Subject, Worker
from refknn.testing.tasks.case import Case, Function


def conformance(
    function: Function,
    *,
    task: str = "neighbors",
    p: Any = None,
    metric: Any = "minkowski",
    dtype: str = "float64",
    storage: str | None = None,
    formula: str = "direct",
    score: str = "distance",
    squared: bool = False,
    index_base: int = 0,
    canonical: bool = False,
    closed: bool | None = True,
    weights: Weights = "uniform",
    min_recall: float | None = None,
    quantized: bool = False,
    data: Any = None,
    dimension: int | None = None,
    min_dimension: int | None = None,
    max_dimension: int | None = None,
    max_points: int | None = None,
    max_queries: int | None = None,
    max_k: int | None = None,
    extreme: bool = False,
    seed: int = 0,
    round: int = 0,
    seconds: float = 0,
    timeout: float | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Conformance:
    """Test `function(points, queries, k, p) -> (distances, indices)`, or another kind of task.

    NotImplementedError skips a case. Any other exception fails it, and so does changing the input.

    p, metric: one or several of each. By default p is 1, 1.5, 2, 3 and infinity.
    dtype, storage: the types in which the function computes, and in which it holds its points.
    formula: "direct", or "expansion" if it computes |x|² + |y|² − 2x·y.
    score, squared, index_base, canonical, closed, weights: its conventions; see docs/checks.md.
    min_recall: the recall that an approximate function must reach.
    quantized: its scores are approximate too.
    data: vectors to draw the cases from, in place of refknn's own.
    dimension, min_dimension, max_*: limits on the size of the cases.
    extreme: add values at both ends of the type's range.
    seed: change the values in the cases.
    seconds: after a pass, run further rounds of fresh cases for this long.
    round: run the cases of that round, whose names end in -r and its number.
    timeout: call the function only in a worker process, with this many seconds for a case.

    >>> from refknn import knn
    >>> conformance(knn, dtype="exact", p=2, max_points=2, max_dimension=1, max_queries=1).verdict
    'pass'
    """
    kind, plan = planned({name: value for name, value in locals().items() if name in DEFAULTS})
    more = as_radius(seconds, "seconds")
    return _verdict(function, plan, lambda run: run.suite(kind, more), timeout, executor, progress)


def run_cases(
    function: Function,
    suite: Sequence[Case],
    options: Mapping[str, Any],
    executor: Executor | None = None,
) -> Conformance:
    """The verdict on these cases, which were made for these options."""
    plan = planned(options)[1]
    return _verdict(function, plan, lambda run: run.replay(suite), None, executor, None)


def _verdict(
    function: Function,
    plan: Plan,
    add_cases: Callable[[Run], None],
    timeout: float | None,
    executor: Executor | None,
    progress: Progress | None,
) -> Conformance:
    with ExitStack() as stack:
        if isinstance(function, Subject):  # the caller has opened it, and will close it
            if timeout is not None:
                raise InvalidValue.of("timeout", timeout, "a Program takes its own")
            subject: Subject = function
        elif not callable(function):
            raise InvalidType.of("function", function, "it must be callable")
        elif timeout is None:
            subject = InProcess(function)
        else:
            subject = stack.enter_context(Worker(function, timeout))
        examiner = Examiner(subject, executor, is_quiet=progress is not None)
        stack.callback(examiner.show_status, "")
        run = Run(examiner, plan, progress)
        try:
            add_cases(run)
            run.finish()
            return run.verdict()
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["report"] = report = run.verdict(is_interrupted=True)
            interrupt.add_note(f"So far: {report}")
            raise
