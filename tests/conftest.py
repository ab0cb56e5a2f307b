"""Hypothesis profiles, the folder of real data sets, and a folder to run samples in."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
