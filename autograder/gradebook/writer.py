"""Writes grades into nbgrader's tables, many students to a transaction. Only `full-credit` ever moves a manual mark."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from msgspec import Struct, field
from msgspec.structs import replace

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.gradebook.marks import MarkedWork, MarkReview, NeededCopies, is_same_hand_in
from autograder.gradebook.records import StoredResult
from autograder.gradebook.registered import Registered, digests_of_tests, read_build, read_registered
from autograder.gradebook.rows import CellName

# In the order of their foreign keys.
_TABLES = (db.student, db.submission, db.submitted, db.grade, db.comment, db.stored_result)


class NewGrades(Struct, frozen=True, kw_only=True):
    """One graded submission, ready for the gradebook."""

    student: str
    fingerprint: str  # See `earlier_runs.LastGrading`. Empty if the next run should grade the work again.
    timestamp: datetime | None
    result: StoredResult
    marked_work: MarkedWork = field(default_factory=MarkedWork)
    unanswered: frozenset[CellName] = frozenset()


def prepare_for_grades(gradebook: GradebookSettings, name: str, materials: str) -> dict[str, str]:
    """Add our tables if they are missing, and record the materials that the coming grades are made with.

    Returns a digest of each notebook's tests, which is stored with those grades.
    """
    with db.transaction(gradebook, write=True) as connection:
        db.our_tables.create_all(connection)
        registered = read_registered(connection, name)
        build = read_build(connection, registered.id)
        if build.materials != materials:
            row = db.encode(registered.id, "", replace(build, materials=materials))
            db.replace_row(connection, db.stored_build, row)
        _release_worthless_tests(connection, registered)
        return digests_of_tests(connection, registered)


def _worthless_tests(registered: Registered) -> set[str]:
    """The ids of the tests that are worth nothing."""
    return {
        cell.id
        for notebook in registered.notebooks.values()
        for grade_id, cell in notebook.graded.items()
        if not cell.points and grade_id not in notebook.commented
    }


def _release_worthless_tests(connection: sql.Connection, registered: Registered) -> None:
    """Stop the formgrader asking for marks on tests worth nothing, also in work that will not be graded again."""
    if tests := _worthless_tests(registered):
        grade = db.grade.c
        has_no_points = (sql.func.coalesce(column, 0) == 0 for column in (grade.manual_score, grade.extra_credit))
        update = sql.update(db.grade).where(grade.cell_id.in_(tests), grade.needs_manual_grade, *has_no_points)
        connection.execute(update.values(needs_manual_grade=False))


def write_grades(gradebook: GradebookSettings, name: str, submissions: Sequence[NewGrades]) -> dict[str, NeededCopies]:
    """Store these submissions in one transaction. Their late penalties are a step of their own: see `penalties`.

    Returns the marked work to keep, for each student who has or had a reopened mark.
    """
    needed = {}
    with db.transaction(gradebook, write=True) as connection:
        registered = read_registered(connection, name)
        existing = _ExistingRows(connection, registered, [new.student for new in submissions])
        pending = _PendingRows()
        for new in submissions:
            writer = _SubmissionWriter(new, registered, existing, pending)
            writer.put()
            if copies := writer.review.needed_copies:
                needed[new.student] = copies
        pending.write(connection)
        _release_worthless_tests(connection, registered)
    return needed


class _ExistingRows:
    """The rows that the gradebook already has for some students."""

    def __init__(self, connection: sql.Connection, registered: Registered, students: list[str]) -> None:
        def rows(table: sql.TableClause, **allowed: list[str]) -> Iterable[sql.Row[Any]]:
            if not all(allowed.values()):
                return ()
            conditions = (table.c[column].in_(values) for column, values in allowed.items())
            return connection.execute(sql.select(table).where(*conditions))

        # nbgrader's indexes start with the assignment, the notebook or the cell, so each query names those too.
        notebook_ids = [notebook.id for notebook in registered.notebooks.values()]
        comment_ids = [cell for notebook in registered.notebooks.values() for cell in notebook.commented.values()]
        self.students = {row.id: row for row in rows(db.student, id=students)}
        submissions = rows(db.submission, assignment_id=[registered.id], student_id=students)
        self.submissions = {row.student_id: row for row in submissions}
        submission_ids = [row.id for row in self.submissions.values()]
        self.results = {row.id: row for row in rows(db.stored_result, id=submission_ids)}
        notebooks = rows(db.submitted, notebook_id=notebook_ids, assignment_id=submission_ids)
        self.notebooks = {(row.assignment_id, row.notebook_id): row for row in notebooks}
        submitted_ids = [row.id for row in self.notebooks.values()]
        grades = rows(db.grade, notebook_id=submitted_ids, cell_id=registered.graded_ids())
        self.grades = {(row.notebook_id, row.cell_id): row for row in grades}
        comments = rows(db.comment, notebook_id=submitted_ids, cell_id=comment_ids)
        self.comments = {(row.notebook_id, row.cell_id): row for row in comments}


class _PendingRows:
    """Rows that are yet to be written, collected so that each table takes one INSERT and one UPDATE."""

    def __init__(self) -> None:
        self._inserts: dict[sql.TableClause, list[dict[str, Any]]] = defaultdict(list)
        self._updates: dict[sql.TableClause, list[dict[str, Any]]] = defaultdict(list)

    def put(self, table: sql.TableClause, old: Any, only_if_new: dict[str, Any], **values: Any) -> str:
        """Update the row `old` with `values`, or add a row if `old` is None. Returns the row's id."""
        if old is None:
            row = {"id": uuid4().hex, **only_if_new, **values}
            self._inserts[table].append(row)
            return str(row["id"])
        if values:
            self._updates[table].append({"key": old.id, **values})
        return str(old.id)

    def write(self, connection: sql.Connection) -> None:
        """Send all the rows to the database."""
        for table in _TABLES:
            if rows := self._inserts[table]:
                connection.execute(sql.insert(table), rows)
            if rows := self._updates[table]:
                connection.execute(sql.update(table).where(table.c.id == sql.bindparam("key")), rows)


