"""Each student's result as it stands: our verdicts, under the marks that people have given since."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

import sqlalchemy as sql
from msgspec.structs import asdict, replace

from autograder.course.notebook import read_notebook
from autograder.course.settings import Course
from autograder.diagnosis import Diagnosis
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.registered import Registered, read_registered
from autograder.gradebook.students import Person, people
from autograder.grading.results import CellResult, Reason, State, StudentResult, for_review
from autograder.intake.receipt import receipt_of
from autograder.words import is_text

Key = tuple[str, str]  # A notebook's name and a grade_id.
UNGRADED = "This has not been graded yet."


def read_results(course: Course, name: str) -> list[StudentResult]:
    """Everyone who is enrolled or has handed something in, by id."""
    refresh_penalties(course, name)
    with db.transaction(course) as connection:
        registered = read_registered(connection, name)
        rows = Rows(connection, registered)
        enrolled = {person.id: person for person in people(connection)}
    blanks = _blanks(course, name, registered)
    handed_in = set(filter(is_text, course.students("submitted", name))) - course.excluded_students()
    results = []
    for student in sorted(enrolled.keys() | handed_in):
        details = asdict(enrolled.get(student, Person(student)))
        result = StudentResult(
            student=details.pop("id"),
            status="missing",
            score=None,
            max_score=math.fsum(blank.max_score for blank in blanks.values()),
            cells=tuple(blanks.values()),
            **details,
        )
        stored = rows.stored.pop(student, None)
        if student in rows.penalties:
            result = _graded(result, stored, rows)
        if student in handed_in and (student not in rows.penalties or _is_superseded(course, name, student, stored)):
            detail = f"Handed in since the last run. Run `autograder grade {name}`."
            cells = tuple(for_review(blank, Reason.SUBMISSION, UNGRADED, detail) for blank in blanks.values())
            result = replace(result, status="review", score=0.0, late_penalty=0.0, cells=cells, notes=(UNGRADED,))
        results.append(result)
    return results


def _is_superseded(course: Course, name: str, student: str, stored: db.Stored | None) -> bool:
    return stored is not None and stored.receipt != receipt_of(course.folder("submitted", name, student))


class Rows:
    """The assignment's rows, by student."""

    def __init__(self, connection: sql.Connection, registered: Registered) -> None:
        submission, submitted = db.submission.c, db.submitted.c
        ours = sql.select(submission.student_id).where(submission.assignment_id == registered.id)
        theirs = ours.where(submitted.assignment_id == submission.id)
        self.penalties: dict[str, float] = defaultdict(float)
        students = {}
        for student, row, penalty in connection.execute(
            theirs.add_columns(submitted.id, submitted.late_submission_penalty)
        ):
            students[row] = student
            self.penalties[student] += penalty or 0.0
        notebooks = registered.notebooks.items()
        keys = {cell: (name, grade_id) for name, book in notebooks for grade_id, (cell, _) in book.graded.items()}
        self.grades: dict[str, dict[Key, Any]] = defaultdict(dict)
        for row in connection.execute(sql.select(db.grade).where(db.grade.c.cell_id.in_(keys))):
            self.grades[students.get(row.notebook_id, "")][keys[row.cell_id]] = row
        keys = {cell: (name, grade_id) for name, book in notebooks for grade_id, cell in book.commented.items()}
        self.by_hand = set(keys.values())
        self.comments: dict[str, dict[Key, str]] = defaultdict(dict)
        said = sql.select(db.comment).where(db.comment.c.cell_id.in_(keys), db.comment.c.manual_comment != "")
        for row in connection.execute(said):
            self.comments[students.get(row.notebook_id, "")][keys[row.cell_id]] = row.manual_comment
        self.stored: dict[str, db.Stored] = {}
        if sql.inspect(connection).has_table(db.stored_result.name):
            found = connection.execute(ours.add_columns(db.stored_result).where(db.stored_result.c.id == submission.id))
            self.stored = {row.student_id: db.decode(row, db.Stored) for row in found}


def _blanks(course: Course, name: str, registered: Registered) -> dict[Key, CellResult]:
    """A result for each cell of a student who handed in nothing. The gradebook has no order, so the source gives it."""
    blanks = {}
    for title, notebook in registered.notebooks.items():
        order = {}
        with suppress(OSError, InputError):
            cells = read_notebook(course.folder("source", name) / f"{title}.ipynb")[0]
            order = {cell.grade_id: position for position, cell in enumerate(cells)}
        for grade_id in sorted(notebook.graded, key=lambda grade_id: (order.get(grade_id, -1), grade_id)):
            blanks[title, grade_id] = CellResult(
                notebook=title,
                grade_id=grade_id,
                state=State.MISSING,
                score=0.0,
                max_score=notebook.graded[grade_id][1],
                diagnosis=Diagnosis("Nothing was handed in."),
            )
    return blanks


def _graded(missing: StudentResult, stored: db.Stored | None, rows: Rows) -> StudentResult:
    verdicts = {(cell.notebook, cell.grade_id): cell for cell in stored.cells} if stored else {}
    grades, cells, points, marked = rows.grades.pop(missing.student, {}), [], [], False
    for blank in missing.cells:
        key = blank.notebook, blank.grade_id
        row, cell = grades.get(key), verdicts.get(key)
        automatic, manual = (row.auto_score, row.manual_score) if row else (None, None)
        if cell is None or cell.score != automatic:  # nbgrader graded it since, or the cell is new.
            cell = _scored(replace(blank, diagnosis=Diagnosis()), automatic or 0.0)
            if automatic is None:
                by_hand = key in rows.by_hand
                reason, message = (Reason.WRITTEN, "A grader will mark this.") if by_hand else (Reason.GRADER, UNGRADED)
                cell = for_review(cell, reason, message)
        elif cell.max_score != blank.max_score and cell.score:
            cell = for_review(blank, Reason.GRADER, UNGRADED, "Its points have changed. Run `autograder grade` again.")
            automatic = None
        if row and manual is not None:
            marked, cell = True, _scored(cell, manual)
            if stored and row.needs_manual_grade and stored.reopened.get(row.id) == manual:
                detail = f"The work is new, and the mark of {manual:g} was given to an earlier submission."
                cell = for_review(cell, Reason.SUBMISSION, "A grader will look at the new submission.", detail)
        points += [manual if manual is not None else automatic or 0.0, (row and row.extra_credit) or 0.0]
        cells.append(cell if cell.max_score == blank.max_score else replace(cell, max_score=blank.max_score))
    notes, penalty = stored.notes if stored else (), rows.penalties[missing.student]
    if stored and stored.empty and not marked and not any(points):
        return replace(missing, notes=notes)
    return replace(
        missing,
        status="review" if any(cell.state is State.REVIEW for cell in cells) else "graded",
        score=round(math.fsum(points) - penalty, 9),
        late_penalty=penalty,
        notes=notes,
        cells=tuple(cells),
        comments=rows.comments.get(missing.student, {}),
    )


def _scored(cell: CellResult, score: float) -> CellResult:
    """The cell with a score that came from elsewhere."""
    if score == cell.score and cell.message:
        return cell
    state = State.PASSED if score >= cell.max_score else State.PARTIAL if score > 0 else State.FAILED
    if state is State.PASSED or cell.state is State.REVIEW:
        cell = replace(cell, diagnosis=Diagnosis())
    return replace(cell, state=state, score=score, review_reason=None)
