"""Run the tests in an environment of their own. Arguments go to pytest."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def environment(name, *groups):
    """The Python of a virtual environment that holds these dependency groups."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    packages = [package for group in groups for package in listed[group]]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


if __name__ == "__main__":
    python = environment(f".venv-{sys.version_info.major}.{sys.version_info.minor}", "test")
    sys.exit(subprocess.run([python, "-m", "pytest", "-q", *sys.argv[1:]], cwd=ROOT).returncode)
