"""Catch two faults of a Python listing of ExNRule. Usage: python examples/catch_exnrule_faults.py

Its chain never leaves the query, and its leave-one-out tests the same row every time. Both run
without an error, and the second makes the accuracy look perfect.

Data: Wine Quality, by P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis (2009).
UCI Machine Learning Repository, DOI 10.24432/C56S3T, CC BY 4.0.
"""

import math
import sys
from pathlib import Path
from statistics import fmean, mode

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import read_table, testing


def chain(points, query, k, moves_on):
    links, origin = [], query
    for _ in range(k):
        unvisited = (i for i in range(len(points)) if i not in links)
        links.append(min((math.dist(origin, points[i]), i) for i in unvisited)[1])
        if moves_on:
            origin = points[links[-1]]
    return links


def faulty_chains(points, queries, k, p):
    return [chain(points, query, k, moves_on=False) for query in queries]


def fixed_chains(points, queries, k, p):
    return [chain(points, query, k, moves_on=True) for query in queries]


def leave_one_out(n, rotates):
    rows = list(range(n))
    for _ in range(n):
        yield rows[1:], rows[:1]
        if rotates:
            rows = rows[1:] + rows[:1]


def accuracy(points, labels, splits):
    def is_right(train, row):
        links = chain([points[i] for i in train], points[row], 3, moves_on=True)
        return mode(labels[train[link]] for link in links) == labels[row]

    return fmean(is_right(train, row) for train, test in splits for row in test)


if __name__ == "__main__":
    print("1. A chain that never leaves the query. The suite finds it, shrinks it and names it:\n")
    print(testing.conformance(faulty_chains, task="chain", p=2, max_points=4, max_dimension=3))

    wines = read_table(Path(__file__).with_name("winequality-red.uci.csv"))
    points, labels, queries = wines.points[:200], wines.labels[:200], wines.points[200:250]
    print("\n2. The fixed chain, on the red wines:\n")
    print(testing.check_chains(points, queries, 5, fixed_chains(points, queries, 5, 2)))

    for title, rotates in ("3. The faulty", False), ("4. The fixed", True):
        splits = list(leave_one_out(len(points), rotates))
        score = accuracy(points, labels, splits)
        print(f"\n{title} leave-one-out gives an accuracy of {score:.3f}:\n")
        print(testing.check_splits(len(points), splits))
