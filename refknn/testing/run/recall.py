"""The recall of a whole run, and an example to shrink if it is too low."""

from refknn.testing.checks.recall import SearchRecall, low_kinds, shortfalls
from refknn.testing.generators.plan import Plan
from refknn.testing.run.failures import Fault
from refknn.testing.run.trials import Trial

_ANY_KIND = ""


class RunRecall:
    """The searches so far, where a miss that rounding could explain does not count."""

    def __init__(self) -> None:
        self.every_search: list[SearchRecall] = []  # including the misses that rounding explains
        self._by_case: dict[str, list[SearchRecall]] = {}
        self._worst: dict[str, tuple[float, Trial, SearchRecall]] = {}  # by kind of search

    def add(self, trial: Trial) -> None:
        self.every_search += trial.recalls
        searches = [s._replace(places=s.places - s.excused, excused=0) for s in trial.recalls]
        self._by_case[trial.case.name] = searches
        for search in searches:
            for kind in [_ANY_KIND, *search.kinds] if search.hits < search.places else ():
                recall = search.hits / search.places
                if kind not in self._worst or recall < self._worst[kind][0]:
                    self._worst[kind] = recall, trial, search

    def searches(self) -> list[SearchRecall]:
        return [search for searches in self._by_case.values() for search in searches]

    def fault(self, plan: Plan) -> Fault | None:
        """The fault, if recall is too low. Its example is the worst search of the worst kind."""
        least, searches = plan.claim.min_recall, self.searches()
        if not (least and searches):
            return None
        if not (findings := [f for f in shortfalls(searches, least) if f.is_failure]):
            return None
        kind = next(iter(low_kinds(searches, least)), _ANY_KIND)
        _, trial, example = self._worst[kind]

        def misses(search: SearchRecall) -> bool:
            return search.hits + search.excused < least * search.places

        # The example may shrink to any size, but must keep its kind of filter.
        def shows(trial: Trial) -> bool:
            return not trial.kind and any(
                s.traits[:1] == example.traits[:1] and misses(s) for s in trial.recalls
            )

        fault = Fault(plan, shows, trials=[trial], findings=findings)
        for name, own in self._by_case.items():
            if any(misses(search) and kind in [_ANY_KIND, *search.kinds] for search in own):
                fault.names.append(name)
        return fault
