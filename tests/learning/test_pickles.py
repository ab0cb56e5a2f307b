"""Pickles hold a version and what rebuilds their object, and those of release 0.1.0 still open."""

import os
import pickle
import pickletools
import subprocess
import sys

import pytest

from refknn import ExNRuleClassifier, KNeighborsClassifier, cross_validate
from tests.learning.pickles.objects import FOLDER, X, Y, answers, plain

RELEASED = pickle.loads((FOLDER / "plain.pickle").read_bytes())


def open_in_a_fresh_process(content, *flags):
    """The names of the objects that answer as they did, when `pickle.loads` is the first call."""
    code = (
        "import pickle, sys; saved = pickle.loads(sys.stdin.buffer.read())\n"
        "from tests.learning.pickles.objects import answers\n"
        "print(*[name for name, (x, said) in saved.items() if answers(x) == said], sep='\\n')"
    )
    environment = os.environ | {"PYTHONPATH": str(FOLDER.parents[2])}
    command = [sys.executable, *flags, "-c", code]
    return subprocess.check_output(command, input=content, env=environment).decode().splitlines()


def test_released_pickles_open_whole_and_so_do_their_new_pickles():
    for content in (FOLDER / "plain.pickle").read_bytes(), pickle.dumps(RELEASED):
        assert open_in_a_fresh_process(content, "-S") == list(RELEASED)


def test_todays_objects_answer_as_the_released_ones_did():
    todays = plain(odd_label=0.5)  # None is no longer a label
    differing = [name for name, thing in todays.items() if answers(thing) != RELEASED[name][1]]
    assert differing == ["unsortable labels", "unseeded ensemble"]


def test_a_released_ensemble_still_knows_whether_its_draws_were_given():
    names = "ensemble", "unseeded ensemble", "given draws"
    assert [RELEASED[name][0].has_given_draws_ for name in names] == [False, False, True]
    assert cross_validate(RELEASED["classifier"][0], X, Y, cv=3).accuracy is not None


@pytest.mark.parametrize("name", ["classifier", "regressor", "ensemble"])
def test_a_models_pickle_names_no_internal_class(name):
    model = RELEASED[name][0]
    words = [
        word for _, word, _ in pickletools.genops(pickle.dumps(model)) if isinstance(word, str)
    ]
    assert [word for word in words if "refknn" in word] == [type(model).__module__]
    assert not [word for word in words if word.startswith("_")]


class Annotated(KNeighborsClassifier):
    def fit(self, X, y):
        super().fit(X, y).note_ = "mine"
        return self


def test_a_subclass_keeps_its_own_attributes():
    model = pickle.loads(pickle.dumps(Annotated(1).fit(X, Y)))
    assert (model.note_, model.predict(X[:1])) == ("mine", Y[:1])


def test_a_pickle_of_a_later_version_is_refused():
    with pytest.raises(ValueError, match="version 2; it needs a newer refknn"):
        ExNRuleClassifier().__setstate__({"version": 2})
