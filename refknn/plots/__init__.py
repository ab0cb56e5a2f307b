"""Pictures of neighbours in the plane, as self-contained SVG that also displays in Jupyter.

Every function takes a `title`, and those that draw your points take the names of the two `axes`.
Coordinates may have any size. If an axis's numbers would be long, they count from an origin that
the caption gives. Markup in a label is shown as text, and a long label or title is shortened in the
middle. The legend has at most 17 rows, and the pairs of shape and colour repeat after 35 classes.
"""

from refknn import migrations
from refknn.plots.learners import chain_and_nearest, decision_regions, error_against_k
from refknn.plots.searches import kdtree_partition, unit_balls
from refknn.plots.svg import Picture

__all__ = [
    "Picture",
    "chain_and_nearest",
    "decision_regions",
    "error_against_k",
    "kdtree_partition",
    "unit_balls",
]

migrations.publish(__name__)
