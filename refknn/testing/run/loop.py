"""Running cases on an implementation until there is a verdict."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.metrics import METRICS
from refknn.search.executors import Progress
from refknn.testing.checks.recall import pooled
from refknn.testing.generators.plan import Plan
from refknn.testing.run.diagnosis import probes
from refknn.testing.run.evidence import Seen, declined, doubt, listed
from refknn.testing.run.failures import Fault
from refknn.testing.run.options import size_of
from refknn.testing.run.recall import RunRecall
from refknn.testing.run.trials import Examiner, Trial
from refknn.testing.run.verdicts import Conformance
from refknn.testing.tasks.case import Case

# After a failure, more cases are run to find other kinds: for this much work, or this long.
_MORE_WORK, _WORK_PER_CASE, _MORE_SECONDS = 8_000_000, 10_000, 1
_CALLS_FOR_A_WRONG_CLAIM = 36  # in all, since each may be slow, and the user need only state more


class Run:
    """The results so far. Evidence is weighed on the first round; later ones add only names."""

    def __init__(self, examiner: Examiner, plan: Plan, progress: Progress | None) -> None:
        self._examiner, self._plan, self._progress = examiner, plan, progress
        self._verdicts: dict[str, str] = {}  # by name
        self._seen: dict[str, list[Seen]] = defaultdict(list)  # by verdict
        self._faults: dict[str, Fault] = {}  # by kind
        self._recall = RunRecall()
        self._first_skipped: Case | None = None

    def suite(self, task: type[Case], seconds: float) -> None:
        """Run the plan's cases, and then fresh rounds for this long."""
        plan = self._plan
        self._round(task, plan)
        # Only the first metric gets all the large cases. If it is declined, another must get them.
        passing = {seen.metric for seen in self._seen["pass"]}
        if passing and not self._faults:
            plan = replace(plan, metrics=tuple(m for m in plan.metrics if m in passing))
            if plan.metrics != self._plan.metrics:
                self._round(task, plan)
        deadline = time.monotonic() + (seconds if seconds and not self._advice() else 0)
        for number in count(plan.round + 1):
            if self._faults or time.monotonic() >= deadline:
                break
            self._round(task, replace(plan, round=number), deadline)

    def _round(self, task: type[Case], plan: Plan, deadline: float = math.inf) -> None:
        drafts = sorted((d for d in task.drafts(plan) if d.name not in self._verdicts), key=size_of)
        first = [] if self._verdicts else probes(drafts, plan)
        names = [draft.name for draft in drafts]
        drafts = first + [draft for draft in drafts if not any(draft is probe for probe in first)]
        self.add(names, (task.made(draft, plan) for draft in drafts), plan, len(first), deadline)

    def add(
        self,
        names: Sequence[str],
        cases: Iterable[Case],
        plan: Plan,
        first: int = 0,
        deadline: float = math.inf,
    ) -> None:
        """Run these cases until the deadline, or soon after a failure. The `first` are probes."""
        self._verdicts |= dict.fromkeys(names, "not run")
        trials, work = self._examiner.trials(iter(cases), first, len(names)), 0
        for done, (case, trial) in enumerate(trials, 1):
            is_first_failure = not self._faults
            self._note(case, trial, plan)
            if self._progress:
                self._progress(done, len(names))
            if trial and trial.kind:
                fault, deadline = (
                    self._faults[trial.kind],
                    min(deadline, time.monotonic() + _MORE_SECONDS),
                )
                if is_first_failure and done <= first:
                    fault.diagnose(self._examiner.probe)
                if fault.diagnosis or trial.kind == "hang":
                    break
            if self._faults:
                work += case.shape.work + _WORK_PER_CASE
            if work > _MORE_WORK or time.monotonic() > deadline:
                break
        if not self._faults:  # any that are left belong to a round whose time is up
            self._verdicts = {name: v for name, v in self._verdicts.items() if v != "not run"}

    def _note(self, case: Case, trial: Trial | None, plan: Plan) -> None:
        verdict: str = trial.report.verdict if trial else "skip"
        if not trial:
            self._first_skipped = self._first_skipped or case
        elif kind := trial.kind:
            self._faults.setdefault(kind, Fault(plan, lambda each: each.kind == kind)).add(trial)
        elif trial.recalls:
            self._recall.add(trial)
            if any(search.excused for search in trial.recalls):
                verdict = "inconclusive"
        self._verdicts[case.name] = verdict
        if plan.round == self._plan.round:
            self._seen[verdict].append(Seen.of(case))

    def finish(self) -> None:
        """Judge the recall. Then shrink and diagnose each kind of failure."""
        if not self._faults and (fault := self._recall.fault(self._plan)):
            self._faults["recall"] = fault
            self._verdicts |= dict.fromkeys(fault.names, "fail")
        examiner = self._examiner
        for fault in self._faults.values():
            calls = _CALLS_FOR_A_WRONG_CLAIM - examiner.calls if fault.diagnosis else math.inf
            fault.shrink(examiner.shrinking, calls)
            if not (fault.diagnosis or fault.findings):
                fault.diagnose(examiner.probe)

    def _advice(self) -> Message | None:
        """Why the run is inconclusive, if it is."""
        passed, skipped, imprecise = (self._seen[each] for each in ("pass", "skip", "inconclusive"))
        if passed or imprecise:
            return doubt(self._plan.claim, passed, skipped, imprecise)
        for name, metric in METRICS.items():
            with suppress(InvalidValue):  # the claim has no meaning for this metric
                case = self._first_skipped
                if case and self._examiner.probe(replace(case, p=metric.argument)):
                    return Message("It does answer with ", Option("metric", name), ".")
        usual = map(Option, ["task", "p", "storage", "dimension", "min_dimension"])
        return Message("To say which cases it takes, state some of ", listed(usual, ", "), ".")

    def verdict(self, is_interrupted: bool = False) -> Conformance:
        """The verdict on what has been run."""
        passing = {str(seen.metric) for seen in self._seen["pass"]}
        failures = [
            fault.failure(self._examiner.subject.name, passing) for fault in self._faults.values()
        ]
        failures.sort(key=lambda failure: (failure.case.shape.points, -len(failure.failed)))
        answered = self._seen["pass"] + self._seen["inconclusive"] + self._seen["fail"]
        lacking = self._examiner.lacking()
        left_out = sorted(lacking.union(map(str, declined(self._seen["skip"], answered))))
        if is_interrupted:
            case = self._examiner.running
            advice: Message | None = Message(f"It was interrupted while running the case {case}.")
        else:
            advice = None if failures else self._advice()
        passed, too_fine, skipped, not_run = (
            [name for name, verdict in self._verdicts.items() if verdict == wanted]
            for wanted in ("pass", "inconclusive", "skip", "not run")
        )
        searches = self._recall.searches()
        recall = pooled(searches, range(len(searches))) if searches else None
        return Conformance(failures, passed, too_fine, skipped, not_run, left_out, advice, recall)
