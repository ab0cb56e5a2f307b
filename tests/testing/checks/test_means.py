"""Means and probabilities, held to a list of every legal set of neighbours."""

import math
from array import array
from fractions import Fraction
from itertools import combinations
from random import Random

import pytest

import refknn
from refknn.metrics import as_metric
from refknn.spec import knn
from refknn.testing import check_labels, check_probabilities, check_regression
from refknn.testing.checks import subset_sums
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.probabilities import ProbabilitiesCheck
from refknn.testing.checks.regression import RegressionCheck
from refknn.testing.checks.truth import Truth
from refknn.testing.claims import Claim
from tests import by_spec

METRICS = 1, 2, 3, math.inf, "cosine", "dot", "hamming", "jaccard"
CLASSES = 0, 1, 2


def halving(distance):
    return 2**-distance


TERMS = [
    (p, weights)
    for p in METRICS
    for weights in ("uniform", "distance", halving)
    if (p, weights) != ("dot", "distance")
]


def problem(random):
    """Few values, so that most distances tie or are 0. A zero vector's 0/0 would allow more."""
    places = [(x, y) for x in (-1, 0, 1, 2) for y in (-1, 0, 1) if x or y]
    query, *points = random.choices(random.sample(places, random.randint(2, 8)), k=8)
    return points, query, random.randint(1, 6)


def mean(votes, values):
    total = sum(Fraction(values[i]) * weight for i, weight in votes.items())
    return (float(total / sum(votes.values())),)


def shares(votes, labels):
    return tuple(mean(votes, [label == each for label in labels])[0] for each in CLASSES)


def every_vote(points, query, k, p, weights):
    """The legal votes, and those of sets of other points or sizes."""
    groups = by_spec.tied_groups(points, query, p, None)
    rank = {i: place for place, group in enumerate(groups) for i in group}
    distances = as_metric(p).distances(query, points)
    legal, others = [knn.votes(points, query, k, as_metric(p).spec, weights)], []
    for chosen in (each for size in (k, k + 1) for each in combinations(rank, size)):
        votes = dict(zip(chosen, knn.weights_of([distances[i] for i in chosen], weights)))
        is_legal = sorted(map(rank.get, chosen)) == sorted(rank.values())[:k]
        (legal if is_legal else others).append(votes)
    return legal, others


def verdicts(report, answers):
    kinds = {finding.query: finding.kind for finding in report.findings}
    return {answer: kinds.get(number, "pass") for number, answer in enumerate(answers)}


@pytest.mark.parametrize("dtype", ["exact", "float64", "float32"])
@pytest.mark.parametrize(("p", "weights"), TERMS)
def test_a_prediction_passes_just_if_a_legal_set_gives_it(p, weights, dtype):
    random, claim = Random(f"{p} {dtype}"), Claim(dtype, weights=weights)
    for _ in range(2):
        points, query, k = problem(random)
        targets, labels = [random.uniform(-9, 9) for _ in points], random.choices(CLASSES, k=7)
        legal, others = every_vote(points, query, k, p, weights)
        others = random.sample(others, min(8, len(others)))
        for check, values, predict, fields in [
            (RegressionCheck, targets, mean, {}),
            (ProbabilitiesCheck, labels, shares, {"classes": CLASSES}),
        ]:
            right = {predict(votes, values) for votes in legal}
            wrong = {predict(votes, values) for votes in others}
            wrong |= {(row[0] + 0.01, *row[1:]) for row in right}
            if dtype == "exact":
                wrong |= {(row[0] + 2 * math.ulp(row[0]), *row[1:]) for row in right}
            else:
                wrong = {row for row in wrong if all(math.dist(row, x) > 1e-3 for x in right)}
            rows = [*right, *wrong - right]
            answer = rows if fields else [value for (value,) in rows]
            truth = Truth.of(points, [query] * len(rows), k, as_metric(p))
            found = verdicts(check.of(truth, claim, answer, values=values, **fields).report(), rows)
            assert {row for row in rows if found[row] == "pass"} == right
            # These may compute a match just above 0, and so give it almost any weight.
            is_loose = p in ("cosine", "jaccard") and weights == "distance" and dtype != "exact"
            if not (is_loose and 0 in as_metric(p).distances(query, points)):
                assert {row for row in rows if found[row] != "vote"} == right


