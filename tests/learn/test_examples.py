"""The learning examples, run as a reader would run them, with nothing installed."""

import re

import pytest

from refknn import ingredients
from tests.examples import ROOT, run

IMAGES = ROOT / "docs" / "images"
WINE = (ROOT / "examples" / "winequality-red.uci.csv").read_text().splitlines()
PRINTED = {
    "lp_balls": ["8.000  (0, 6)", "5.657  (2, 5)", "4.000  (4, 4)"],
    "textbook_kdtree": ["(7, 2) cuts axis 0", "The nearest to (3, 4.5) is (2, 3)."],
    "chain_beats_knn": ["clump, and says clump.\nThe chain", "trail, and says trail."],
    "choose_k": ["0.235  best", "k = 9 has error 0.239."],
}


@pytest.mark.parametrize("name", PRINTED)
def test_an_example_prints_its_lesson_and_draws_the_pictures_in_the_docs(name, tmp_path):
    result = run(ROOT / "examples" / f"{name}.py", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert [line for line in PRINTED[name] if line not in result.stdout] == []
    written = re.findall("Wrote (.+)", result.stdout)
    assert written
    for file in written:
        is_current = (tmp_path / file).read_text("utf-8") == (IMAGES / file).read_text("utf-8")
        assert is_current, f"run: python examples/{name}.py docs/images"


def test_the_guide_and_the_example_walk_through_the_same_visits(tmp_path):
    visit = r"Visit (\(\d, \d\)), which is ([\d.]+) away"
    printed = re.findall(visit, run("examples/textbook_kdtree.py", tmp_path).stdout)
    assert [point for point, _ in printed] == ["(4, 7)", "(5, 4)", "(2, 3)", "(7, 2)"]
    assert re.findall(visit, (ROOT / "docs" / "guide.md").read_text("utf-8")) == printed


def test_an_example_runs_as_a_module_and_makes_its_folder(tmp_path):
    assert run("-m", "examples.lp_balls", tmp_path / "new").returncode == 0
    assert (tmp_path / "new" / "lp-balls.svg").exists()


@pytest.mark.slow
def test_the_comparison_scores_six_models_twice_on_a_little_wine(tmp_path):
    (table := tmp_path / "wine.csv").write_text("\n".join(WINE[:16]))
    output = run("examples/compare_on_wine.py", table).stdout
    assert output.startswith("15 rows, 11 features, 3 classes of 'quality'.")
    scored = re.findall(r"^(.+?)(?: +-?[01]\.\d{3} \S+ 0\.\d{3}){3}$", output, re.MULTILINE)
    assert scored == [*ingredients()] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("a,b,kind\n1,2,x\n3,,y\n", "line 3"),
        ("".join(f"{i * 1.5},{i / 7}\n" for i in range(9)), "classes that recur"),
    ],
    ids=["no file", "missing cell", "measurements as labels"],
)
def test_a_bad_table_gets_a_message(content, message, tmp_path):
    if content:
        (tmp_path / "table.csv").write_text(content)
    result = run("examples/compare_on_wine.py", tmp_path / "table.csv")
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert message in result.stderr
