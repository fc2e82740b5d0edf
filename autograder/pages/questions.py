"""Groups a student's results by question, using an outline of the source notebook."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct, field

from autograder.course.files import read_assignment
from autograder.course.model import Question, Role, cell_name
from autograder.course.notebook import read_notebook
from autograder.course.questions import find_questions
from autograder.course.regions import without_regions
from autograder.course.results import CellResult, Reason, State
from autograder.course.setting_types import Markers, SourceSettings
from autograder.pages.maths import macros_in


class Outline(Struct, frozen=True, kw_only=True):
    """What the pages need of a source notebook."""

    title: str
    roles: dict[str, Role] = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)  # By the grade_id of each of their cells.
    macros: str = ""

    def question(self, grade_id: str) -> Question:
        """The question of this cell. A cell that the source lacks is a question by itself."""
        return self.questions.get(grade_id) or Question(id=grade_id, title=grade_id)

    def label(self, grade_id: str) -> str:
        """The title of this cell's question, with a number if other questions of the notebook have that title too."""
        return self.name_of(self.question(grade_id).id)

    def name_of(self, grade_id: str) -> str:
        """What people read for this cell itself, such as "test 2 of mse"."""
        return cell_name(grade_id, list({question.id: question for question in self.questions.values()}.values()))


class QuestionResult(Struct, frozen=True):
    """One student's results for an answer and its tests, or for a marked cell that stands alone."""

    name: str
    results: list[CellResult]

    @property
    def score(self) -> float:
        """The points earned so far."""
        return sum(result.score or 0 for result in self.results)

    @property
    def max_score(self) -> float:
        """The points that the question is worth."""
        return sum(result.max_score for result in self.results)

    @property
    def counted(self) -> list[CellResult]:
        """The results that decide the question's state: those worth points, or else all of them."""
        return [result for result in self.results if result.max_score] or self.results

    @property
    def state(self) -> State:
        """One state for the whole question."""
        states = {result.state for result in self.counted}
        if State.REVIEW in states:
            return State.REVIEW
        if len(states) == 1:
            return states.pop()
        return State.PARTIAL if self.score else State.FAILED

    @property
    def unanswered(self) -> bool:
        """Whether the question earned nothing because its answer is not written."""
        return self.state is State.FAILED and all(result.diagnosis.unanswered for result in self.counted)

    @property
    def mistakes(self) -> list[str]:
        """The ids of the named mistakes that cost points here."""
        lost = (result for result in self.results if result.state is not State.PASSED)
        return list(dict.fromkeys(mistake for result in lost for mistake in result.mistakes))

    @property
    def awaited(self) -> float:
        """The points that a person has still to decide."""
        return sum(result.max_score for result in self.results if result.state is State.REVIEW)

    @property
    def reason(self) -> Reason | None:
        """Why a person has to look at this question, if one has to."""
        return next((result.review_reason for result in self.results if result.review_reason), None)


def questions_of(results: Iterable[CellResult], outline: Outline) -> dict[str, QuestionResult]:
    """One notebook's results, by question."""
    questions: dict[str, QuestionResult] = {}
    for result in results:
        name = outline.question(result.grade_id).id
        if name not in questions:
            questions[name] = QuestionResult(name, [])
        questions[name].results.append(result)
    return questions


def is_overruled(result: CellResult, outline: Outline) -> bool:
    """Whether a grader's mark stands in place of the automatic grading, and is not simply the mark of an essay."""
    if not result.set_by_grader or result.score == result.auto_score:
        return False
    return result.auto_score is not None or outline.roles.get(result.grade_id) is Role.TEST


def symptoms_of(wrong: Sequence[CellResult]) -> tuple[tuple[str, str], ...]:
    """What is equal for answers that are wrong in the same way: each failed test, with its results or its error.

    It is empty if nothing is known of how the tests failed, since such answers need not be alike.
    """
    symptoms = tuple((result.grade_id, result.diagnosis.behaviour or failure_of(result)) for result in wrong)
    return symptoms if any(symptom for _, symptom in symptoms) else ()


def failure_of(result: CellResult) -> str:
    """How a test failed, less what differs from one run to the next. It may quote a hidden test."""
    return re.sub(r"0x[0-9a-f]{6,}", "0x…", result.detail or result.message).strip()


def read_outlines(sources: SourceSettings, name: str) -> dict[str, Outline]:
    """The outline of each source notebook of an assignment, by name and in order."""
    outlines, modules = {}, read_assignment(sources, name).modules
    for path in sources.layout.notebooks(name):
        cells, _ = read_notebook(path)
        texts = (cell.source for cell in cells if cell.kind == "markdown" and not cell.role.is_answer)
        text = "\n".join(released(sources.markers, text) for text in texts)
        title = re.match(r"\s*# +([^\n$<\[]+)$", text, re.MULTILINE)
        outlines[path.stem] = Outline(
            title=re.sub(r"[`*]", "", title[1]).strip() if title else path.stem,
            roles={cell.grade_id: cell.role for cell in cells if cell.grade_id},
            questions={
                cell: one for one in find_questions(cells, modules, sources.markers) for cell in (one.id, *one.tests)
            },
            macros=macros_in(text),
        )
    return outlines


def released(markers: Markers, text: str) -> str:
    """An instructor's text, less all that is kept from students."""
    return without_regions(text, markers.hidden_tests, markers.mark_scheme, markers.solution)
