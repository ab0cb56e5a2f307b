from pathlib import Path
from random import Random

import pytest

from refknn import (
    ExNRuleClassifier,
    KNeighborsClassifier,
    compare,
    cross_validate,
    ingredients,
    read_table,
    select_k,
)
from tests.cli.helpers import WINE, write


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
        ("--metric cosine", KNeighborsClassifier(metric="cosine")),
        (
            "--model bagged --members 9",
            ExNRuleClassifier(n_estimators=9, rule="nearest", max_features="all", random_state=4),
        ),
        (
            "--model subspace --members 9",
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


def test_repeated_rows_give_both_scores_and_both_best_k(refknn, wine):
    selection = select_k(KNeighborsClassifier(), *wine, range(1, 9))
    expected = cross_validate(KNeighborsClassifier(selection.best_k), *wine)
    out = refknn("evaluate wine.csv -k 1-8").out
    assert "11 rows repeat the features of another, so equal rows were kept" in out
    assert selection.alternative.headline() in out and expected.alternative.headline() in out
    found = refknn("evaluate wine.csv -k 1-8 --json").json
    assert found["alternative"]["accuracy"] == expected.alternative.accuracy
    assert found["alternative_selection"]["best_k"] == selection.alternative.best_k


def test_no_groups_gives_the_textbook_score_and_a_warning(refknn, wine):
    assert "warning: 11 rows with the features" in refknn("evaluate wine.csv --no-groups").out
    found = refknn("evaluate wine.csv --json --no-groups").json
    expected = cross_validate(KNeighborsClassifier(), *wine, groups=None)
    assert (found["repeated_rows"], found["accuracy"]) == (0, expected.accuracy)


def test_a_column_of_groups_is_no_feature_and_its_rows_stay_together(refknn):
    # Each patient's rows are close together, and the next patient has the other label.
    write(
        visits="patient id,x,y\n"
        + "".join(f"p{i // 3},{i // 3 + i / 99},{i // 3 % 2}\n" for i in range(30))
    )
    assert refknn("evaluate visits.csv -k 1 --json --ignore 0 --cv loo").json["accuracy"] == 1
    found = refknn("evaluate visits.csv -k 1 --json --groups 0 --cv loo").json
    assert (found["features"], found["folds"], found["accuracy"]) == (["x"], 10, 0)


def test_the_comparison_is_the_librarys(refknn, wine):
    options = "--compare --members 3 --repeats 2 --scale minmax --seed 1"
    models = ingredients(n_estimators=3, scale="minmax", random_state=1)
    expected = compare(*wine, models, repeats=2, random_state=1)
    assert str(expected).rpartition("\n")[0] in refknn(f"evaluate wine.csv {options}").out


def test_a_fraction_is_held_out(refknn, wine):
    found = refknn("evaluate wine.csv --cv 0.3 --repeats 3 --json").json
    expected = cross_validate(KNeighborsClassifier(), *wine, cv=0.3, repeats=3)
    assert (found["folds"], found["accuracy"]) == (3, expected.accuracy)


def write_columns(*kinds, header=""):
    """A table of 120 rows. The measurements follow the class."""
    source, rows = Random(0), []
    for row in range(120):
        cells = {
            "class": row % 3,
            "word": "xyz"[row % 3],
            "name": f"n{row}",
            "id": source.randrange(10**6, 10**7),
            "count": 200 * (row % 3) + source.randrange(90),
            "code": row % 30,
            "one": 1,
        }
        values = [cells.get(kind, round(row % 3 + source.random() / 2, 3)) for kind in kinds]
        rows.append(",".join(map(str, values)) + "\n")
    write(table=header + "".join(rows))


@pytest.mark.parametrize(
    ("kinds", "options", "advice", "score"),
    [
        ("class x x count", "", ["--label 0"], "accuracy"),
        ("class x x x", "", ["--label 0"], "accuracy"),
        ("x x count", "", ["--regression"], "r_squared"),
        ("id x x class", "", ["--ignore 0"], "accuracy"),
        ("x id x class", "--scale standard", ["--ignore 1"], "accuracy"),
        ("id word x x", "--drop-text", ["--label 1", "--ignore 0"], "accuracy"),
        ("name word x code", "--drop-text --scale minmax", ["--label 1"], "accuracy"),
        ("class x name", "", ["--label 0"], None),
        ("class x one", "", ["--label 0"], "accuracy"),
    ],
)
def test_a_column_in_the_wrong_role_is_refused_and_the_first_advice_works(
    refknn, kinds, options, advice, score
):
    write_columns(*kinds.split())
    for option in advice:
        run = refknn(f"evaluate table.csv {options}")
        assert run.status == 2 and run.err.partition("add ")[2].startswith(option)
        options += f" {option}"
    assert not score or refknn(f"evaluate table.csv --json {options}").json[score] > 0.9


def test_a_whole_number_target_beside_a_named_feature_is_first_taken_for_a_quantity(refknn):
    write_columns("class", "x", "count", header="rooms,area,price\n")
    advice = refknn("evaluate table.csv").err
    assert (
        0 < advice.index("add --regression") < advice.index("if rooms is the label, add --label 0")
    )


@pytest.mark.parametrize(
    ("kinds", "header", "options"),
    [
        ("x x code", "", ""),
        ("name x x", "", "--drop-text"),
        ("word x class", "", "--drop-text"),
        ("word x x", "", "--drop-text --regression"),
        ("x x count", "", "--no-regression"),
        ("id x class", "", "--keep 0"),
        ("id x class", "Income,b,c\n", "--keep income"),
        ("x id class", "a,income,c\n", ""),
        ("class x x", "rooms,area,price\n", ""),
    ],
)
def test_a_sound_table_or_a_stated_role_is_not_refused(refknn, kinds, header, options):
    write_columns(*kinds.split(), header=header)
    assert refknn(f"evaluate table.csv {options}").status == 0


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("wine.data", "", ["--label 0"]),
        ("breast-cancer-wisconsin.data", "--missing drop_rows", ["--ignore 0"]),
        ("wdbc.data", "--drop-text", ["--label 1", "--ignore 0"]),
    ],
)
def test_the_advice_on_a_real_table_leads_to_its_known_accuracy(
    refknn, data, name, options, advice
):
    for option in advice:
        run = refknn(f"evaluate {options}", data / name)
        assert run.status == 2 and run.err.partition("add ")[2].startswith(option)
        options += f" {option}"
    assert (
        refknn(f"evaluate --json --scale standard {options}", data / name).json["accuracy"] > 0.95
    )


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
        ("--model exnrule --members 100000000000000000000", "--members is 1000"),
        ("--metric dot --weights distance", "--weights distance has no meaning with --metric dot"),
        ("--compare --model knn", "--compare takes no --model"),
        ("--compare -k 1-3", "--compare takes one k"),
        ("--cv loo --repeats 2", "--repeats is only for"),
        ("--groups pH --no-groups", "not allowed with"),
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
