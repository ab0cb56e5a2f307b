from pathlib import Path

import pytest

from refknn import ExNRuleClassifier, KNeighborsClassifier, cross_validate, read_table, select_k
from tests.cli.conftest import WINE, write


@pytest.fixture
def wine(refknn):
    write(wine="".join(WINE.read_text().splitlines(keepends=True)[:121]))
    table = read_table("wine.csv")
    return table.points, table.labels


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", KNeighborsClassifier()),
        ("-k 3 -p 1 --weights distance", KNeighborsClassifier(3, p=1, weights="distance")),
        ("--scale minmax --jobs 2", KNeighborsClassifier(scale="minmax")),
        ("--model exnrule --members 9", ExNRuleClassifier(n_estimators=9, random_state=4)),
        (
            "--model bagged --members 9",
            ExNRuleClassifier(n_estimators=9, rule="nearest", random_state=4),
        ),
    ],
)
def test_the_score_is_the_librarys(refknn, wine, options, model):
    found = refknn(f"evaluate wine.csv --json --cv 4 --seed 4 {options}").json
    expected = cross_validate(model, *wine, cv=4, random_state=4)
    assert (found["accuracy"], found["fold_errors"]) == (expected.accuracy, expected.fold_errors)


def test_choosing_k(refknn, wine):
    found = refknn("evaluate wine.csv -k 9,2-4 --cv loo --json --plot k.svg").json
    expected = select_k(KNeighborsClassifier(), *wine, [2, 3, 4, 9], cv="loo")
    assert (found["ks"], found["k"]) == ([2, 3, 4, 9], expected.best_k)
    assert found["error"] == min(expected.validation_errors)
    assert f"best: k = {expected.best_k}" in Path("k.svg").read_text()


def test_the_columns_are_named_and_so_is_one_that_swamps(refknn, wine):
    out = refknn("evaluate wine.csv --ignore pH,0 --ignore 1").out
    assert "120 rows; label: quality\n8 features: citric acid, residual sugar" in out
    assert "total sulfur dioxide swamps the distance" in out
    assert "swamps" not in refknn("evaluate wine.csv --scale standard").out
    write(even="0,0,7,a\n2,3,7,b\n4,6,7,a\n")
    assert refknn("evaluate even.csv -k 1 --cv loo --json").json["swamping_column"] is None


def test_what_was_dropped_is_named(refknn):
    write(table="kind,x,note\na,1,hm\na,?,hm\nb,5,so\nb,6,so\n")
    evaluate = "evaluate table.csv -k 1 --cv loo --label kind"
    assert "--missing drop_rows" in refknn(evaluate).err
    out = refknn(f"{evaluate} --missing drop_rows --drop-text").out
    assert "dropped columns: note\ndropped lines: 3\n" in out
    assert "accuracy 0.6667" in out


def test_fractional_labels_are_regressed(refknn):
    write(table="0,0.5\n1,1.5\n5,4.5\n")
    found = refknn("evaluate table.csv -k 1 --cv loo --json").json
    assert (found["accuracy"], found["error"]) == (None, 11 / 3)
    assert refknn("evaluate table.csv -k 1 --cv loo --json --no-regression").json["accuracy"] == 0


def test_labels_stay_text(refknn):
    write(known='x,y,kind\n0,0,=1+1\n0,1,=1+1\n9,0,"\x1b[2J\nb"\n', new="y,x\n0,8\n\n1,1\n")
    evaluate = "evaluate known.csv -k 1 --cv loo --predict new.csv"
    out = refknn(evaluate).out
    assert out.endswith("  line 2: \\x1b[2J\\nb\n  line 4: =1+1\n") and "\x1b" not in out
    assert refknn(f"{evaluate} -o out.csv --json").json["predictions"] == ["\x1b[2J\nb", "=1+1"]
    assert Path("out.csv").read_text().endswith('4,"\'=1+1"\n')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k 100", "k is 100; it must be from 1 to 96"),
        ("-k 1-99999999999999", "it must be from 1 to 120"),
        ("-k 5-1", "not a count, or a rising range"),
        ("--cv 1", "it must be from 2"),
        ("--label colour", "has only 'fixed acidity'"),
        ("--members 3", "--members is for"),
        ("--model exnrule --weights distance", "--weights is for"),
        ("--model exnrule --regression", "only classify"),
        ("-o out.csv", "--output is for"),
        ("--plot error.png", "the suffix for --plot"),
        ("--predict wine.csv -o wine.csv", "already an input"),
        ("--seed -1", "--seed is -1"),
    ],
)
def test_a_mistake_is_named(refknn, wine, options, message):
    run = refknn(f"evaluate wine.csv {options}")
    assert run.status == 2 and message in run.err
