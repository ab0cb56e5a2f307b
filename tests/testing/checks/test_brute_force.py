"""Each check against an enumeration that shares nothing with it."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product

from hypothesis import example, given, settings
from hypothesis import strategies as st

import refknn
from refknn.metrics import as_metric
from refknn.testing import check_labels, check_neighbors, check_radius, recall
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from tests import by_spec, oracle
from tests.generators import OTHER_METRICS, problems, spellings, vector_problems

FEWER = settings(max_examples=settings.default.max_examples // 2)
small = problems(st.sampled_from([1, 2, 2, 3, math.inf, 1.5]), max_points=4)


@st.composite
def grids(draw, values, count=6):
    point = st.lists(values, min_size=2, max_size=2)
    points = draw(st.lists(point, min_size=count - 2, max_size=count))
    return points, draw(point), draw(st.sampled_from([1, 2, math.inf]))


tied = grids(st.integers(-2, 2))
_few = st.lists(st.sampled_from([0, 0, 1, -2]), min_size=2, max_size=2)
sparse = st.tuples(st.lists(_few, min_size=2, max_size=4), _few, st.sampled_from(OTHER_METRICS))
blurred = grids(st.integers(0, 9).map(lambda n: 1 + n / 512))  # bfloat16 holds one in four


def ladder(*xs):
    return [[x] for x in xs], [0], 1


def ranks(points, query, p, exclude=None):
    groups = by_spec.tied_groups(points, query, p, exclude)
    return {i: rank for rank, group in enumerate(groups) for i in group}


def legal_rows(rank, k):
    best = sorted(rank.values())[:k]
    return {row for row in permutations(rank, k) if [rank[i] for i in row] == best}


def passing(answers, report):
    """The answers, one for each query, with no finding."""
    return set(answers) - {answers[f.query] for f in report.findings if f.query is not None}


def not_failing(answers, report):
    return set(answers) - {answers[f.query] for f in report.findings if f.is_failure}


def intervals(points, query, p, dtype):
    judge = Judge(Truth.of(points, [query], 1, as_metric(p)), Claim(dtype))
    measures = judge.measures(0, range(len(points)))
    assert [m.distance for m in measures] == [oracle.distance(query, x, p) for x in points]
    return measures


@FEWER
@given(small | tied, st.integers(1, 2), st.booleans())
def test_exact_arithmetic_passes_the_legal_rows_and_no_other(problem, k, canonical):
    points, query, p = problem
    k = min(k, len(points))
    rows = list(permutations(range(len(points)), k))
    options = {"p": p, "dtype": "exact", "canonical": canonical}
    report = check_neighbors(points, [query] * len(rows), k, rows, **options)
    legal = legal_rows(ranks(points, query, p), k)
    assert passing(rows, report) == not_failing(rows, report)
    assert passing(rows, report) == ({min(legal)} if canonical else legal)


@FEWER
@given(tied, st.data())
def test_self_queries_leave_out_an_index_and_not_its_copies(problem, data):
    points, _, p = problem
    rows = [tuple(data.draw(st.permutations(range(len(points))))[:2]) for _ in points]
    report = check_neighbors(points, None, 2, rows, p=p)
    assert [finding.query for finding in report.findings] == [
        i for i, row in enumerate(rows) if row not in legal_rows(ranks(points, points[i], p, i), 2)
    ]


@FEWER
@given(blurred | grids(st.integers(100, 110)), st.integers(1, 3), st.booleans())
@example(ladder(100, 200, 205, 210, 215), 4, False)  # intervals overlap only next door
@example(ladder(100, 102, 200, 205, 210), 4, False)
@example(ladder(198, 200, 202, 204, 206), 4, False)  # each interval holds the distance next door
@example(ladder(200, -201, 201, 202, -202), 2, True)
def test_floats_excuse_the_rows_that_values_in_the_intervals_give(problem, k, canonical):
    points, query, p = problem
    points = [[x + 90, y] for x, y in points[:5]] if query[0] > 2 else points[:5]
    measures, rank = intervals(points, query, p, "bfloat16"), ranks(points, query, p)

    def is_possible(row):
        value = 0
        for i in row:  # give each point the least value that keeps the row in order
            value = max(value, measures[i].low)
            if value > measures[i].high:
                return False
        rest = [i for i in rank if i not in row]
        pairs = [(i, j) for n, i in enumerate(row) for j in [*row[n + 1 :], *rest]]
        if canonical and any(rank[i] == rank[j] and i > j for i, j in pairs):
            return False
        return all(measures[i].high >= value for i in rest)

    true = [oracle.distance(query, point, p) for point in points]
    gap = max(true) - min(true)  # there are fewer than ten points
    limits = [distance + min(distance, gap) / 100 for distance in sorted(true)]
    rows = list(permutations(range(len(points)), k))
    possible = set(filter(is_possible, rows))
    options = {"p": p, "dtype": "bfloat16", "canonical": canonical}
    report = check_neighbors(points, [query] * len(rows), k, rows, **options)
    assert not_failing(rows, report) == possible
    assert passing(rows, report) == {
        row for row in possible if all(true[i] <= limit for i, limit in zip(row, limits))
    }


def winners(voters, labels, distances, weights, shares=None):
    totals = Counter()
    has_zero = any(distances[i] == 0 for i in voters)
    for i in voters:
        if weights == "distance":
            weight = int(distances[i] == 0) if has_zero else 1 / Fraction(distances[i])
        else:
            weight = 1 if weights == "uniform" else Fraction(weights(distances[i]))
        totals[labels[i]] += weight * (shares[i] if shares else 1)
    return {label for label, total in totals.items() if total == max(totals.values())}


any_labels = st.lists(st.sampled_from("abc"), min_size=8, max_size=8)
any_weights = st.sampled_from(["uniform", "distance", lambda distance: 2**-distance])


@given(grids(st.integers(-2, 2), 8), any_labels, st.integers(1, 6), any_weights)
def test_a_label_passes_if_some_choice_of_neighbours_gives_it(problem, labels, k, weights):
    points, query, p = problem
    labels, rank = labels[: len(points)], ranks(points, query, p)
    distances = [oracle.distance(query, point, p) for point in points]
    best = sorted(rank.values())[:k]
    choices = [c for c in combinations(rank, k) if sorted(map(rank.get, c)) == best]
    legal = set().union(*(winners(choice, labels, distances, weights) for choice in choices))
    shares = Counter(i for choice in choices for i in choice)  # refknn's own rule
    legal |= winners(list(shares), labels, distances, weights, shares)
    options = {"weights": weights, "p": p, "dtype": "exact"}
    report = check_labels(points, labels, [query] * 4, k, list("abcz"), **options)
    assert passing("abcz", report) == not_failing("abcz", report) == legal


@given(grids(st.integers(0, 20).map(lambda n: 1 + n / 512), 8), any_labels, st.integers(1, 5))
def test_floats_excuse_the_labels_that_values_in_the_intervals_give(problem, labels, k):
    points, query, p = problem
    labels, measures = labels[: len(points)], intervals(points, query, p, "bfloat16")
    legal = set()
    for choice in combinations(range(len(points)), k):
        rest = [m.high for m in measures if m.index not in choice]
        if max(measures[i].low for i in choice) <= min(rest):
            legal |= winners(choice, labels, [1] * 8, "uniform")
    report = check_labels(points, labels, [query] * 3, k, list("abc"), p=p, dtype="bfloat16")
    assert not_failing("abc", report) == legal


@FEWER
@given(small | tied, st.sampled_from([None, True, False]), st.data())
def test_a_ball_passes_if_it_is_right_by_true_or_by_reported_distances(problem, closed, data):
    points, query, p = problem
    points = points[:4]
    distances = [oracle.distance(query, point, p) for point in points]
    radius = data.draw(st.sampled_from([0, 1, *(d for d in distances if d < math.inf)]))
    edge = oracle.size([radius], [0], p)

    def may_be_inside(i):
        side = oracle.compare(oracle.size(query, points[i], p), edge, p)
        if closed is False:
            return {distances[i] < radius, side < 0}
        return {distances[i] <= radius, side <= 0}

    allowed = list(map(may_be_inside, range(len(points))))
    everyone = range(len(points) - 1, -1, -1)
    rows = [row for n in range(len(points) + 1) for row in combinations(everyone, n)]
    options = {"p": p, "dtype": "exact", "closed": closed}
    report = check_radius(points, [query] * len(rows), radius, rows, **options)
    legal = {row for row in rows if all((i in row) in allowed[i] for i in everyone)}
    assert passing(rows, report) == not_failing(rows, report) == legal


@given(small | tied, st.integers(1, 3), st.lists(st.integers(-1, 6), max_size=4))
def test_recall_is_the_best_overlap_with_any_legal_row(problem, k, row):
    points, query, p = problem
    k = min(k, len(points))
    legal = legal_rows(ranks(points, query, p), k)
    best = max(len(set(row[:k]) & set(right)) for right in legal)
    assert recall(points, [query], k, [row], p=p).mean == best / k


@FEWER
@given(
    problems(max_points=8) | vector_problems(8),
    st.sampled_from(["exact", "float64", "float32", "bfloat16"]),
)
def test_refknn_passes_on_any_terms_and_in_any_tie_order(problem, dtype):
    points, query, p = problem
    k = len(points) // 2 + 1
    distances, (backwards,) = refknn.knn(points[::-1], [query], k, p)
    row = [len(points) - 1 - index for index in backwards]
    for formula in "direct", "expansion":
        options = {"p": p, "dtype": dtype, "formula": formula}
        report = check_neighbors(points, [query], k, [row], distances, **options)
        is_undefined = (
            all(len(values_of(p, query, point)) > 1 for point in points)
            if p in ("cosine", "jaccard")
            else False
        )
        assert [finding.kind for finding in report.findings] == (
            ["undecided"] if is_undefined else []
        )


def values_of(metric, query, point):
    """Where a point may rank. Under 0/0 that is at a convention's value, or last."""
    if metric == "cosine" and not (any(query) and any(point)):
        return [1, math.inf] + [0] * (not any(query) and not any(point))
    if metric == "jaccard" and not (any(query) or any(point)):
        return [0, 1, math.inf]
    return [by_spec.distance_of(metric)(query, point)]


