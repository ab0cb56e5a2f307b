"""No false alarm on real libraries, and their known faults are found for as long as they last."""

from dataclasses import replace

import pytest

from refknn import testing
from refknn.testing.suite.runner import run_cases
from tests.peers import libraries
from tests.peers.libraries import DEFAULTS, ENTRIES, MODULES, confirmed

pytestmark = pytest.mark.filterwarnings("ignore")

LIMITS = {"max_points": 70, "max_queries": 4, "max_dimension": 20}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On thousands of tiny calls, a pool of threads on a busy machine is several times slower."""
    try:
        import faiss  # noqa: F401  (a pool is limited only if its library is loaded)
        import sklearn.neighbors  # noqa: F401
        from threadpoolctl import threadpool_limits
    except ImportError:
        yield
    else:
        with threadpool_limits(1):
            yield


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry} {entry.terms()}")
def test_every_reported_failure_is_real(entry):
    pytest.importorskip(MODULES[entry.library])
    limits = LIMITS | {"p": entry.stated.get("p", 2 if "task" in entry.stated else [1.5, 2])}
    report = entry.report(**limits)
    assert len(report.passed) > 100
    assert all(isinstance(failure.case.p, int) for failure in report.failures), report
    assert libraries.unconfirmed(entry, report, **limits) == []


def known_faults():
    """For each fault, an input that shows whether the installed version still has it."""
    for entry in ENTRIES:
        if entry.stated.get("p") == 200:
            yield entry, "pixels", {"point_rows": ((0.0,), (1.0,)), "query_rows": ((99.0,),)}
        elif str(entry) == "kdtree radius":
            rows = {"point_rows": ((0.0,), (0.25,), (0.25,)), "query_rows": ((0.0,),)}
            yield entry, "below-1", rows | {"radius": 0.375}
    points = [(1.79e9, 0.0, *[0.0] * 14), (1.79e9, 1.0, *[0.0] * 14)]
    yield DEFAULTS, "timestamps", {"point_rows": points * 4, "query_rows": points}


@pytest.mark.parametrize(
    ("entry", "recipe", "witness"), [pytest.param(*row, id=str(row[0])) for row in known_faults()]
)
def test_a_known_fault_is_found(entry, recipe, witness):
    pytest.importorskip(MODULES[entry.library])
    suite = testing.cases(**entry.stated, **LIMITS)
    if not confirmed(entry.function, replace(suite[0], **witness)):
        pytest.skip("this version has mended the fault")
    aimed = [case for case in suite if case.name.startswith(recipe)]
    report = run_cases(entry.function, aimed, entry.stated)
    assert report.verdict == "fail"
    assert confirmed(entry.function, report.failures[0].case)


def test_plain_fractions_confirm_only_what_is_wrong():
    case = replace(testing.cases(p=2, max_points=1)[0], point_rows=((0,), (2,), (3,)))
    case = replace(case, query_rows=((1,),), k=2)
    answers = [0, 1], [1, 0], [0, 2], [0, 0], [0, 3], [0]
    found = [bool(confirmed(lambda *_, row=row: (None, [row]), case)) for row in answers]
    assert found == [False, False, True, True, True, True]
