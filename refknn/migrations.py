"""Opens the pickles of release 0.1.0, which held an object's internals and named modules now gone.

Since then, a pickle holds a version and what is needed to rebuild its object.
"""

import pkgutil
import sys
from random import Random
from types import ModuleType
from typing import Any

from refknn.spec.exnrule import draw_members

VERSION = 1

# Each old module's classes, with the module that has them now. None marks an internal class.
_MOVED: dict[str, dict[str, str | None]] = {
    "cross_validation": dict.fromkeys(["Validation", "Selection"], "learn.validation"),
    "distances": {"Lp": None},
    "estimators": dict.fromkeys(["KNeighborsClassifier", "KNeighborsRegressor"], "learn.knn"),
    "exnrule": dict.fromkeys(["ExNRuleClassifier", "Explanation"], "learn.exnrule"),
    "filters": {},
    "filters.sieve": {"Sieve": None},
    "kdtree": {"KDTree": "search.kdtree", "Node": None},
    "linear_scan": {"LinearScan": "search.linear_scan"},
    "neighbors": {"Neighbor": "search.neighbors"},
    "points": {"Points": None},
    "samples": {"Draw": "learn.draws"},
    "scaling": {"Scaler": None},
    "splits": {"Split": "learn.splits"},
}
_OLD_FIT = {
    *("_metric", "_points", "_scaler", "_was_given_array", "_column_names", "_k", "_classes"),
    *("_class_of", "_targets", "classes_", "index_", "draws_", "oob_score_", "n_features_in_"),
}


class _StandIn(list[Any]):
    """An old internal object. It only holds the items and the state that were stored."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


def register_old_modules() -> None:
    """Let `pickle` find each class by its old name."""
    for old, classes in _MOVED.items():
        module = sys.modules[f"refknn.{old}"] = ModuleType(f"refknn.{old}")
        for name, new in classes.items():
            setattr(module, name, pkgutil.resolve_name(f"refknn.{new}:{name}") if new else _StandIn)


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
        return _known(state)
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
