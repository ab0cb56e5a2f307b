"""The tasks, by name."""

from typing import Any

from refknn.inputs.options import as_choice
from refknn.testing.tasks.case import Case
from refknn.testing.tasks.chain import Chain
from refknn.testing.tasks.exnrule import ExNRule
from refknn.testing.tasks.graph import Graph
from refknn.testing.tasks.labels import Labels
from refknn.testing.tasks.neighbors import Neighbors
from refknn.testing.tasks.probabilities import Probabilities
from refknn.testing.tasks.radius import Radius
from refknn.testing.tasks.regression import Regression
from refknn.testing.tasks.store import Store

_TASKS: list[type[Case]] = [
    *(Neighbors, Radius, Graph, Store),
    *(Labels, Regression, Probabilities, Chain, ExNRule),
]
TASKS = {task.task: task for task in _TASKS}


def task_named(name: Any) -> type[Case]:
    """The task of this name."""
    return TASKS[as_choice(name, "task", *TASKS)]
