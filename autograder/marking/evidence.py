"""What a person needs to decide an answer in the review queue: the files as they were handed in, and earlier work."""

from pathlib import Path

from msgspec import Struct

from autograder.course.results import Reason
from autograder.course.setting_types import Options
from autograder.disk.contents import Files
from autograder.marking.answers import Answer, cause_of_review
from autograder.marking.briefs import Brief
from autograder.marking.state import MarkingState
from autograder.marking.versions import handed_in_files, handed_in_versions, marked_version
from autograder.marking.work import StudentWork


class LabelledWork(Struct, frozen=True):
    """One version of a student's notebook."""

    label: str
    work: StudentWork


class ReviewEvidence:
    """Reads from submitted/ and from the kept copies of marked work."""

    def __init__(self, state: MarkingState, options: Options) -> None:
        self._state, self._options = state, options

    def versions(self, brief: Brief, answer: Answer, graded: StudentWork) -> list[LabelledWork]:
        """The versions to show side by side. Usually the graded one is all there is, and it needs no label."""
        state, standing, template = self._state, answer.standing, brief.template
        shown = [LabelledWork("", graded)]
        if _is_unclear(answer):
            found = handed_in_versions(
                state.layout, self._options, state.assignment, standing.student, template.name, self._folder(answer)
            )
            shown = [LabelledWork(one.label, StudentWork(template, one.cells, graded.modules)) for one in found]
        for mark in standing.entered.reopened.values():
            if earlier := marked_version(state.layout, state.name, standing.student, template.name, mark.basis):
                now = [LabelledWork(one.label or "The version now", one.work) for one in shown]
                return [LabelledWork(earlier.label, StudentWork(template, earlier.cells, earlier.modules)), *now]
        return shown

    def files(self, answer: Answer) -> Files:
        """The student's other files, where it is unclear which of them holds the work."""
        if not _is_unclear(answer):
            return {}
        return handed_in_files(
            self._state.layout, self._options, self._state.assignment, answer.standing.student, self._folder(answer)
        )

    def _folder(self, answer: Answer) -> Path:
        return answer.standing.attempt.folder(self._state.layout, self._state.name, answer.standing.student)


def _is_unclear(answer: Answer) -> bool:
    cause = cause_of_review(answer.standing)
    return cause is not None and cause.reason is Reason.SUBMISSION
