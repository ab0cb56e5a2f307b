"""The pages of the manual, and the samples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def needs_a_peer(sample):
    return re.search(r"^(from|import) (sklearn|numpy|scipy|kdtree|faiss)", sample, re.M)


def run_python(blocks):
    """Run the blocks as one script, and then the tests that they define."""
    names = {}
    for block in blocks:
        exec(compile(block, "<sample>", "exec"), names)
    for test in [value for name, value in names.items() if name.startswith("test_")]:
        marks = [mark for mark in getattr(test, "pytestmark", []) if mark.name == "parametrize"]
        for arguments in zip(marks[0].args[1]) if marks else [()]:
            test(*arguments)
