"""An assignment's rows, fetched in one go. Even a reader holds up the formgrader, so they are worked on afterwards."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sql

from autograder.gradebook import database as db
from autograder.gradebook.registered import Registered

Key = tuple[str, str]  # A notebook's name and a grade_id.


class Rows:
    """An assignment's penalties, grades, comments and results, each by student."""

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
        self.comments: dict[str, dict[Key, str]] = defaultdict(dict)
        said = sql.select(db.comment).where(db.comment.c.cell_id.in_(keys), db.comment.c.manual_comment != "")
        for row in connection.execute(said):
            self.comments[students.get(row.notebook_id, "")][keys[row.cell_id]] = row.manual_comment
        self.results: dict[str, Any] = {}
        if sql.inspect(connection).has_table(db.stored_result.name):
            found = connection.execute(ours.add_columns(db.stored_result).where(db.stored_result.c.id == submission.id))
            self.results = {row.student_id: row for row in found}
