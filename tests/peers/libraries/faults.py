"""The faults that the suite has found, each with its cause and its smallest input."""

from typing import NamedTuple

from refknn.testing.run.options import planned
from refknn.testing.tasks.pasted import literal
from tests.peers.libraries.runs import RUNS


class Fault(NamedTuple):
    name: str
    words: str  # of the runs that it fails
    given: dict  # the smallest input, for the first of them
    errors: tuple = ()  # part of each message with which it makes the library raise or crash

    @property
    def run(self):
        return next(run for run in RUNS if run.has(self.words))

    def case(self):
        task, plan = planned(self.run.stated)
        return task.read(
            self.given, name=self.name, catches="", claim=plan.claim, p=plan.metrics[0].argument
        )

    def as_text(self):
        if "steps" not in self.given:
            name = "within" if "radius" in self.given else "knn"
            return f"{name}({', '.join(map(literal, self.given.values()))})"
        steps = (step.values() for step in self.given["steps"])
        return "; ".join(f"{method}({', '.join(map(literal, rest))})" for method, *rest in steps)


def call(points, query, **rest):
    points, queries = ([list(map(float, row)) for row in rows] for rows in (points, [query]))
    return {"points": points, "queries": queries, **rest}


def history(*steps, dimension=1):
    return {"dimension": dimension, "steps": steps}


def add(ids, points):
    return {"method": "add", "ids": ids, "points": points}


def remove(ids):
    return {"method": "remove", "ids": ids}


def search(query, k, among=None):
    return {"method": "search", "query": query, "k": k, "among": among}


def upsert(ids, points):
    return {"method": "upsert", "ids": ids, "points": points}


REOPEN = {"method": "reopen"}
CRASH = "killed by signal"

