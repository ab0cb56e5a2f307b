"""A second opinion on a failure, in plain fractions, with none of refknn's arithmetic."""

import math
from fractions import Fraction
from itertools import pairwise

DIGITS = {"float32": 24, "float64": 53}
TASKS, SCORES = ("neighbors", "radius", "store"), ("distance", "1-dot")


def exact(x, y, p):
    """The distance, or for a whole p its p-th power. None stands for a cosine of 0/0."""
    x, y = list(map(Fraction, x)), list(map(Fraction, y))
    if isinstance(p, int):
        return sum(abs(a - b) ** p for a, b in zip(x, y))
    dot = sum(a * b for a, b in zip(x, y))
    if p == "dot":
        return -dot
    if not (squares := sum(a * a for a in x) * sum(b * b for b in y)):
        return None
    cosine = Fraction(math.isqrt(int(dot * dot / squares * 4**200)), 2**200)  # to 200 bits
    return 1 - cosine if dot > 0 else 1 + cosine


def as_exact(score, case):
    """A reported number, in the form that `exact` gives."""
    if isinstance(case.p, int):
        return Fraction(score) ** (1 if case.claim.squared else case.p)
    return Fraction(score) - (case.claim.score == "1-dot")


def searches(case):
    """For each search: the points that it may return, by id; the query; and k, if it has one."""
    given = case.arguments()
    for query in given.get("queries", []):
        yield dict(enumerate(given["points"])), query, given.get("k")
    live = {}
    for step in given.get("steps", []):
        if step["method"] in ("add", "upsert"):
            live.update(zip(step["ids"], step["points"]))
        elif step["method"] == "remove":
            for id_ in step["ids"]:
                del live[id_]
        elif step["method"] == "search":
            allowed = live.keys() & (live if step["among"] is None else step["among"])
            yield {id_: live[id_] for id_ in sorted(allowed)}, step["query"], step["k"]


def right_row(case, true, k):
    """The ids of the k nearest, or of those strictly inside the radius. Ties go by id."""
    values = {id_: 1 if value is None else value for id_, value in true.items()}
    order = sorted(values, key=values.get)
    return order[:k] if k else [id_ for id_ in order if values[id_] < as_exact(case.radius, case)]


def is_wrong(case, true, k, ids, scores):
    """Whether a row breaks a rule, by more than one rounding if it is about a distance."""

    def exceeds(a, b):
        scale = 1 if case.p == "cosine" else max(abs(a), abs(b))
        return a - b > Fraction(scale, 2 ** DIGITS[case.claim.dtype])

    if len(set(ids) & true.keys()) < len(ids):
        return True
    numbers = [math.inf if score is None or math.isnan(score) else score for score in scores]
    for id_, number in zip(ids, numbers):
        if true[id_] is not None:
            if math.isinf(number):
                return True
            if exceeds(*sorted([true[id_], as_exact(number, case)], reverse=True)):
                return True
    left = [value for id_, value in true.items() if id_ not in ids and value is not None]
    if k is None:
        radius = as_exact(case.radius, case)
        is_too_far = any(exceeds(true[id_], radius) for id_ in ids if true[id_] is not None)
        return is_too_far or any(exceeds(radius, value) for value in left)
    found = [true[id_] for id_ in ids if true[id_] is not None]
    if numbers != sorted(numbers) or any(exceeds(a, b) for a, b in pairwise(found)):
        return True
    if case.claim.min_recall or not left:
        return False
    is_short = len(ids) < k or math.inf in numbers
    return is_short or any(exceeds(value, min(left)) for value in found)


def confirmed(case, answer, errors=()):
    """What is wrong with the answer, in words, or None.

    It covers the tasks, metrics and scores in which faults are known, and confirms no other. An
    exception counts only if it has one of these messages, since the adapter may be to blame.
    """
    if isinstance(answer, Exception):
        return next((f"raises `{error}`" for error in errors if error in answer.args[-1]), None)
    is_covered = isinstance(case.p, int) or case.p in ("cosine", "dot")
    if case.task not in TASKS or case.claim.score not in SCORES or not is_covered:
        return None
    for number, (points, query, k) in enumerate(searches(case)):
        ids = [int(id_) for id_ in answer[0][number]]
        scores = [] if answer[1] is None else answer[1][number]
        scores = [None if score is None else float(score) for score in scores]
        true = {id_: exact(point, query, case.p) for id_, point in points.items()}
        if is_wrong(case, true, k, ids, scores):
            right = right_row(case, true, k)
            return (
                f"reports the distances {scores}" if ids == right else f"returns {ids}, not {right}"
            )
    return None
