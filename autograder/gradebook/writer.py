"""Writes grades into nbgrader's tables, many students to a transaction. It never touches a manual mark."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from msgspec import Struct, field
from msgspec.structs import replace

from autograder.course.setting_types import GradebookSettings
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.marks import Comparison, Shown, is_same_hand_in
from autograder.gradebook.migration import migrate
from autograder.gradebook.records import Stored
from autograder.gradebook.registered import Registered, digests_of_tests, read_build, read_registered
from autograder.grading.baselines import ReferenceRun


class Entry(Struct, frozen=True, kw_only=True):
    """One graded submission, ready for the gradebook."""

    student: str
    fingerprint: str
    timestamp: datetime | None
    stored: Stored
    shown: Shown = field(default_factory=Shown)
    unanswered: frozenset[tuple[str, str]] = frozenset()  # By notebook and grade_id.


class Changes:
    """Rows to write, gathered so that each table takes one statement."""

    def __init__(self, connection: sql.Connection) -> None:
        self._connection = connection
        self._rows: dict[tuple[Any, bool], list[dict[str, Any]]] = defaultdict(list)

    def put(self, table: sql.TableClause, old: Any, fixed: dict[str, Any], **values: Any) -> str:
        """Update the row `old` with `values`, or add one that has `fixed` as well. Returns its id."""
        if old is None:
            self._rows[table, True].append(row := {"id": uuid4().hex, **fixed, **values})
            return str(row["id"])
        if values:
            self._rows[table, False].append({"key": old.id, **values})
        return str(old.id)

    def write(self) -> None:
        for table in (db.student, db.submission, db.submitted, db.grade, db.comment, db.stored_result):
            if rows := self._rows.get((table, True)):
                self._connection.execute(sql.insert(table), rows)
            if rows := self._rows.get((table, False)):
                self._connection.execute(sql.update(table).where(table.c.id == sql.bindparam("key")), rows)


class Writer:
    """Adds our tables to the gradebook, and notes the materials that this run grades with."""

    def __init__(self, gradebook: GradebookSettings, name: str, materials: str) -> None:
        self._gradebook, self._name = gradebook, name
        migrate(gradebook, name)
        with db.transaction(gradebook, write=True) as connection:
            db.ours.create_all(connection)
            registered = read_registered(connection, name)
            self._id, self.tests = registered.id, digests_of_tests(connection, registered)
            if (build := read_build(connection, self._id)).materials != materials:
                row = db.encode(self._id, "", replace(build, materials=materials))
                db.replace_row(connection, db.stored_build, row)

    def fingerprints(self) -> dict[str, str]:
        """The fingerprint of each student whose scores are still the ones that we wrote."""
        results, grade, submitted, submission = db.stored_result.c, db.grade.c, db.submitted.c, db.submission.c
        student = submission.student_id, results.fingerprint
        query = sql.select(*student, sql.func.sum(grade.auto_score), sql.func.count(grade.auto_score))
        query = query.where(submission.assignment_id == self._id, submission.id == results.id)
        query = query.where(submitted.assignment_id == submission.id, grade.notebook_id == submitted.id)
        with db.transaction(self._gradebook) as connection:
            rows = connection.execute(query.group_by(*student)).all()
        return {
            name: stored.partition(" ")[0]
            for name, stored, total, scored in rows
            if stored.endswith(_tally(total or 0.0, scored))
        }

    def kept_reference(self, fingerprint: str) -> ReferenceRun | None:
        """The reference's run, if it still holds. It is only a cache, so one that cannot be read is made again."""
        kept = db.stored_reference.c
        query = sql.select(db.stored_reference).where(kept.id == self._id, kept.fingerprint == fingerprint)
        with db.transaction(self._gradebook) as connection:
            row = connection.execute(query.where(kept.format == db.FORMAT)).first()
        try:
            return db.decode(row, ReferenceRun) if row else None
        except InputError:
            return None

    def keep_reference(self, fingerprint: str, reference: ReferenceRun) -> None:
        row = db.encode(self._id, fingerprint, reference)
        with db.transaction(self._gradebook, write=True) as connection:
            db.replace_row(connection, db.stored_reference, row)

    def write(self, entries: list[Entry]) -> None:
        """Store these submissions in one transaction. `refresh_penalties` works out their penalties afterwards."""
        is_waived = self._gradebook.late_rule.is_waived
        with db.transaction(self._gradebook, write=True) as connection:
            registered, students = read_registered(connection, self._name), [entry.student for entry in entries]
            existing, changes = Existing(connection, registered, students), Changes(connection)
            for entry in entries:
                _put(entry, registered, existing, changes, is_waived=is_waived)
            changes.write()


