"""Whether other options, or one usual mistake, explain an implementation's failures.

On a few points, other options can fit by chance, and assuming less precise arithmetic would hide
many real bugs. So a diagnosis must also hold on the *probes*: a few small cases on which different
conventions, such as squared and plain distances, give different answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from refknn.metrics import Metric
from refknn.testing.checks.check import Change
from refknn.testing.checks.diagnoses import (
    Diagnosis,
    changed,
    closest_fit,
    options_of,
    verdict_with,
)
from refknn.testing.claims import Claim
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.run.options import size_of
from refknn.testing.run.trials import Trial, examined
from refknn.testing.tasks.case import Case

_PROBES = "uniform", "grid", "own-queries", "close-calls", "near-ties", "offset", "tiny", "huge"
_LEAST_PROBES = 3
# These options allow more error. They also change the cases' values, so the probes are made again.
_LOOSENING = {"dtype", "storage", "formula", "quantized"}
_ROUNDS = 3  # of diagnosis; each may add options that only a later probe shows to be needed


def probes(drafts: Sequence[Draft], metric: Metric) -> list[Draft]:
    """A small draft of each recipe in `_PROBES`, and other small ones if those are too few."""
    own = sorted((draft for draft in drafts if draft.metric == metric), key=size_of)
    # With one point or k = 1, too many conventions give the same answer.
    own.sort(key=lambda draft: draft.shape.k == 1 or draft.shape.points < 5)
    first = {draft.recipe.name: draft for draft in reversed(own)}
    found = [first[name] for name in _PROBES if name in first]
    others = [draft for draft in own[:_LEAST_PROBES] if draft not in found]
    return found if len(found) >= _LEAST_PROBES else found + others


def diagnosis_of(
    trial: Trial, failing: Sequence[Trial], plan: Plan, trial_of: Callable[[Case], Trial | None]
) -> Diagnosis:
    """The changes that explain this failure, half of the others of its kind, and the probes."""
    task, plan = type(trial.case), replace(plan, metrics=(trial.case.metric,), round=0)

    def unexplained(diagnosis: Diagnosis) -> tuple[list[Trial], int]:
        """The probes that fail after these changes, and how many were answered."""
        claims = {name: x for name, x in options_of(diagnosis).items() if name in _LOOSENING}
        other = replace(plan, claim=replace(plan.claim, **claims))
        cases = (task.made(draft, other) for draft in probes(task.drafts(other), other.metrics[0]))
        trials = list(filter(None, map(trial_of, cases)))
        return [each for each in trials if fails(each, diagnosis)], len(trials)

    diagnosis: Diagnosis = ()
    for _ in range(_ROUNDS):
        if not (more := _more_changes(trial, diagnosis)):
            break
        outdated = (
            {*options_of(more), "storage"} if "quantized" in options_of(more) else options_of(more)
        )
        kept = [change for change in diagnosis if change.options.keys().isdisjoint(outdated)]
        diagnosis = (*kept, *(change for change in more if not _restores(change, plan.claim)))
        left, answered = unexplained(diagnosis)
        if not left:
            break
        trial = left[0]
    if not diagnosis or 2 * sum(fails(each, diagnosis) for each in failing) > len(failing):
        return ()
    options = options_of(diagnosis).keys()
    if options - _LOOSENING or any(change.undo for change in diagnosis):
        # A real bug may fail some probes too, but only ones that fail without the changes.
        is_borne_out = 2 * len(left) <= answered and all(fails(each, ()) for each in left)
        return diagnosis if is_borne_out else ()
    if left or options == {"formula"}:  # code may change formula on large input only
        return () if left else diagnosis
    # If the type is really narrower, some probe fails as claimed, by a distance if any are given.
    findings = [
        examined(x.case, x.answer).report().findings[0] for x in unexplained(())[0] if x.answer
    ]
    is_shown = any(f.kind == "distance" or "distances" not in f.returned for f in findings)
    return diagnosis if is_shown else ()


def _restores(change: Change, claim: Claim) -> bool:
    """Whether the change only takes back an earlier one, by stating what was claimed."""
    return not change.undo and all(vars(claim).get(name) == x for name, x in change.options.items())


def _more_changes(trial: Trial, diagnosis: Diagnosis) -> Diagnosis:
    if trial.answer is None:
        return ()
    check = changed(examined(trial.case, trial.answer), diagnosis)
    more, verdict = closest_fit(check, check.report())
    return more if verdict == "pass" else ()


def fails(trial: Trial, diagnosis: Diagnosis) -> bool:
    """Whether the trial fails even after these changes."""
    if trial.answer is None:
        return True
    return verdict_with(examined(trial.case, trial.answer), diagnosis) == "fail"
