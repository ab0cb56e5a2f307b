import json
import shutil
import subprocess
from typing import NamedTuple

import pytest

from refknn.cli import main
from tests.cli.helpers import ROOT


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


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Compiles examples/adapter.c with some flags."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")

    def build(*flags):
        program = tmp_path_factory.mktemp("c") / "adapter"
        source = ROOT / "examples" / "adapter.c"
        subprocess.run(["cc", "-Wall", "-Werror", *flags, source, "-o", program, "-lm"], check=True)
        return program

    return build
