"""All of an assignment's rows, fetched at once. They are processed later, as a long read blocks the formgrader."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sql

from autograder.gradebook import database as db
from autograder.gradebook.registered import Registered

CellName = tuple[str, str]  # A notebook's name and a grade_id.


class AssignmentRows:
    """The late penalties, grades, comments and records of the registered cells, each by student.

    With `students`, only their rows are fetched.
    """

    def __init__(
        self, connection: sql.Connection, registered: Registered, students: Collection[str] | None = None
    ) -> None:
        self._connection, self._registered, self._is_for_all = connection, registered, students is None
        self._students = sql.select(db.submission.c.student_id).where(db.submission.c.assignment_id == registered.id)
        if students is not None:
            self._students = self._students.where(db.submission.c.student_id.in_(list(students)))
        self._owners: dict[str, str] = {}  # The student of each submitted notebook, by its id.
        self.submissions: dict[str, str] = {}  # The id of each student's submission.
        self.penalties: dict[str, float] = defaultdict(float)
        self._read_notebooks()
        self.graded_students = set(self._owners.values())
        self.grades = self._read_grades()
        self.comments = self._read_comments()
        self.results = {row.student_id: row for row in self._our_rows(db.stored_result)}
        self.marks = self._read_marks()

    def _read_notebooks(self) -> None:
        submitted, notebooks = db.submitted.c, [notebook.id for notebook in self._registered.notebooks.values()]
        query = self._students.where(
            submitted.notebook_id.in_(notebooks), submitted.assignment_id == db.submission.c.id
        )
        query = query.add_columns(submitted.id, submitted.assignment_id, submitted.late_submission_penalty)
        for row in self._connection.execute(query):
            self._owners[row.id] = row.student_id
            self.submissions[row.student_id] = row.assignment_id
            self.penalties[row.student_id] += row.late_submission_penalty or 0.0

    def _read_grades(self) -> dict[str, dict[CellName, Any]]:
        notebooks = self._registered.notebooks.items()
        names = {cell.id: (name, grade_id) for name, book in notebooks for grade_id, cell in book.graded.items()}
        grades: dict[str, dict[CellName, Any]] = defaultdict(dict)
        for row in self._connection.execute(self._of_cells(db.grade, names)):
            grades[self._owners.get(row.notebook_id, "")][names[row.cell_id]] = row
        return grades

    def _read_comments(self) -> dict[str, dict[CellName, str]]:
        notebooks = self._registered.notebooks.items()
        names = {cell: (name, grade_id) for name, book in notebooks for grade_id, cell in book.commented.items()}
        comments: dict[str, dict[CellName, str]] = defaultdict(dict)
        query = self._of_cells(db.comment, names).where(db.comment.c.manual_comment != "")
        for row in self._connection.execute(query):
            comments[self._owners.get(row.notebook_id, "")][names[row.cell_id]] = row.manual_comment
        return comments

    def _read_marks(self) -> dict[str, dict[CellName, Any]]:
        """Our records of marks, by notebook and question."""
        marks: dict[str, dict[CellName, Any]] = defaultdict(dict)
        for row in self._our_rows(db.stored_mark):
            marks[row.student_id][row.notebook, row.question] = row
        return marks

    def _of_cells(self, table: sql.TableClause, cells: Collection[str]) -> sql.Select[Any]:
        query = sql.select(table).where(table.c.cell_id.in_(cells))
        return query if self._is_for_all else query.where(table.c.notebook_id.in_(self._owners))

    def _our_rows(self, table: sql.Table) -> Iterable[sql.Row[Any]]:
        """The rows of one of our tables whose ids are those of submissions."""
        if not db.has_table(self._connection, table):
            return ()
        return self._connection.execute(self._students.add_columns(table).where(table.c.id == db.submission.c.id))
