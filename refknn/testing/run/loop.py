"""Running cases on an implementation until there is a verdict."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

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
# Calls may be slow, so shrinking stops at this total if the user only needs to change an option.
_CALLS_FOR_A_WRONG_CLAIM = 36


class Run:
    """A run in progress. Only its first round decides whether enough cases were judged."""

    def __init__(self, examiner: Examiner, plan: Plan, progress: Progress | None) -> None:
        self._examiner, self._plan, self._progress = examiner, plan, progress
        self._verdicts: dict[str, str] = {}  # by name
        self._seen: dict[str, list[Seen]] = defaultdict(list)  # by verdict
        self._faults: dict[str, Fault] = {}  # by kind
        self._recall = RunRecall()
        self._first_skipped: Case | None = None
        self._done = self._total = self._work_since_failure = 0
        self._deadline = math.inf

    def suite(self, task: type[Case], seconds: float) -> None:
        """Run the plan's cases, and then fresh rounds for this long."""
        plan = self._plan
        self._round(task, plan)
        # Only the first metric gets all the large cases. If it is skipped, another must get them.
        passing = {seen.metric for seen in self._seen["pass"]}
        if passing and not self._faults:
            plan = replace(plan, metrics=tuple(m for m in plan.metrics if m in passing))
            if plan.metrics != self._plan.metrics:
                self._round(task, plan)
        if seconds and not (self._faults or self._advice()):
            self._deadline, number = time.monotonic() + seconds, plan.round
            while not (self._faults or self._is_over()):
                self._round(task, replace(plan, round=(number := number + 1)))

    def _round(self, task: type[Case], plan: Plan) -> None:
        drafts = sorted((d for d in task.drafts(plan) if d.name not in self._verdicts), key=size_of)
        is_first_round = not self._verdicts
        self._expect(draft.name for draft in drafts)
        for metric in plan.metrics if is_first_round else ():
            if self._probe([task.made(draft, plan) for draft in probes(drafts, metric)], plan):
                break
        rest = [draft for draft in drafts if self._verdicts[draft.name] == "not run"]
        self._run((task.made(draft, plan) for draft in rest), plan)

    def _probe(self, cases: list[Case], plan: Plan) -> bool:
        """Run these until one fails, and diagnose that at once. Say whether any was answered."""
        for number, case in enumerate(cases):
            self._examiner.show(self._state(), case)
            self._note(case, trial := self._examiner.probe(case), plan)
            if not trial:
                return number > 0
            if trial.kind:
                self._faults[trial.kind].diagnose(self._examiner.probe)
                break
        return True

    def replay(self, cases: Sequence[Case]) -> None:
        """Run these cases in place of the plan's."""
        self._expect(case.name for case in cases)
        self._run(iter(cases), self._plan)

    def _expect(self, names: Iterable[str]) -> None:
        expected = dict.fromkeys(names, "not run")
        self._verdicts |= expected
        self._done, self._total = 0, len(expected)

    def _state(self) -> str:
        return f"{self._done} of {self._total} done, running"

    def _run(self, cases: Iterator[Case], plan: Plan) -> None:
        trials = self._examiner.trials(cases, self._state)
        while not self._is_over() and (pair := next(trials, None)):
            self._note(*pair, plan)
        if not self._faults:  # then cases are left only because `seconds` ran out; forget them
            self._verdicts = {name: v for name, v in self._verdicts.items() if v != "not run"}

    def _is_over(self) -> bool:
        if "hang" in self._faults or any(fault.diagnosis for fault in self._faults.values()):
            return True
        return self._work_since_failure > _MORE_WORK or time.monotonic() > self._deadline

    def _note(self, case: Case, trial: Trial | None, plan: Plan) -> None:
        verdict: str = trial.report.verdict if trial else "skip"
        if not trial:
            self._first_skipped = self._first_skipped or case
        elif kind := trial.kind:
            self._faults.setdefault(kind, Fault(plan, lambda each: each.kind == kind)).add(trial)
            self._deadline = min(self._deadline, time.monotonic() + _MORE_SECONDS)
        elif trial.recalls:
            self._recall.add(trial)
            if any(search.excused for search in trial.recalls):
                verdict = "inconclusive"
        self._verdicts[case.name] = verdict
        if plan.round == self._plan.round:
            self._seen[verdict].append(Seen.of(case))
        if self._faults:
            self._work_since_failure += case.shape.work + _WORK_PER_CASE
        self._done += 1
        if self._progress:
            self._progress(self._done, self._total)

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
        searches = self._recall.every_search if advice else self._recall.searches()
        recall = pooled(searches, range(len(searches))) if searches else None
        return Conformance(failures, passed, too_fine, skipped, not_run, left_out, advice, recall)
