"""Each student's result as it stands: our verdicts, under the marks that people have given since."""

import math
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict, replace

from autograder.course.layout import Layout
from autograder.course.notebook import read_notebook
from autograder.course.results import CellResult, Reason, State, StudentResult, for_review
from autograder.course.setting_types import GradebookSettings
from autograder.diagnosis import Diagnosis
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook import migration
from autograder.gradebook.records import Stored, cell_key
from autograder.gradebook.registered import Registered, digests_of_tests, read_build, read_registered
from autograder.gradebook.rows import Key, Rows
from autograder.gradebook.students import Person, people
from autograder.intake.receipt import receipt_of
from autograder.words import is_text

UNGRADED = "This has not been graded yet."
OUT_OF_DATE = "This grade is out of date: the tests have changed since."
UNCLEAR_TIME = "The time of this submission is unclear, so a grader will decide whether it was late."
_NO_RECORD = Stored(work="", receipt="")  # Of work that nbgrader graded.


def read_results(gradebook: GradebookSettings, name: str) -> list[StudentResult]:
    """Everyone who is enrolled or has handed something in, by id."""
    reader = _Reader(gradebook, name)
    handed_in = set(filter(is_text, gradebook.layout.students("submitted", name))) - gradebook.layout.excluded_students
    everyone = sorted(reader.enrolled.keys() | handed_in)
    return [reader.result(student, has_folder=student in handed_in) for student in everyone]


class _Reader:
    def __init__(self, gradebook: GradebookSettings, name: str) -> None:
        self._gradebook, self._name = gradebook, name
        self._converted = migration.converted(gradebook, name)
        with db.transaction(gradebook) as connection:
            self._registered = registered = read_registered(connection, name)
            self._rows = Rows(connection, registered)
            self._tests = digests_of_tests(connection, registered)
            self._materials = read_build(connection, registered.id).materials
            self.enrolled = {person.id: person for person in people(connection)}
        self._blanks = _blanks(gradebook.layout, name, registered)
        self._time_matters = gradebook.late_rule.has_penalty and registered.duedate is not None

    def result(self, student: str, *, has_folder: bool) -> StudentResult:
        details = asdict(self.enrolled.get(student, Person(student)))
        missing = StudentResult(
            student=details.pop("id"),
            status="missing",
            score=None,
            max_score=math.fsum(blank.max_score for blank in self._blanks),
            cells=self._blanks,
            **details,
        )
        stored, was_graded = self._stored(student), student in self._rows.penalties
        if has_folder and (not was_graded or self._is_superseded(student, stored)):
            detail = f"Handed in since the last run. Run `autograder grade {self._name}`."
            cells = tuple(for_review(blank, Reason.SUBMISSION, UNGRADED, detail) for blank in self._blanks)
            return replace(missing, status="review", score=0.0, cells=cells, notes=(UNGRADED,), out_of_date=True)
        return self._graded(missing, stored) if was_graded else missing

    def _stored(self, student: str) -> Stored:
        row = self._rows.results.pop(student, None)
        if row is None:
            return _NO_RECORD
        stored: Stored = self._converted[row.id] if row.format == 1 else db.decode(row, Stored)
        return stored

    def _is_superseded(self, student: str, stored: Stored) -> bool:
        folder = self._gradebook.layout.folder("submitted", self._name, student)
        return stored is not _NO_RECORD and stored.receipt != receipt_of(folder)

    def _changed_notebooks(self, stored: Stored) -> set[str]:
        """Those whose tests are no longer the ones that this work was graded with."""
        if self._materials and stored.materials != self._materials:
            return set(stored.notebooks)
        return {name for name, notebook in stored.notebooks.items() if notebook.tests != self._tests.get(name)}

    def _graded(self, missing: StudentResult, stored: Stored) -> StudentResult:
        verdicts = {(cell.notebook, cell.grade_id): cell for cell in stored.cells}
        grades, changed = self._rows.grades.pop(missing.student, {}), self._changed_notebooks(stored)
        cells, extra_credit = [], []
        for blank in missing.cells:
            key = blank.notebook, blank.grade_id
            row = grades.get(key)
            cell = self._automatic(blank, verdicts.get(key), row, has_changed=blank.notebook in changed)
            if row and _is_reopened(stored, key, row):
                mark = "the extra credit" if row.manual_score is None else f"the mark of {row.manual_score:g}"
                detail = f"The work is new, and {mark} was given to an earlier submission."
                cell = for_review(cell, Reason.SUBMISSION, "A grader will look at the new submission.", detail)
            elif row:
                cell = cell if row.manual_score is None else _scored(cell, row.manual_score)
                extra_credit.append(row.extra_credit or 0.0)
            cells.append(cell)
        points = math.fsum([*(cell.score or 0.0 for cell in cells), *extra_credit])
        if stored.empty and not points and all(row.manual_score is None for row in grades.values()):
            return replace(missing, notes=stored.notes)
        is_open = any(cell.state is State.REVIEW for cell in cells)
        penalty = self._rows.penalties[missing.student]
        if is_open:  # The penalty may have been worked out on points that do not count for now.
            penalty = min(penalty, max(points, 0.0))
        out_of_date = any(cell.diagnosis.summary == OUT_OF_DATE and cell.notebook in changed for cell in cells)
        comments = self._rows.comments[missing.student]
        earlier = {key: text for key, text in comments.items() if _is_earlier(stored, key, text)}
        lacks_time = stored.has_unclear_time and self._time_matters
        notes = (UNCLEAR_TIME, *stored.notes) if lacks_time else stored.notes
        return replace(
            missing,
            status="review" if is_open or lacks_time else "graded",
            score=round(points - penalty, 9),
            late_penalty=penalty,
            notes=(OUT_OF_DATE, *notes) if out_of_date else notes,
            out_of_date=out_of_date,
            awaits_time=lacks_time,
            cells=tuple(cells),
            paths={name: notebook.path for name, notebook in stored.notebooks.items()},
            comments={key: text for key, text in comments.items() if key not in earlier},
            earlier_comments=earlier,
        )

    def _automatic(self, blank: CellResult, verdict: CellResult | None, row: Any, *, has_changed: bool) -> CellResult:
        """A cell's result before any mark."""
        score = row.auto_score if row else None
        is_test = blank.grade_id not in self._registered.notebooks[blank.notebook].commented
        if has_changed and is_test and not (verdict and verdict.state is State.MISSING):
            detail = f"The tests have changed since the last run. Run `autograder grade {self._name}`."
            return for_review(blank, Reason.GRADER, OUT_OF_DATE, detail)
        if verdict and verdict.score == score:
            return verdict if verdict.max_score == blank.max_score else replace(verdict, max_score=blank.max_score)
        if score is not None:  # nbgrader has graded it since.
            return _scored(replace(blank, diagnosis=Diagnosis()), score)
        if is_test:
            return for_review(blank, Reason.GRADER, UNGRADED)
        return for_review(blank, Reason.WRITTEN, "A grader will mark this.")


