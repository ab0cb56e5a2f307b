"""Pickles that outlive their release.

A pickle names each public class by its public name, so the class may move. An index or a model is
stored as a version and what is needed to rebuild it. Release 0.1.0 stored an object's internals,
and named modules that are now gone.
"""

import math
import pkgutil
import sys
from fractions import Fraction
from functools import partial
from random import Random
from types import ModuleType
from typing import Any

from refknn.spec.exnrule import draw_members

VERSION = 1


class _StandIn(list[Any]):
    """An old internal object. It only holds the items and the state that were stored."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _OldRecall:
    """It becomes a `Recall`. That release did not store k, so we take the least k that fits."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        recalls = [Fraction(value).limit_denominator(10**7) for value in state["per_query"]]
        k = math.lcm(*(recall.denominator for recall in recalls))
        del state["mean"]
        vars(self).update(state, hits=int(k * sum(recalls)), places=k * len(recalls))
        self.__class__ = pkgutil.resolve_name("refknn.testing:Recall")


# The classes of each module that is gone: the package that exports one now, or what replaces it.
_OLD_CLASSES: dict[str, dict[str, str | type]] = {
    "cross_validation": {"Validation": "refknn", "Selection": "refknn"},
    "distances": {"Lp": _StandIn},
    "estimators": {"KNeighborsClassifier": "refknn", "KNeighborsRegressor": "refknn"},
    "exnrule": {"ExNRuleClassifier": "refknn", "Explanation": "refknn"},
    "filters": {},
    "filters.sieve": {"Sieve": _StandIn},
    "kdtree": {"KDTree": "refknn", "Node": _StandIn},
    "linear_scan": {"LinearScan": "refknn"},
    "neighbors": {"Neighbor": "refknn"},
    "points": {"Points": _StandIn},
    "samples": {"Draw": "refknn"},
    "scaling": {"Scaler": _StandIn},
    "splits": {"Split": "refknn"},
    "testing.recalls": {"Recall": _OldRecall},
}
_OLD_FIT = {
    *("_metric", "_points", "_scaler", "_was_given_array", "_column_names", "_k", "_classes"),
    *("_class_of", "_targets", "classes_", "index_", "draws_", "oob_score_", "n_features_in_"),
}


def publish(package: str) -> None:
    """Make the classes that a package exports pickle under that package's name."""
    module = sys.modules[package]
    for name in module.__all__:
        if isinstance(exported := getattr(module, name), type):
            exported.__module__ = package


def register_old_modules() -> None:
    """Let `pickle` find each class by its old name."""
    for old, classes in _OLD_CLASSES.items():
        module = sys.modules[f"refknn.{old}"] = ModuleType(f"refknn.{old}")
        vars(module)["__getattr__"] = partial(_old_class, classes)


def _old_class(classes: dict[str, str | type], name: str) -> Any:
    if name not in classes:
        raise AttributeError(name)
    home = classes[name]
    return pkgutil.resolve_name(f"{home}:{name}") if isinstance(home, str) else home


def index_state(state: dict[str, Any]) -> dict[str, Any]:
    """A pickled KDTree's or LinearScan's state, in today's form."""
    if "version" in state:
        return _known(state)
    options: dict[str, Any] = {
        name: state[name] for name in ("p", "leaf_size", "split") if name in state
    }
    if "_sieve" in state:
        options["sieve"] = state["_sieve"] is not None
    internal = {*options, "dimension", "root", "_metric", "_points", "_shadows", "_sieve"}
    added = {name: value for name, value in state.items() if name not in internal}
    return {"points": list(state["_points"]), "options": options, "added": added}


def model_state(state: dict[str, Any]) -> dict[str, Any]:
    """A pickled learner's state, in today's form."""
    if "version" in state:
        options = _known(state)["options"]
        if state["fit"] and options["p"] == "euclidean" and options["metric"] != "minkowski":
            options["p"] = 2  # Release 0.2.0 ignored this p beside a metric; it is now refused.
        return state
    options = {name: value for name, value in state.items() if name not in _OLD_FIT}
    fit = _old_fit(state) if "n_features_in_" in state else None
    return {"version": VERSION, "options": {"metric": "minkowski"} | options, "fit": fit}


def _old_fit(old: dict[str, Any]) -> dict[str, Any]:
    fit = {
        "points": list(old["_points"]),
        "scaling": old["_scaler"].state["_columns"],
        "names": old["_column_names"],
        "is_array": old["_was_given_array"],
    }
    if "_targets" in old:
        return fit | {"y": old["_targets"]}
    is_list, numbers = isinstance(old["classes_"], list), old["_class_of"]
    fit["y"] = [old["_classes"][n] for n in numbers] if is_list else old["classes_"][numbers]
    if draws := old.get("draws_"):
        fit |= {"draws": draws, "were_given": not _were_drawn(old, *draws[0])}
    return fit


def _were_drawn(old: dict[str, Any], rows: list[int], features: list[int]) -> bool:
    """Whether an ensemble's first member is the one that it would draw, as far as can be told."""
    seed = old["random_state"]
    if len(old["draws_"]) != old["n_estimators"] or seed is None:
        return bool(len(old["draws_"]) == old["n_estimators"])
    random = Random(int(seed)).random
    shape = len(old["_points"]), old["n_features_in_"]
    return [(rows, features)] == draw_members(*shape, 1, random, len(features))


def _known(state: dict[str, Any]) -> dict[str, Any]:
    if state["version"] != VERSION:
        raise ValueError(f"this pickle has version {state['version']}; it needs a newer refknn")
    return state