class Existing:
    """What the gradebook has for these students. nbgrader's indexes start with the cell, so each query names them."""

    def __init__(self, connection: sql.Connection, registered: Registered, students: list[str]) -> None:
        def rows(table: sql.TableClause, **among: Iterable[str]) -> Iterable[sql.Row[Any]]:
            wanted = {name: list(values) for name, values in among.items()}
            conditions = (table.c[name].in_(values) for name, values in wanted.items())
            return connection.execute(sql.select(table).where(*conditions)) if all(wanted.values()) else ()

        notebooks = registered.notebooks.values()
        self.students = {row.id: row for row in rows(db.student, id=students)}
        found = rows(db.submission, assignment_id=[registered.id], student_id=students)
        self.submissions = {row.student_id: row for row in found}
        ids = [row.id for row in self.submissions.values()]
        self.results = {row.id: row for row in rows(db.stored_result, id=ids)}
        found = rows(db.submitted, notebook_id=(notebook.id for notebook in notebooks), assignment_id=ids)
        self.notebooks = {(row.assignment_id, row.notebook_id): row for row in found}
        ids = [row.id for row in self.notebooks.values()]
        found = rows(db.grade, notebook_id=ids, cell_id=registered.graded_ids())
        self.grades = {(row.notebook_id, row.cell_id): row for row in found}
        found = rows(db.comment, notebook_id=ids, cell_id=(i for n in notebooks for i in n.commented.values()))
        self.comments = {(row.notebook_id, row.cell_id): row for row in found}


def _tally(total: float, scored: int) -> str:
    """The scores in brief. It follows a fingerprint, so that those changed by nbgrader or a build are graded again."""
    return f" {total:.6f} {scored}"


def _put(entry: Entry, registered: Registered, existing: Existing, changes: Changes, *, is_waived: bool) -> None:
    """Add one submission's rows to `changes`."""
    changes.put(db.student, existing.students.get(entry.student), {"id": entry.student})
    old = existing.submissions.get(entry.student)
    fixed: dict[str, Any] = {"assignment_id": registered.id, "student_id": entry.student}
    # As in nbgrader, work with no time of its own leaves the recorded one.
    submission = changes.put(db.submission, old, fixed, timestamp=entry.timestamp or (old and old.timestamp))
    old_result = existing.results.get(submission)
    before = db.decode(old_result, Stored) if old_result else None
    comparison = _compare(entry, old, before)
    # Our own penalties go with the rule that made them. nbgrader may have had its rule from the command line.
    has_lost_rule = before and before.had_late_rule and not entry.stored.had_late_rule
    penalty = {"late_submission_penalty": None} if is_waived or has_lost_rule else {}
    scores = {(cell.notebook, cell.grade_id): cell.score for cell in entry.stored.cells}
    for name, notebook in registered.notebooks.items():
        fixed = {"assignment_id": submission, "notebook_id": notebook.id, "flagged": False}
        submitted = changes.put(db.submitted, existing.notebooks.get((submission, notebook.id)), fixed, **penalty)
        for grade_id, (cell, _) in notebook.graded.items():
            score, row = scores.get((name, grade_id)), existing.grades.get((submitted, cell))
            needs_person = score is None and (row is None or row.manual_score is None)
            if row and (row.manual_score is not None or row.extra_credit):
                needs_person |= comparison.check_mark(name, grade_id, row, score)
            fixed = {"notebook_id": submitted, "cell_id": cell}
            changes.put(db.grade, row, fixed, auto_score=score, needs_manual_grade=needs_person)
        for grade_id, cell in notebook.commented.items():
            row = existing.comments.get((submitted, cell))
            if row and row.manual_comment:
                comparison.check_comment(name, grade_id, row.manual_comment)
            said = "No response." if (name, grade_id) in entry.unanswered else None
            changes.put(db.comment, row, {"notebook_id": submitted, "cell_id": cell}, auto_comment=said)
    known = [score for score in scores.values() if score is not None]
    stored = replace(
        entry.stored,
        reopened=comparison.reopened,
        earlier_comments=comparison.earlier_comments,
        removed=comparison.removed,
    )
    if stored.has_unclear_time and _keeps_its_time(entry, old, before, existing):
        stored = replace(stored, has_unclear_time=False)
    values = db.encode(submission, entry.fingerprint + _tally(sum(known), len(known)), stored)
    changes.put(db.stored_result, old_result, {"id": values.pop("id")}, **values)


def _keeps_its_time(entry: Entry, submission: Any, before: Stored | None, existing: Existing) -> bool:
    """Whether the recorded time settles this hand-in: we read it before, or nbgrader has charged a penalty for it."""
    if not submission or not submission.timestamp:
        return False
    if before:
        return before.receipt == entry.stored.receipt and not before.has_unclear_time
    notebooks = (row for row in existing.notebooks.values() if row.assignment_id == submission.id)
    return entry.shown.receipt == entry.stored.receipt and any(row.late_submission_penalty for row in notebooks)


def _compare(entry: Entry, submission: Any, before: Stored | None) -> Comparison:
    if before:
        is_same = before.work == entry.stored.work
    else:
        recorded = submission.timestamp if submission else None
        is_same = is_same_hand_in(entry.shown, entry.stored.receipt, recorded, entry.timestamp)
    return Comparison(before, entry.stored, entry.shown, is_new_work=not is_same)
