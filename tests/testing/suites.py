"""What these tests share."""

import os
from functools import cache, lru_cache

from refknn import testing
from refknn.testing.run.options import planned, size_of
from refknn.testing.run.trials import tried
from refknn.testing.subjects import InProcess, Subject

IS_LONG = os.environ.get("REFKNN_PROFILE") == "long"


@lru_cache(maxsize=4)  # a whole suite is large
def suite(**options):
    """The cases, made once."""
    return testing.cases(**options)


@cache
def drafts(**options):
    """The task, the plan, and what the cases would be made from."""
    task, plan = planned(options)
    return task, plan, task.drafts(plan)


@lru_cache(maxsize=32)
def cases_of(recipe, **options):
    """The cases of the recipes whose names start so, without the cost of making the rest."""
    task, plan, every = drafts(**options)
    return sorted((task.made(d, plan) for d in every if d.name.startswith(recipe)), key=size_of)


def outcome(function, case):
    """The report on the function's answer, with no diagnosis; or None if it skips the case."""
    trial = tried(function if isinstance(function, Subject) else InProcess(function), case)
    return trial and trial.report


def first_failing(function, recipe, **options):
    """The first case of these recipes that the function fails, or None."""
    cases = cases_of(recipe, **options)
    return next((case for case in cases if outcome(function, case).verdict == "fail"), None)
