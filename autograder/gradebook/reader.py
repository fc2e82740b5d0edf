"""Reads each student's result as it stands: our verdicts, overridden by the marks that people have given."""

import math
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from autograder.course.layout import Layout
from autograder.course.marks import ScoredCell
from autograder.course.notebook import read_notebook
from autograder.course.results import CellResult, Reason, State, StudentResult, for_review
from autograder.course.setting_types import GradebookSettings
from autograder.diagnosis import Diagnosis
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook import migration
from autograder.gradebook.automatic import NO_RECORD, OUT_OF_DATE, UNGRADED, AutomaticResults, blank_result, with_score
from autograder.gradebook.calendar import TermCalendar
from autograder.gradebook.records import StoredMark, StoredResult
from autograder.gradebook.registered import Registered, read_registered
from autograder.gradebook.rows import AssignmentRows, CellName
from autograder.gradebook.students import Person, enrolled_in
from autograder.grading.messages import AWAITS, NOT_HANDED_IN
from autograder.intake.receipt import is_from_another_hand_in, receipt_of
from autograder.words import is_text

OUTDATED_MARK = "The tests or the points have changed since a grader marked this, so they will look again."
UNSETTLED_SLIP_DAYS = "This uses slip days, and the time of an earlier assignment must be settled first."
UNCLEAR_TIME = "The time of this submission is unclear, so a grader will decide whether it was late."


class _ScoredCells(NamedTuple):
    """The cells of one submission, with their manual marks."""

    cells: tuple[CellResult, ...]
    extra_credit: float
    points: float  # With extra credit, and before any late penalty.
    out_of_date: bool  # Some test has changed since it was run, and no mark stands in for it.


def read_results(
    gradebook: GradebookSettings, name: str, calendar: TermCalendar | None = None, *, others: Collection[str] = ()
) -> list[StudentResult]:
    """The result of everyone who is enrolled, has handed something in or is among the `others`, by id."""
    reader = _ResultReader(gradebook, name, calendar or TermCalendar(gradebook))
    handed_in = handed_in_by(gradebook.layout, name)
    everyone = sorted(handed_in.union(reader.enrolled, others))
    return [reader.result(student, has_folder=student in handed_in) for student in everyone]


def handed_in_by(layout: Layout, name: str) -> set[str]:
    """The students who have a folder for this assignment under submitted/, and can be graded."""
    return set(filter(is_text, layout.students("submitted", name))) - layout.excluded_students


