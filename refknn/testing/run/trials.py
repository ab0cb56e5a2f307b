"""Running an implementation on cases, and judging whatever it does."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from refknn.metrics import Metric
from refknn.search.executors import Executor, results
from refknn.testing.checks.check import Check, NoAnswer
from refknn.testing.checks.recall import SearchRecall
from refknn.testing.claims import Claim
from refknn.testing.reports import Report, Wrong
from refknn.testing.subjects import Subject
from refknn.testing.tasks.case import Answer, Case, as_supported

_AHEAD = 64  # cases that an executor is given at a time


class Trial(NamedTuple):
    """A case that was not skipped, its answer, and the report on that, with no diagnosis yet."""

    case: Case
    answer: Answer | None  # None after an exception, a crash or a hang
    report: Report
    recalls: list[SearchRecall]

    @property
    def kind(self) -> str | None:
        """The kind of its first failure, if it has one."""
        return self.report.findings[0].kind if self.report.verdict == "fail" else None


_Outcome = tuple[Trial | None, dict[Metric, dict[str, bool]]]  # and which operations it has


def examined(case: Case, answer: Answer) -> Check:
    """The check of an answer. Recall is only counted, since it is judged over the whole run."""
    check = case.examined(*answer)
    return check.with_options({"min_recall": 0}) if case.claim.min_recall else check


def tried(subject: Subject, case: Case, afresh: bool = False) -> Trial | None:
    """The trial, or None if the implementation skips the case."""
    try:
        answer: Answer | None = subject.answer(case, afresh)
    except NotImplementedError:
        return None
    except Wrong as wrong:
        answer, numbers = None, range(case.shape.queries)
        check: Check = NoAnswer(case.claim, numbers, case.metric, wrong.finding)
    if answer is not None:
        check = examined(case, answer)
    return Trial(case, answer, check.report(), check.recalls())


class Examiner:
    """Runs one implementation on cases. On a terminal, it shows the case that is running."""

    def __init__(self, subject: Subject, executor: Executor | None, is_quiet: bool) -> None:
        self.subject, self._executor = subject, executor
        self._shows_status = not is_quiet and sys.stderr is not None and sys.stderr.isatty()
        self._supported: dict[Metric, dict[str, bool]] = {}  # whether it has each operation
        self._probed: dict[Case, Trial | None] = {}
        self.calls, self.running = 0, ""

    def lacking(self) -> set[str]:
        """The operations, such as a store's `remove`, that the implementation lacks."""
        return {name for known in self._supported.values() for name in known if not known[name]}

    def trials(
        self, cases: Iterator[Case], state: Callable[[], str]
    ) -> Iterator[tuple[Case, Trial | None]]:
        """The trial of each case, lazily. `state` gives the words to show before its name."""
        while batch := list(islice(cases, _AHEAD if self._executor else 1)):
            attempt = partial(_tried_as_supported, self.subject, self._supported.copy())
            outcomes = results(attempt, batch, self._executor, None)
            for case in batch:
                self.show(state(), case)
                yield case, self._noted(next(outcomes))

    def probe(self, case: Case) -> Trial | None:
        """The trial of a case. It is cached, since a diagnosis judges it under several claims."""
        if (question := replace(case, claim=Claim())) not in self._probed:
            outcome = _tried_as_supported(self.subject, self._supported, case)
            self._probed[question] = self._noted(outcome)
        trial = self._probed[question]
        return trial and trial._replace(case=replace(trial.case, claim=case.claim))

    def _noted(self, outcome: _Outcome) -> Trial | None:
        trial, supported = outcome
        self._supported |= supported
        self.calls += 1
        return trial

    def shrinking(self, case: Case, afresh: bool = False) -> Trial | None:
        """The trial of a case that the shrinker proposes."""
        self.show(f"trying {case.extent()} of", case)
        return tried(self.subject, case, afresh)

    def show(self, state: str, case: Case) -> None:
        """Note that this case is about to run."""
        self.running = case.name
        self.show_status(f"{state} {case.name}")

    def show_status(self, text: str) -> None:
        """Replace the last line of a terminal. Elsewhere, nothing is shown."""
        if self._shows_status:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


def _tried_as_supported(
    subject: Subject, supported: Mapping[Metric, dict[str, bool]], case: Case
) -> _Outcome:
    known = dict(supported.get(case.metric, {}))
    _, trial = as_supported(case, partial(tried, subject), known)
    return trial, {case.metric: known}
