"""Whether other options, or one usual mistake, explain an implementation's failures.

A few points can fit other terms by chance, and less precise arithmetic would hide many a real
bug. So a diagnosis must also hold on the probes: a few small cases that show every convention.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from refknn.testing.checks.check import Change
from refknn.testing.checks.diagnoses import (
    Diagnosis,
    changed,
    closest_fit,
    options_of,
    verdict_with,
)
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.run.options import size_of
from refknn.testing.run.trials import Trial, examined
from refknn.testing.tasks.case import Case

_PROBES = "uniform", "grid", "own-queries", "offset", "close-calls", "tiny", "huge"
_LEAST_PROBES = 3
_LESS_PRECISE = {"dtype", "formula"}
_CHANGE_THE_DATA = _LESS_PRECISE | {"quantized", "min_recall"}
_ROUNDS = 3  # of diagnosis, each of which may add options that the cases before did not show


def probes(drafts: Sequence[Draft], plan: Plan) -> list[Draft]:
    """A small draft of each of those recipes for the first metric, or else any small ones."""
    own = sorted((draft for draft in drafts if draft.metric == plan.metrics[0]), key=size_of)
    # With one point or k = 1, too many conventions give the same answer.
    own.sort(key=lambda draft: draft.shape.k == 1 or draft.shape.points < 5)
    first = {draft.recipe.name: draft for draft in reversed(own)}
    found = [first[name] for name in _PROBES if name in first]
    others = [draft for draft in own[:_LEAST_PROBES] if draft not in found]
    return found if len(found) >= _LEAST_PROBES else found + others


def diagnosis_of(
    failing: Sequence[Trial], plan: Plan, trial_of: Callable[[Case], Trial | None]
) -> Diagnosis:
    """The changes that explain the last of these failures, half of them all, and the probes."""
    trial = failing[-1]
    task, plan = type(trial.case), replace(plan, metrics=(trial.case.metric,), round=0)

    def probed(diagnosis: Diagnosis) -> list[Trial]:
        claims = {k: v for k, v in options_of(diagnosis).items() if k in _CHANGE_THE_DATA}
        other = replace(plan, claim=replace(plan.claim, **claims))
        drafts = probes(task.drafts(other), other)
        return list(filter(None, (trial_of(task.made(draft, other)) for draft in drafts)))

    diagnosis: Diagnosis = ()
    for _ in range(_ROUNDS):
        if not (more := _more_changes(trial, diagnosis)):
            break
        diagnosis = (
            *(c for c in diagnosis if c.options.keys().isdisjoint(options_of(more))),
            *more,
        )
        trials = probed(diagnosis)
        if not (unexplained := [each for each in trials if _fails(each, diagnosis)]):
            break
        trial = unexplained[0]
    if not diagnosis or 2 * sum(_fails(each, diagnosis) for each in failing) > len(failing):
        return ()
    if any(change.undo or change.options.keys() - _LESS_PRECISE for change in diagnosis):
        return diagnosis if 2 * len(unexplained) <= len(trials) else ()
    # Code that is right in the stated type on every probe does compute in that type.
    if "dtype" in options_of(diagnosis) and not any(_fails(each, ()) for each in probed(())):
        return ()
    return () if unexplained else diagnosis


def _more_changes(trial: Trial, diagnosis: Diagnosis) -> Diagnosis:
    if trial.answer is None:
        return ()
    check = changed(examined(trial.case, trial.answer), diagnosis)
    more, verdict = closest_fit(check, check.report())
    return more if verdict == "pass" else ()


def _fails(trial: Trial, diagnosis: Diagnosis) -> bool:
    if trial.answer is None:
        return True
    if "min_recall" in options_of(diagnosis):  # which no single case is held to
        diagnosis = (*diagnosis, Change("", {"min_recall": 0}))
    return verdict_with(examined(trial.case, trial.answer), diagnosis) == "fail"