class _ResultReader:
    """Reads one assignment's rows in one transaction, and then makes a result for one student at a time."""

    def __init__(self, gradebook: GradebookSettings, name: str, calendar: TermCalendar) -> None:
        self._layout, self._name, self._calendar, self._rule = gradebook.layout, name, calendar, gradebook.late_rule
        self._converted = migration.converted(gradebook, name)
        with db.transaction(gradebook) as connection:
            self._registered = read_registered(connection, name)
            self._rows = AssignmentRows(connection, self._registered)
            self._automatic = AutomaticResults(connection, self._registered, name)
            self.enrolled = {person.id: person for person in enrolled_in(connection)}
        self._blanks = _blanks(gradebook.layout, name, self._registered)

    def result(self, student: str, *, has_folder: bool) -> StudentResult:
        """One student's result. It can be asked for only once, since their rows are dropped to save memory."""
        missing, stored = self._as_missing(student), self._take_stored(student)
        was_graded = student in self._rows.graded_students
        is_new = has_folder and (not was_graded or self._has_handed_in_again(student, stored))
        if is_new or (has_folder and self._may_count_another_attempt(student, stored)):
            cause = "Handed in since the last run." if is_new else "Another attempt may count now."
            detail = f"{cause} Run `autograder grade {self._name}`."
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
            lateness=self._calendar.lateness(self._name, student),
            slip_days_left=self._calendar.slip_days_left(student),
            **details,
        )

    def _take_stored(self, student: str) -> StoredResult:
        row = self._rows.results.pop(student, None)
        if row is None:
            return NO_RECORD
        stored: StoredResult = self._converted[row.id] if row.format == 1 else db.decode(row, StoredResult)
        return stored

    def _has_handed_in_again(self, student: str, stored: StoredResult) -> bool:
        folder = self._layout.folder("submitted", self._name, student)
        if stored is NO_RECORD:  # nbgrader's own grading stores no receipt.
            return is_from_another_hand_in(self._layout.folder("autograded", self._name, student), folder)
        return stored.receipt != receipt_of(folder)

    def _may_count_another_attempt(self, student: str, stored: StoredResult) -> bool:
        """Whether the rules or the due times have changed so that the graded attempt may not be the one that counts."""
        choice = stored.attempt
        if not choice.attempts:  # Under "latest", the others were never looked for.
            return stored is not NO_RECORD and choice.rule == "latest" != self._rule.term.attempt
        return self._calendar.counting_attempt(self._name, student, choice.attempts) != choice.position

    def _awaits_time(self, result: StudentResult, stored: StoredResult) -> bool:
        """Whether a person must write down when the work came, since that decides its penalty or whether it counts."""
        if not stored.has_unclear_time or result.lateness is None:
            return False
        choice = stored.attempt
        is_choice_unsure = bool(choice.attempts) and not choice.attempts[choice.position].is_flagged_late
        return self._rule.has_penalty or (choice.rule == "latest_on_time" and is_choice_unsure)

    def _as_graded(self, missing: StudentResult, stored: StoredResult) -> StudentResult:
        """The result of a student whose latest work is graded."""
        grades = self._rows.grades.pop(missing.student, {})
        records: dict[CellName, StoredMark] = {
            key: db.decode(row, StoredMark) for key, row in self._rows.marks.pop(missing.student, {}).items()
        }
        describing = dict(_describing(records, stored, grades))
        outdated = {
            key: one for key, one in describing.items() if one.is_outdated(self._cells_now(key[0], one, grades))
        }
        doubted = {(notebook, cell) for (notebook, _), one in outdated.items() for cell in one.scores or one.grade_ids}
        scored = self._score_cells(stored, grades, doubted)
        has_marks = any(row.manual_score is not None for row in grades.values())
        if stored.empty and not scored.points and not has_marks:
            return replace(missing, notes=stored.notes)
        is_open = any(cell.state is State.REVIEW for cell in scored.cells)
        penalty = self._rows.penalties[missing.student]
        if is_open:  # The penalty may have been worked out on points that do not count for now.
            share = missing.lateness.share if missing.lateness and missing.lateness.share else 1.0
            penalty = min(penalty, round(share * max(scored.points, 0.0), 9))
        comments = self._rows.comments[missing.student]
        earlier = {key: text for key, text in comments.items() if stored.earlier_comment(*key, text)}
        for key, record in records.items():
            if record.holds_comment and record.mark.comment:
                is_current = record.is_about(stored.bases_of(key[0], record.bases))
                (comments if is_current else earlier)[key] = record.mark.comment
        awaits_time = self._awaits_time(missing, stored)
        notes = (UNCLEAR_TIME, *stored.notes) if awaits_time else stored.notes
        awaits_slip_days = bool(missing.lateness and missing.lateness.is_unsettled)
        if awaits_slip_days:
            notes = (UNSETTLED_SLIP_DAYS, *notes)
        return replace(
            missing,
            status="review" if is_open or awaits_time or awaits_slip_days else "graded",
            score=round(scored.points - penalty, 9),
            late_penalty=penalty,
            extra_credit=scored.extra_credit,
            notes=(OUT_OF_DATE, *notes) if scored.out_of_date else notes,
            out_of_date=scored.out_of_date,
            awaits_time=awaits_time,
            attempt=stored.attempt,
            cells=scored.cells,
            paths={name: notebook.path for name, notebook in stored.notebooks.items()},
            not_run=_why_not_run(stored),
            comments={key: text for key, text in comments.items() if key not in earlier},
            earlier_comments=earlier,
            rubrics={key: one.applied for key, one in describing.items() if one.applied.items and key not in outdated},
        )

    def _score_cells(
        self, stored: StoredResult, grades: dict[CellName, Any], doubted: Container[CellName]
    ) -> _ScoredCells:
        """Each cell's result. A manual mark comes before the automatic score, unless it is reopened or `doubted`."""
        cells, out_of_date = [], False
        for automatic, is_stale in self._automatic.of(self._blanks, stored, grades):
            key = automatic.notebook, automatic.grade_id
            row, cell = grades.get(key), self._released_if_worthless(automatic)
            if row and stored.reopened_mark(*key, row) and not self._is_worthless(cell, row):
                cells.append(_reopened(cell, row))
                continue
            if key in doubted:
                cells.append(for_review(cell, Reason.GRADER, OUTDATED_MARK))
                continue
            if row and row.manual_score is not None:
                cell = replace(with_score(cell, row.manual_score), set_by_grader=True, auto_score=cell.score)
            elif is_stale and not self._is_worthless(cell):
                out_of_date = True
            if row and row.extra_credit:
                cell = replace(cell, extra_credit=row.extra_credit)
            cells.append(cell)
        extra_credit = [cell.extra_credit for cell in cells if cell.extra_credit]
        points = math.fsum([*(cell.score or 0.0 for cell in cells), *extra_credit])
        return _ScoredCells(tuple(cells), round(math.fsum(extra_credit), 9), points, out_of_date)

    def _cells_now(self, notebook: str, record: StoredMark, grades: dict[CellName, Any]) -> list[ScoredCell]:
        """The cells of a recorded mark that still exist, with their present automatic scores and points."""
        rows = {cell.grade_id: row for cell in record.cells if (row := grades.get((notebook, cell.grade_id)))}
        graded = self._registered.notebooks[notebook].graded if rows else {}
        return [ScoredCell(grade_id, row.auto_score, graded[grade_id].points) for grade_id, row in rows.items()]

    def _is_worthless(self, cell: CellResult, row: Any = None) -> bool:
        """Whether the cell is a test worth nothing, on which no grader has entered points in this row of grades."""
        if cell.max_score or not self._automatic.is_test(cell):
            return False
        return row is None or not (row.manual_score or row.extra_credit)

    def _released_if_worthless(self, cell: CellResult) -> CellResult:
        """The result, taken out of review if it is of a test worth nothing. No decision could change the grade."""
        if cell.state is not State.REVIEW or not self._is_worthless(cell):
            return cell
        why = Diagnosis(cell.diagnosis.summary.removesuffix(AWAITS).rstrip())
        return replace(cell, state=State.MISSING, score=0.0, review_reason=None, diagnosis=why, no_verdict=True)


