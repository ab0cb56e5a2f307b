"""What the tests of the command share."""

import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WINE = ROOT / "examples" / "winequality-red.uci.csv"

posix = pytest.mark.skipif(os.name != "posix", reason="needs sh and signals")


def write(**texts):
    """Each text, in a .csv file of that name."""
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text, "utf-8")


def is_running(pid):
    """Whether it is still there after a kill has had time to work. A zombie has ended."""
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout
        if state.strip()[:1] in (b"", b"Z"):
            return False
        time.sleep(0.01)
    return True
