"""Pickles name only public classes, and those of every release still open."""

import pickle
import pickletools

import pytest

import refknn
from refknn import ExNRuleClassifier, KNeighborsClassifier, cross_validate, files, plots, testing
from tests.learn.pickles.fresh import open_in_a_fresh_process
from tests.learn.pickles.objects import FOLDER, X, Y, answers, plain

FILES = ["plain-0.1.0", "plain-0.2.0", "since_0_2-0.2.0"]
PACKAGES = [refknn, files, plots, testing]


def released(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def words_in(thing):
    return [word for _, word, _ in pickletools.genops(pickle.dumps(thing)) if isinstance(word, str)]


RELEASED = released(FILES[0])


@pytest.mark.parametrize("name", FILES)
def test_released_pickles_open_whole_and_so_do_their_new_pickles(name):
    for content in (FOLDER / f"{name}.pickle").read_bytes(), pickle.dumps(released(name)):
        assert open_in_a_fresh_process(content, "-S") == list(released(name))


def test_todays_objects_answer_as_the_released_ones_did():
    todays = plain(odd_label=0.5)  # None is no longer a label.
    differing = [name for name, thing in todays.items() if answers(thing) != RELEASED[name][1]]
    assert set(differing) - {"picture"} == {"unsortable labels", "unseeded ensemble"}


def test_an_old_recall_becomes_todays():
    assert repr(RELEASED["recall"][0]) == repr(plain(odd_label=0)["recall"])
    assert type(RELEASED["recall"][0]) is testing.Recall


@pytest.mark.parametrize("name", FILES)
def test_a_pickle_names_only_public_packages(name):
    things = [thing for key, (thing, _) in released(name).items() if key != "cosine index"]
    modules = {word for word in words_in(things) if word.startswith("refknn")}
    assert modules <= {package.__name__ for package in PACKAGES}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_public_class_pickles_under_its_public_name(package):
    for name in package.__all__:
        if isinstance(exported := getattr(package, name), type):
            assert words_in(exported) == [package.__name__, name]


def test_a_released_ensemble_still_knows_whether_its_draws_were_given():
    names = "ensemble", "unseeded ensemble", "given draws"
    assert [RELEASED[name][0].has_given_draws_ for name in names] == [False, False, True]
    assert cross_validate(RELEASED["classifier"][0], X, Y, cv=3).accuracy is not None


@pytest.mark.parametrize("name", ["classifier", "regressor", "ensemble"])
def test_a_models_pickle_holds_no_private_attribute(name):
    assert not [word for word in words_in(RELEASED[name][0]) if word.startswith("_")]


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
