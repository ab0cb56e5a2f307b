"""Every sample in the docs runs, and what they name exists."""

import os
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest

from tests.pages import PAGES, ROOT, needs_a_peer, run_python, samples

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("page", [p for p in PAGES if samples(p, "python")], ids=lambda p: p.name)
def test_the_python_runs_and_prints_what_is_shown(page, clone, capsys):
    run_python(block for block in samples(page, "python") if not needs_a_peer(block))
    printed = capsys.readouterr().out
    assert [shown for shown in samples(page, "output") if shown not in printed] == []


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("cc") and shutil.which("sh")), reason="needs cc and sh")
def test_the_commands_run_and_the_adapter_gives_the_reply_that_is_shown(clone):
    page = ROOT / "docs" / "protocol.md"
    pages = ROOT / "docs" / "command.md", ROOT / "docs" / "evaluation.md", page
    blocks = [block for each in pages for block in samples(each, "sh")]
    script = 'refknn() { "$0" -m refknn "$@"; }\n' + "".join(blocks)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(["sh", "-ec", script, sys.executable], env=environment)
    assert b"\ncaught\n" in printed
    reply = subprocess.check_output("./adapter", input=samples(page, "text")[0], text=True)
    assert f"`{reply.strip()}`" in page.read_text("utf-8")


@pytest.mark.slow
def test_the_example_catches_the_bug_and_confirms_the_cure():
    command = [sys.executable, "-S", "-E", "examples/catch_a_bug.py"]  # hides installed packages
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    verdicts = re.findall(r"^(pass|fail):", printed, re.M)
    assert (verdicts[0], set(verdicts[1:-2]), verdicts[-2:]) == ("pass", {"fail"}, ["pass"] * 2)
    assert "missed a neighbour" in printed and "1599 queries checked" in printed


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_each_rule_names_a_function_of_the_spec():
    page = (ROOT / "docs" / "spec.md").read_text("utf-8")
    functions = re.findall(r"\(`(\w+\.\w+)`\)", page)
    assert len(functions) == 22
    assert all(callable(pkgutil.resolve_name(f"refknn.spec.{name}")) for name in functions)


@pytest.mark.slow
def test_the_readmes_first_command_runs_with_nothing_installed():
    command = [sys.executable, "-S", "-E", "examples/tour.py"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True)
    assert printed.count("The spec agrees") == 5
    assert "on 1,599 of 1,599 queries" in printed
    assert re.search(r"<- the least\n +k = ", printed)  # a k past the best one is tried
