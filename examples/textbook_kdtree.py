"""Build the textbook kd-tree and search it. Usage: python examples/textbook_kdtree.py [FOLDER]"""

import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import KDTree, plots
from refknn.spec import distances, kdtree

points, query = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)], (3, 4.5)
tree = KDTree(points, split="cycle", leaf_size=1)
print(tree)


def traced_distance(x, y):
    """The Euclidean distance, which prints each point that the search measures."""
    distance = distances.lp(2)(x, y)
    if y in points:  # The search also measures the gap to each cut.
        print(f"Visit {y}, which is {float(distance):.2f} away.")
    return distance


(nearest,) = kdtree.nearest(kdtree.build(points), query, 1, traced_distance)
print(f"The nearest to {query} is {points[nearest]}.")

# The saving grows with the tree.
random = Random(0).random
cloud, spot = [(random(), random()) for _ in range(100)], (0.35, 0.42)
larger = KDTree(cloud, leaf_size=4)
print(f"Among {len(cloud)} random points, finding 3 takes {len(larger.visited(spot, 3))} visits.")

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
for name, picture in {
    "textbook-kdtree.svg": plots.kdtree_partition(tree, query, title="The textbook kd-tree"),
    "kdtree-search.svg": plots.kdtree_partition(larger, spot, 3),
}.items():
    picture.save(folder / name)
    print("Wrote", folder / name)
