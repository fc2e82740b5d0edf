"""Works out late penalties from the present due date, extensions and marks, and stores them."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.gradebook.registered import Registered, read_registered


def refresh_penalties(gradebook: GradebookSettings, name: str, students: list[str] | None = None) -> None:
    """Work out the penalties again, for these students or for all.

    The formgrader changes a mark without updating the penalty. That could forgive late work or make a score negative.
    The course's plug-in may be slow or open the gradebook itself, so it runs between two transactions.
    """
    if not gradebook.late_rule.has_penalty:
        return
    with db.transaction(gradebook) as connection:
        registered = read_registered(connection, name)
        rows = connection.execute(_notebooks(registered, students)).all()
        scores: dict[str, float] = dict(connection.execute(_scores(registered)).all())
    names = {notebook.id: title for title, notebook in registered.notebooks.items()}
    changes = []
    for row in rows:
        penalty, seconds_late = None, _seconds_late(row, registered.duedate)
        if seconds_late > 0 and row.notebook_id in names:
            from autograder.stock.penalties import late_penalty  # Takes seconds, so only if someone is late.

            score = scores.get(row.id) or 0.0
            penalty = late_penalty(gradebook, name, names[row.notebook_id], row.student_id, score, seconds_late)
        if penalty != row.late_submission_penalty:
            changes.append({"key": row.id, "late_submission_penalty": penalty})
    if changes:
        with db.transaction(gradebook, write=True) as connection:
            connection.execute(sql.update(db.submitted).where(db.submitted.c.id == sql.bindparam("key")), changes)


def _seconds_late(row: Any, due: datetime | None) -> float:
    """How long after the due date and the student's extension the work came. Negative if it came early.

    Zero if the due date or the work's time is unknown.
    """
    if due is None or row.timestamp is None:
        return 0.0
    lateness: timedelta = row.timestamp - due - (row.extension or timedelta())
    return lateness.total_seconds()


def _notebooks(registered: Registered, students: list[str] | None) -> sql.Executable:
    """A query for the students' submitted notebooks, each with its penalty, time and extension."""
    submitted, submission = db.submitted.c, db.submission.c
    query = sql.select(submitted.id, submitted.notebook_id, submitted.late_submission_penalty)
    query = query.add_columns(submission.student_id, submission.timestamp, submission.extension)
    query = query.where(submission.assignment_id == registered.id, submitted.assignment_id == submission.id)
    return query if students is None else query.where(submission.student_id.in_(students))


def _scores(registered: Registered) -> sql.Executable:
    """A query for each submitted notebook's score, as nbgrader adds it up."""
    grade = db.grade.c
    earned = sql.func.coalesce(grade.manual_score, grade.auto_score, 0) + sql.func.coalesce(grade.extra_credit, 0)
    query = sql.select(grade.notebook_id, sql.func.sum(earned)).where(grade.cell_id.in_(registered.graded_ids()))
    return query.group_by(grade.notebook_id)
