"""What these tests share."""

import os
from functools import cache, lru_cache

from refknn import testing
from refknn.testing.run.cases import planned, size_of
from refknn.testing.run.trials import outcome

IS_LONG = os.environ.get("REFKNN_PROFILE") == "long"


@lru_cache(maxsize=4)  # a whole suite is large
def suite(**options):
    """The cases, made once."""
    return testing.cases(**options)


@cache
def drafts(**options):
    """The task, the plan, and what the cases would be made from."""
    task, plan = planned(options)
    return task, plan, plan.drafts(task.more_queries)


@lru_cache(maxsize=32)
def cases_of(recipe, **options):
    """The cases of the recipes whose names start so, without the cost of making the rest."""
    task, plan, every = drafts(**options)
    inputs = (plan.input(draft) for draft in every if draft.name.startswith(recipe))
    return sorted((task.made(given, plan) for given in inputs), key=size_of)


def first_failing(function, recipe, **options):
    """The first case of these recipes that the function fails, or None."""
    cases = cases_of(recipe, **options)
    return next((case for case in cases if outcome(function, case).verdict == "fail"), None)