class _SubmissionWriter:
    """Works out the rows of one submission, from its new grades and from what the gradebook has."""

    def __init__(self, new: NewGrades, registered: Registered, existing: _ExistingRows, pending: _PendingRows) -> None:
        self._new, self._registered, self._existing, self._pending = new, registered, existing, pending
        self._old_submission = existing.submissions.get(new.student)
        self._old_time = self._old_submission.timestamp if self._old_submission else None
        self._old_row = existing.results.get(self._old_submission.id) if self._old_submission else None
        self._old_result: StoredResult | None = db.decode(self._old_row, StoredResult) if self._old_row else None
        self._scores = {(cell.notebook, cell.grade_id): cell.score for cell in new.result.cells}
        self.review = MarkReview(self._old_result, new.result, new.marked_work, is_new_work=self._is_new_work())

    def put(self) -> None:
        """Add all of the submission's rows to the pending ones."""
        new, pending = self._new, self._pending
        pending.put(db.student, self._existing.students.get(new.student), {"id": new.student})
        keys: dict[str, Any] = {"assignment_id": self._registered.id, "student_id": new.student}
        # As in nbgrader, work with no time of its own leaves the recorded one, unless that is another attempt's.
        time = new.timestamp or (None if new.result.attempt.attempts else self._old_time)
        submission_id = pending.put(db.submission, self._old_submission, keys, timestamp=time)
        for name, notebook in self._registered.notebooks.items():
            keys = {"assignment_id": submission_id, "notebook_id": notebook.id, "flagged": False}
            old = self._existing.notebooks.get((submission_id, notebook.id))
            submitted_id = pending.put(db.submitted, old, keys)
            self._put_grades(name, submitted_id)
            self._put_comments(name, submitted_id)
        self._put_result(submission_id)

    def _put_grades(self, notebook: str, submitted_id: str) -> None:
        for grade_id, cell in self._registered.notebooks[notebook].graded.items():
            score = self._scores.get((notebook, grade_id))
            old = self._existing.grades.get((submitted_id, cell.id))
            mark = old.manual_score if old else None
            if old and (moved := self.review.moved_by_full_credit(notebook, grade_id, old, score)):
                self._pending.put(db.grade, old, {}, auto_score=score, **moved._asdict())
                continue
            needs_person = score is None and mark is None
            if mark is not None or (old is not None and old.extra_credit):
                needs_person |= self.review.reopens_mark(notebook, grade_id, old, score)
            keys = {"notebook_id": submitted_id, "cell_id": cell.id}
            self._pending.put(db.grade, old, keys, auto_score=score, manual_score=mark, needs_manual_grade=needs_person)

    def _put_comments(self, notebook: str, submitted_id: str) -> None:
        for grade_id, cell_id in self._registered.notebooks[notebook].commented.items():
            old = self._existing.comments.get((submitted_id, cell_id))
            if old and old.manual_comment:
                self.review.note_comment(notebook, grade_id, old.manual_comment)
            automatic = "No response." if (notebook, grade_id) in self._new.unanswered else None
            self._pending.put(
                db.comment, old, {"notebook_id": submitted_id, "cell_id": cell_id}, auto_comment=automatic
            )

    def _put_result(self, submission_id: str) -> None:
        result = replace(
            self._new.result,
            reopened=self.review.reopened,
            earlier_comments=self.review.earlier_comments,
            removed=self.review.removed,
            set_aside=self.review.set_aside,
            has_unclear_time=self._new.result.has_unclear_time and not self._recorded_time_is_its_own(),
        )
        values = db.encode(submission_id, self._new.fingerprint, result)
        self._pending.put(db.stored_result, self._old_row, {"id": values.pop("id")}, **values)

    def _is_new_work(self) -> bool:
        new = self._new
        if self._old_result:
            return self._old_result.work != new.result.work
        return not is_same_hand_in(new.marked_work, new.result.receipt, self._old_time, new.timestamp)

    def _recorded_time_is_its_own(self) -> bool:
        """Whether the time in the gradebook is known to belong to this hand-in.

        It is if we read it from this hand-in in an earlier run, or if nbgrader charged this hand-in a late penalty.
        """
        if not self._old_submission or not self._old_time or self._new.result.attempt.attempts:
            return False
        receipt = self._new.result.receipt
        if self._old_result:
            return self._old_result.receipt == receipt and not self._old_result.has_unclear_time
        notebooks = (row for row in self._existing.notebooks.values() if row.assignment_id == self._old_submission.id)
        return self._new.marked_work.receipt == receipt and any(row.late_submission_penalty for row in notebooks)
