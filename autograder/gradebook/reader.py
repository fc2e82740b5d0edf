"""Reads each student's result as it stands: our verdicts, overridden by the marks that people have given."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from autograder.course.layout import Layout
from autograder.course.notebook import read_notebook
from autograder.course.results import CellResult, Reason, State, StudentResult, for_marking, for_review
from autograder.course.setting_types import GradebookSettings
from autograder.diagnosis import Diagnosis
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook import migration
from autograder.gradebook.records import StoredResult, cell_key
from autograder.gradebook.registered import Registered, digests_of_tests, read_build, read_registered
from autograder.gradebook.rows import AssignmentRows, CellName
from autograder.gradebook.students import Person, enrolled_in
from autograder.grading.messages import AWAITS, NOT_HANDED_IN
from autograder.intake.receipt import receipt_of
from autograder.words import is_text

UNGRADED = "This has not been graded yet."
OUT_OF_DATE = "This grade is out of date: the tests have changed since."
UNCLEAR_TIME = "The time of this submission is unclear, so a grader will decide whether it was late."
_NO_RECORD = StoredResult(work="", receipt="")  # Of work that nbgrader graded.


class _ScoredCells(NamedTuple):
    """The cells of one submission, with their manual marks."""

    cells: tuple[CellResult, ...]
    extra_credit: float
    points: float  # With extra credit, and before any late penalty.
    out_of_date: bool  # Some test has changed since it was run, and no mark stands in for it.


def read_results(gradebook: GradebookSettings, name: str) -> list[StudentResult]:
    """The result of everyone who is enrolled or has handed something in, in the order of their ids."""
    reader = _ResultReader(gradebook, name)
    handed_in = set(filter(is_text, gradebook.layout.students("submitted", name))) - gradebook.layout.excluded_students
    everyone = sorted(reader.enrolled.keys() | handed_in)
    return [reader.result(student, has_folder=student in handed_in) for student in everyone]


class _ResultReader:
    """Reads one assignment's rows in one transaction, and then makes a result for one student at a time."""

    def __init__(self, gradebook: GradebookSettings, name: str) -> None:
        self._layout, self._name = gradebook.layout, name
        self._converted = migration.converted(gradebook, name)
        with db.transaction(gradebook) as connection:
            self._registered = read_registered(connection, name)
            self._rows = AssignmentRows(connection, self._registered)
            self._tests = digests_of_tests(connection, self._registered)
            self._materials = read_build(connection, self._registered.id).materials
            self.enrolled = {person.id: person for person in enrolled_in(connection)}
        self._blanks = _blanks(gradebook.layout, name, self._registered)
        self._time_matters = gradebook.late_rule.has_penalty and self._registered.duedate is not None

    def result(self, student: str, *, has_folder: bool) -> StudentResult:
        """One student's result. It can be asked for only once, since their rows are dropped to save memory."""
        missing, stored = self._as_missing(student), self._take_stored(student)
        was_graded = student in self._rows.graded_students
        if has_folder and (not was_graded or self._has_handed_in_again(student, stored)):
            detail = f"Handed in since the last run. Run `autograder grade {self._name}`."
            ungraded = (for_review(blank, Reason.SUBMISSION, UNGRADED, detail) for blank in self._blanks)
            cells = tuple(map(self._released_if_worthless, ungraded))
            return replace(missing, status="review", score=0.0, cells=cells, notes=(UNGRADED,), out_of_date=True)
        return self._as_graded(missing, stored) if was_graded else missing

    def _as_missing(self, student: str) -> StudentResult:
        """The student's result if they had handed in nothing. Every other result starts from this one."""
        details = asdict(self.enrolled.get(student, Person(student)))
        return StudentResult(
            student=details.pop("id"),
            status="missing",
            score=None,
            max_score=math.fsum(blank.max_score for blank in self._blanks),
            cells=self._blanks,
            **details,
        )

    def _take_stored(self, student: str) -> StoredResult:
        row = self._rows.results.pop(student, None)
        if row is None:
            return _NO_RECORD
        stored: StoredResult = self._converted[row.id] if row.format == 1 else db.decode(row, StoredResult)
        return stored

    def _has_handed_in_again(self, student: str, stored: StoredResult) -> bool:
        folder = self._layout.folder("submitted", self._name, student)
        return stored is not _NO_RECORD and stored.receipt != receipt_of(folder)

    def _as_graded(self, missing: StudentResult, stored: StoredResult) -> StudentResult:
        """The result of a student whose latest work is graded."""
        grades = self._rows.grades.pop(missing.student, {})
        scored = self._score_cells(stored, grades)
        has_marks = any(row.manual_score is not None for row in grades.values())
        if stored.empty and not scored.points and not has_marks:
            return replace(missing, notes=stored.notes)
        is_open = any(cell.state is State.REVIEW for cell in scored.cells)
        penalty = self._rows.penalties[missing.student]
        if is_open:  # The penalty may have been worked out on points that do not count for now.
            penalty = min(penalty, max(scored.points, 0.0))
        comments = self._rows.comments[missing.student]
        earlier = {key: text for key, text in comments.items() if _is_earlier(stored, key, text)}
        awaits_time = stored.has_unclear_time and self._time_matters
        notes = (UNCLEAR_TIME, *stored.notes) if awaits_time else stored.notes
        return replace(
            missing,
            status="review" if is_open or awaits_time else "graded",
            score=round(scored.points - penalty, 9),
            late_penalty=penalty,
            extra_credit=scored.extra_credit,
            notes=(OUT_OF_DATE, *notes) if scored.out_of_date else notes,
            out_of_date=scored.out_of_date,
            awaits_time=awaits_time,
            cells=scored.cells,
            paths={name: notebook.path for name, notebook in stored.notebooks.items()},
            not_run=_why_not_run(stored),
            comments={key: text for key, text in comments.items() if key not in earlier},
            earlier_comments=earlier,
        )

    def _score_cells(self, stored: StoredResult, grades: dict[CellName, Any]) -> _ScoredCells:
        """Each cell's result. A manual mark comes before the automatic score, unless new work has reopened it."""
        verdicts = {(cell.notebook, cell.grade_id): cell for cell in stored.cells}
        changed_notebooks = self._notebooks_with_new_tests(stored)
        cells, out_of_date = [], False
        for blank in self._blanks:
            key = blank.notebook, blank.grade_id
            row, verdict = grades.get(key), verdicts.get(key)
            is_stale = blank.notebook in changed_notebooks and self._rests_on_tests(blank, verdict)
            cell = self._stale(blank) if is_stale else self._automatic(blank, verdict, row)
            cell = self._released_if_worthless(cell)
            if row and _is_reopened(stored, key, row) and not self._is_worthless(blank, row):
                cells.append(_reopened(cell, row))
                continue
            if row and row.manual_score is not None:
                cell = replace(_with_score(cell, row.manual_score), set_by_grader=True, auto_score=cell.score)
            elif is_stale and not self._is_worthless(blank):
                out_of_date = True
            if row and row.extra_credit:
                cell = replace(cell, extra_credit=row.extra_credit)
            cells.append(cell)
        extra_credit = [cell.extra_credit for cell in cells if cell.extra_credit]
        points = math.fsum([*(cell.score or 0.0 for cell in cells), *extra_credit])
        return _ScoredCells(tuple(cells), round(math.fsum(extra_credit), 9), points, out_of_date)

    def _is_worthless(self, cell: CellResult, row: Any = None) -> bool:
        """Whether the cell is a test worth nothing, on which no grader has entered points in this row of grades."""
        if cell.max_score or not self._is_test(cell):
            return False
        return row is None or not (row.manual_score or row.extra_credit)

    def _released_if_worthless(self, cell: CellResult) -> CellResult:
        """The result, taken out of review if it is of a test worth nothing. No decision could change the grade."""
        if cell.state is not State.REVIEW or not self._is_worthless(cell):
            return cell
        why = Diagnosis(cell.diagnosis.summary.removesuffix(AWAITS).rstrip())
        return replace(cell, state=State.MISSING, score=0.0, review_reason=None, diagnosis=why, no_verdict=True)

    def _notebooks_with_new_tests(self, stored: StoredResult) -> set[str]:
        """The notebooks whose tests or support files have changed since this work was graded."""
        if self._materials and stored.materials != self._materials:
            return set(stored.notebooks)
        return {name for name, notebook in stored.notebooks.items() if notebook.tests != self._tests.get(name)}

    def _is_test(self, cell: CellResult) -> bool:
        return cell.grade_id not in self._registered.notebooks[cell.notebook].commented

    def _rests_on_tests(self, blank: CellResult, verdict: CellResult | None) -> bool:
        """Whether other tests could change this cell's result: it is a test, in a notebook that was handed in."""
        return self._is_test(blank) and (verdict is None or verdict.state is not State.MISSING)

    def _stale(self, blank: CellResult) -> CellResult:
        detail = f"The tests have changed since the last run. Run `autograder grade {self._name}`."
        return for_review(blank, Reason.GRADER, OUT_OF_DATE, detail)

    def _automatic(self, blank: CellResult, verdict: CellResult | None, row: Any) -> CellResult:
        """A cell's result before any manual mark: our verdict, so long as the gradebook still has its score."""
        score = row.auto_score if row else None
        if verdict and verdict.score == score:
            return verdict if verdict.max_score == blank.max_score else replace(verdict, max_score=blank.max_score)
        if score is not None:  # nbgrader has graded it since.
            return _with_score(replace(blank, diagnosis=Diagnosis()), score)
        if self._is_test(blank):
            return for_review(blank, Reason.GRADER, UNGRADED)
        return for_marking(blank)


