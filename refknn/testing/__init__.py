"""The judge: whether someone's kNN is right, and the smallest input on which it is not."""

from refknn.testing.case import Case
from refknn.testing.failures import Failure
from refknn.testing.label_check import check_labels
from refknn.testing.neighbor_check import assert_neighbors, check_neighbors
from refknn.testing.radius_check import check_radius
from refknn.testing.recalls import Recall, recall
from refknn.testing.reports import Finding, Report
from refknn.testing.runner import Conformance, conformance
from refknn.testing.suite import cases

__all__ = [
    "Case",
    "Conformance",
    "Failure",
    "Finding",
    "Recall",
    "Report",
    "assert_neighbors",
    "cases",
    "check_labels",
    "check_neighbors",
    "check_radius",
    "conformance",
    "recall",
]
