"""A case's right answer, and every other that its claim allows, for suites that have no Python."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from refknn.learn.knn import KNeighborsClassifier
from refknn.search.batches import Batch
from refknn.search.neighbors import Neighbor
from refknn.testing.case import Case
from refknn.testing.checks.judge import Judge, Measure, Truth, true_nearest
from refknn.testing.checks.radius import in_ball, radius_span

Key = dict[str, list[Any]]  # each list has an item for each query


def answer_key(case: Case) -> Key:
    """The answer, in the claim's conventions."""
    judge = Judge(Batch(case.point_rows, case.query_rows, case.p), case.claim)
    if case.task == "radius":
        return _radius_key(case, judge)
    truth = true_nearest(judge.batch, case.k, range(len(case.query_rows)))
    contenders = []
    for measures in judge.contenders(truth).values():
        threshold = sorted(map(Measure.latest, measures))[case.k - 1]
        contenders.append([m for m in measures if m.earliest() <= threshold])
    if case.task == "labels":
        return _labels_key(case, contenders)
    return _rows_key(judge, truth, contenders)


def _rows_key(judge: Judge, truth: Truth, allowed: list[list[Measure]]) -> Key:
    name, reported = judge.name, judge.as_reported
    return {
        "indices": [[name(index) for index, _ in row] for row in truth.values()],
        "distances": [[reported(distance) for _, distance in row] for row in truth.values()],
        "allowed": [
            [[name(m.index), *_reported_span(judge, m)] for m in measures] for measures in allowed
        ],
    }


def _reported_span(judge: Judge, measure: Measure) -> tuple[float, float]:
    if not judge.claim.squared:
        return max(measure.low, 0.0), measure.high
    floats, low, high = judge.claim.floats, *map(judge.as_reported, (measure.low, measure.high))
    share = 4 * floats.unit  # squaring rounds, both there and here
    return low - abs(low) * share - floats.tiniest, high + high * share + floats.tiniest


def _radius_key(case: Case, judge: Judge) -> Key:
    numbers = range(len(case.query_rows))
    low, high = radius_span(judge, case.radius)
    closed = judge.batch.within(dict.fromkeys(numbers, case.radius))
    truth = {n: in_ball(row, case.radius, case.claim) for n, row in closed.items()}
    near = judge.contenders({n: [Neighbor(0, high)] for n in numbers})  # as if the k-th were there
    right = [{judge.name(index) for index, _ in row} for row in truth.values()]
    doubts = [(n, judge.name(m.index)) for n in numbers for m in near[n] if m.high >= low]
    optional = _excused(case, doubts, [list(right[n] ^ {index}) for n, index in doubts])
    either = [right[n] | optional[n] for n in numbers]
    allowed = [[m for m in near[n] if judge.name(m.index) in either[n]] for n in numbers]
    required = [sorted(right[n] - optional[n]) for n in numbers]
    return {**_rows_key(judge, truth, allowed), "required": required}


def _labels_key(case: Case, contenders: list[list[Measure]]) -> Key:
    model = KNeighborsClassifier(case.k, p=case.p, weights=case.claim.weights)
    alike = [_alike(case, measures) for measures in contenders]
    doubts = [(n, label) for n, groups in enumerate(alike) for label in groups]
    excused = _excused(case, doubts, [label for _, label in doubts])
    return {
        "predictions": model.fit(case.point_rows, case.label_row).predict(case.query_rows),
        "allowed": [
            sorted(label for first in firsts for label in groups[first])
            for groups, firsts in zip(alike, excused)
        ],
    }


def _alike(case: Case, contenders: list[Measure]) -> dict[int, list[int]]:
    """The labels, in groups whose voters lie at the same places, each under its first."""
    places, groups = defaultdict(list), defaultdict(list)
    for measure in contenders:
        places[case.label_row[measure.index]].append(case.point_rows[measure.index])
    for label, points in places.items():
        groups[tuple(points)].append(label)
    return {labels[0]: labels for labels in groups.values()}


def _excused(case: Case, doubts: list[tuple[int, int]], answers: list[Any]) -> list[set[int]]:
    """For each query, the values of those (query, value) doubts whose answer does not fail."""
    trial = replace(case, query_rows=tuple(case.query_rows[n] for n, _ in doubts))
    failed = {finding.query for finding in trial.judge(answers).findings if finding.is_failure}
    excused: list[set[int]] = [set() for _ in case.query_rows]
    for place, (number, value) in enumerate(doubts):
        if place not in failed:
            excused[number].add(value)
    return excused
