"""The judge: whether someone's kNN is right, and the smallest input on which it is not."""

from refknn import migrations
from refknn.testing.checks.chains import check_chains
from refknn.testing.checks.exnrule import check_exnrule
from refknn.testing.checks.labels import check_labels
from refknn.testing.checks.neighbors import assert_neighbors, check_neighbors, recall
from refknn.testing.checks.probabilities import check_probabilities
from refknn.testing.checks.radius import check_radius
from refknn.testing.checks.regression import check_regression
from refknn.testing.checks.splits import check_splits
from refknn.testing.reports import Finding, Recall, Report
from refknn.testing.run.conformance import conformance
from refknn.testing.run.options import cases
from refknn.testing.run.verdicts import Conformance, Failure
from refknn.testing.tasks.case import Case
from refknn.testing.tasks.checked_store import CheckedStore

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
    "check_probabilities",
    "check_radius",
    "check_regression",
    "check_splits",
    "conformance",
    "recall",
]

migrations.publish(__name__)
