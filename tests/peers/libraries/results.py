"""Making a run, and holding each of its failures to plain fractions and to the known faults."""

import os
import pkgutil
import tempfile
import warnings
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

from refknn import open_vectors, testing
from refknn.testing.reports import Wrong
from refknn.testing.subjects import Worker
from tests.peers.libraries import postgres
from tests.peers.libraries.confirmation import confirmed
from tests.peers.libraries.faults import FAULTS, LOW_RECALL
from tests.peers.libraries.runs import LIBRARIES, Run

SECONDS = 120  # for one case


class Missing(Exception):
    """A library or a file of data is not installed."""


@cache
def imported(adapter, folder):
    """The adapter "module:name". Only workers import one: FAISS crashes after USearch does."""
    from threadpoolctl import threadpool_limits

    warnings.simplefilter("ignore")
    tempfile.tempdir = folder  # so that a store's files are removed after a crash too
    function = pkgutil.resolve_name(adapter)
    threadpool_limits(1)  # with more, FAISS may take the expansion at any size of batch
    return function


def vectors(name):
    """The vectors in a file of the folder that REFKNN_DATA names."""
    path = Path(os.environ.get("REFKNN_DATA", ""), name)
    if not path.exists():
        raise Missing(f"REFKNN_DATA does not name a folder with {name}")
    return open_vectors(path)


class Recorded(Worker):
    """A run's adapter. `.answers` has its first answer to each case, or the Wrong in its place."""

    def __init__(self, run, folder, **server):
        def function(*question):
            return imported(run.function, folder)(*question, **run.settings, **server)

        super().__init__(function, SECONDS)
        self._declined, self.answers = set(run.declined), {}

    def answer(self, case, afresh=False):
        if case.operations() & self._declined:
            raise NotImplementedError
        try:
            answer = super().answer(case, afresh)
        except Wrong as wrong:
            self.answers.setdefault(case, wrong)
            raise
        self.answers.setdefault(case, answer)
        return answer


class Result(NamedTuple):
    run: Run
    report: testing.Conformance
    unconfirmed: list[str]  # the failing cases that plain fractions do not bear out

    def faults(self):
        """The known faults that its failures are put down to."""
        is_wrong = any(failure.kind != "recall" for failure in self.report.failures)
        return [fault for fault in FAULTS if is_wrong and self.run.has(fault.words)]

    def has_low_recall(self):
        return [failure.kind for failure in self.report.failures] == ["recall"]

    def doubt(self):
        """Why it cannot be published as it is, or None."""
        if self.unconfirmed:
            return f"plain fractions do not confirm {', '.join(self.unconfirmed)}"
        if self.has_low_recall():
            return None if any(map(self.run.has, LOW_RECALL)) else "its low recall is not listed"
        return None if self.report or self.faults() else "no known fault explains this"


class Bench(ExitStack):
    """The installed libraries. PostgreSQL starts when it is needed, and stops at the end."""

    @cached_property
    def _postgres(self):
        """Its programs and its connection string."""
        if not (programs := postgres.installation()):
            raise Missing("no PostgreSQL with pgvector is installed")
        return programs, self.enter_context(postgres.running(programs))

    @cached_property
    def folder(self):
        """Where the stores keep their files."""
        return self.enter_context(tempfile.TemporaryDirectory(prefix="refknn-"))

    def versions(self, library):
        """What the library's runs depend on. Raises Missing if any of it is not installed."""
        try:
            found = [f"{package} {version(package)}" for package in LIBRARIES[library][1]]
        except PackageNotFoundError as error:
            raise Missing(f"{error.name} is not installed") from None
        if library == "pgvector":
            sql = "SELECT extversion || ' on PostgreSQL ' || current_setting('server_version')"
            sql += " FROM pg_extension WHERE extname = 'vector'"
            found.append(f"pgvector {postgres.asked(*self._postgres, sql)}")
        return found

    def recorded(self, run):
        self.versions(run.library)
        server = {"server": self._postgres[1]} if run.library == "pgvector" else {}
        return Recorded(run, self.folder, **server)

    def result(self, run, **limits):
        options = run.limits | limits | run.stated
        if "data" in options:
            options["data"] = vectors(options["data"])
        with self.recorded(run) as subject:
            report = testing.conformance(subject, **options)
        # A shrunk case keeps the name of the one that it came from, which was answered earlier.
        # A diagnosis asks cases of the same names under other claims.
        named = {(case.name, case.claim): case for case in reversed(subject.answers)}
        wrong = [failure for failure in report.failures if failure.kind != "recall"]
        failed = [each.case for each in wrong]
        failed += [named[name, each.case.claim] for each in wrong for name in each.failed]
        errors = [error for fault in FAULTS if run.has(fault.words) for error in fault.errors]
        doubted = [case for case in failed if not confirmed(case, subject.answers[case], errors)]
        return Result(run, report, [case.name for case in doubted])

    def shown(self, fault):
        """What the library does wrong on the fault's smallest input, or None if it is mended."""
        case = fault.case()
        with self.recorded(fault.run) as subject, suppress(Wrong):
            subject.answer(case)
        answer = subject.answers[case]
        found = confirmed(case, answer, fault.errors)
        if isinstance(answer, Wrong) and not found:  # a broken installation has mended nothing
            raise answer
        return found
