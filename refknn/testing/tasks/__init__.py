"""What the judge can ask for. Each file here is one task: a subclass of `Case`, as its `TASK`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from refknn.inputs.points import as_choice
from refknn.testing.case import Case

TASKS: dict[str, type[Case]] = {
    name: import_module(f"{__name__}.{name}").TASK for _, name, _ in iter_modules(__path__)
}


def task_named(name: Any) -> type[Case]:
    """The task of this name."""
    return TASKS[as_choice(name, "task", *TASKS)]
