"""The term's calendar: each student's due times and slip days, and so what is late and what that costs.

Nothing here is stored. It all follows from the settings, extensions.csv, the due dates and the times of hand-ins.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql
from msgspec import Struct

from autograder.course.lateness import AttemptRecord, Deadline, Lateness, counting_position
from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.gradebook.extensions import read_own_due_times
from autograder.intake.timestamp import time_in_folder


class _WorkFacts(Struct, frozen=True):
    """The fields of a `StoredResult` that bear on slip days."""

    empty: bool = False
    has_unclear_time: bool = False


def _facts_of_doubtful_work(connection: sql.Connection, query: sql.Select[Any]) -> dict[tuple[str, str], _WorkFacts]:
    """The facts of each submission in the query that is not known to be on time, by assignment and student."""
    if not db.has_table(connection, db.stored_result):
        return {}
    time, stored = db.submission.c.timestamp, db.stored_result.c
    query = query.add_columns(stored.format, stored.content).where(stored.id == db.submission.c.id)
    rows = connection.execute(query.where(sql.or_(time.is_(None), time > db.assignment.c.duedate)))
    return {(row.name, row.student_id): db.decode(row, _WorkFacts) for row in rows}


class TermCalendar:
    """The due times and hand-in times of all assignments, for some students or for all, read once."""

    def __init__(self, gradebook: GradebookSettings, students: Collection[str] | None = None) -> None:
        self._gradebook, self.rules = gradebook, gradebook.late_rule.term
        submission = db.submission.c
        query = sql.select(db.assignment.c.name, submission.student_id, submission.timestamp, submission.extension)
        query = query.where(submission.assignment_id == db.assignment.c.id)
        if students is not None:
            query = query.where(submission.student_id.in_(list(students)))
        with db.transaction(gradebook) as connection:
            is_set_up = db.has_table(connection, db.submission)
            assignments = connection.execute(sql.select(db.assignment)).all() if is_set_up else []
            with_notebooks = set(connection.scalars(sql.select(db.notebook.c.assignment_id))) if is_set_up else set()
            rows = connection.execute(query).all() if is_set_up else []
            self._facts = _facts_of_doubtful_work(connection, query) if is_set_up and self.rules.slip_days else {}
        self._due: dict[str, datetime | None] = {row.name: row.duedate for row in assignments}
        self._built = [row.name for row in assignments if row.id in with_notebooks]
        self._times = {(row.name, row.student_id): row.timestamp for row in rows}
        self._extra_time: dict[tuple[str, str], timedelta] = {(row.name, row.student_id): row.extension for row in rows}
        self._own_due_times, self.warnings = read_own_due_times(gradebook, self._due)

    @property
    def built(self) -> list[str]:
        """The assignments that have been built, in the order of their due dates. Those with none come last, by name."""
        return sorted(self._built, key=lambda name: (self._due[name] or datetime.max, name))

    def due_time(self, name: str, student: str) -> datetime | None:
        """When an assignment is due for one student. An extension never brings that forward."""
        usual = self._due.get(name)
        by_nbgrader = usual and usual + (self._extra_time.get((name, student)) or timedelta())
        return max(filter(None, (by_nbgrader, self._own_due_times.get((name, student)))), default=None)

    def deadline(self, name: str, student: str) -> Deadline | None:
        """One student's deadline for an assignment, or None if it has no due time."""
        names = self._due if self.rules.slip_days else [name]
        return next((deadline for other, deadline in self._deadlines(student, names) if other == name), None)

    def lateness(self, name: str, student: str) -> Lateness | None:
        """How late a student's work is, or None if the assignment has no due time."""
        deadline = self.deadline(name, student)
        return deadline.lateness(self._time_of(name, student)) if deadline else None

    def slip_days_left(self, student: str) -> int:
        """The slip days that a student has not spent on any assignment."""
        left = self.rules.slip_days
        for name, deadline in self._deadlines(student, self._due if left else []):
            left = self._left_after(name, student, deadline)
        return left

    def penalty(self, name: str, notebook: str, student: str, score: float, lateness: Lateness | None) -> float | None:
        """What lateness costs a notebook with this score, or None if nothing. A course's plug-in may be slow."""
        if lateness is None or not lateness.overdue:
            return None
        if not self._gradebook.late_rule.is_nbgraders:
            return round(lateness.share * score, 9) if lateness.share else None
        from autograder.stock.penalties import late_penalty  # Takes seconds, so only if someone is late.

        return late_penalty(self._gradebook, name, notebook, student, score, lateness.overdue.total_seconds())

    def counting_attempt(self, name: str, student: str, attempts: Sequence[AttemptRecord]) -> int | None:
        """The position of the attempt that counts now, or None if the attempts must be graded to tell."""
        deadline = self.deadline(name, student)

        def after_penalty(scores: dict[str, float], time: datetime | None) -> float:
            lateness = deadline.lateness(time) if deadline else None
            penalties = (self.penalty(name, book, student, points, lateness) for book, points in scores.items())
            return round(sum(scores.values()) - sum(filter(None, penalties)), 6)

        return counting_position(self.rules.attempt, attempts, deadline, after_penalty)

    def _deadlines(self, student: str, names: Collection[str]) -> Iterator[tuple[str, Deadline]]:
        """A student's deadlines in the order of their own due times, which is that in which slip days are spent."""
        left, is_unsettled = self.rules.slip_days, False
        for due, name in sorted((due, name) for name in names if (due := self.due_time(name, student))):
            deadline = Deadline(
                rules=self.rules, due=due, is_extended=due != self._due[name], slip_days=left, is_unsettled=is_unsettled
            )
            yield name, deadline
            if left:
                left = self._left_after(name, student, deadline)
                is_unsettled = is_unsettled or self._facts.get((name, student), _WorkFacts()).has_unclear_time

    def _left_after(self, name: str, student: str, deadline: Deadline) -> int:
        """The slip days that an assignment leaves. An empty folder spends none, and a new hand-in spends at once."""
        time = None if self._facts.get((name, student), _WorkFacts()).empty else self._time_of(name, student)
        if self.rules.attempt == "latest":
            folder = self._gradebook.layout.folder("submitted", name, student)
            newest = time_in_folder(folder, self._gradebook.clock)
            time = newest if newest and newest != self._time_of(name, student) else time
        return deadline.lateness(time).slip_days_left

    def _time_of(self, name: str, student: str) -> datetime | None:
        """When the graded work was handed in. Work that is not graded yet has its time in its folder."""
        if (name, student) not in self._times:
            folder = self._gradebook.layout.folder("submitted", name, student)
            self._times[name, student] = time_in_folder(folder, self._gradebook.clock)
        time: datetime | None = self._times[name, student]
        return time
