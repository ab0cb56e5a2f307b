"""Lp, linear scan, kd-tree, cross-validation and ExNRule on 1,599 red wines.

Usage: python examples/tour.py

The fast engine does the work. After each step, the readable spec answers a sample of the same
questions in exact fractions, and the two must agree.

Data: Wine Quality, by P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis (2009).
UCI Machine Learning Repository, DOI 10.24432/C56S3T, CC BY 4.0.
"""

import math
import sys
from pathlib import Path
from random import Random
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
import refknn
from refknn.spec import cross_validation, distances, exnrule, kdtree, knn, linear_scan

table = refknn.read_table(Path(__file__).with_name("winequality-red.uci.csv"))
wines, quality, euclidean = table.points, table.labels, distances.lp(2)
sample = wines[::400]


def agree(what, engine, spec):
    if engine != spec:
        sys.exit(f"The engine gives {engine} for {what}, but the spec gives {spec}.")
    print(f"   The spec agrees on {what}.\n", flush=True)


print(f"{len(wines):,} red wines, with {len(wines[0])} measurements and a quality for each.\n")

print("1. Lp distances between the first two wines")
ps = {"Manhattan": 1, "Euclidean": 2, "Chebyshev": math.inf}
found = [refknn.distance(wines[0], wines[1], p) for p in ps.values()]
for name, distance in zip(ps, found):
    print(f"   {name}: {distance!r}")
agree("all three", found, [float(distances.lp(p)(wines[0], wines[1])) for p in ps.values()])

print("2. Linear scan")
scan = refknn.LinearScan(wines)
for index, distance in scan.nearest(wines[0], k=3, exclude=0):
    print(f"   Wine {index} is {distance:.4f} from wine 0, and has quality {quality[index]}.")
found = [[neighbor.index for neighbor in scan.nearest(wine, 5)] for wine in sample]
by_spec = [linear_scan.nearest(wines, wine, 5, euclidean) for wine in sample]
agree(f"the 5 nearest to {len(sample)} wines", found, by_spec)

print("3. The kd-tree")
tree, spec_tree = refknn.KDTree(wines), kdtree.build(wines)
same = sum(tree.nearest(wine, 5) == scan.nearest(wine, 5) for wine in wines)
visited = mean(len(tree.visited(wine, 5)) for wine in wines)
print(f"   It equals the scan on {same:,} of {len(wines):,} queries.")
print(f"   A query looks at {visited:.0f} wines on average.")
found = [[neighbor.index for neighbor in tree.nearest(wine, 5)] for wine in sample]
by_spec = [kdtree.nearest(spec_tree, wine, 5, euclidean) for wine in sample]
agree(f"the 5 nearest to {len(sample)} wines", found, by_spec)

print("4. Choosing k for kNN by 5-fold cross-validation, on standardised measurements")
model = refknn.KNeighborsClassifier(scale="standard")
choice = refknn.select_k(model, wines, quality, [1, 3, 9, 27, 81, 243])
for k, training, held_out in zip(choice.ks, choice.training_errors, choice.validation_errors):
    best = "  <- the least" if k == choice.best_k else ""
    print(f"   k = {k:3}: training error {training:.3f}, validation error {held_out:.3f}{best}")
print(f"   {choice.repeated_rows} wines repeat another, so equal wines stayed in one fold.")
print(f"   With them on both sides, the best k would be {choice.alternative.best_k}.")
X, y = wines[::20], quality[::20]
found = refknn.cross_validate(refknn.KNeighborsClassifier(3), X, y, groups=None).error
by_spec = cross_validation.error(
    lambda points, labels, query: knn.classify(points, labels, query, 3, euclidean),
    *(X, y, cross_validation.k_fold(len(X), 5, Random(0).random, y)),
)
agree(f"the folds and the error of {len(X)} wines", found, float(by_spec))

print("5. ExNRule, with 100 members and chains of 3 links, on the same folds")
model = refknn.ExNRuleClassifier(n_estimators=100, scale="standard")
validation = refknn.cross_validate(model, wines, quality, groups=map(tuple, wines))
print(f"   validation error {validation.error:.3f}")
model, unseen = refknn.ExNRuleClassifier(n_estimators=15).fit(X, y), wines[1::160]
by_spec = [exnrule.classify(X, y, wine, 3, euclidean, model.draws_) for wine in unseen]
agree(f"{len(unseen)} predictions by 15 members", model.predict(unseen), by_spec)

print("Next, read refknn/spec/ with docs/guide.md.")
