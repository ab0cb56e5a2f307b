"""One case put to an implementation, and the findings on whatever it did."""

from collections.abc import Mapping
from typing import NamedTuple

from refknn.testing.checks.check import Check, NoAnswer
from refknn.testing.checks.recall import SearchRecall
from refknn.testing.reports import Report, Wrong
from refknn.testing.subjects import Subject
from refknn.testing.tasks.case import Answer, Case, as_supported


class Trial(NamedTuple):
    """A case that was not declined, and the report on it, which has no diagnosis."""

    case: Case
    answer: Answer | None  # None after an exception, a crash or a hang
    report: Report
    recalls: list[SearchRecall]

    @property
    def kind(self) -> str | None:
        """The kind of its first failure, if it has one."""
        return self.report.findings[0].kind if self.report.verdict == "fail" else None


def examined(case: Case, answer: Answer) -> Check:
    """The check of an answer. Recall is only counted, since it is judged over the whole run."""
    check = case.examined(*answer)
    return check.with_options({"min_recall": 0}) if case.claim.min_recall else check


def tried(subject: Subject, case: Case, afresh: bool = False) -> Trial | None:
    """The trial, or None if the case is declined."""
    try:
        answer: Answer | None = subject.answer(case, afresh)
    except NotImplementedError:
        return None
    except Wrong as wrong:
        answer, numbers = None, range(case.shape.queries)
        check: Check = NoAnswer(case.claim, numbers, case.metric, wrong.finding)
    if answer is not None:
        check = examined(case, answer)
    return Trial(case, answer, check.report(), check.recalls())


def tried_as_supported(
    subject: Subject, supported: Mapping[str, bool], case: Case
) -> tuple[Trial | None, dict[str, bool]]:
    """The trial without the operations that are lacking, and what is then known of those."""
    known = dict(supported)
    _, trial = as_supported(case, lambda each: tried(subject, each), known)
    return trial, known
