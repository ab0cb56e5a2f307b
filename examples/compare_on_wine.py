"""Compare kNN, weighted kNN, bagged kNN and ExNRule on red wine, or on your own table.

Usage: python examples/compare_on_wine.py [TABLE]     (the label is the last column)

Every setting is fixed beforehand, every model gets the same folds, and scaling is learnt from
each training part alone.
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import stdev

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import ExNRuleClassifier, KNeighborsClassifier, cross_validate, folds, read_table

WINE = Path(__file__).with_name("winequality-red.uci.csv")
K, FOLDS, MEMBERS = 3, 5, 500
MODELS = {
    "kNN": KNeighborsClassifier(K),
    "weighted kNN": KNeighborsClassifier(K, weights="distance"),
    "bagged kNN": ExNRuleClassifier(K, n_estimators=MEMBERS, rule="nearest"),
    "ExNRule": ExNRuleClassifier(K, n_estimators=MEMBERS),
}


def folds_keeping_copies_together(points, labels):
    """Stratified folds of the distinct points, so that no model is tested on one it has seen."""
    label_of = dict(zip(points, labels))
    distinct = list(label_of)
    for split in folds(len(distinct), FOLDS, stratify=list(label_of.values())):
        held_out = {distinct[i] for i in split.test}
        test = [row for row, point in enumerate(points) if point in held_out]
        yield [row for row, point in enumerate(points) if point not in held_out], test


def score(model, scale, X, y, cv):
    """The accuracy, and its standard deviation from fold to fold."""
    result = cross_validate(model.set_params(scale=scale), X, y, cv=cv)
    return f"{result.accuracy:.3f} ± {stdev(result.fold_accuracies):.3f}"


def compare(path):
    table = read_table(path)
    X, y = list(map(tuple, table.points)), table.labels
    classes, copies = Counter(y), len(X) - len(set(X))
    if len(set(X)) < FOLDS:
        raise ValueError(f"{path} has {len(set(X))} distinct rows; {FOLDS} folds need {FOLDS}")
    if not 1 < len(classes) <= len(y) / 2:
        raise ValueError(
            f"the last column of {path} has {len(classes)} distinct values in {len(y)} rows; "
            "it must hold two or more classes that recur"
        )
    cv = list(folds_keeping_copies_together(X, y))
    print(f"{len(X)} rows, {len(X[0])} features, {len(classes)} classes of {table.label_name!r}.")
    print(f"Always guessing the commonest class scores {max(classes.values()) / len(y):.3f}.")
    print(f"\nAccuracy ± its deviation over {FOLDS} folds; k = {K}; {MEMBERS} members")
    print(f"{'':14}{'unscaled':15}standardised")
    for name, model in MODELS.items():
        scores = [score(model, scale, X, y, cv) for scale in (None, "standard")]
        print(f"{name:12}", *scores, sep="  ", flush=True)
    print("Do not rank two models by a gap smaller than those deviations.")
    if copies:
        leaky = score(MODELS["weighted kNN"], "standard", X, y, FOLDS)
        print(f"\n{copies} rows repeat an earlier row's features; above, copies share a fold.")
        print(f"With plain folds, standardised weighted kNN can look them up, and scores {leaky}.")


if __name__ == "__main__":
    try:
        compare(sys.argv[1] if len(sys.argv) > 1 else WINE)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
