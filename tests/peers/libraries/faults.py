"""The faults that the suite has found, each on its smallest input. The page gives their causes."""

from typing import NamedTuple

from refknn.testing.run.options import planned
from refknn.testing.tasks.pasted import literal
from tests.peers.libraries.runs import RUNS


class Fault(NamedTuple):
    name: str
    words: str  # of the runs that it fails
    given: dict  # the smallest input, for the first of them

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
            return ", ".join(f"{name}={literal(value)}" for name, value in self.given.items())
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


FAULTS = [
    Fault("overflow repeats an index", "scikit-learn large p", call([[0], [0]], [54], k=2)),
    Fault(
        "the defaults cancel far from the origin",
        "scikit-learn defaults indices",
        call([[1790000000], [1790000010]], [1790000010], k=1),
    ),
    Fault(
        "a short vector counts as zero",
        "scikit-learn defaults cosine",
        call([[1, 1], [0, 1e-15]], [0, 1], k=1),
    ),
    Fault("overflow loses a point", "SciPy large p", call([[0]], [54], k=1)),
    Fault("a small ball loses points", "kdtree radius", call([[0.1], [0.1], [0]], [0], radius=0.2)),
    Fault(
        "the query is not normalised",
        "hnswlib BFIndex neighbours cosine",
        call([[0.5]], [0.5], k=1),
    ),
    Fault("too few points give junk", "hnswlib any k", history(add([1], [[0]]), search([0], 2))),
    Fault(
        "a filter loses points",
        "hnswlib filters",
        history(add([0, 1, 2], [[0], [1], [2]]), search([0], 2, [1, 2])),
    ),
    Fault(
        "a point that is added again is lost",
        "hnswlib removals",
        history(add([0, 1], [[0], [1]]), remove([1]), add([1], [[1]]), search([1], 1)),
    ),
    Fault(
        "a reused slot loses an id",
        "hnswlib reuse",
        history(add([0, 1], [[0], [1]]), remove([1, 0]), add([1, 0], [[1], [0]]), remove([1])),
    ),
    Fault(
        "float64 is ranked in float32",
        "USearch f64 as float64",
        call([[0.49999999999999645], [0.5]], [0], k=1),
    ),
    Fault(
        "a total of bytes overflows",
        "USearch long vectors",
        {"points": [[255] * 33_026], "queries": [[255] * 33_026], "k": 1},
    ),
    Fault("a zero vector comes first", "sqlite-vec cosine", call([[0], [1]], [1], k=1)),
    Fault(
        "an index breaks ORDER BY",
        "pgvector index cosine",
        history(
            add([0, 1], [[0.5, 0.5], [0.499755859375, 0.5]]), search([0.5, 0.5], 2), dimension=2
        ),
    ),
]
