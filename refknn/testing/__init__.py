"""The judge: whether someone's kNN is right, and the smallest input on which it is not."""

from refknn import migrations
from refknn.testing.checks.chains import check_chains
from refknn.testing.checks.exnrule import check_exnrule
from refknn.testing.checks.labels import check_labels
from refknn.testing.checks.neighbors import assert_neighbors, check_neighbors
from refknn.testing.checks.radius import check_radius
from refknn.testing.checks.recall import recall
from refknn.testing.checks.splits import check_splits
from refknn.testing.checks.stores import CheckedStore
from refknn.testing.reports import Finding, Recall, Report
from refknn.testing.run.cases import cases
from refknn.testing.run.failures import Failure
from refknn.testing.run.runner import Conformance, conformance
from refknn.testing.tasks.case import Case

__all__ = [
    "Case",
    "CheckedStore",
    "Conformance",
    "Failure",
    "Finding",
    "Recall",
    "Report",
    "assert_neighbors",
    "cases",
    "check_chains",
    "check_exnrule",
    "check_labels",
    "check_neighbors",
    "check_radius",
    "check_splits",
    "conformance",
    "recall",
]

migrations.publish(__name__)
