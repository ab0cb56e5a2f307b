"""The samples in the docs that need other libraries."""

import pytest

from tests.pages import PAGES, needs_a_peer, run_python, samples

pytest.importorskip("sklearn")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(map(needs_a_peer, samples(p, "python")))], ids=lambda p: p.name
)
@pytest.mark.usefixtures("clone")
@pytest.mark.filterwarnings("error")  # scikit-learn only warns when it scores NaN
def test_the_python_runs(page):
    run_python(samples(page, "python"))
