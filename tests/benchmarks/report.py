"""Results as Markdown, and their place in the docs."""

import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from tests.benchmarks.inputs import ROOT
from tests.benchmarks.rows import amount

PAGE = ROOT / "docs" / "performance.md"
HEADER = "| Work | Peer | refknn | Peer's | Ratio |\n|---|---|--:|--:|---|"
_PEERS = "numpy", "scipy", "scikit-learn", "pandas", "kdtree"


def line(row, result):
    """One row of a table."""
    ours, peer, unit = result
    cells = [row.work, row.peer, amount(ours, unit), "", ""]
    if peer is not None:
        less, more = ("faster", "slower") if unit == "s" else ("less", "more")
        ratio = max(ours / peer, peer / ours)
        times = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"
        cells[3:5] = amount(peer, unit), f"{times} {less if ours < peer else more}"
    return f"| {' | '.join(cells)} |"


def machine():
    """The hardware and the versions, in a sentence."""
    processor, versions = platform.machine(), []
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[1]
    for name in _PEERS:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{name} {metadata.version(name)}")
    python = f"{platform.python_implementation()} {platform.python_version()}"
    hardware = f"{os.cpu_count()} cores of {processor} under {platform.system()}"
    return f"Measured on {hardware}, with {', '.join([python, *versions])}."


def publish(lines):
    """Put these rows, and the machine, between the markers in the docs."""
    start, end = "<!-- benchmark -->\n", "<!-- end -->"
    before, rest = PAGE.read_text("utf-8").split(start)
    text = "\n".join([HEADER, *lines, "", machine()])
    PAGE.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}", "utf-8")
