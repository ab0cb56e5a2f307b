"""A store: `Store(dimension, p)`, and then any sequence of `add`, `remove` and `search`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.points import as_choice, as_integer, as_points, as_sequence
from refknn.metrics import as_metric
from refknn.search.batches import Batch
from refknn.testing.checks.judge import Judge
from refknn.testing.checks.stores import Contents, called
from refknn.testing.generators import scripts
from refknn.testing.generators.distributions import Shape
from refknn.testing.generators.histories import ID_LIMIT, Row, Step
from refknn.testing.generators.plan import Plan
from refknn.testing.generators.ranges import Rows
from refknn.testing.reports import Finding, Recall, Report, counted
from refknn.testing.tasks import protocol
from refknn.testing.tasks import shorter_histories as shorter
from refknn.testing.tasks.calls import stored_rows
from refknn.testing.tasks.case import ARITHMETIC, Answer, Case, Function
from refknn.testing.tasks.exported_answers import nearest_and_allowed, rows_key
from refknn.testing.tasks.pasted import imports, literal


@dataclass(frozen=True, repr=False)
class Store(Case):
    """One history. A program gets it whole, and prints a line for each search."""

    task = "store"
    claims = *ARITHMETIC, "squared", "score", "canonical", "min_recall"

    steps: tuple[Step, ...]

    @classmethod
    def suite(cls, plan: Plan) -> Iterator[Self]:
        for name, catches, p, steps in scripts.suite(plan):
            yield cls(name, catches, plan.claim, p, steps)

    def _each(self, method: str) -> list[Step]:
        return [step for step in self.steps if step.method == method]

    @cached_property
    def shape(self) -> Shape:
        rows, ks = self.rows(), [step.k for step in self._each("search")]
        return Shape(len(rows) - len(ks), len(rows[0]), len(ks), max(ks, default=1))

    def operations(self) -> set[str]:
        has_filter = any(step.ids is not None for step in self._each("search"))
        return {*["remove"] * bool(self._each("remove")), *["among"] * has_filter}

    def extent(self) -> str:
        return f"{counted(len(self.steps), 'step')} and {counted(self.shape.points, 'point')}"

    def ask(self, function: Function) -> Answer:
        store, ids, distances = function(self.dimension, self.p), [], []
        for step in self.steps:
            returned = called(store, step.method, list(step.arguments().values()))
            if step.method == "search":
                distances.append(returned[0])
                ids.append(returned[1])
        return ids, distances

    def _searches(self) -> Iterator[tuple[Step, Contents]]:
        """Each search, with what the store then holds."""
        contents = Contents()
        for step in self.steps:
            if step.method == "search":
                yield step, contents
            else:
                getattr(contents, step.method)(*step.arguments().values())

    def _reports(self, answer: Answer, **changes: Any) -> Iterator[Report]:
        """The report on each search, as far as the first that is wrong. Recall is only counted."""
        terms = self.claimed() | {"min_recall": self.claim.min_recall and 0} | changes
        terms["p"] = terms.pop("metric", self.p)
        for (step, contents), *row in zip(self._searches(), *answer, strict=True):
            yield (report := contents.judge(*step.arguments().values(), *row, **terms))
            if report.verdict == "fail":
                return

    def judge(self, ids: Any, distances: Any = None) -> Report:
        """The report on a row for each search. It ends at the first that is wrong."""
        answer = ids, [None] * len(ids) if distances is None else distances
        reports = list(self._reports(answer))
        findings = [replace(f, query=n) for n, each in enumerate(reports) for f in each.findings]
        findings.sort(key=lambda finding: not finding.is_failure)
        terms = f"{as_metric(self.p)}, {self.claim}"
        report = Report(findings, len(reports), terms, unit=("search", "searches"))
        if report.verdict == "fail":
            # One search can bear out a diagnosis by chance, so the whole history must.
            diagnosis, changes = reports[-1].diagnosis, reports[-1].changes
            if len(reports) == 1 or (changes and all(self._reports(answer, **changes))):
                return replace(report, diagnosis=diagnosis, changes=changes)
        elif each := [report.recall for report in reports if report.recall]:
            hits, places = sum(r.hits for r in each), sum(r.places for r in each)
            recall = Recall(hits, places, [r.mean for r in each], list(range(len(each))))
            low = [Finding("recall", f"recall is below {self.claim.min_recall}")]
            is_low = recall.mean < (self.claim.min_recall or 0)
            return replace(report, findings=low * is_low + findings, recall=recall)
        return report

    # Shrinking

    def _with(self, histories: Iterable[Iterable[Step]]) -> Iterator[Self]:
        legal = map(shorter.legal, histories)
        return (replace(self, steps=steps) for steps in legal if any(s.rows for s in steps))

    def shortcuts(self, finding: Finding) -> Iterator[Self]:
        length = len(self.as_code(""))
        cases = self._with(shorter.shortcuts(self.steps, finding))
        return (case for case in cases if len(case.as_code("")) < length)

    def lengths(self) -> dict[str, int]:
        return {name: len(items) for name, items in shorter.parts(self.steps).items()}

    def keeping(self, name: str, kept: list[int]) -> Iterator[Self]:
        return self._with([shorter.keeping(self.steps, name, kept)])

    def rows(self) -> Rows:
        return tuple(row for step in self._each("add") + self._each("search") for row in step.rows)

    def with_rows(self, rows: Rows) -> Iterator[Self]:
        """First with equal queries kept equal, as a stale cache needs."""
        added = self.shape.points
        changed = {old: new for old, new in zip(self.rows()[added:], rows[added:]) if old != new}
        for queries in [changed.get(old, old) for old in self.rows()[added:]], rows[added:]:
            source = {"add": iter(rows), "search": iter(queries), "remove": iter(())}
            steps = (s._replace(rows=(*islice(source[s.method], len(s.rows)),)) for s in self.steps)
            yield from self._with([steps])

    def plainer(self) -> Iterator[Self]:
        return self._with(shorter.plainer(self.steps))

    # Code, the protocol and the stored form

    def as_code(self, function: str, guarded: Sequence[str] = ()) -> str:
        terms = self.terms_as_code()
        lines = [*imports([self.p]), f"p = {literal(self.p)}"]
        lines.append(f"store = testing.CheckedStore({function}({self.dimension}, p), {terms})")
        for step in self.steps:
            given = ", ".join(map(_as_code, step.arguments().values()))
            lines.append(f"store.{step.method}({given})")
        return "\n".join(lines)

    def request(self) -> str:
        lines: list[Sequence[Any]] = []
        for method, ids, rows, k in self.steps:
            if method == "add":
                lines += [(method, len(rows)), *((i, *row) for i, row in zip(ids or (), rows))]
            else:
                asked = (k, *rows[0]) if rows else ()
                lines.append((method, *asked, *((-1,) if ids is None else (len(ids), *ids))))
        return protocol.request(self, self.shape, lines)

    def read_reply(self, reply: str) -> Answer:
        return protocol.entries(reply, self.shape.queries, self.claim.floats)

    def arguments(self) -> dict[str, Any]:
        steps = [{"method": step.method, **step.arguments()} for step in self.steps]
        return {"dimension": self.dimension, "steps": steps}

    @classmethod
    def read(cls, stored: Mapping[str, Any], **terms: Any) -> Self:
        steps = tuple(map(_read_step, as_sequence(stored["steps"], "steps", "objects")))
        case = cls(**terms, steps=steps)
        dimension = as_integer(stored["dimension"], "dimension", 1)
        if not as_points(case.rows(), "the points and queries", dimension):
            raise InvalidValue(Option("steps"), " has no point and no query")
        list(case._searches())  # refuses an id that is added twice, or removed when it is not live
        return case

    def answer_key(self) -> dict[str, Any]:
        keys = [self._key(step, contents.live) for step, contents in self._searches()]
        return {name: [key[name] for key in keys] for name in ("ids", "distances", "allowed")}

    def _key(self, search: Step, live: Mapping[int, Row]) -> dict[str, Any]:
        if not (ids := sorted(live.keys() & (live if search.ids is None else search.ids))):
            return defaultdict(list)
        judge = Judge(Batch([live[id_] for id_ in ids], search.rows, self.p), self.claim, ids)
        key = rows_key(judge, *nearest_and_allowed(judge, min(search.k, len(ids))))
        return {name: row for name, (row,) in (key | {"ids": key["indices"]}).items()}


def _as_code(value: Any) -> str:
    """Python for an argument. Long runs of ids are ranges.

    >>> _as_code([9, *range(100)])
    '[9, *range(0, 100)]'
    """
    if not (isinstance(value, list) and value and type(value[0]) is int):
        return literal(value)
    runs = [[*dict(run).values()] for _, run in groupby(enumerate(value), lambda x: x[1] - x[0])]
    parts = (f"*range({r[0]}, {r[-1] + 1})" if len(r) > 6 else str(r)[1:-1] for r in runs)
    return f"[{', '.join(parts)}]"


def _read_step(stored: Any) -> Step:
    method = as_choice(stored["method"], "method", "add", "remove", "search")
    if method == "search":
        among = None if stored["among"] is None else _read_ids(stored["among"], "among")
        query = stored_rows([stored["query"]], "query")
        return Step(method, among, query, as_integer(stored["k"], "k", 1))
    rows = stored_rows(stored["points"], "points") if method == "add" else ()
    return Step(method, _read_ids(stored["ids"], "ids"), rows)


def _read_ids(stored: Any, name: str) -> tuple[int, ...]:
    ids = as_sequence(stored, name, "integers")
    return tuple(as_integer(id_, "an id", 0, ID_LIMIT - 1) for id_ in ids)
