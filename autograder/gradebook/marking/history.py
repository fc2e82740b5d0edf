"""The record of every change that graders made, and each question's rubric as those changes have left it."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from msgspec import Struct, field

from autograder.course.marks import Rubric
from autograder.gradebook import database as db
from autograder.gradebook.records import StoredChange


class Author(Struct, frozen=True):
    """Who makes a change, and when."""

    grader: str
    change: str  # An id that their browser chose, so that a request that is sent twice counts once.
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


class PastChange(Struct, frozen=True):
    """One entry of the history."""

    number: int  # It rises with each change.
    id: str
    question: str
    grader: str
    content: StoredChange
    undoes: str | None  # The id of the change that it took back.
    undone_by: str  # The grader who took it back, if one has.


class ChangeLog:
    """The changes to one assignment, within a transaction that is already open."""

    def __init__(self, connection: sql.Connection, assignment_id: str) -> None:
        self._connection, self._assignment = connection, assignment_id
        changes, later = db.stored_change, db.stored_change.alias()
        self._undone_by = sql.select(later.c.grader).where(later.c.undoes == changes.c.id).scalar_subquery()
        query = sql.select(changes, self._undone_by.label("undone_by")).where(changes.c.assignment_id == assignment_id)
        self._newest_first = query.order_by(changes.c.number.desc())

    def add(self, author: Author, question: str, content: StoredChange, undoes: str | None = None) -> None:
        """Record a change."""
        row = {"id": author.change, "assignment_id": self._assignment, "question": question, "grader": author.grader}
        self._connection.execute(sql.insert(db.stored_change), row | {"undoes": undoes} | db.content_of(content))

    def find(self, change: str) -> PastChange | None:
        """The change with this id."""
        return next(iter(self._read(self._newest_first.where(db.stored_change.c.id == change), 1)), None)

    def last_of(self, grader: str) -> PastChange | None:
        """A grader's latest change that still stands. Taking a change back does not count as one."""
        columns = db.stored_change.c
        query = self._newest_first.where(columns.grader == grader, columns.undoes.is_(None), self._undone_by.is_(None))
        return next(iter(self._read(query, 1)), None)

    def latest(self, most: int, *, before: int | None = None) -> list[PastChange]:
        """The latest changes, newest first. With `before`, those that came before the change of that number."""
        query = self._newest_first if before is None else self._newest_first.where(db.stored_change.c.number < before)
        return self._read(query, most)

    def rubrics(self) -> dict[str, Rubric]:
        """The rubric of each question on which marking has begun."""
        query = sql.select(db.stored_rubric).where(db.stored_rubric.c.assignment_id == self._assignment)
        return {row.question: db.decode(row, Rubric) for row in self._connection.execute(query)}

    def store_rubric(self, question: str, rubric: Rubric) -> None:
        """Store a question's rubric in the place of any that it had."""
        key = {"assignment_id": self._assignment, "question": question}
        self._connection.execute(sql.delete(db.stored_rubric).filter_by(**key))
        self._connection.execute(sql.insert(db.stored_rubric), key | db.content_of(rubric))

    def _read(self, query: sql.Select[Any], most: int) -> list[PastChange]:
        return [
            PastChange(
                row.number,
                row.id,
                row.question,
                row.grader,
                db.decode(row, StoredChange),
                row.undoes,
                row.undone_by or "",
            )
            for row in self._connection.execute(query.limit(most))
        ]
