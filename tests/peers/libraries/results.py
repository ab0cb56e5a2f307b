"""Making a run, and holding each of its failures to plain fractions and to the known faults."""

from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

from refknn import testing
from tests.judge.suites import outcome
from tests.peers.libraries import postgres
from tests.peers.libraries.confirmation import confirmed
from tests.peers.libraries.faults import FAULTS
from tests.peers.libraries.isolation import Isolated
from tests.peers.libraries.runs import LIBRARIES, Run


class Missing(Exception):
    """A library is not installed."""


class Result(NamedTuple):
    run: Run
    report: testing.Conformance
    unconfirmed: list[str]  # the failing cases that plain fractions do not bear out

    def faults(self):
        """The known faults that its failures are put down to."""
        return [fault for fault in FAULTS if self.report.failures and self.run.has(fault.words)]

    def doubt(self):
        """Why it cannot be published as it is, or None."""
        if self.unconfirmed:
            return f"plain fractions do not confirm {', '.join(self.unconfirmed)}"
        return None if self.report or self.faults() else "no known fault explains this"


class Bench(ExitStack):
    """The installed libraries. PostgreSQL starts when it is needed, and stops at the end."""

    @cached_property
    def _postgres(self):
        """Its programs and its connection string."""
        if not (programs := postgres.installation()):
            raise Missing("no PostgreSQL with pgvector is installed")
        return programs, self.enter_context(postgres.running(programs))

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

    def _isolated(self, run):
        self.versions(run.library)
        module = f"{__package__}.adapters.for_{run.library.lower().replace('-', '_')}"
        server = {"server": self._postgres[1]} if run.library == "pgvector" else {}
        return Isolated(f"{module}:{run.adapter}", run.settings | server, run.declined)

    def result(self, run, **limits):
        with self._isolated(run) as function:
            report = testing.conformance(function, **run.limits | limits | run.stated)
        # A shrunk case keeps the name of the one that it came from, which was answered earlier.
        named = {case.name: case for case in reversed(function.answers)}
        failed = [
            case for each in report.failures for case in (each.case, *map(named.get, each.failed))
        ]
        doubted = [case.name for case in failed if not confirmed(case, function.answers[case])]
        return Result(run, report, doubted)

    def shown(self, fault):
        """What the library does wrong on the fault's smallest input, or None if it is mended."""
        case = fault.case()
        with self._isolated(fault.run) as function:
            outcome(function, case)
        return confirmed(case, function.answers[case])
