import shutil
import subprocess

import pytest

from tests.cli.helpers import ROOT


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
