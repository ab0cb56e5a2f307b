"""Running cases on an implementation until there is a verdict."""

import math
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice

from refknn.inputs.errors import InvalidValue, Message, Option
from refknn.metrics import METRICS
from refknn.search.executors import Executor, Progress, results
from refknn.testing.checks.recall import SearchRecall, low_kinds, pooled, shortfalls
from refknn.testing.claims import Claim
from refknn.testing.generators.plan import Plan
from refknn.testing.run.diagnosis import probes
from refknn.testing.run.evidence import Seen, declined, doubt, listed
from refknn.testing.run.failures import Fault
from refknn.testing.run.options import size_of
from refknn.testing.run.trials import Trial, tried, tried_as_supported
from refknn.testing.run.verdicts import Conformance
from refknn.testing.subjects import Subject
from refknn.testing.tasks.case import Case

# After a failure, more cases are run to find other kinds: for this much work, or this long.
_MORE_WORK, _WORK_PER_CASE, _MORE_SECONDS = 8_000_000, 10_000, 1
_CALLS_FOR_A_WRONG_CLAIM = 36  # in all, since each may be slow, and the user need only state more
_AHEAD = 64  # cases that an executor is given at a time


class Run:
    """The results so far. Evidence is weighed on the first round; later ones add only names."""

    def __init__(
        self, subject: Subject, plan: Plan, executor: Executor | None, progress: Progress | None
    ) -> None:
        self._subject, self._plan, self._executor, self._progress = (
            subject,
            plan,
            executor,
            progress,
        )
        self._shows_status = progress is None and sys.stderr is not None and sys.stderr.isatty()
        self._verdicts: dict[str, str] = {}  # by name
        self._seen: dict[str, list[Seen]] = defaultdict(list)  # by verdict
        self._faults: dict[str, Fault] = {}  # by kind
        self._supported: dict[str, dict[str, bool]] = defaultdict(dict)  # by metric, then operation
        self._recalls: dict[str, list[SearchRecall]] = {}  # by name
        self._worst: dict[str, tuple[float, Trial, SearchRecall]] = {}  # by kind of search
        self._probed: dict[Case, Trial | None] = {}
        self._calls, self._running, self._a_skipped_case = 0, "", list[Case]()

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
        work, is_probing = 0, True
        for done, (case, trial) in enumerate(self._trials(iter(cases), first, len(names)), 1):
            self._note(case, trial, plan)
            if self._progress:
                self._progress(done, len(names))
            if trial and trial.kind:
                deadline = min(deadline, time.monotonic() + _MORE_SECONDS)
                if trial.kind == "hang":
                    break
                if done <= first and is_probing:
                    fault, is_probing = self._faults[trial.kind], False
                    fault.diagnose(self._probe)
                    if fault.diagnosis:
                        break
            work += case.shape.work + _WORK_PER_CASE if self._faults else 0
            if work > _MORE_WORK or time.monotonic() > deadline:
                break
        if not self._faults:  # the time for fresh rounds is up
            self._verdicts = {name: v for name, v in self._verdicts.items() if v != "not run"}

    def _trials(
        self, cases: Iterator[Case], first: int, total: int
    ) -> Iterator[tuple[Case, Trial | None]]:
        for done, case in enumerate(islice(cases, first if self._executor else None)):
            self._show(f"{done} of {total} done, running", case)
            yield case, self._probe(case) if done < first else self._trial(case)
        done = first
        while batch := list(islice(cases, _AHEAD)):
            ask = partial(_tried_elsewhere, self._subject, dict(self._supported))
            outcomes = results(ask, batch, self._executor, None)
            for case in batch:
                self._show(f"{(done := done + 1) - 1} of {total} done, waiting for", case)
                trial, supported = next(outcomes)
                self._supported[str(case.metric)] |= supported
                yield case, trial

    def _trial(self, case: Case) -> Trial | None:
        self._calls += 1
        metric = str(case.metric)
        trial, self._supported[metric] = tried_as_supported(
            self._subject, self._supported[metric], case
        )
        return trial

    def _probe(self, case: Case) -> Trial | None:
        """The trial of a probe. A diagnosis needs it again, under other claims."""
        if (question := replace(case, claim=Claim())) not in self._probed:
            self._probed[question] = self._trial(case)
        trial = self._probed[question]
        return trial and trial._replace(case=replace(trial.case, claim=case.claim))

    def _shrinking(self, case: Case, afresh: bool = False) -> Trial | None:
        self._show(f"shrunk to {case.extent()}, from", case)
        return tried(self._subject, case, afresh)

    def _note(self, case: Case, trial: Trial | None, plan: Plan) -> None:
        verdict: str = trial.report.verdict if trial else "skip"
        if not trial:
            self._a_skipped_case = self._a_skipped_case or [case]
        elif kind := trial.kind:
            self._faults.setdefault(kind, Fault(plan, lambda each: each.kind == kind)).add(trial)
        elif trial.recalls:
            # A miss that rounding could explain says nothing about the index.
            searches = [search for search in trial.recalls if not search.excused]
            verdict = verdict if len(searches) == len(trial.recalls) else "inconclusive"
            self._recalls[case.name] = searches
            for search in searches:
                for name in ["", *search.kinds] if search.hits < search.places else ():
                    if (share := search.hits / search.places) < self._worst.get(name, [1])[0]:
                        self._worst[name] = share, trial, search
        self._verdicts[case.name] = verdict
        if plan.round == self._plan.round:
            self._seen[verdict].append(Seen.of(case))

    def finish(self) -> None:
        """Judge the recall. Then shrink and diagnose each kind of failure."""
        if not self._faults and (fault := self._low_recall()):
            self._faults["recall"] = fault
        for fault in self._faults.values():
            if fault.diagnosis:
                fault.shrink(self._shrinking, _CALLS_FOR_A_WRONG_CLAIM - self._calls)
            else:
                fault.shrink(self._shrinking)
                if not fault.findings:
                    fault.diagnose(self._probe)

    def _searches(self) -> list[SearchRecall]:
        return [search for searches in self._recalls.values() for search in searches]

    def _low_recall(self) -> Fault | None:
        """The fault, if recall is too low. Its example is the worst search of the worst kind."""
        least = self._plan.claim.min_recall
        if not (least and (findings := list(shortfalls(self._searches(), least)))):
            return None
        kind = next(iter(low_kinds(self._searches(), least)), "")
        _, trial, example = self._worst[kind]

        def misses(search: SearchRecall) -> bool:
            return search.hits + search.excused < least * search.places

        # It may shrink out of its class of size, but must keep its sort of filter.
        def shows(trial: Trial) -> bool:
            return not trial.kind and any(
                s.traits[:1] == example.traits[:1] and misses(s) for s in trial.recalls
            )

        fault = Fault(self._plan, shows, trials=[trial], findings=findings)
        for name, searches in self._recalls.items():
            if any(misses(search) and kind in ["", *search.kinds] for search in searches):
                fault.names.append(name)
                self._verdicts[name] = "fail"
        return fault

    def _advice(self) -> Message | None:
        """Why the run is inconclusive, if it is."""
        passed, skipped, imprecise = (self._seen[each] for each in ("pass", "skip", "inconclusive"))
        if passed or imprecise:
            return doubt(self._plan.claim, passed, skipped, imprecise)
        for case in self._a_skipped_case:
            for name, metric in METRICS.items():
                with suppress(InvalidValue):  # the claim has no meaning for this metric
                    if self._trial(replace(case, p=metric.argument)):
                        return Message("It does answer with ", Option("metric", name), ".")
        usual = map(Option, ["task", "p", "storage", "dimension", "min_dimension"])
        return Message("To say which cases it takes, state some of ", listed(usual, ", "), ".")

    def verdict(self, is_interrupted: bool = False) -> Conformance:
        """The verdict on what has been run."""
        passing = {str(seen.metric) for seen in self._seen["pass"]}
        failures = [fault.failure(self._subject.name, passing) for fault in self._faults.values()]
        failures.sort(key=lambda failure: (failure.case.shape.points, -len(failure.failed)))
        answered = self._seen["pass"] + self._seen["inconclusive"] + self._seen["fail"]
        lacking = {name for each in self._supported.values() for name in each if not each[name]}
        left_out = sorted(lacking.union(map(str, declined(self._seen["skip"], answered))))
        if is_interrupted:
            advice: Message | None = Message(f"It was interrupted while running {self._running}.")
        else:
            advice = None if failures else self._advice()
        passed, too_fine, skipped, not_run = (
            [name for name, verdict in self._verdicts.items() if verdict == wanted]
            for wanted in ("pass", "inconclusive", "skip", "not run")
        )
        searches = self._searches()
        recall = pooled(searches, range(len(searches))) if searches else None
        return Conformance(failures, passed, too_fine, skipped, not_run, left_out, advice, recall)

    def _show(self, state: str, case: Case) -> None:
        self._running = f"the case {case.name}"
        self.show_status(f"{state} {case.name}")

    def show_status(self, text: str) -> None:
        """Replace the last line of a terminal. Elsewhere, nothing is shown."""
        if self._shows_status:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


def _tried_elsewhere(
    subject: Subject, supported: dict[str, dict[str, bool]], case: Case
) -> tuple[Trial | None, dict[str, bool]]:
    return tried_as_supported(subject, supported.get(str(case.metric), {}), case)