@FEWER
@given(vector_problems(4) | sparse, st.integers(1, 3), st.sets(st.integers(0, 3)) | st.none())
def test_every_metric_passes_the_legal_rows_of_a_filtered_search_and_no_other(problem, k, among):
    points, query, metric = problem
    allowed = [i for i in range(len(points)) if among is None or i in among]
    options = [values_of(metric, query, point) for point in points]
    required = [i for i in allowed if len(options[i]) == 1]

    def is_legal(row):
        rest = sorted(options[i][0] for i in required if i not in row)[:1]
        if not set(row) <= set(allowed) or (rest and len(row) < k):
            return False
        orders = ([*values, *rest] for values in product(*(options[i] for i in row)))
        return any(order == sorted(order) for order in orders)

    rows = [row for n in range(k + 1) for row in permutations(range(len(points)), n)]
    ids = [100 - 7 * i for i in range(len(points))]
    named = {"ids": ids, "among": [among and [100 - 7 * i for i in among]] * len(rows)}
    answer = [query] * len(rows), k, [[ids[i] for i in row] for row in rows]
    report = check_neighbors(points, *answer, metric=metric, dtype="exact", **named)
    legal = set(filter(is_legal, rows))
    # A distance that is only reported as 0 or 1 may take either side of a convention's value.
    if not any(float(value) in (0, 1) and value not in (0, 1) for value, *_ in options):
        assert passing(rows, report) == not_failing(rows, report) == legal
    assert legal <= passing(rows, report)
    found = recall(points, *answer, metric=metric, **named)
    assert not any(value < 1 for row, value in zip(rows, found.per_query) if row in legal)


