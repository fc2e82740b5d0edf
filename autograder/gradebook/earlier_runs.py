"""What the gradebook remembers of earlier runs of `grade`, so that the next one can skip what has not changed."""

import math
from typing import NamedTuple

import sqlalchemy as sql
from msgspec import Struct, field

from autograder.course.lateness import AttemptChoice
from autograder.course.setting_types import GradebookSettings
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.grading.baselines import ReferenceRun


class LastGrading(NamedTuple):
    """What a student's stored grades were made from."""

    fingerprint: str  # A digest of their work, the tests and the settings.
    environment: str  # See `StoredResult.environment`.
    attempt: AttemptChoice

    def is_current(self, fingerprint: str, environment: str) -> bool:
        """Whether grading again, with this fingerprint and in this environment, would give the same grades."""
        return self.fingerprint == fingerprint and self.environment in ("", environment)


class _CellScore(Struct):
    """The one field of a stored `CellResult` that is needed here."""

    score: float | None


class _BriefResult(Struct):
    """The fields of a `StoredResult` that are needed here. Skipping the others makes a rerun quick."""

    environment: str = ""
    attempt: AttemptChoice = field(default_factory=AttemptChoice)
    cells: list[_CellScore] = []


def read_last_gradings(gradebook: GradebookSettings, name: str) -> dict[str, LastGrading]:
    """The last grading of each student whose stored grades could still be current.

    That leaves out results with no fingerprint, and those whose scores nbgrader or a build has changed since.
    """
    grade, submitted, submission = db.grade.c, db.submitted.c, db.submission.c
    of_assignment = submission.assignment_id == _id_of(name)
    totals = sql.select(submission.id, sql.func.sum(grade.auto_score), sql.func.count(grade.auto_score))
    totals = totals.where(of_assignment, submitted.assignment_id == submission.id, grade.notebook_id == submitted.id)
    results = sql.select(submission.student_id, db.stored_result)
    results = results.where(of_assignment, submission.id == db.stored_result.c.id, db.stored_result.c.fingerprint != "")
    with db.transaction(gradebook) as connection:
        scores = {
            key: (total or 0.0, count) for key, total, count in connection.execute(totals.group_by(submission.id))
        }
        rows = connection.execute(results).all()
    gradings = {}
    for row in rows:
        brief = db.decode(row, _BriefResult)
        if row.id in scores and _adds_up_to(brief, *scores[row.id]):
            gradings[row.student_id] = LastGrading(row.fingerprint, brief.environment, brief.attempt)
    return gradings


def _adds_up_to(brief: _BriefResult, total: float, count: int) -> bool:
    scores = [cell.score for cell in brief.cells if cell.score is not None]
    return len(scores) == count and math.isclose(math.fsum(scores), total, abs_tol=1e-6)


def read_reference_run(gradebook: GradebookSettings, name: str, fingerprint: str) -> ReferenceRun | None:
    """The stored run of the reference solution, if it has this fingerprint. A damaged one counts as absent."""
    stored = db.stored_reference.c
    query = sql.select(db.stored_reference)
    query = query.where(stored.id == _id_of(name), stored.fingerprint == fingerprint, stored.format == db.FORMAT)
    with db.transaction(gradebook) as connection:
        row = connection.execute(query).first()
    try:
        return db.decode(row, ReferenceRun) if row else None
    except InputError:
        return None


def store_reference_run(gradebook: GradebookSettings, name: str, fingerprint: str, run: ReferenceRun) -> None:
    """Keep this run of the reference solution for the next `grade`."""
    with db.transaction(gradebook, write=True) as connection:
        assignment_id = connection.execute(sql.select(_id_of(name))).scalar_one()
        db.replace_row(connection, db.stored_reference, db.encode(assignment_id, fingerprint, run))


def _id_of(name: str) -> sql.ScalarSelect[str]:
    return sql.select(db.assignment.c.id).where(db.assignment.c.name == name).scalar_subquery()
