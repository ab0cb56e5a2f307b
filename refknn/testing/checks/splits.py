"""Judging the splits of a cross-validation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self

from refknn.inputs.labels import as_labels
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import as_sequence
from refknn.testing.checks.check import Change, Check
from refknn.testing.checks.diagnoses import diagnosed
from refknn.testing.checks.rows import whole_number
from refknn.testing.claims import Claim
from refknn.testing.reports import Finding, Report, Wrong, counted, quoted


def check_splits(
    n: int,
    splits: Any,
    *,
    hold_out: bool = False,
    partial_training: bool = False,
    groups: Any = None,
    labels: Any = None,
    index_base: int = 0,
) -> Report:
    """Whether these (train, test) pairs are a fair validation on n rows.

    No split may train on a row that it tests. Unless `hold_out` is true, every row must be tested
    equally often, and each split must train on all the other rows. `partial_training` drops that
    last rule, and also lets every split test more rows than it trains on. With `groups`, no group
    may be on both sides of a split. With `labels`, each split must test its share of every class.

    >>> check_splits(3, [([1, 2], [0]), ([0], [1, 2])]).verdict
    'pass'
    >>> check_splits(3, [([1, 2], [0])] * 3).findings[0].message
    'row 0 is tested 3 times, and row 1 is never tested; 2 of 3 rows are never tested'
    """
    n, claim = as_integer(n, "n", 1), Claim("exact", index_base=index_base)
    as_choice(hold_out, "hold_out", False, True)
    as_choice(partial_training, "partial_training", False, True)
    groups = None if groups is None else as_labels(groups, "groups", n)
    labels = None if labels is None else as_labels(labels, "labels", n)
    check = SplitsCheck(claim, (), n, (), hold_out, partial_training, groups, labels)
    try:
        pairs = as_sequence(_unstacked(splits), "splits", "(train, test) pairs")
    except (TypeError, ValueError) as error:
        return replace(check.report(), findings=[Finding("shape", str(error))])
    # A diagnosis reads the pairs again, and their parts may be iterators.
    pairs = tuple(map(_kept, pairs))
    return diagnosed(replace(check, numbers=range(len(pairs)), pairs=pairs))


@dataclass(frozen=True)
class SplitsCheck(Check):
    """The splits are numbered as queries are elsewhere, and are always judged all together."""

    unit = "split", "splits"

    n: int
    pairs: Sequence[Any]
    hold_out: bool
    partial_training: bool
    groups: Sequence[Any] | None
    labels: Sequence[Any] | None
    are_swapped: bool = False  # for a diagnosis

    @property
    def terms(self) -> str:
        stated = {
            "hold-out": self.hold_out,
            "partial training": self.partial_training,
            "grouped": self.groups,
            "stratified": self.labels,
        }
        return ", ".join([counted(self.n, "row"), *filter(stated.get, stated)])

    def findings(self, numbers: Sequence[int]) -> list[Finding]:
        return self._findings

    @cached_property
    def _findings(self) -> list[Finding]:
        findings, tests, sizes = [], [], []
        for number, pair in enumerate(self.pairs):
            try:
                train, test = self._sides(pair, f"splits[{number}]")
            except Wrong as wrong:
                findings.append(wrong.finding)
            else:
                tests.append(test)
                sizes.append((len(train), len(set(test))))
        if not self.pairs:
            return [Finding("shape", "there are no splits, so no row is tested")]
        # A hold-out that leaves rows out was cut twice, as for validation, and each cut may miss.
        cuts = 2 if self.hold_out and any(sum(size) < self.n for size in sizes) else 1
        return findings or [
            *self._uneven(tests),
            *self._short(sizes),
            *self._unstratified(tests, cuts),
        ]

    def _sides(self, pair: Any, name: str) -> tuple[set[int], list[int]]:
        """A legal split's rows, counted from 0. Training rows may repeat, as in a bootstrap."""
        try:
            parts = as_sequence(pair, name, "training rows and test rows")
            parts = tuple(as_sequence(part, f"{name}[{i}]", "rows") for i, part in enumerate(parts))
        except (TypeError, ValueError) as error:
            raise Wrong("shape", str(error)) from None
        if len(parts) != 2:
            found = counted(len(parts), "part")
            raise Wrong("shape", f"{name} has {found}; it must be (train, test)")
        first, second = (self._rows(part, name) for part in parts)
        train, test = (set(second), first) if self.are_swapped else (set(first), second)
        if not (train and test):
            raise Wrong("shape", f"{name} has no row to {'test' if train else 'train on'}")
        if leaked := sorted(row + self.claim.index_base for row in train.intersection(test)):
            raise Wrong("leak", f"{name} both trains and tests on row {_first_of(leaked)}")
        if groups := self.groups:
            trained = {groups[row] for row in train}
            if shared := [*dict.fromkeys(groups[row] for row in test if groups[row] in trained)]:
                raise Wrong("group", f"{name} both trains and tests on group {_first_of(shared)}")
        return train, test

    def _rows(self, values: Sequence[Any], name: str) -> list[int]:
        base, found = self.claim.index_base, []
        for value in values:
            if (row := whole_number(value)) is None or not base <= row < base + self.n:
                legal = f"a row from {base} to {base + self.n - 1}"
                raise Wrong("index", f"{name} has {quoted(value)}, which is not {legal}")
            found.append(row - base)
        return found

    def _uneven(self, tests: list[list[int]]) -> Iterator[Finding]:
        if self.hold_out:
            return
        base = self.claim.index_base
        tested, rows = (
            Counter(row + base for test in tests for row in test),
            range(base, base + self.n),
        )
        most, least = max(rows, key=tested.__getitem__), min(rows, key=tested.__getitem__)
        if tested[most] != tested[least]:
            seldom = f"is never tested; {self.n - len(tested)} of {self.n} rows are never tested"
            if tested[least]:
                seldom = counted(tested[least], "time")
            often = counted(tested[most], "time")
            yield Finding("uneven", f"row {most} is tested {often}, and row {least} {seldom}")

    def _short(self, sizes: list[tuple[int, int]]) -> Iterator[Finding]:
        """The splits that train on too little, given how many rows each has on its two sides."""
        if self.partial_training:
            return
        for number, (trained, tested) in enumerate(sizes):
            if not self.hold_out and trained + tested < self.n:
                others = f"{trained} of the {self.n - tested} rows that it does not test"
                yield Finding("partial", f"splits[{number}] trains on only {others}")
        if all(trained < tested for trained, tested in sizes):
            fault = "every split tests more rows than it trains on"
            yield Finding("swapped", f"{fault}, as if train and test were swapped")

    def _unstratified(self, tests: list[list[int]], cuts: int) -> Iterator[Finding]:
        """A split's part of a class may be reckoned by its size, or be the same as the others'."""
        if not (labels := self.labels):
            return
        sizes, slack = Counter(labels), _slack(labels, self.groups)
        average = Fraction(sum(map(len, tests)), len(tests) * self.n)
        for number, test in enumerate(tests):
            counts = Counter(labels[row] for row in test)
            least, most = sorted([average, Fraction(len(test), self.n)])
            for label, size in sizes.items():
                miss = max(size * least - counts[label], counts[label] - size * most)
                if miss >= cuts * slack[label]:
                    found = (
                        f"{counts[label]} of the {counted(size, 'row')} of class {quoted(label)}"
                    )
                    part = f"its share would be about {float(size * average):.1f}"
                    yield Finding("class", f"splits[{number}] tests {found}; {part}")
                    break

    def with_options(self, options: Mapping[str, Any]) -> Self:
        own = {name: options[name] for name in ("hold_out", "partial_training") if name in options}
        base = options.get("index_base", self.claim.index_base)
        return replace(self, claim=replace(self.claim, index_base=base), **own)

    def alternatives(self, suspect: int) -> Iterator[Change]:
        base = 1 - self.claim.index_base
        yield Change(f"with indices from {base}", {"index_base": base})
        # Nearly anything passes on these terms, so each is offered only where it is likely.
        if len(self.pairs) == 1:
            yield Change("as a hold-out", {"hold_out": True})
        if all(finding.kind == "partial" for finding in self._findings):
            yield Change("if rows are left out of training on purpose", {"partial_training": True})
        if any(finding.kind == "swapped" for finding in self._findings):
            swap = partial(replace, are_swapped=True)
            yield Change("with the two sides swapped", {}, swap, "training rows come first")


def _unstacked(value: Any) -> Any:
    """An array of splits or of sides as lists. Sides of one length can come as such an array."""
    return value.tolist() if getattr(value, "ndim", 1) > 1 else value


def _kept(value: Any) -> Any:
    """A pair, or a part of one, that can be read twice."""
    value = _unstacked(value)
    if isinstance(value, Iterator | Set):
        value = tuple(value)
    return (
        tuple(map(_kept, value)) if isinstance(value, tuple | list) and len(value) == 2 else value
    )


def _first_of(values: list[Any]) -> str:
    others = f" and {counted(len(values) - 1, 'other')}" if values[1:] else ""
    return quoted(values[0]) + others


def _slack(labels: Sequence[Any], groups: Sequence[Any] | None) -> dict[Any, int]:
    """For each class, a number of rows by which no split need miss its part.

    Dealing each group to the emptiest fold misses by less than one group. A group of several
    classes cannot suit them all, so it counts twice, which is enough for the usual greedy methods.
    """
    slack = dict.fromkeys(labels, 1)
    sizes = Counter(groups or ())
    for (group, label), count in Counter(zip(groups or (), labels)).items():
        slack[label] = max(slack[label], count if count == sizes[group] else 2 * count)
    return slack
