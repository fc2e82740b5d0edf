"""All of an assignment's rows, fetched at once. They are processed later, as a long read blocks the formgrader."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sql

from autograder.gradebook import database as db
from autograder.gradebook.registered import Registered

CellName = tuple[str, str]  # A notebook's name and a grade_id.


class AssignmentRows:
    """An assignment's late penalties, grades, comments and stored results, each by student."""

    def __init__(self, connection: sql.Connection, registered: Registered) -> None:
        self._connection, self._registered = connection, registered
        self._students = sql.select(db.submission.c.student_id).where(db.submission.c.assignment_id == registered.id)
        self._owners: dict[str, str] = {}  # The student of each submitted notebook, by its id.
        self.penalties: dict[str, float] = defaultdict(float)
        self._read_notebooks()
        self.graded_students = set(self._owners.values())
        self.grades = self._read_grades()
        self.comments = self._read_comments()
        self.results = self._read_results()

    def _read_notebooks(self) -> None:
        submitted = db.submitted.c
        query = self._students.where(submitted.assignment_id == db.submission.c.id)
        for row in self._connection.execute(query.add_columns(submitted.id, submitted.late_submission_penalty)):
            self._owners[row.id] = row.student_id
            self.penalties[row.student_id] += row.late_submission_penalty or 0.0

    def _read_grades(self) -> dict[str, dict[CellName, Any]]:
        notebooks = self._registered.notebooks.items()
        names = {cell.id: (name, grade_id) for name, book in notebooks for grade_id, cell in book.graded.items()}
        grades: dict[str, dict[CellName, Any]] = defaultdict(dict)
        for row in self._connection.execute(sql.select(db.grade).where(db.grade.c.cell_id.in_(names))):
            grades[self._owners.get(row.notebook_id, "")][names[row.cell_id]] = row
        return grades

    def _read_comments(self) -> dict[str, dict[CellName, str]]:
        notebooks = self._registered.notebooks.items()
        names = {cell: (name, grade_id) for name, book in notebooks for grade_id, cell in book.commented.items()}
        comments: dict[str, dict[CellName, str]] = defaultdict(dict)
        query = sql.select(db.comment).where(db.comment.c.cell_id.in_(names), db.comment.c.manual_comment != "")
        for row in self._connection.execute(query):
            comments[self._owners.get(row.notebook_id, "")][names[row.cell_id]] = row.manual_comment
        return comments

    def _read_results(self) -> dict[str, Any]:
        if not db.has_table(self._connection, db.stored_result):
            return {}
        query = self._students.add_columns(db.stored_result).where(db.stored_result.c.id == db.submission.c.id)
        return {row.student_id: row for row in self._connection.execute(query)}
