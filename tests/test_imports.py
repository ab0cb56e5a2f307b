"""Imports run one way, and reach nothing outside the standard library."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# Each part of the package may import only from itself and from those before it.
ORDER = [
    "version",
    *("exact", "spec", "migrations", "inputs", "scores", "metrics", "files", "search", "learn"),
    *("plots", "testing", "cli", "__main__", "__init__"),
]
JUDGE = [
    *("rounding", "claims", "reports", "checks", "generators", "tasks", "stored", "subjects"),
    *("programs", "run", "strategies", "__init__"),
]
FOREIGN = {"refknn.learn.base": {"sklearn", "numpy"}, "refknn.testing.strategies": {"hypothesis"}}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in sorted(ROOT.glob("refknn/**/*.py"))
}


def imports(module):
    """The full name of each module that this one imports."""
    for node in ast.walk(ast.parse(SOURCES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = node.module
            for alias in node.names:
                options = f"{parent}.{alias.name}", f"{parent}.{alias.name}.__init__"
                yield next((o for o in (*options, f"{parent}.__init__") if o in SOURCES), parent)


@pytest.mark.parametrize("module", SOURCES)
def test_a_module_imports_only_the_standard_library_and_what_is_below_it(module):
    names = [name.split(".") for name in imports(module)]
    foreign = {name[0] for name in names} - sys.stdlib_module_names - {"refknn"}
    assert foreign == FOREIGN.get(module, set())
    below = ORDER[: ORDER.index(module.split(".")[1]) + 1]
    assert [name for name in names if name[0] == "refknn" and name[1] not in below] == []


@pytest.mark.parametrize("module", [m for m in SOURCES if m.startswith("refknn.testing.")])
def test_the_judges_layers_import_one_way(module):
    layer = module.split(".")[2]
    allowed = set(JUDGE[: JUDGE.index(layer) + 1]) - (
        {"checks"} if layer == "generators" else set()
    )
    assert {m.split(".")[2] for m in imports(module) if m.startswith("refknn.testing.")} <= allowed


def test_there_is_no_cycle_within_a_part():
    order = graphlib.TopologicalSorter({m: set(imports(m)) for m in SOURCES}).static_order()
    assert set(order) >= set(SOURCES)


def test_everything_but_the_strategies_imports_with_nothing_installed():
    code = "import refknn, refknn.cli, refknn.plots, refknn.testing"
    assert subprocess.run([sys.executable, "-S", "-E", "-c", code], cwd=ROOT).returncode == 0
