"""Collecting the trials that failed in one way, and turning them into one reported failure."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from refknn.inputs.errors import InvalidValue
from refknn.testing.checks.diagnoses import Diagnosis, options_of, with_diagnosis
from refknn.testing.generators.plan import Plan
from refknn.testing.reports import Finding, Report
from refknn.testing.run.diagnosis import diagnosis_of, fails
from refknn.testing.run.options import size_of
from refknn.testing.run.shrinker import Shrinker, is_undefined
from refknn.testing.run.trials import Trial, examined
from refknn.testing.run.verdicts import Failure
from refknn.testing.tasks.case import Case

ENOUGH = 10  # failing cases that are kept, and that are needed to report a pattern
_QUICK_TO_DIAGNOSE = 100_000  # the most `Shape.work` in a case that a diagnosis uses


@dataclass
class Fault:
    """The cases that failed in one way, and the smallest that has been found to do so."""

    plan: Plan
    shows: Callable[[Trial], bool]  # whether a trial fails in this way
    names: list[str] = field(default_factory=list)
    metrics: set[str] = field(default_factory=set)
    trials: list[Trial] = field(default_factory=list)  # the first few, smallest first
    diagnosis: Diagnosis = ()
    findings: Sequence[Finding] = ()  # about the whole run, which no single case shows
    first: Trial | None = None  # the earliest that failed, which is often a probe
    smallest: Trial | None = None
    repeats: bool = True

    def add(self, trial: Trial) -> None:
        self.first = self.first or trial
        self.names.append(trial.case.name)
        self.metrics.add(str(trial.case.metric))
        self.trials = sorted([*self.trials, trial], key=lambda each: size_of(each.case))[:ENOUGH]

    @property
    def original(self) -> Trial:
        """The trial to shrink."""
        return min(self.trials, key=lambda trial: is_undefined(trial.case))

    def shrink(self, trial_of: Callable[..., Trial | None], calls: float = math.inf) -> None:
        """Find the smallest case, and whether it fails again, in a fresh process if any."""

        def finding_in(case: Case) -> Finding | None:
            if not ((trial := trial_of(case)) and self.shows(trial)):
                return None
            self.smallest = trial
            return self._report(trial).findings[-1 if self.findings else 0]

        start = self.original
        first = self._report(start).findings[-1 if self.findings else 0]
        again = trial_of(
            Shrinker(start.case, first, finding_in, self.plan, calls).shrunk(), afresh=True
        )
        self.repeats = again is not None and self.shows(again)
        self.smallest = again if self.repeats else self.smallest

    def _typical(self) -> list[Trial]:
        """The trials that are quick to diagnose. The last is the least likely to fit by chance."""
        return [trial for trial in self.trials if trial.case.shape.work <= _QUICK_TO_DIAGNOSE]

    def diagnose(self, trial_of: Callable[[Case], Trial | None]) -> None:
        """Look for other options, or a usual mistake, that explain it."""
        typical = self._typical()
        start = typical[-1] if typical else self.smallest or self.original
        with suppress(InvalidValue):  # the user's data may not fit a narrower type
            self.diagnosis = diagnosis_of(start, typical or self.trials[:2], self.plan, trial_of)

    def failure(self, function: str, passing_metrics: set[str]) -> Failure:
        """The failure to report. `function` is the name to call in the test to paste."""
        trial = self.smallest or self.original
        case, report = trial.case, self._report(trial)
        if self.diagnosis and not fails(trial, self.diagnosis):
            report = with_diagnosis(report, self.diagnosis)
            if "metric" in options_of(self.diagnosis) and not case.metric.is_lp:
                report = replace(report, changes={})  # the function was told which metric to use
        elif not self.findings:
            hints = map(_hint, filter(None, [trial, self.first, *self._typical()[-1:]]))
            report = replace(report, diagnosis=next(filter(None, hints), None))
        pattern = ""
        if len(self.names) >= ENOUGH and self.metrics and passing_metrics - self.metrics:
            pattern = f"It was seen only with {', '.join(sorted(self.metrics))}."
        code = case.as_code(function, report.findings[0])
        return Failure(case, report, self.original.case, self.names, code, self.repeats, pattern)

    def _report(self, trial: Trial) -> Report:
        """The trial's report. For low recall, it has the run's findings and then its worst miss."""
        if not self.findings or trial.answer is None:
            return trial.report
        shares = [search.hits / search.places if search.places else 1 for search in trial.recalls]
        worst = Finding("missed", "neighbours were missed", shares.index(min(shares)))
        if not trial.case.claim.quantized:
            exact = examined(trial.case, trial.answer).with_options({"min_recall": None})
            worst = next(iter(exact.findings([worst.query or 0])), worst)
        return replace(trial.report, findings=[*self.findings[:2], worst])


def _hint(trial: Trial) -> str | None:
    if trial.answer is None:
        return None
    return examined(trial.case, trial.answer).hint(trial.report.findings[0])