FAULTS = [
    # A gap of 35 or more overflows float64 when it is raised to the power 200.
    Fault("overflow repeats an index", "scikit-learn large p", call([[0], [0]], [54], k=2)),
    # Above 15 features, or when k is at least half the points, algorithm="auto" takes brute force,
    # and so |x|² + |y|² − 2x·y. algorithm="kd_tree" is right on these Unix timestamps.
    Fault(
        "the default formula cancels",
        "scikit-learn defaults indices",
        call([[1790000000], [1790000010]], [1790000010], k=1),
    ),
    # `normalize` leaves a vector as it is if its length is below ten machine epsilons.
    Fault(
        "short vectors count as zero",
        "scikit-learn defaults cosine",
        call([[1, 1], [0, 1e-15]], [0, 1], k=1),
    ),
    # The same overflow as scikit-learn's. SciPy returns its mark for "no neighbour".
    Fault("overflow loses a point", "SciPy large p", call([[0]], [54], k=1)),
    # `search_nn_dist` prunes by comparing its squared radius with a gap that is not squared.
    Fault("small balls lose points", "kdtree radius", call([[0.1], [0.1], [0]], [0], radius=0.2)),
    # IDMap closes the gap in its table of ids, but IVF does not renumber its points. A second
    # removal can abort the process. The maintainers advise IVF's own ids, which pass.
    Fault(
        "IDMap over IVF confuses ids",
        "FAISS IDMap",
        history(add([0, 1], [[0], [1]]), remove([0]), search([0], 1)),
        errors=(CRASH,),
    ),
    # It normalises only its points, and so reports 1 − |q|·cos.
    Fault(
        "`BFIndex` leaves queries unnormalised",
        "hnswlib BFIndex neighbours cosine",
        call([[0.5]], [0.5], k=1),
    ),
    # It reads k points however many it has. A search of an empty index crashes the process.
    Fault(
        "`BFIndex` reads unused memory",
        "hnswlib any k",
        history(add([1], [[0]]), search([0], 2)),
        errors=(CRASH,),
    ),
    # It takes its bound from the allowed points among the first k, even if those are fewer than k.
    # A fix is merged, but not released: https://github.com/nmslib/hnswlib/pull/514
    Fault(
        "`BFIndex` filters lose points",
        "hnswlib filters",
        history(add([0, 1, 2], [[0], [1], [2]]), search([0], 2, [1, 2])),
    ),
    # A removal moves the last point into the freed slot. If the removed point is itself the last,
    # that puts its id back in the table of ids, so adding it again writes past the live points.
    Fault(
        "`BFIndex` loses re-added points",
        "hnswlib removals",
        history(add([0, 1], [[0], [1]]), remove([1]), add([1], [[1]]), search([1], 1)),
        errors=(CRASH, "exceeds the specified limit"),
    ),
    # `load_index` does not rebuild the table of ids. So an id that is written again gets a second
    # slot, and a removal does nothing.
    Fault(
        "a loaded `BFIndex` forgets ids",
        "hnswlib BFIndex reopened",
        history(add([0], [[0]]), REOPEN, upsert([0], [[1]]), search([0], 1)),
    ),
    # A point that takes a slot erases the slot's old id from the table of ids, even if that id is
    # live again in another slot. A fix is proposed: https://github.com/nmslib/hnswlib/pull/541
    Fault(
        "`replace_deleted` loses an id",
        "hnswlib reuse",
        history(add([0, 1], [[0], [1]]), remove([1, 0]), add([1, 0], [[1], [0]]), remove([1])),
        errors=("Label not found",),
    ),
    # With `replace_deleted`, an id can be in a live slot and in a removed one. `load_index` may
    # then take the removed slot for it. Without the reopen, this history is right.
    Fault(
        "loading confuses reused slots",
        "hnswlib reuse reopened",
        history(add([0, 1], [[0], [1]]), remove([1, 0]), add([1], [[1]]), REOPEN, remove([1])),
        errors=("already deleted",),
    ),
    # Even with exact=True. Held to dtype="float32" and storage="float64", it passes.
    Fault(
        "float64 is ranked in float32",
        "USearch f64 as float64",
        call([[0.49999999999999645], [0.5]], [0], k=1),
    ),
    # Products of bytes are summed in 32 bits, and 33,026 × 255² is just over 2³¹.
    Fault(
        "sums of bytes overflow",
        "USearch long vectors",
        {"points": [[255] * 33_026], "queries": [[255] * 33_026], "k": 1},
    ),
    # A zero vector's distance is NaN, which is ranked ahead of an exact match.
    Fault("zero vectors come first", "sqlite-vec cosine", call([[0], [1]], [1], k=1)),
    # An UPDATE loses the vector's type: https://github.com/asg017/sqlite-vec/issues/53
    Fault(
        "int8 cannot be updated",
        "sqlite-vec upserts",
        history(add([0], [[0]]), upsert([0], [[1]])),
        errors=('Updated vector for the "v" column is invalid', "a float32 vector was provided"),
    ),
    # An index ranks by the product of normalised copies, and the operator uses the originals. They
    # round differently, so near-ties change places even with hnsw.iterative_scan = strict_order.
    Fault(
        "indexes misorder near-ties",
        "pgvector index cosine",
        history(
            add([0, 1], [[0.5, 0.5], [0.499755859375, 0.5]]), search([0.5, 0.5], 2), dimension=2
        ),
    ),
    # The distances of a float64 column are rounded to float32 before they are ranked.
    Fault("float64 is ranked in float32", "LanceDB float64", call([[1.00000001], [1]], [0], k=1)),
    # An empty graph has no entry point, which the loader takes for a corrupt file.
    Fault(
        "an empty index cannot load",
        "Voyager reopened empty",
        history(REOPEN, search([0], 1)),
        errors=("Index seems to be corrupted",),
    ),
    # A float64 tree keeps its radius, or under L2 the square of it, in float32.
    Fault(
        "the radius is float32",
        "pynanoflann float64 radius",
        call([[1.00000001]], [0], radius=1.00000002),
    ),
]

# Approximate indexes whose recall is too low in some kind of search, which is not a fault.
LOW_RECALL = ["FAISS HNSW embeddings", "FAISS HNSW store L2", "hnswlib HNSW dot"]
