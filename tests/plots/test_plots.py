"""The pictures, read back as XML: what they show, and what odd input does to them."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refknn import KDTree, KNeighborsClassifier, LinearScan, distance, plots, select_k
from refknn.learn.validation import Selection
from refknn.plots import svg
from refknn.plots.figure import SIDE, Axis, axes_around
from refknn.plots.searches import cells, outline

TEXTBOOK = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)]
LABELS = list("aabbab")
MODEL = KNeighborsClassifier(1).fit(TEXTBOOK, LABELS)


def elements(picture, name):
    return ElementTree.fromstring(str(picture).encode()).findall(f".//{{*}}{name}")


def words(picture):
    return [element.text for element in elements(picture, "text")]


def panel_paths(picture, panel=0, **style):
    """The moves of a panel's paths that have this style."""
    paths = elements(picture, "svg")[panel].findall(".//{*}path")
    return "".join(path.get("d") for path in paths if style.items() <= path.attrib.items())


def starts(moves):
    return [(float(x), float(y)) for x, y in re.findall(r"M([-\d.]+) ([-\d.]+)", moves)]


def pictures_of(points, labels, **options):
    model = KNeighborsClassifier(1).fit(points, labels)
    return [
        plots.decision_regions(model, points, labels, resolution=4, **options),
        plots.chain_and_nearest(points, labels, points[0], 1, **options),
        plots.kdtree_partition(KDTree(points, leaf_size=1, split="cycle"), points[0], **options),
    ]


def test_a_picture_is_the_same_printed_displayed_and_saved(tmp_path):
    picture = plots.unit_balls()
    picture.save(tmp_path / "balls.svg")
    assert (tmp_path / "balls.svg").read_bytes().decode() == str(picture) == picture._repr_svg_()
    assert words(picture)[-5:] == ["p = 0.5", "p = 1", "p = 2", "p = 4", "p = ∞"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space")

    (target := tmp_path / "balls.svg").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        plots.unit_balls().save(target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("p", [0.1, 0.5, 1, 2, 3, 1000, math.inf])
def test_an_outline_is_closed_and_at_distance_one(p):
    ball = outline(p)
    assert ball[0] == ball[-1]
    assert [distance((0, 0), point, p) for point in ball[::5]] == pytest.approx([1] * 27)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1), st.integers(1, 3))
def test_each_cell_holds_its_points_and_no_two_overlap(points, leaf_size):
    leaves = []
    for node, (low, high) in cells(KDTree(points, leaf_size=leaf_size), ((-1, -1), (6, 6))):
        assert all(a <= x <= b for point in node.points for a, x, b in zip(low, point, high))
        if node.axis is None:
            leaves += [(x, y) for x in range(low[0], high[0]) for y in range(low[1], high[1])]
    assert len(leaves) == len(set(leaves))


def test_the_textbook_search_shades_the_two_left_cells():
    picture = plots.kdtree_partition(KDTree(TEXTBOOK, split="cycle", leaf_size=1), (3, 4.5))
    assert "3 of 6 points visited" in words(picture)
    assert [x for x, _ in starts(panel_paths(picture, fill="#cfe8f8"))] == [0, 0]
    assert len(starts(panel_paths(picture, stroke="#666"))) == 3


def test_the_regions_of_one_neighbour_are_the_voronoi_cells():
    picture = plots.decision_regions(MODEL, TEXTBOOK, LABELS, resolution=20)
    x_axis, y_axis = axes_around(TEXTBOOK, ("x", "y"))
    painted = []
    for label, colour in zip("ab", svg.COLOURS):
        moves = panel_paths(picture, fill=colour, **{"fill-opacity": "0.25"})
        for start, row, length in (
            map(int, run) for run in re.findall(r"M(\d+) (\d+)h(\d+)", moves)
        ):
            y = y_axis.low + y_axis.span * Fraction(39 - 2 * row, 40)
            for column in range(start, start + length):
                x = x_axis.low + x_axis.span * Fraction(2 * column + 1, 40)
                (nearest,) = LinearScan(TEXTBOOK).nearest((float(x), float(y)))
                assert LABELS[nearest.index] == label
                painted.append((row, column))
    assert len(painted) == len(set(painted)) == 400


def test_any_classifier_gets_floats_and_may_predict_a_class_that_is_not_shown():
    class Threshold:
        def predict(self, X):
            assert {type(value) for row in X for value in row} == {float}
            return ["left" if x < 5.5 else "a" for x, _ in X]

    picture = plots.decision_regions(Threshold(), TEXTBOOK, LABELS, resolution=10)
    assert words(picture)[-3:] == ["a", "b", "left"]
    assert panel_paths(picture, stroke="#666") == "M5 0v10"


def test_knn_steps_from_the_query_and_the_chain_from_the_last_link():
    picture = plots.chain_and_nearest([(1, 0), (-2, 0), (3, 0), (8, 0)], list("abaa"), (0, 0))
    left, right = (panel_paths(picture, i, **{"stroke-width": "1.5"}) for i in (0, 1))
    assert left == "M90 180L120 180M90 180L30 180M90 180L180 180"
    assert right == "M90 180L120 180M120 180L180 180M180 180L30 180"


def test_the_voters_are_those_of_the_metric():
    points, labels = [(1, 0), (-2, 0), (3, 0), (8, 0)], list("abaa")
    picture = plots.chain_and_nearest(points, labels, (1, 0), 1, metric="dot")
    left, right = (panel_paths(picture, i, **{"stroke-width": "1.5"}) for i in (0, 1))
    assert left == right == "M120 180L330 180"


