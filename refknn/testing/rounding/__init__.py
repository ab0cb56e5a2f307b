"""How much error each arithmetic allows, with a file for each metric. See docs/rounding.md."""

from refknn.metrics import Metric
from refknn.testing.rounding.cosine import CosineTolerance
from refknn.testing.rounding.dot import DotTolerance
from refknn.testing.rounding.hamming import HammingTolerance
from refknn.testing.rounding.jaccard import JaccardTolerance
from refknn.testing.rounding.minkowski import LpTolerance
from refknn.testing.rounding.tolerance import Tolerance

_TOLERANCES: dict[str, type[Tolerance]] = {
    "minkowski": LpTolerance,
    "cosine": CosineTolerance,
    "dot": DotTolerance,
    "hamming": HammingTolerance,
    "jaccard": JaccardTolerance,
}


def rounding_of(metric: Metric) -> type[Tolerance]:
    """The class that has this metric's error bounds, scores and conventions for 0/0."""
    return _TOLERANCES[metric.name]
