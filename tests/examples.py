"""Running an example as a reader would, with nothing installed."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*arguments, cwd=ROOT):
    command = [sys.executable, "-S", "-E", *map(str, arguments)]  # hides installed packages
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