def _why_not_run(stored: StoredResult) -> dict[str, str]:
    """For each notebook that was absent or could not be used, what its student was told."""
    why = {cell.notebook: cell.message for cell in stored.cells if cell.not_run or cell.message == NOT_HANDED_IN}
    # Older records lack the flag. There such a notebook has no file or no bases, and one note explains all its cells.
    for name in (name for name, notebook in stored.notebooks.items() if not notebook.path or not notebook.bases):
        messages = {cell.message for cell in stored.cells if cell.notebook == name}
        if len(messages) == 1 and messages.issubset(stored.notes):
            why[name] = messages.pop()
    return why


def _is_reopened(stored: StoredResult, key: CellName, row: Any) -> bool:
    mark = stored.reopened.get(cell_key(*key)) if stored.reopened else None
    return mark is not None and mark.is_still_in(row)


def _reopened(cell: CellResult, row: Any) -> CellResult:
    """The result of a cell whose mark or extra credit was given to earlier work."""
    mark = "the extra credit" if row.manual_score is None else f"the mark of {row.manual_score:g}"
    detail = f"The work is new, and {mark} was given to an earlier submission."
    message = "A grader will look at the new submission."
    return for_review(replace(cell, no_verdict=False), Reason.SUBMISSION, message, detail)


def _is_earlier(stored: StoredResult, key: CellName, comment: str) -> bool:
    earlier = stored.earlier_comments.get(cell_key(*key))
    return earlier is not None and earlier.value == comment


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
                max_score=notebook.graded[grade_id].points,
                diagnosis=Diagnosis("Nothing was handed in."),
            )
            for grade_id in sorted(notebook.graded, key=lambda grade_id: (order.get(grade_id, -1), grade_id))
        ]
    return tuple(blanks)


def _with_score(cell: CellResult, score: float) -> CellResult:
    """The result with a score that a person or nbgrader gave. Its diagnosis stays only where it explains a loss."""
    if score == cell.score and cell.message:
        return cell
    if score >= cell.max_score:
        state = State.PASSED
    else:
        state = State.PARTIAL if score > 0 else State.FAILED
    if state is State.PASSED or cell.state is State.REVIEW:
        cell = replace(cell, diagnosis=Diagnosis())
    return replace(cell, state=state, score=score, review_reason=None, no_verdict=False)
