"""Find each red wine's five nearest, and where floats err. Usage: python examples/exact_wine.py

Data: Wine Quality, by P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis (2009).
UCI Machine Learning Repository, DOI 10.24432/C56S3T, CC BY 4.0.
"""

import math
import sys
from fractions import Fraction
from heapq import nsmallest
from operator import sub
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import knn, read_table

wines = read_table(Path(__file__).with_name("winequality-red.uci.csv")).points
K = 5


def largest_gap(x, y):
    return max(map(abs, map(sub, x, y)))


def nearest_by_floats(i, distance):
    """What most programs do: rank rounded distances, and break ties by index."""
    others = (j for j in range(len(wines)) if j != i)
    return nsmallest(K, others, key=lambda j: distance(wines[i], wines[j]))


for p, distance in (2, math.dist), (math.inf, largest_gap):
    _, exact = knn(wines, None, K, p)
    rounded = [nearest_by_floats(i, distance) for i in range(len(wines))]
    wrong = [i for i in range(len(wines)) if rounded[i] != exact[i]]
    print(f"p = {p}: floats get the {K} nearest wrong for {len(wrong)} of {len(wines)} wines.")

i = wrong[0]
print(f"\nWine {i} at p = inf: floats give {rounded[i]}, but it is {exact[i]}.")
for j in rounded[i][-1], exact[i][-1]:
    gap, a, b = max((abs(Fraction(a) - Fraction(b)), a, b) for a, b in zip(wines[i], wines[j]))
    error = float(gap - Fraction(abs(a - b)))
    print(f"  Wine {j:3}: the gap from {a} to {b} comes out as {abs(a - b)}, short by {error:.2g}.")
print("The cells were read as floats. To search the decimals as written, pass Decimals.")
