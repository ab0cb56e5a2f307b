"""The learners and cross-validation, on red wine unless a shape is given.

Validation runs with groups=None, which is the textbook and what scikit-learn does.
"""

import random
import warnings
from collections import Counter
from functools import cache, partial

import refknn
from refknn import ExNRuleClassifier, KNeighborsClassifier, KNeighborsRegressor
from tests.benchmarks.inputs import K, problem, wine
from tests.benchmarks.meters import in_fresh_process, race
from tests.benchmarks.rows import Result, Table

table = Table("learning")
WEIGHTS = "distance", "uniform"


def split_wine():
    """(X, y, queries): 1,119 training wines and 480 others."""
    rows = list(zip(*wine()))
    random.Random(0).shuffle(rows)
    X, y = map(list, zip(*rows))
    return X[:1119], y[:1119], X[1119:]


def numpy_exnrule(X, y, queries, members=500, k=3):
    import numpy as np

    X, y, source = np.array(X), np.array(y), np.random.default_rng(0)
    n, d = X.shape
    samples = []
    for _ in range(members):
        rows, features = source.integers(n, size=n), source.permutation(d)[: round(d**0.5)]
        samples.append((np.ascontiguousarray(X[rows][:, features].T), y[rows].tolist(), features))
    predictions = []
    for query in np.array(queries):
        votes = Counter()
        for columns, labels, features in samples:
            place, links = query[features], []
            for _ in range(k):
                squares = ((columns - place[:, None]) ** 2).sum(axis=0)
                for link in links:
                    squares[link] = np.inf
                links.append(squares.argmin())
                place = columns[:, links[-1]]
            chain = [labels[link] for link in links]
            votes[max(chain, key=chain.count)] += 1
        predictions.append(votes.most_common(1)[0][0])
    return predictions


def exnrule(method):
    X, y, queries = split_wine()
    return race(
        lambda: getattr(ExNRuleClassifier().fit(X, y), method)(queries),
        lambda: numpy_exnrule(X, y, queries, members=100),
        peer_share=1 / 5,
    )


for method in "predict", "predict_proba":
    work = f"ExNRule, `fit` 1,119 and `{method}` 480"
    table.row(work, "NumPy loop over queries and members")(partial(exnrule, method))


@table.row("ExNRule, `fit` 1,119 and `predict` 480", "`BaggingClassifier`, 500 3-NN on 3 features")
def _():
    import numpy as np
    from sklearn import ensemble, neighbors

    X, y, queries = data = split_wine()
    bagging = ensemble.BaggingClassifier(neighbors.KNeighborsClassifier(3), 500, max_features=3)
    *training, their_queries = map(np.array, data)
    return race(
        lambda: ExNRuleClassifier().fit(X, y).predict(queries),
        lambda: bagging.fit(*training).predict(their_queries),
    )


def exnrule_under(metric):
    X, y, queries = split_wine()
    return race(
        lambda: ExNRuleClassifier(metric=metric).fit(X, y).predict(queries),
        lambda: ExNRuleClassifier().fit(X, y).predict(queries),
    )


for metric in "cosine", "hamming", "jaccard":
    work = f"ExNRule under {metric}, `fit` 1,119 and `predict` 480"
    table.row(work, "the same at p=2")(partial(exnrule_under, metric))


@table.row("`select_k`, k = 1 to 30, 10 folds", "`GridSearchCV`")
def _():
    import numpy as np
    from sklearn import model_selection, neighbors

    (X, y), ks = wine(), range(1, 31)
    grid = model_selection.GridSearchCV(
        neighbors.KNeighborsClassifier(), {"n_neighbors": ks}, cv=10
    )
    return race(
        lambda: refknn.select_k(KNeighborsClassifier(), X, y, ks, cv=10, groups=None),
        partial(grid.fit, np.array(X), np.array(y)),
    )


def cross_validation(cv):
    import numpy as np
    from sklearn import model_selection, neighbors

    X, y = wine()
    their_cv = model_selection.LeaveOneOut() if cv == "loo" else cv
    theirs = neighbors.KNeighborsClassifier(K), np.array(X), np.array(y)
    with warnings.catch_warnings(action="ignore"):
        return race(
            lambda: refknn.cross_validate(KNeighborsClassifier(K), X, y, cv=cv, groups=None),
            lambda: model_selection.cross_val_score(*theirs, cv=their_cv),
        )


table.row("leave-one-out", "`cross_val_score`")(partial(cross_validation, "loo"))
table.row("`cross_validate`, 5 folds", "`cross_val_score`")(partial(cross_validation, 5))


def fit_and_predict(name, weights):
    import numpy as np
    from sklearn import neighbors

    def run(module, X, y, queries):
        getattr(module, name)(K, weights=weights).fit(X, y).predict(queries)

    data = split_wine()
    return race(partial(run, refknn, *data), partial(run, neighbors, *map(np.array, data)))


for name, weights in ("KNeighborsClassifier", "uniform"), ("KNeighborsRegressor", "distance"):
    work = f"`{name}`, {weights} weights, `fit` 1,119 and `predict` 480"
    table.row(work, "scikit-learn")(partial(fit_and_predict, name, weights))


def on_binary_features(rows, cv):
    X, _ = problem(rows, 3, 1)
    bits, y = [[int(x > 0.5) for x in row] for row in X], random.Random(0).choices("ab", k=rows)
    validate = partial(refknn.cross_validate, KNeighborsClassifier(), y=y, cv=cv, groups=None)
    return race(partial(validate, bits), partial(validate, X))


for rows, cv in (1000, 5), (10_000, 5), (10_000, "loo"):
    work = f"`cross_validate`, {rows:,} rows of 3 binary features, `cv={cv!r}`"
    table.row(work, "the same on floats")(partial(on_binary_features, rows, cv))


@table.row("`select_k`, k = 1 to 100, 400 wines, distance weights", "the same with uniform weights")
def _():
    X, y = (part[:400] for part in wine())
    select = partial(refknn.select_k, X=X, y=y, ks=range(1, 101), groups=None)
    return race(*(partial(select, KNeighborsClassifier(weights=w)) for w in WEIGHTS))


def weighted_mean(k):
    X, queries = problem(k, 3, 10)
    models = (KNeighborsRegressor(k, weights=w).fit(X, [x[0] for x in X]) for w in WEIGHTS)
    return race(*(partial(model.predict, queries) for model in models), per=len(queries))


for k in 1000, 10_000:
    work = f"`KNeighborsRegressor`, distance weights, k = {k:,}, one query"
    table.row(work, "the same with uniform weights")(partial(weighted_mean, k))


def large_ensemble():
    X, queries = problem(20_000, 20, 100)
    ExNRuleClassifier().fit(X, [x[0] + x[1] > 1 for x in X]).predict(queries)


large_run = cache(partial(in_fresh_process, large_ensemble))
work = "ExNRule, `fit` 20,000 × 20 and `predict` 100"
table.row(f"{work}: time")(lambda: Result(large_run()[0]))
table.row(f"{work}: peak memory")(lambda: Result(large_run()[1], unit="B"))
