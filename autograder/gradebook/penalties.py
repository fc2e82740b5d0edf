"""Stores in nbgrader's gradebook the late penalties that the term's calendar gives."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sql

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.gradebook.calendar import TermCalendar
from autograder.gradebook.registered import Registered, read_registered

Penalties = dict[str, float | None]  # By the id of a submitted notebook.


def refresh_penalties(
    gradebook: GradebookSettings,
    name: str,
    students: Collection[str] | None = None,
    calendar: TermCalendar | None = None,
) -> None:
    """Work out the penalties again, for these students or for all.

    The formgrader changes a mark without updating the penalty. That could forgive late work or make a score negative.
    The course's plug-in may be slow or open the gradebook itself, so it runs between two transactions.

    A course with no rule loses the penalties that we charged. One that nbgrader charged stays unless it is waived,
    because its rule may have come from the command line.
    """
    rule = gradebook.late_rule
    with db.transaction(gradebook) as connection:
        charged = _read_charged(connection, name)
        if not (rule.has_penalty or rule.is_waived or charged):
            return
        registered = read_registered(connection, name)
        rows = connection.execute(_notebooks(registered, students)).all()
    stored: Penalties = {row.id: row.late_submission_penalty for row in rows}
    if rule.has_penalty:
        calendar = calendar or TermCalendar(gradebook, students)
        titles = {notebook.id: title for title, notebook in registered.notebooks.items()}
        lateness = {student: calendar.lateness(name, student) for student in {row.student_id for row in rows}}
        wanted = {
            row.id: calendar.penalty(name, titles[row.notebook_id], row.student_id, row.score, lateness[row.student_id])
            for row in rows
        }
    else:
        wanted = {key: None for key, penalty in stored.items() if rule.is_waived or charged.get(key) == penalty}
    changes = {key: penalty for key, penalty in wanted.items() if not penalty == stored[key] == charged.get(key)}
    if changes:
        _store(gradebook, name, registered, changes)


def _store(gradebook: GradebookSettings, name: str, registered: Registered, changes: Penalties) -> None:
    with db.transaction(gradebook, write=True) as connection:
        rows = [{"key": key, "late_submission_penalty": penalty} for key, penalty in changes.items()]
        connection.execute(sql.update(db.submitted).where(db.submitted.c.id == sql.bindparam("key")), rows)
        charged = {
            key: penalty for key, penalty in (_read_charged(connection, name) | changes).items() if penalty is not None
        }
        db.stored_penalties.create(connection, checkfirst=True)
        db.replace_row(connection, db.stored_penalties, db.encode(registered.id, "", charged))


def _read_charged(connection: sql.Connection, name: str) -> Penalties:
    """The penalties that we last stored for an assignment."""
    if not db.has_table(connection, db.stored_penalties):
        return {}
    is_its_own = db.stored_penalties.c.id == db.assignment.c.id, db.assignment.c.name == name
    row = connection.execute(sql.select(db.stored_penalties).where(*is_its_own)).first()
    return db.decode(row, Penalties) if row else {}


def _notebooks(registered: Registered, students: Collection[str] | None) -> sql.Select[Any]:
    """A query for the students' submitted notebooks, each with its penalty and its score as nbgrader adds that up."""
    submitted, submission, grade = db.submitted.c, db.submission.c, db.grade.c
    earned = sql.func.coalesce(grade.manual_score, grade.auto_score, 0) + sql.func.coalesce(grade.extra_credit, 0)
    score = sql.select(sql.func.coalesce(sql.func.sum(earned), 0.0))
    score = score.where(grade.cell_id.in_(registered.graded_ids()), grade.notebook_id == submitted.id)
    query = sql.select(submitted.id, submitted.notebook_id, submitted.late_submission_penalty, submission.student_id)
    query = query.add_columns(score.scalar_subquery().label("score"))
    query = query.where(submission.assignment_id == registered.id, submitted.assignment_id == submission.id)
    query = query.where(submitted.notebook_id.in_([notebook.id for notebook in registered.notebooks.values()]))
    return query if students is None else query.where(submission.student_id.in_(list(students)))
