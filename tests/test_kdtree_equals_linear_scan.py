"""The headline property: the kd-tree equals the linear scan, in the spec and in the engine."""

from hypothesis import given
from hypothesis import strategies as st

from refknn import KDTree, LinearScan
from refknn.spec import distances, kdtree, linear_scan
from tests.generators import problems


@given(problems(), st.integers(1, 10))
def test_the_kdtree_equals_the_linear_scan(problem, k):
    points, query, p = problem  # rich in ties, duplicates and extreme values
    k, distance = min(k, len(points)), distances.lp(p)
    right = linear_scan.nearest(points, query, k, distance)

    assert kdtree.nearest(kdtree.build(points), query, k, distance) == right

    with_distances = [(i, float(distance(query, points[i]))) for i in right]
    assert KDTree(points, p, leaf_size=2).nearest(query, k) == with_distances
    assert LinearScan(points, p).nearest(query, k) == with_distances