def test_the_error_curves_have_whole_ticks_and_a_ring_at_the_best_k():
    picture = plots.error_against_k(Selection(2, [1, 2, 3], [0.5, 0.25, 0.5], [0, 0.1, 0.2]))
    assert words(picture)[1:5] == ["1", "2", "3", "0"]
    assert words(picture)[-1] == "best: k = 2"
    assert starts(panel_paths(picture, stroke=svg.INK)) == [(180, 180)]


def test_one_k_without_errors_draws():
    selection = select_k(KNeighborsClassifier(), TEXTBOOK, ["a"] * 6, [1], cv=2)
    assert "best: k = 1" in words(plots.error_against_k(selection))


@pytest.mark.parametrize(
    ("low", "span", "caption", "labels"),
    [
        (0, 1, "x", "0 0.2 0.4 0.6 0.8 1"),
        (-3, 21, "x", "0 5 10 15"),
        (0, 4 * 10**400, "x", "0 1e400 2e400 3e400 4e400"),
        (0, Fraction(4, 10**9), "x", "0 1e-9 2e-9 3e-9 4e-9"),
        (17 * 10**17 + 5, 4, "x − 1.700000000000000005e18", "0 1 2 3 4"),
        (-(10**9), 4, "x + 1e9", "0 1 2 3 4"),
    ],
)
def test_ticks_are_round_and_short(low, span, caption, labels):
    found, ticks = Axis("x", Fraction(low), Fraction(span)).ticks()
    assert (found, [label for _, label in ticks]) == (caption, labels.split())


def test_the_aspect_is_equal_unless_declined():
    points = [(0, 0), (10, 1000)]
    assert [axis.span for axis in axes_around(points, ("x", "y"))] == [1200, 1200]
    assert [axis.span for axis in axes_around(points, ("x", "y"), False)] == [12, 1200]


@pytest.mark.parametrize(
    ("unit", "origin"),
    [(10**400, 0), (Fraction(1, 10**400), 0), (Decimal("0.1"), 0), (5e-324, 0), (1, 2**62)],
    ids=["huge", "tiny", "decimal", "subnormal", "timestamps"],
)
def test_moving_or_scaling_the_points_changes_no_mark(unit, origin):
    moved = [(origin + x * unit, origin + y * unit) for x, y in TEXTBOOK]
    *found, tree = pictures_of(moved, LABELS)
    *expected, plain_tree = pictures_of(TEXTBOOK, LABELS)
    assert list(map(panel_paths, found)) == list(map(panel_paths, expected))
    # Only the cuts: a search visits more cells when floats cannot rule them out.
    assert panel_paths(tree, stroke="#666") == panel_paths(plain_tree, stroke="#666")


coordinates = st.floats(allow_nan=False, allow_infinity=False) | st.fractions() | st.just(1)


@settings(max_examples=40)
@given(st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=3))
def test_any_points_fall_inside_the_frame(points):
    for picture in pictures_of(points, ["a"] * len(points)):
        marks = starts(panel_paths(picture, fill=svg.BLUE, stroke="#fff"))
        marks += starts(panel_paths(picture, stroke=svg.RED, **{"stroke-width": "2"}))
        assert marks
        assert all(30 <= value <= SIDE - 30 for mark in marks for value in mark)
        assert not any("…" in word for word in words(picture) if word)


@settings(max_examples=30)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("<>&\"'\0\ud800\uffff")))
def test_any_words_give_well_formed_xml(name):
    for picture in pictures_of([(0, 0)], [name], title=name, axes=(name, name)):
        kinds = {element.tag.split("}")[1] for element in elements(picture, "*")}
        assert kinds == {"svg", "title", "rect", "text", "g", "path"}


def test_markup_stays_text_and_long_labels_keep_both_ends():
    labels = ["<b>&amp;</b>", "a\0\ud800", "first " + "long " * 1000 + "last"]
    *_, markup, control, long = words(pictures_of(TEXTBOOK[:3], labels)[0])
    assert (markup, control) == ("<b>&amp;</b>", r"a\x00\ud800")
    assert re.fullmatch("first.{,9}….{,9}last", long)


def test_many_classes_fit_the_legend_and_the_file_stays_small():
    points = [(i % 20, i // 20) for i in range(400)]
    picture = plots.chain_and_nearest(points, range(400), (0, 0))
    assert words(picture)[-4:] == ["13", "… 386 more", "voter", "query"]
    assert len(str(picture)) < 100_000


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.unit_balls([]), "ps is empty"),
        (lambda: plots.unit_balls([0]), "p is 0"),
        (lambda: plots.unit_balls(2), "ps is 2"),
        (lambda: plots.kdtree_partition(TEXTBOOK, (0, 0)), "must be a KDTree"),
        (lambda: plots.kdtree_partition(KDTree([(1, 2, 3)]), (0, 0, 0)), "tree is 3-dimensional"),
        (lambda: plots.kdtree_partition(KDTree(TEXTBOOK), (0, 0), axes=["x"]), "axes has 1"),
        (lambda: plots.chain_and_nearest([(1,)], ["a"], (0,)), "X is 1-dimensional"),
        (lambda: plots.chain_and_nearest(TEXTBOOK, LABELS, (0, 0), 7), "k is 7"),
        (lambda: plots.decision_regions(MODEL, TEXTBOOK, ["a"]), "y has 1 labels"),
        (lambda: plots.decision_regions(MODEL, [(0, math.nan)], ["a"]), "must be finite"),
        (lambda: plots.decision_regions(MODEL, TEXTBOOK, LABELS, resolution=0), "resolution is 0"),
        (lambda: plots.decision_regions(None, TEXTBOOK, LABELS), "fitted classifier"),
        (lambda: plots.error_against_k([0.1]), "result of select_k"),
        (lambda: plots.error_against_k(Selection(1, [1], [math.inf], [0])), "must be finite"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
