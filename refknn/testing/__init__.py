"""The judge: whether someone's kNN is right, and the smallest input on which it is not."""

from refknn.testing.case import Case
from refknn.testing.checks.labels import check_labels
from refknn.testing.checks.neighbors import assert_neighbors, check_neighbors
from refknn.testing.checks.radius import check_radius
from refknn.testing.checks.recall import recall
from refknn.testing.reports import Finding, Recall, Report
from refknn.testing.suite.cases import cases
from refknn.testing.suite.failures import Failure
from refknn.testing.suite.runner import Conformance, conformance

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
