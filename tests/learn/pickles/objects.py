"""The objects whose pickles must keep opening, and what each of them answers.

Each release wrote its own files beside this one, 0.1.0 at commit a91eeed and 0.2.0 at 2533a83:

    PYTHONPATH=path/to/that/release python tests/learn/pickles/objects.py
"""

import pickle
import tempfile
from fractions import Fraction
from pathlib import Path

import refknn
import refknn.plots
import refknn.testing
from refknn import ExNRuleClassifier, KNeighborsClassifier, KNeighborsRegressor

FOLDER = Path(__file__).parent
X = [[i % 5 / 10, i * i % 7] for i in range(12)]
Y, TARGETS = list("bacbbacabcca"), [i / 3 for i in range(12)]
QUERIES = [[0, 0], [0.25, 3], [9, 1.5]]


def plain(odd_label=None):
    many, thirds = [[i % 17, i % 19] for i in range(260)], [[Fraction(a) / 3, b] for a, b in X]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_text("a,b,kind\n1,2.5,x\n3,4,y\n")
        table = refknn.read_table(path)
    few_members = {"n_estimators": 4, "scale": "minmax"}
    return {
        "tree": refknn.KDTree(X, 1.5, leaf_size=2, split="cycle"),
        "tree of fractions": refknn.KDTree(thirds, float("inf"), gather=False),
        "scan": refknn.LinearScan(thirds, 1),
        "scan with a sieve": refknn.LinearScan(many),
        "scan without its sieve": refknn.LinearScan(many, sieve=False),
        "unfitted classifier": KNeighborsClassifier(2, p=1, vote_tie="lowest"),
        "unfitted regressor": KNeighborsRegressor(weights="distance"),
        "unfitted ensemble": ExNRuleClassifier(rule="nearest", **few_members),
        "forgotten fit": KNeighborsClassifier().fit(X, Y).set_params(n_neighbors=2),
        "classifier": KNeighborsClassifier(3, scale="standard").fit(X, Y),
        "unsortable labels": KNeighborsClassifier(3).fit(thirds, [odd_label, "x", (1, 2)] * 4),
        "regressor": KNeighborsRegressor(4, p=3, weights="distance").fit(X, TARGETS),
        "ensemble": ExNRuleClassifier(**few_members).fit(X, Y),
        "unseeded ensemble": ExNRuleClassifier(random_state=None, **few_members).fit(X, Y),
        "given draws": ExNRuleClassifier().fit(X, Y, draws=[([3, 1, 1, 8], [1, 0])]),
        "neighbors": refknn.LinearScan(X).nearest([0, 0], 2),
        "explanation": ExNRuleClassifier(**few_members).fit(X, Y).explain([0, 0]),
        "splits": refknn.folds(12, 3),
        "validation": refknn.cross_validate(KNeighborsClassifier(), X, Y, cv=3),
        "selection": refknn.select_k(KNeighborsRegressor(), X, TARGETS, [1, 2]),
        "recall": refknn.testing.recall(X, QUERIES, 3, [[0, 7, 2], [4, 9, 1], [3, 8, 1]]),
        "table": table,
        "picture": refknn.plots.unit_balls(),
    }


def since_0_2():
    """Results, and options, that the first release did not have."""
    many, labels = [[i % 61, i % 61 % 7] for i in range(90)], list("abc") * 30
    models = refknn.ingredients(n_estimators=3)
    return {
        "cosine scan": refknn.LinearScan(X, metric="cosine"),
        "cosine index": KNeighborsClassifier(metric="cosine").fit(many, labels).index_,
        "hamming ensemble": ExNRuleClassifier(n_estimators=4, metric="hamming").fit(X, Y),
        "ignored p": KNeighborsClassifier(p="euclidean", metric="manhattan").fit(X, Y),
        "repeated rows": refknn.cross_validate(KNeighborsClassifier(), many, labels),
        "comparison": refknn.compare(many, labels, models, repeats=2),
        "chosen k": models["kNN, k chosen"],
    }


def with_arrays():
    import numpy as np
    import pandas as pd
    from sklearn.pipeline import Pipeline

    frame = pd.DataFrame(X, columns=["a", "b"])
    return {
        "arrays": KNeighborsClassifier(3).fit(np.array(X), np.array(Y)),
        "array of labels": KNeighborsClassifier(3).fit(X, np.array(Y)),
        "frame": KNeighborsRegressor(3, scale="standard").fit(frame, pd.Series(TARGETS)),
        "ensemble": ExNRuleClassifier(n_estimators=4).fit(frame, pd.Series(Y)),
        "pipeline": Pipeline([("knn", KNeighborsClassifier(3))]).fit(np.array(X), Y),
    }


def answers(thing):
    """What an object answers, as text, in which a list differs from an array."""
    if hasattr(thing, "steps"):
        return repr(thing.predict(QUERIES)) + answers(thing[-1])
    if hasattr(thing, "nearest"):
        outline = str(thing) if hasattr(thing, "walk") else ""
        return repr([thing.p, outline, [thing.nearest(query, 3) for query in QUERIES]])
    if hasattr(thing, "per_query"):
        return repr([thing.mean, thing.per_query, thing.queries, thing.worst])
    if hasattr(thing, "feature_names"):
        return repr(thing[:11])
    if hasattr(thing, "save"):
        return str(thing)
    if hasattr(thing, "fit"):
        if not hasattr(thing, "n_features_in_"):
            thing = pickle.loads(pickle.dumps(thing)).fit(X, range(12))
        calls = [name for name in ("predict", "predict_proba") if hasattr(thing, name)]
        found = [getattr(thing, name)(QUERIES) for name in calls]
        found += [getattr(thing, name, None) for name in ("classes_", "draws_", "oob_score_")]
        return repr([*found, hasattr(thing, "kneighbors") and thing.kneighbors()])
    if hasattr(thing, "best_k"):
        return repr(thing[:4])
    return repr(thing[:7] if hasattr(thing, "fold_errors") else thing)


if __name__ == "__main__":
    release = getattr(refknn, "__version__", "0.1.0")
    for make in [plain, with_arrays] if release == "0.1.0" else [plain, with_arrays, since_0_2]:
        saved = {name: (thing, answers(thing)) for name, thing in make().items()}
        (FOLDER / f"{make.__name__}-{release}.pickle").write_bytes(pickle.dumps(saved))