@pytest.mark.parametrize("seed", range(25))
def test_rounding_excuses_the_sets_that_values_in_the_intervals_give(seed):
    random = Random(seed)
    points, k = [[random.uniform(200, 203)] for _ in range(6)], random.randint(1, 4)
    judge = Judge(Truth.of(points, [[0]], k, as_metric(1)), Claim(storage="bfloat16"))
    measures, sets = judge.measures(0, range(6)), list(combinations(range(6), k))
    illegal = [
        number
        for number, chosen in enumerate(sets)
        if max(measures[i].low for i in chosen)
        > min(m.high for m in measures if m.index not in chosen)
    ]
    targets, question = [2**i for i in range(6)], ([[0]] * len(sets), k)
    means = [sum(targets[i] for i in chosen) / k for chosen in sets]
    rows = [[(i in chosen) / k for i in range(6)] for chosen in sets]
    for check, answer in (check_regression, means), (check_probabilities, rows):
        report = check(points, targets, *question, answer, p=1, storage="bfloat16")
        assert [finding.query for finding in report.findings if finding.is_failure] == illegal


def single(x):
    return array("f", [x])[0]


def single_sum(values):
    total = 0.0
    for value in values:
        total = single(total + value)
    return total


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("seed", range(20))
def test_sums_in_float32_are_never_failed(seed, weights):
    random = Random(seed)
    scale, size = random.choice([1, 1, 1e-30, 1e30]), random.choice([1, 1, 1e-20, 1e-42])
    points = [[single(random.uniform(1, 9) * scale)] for _ in range(150)]
    targets, labels = (
        [random.gauss(seed % 3, 1) * size for _ in points],
        random.choices(CLASSES, k=150),
    )
    k = random.choice([1, 2, 3, 20, 150])
    chosen = random.sample(sorted(range(150), key=points.__getitem__)[:k], k)
    votes = {i: single(1 / points[i][0]) if weights == "distance" else 1 for i in chosen}
    whole = single_sum(votes.values())
    means = [
        single(single_sum(single(w * single(targets[i])) for i, w in votes.items()) / whole),
        single_sum(single(single(w / whole) * single(targets[i])) for i, w in votes.items()),
    ]
    row = [single(single_sum(votes[i] for i in votes if labels[i] == c) / whole) for c in CLASSES]
    options = {"p": 1, "dtype": "float32", "weights": weights}
    report = check_regression(points, targets, [[0]] * 2, k, means, **options)
    underflows = size / scale < 1e-36 or size < 1e-36
    assert report.verdict != "fail" if underflows else report
    assert check_probabilities(points, labels, [[0]], k, [row], CLASSES, **options)


@pytest.mark.parametrize(("units", "expected"), [(17.9, "pass"), (18.1, "fail")])
def test_a_mean_is_rounded_by_the_documented_amount(units, expected):
    question, error = ([[1], [2]], [1, 3], [[0]], 2), units * 2**-24
    assert check_regression(*question, [2 + 2 * error], dtype="float32").verdict == expected
    row = [0.5 + error, 0.5 - error]
    assert check_probabilities(*question, [row], dtype="float32").verdict == expected


def test_an_excused_error_over_one_percent_is_inconclusive():
    question = [[1], [2]], [1, 3], [[0]], 2
    reports = (check_regression(*question, [y], dtype="bfloat16") for y in (2.019, 2.021, 2.2))
    assert [report.verdict for report in reports] == ["pass", "inconclusive", "fail"]


def test_the_expansion_may_put_a_match_just_above_zero():
    question, near = ([[1.1], [2.1]], [1, 3], [[1.1]], 2), (1e8 + 3) / (1e8 + 1)
    assert check_regression(*question, [near], weights="distance", formula="expansion")
    assert check_regression(*question, [near], weights="distance").verdict == "fail"


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("likely", [0, 100])
def test_the_search_finds_every_sum_and_no_other(seed, likely, monkeypatch):
    monkeypatch.setattr(subset_sums, "_MAX_LIKELY_CHOICES", likely)
    random = Random(seed)
    lows = random.choices(range(-30, 60), k=random.randint(1, 9))
    terms, count = (
        [(x, x + random.choice([0, 0, 1, 5])) for x in lows],
        random.randint(1, len(lows)),
    )
    sums = [tuple(map(sum, zip(*chosen))) for chosen in combinations(terms, count)]
    for value in range(min(sums)[0] - 2, max(sums)[1] + 9):
        expected = any(low <= value <= high for low, high in sums)
        assert subset_sums.has_sum(terms, count, (value, value)) is expected


