"""A correct implementation from `subjects`, and a small change to its source."""

from pathlib import Path
from typing import NamedTuple


class Subject(NamedTuple):
    module: str
    function: str
    options: dict
    setting: tuple = ()


class Variant(NamedTuple):
    subject: Subject
    name: str
    old: str
    new: str
    options: tuple = ()
    recipe: str = ""  # one that catches it, which the tests try first to save time

    def function(self):
        path = Path(__file__).parents[1] / "subjects" / f"{self.subject.module}.py"
        source = path.read_text()
        for old, new in filter(None, [self.subject.setting, (self.old, self.new)]):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        namespace = {}
        exec(compile(source, f"<{self}>", "exec"), namespace)
        return namespace[self.subject.function]

    def stated(self):
        return self.subject.options | dict(self.options)

    def __str__(self):
        return f"{self.subject.module}: {self.name}"
