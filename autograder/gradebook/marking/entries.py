"""Writes what people entered for a question: into nbgrader's grades and comments, and into our records."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql
from msgspec.structs import replace

from autograder.gradebook import database as db
from autograder.gradebook.marking.standings import Standing
from autograder.gradebook.records import Entered, StoredResult, cell_key
from autograder.gradebook.registered import Registered

Entry = tuple[Standing, Entered]  # An answer as it stands, and what is to be entered for it.


def write_entries(connection: sql.Connection, registered: Registered, entries: Sequence[Entry]) -> None:
    """Store the entries, which are all for one question."""
    if not entries:
        return
    question = entries[0][0].question
    grades = [row for standing, entered in entries for row in _grades(standing, entered)]
    connection.execute(sql.update(db.grade).where(db.grade.c.id == sql.bindparam("key")), grades)
    if cell := registered.notebooks[question.notebook].commented.get(question.id):
        columns = db.comment.c
        update = sql.update(db.comment).where(columns.cell_id == cell, columns.notebook_id == sql.bindparam("key"))
        comments = [{"key": one.rows[0].notebook_id, "manual_comment": new.comment or None} for one, new in entries]
        connection.execute(update, comments)
    _write_records(connection, entries)
    for standing, entered in entries:
        if (entered.reopened, entered.earlier_comment) != (standing.entered.reopened, standing.entered.earlier_comment):
            _write_what_is_earlier(connection, standing, entered)


def _grades(standing: Standing, entered: Entered) -> list[dict[str, Any]]:
    rows = []
    for grade_id, row in zip(standing.question.scored, standing.rows, strict=True):
        score = entered.scores.get(grade_id)
        needs_person = grade_id in entered.reopened or (score is None and row.auto_score is None)
        rows.append({"key": row.id, "manual_score": score, "needs_manual_grade": needs_person})
    return rows


def _write_records(connection: sql.Connection, entries: Sequence[Entry]) -> None:
    question = entries[0][0].question
    keys = [{"id": one.submission, "notebook": question.notebook, "question": question.id} for one, _ in entries]
    has_same_key = (column == sql.bindparam(column.name) for column in db.stored_mark.primary_key)
    connection.execute(sql.delete(db.stored_mark).where(*has_same_key), keys)
    rows = [key | db.content_of(new.record) for key, (_, new) in zip(keys, entries, strict=True) if new.record]
    if rows:
        connection.execute(sql.insert(db.stored_mark), rows)


def _write_what_is_earlier(connection: sql.Connection, standing: Standing, entered: Entered) -> None:
    """Note in the submission's result which of this question's marks and comments were given to earlier work."""
    row = connection.execute(sql.select(db.stored_result).where(db.stored_result.c.id == standing.submission)).first()
    if row is None:
        return
    stored: StoredResult = db.decode(row, StoredResult)
    question = standing.question
    own = {cell_key(question.notebook, grade_id) for grade_id in question.scored}
    reopened = {key: mark for key, mark in stored.reopened.items() if key not in own}
    reopened |= {cell_key(question.notebook, grade_id): mark for grade_id, mark in entered.reopened.items()}
    comments = {key: comment for key, comment in stored.earlier_comments.items() if key != question.key}
    if entered.earlier_comment:
        comments[question.key] = entered.earlier_comment
    stored = replace(stored, reopened=reopened, earlier_comments=comments)
    db.replace_row(connection, db.stored_result, db.encode(row.id, row.fingerprint, stored))
