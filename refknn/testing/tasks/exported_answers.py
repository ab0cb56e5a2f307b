"""What the tasks' exported answers share: the points that a claim allows in a row."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from refknn.search.batches import Batch
from refknn.testing.checks.judge import Judge, Measure, Truth, true_nearest
from refknn.testing.tasks.calls import Call


def judge_of(case: Call) -> Judge:
    """What measures the case's points."""
    return Judge(Batch(case.point_rows, case.query_rows, case.p), case.claim)


def nearest_and_allowed(judge: Judge, k: int) -> tuple[Truth, list[list[Measure]]]:
    """For each query, its k nearest points and every point that may be returned in their place."""
    truth = true_nearest(judge.batch, k, range(len(judge.batch.queries)))
    allowed = []
    for measures in judge.contenders(truth).values():
        threshold = sorted(map(Measure.latest, measures))[k - 1]
        allowed.append([m for m in measures if m.earliest() <= threshold])
    return truth, allowed


def rows_key(judge: Judge, truth: Truth, allowed: Iterable[list[Measure]]) -> dict[str, Any]:
    """The right rows and the allowed points, in the claim's conventions."""
    name, reported, span = judge.name, judge.as_reported, judge.tolerance.form.reported_span
    return {
        "indices": [[name(index) for index, _ in row] for row in truth.values()],
        "distances": [[reported(distance) for _, distance in row] for row in truth.values()],
        "allowed": [
            [[name(m.index), *span(m.low, m.high, judge.claim.floats)] for m in measures]
            for measures in allowed
        ],
    }


def excused(case: Call, doubts: list[tuple[int, int]], answers: list[Any]) -> list[set[int]]:
    """For each query, the values of those (query, value) doubts whose answer does not fail."""
    trial = replace(case, query_rows=tuple(case.query_rows[n] for n, _ in doubts))
    failed = {finding.query for finding in trial.judge(answers).findings if finding.is_failure}
    passing: list[set[int]] = [set() for _ in case.query_rows]
    for place, (number, value) in enumerate(doubts):
        if place not in failed:
            passing[number].add(value)
    return passing
