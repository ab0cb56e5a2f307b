"""The hostile inputs. A recipe's name is permanent, and it says which mistake it catches.

A recipe is made in several shapes. Most have one of a few points, which is quick to shrink, and one
of more points than a leaf holds; and both k = 1 and k > 1, since k = 1 often has its own code.
No case has over 300 copies of a point: a tree may be that deep without being wrong.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from refknn.testing.generators import distributions, vectors
from refknn.testing.generators.distributions import Drawn, Sampler, Shape


class Recipe(NamedTuple):
    name: str
    catches: str
    make: Callable[[Sampler], Drawn]
    shapes: str  # "points,dimension,queries,k" for each case, with spaces between
    needs: tuple[str, ...] = ()  # it is left out unless these hold; see `Plan.recipes`
    is_unscaled: bool = False  # whether its values are kept even if their powers overflow
    shares_points: bool = False  # whether its points are the same for every p and k

    @property
    def is_for_every_p(self) -> bool:
        """Whether even its costly shapes are made for every p."""
        return bool(self.needs) or self.shares_points

    def written_shapes(self) -> list[Shape]:
        return _parsed(self.shapes)


def _parsed(shapes: str) -> list[Shape]:
    return [Shape(*map(int, each.split(","))) for each in shapes.split()]


def _all(coordinate: Callable[[Sampler], float]) -> Callable[[Sampler], Drawn]:
    """Points and queries whose coordinates are all drawn in this way."""
    return lambda draw: draw.alike(lambda _: coordinate(draw))


# fmt: off
RECIPES = [
    # Formulas and pruning
    Recipe("few-points", "a wrong formula, or a search that needs more than a few points",
           _all(lambda draw: draw.whole(5)), "1,1,1,1 1,2,2,1 2,1,3,2 3,2,4,2 4,3,4,4",
           shares_points=True),
    Recipe("uniform", "a wrong pruning rule, or distances rounded on the way out",
           distributions.uniform,
           "5,2,8,1 7,1,6,3 12,2,12,2 40,3,12,5 200,2,16,3 300,4,24,8 300,3,40,1 700,6,30,12"),
    Recipe("medians", "a point lost beside the cut of a large node",
           distributions.medians, "130,1,9,1 2100,1,21,1 4200,2,9,2"),
    Recipe("wide-search", "a distance to a cell that is wrongly kept up from cut to cut",
           distributions.uniform, "16,2,8,7 150,1,4,70 260,2,12,40"),
    Recipe("below-1", "a distance compared with a power of one, which errs one way below 1",
           lambda draw: distributions.uniform(draw, 1 / 8), "6,2,8,1 20,2,10,2 150,3,8,4"),
    Recipe("above-1", "a distance compared with a power of one, which errs the other way above 1",
           _all(lambda draw: draw.whole(60)), "6,2,8,1 20,2,10,2 150,3,8,4"),
    Recipe("negative", "a bound that starts from 0, or a missing absolute value",
           lambda draw: distributions.around(draw, -9.0), "5,2,4,1 70,2,8,3"),
    Recipe("queries-outside", "a bound that holds only inside the points' box",
           lambda draw: draw.apart(draw.signed, lambda _: 6 * draw.signed()),
           "8,2,8,1 120,2,16,4 300,3,40,8"),
    Recipe("clusters", "a search that stops at the first cluster",
           distributions.clusters, "12,2,6,5 60,3,4,20"),
    Recipe("sorted", "a heap or a tree that counts on shuffled input",
           distributions.in_order, "40,1,6,5 40,2,6,4 300,1,6,20"),

    # Axes
    Recipe("constant-columns", "an axis with no spread",
           lambda draw: draw.apart(lambda axis: draw.signed() if axis == 1 else 2, draw.signed),
           "70,3,6,3"),
    Recipe("unequal-axes", "a wrong axis, or one that is cut many times over",
           lambda draw: draw.alike(lambda axis: draw.signed() * (16, 1, 1 / 4)[axis % 3]),
           "8,2,8,2 150,3,12,4"),
    Recipe("wide-last-axis", "an axis kept in too few bits",
           distributions.wide_last_axis, "90,9,8,3 90,33,8,3 70,257,8,6"),
    Recipe("halving", "a limit on depth, or on the size of a stack",
           _all(lambda draw: math.ldexp(1 + draw.below(2) / 2, -draw.below(draw.floats.bits))),
           "100,1,8,4 150,2,12,1"),

    # Ties and copies
    Recipe("grid", "points lost on a cut, or tied distances merged or mishandled",
           _all(lambda draw: draw.whole(2)), "6,1,4,3 10,2,8,4 40,2,12,1 70,2,8,9 60,3,6,6"),
    Recipe("binary", "ties in many dimensions, and cuts that separate nothing",
           _all(lambda draw: draw.below(2)), "9,3,4,3 70,5,4,7"),
    Recipe("one-decimal", "a tolerance, or ties that rounding makes and breaks",
           _all(lambda draw: draw.below(11) / 10), "40,3,8,5"),
    Recipe("copies", "more copies of a point than a leaf holds",
           distributions.copies, "5,2,3,4 45,2,4,40 90,3,6,1 300,2,3,290"),
    Recipe("one-place", "endless splitting, or lost points, when all the points coincide",
           lambda draw: draw.apart(lambda _: 1, lambda _: draw.whole(1)),
           "3,1,3,2 70,2,3,35 270,1,2,265"),
    Recipe("own-queries", "a distance of zero skipped, or the query taken for one of the points",
           distributions.own_queries, "4,2,4,1 6,3,6,2 20,2,8,4 30,2,8,5 20,17,20,2 200,3,200,2"),
    Recipe("repeated-queries", "state kept from one query to the next",
           distributions.repeated_queries, "9,2,8,3 40,3,8,1"),
    Recipe("same-points", "an index or an answer kept from a call with another p, k or point",
           distributions.same_points,
           "11,3,4,2 11,3,4,3 11,3,5,3 170,3,4,2 170,3,4,3 170,3,5,3 2300,3,2,3 2300,3,3,3",
           shares_points=True),

    # Digits and scales
    Recipe("near-ties", "pruning with a little slack, or distances compared in fewer digits",
           distributions.near_ties,
           "5,1,8,1 9,1,12,2 40,1,24,1 50,1,24,3 70,2,24,2 200,1,100,2 200,2,100,1"),
    Recipe("close-calls", "a slack that is wide enough to show under the expansion formula",
           lambda draw: distributions.near_ties(draw, 0.6), "9,1,12,1 40,1,24,2 70,2,40,2"),
    Recipe("below-resolution", "small gaps that are lost beside one huge gap",
           lambda draw: draw.apart(lambda axis: draw.whole(9) if axis else draw.power_of_two(1, 2),
                                   lambda _: 0), "6,2,1,3"),
    Recipe("adjacent-floats", "a midpoint that equals one of its ends, or narrowed coordinates",
           _all(lambda draw: 1 + draw.below(4) * draw.power_of_two(-1, 1)),
           "6,1,3,2 70,2,5,3 70,3,8,1"),
    Recipe("tiny", "a fixed epsilon", distributions.tiny, "5,2,4,2 6,1,6,1 90,2,10,3 150,2,20,1"),
    Recipe("huge", "a large constant that stands for infinity",
           _all(lambda draw: draw.signed() * (draw.floats.largest / 8)),
           "4,2,3,2 3,1,3,1 90,2,8,3"),
    Recipe("offset", "cancellation, or cuts kept in fewer digits, far from the origin",
           distributions.offset,
           "6,2,6,1 90,2,12,3 9,33,33,2 1100,2,4,3 3,129,1025,1"),
    Recipe("middling-offset", "cuts or coordinates kept in half the digits",
           lambda draw: distributions.around(draw, draw.power_of_two(0.45)), "8,1,8,1 70,2,16,2"),
    Recipe("timestamps", "the expansion formula, with one column far from the origin",
           distributions.timestamps, "8,2,4,2 30,16,4,3"),
    Recipe("outlier", "a scale or a tolerance taken from the largest value",
           distributions.outlier, "30,2,6,3"),
    Recipe("every-scale", "a shortlist from coarser numbers, among many points and dimensions",
           distributions.every_scale, "200,9,6,3 5000,36,3,3 1100,130,3,2"),
    Recipe("late-change", "a type, a range or a constant column inferred from the first points",
           distributions.late_change, "40,3,4,2 1300,3,6,3 5000,4,4,3"),
    Recipe("strays", "a box or a scale taken from a sample of the points",
           distributions.beside_outliers, "140,2,12,1 700,3,16,2 2500,2,16,1 9000,3,16,1"),

    # Sizes
    Recipe("square", "a table taken for its transpose, or the queries for the points",
           distributions.uniform, "2,2,2,2 3,3,3,3 5,5,5,2"),
    Recipe("every-size", "a point lost at one size of leaf, block or heap",
           distributions.own_queries,
           " ".join(f"{n},2,{n},{2 + n // 6 * 2}" for n in [*range(5, 19), 21, 31, 32, 41, 63])),
    Recipe("every-dimension", "coordinates lost at one remainder of an unrolled loop",
           distributions.uniform,
           " ".join(f"3,{d},2,2" for d in [*range(4, 17), 24, 31, 48, 63, 100, 256, 768])),
    Recipe("lanes", "coordinates lost at or just past the end of a byte, a word or a SIMD register",
           distributions.last_coordinate,
           " ".join(f"3,{d},2,3" for d in [*range(17, 24), 32, 33, 39, 47, 49, 64, 65, 71, 97, 127,
                                           128, 129, 255, 384, 385, 512, 513, 1024, 1536, 1537])),
    Recipe("whole-blocks", "a last block that is lost or repeated when it is exactly full",
           distributions.block_edges,
           "8,4,8,4 16,8,16,8 64,16,4,16 128,64,4,64 256,128,4,2 4,2,1000,1 4,2,1024,2 "
           "1000,2,20,10 1024,2,20,128 4096,2,8,2"),
    Recipe("queries-at-origin", "padding that is taken for points at the origin",
           lambda draw: draw.apart(lambda _: draw.signed() + 9, lambda _: draw.whole(1)),
           "3,2,2,1 37,3,4,5 1027,2,2,2"),
    Recipe("many-dimensions", "coordinates past the last full block, or a search cut short",
           distributions.uniform,
           "6,5,3,2 6,7,2,2 30,9,3,3 20,17,3,3 9,35,2,3 9,131,2,3 600,12,12,10 2100,16,6,10"),
    Recipe("sparse", "the last coordinate dropped, a limit on the dimension, or a zero vector",
           distributions.sparse, "6,3,3,3 6,65,2,3 6,257,2,3 6,1025,2,3 3,4099,2,3"),
    Recipe("large-k", "a limit on k, or a block with fewer than k points", distributions.uniform,
           "9,2,2,9 19,2,2,17 35,2,2,33 67,2,1,67 300,2,6,65 300,2,6,129 259,2,1,259 "
           "900,2,4,257 1100,2,1,1025 2051,1,1,2051"),
    Recipe("many-queries", "queries past the last full batch", distributions.uniform,
           "4,2,33,1 5,2,131,2 40,2,259,2 3,1,1027,1 2,1,4099,1"),
    Recipe("many-points", "points past the last full block, or an index of too few bits",
           distributions.block_edges,
           "17,2,4,2 33,2,6,1 65,2,8,2 129,2,10,2 257,3,14,3 513,2,18,1 1025,3,20,3 "
           "2049,2,6,1 4099,3,24,5 65539,2,4,5"),
    Recipe("many-of-both", "an offset that is wrong past the first block of the first batch",
           distributions.uniform, "70,2,70,3 1100,2,140,6 300,40,40,5 4100,2,259,2"),
    Recipe("many-and-wide", "a shortcut that is taken only for many points of many dimensions",
           distributions.block_edges, "2100,131,3,5 2000,260,8,10 300,520,3,10 130,1030,3,60"),
    Recipe("long-search", "a limit on the points or nodes that a search visits",
           distributions.uniform, "18000,14,2,120", shares_points=True),
    Recipe("selection", "a partial sort that is off by one, which seldom shows",
           distributions.uniform, "100,2,60,24 260,3,640,130"),

    # Cosine and dot
    Recipe("lengths", "a side that is not normalised, or a length that decides",
           vectors.lengths, "4,2,4,2 40,5,6,3 1500,8,6,5", ("angles",)),
    Recipe("nearly-unit", "a vector that is taken to be normalised already", vectors.nearly_unit,
           " ".join(f"9,3,4,{k}" for k in range(2, 9)) + " 300,24,4,3", ("angles",)),
    Recipe("mostly-unit", "a sample that is taken to show that all are normalised",
           vectors.mostly_unit, "3,2,3,2 20,3,3,1 150,8,3,2 2200,4,3,2", ("angles",)),
    Recipe("short-vectors", "an epsilon that guards a norm", vectors.one_side_tiny,
           "3,2,3,3 3,2,3,2 40,4,4,5 300,17,3,2", ("angles",)),
    Recipe("zero-vectors", "a zero vector that comes first, or that spoils the order of the rest",
           vectors.zero_vectors, "4,2,3,1 5,3,4,5 20,4,6,3 70,9,4,70 600,3,4,5", ("angles",)),
    Recipe("opposed", "a best score that starts from a constant, or negative scores misordered",
           vectors.opposed, "3,2,2,1 4,2,2,2 40,9,4,5 300,4,4,8", ("angles",)),
    Recipe("parallel", "a cosine just past 1 or -1, or parallel points taken for copies",
           vectors.parallel, "6,2,6,6 40,3,12,9 30,19,12,30", ("angles",)),
    Recipe("nearly-parallel", "small distances that are clamped, snapped to 0 or misordered",
           vectors.nearly_parallel, "6,2,8,1 9,3,8,9 60,3,16,1 60,12,8,6 600,4,8,3", ("angles",)),

    # Sets, bits and bytes
    Recipe("densities", "empty or full sets, or a bound from the number of bits", vectors.densities,
           "6,3,6,6 20,9,8,3 40,65,6,40 200,300,4,200 2500,40,6,10", ("counts",)),
    Recipe("extremes", "a gap, product or total that wraps or saturates", vectors.extremes,
           " ".join(f"4,{d},3,4" for d in [1, 2, 3, 7, 8, 9, 17, 32, 33, 64, 65, 128, 129, 256,
                                           259, 515, 1031, 2048, 4133]), ("totals",)),
    Recipe("long-extremes", "a count past 16 bits, or a total past 32", vectors.extremes,
           "2,8300,2,2 2,33100,2,2 2,66100,2,2 2,131100,2,2", ("totals", "extreme")),
    Recipe("storage-largest", "arithmetic in the storage's type, or its top exponent misread",
           _all(lambda draw: draw.whole(4) / 4 * draw.floats.largest), "4,2,3,4 20,9,3,3",
           ("narrow",)),
    Recipe("storage-subnormal", "subnormal values that are flushed to 0 or misread",
           _all(lambda draw: draw.whole(90) * draw.floats.tiniest), "4,2,3,4 20,9,3,3",
           ("narrow",)),

    # For those who claim them
    Recipe("recall", "an approximate index that misses too much on ordinary data",
           distributions.uniform, "1500,16,100,10 1000,24,100,100 2000,8,80,50 600,48,80,20",
           ("approximate",)),
    Recipe("nanoseconds", "integers rounded to floats",
           distributions.nanoseconds, "6,1,3,2", ("exact",), True),
    Recipe("pixels", "powers that overflow",
           _all(lambda draw: draw.below(256)), "4,2,2,2 20,8,3,3", ("large p",), True),
    Recipe("largest", "powers that overflow", distributions.largest, "4,2,2,2 40,2,4,3",
           ("extreme",), True),
    Recipe("subnormal", "powers that underflow",
           _all(lambda draw: draw.whole(90) * draw.floats.tiniest), "4,2,2,2 40,2,4,3",
           ("extreme",), True),
]

# These have one scale and no far outliers, so a quantiser can be expected to hold them.
QUANTISABLE = {
    "few-points", "uniform", "medians", "wide-search", "sorted", "grid", "own-queries",
    "repeated-queries", "same-points", "square", "every-size", "every-dimension", "lanes",
    "whole-blocks", "many-dimensions", "large-k", "many-queries", "many-points", "many-of-both",
    "many-and-wide", "long-search", "selection", "recall",
}

_LARGE_SHAPE = Shape(5200, 3, 3, 6)
_OTHER_LARGE_SHAPES = {
    # The commonest kinds of data get more points.
    "uniform": "10500,1,4,9", "negative": "10500,2,3,5", "unequal-axes": "10500,3,3,5",
    # These draw differently for another k.
    "opposed": "10500,3,3,5 5200,2,3,2", "short-vectors": "5200,3,3,5 5200,2,3,2",
    "nearly-unit": "5200,2,3,2",
    # Here k must reach past the copies of one point.
    "grid": "5200,3,3,60",
    # These need more dimensions, or their points would be copies of a few.
    "binary": "5200,6,3,7", "sparse": "5200,24,3,6", "densities": "5200,48,4,5",
    "extremes": "5200,12,3,6", "copies": "", "one-place": "",
    # These are among the crossed cases already.
    "clusters": "", "offset": "",
}
# fmt: on


def large_shapes(recipes: list[Recipe], is_quantised: bool) -> Iterator[tuple[Recipe, Shape]]:
    """A large shape for each distribution that these recipes make only in small ones.

    Quantising erases what sets most distributions apart, so then only the listed ones are made.
    """
    large = {each.make for each in recipes if max(each.written_shapes()).points > 4000}
    for recipe in recipes:
        if recipe.name in _OTHER_LARGE_SHAPES:
            yield from ((recipe, shape) for shape in _parsed(_OTHER_LARGE_SHAPES[recipe.name]))
        elif recipe.make not in large and not is_quantised:
            yield recipe, _LARGE_SHAPE
        large.add(recipe.make)