@settings(max_examples=settings.default.max_examples // 5)
@given(tied | sparse, st.sampled_from(["exact", "float32"]), st.integers(0, 2**32))
def test_equal_values_of_other_types_get_the_same_verdicts(problem, dtype, seed):
    points, query, p = problem
    source, count = random.Random(seed), len(points)
    rows = [source.sample(range(count), 2) for _ in range(4)]
    scores = [[refknn.distance(query, points[i], p) for i in row] for row in rows]
    labels, radius = [source.randrange(2) for _ in points], scores[0][0]

    def verdicts(spell):
        def table(rows):
            return [list(map(spell, row)) for row in rows]

        question, answer = (table(points), table([query] * 4)), (table(rows), table(scores))
        options = {"p": p, "dtype": dtype}
        reports = [
            check_neighbors(*question, 2, *answer, canonical=True, **options),
            check_neighbors(*question, 2, *answer, min_recall=spell(0.5), **options),
            check_radius(*question, spell(radius), *answer, closed=True, **options),
            check_labels(question[0], labels, question[1], 2, table([[0, 1, 1, 0]])[0], **options),
        ]
        found = [([(f.query, f.kind, f.rank) for f in r.findings], r.diagnosis) for r in reports]
        return found, recall(*question, 2, answer[0], p=p)

    assert verdicts(lambda x: source.choice(spellings(x))) == verdicts(lambda x: x)