def _is_reopened(stored: Stored, key: Key, row: Any) -> bool:
    held = stored.reopened.get(cell_key(*key)) if stored.reopened else None
    return held is not None and held.is_mark_in(row)


def _is_earlier(stored: Stored, key: Key, comment: str) -> bool:
    held = stored.earlier_comments.get(cell_key(*key))
    return held is not None and held.value == comment


def _blanks(layout: Layout, name: str, registered: Registered) -> tuple[CellResult, ...]:
    """A result for each cell of a student who handed in nothing. The gradebook has no order, so the source gives it."""
    blanks = []
    for title, notebook in registered.notebooks.items():
        order = {}
        with suppress(OSError, InputError):
            cells = read_notebook(layout.folder("source", name) / f"{title}.ipynb")[0]
            order = {cell.grade_id: position for position, cell in enumerate(cells)}
        blanks += [
            CellResult(
                notebook=title,
                grade_id=grade_id,
                state=State.MISSING,
                score=0.0,
                max_score=notebook.graded[grade_id][1],
                diagnosis=Diagnosis("Nothing was handed in."),
            )
            for grade_id in sorted(notebook.graded, key=lambda grade_id: (order.get(grade_id, -1), grade_id))
        ]
    return tuple(blanks)


def _scored(cell: CellResult, score: float) -> CellResult:
    """The cell with a score that came from elsewhere."""
    if score == cell.score and cell.message:
        return cell
    state = State.PASSED if score >= cell.max_score else State.PARTIAL if score > 0 else State.FAILED
    if state is State.PASSED or cell.state is State.REVIEW:
        cell = replace(cell, diagnosis=Diagnosis())
    return replace(cell, state=state, score=score, review_reason=None)
