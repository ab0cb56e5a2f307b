"""Training and validation error against k."""

from refknn.inputs.errors import InvalidType
from refknn.inputs.points import as_point
from refknn.learn.validation import Selection
from refknn.plots import svg
from refknn.plots.axes import axes_around
from refknn.plots.figure import Panel, picture


def error_against_k(selection: Selection, *, title: str = "Choosing k") -> svg.Picture:
    """The two curves that `select_k` found, with a ring at the best k."""
    if not isinstance(selection, Selection):
        raise InvalidType.of("selection", selection, "it must be a result of select_k")
    ks = selection.ks
    validation = list(zip(ks, as_point(selection.validation_errors, "validation_errors")))
    training = list(zip(ks, as_point(selection.training_errors, "training_errors")))
    worst = max(error for _, error in validation + training) or 1
    x, y = axes_around([(ks[0], 0), (ks[-1], worst)], ("k", "error"), equal_aspect=False)
    panel = Panel([x._replace(least_step=1), y])
    for name, curve, shape, colour, dashes in (
        ("validation", validation, svg.DISC, svg.BLUE, "none"),
        ("training", training, svg.TRIANGLE, svg.RED, "5 3"),
    ):
        line = map(panel.pixel, curve)
        panel.lines([line], None, stroke=colour, stroke_width=2, stroke_dasharray=dashes)
        panel.marks(shape, curve[:: len(curve) // 41 + 1], name, fill=colour)  # more would merge
    best = validation[ks.index(selection.best_k)]
    panel.marks(svg.RING, [best], f"best: k = {selection.best_k}", stroke=svg.INK, stroke_width=2)
    return picture(title, panel)
