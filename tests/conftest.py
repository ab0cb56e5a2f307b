"""Hypothesis profiles, and the fixtures that tests in several folders use."""

import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from refknn.cli import main

_untimed = {"deadline": None, "suppress_health_check": list(HealthCheck), "database": None}
settings.register_profile("quick", max_examples=100, derandomize=True, **_untimed)
settings.register_profile("long", max_examples=10_000, derandomize=False, **_untimed)
settings.load_profile(os.environ.get("REFKNN_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("REFKNN_DATA"):
        pytest.skip("REFKNN_DATA does not name a folder of data sets")
    return Path(os.environ["REFKNN_DATA"])


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def refknn(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty folder. The first argument is split."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        try:
            status = main([*words.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capfd.readouterr())

    return run