def _describing(
    records: dict[CellName, StoredMark], stored: StoredResult, grades: dict[CellName, Any]
) -> Iterator[tuple[CellName, StoredMark]]:
    """Those of our records of marks that still describe the manual scores in the gradebook."""
    for key, record in records.items():
        rows = {cell.grade_id: row for cell in record.cells if (row := grades.get((key[0], cell.grade_id)))}
        manual = {grade_id: row.manual_score for grade_id, row in rows.items() if row.manual_score is not None}
        is_reopened = any(stored.reopened_mark(key[0], grade_id, row) for grade_id, row in rows.items())
        if not is_reopened and record.describes(manual, stored.bases_of(key[0], record.bases)):
            yield key, record


def _why_not_run(stored: StoredResult) -> dict[str, str]:
    """For each notebook that was absent or could not be used, what its student was told."""
    why = {cell.notebook: cell.message for cell in stored.cells if cell.not_run or cell.message == NOT_HANDED_IN}
    # Older records lack the flag. There such a notebook has no file or no bases, and one note explains all its cells.
    for name in (name for name, notebook in stored.notebooks.items() if not notebook.path or not notebook.bases):
        messages = {cell.message for cell in stored.cells if cell.notebook == name}
        if len(messages) == 1 and messages.issubset(stored.notes):
            why[name] = messages.pop()
    return why


def _reopened(cell: CellResult, row: Any) -> CellResult:
    """The result of a cell whose mark or extra credit was given to earlier work."""
    mark = "the extra credit" if row.manual_score is None else f"the mark of {row.manual_score:g}"
    detail = f"The work is new, and {mark} was given to an earlier submission."
    message = "A grader will look at the new submission."
    return for_review(replace(cell, no_verdict=False), Reason.SUBMISSION, message, detail)


def _blanks(layout: Layout, name: str, registered: Registered) -> tuple[CellResult, ...]:
    """A result for each cell of a student who handed in nothing. The gradebook has no order, so the source gives it."""
    blanks = []
    for title, notebook in registered.notebooks.items():
        order = {}
        with suppress(OSError, InputError):
            cells = read_notebook(layout.folder("source", name) / f"{title}.ipynb")[0]
            order = {cell.grade_id: position for position, cell in enumerate(cells)}
        blanks += [
            blank_result(title, grade_id, notebook.graded[grade_id].points)
            for grade_id in sorted(notebook.graded, key=lambda grade_id: (order.get(grade_id, -1), grade_id))
        ]
    return tuple(blanks)
