"""Grades as plain data. Every page and export is rendered from these records."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from autograder.course.lateness import AttemptChoice, Lateness
from autograder.course.marks import AppliedRubric
from autograder.course.model import Cell, Files
from autograder.diagnosis import Diagnosis


class State(StrEnum):
    """What became of one cell with points."""

    PASSED = "passed"
    PARTIAL = "partial"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"
    MISSING = "missing"
    REVIEW = "review"


class Reason(StrEnum):
    """Why a person must decide."""

    WRITTEN = "written"  # It is an answer that people mark.
    SUBMISSION = "submission"  # Something is wrong with what was handed in.
    LIMIT = "limit"  # The sandbox, the clock or this machine may have caused the failure.
    GRADER = "grader"  # The test or the grader may be at fault.


class CellResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The grade of one cell with points, and what explains it."""

    notebook: str
    grade_id: str
    state: State
    score: float | None  # None while under review.
    max_score: float
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    review_reason: Reason | None = None
    detail: str = ""  # For graders only: it may quote a hidden test.
    failed_line: int = 0  # The number of the test's line that raised, if that is known.
    last_value: float | None = None  # A test's last expression, if it is a number that cannot be its score.
    absent: tuple[str, ...] = ()  # The libraries that the student imported in vain, if that is why a person decides.
    not_run: bool = False  # Its notebook was absent, or could not be used. The diagnosis says which.
    is_full_credit: bool = False  # Everyone gets its points.
    # The rest is filled in when the gradebook is read.
    no_verdict: bool = False  # A test worth nothing that could not be decided. Its state is MISSING, not REVIEW.
    set_by_grader: bool = False  # The score is a person's mark.
    auto_score: float | None = None  # The score that this mark replaced, if there was one.
    extra_credit: float = 0.0  # It is not part of `score`, and may be negative.

    @property
    def message(self) -> str:
        """The diagnosis as text."""
        return self.diagnosis.text()

    @property
    def mistakes(self) -> tuple[str, ...]:
        """The ids of the named mistakes that the student made here."""
        return tuple(mistake.id for mistake in self.diagnosis.mistakes)


def for_review(result: CellResult, reason: Reason, message: str, detail: str = "") -> CellResult:
    """The result with its score left to a person. `message` is for the student, and `detail` for that person."""
    undecided = replace(result, state=State.REVIEW, score=None, review_reason=reason)
    return replace(undecided, diagnosis=Diagnosis(message), detail=detail or message)


def for_marking(result: CellResult) -> CellResult:
    """The result of a written answer or a task that nobody has marked yet."""
    return for_review(result, Reason.WRITTEN, "A grader will mark this.")


class RanCell(Struct, frozen=True):
    """A cell of a submission, with what it printed and drew when it was graded."""

    cell: Cell
    outputs: list[dict[str, Any]] = field(default_factory=list)  # In nbformat's form. A test's are for graders only.
    stopped: str = ""  # A sentence that says why the cell did not run to its end, if it did not.


class GradedNotebook(Struct, frozen=True, kw_only=True):
    """One notebook of a submission, after grading."""

    name: str
    cells: tuple[RanCell, ...]
    results: tuple[CellResult, ...]  # One for each cell with points, in the template's order.
    was_run: bool = True
    path: str = ""  # Of the student's file that was graded as this notebook.


class GradedSubmission(Struct, frozen=True, kw_only=True):
    """One submission, fresh from the grader."""

    student: str
    notebooks: tuple[GradedNotebook, ...]
    files: Files
    notes: tuple[str, ...] = ()
    position: int = 0  # Among the submissions that `Grader.run` was given, which finish in any order.
    faulty: bool = False  # The engine itself failed, so another try may do better.

    @property
    def results(self) -> list[CellResult]:
        """The result of each cell with points, in all notebooks."""
        return [result for notebook in self.notebooks for result in notebook.results]

    @property
    def is_empty(self) -> bool:
        """Whether the student's folder held no work at all."""
        was_run = any(notebook.was_run for notebook in self.notebooks)
        return not was_run and all(result.state is State.MISSING for result in self.results)

    @property
    def unanswered(self) -> frozenset[tuple[str, str]]:
        """The answer cells that are still as they were released, by notebook and grade_id."""
        return frozenset(
            (notebook.name, ran.cell.grade_id)
            for notebook in self.notebooks
            for ran in notebook.cells
            if notebook.was_run and ran.cell.role.is_answer and ran.cell.source == ran.cell.released
        )

    @property
    def lacked_something(self) -> bool:
        """Whether installing a library, or adding a data file, could change this grade."""
        if any(result.absent for result in self.results):
            return True
        errors = (output.get("ename") for book in self.notebooks for ran in book.cells for output in ran.outputs)
        return not {"ModuleNotFoundError", "ImportError", "FileNotFoundError"}.isdisjoint(errors)


class StudentResult(Struct, frozen=True, kw_only=True):
    """One student as the gradebook has them now, with manual marks, extra credit and the late penalty."""

    student: str
    status: Literal["graded", "review", "missing"]
    score: float | None
    max_score: float
    late_penalty: float = 0.0
    extra_credit: float = 0.0  # Of all cells. `score` is their scores, plus this, less the late penalty.
    notes: tuple[str, ...] = ()
    out_of_date: bool = False  # The work or the tests have changed since it was graded, if it ever was.
    awaits_time: bool = False  # Late work costs points, and a person has to write down when this came.
    lateness: Lateness | None = None  # None if the assignment has no due time.
    slip_days_left: int = 0  # For the rest of the term.
    attempt: AttemptChoice = field(default_factory=AttemptChoice)
    cells: tuple[CellResult, ...] = ()
    paths: dict[str, str] = field(default_factory=dict)  # The student's file, if any, for each graded notebook.
    not_run: dict[str, str] = field(default_factory=dict)  # For each absent or unusable notebook: why, marked or not.
    comments: dict[tuple[str, str], str] = field(default_factory=dict)  # The grader's, by (notebook, grade_id).
    earlier_comments: dict[tuple[str, str], str] = field(default_factory=dict)  # On answers that have changed since.
    rubrics: dict[tuple[str, str], AppliedRubric] = field(default_factory=dict)  # By notebook and question.
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""

    @property
    def has_score(self) -> bool:
        """Whether any of the work has been decided. Work that all awaits a person has no score yet, not a zero."""
        return self.status == "graded" or any(cell.state not in (State.REVIEW, State.MISSING) for cell in self.cells)
