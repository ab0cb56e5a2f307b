"""Pictures of neighbours in the plane, as self-contained SVG that also displays in Jupyter."""

from refknn import migrations
from refknn.plots.balls import unit_balls
from refknn.plots.chains import chain_and_nearest
from refknn.plots.errors import error_against_k
from refknn.plots.partition import kdtree_partition
from refknn.plots.regions import decision_regions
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
