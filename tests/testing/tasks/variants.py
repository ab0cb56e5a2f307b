"""A subject with some of its text replaced."""

from pathlib import Path
from typing import NamedTuple


class Subject(NamedTuple):
    """Calling it with a name and some (old, new) pairs gives a variant."""

    module: str
    entry: str
    task: str
    name: str = ""
    edits: tuple = ()

    def __call__(self, name, *edits):
        return self._replace(name=f"{self.name} {name}".strip(), edits=self.edits + edits)

    def sized(self, old, new):
        return self(f"({new})", (old, new))

    def function(self):
        source = (Path(__file__).with_name("subjects") / f"{self.module}.py").read_text()
        for old, new in self.edits:
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        namespace = {}
        exec(compile(source, f"<{self}>", "exec"), namespace)
        return namespace[self.entry]

    def __str__(self):
        return f"{self.module} {self.task}: {self.name}"
