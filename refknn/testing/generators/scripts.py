"""The seeded histories of `task="store"`: short ones on every recipe, and some long ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice, pairwise, takewhile
from typing import NamedTuple

from refknn.metrics import Metric
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.histories import History
from refknn.testing.generators.operations import ID_LIMIT, Step
from refknn.testing.generators.plan import Draft, Plan
from refknn.testing.generators.ranges import headroom, held
from refknn.testing.generators.recipes import Recipe

_ROUND_SIZES = sorted([*(2**n for n in range(3, 14)), 50, 100, 200, 500, 1000, 2000, 5000, 10_000])
_SHORT, _SHORT_VALUES = 70, 5000  # the most points and coordinates in a short history


def wander(history: History, usual: int = 0, looks: int = 3) -> None:
    """Changes at random, about a usual number of live points, and about this many looks."""
    usual = usual or history.size
    if history.below(2):
        history.ask()  # of the empty store
    history.put(usual // history.one_of(2, 4, usual))
    while history.unused:
        before, count = len(history.unused), history.one_of(1, history.up_to(usual // 2))
        again: Sequence[int] = ()
        if history.removes and history.below(usual) < 2 * len(history.live):
            again = history.take(count)
            if history.below(3 * history.size) < looks * count:
                history.look()
        # Most of the time, the number of points is as it was when the next search comes.
        if not again or history.below(4):
            old = history.one_of(again, again, (), list(history.removed)[-usual:])
            history.put(count, again=old)
        if history.below(history.size) < looks * (before - len(history.unused)):
            history.look()
    history.look()
    for query in history.given.queries[:4]:
        history.search(query, history.given.k)
    if history.removes:
        history.take(history.one_of(1, history.up_to(usual), usual))
        history.look()


def steady(history: History) -> None:
    """A small store with a long life."""
    wander(history, max(1, history.size // 80), 100)


def one_by_one(history: History) -> None:
    """Every size on the way up, and on the way down."""
    while history.unused:
        history.put(1)
        history.look(len(history.live) % 16 == 1)
    while history.removes and history.live:
        history.take(1)
        history.look(len(history.live) % 16 == 0)


def growth(history: History) -> None:
    """Stops at each round size, and just past it. Too little is removed to cause a compaction."""
    for start, stop in pairwise([0, *(n for n in _ROUND_SIZES if n < history.size), history.size]):
        history.put(stop - len(history.live), history.one_of(1, 7, 100))
        history.look(False)
        gone = history.take(history.up_to(8)) if history.removes else []
        history.put(len(gone) + 1, again=gone[::2])
        history.look(start < 2000 or not history.unused)


def round_batches(history: History) -> None:
    """A batch of each round size."""
    for size in takewhile(lambda _: history.unused, _ROUND_SIZES):
        history.put(size)
        history.look(False)
        if history.removes and len(history.live) > size:
            history.take(size)
    history.look()


def bulk(history: History) -> None:
    """One batch, and many searches of it."""
    history.put(history.size)
    history.look()
    for _ in range(12 if history.size > 100 else 300):
        history.ask()
    given = history.given
    query = given.queries[0]  # A cache may key on a sum, or on a hash: -1 and -2 have the same.
    alike = held([query, query[::-1], *([x] * len(query) for x in (-1, -2))], history.claim)
    for query in alike if headroom(given.points + alike, given.p, history.claim) >= 0 else ():
        history.search(query, given.k)
    if history.removes:
        history.take(history.size * 9 // 10)
        history.look()


def waves(history: History) -> None:
    """A store that is partly or wholly emptied, and filled again under old ids and new."""
    peak = max(1, history.size // 3)
    history.put(peak, history.up_to(peak))
    history.look()
    for percent in 5, 20, 60, 30, 100, 45:
        count = max(1, len(history.live) * percent // 100)
        gone = history.take(count, history.one_of(1, history.up_to(count), count))
        history.look(percent > 5)
        count = count * 3 // 4 + 1
        history.put(count, history.one_of(1, history.up_to(count), count), gone[::2])
        history.look(percent < 100)


def turnover(history: History) -> None:
    """A large store whose points are replaced several times over, often under the same ids."""
    size = max(1, history.size // 5)
    history.put(size, history.up_to(size))
    history.look(False)
    while history.unused:
        count = max(1, size * history.one_of(2, 10, 20, 35, 55) // 100)
        batch = history.one_of(1, history.up_to(count), count)
        gone = history.take(count, batch)
        if history.below(2):
            history.look(False)
        history.put(count, batch, history.one_of(gone, gone[::2], list(history.removed)[::3], []))
        history.look()


def lifetime(history: History) -> None:
    """A reopen when empty, after each kind of change, twice over, and once all is removed."""
    quarter = max(1, history.size // 4)
    history.reopen()
    history.ask()
    for change in (
        lambda: history.put(quarter),
        lambda: history.move(list(history.live)[::2]),
        lambda: history.take(len(history.live) // 2 + 1),
        lambda: history.put(quarter, again=list(history.removed)[::2]),
        history.reopen,
        lambda: history.take(len(history.live)),
    ):
        change()
        history.reopen()
        history.look()
    history.reopen()
    history.put(history.size)
    history.look()


def strides(history: History) -> None:
    """Ids that share a stride, and so fall in one bucket, shard or word."""
    for stride, share in (2**24, 8), (10**6, 4), (2**20, 4), (3 * 2**16, 1):
        ids = range(history.one_of(0, history.below(stride)), ID_LIMIT, stride)
        free = [id_ for id_ in ids[: history.size // share + 1] if id_ not in history.live]
        history.put(len(free), history.one_of(0, 100), free)
        history.look()
    history.take(history.size // 3)
    history.look()


def survey(history: History) -> None:
    """Every kind of search of a large store, and again when most of it has been removed."""
    history.load(history.size)
    history.survey(max(6, history.size // 1000))  # or smaller stores would hide its misses
    ids = list(history.live)
    history.search(history.live[ids[-1]], 10, ids[1:])  # for the last id of the longest filter
    history.take(history.size * 3 // 4)
    history.reopen()
    history.survey(4)


def rewrites(history: History) -> None:
    """A large store whose points are all upserted, several times over."""
    history.load(max(1, history.size * 2 // 7))
    for batch in 0, 256, 100:
        history.move(list(history.live), batch)
        history.look()
    history.reopen()
    history.survey(4)


def versions(history: History) -> None:
    """One id that is upserted again and again, beside a few others."""
    history.put(3)
    history.look()
    id_ = history.one_of(*history.live)
    while history.unused:
        history.move([id_])
        history.search(history.live[id_], 3)


def glance(history: History) -> None:
    """One batch, and a few searches of it."""
    history.load(history.size)
    first, *others = history.given.queries
    for query in others:
        history.search(query, history.given.k)
    history.search(first, history.given.k, list(history.live)[::20])


class Script(NamedTuple):
    """A kind of long history. Its name is permanent."""

    run: Callable[[History], None]
    catches: str
    shapes: str = ""  # points,dimension,operations of each; see `History` for the letters


# The histories take `_LONG_RECIPES` in turn, so a new one must go at the end.
# fmt: off
SCRIPTS = {
    "one-by-one": Script(one_by_one, "a fault at one size of buffer, leaf or bitmap",
                         "70,2,rf 135,3,f 270,2,r"),
    "growth": Script(growth, "a point lost when a buffer fills, or an array or index is rebuilt",
                     "300,2,r 600,3,f 1100,8,rf 2200,2,f 4300,3,r 10300,2,"),
    "batches": Script(round_batches, "a batch that exactly fills its last block",
                      "3890,2, 3890,2,r"),
    "bulk": Script(bulk, "a limit on a batch, a filter or a cache, or filtering after the search",
                   "300,12,f 1200,3,rf 30,3,rf 1500,24,f 5200,2,f"),
    "waves": Script(waves, "tombstones, merges and compaction",
                    "450,4,rf 60,2,r 120,3,rf 240,2,r 90,131,r 900,2,r 1800,3,rf 7500,2,r"),
    "turnover": Script(turnover, "an id that comes back, in another segment than it left",
                       "100,2,rf 350,3,r 750,2,rf 1500,4,r 3000,2,rf 6000,2,r 12000,2,r"),
    "steady": Script(steady, "a fault that needs many changes, or an id or slot used many times",
                     "300,2,r 1000,2,rf 3300,3,r"),
    "lifetime": Script(lifetime, "something that is not saved, or not rebuilt on loading",
                       "24,3,rfu 8,2,r 160,2,rfuo 80,131,ru 4200,2,ru"),
    "edits": Script(wander, "an upsert that leaves the old point, or loses the new one",
                    "12,2,rfu 6,1,u 20,3,rfuo 40,2,ruo 70,4,fu"),
    "each-size": Script(one_by_one, "an upsert or a reopen that fails at one size", "70,2,ruo"),
    "restarts": Script(growth, "a reopen in the middle of a segment, or at its end", "2300,2,ro"),
    "versions": Script(versions, "an id that is upserted many times", "270,2,u"),
    "strides": Script(strides, "ids that all fall in one bucket, shard or word",
                      "200,2,rf 2100,2,rfo"),
    "survey": Script(survey, "filtering after the search, or low recall for one kind of search",
                     "400,8,rf 11987,3,rf 2400,16,rf"),
    "rewrites": Script(rewrites, "points that are lost when most have been replaced",
                       "350,8,fu 4200,3,fu"),
}
# fmt: on
_FOR_EVERY_P = "growth", "bulk", "waves", "lifetime"  # in their first shapes
_AT_THE_DATAS_SIZE = "survey", "rewrites"  # in their second shapes
_MOST_ON_DATA = 450  # points in any other history
_COMMON_DATA = 10_500  # points; the size that recipes.py gives the commonest kinds of data
_LONG_RECIPES = "uniform", "sorted", "clusters", "uniform", "strays", "one-decimal"  # in turn

_Wanted = Iterator[tuple[str, Script, Recipe, Shape, str, Metric]]


@dataclass(frozen=True)
class HistoryDraft(Draft):
    """A history before it is made. `source` is the draft of its points and queries."""

    source: Draft
    script: Script
    operations: str

    def steps(self, plan: Plan) -> tuple[Step, ...]:
        self.script.run(history := History(plan.input(self.source), plan, self.operations))
        return tuple(history.steps)


def drafts(plan: Plan) -> list[HistoryDraft]:
    """The drafts of the histories."""
    wanted = [each(plan, metric) for metric in plan.metrics for each in (_short, _long)]
    found: dict[str, HistoryDraft] = {}  # by name, since the limits can make two shapes the same
    for title, script, recipe, shape, operations, metric in chain(*wanted, _large(plan)):
        source = plan.draft(recipe, plan.fitted(shape), metric)
        name = "-".join(filter(None, [title, operations, source.name]))
        draft = HistoryDraft(name, recipe, source.shape, metric, source, script, operations)
        found.setdefault(name, draft)
    return list(found.values())


def _is_main(plan: Plan, metric: Metric) -> bool:
    """Whether it gets every history. The other values of p get fewer."""
    return metric == plan.metrics[0] or not metric.is_lp


def _short(plan: Plan, metric: Metric) -> _Wanted:
    for recipe in plan.recipes(metric):
        short = [
            shape
            for shape in recipe.written_shapes()
            if shape.points <= _SHORT and shape.points * shape.dimension <= _SHORT_VALUES
        ]
        for shape in short[:: len(short) // 5 + 1] if _is_main(plan, metric) else short[:1]:
            draws = plan.draws((recipe.name, shape, metric.argument))
            operations = ("rf", "rf", "r", "f", "")[draws.below(5)]
            yield "", Script(wander, recipe.catches), recipe, shape, operations, metric


def _long(plan: Plan, metric: Metric) -> _Wanted:
    recipes = {recipe.name: recipe for recipe in plan.recipes(metric)}
    plain = recipes["data" if plan.data else "uniform"]
    more_axes = 14 if plan.has_few_values(metric) else 0  # or most would tie
    in_turn = islice(cycle(_LONG_RECIPES), plan.round, None)
    for title, script in SCRIPTS.items():
        for number, (written, name) in enumerate(zip(script.shapes.split(), in_turn)):
            points, dimension, operations = written.split(",")
            shape = Shape(int(points), int(dimension) + more_axes, 12, 5)
            if plan.data and shape.points > _MOST_ON_DATA:
                if title not in _AT_THE_DATAS_SIZE or number > 1:
                    continue
                shape = max(plain.written_shapes(), key=lambda shape: shape.queries * shape.points)
            if _is_main(plan, metric) or (title in _FOR_EVERY_P and not number):
                yield title, script, recipes.get(name, plain), shape, operations, metric


def _large(plan: Plan) -> _Wanted:
    """Each distribution of the largest searches, since a large store often takes another path."""
    least = max(1000, min(5000, plan.most.points))
    for draft in plan.drafts():
        points, dimension, _, k = draft.shape
        if points >= least and _is_main(plan, draft.metric):
            size = points if points == _COMMON_DATA else 2100
            shape = Shape(size, min(dimension, 16), 3, min(k, 60))
            yield (
                "large",
                Script(glance, draft.recipe.catches),
                draft.recipe,
                shape,
                "f",
                draft.metric,
            )