def test_a_mean_of_many_tied_prices_needs_no_full_search(monkeypatch):
    monkeypatch.setattr(subset_sums, "MAX_SUMS", 0)
    random = Random(1)
    targets = [round(random.gauss(0, 1), 2) for _ in range(300)]
    means = [math.fsum(random.sample(targets, 60)) / 60 for _ in range(10)]
    assert check_regression([[1]] * 300, targets, [[0]] * 10, 60, means)


def test_among_too_many_ties_only_the_bounds_decide(monkeypatch):
    monkeypatch.setattr(subset_sums, "MAX_SUMS", 1000)
    points, targets = [[1]] * 60, [math.sqrt(i) for i in range(60)]
    own = refknn.KNeighborsRegressor(20).fit(points, targets).predict([[0]])
    report = check_regression(points, targets, [[0]] * 3, 20, [*own, 5, 7.5])
    assert [(finding.query, finding.kind) for finding in report.findings] == [
        (2, "vote"),
        (1, "undecided"),
    ]


RANDOM = Random(0)
POINTS, QUERIES = ([[RANDOM.random(), RANDOM.random()] for _ in range(n)] for n in (40, 12))
LABELS = RANDOM.choices(CLASSES, k=40)


def predicted(k=3, weights="uniform"):
    regressor = refknn.KNeighborsRegressor(k, weights=weights).fit(POINTS, LABELS)
    classifier = refknn.KNeighborsClassifier(k, weights=weights).fit(POINTS, LABELS)
    return regressor.predict(QUERIES), classifier.predict_proba(QUERIES)


@pytest.mark.parametrize("changes", [{"k": 2}, {"k": 4}, {"weights": "distance"}])
def test_other_options_are_diagnosed(changes):
    for check, answer in zip([check_regression, check_probabilities], predicted(**changes)):
        assert check(POINTS, LABELS, QUERIES, 3, answer).changes == changes


def test_columns_in_another_order_are_diagnosed():
    rows = [[b, c, a] for a, b, c in predicted()[1]]
    assert check_probabilities(POINTS, LABELS, QUERIES, 3, rows).changes == {"classes": [1, 2, 0]}
    assert check_probabilities(POINTS, LABELS, QUERIES, 3, rows, [1, 2, 0])


def test_means_are_sent_from_check_labels_to_check_regression():
    assert "check_regression" in check_labels(POINTS, LABELS, QUERIES, 3, predicted()[0]).diagnosis
    assert check_labels(POINTS, LABELS, QUERIES, 3, [7] * 12).diagnosis is None


def test_the_reports():
    question = [[1], [4], [5]], [1, 2, 6], [[0]], 2
    neighbours = "indices [0, 1], distances [1.0, 4.0]"
    assert str(check_regression(*question, [9])).splitlines()[1:] == [
        "query 0 = [0]: 9 is not the mean of any legal choice of neighbours",
        "  returned  mean [9]",
        f"  right     mean [1.5], neighbours' targets [1.0, 2.0], {neighbours}",
    ]
    assert str(check_probabilities(*question, [[1, 1, 0]])).splitlines()[2:] == [
        "  returned  probabilities [1.0, 1.0, 0.0]",
        "  right     probabilities [0.5, 0.5, 0.0], classes [1, 2, 6], "
        f"neighbours' labels [1, 2], {neighbours}",
        "diagnosis: passes if each row is divided by its sum (the weights are not normalised)",
    ]


@pytest.mark.parametrize("value", [None, "1", math.nan, math.inf, -1e308, 10**400, [1], 1j, -1])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_senseless_answer_fails(value, weights):
    question = [[1], [4]], [1, 2], [[0]], 2
    for answer in value, [value], [[value]], [[value, value]], [[]]:
        for check in check_regression, check_probabilities:
            assert check(*question, answer, weights=weights).verdict == "fail"


@pytest.mark.parametrize("classes", [["a"], ["a", "b", "a"]])
def test_the_classes_must_name_each_label_once(classes):
    with pytest.raises(ValueError, match="every label, and none twice"):
        check_probabilities([[1], [4]], ["a", "b"], [[0]], 1, [[1, 0]], classes)
