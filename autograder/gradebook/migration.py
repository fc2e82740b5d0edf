"""Brings an assignment's results from format 1 to the present one. It changes none of nbgrader's tables."""

from contextlib import suppress
from itertools import islice

import sqlalchemy as sql

from autograder.course.files import support_files
from autograder.course.notebook import read_notebook
from autograder.course.setting_types import GradebookSettings
from autograder.disk.contents import ContentReader
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook import format_1
from autograder.gradebook.records import EarlierComment, ReopenedMark, StoredNotebook, StoredResult, cell_key
from autograder.gradebook.registered import Registered, digests_of_tests, read_registered
from autograder.gradebook.rows import AssignmentRows
from autograder.grading import fingerprints

ROWS_AT_ONCE = 200


def migrate(gradebook: GradebookSettings, name: str) -> None:
    """Store the assignment's results in the present format. Call it before the tests change: format 1 lacks them.

    Each row names its own format, so a run that is stopped halfway is finished by the next.
    """
    columns, waiting = db.stored_result.c, iter(converted(gradebook, name).items())
    update = sql.update(db.stored_result).where(columns.id == sql.bindparam("key"), columns.format == 1)
    while some := list(islice(waiting, ROWS_AT_ONCE)):
        # With no fingerprint, the next `grade` runs the work again, as it does after any upgrade.
        rows = [db.encode(key, "", result) | {"key": key} for key, result in some]
        with db.transaction(gradebook, write=True) as connection:
            connection.execute(update, rows)


def converted(gradebook: GradebookSettings, name: str) -> dict[str, StoredResult]:
    """The assignment's results of format 1 in their present form, by the id of their submission."""
    results, submission = db.stored_result.c, db.submission.c
    with db.transaction(gradebook) as connection:
        if not db.has_table(connection, db.stored_result):
            return {}
        old = sql.select(results.id).where(results.format == 1, results.id == submission.id)
        old = old.where(submission.assignment_id == db.assignment.c.id, db.assignment.c.name == name)
        if not connection.execute(old.limit(1)).first():
            return {}
        registered = read_registered(connection, name)
        rows, tests = AssignmentRows(connection, registered), digests_of_tests(connection, registered)
    materials = _released_materials(gradebook, name)
    return {
        row.id: _convert(db.decode(row, format_1.OldResult), student, rows, registered, tests, materials)
        for student, row in rows.results.items()
        if row.format == 1
    }


def _convert(
    old: format_1.OldResult,
    student: str,
    rows: AssignmentRows,
    registered: Registered,
    tests: dict[str, str],
    materials: str,
) -> StoredResult:
    """One student's result. It is taken to have been graded with the present tests, unless its points differ."""
    reopened = {
        key: old.reopened[row.id]
        for key, row in rows.grades[student].items()
        if row.id in old.reopened and ReopenedMark(old.reopened[row.id]).is_still_in(row)
    }
    notebooks = {}
    for name, notebook in registered.notebooks.items():
        cells = [cell for cell in old.cells if cell.notebook == name and cell.grade_id in notebook.graded]
        has_same_points = all(cell.max_score == notebook.graded[cell.grade_id].points for cell in cells if cell.score)
        if cells or not notebook.graded:
            path = format_1.path_of(name, old)
            notebooks[name] = StoredNotebook(path=path, tests=tests[name] if has_same_points else "")
    comments = rows.comments[student]
    return StoredResult(
        work=old.work,
        receipt=old.receipt,
        materials=materials,
        notebooks=notebooks,
        cells=[format_1.cell_result(cell) for cell in old.cells],
        notes=old.notes,
        empty=old.empty,
        reopened={cell_key(*key): ReopenedMark(mark) for key, mark in reopened.items()},
        earlier_comments={cell_key(*key): EarlierComment(comments[key]) for key in reopened if key in comments},
    )


def _released_materials(gradebook: GradebookSettings, name: str) -> str:
    """A digest of the materials as they were last built. The source stands in for what the release lacks."""
    release = gradebook.layout.folder("release", name)
    files = support_files(gradebook.layout, name)
    reader = ContentReader()
    files |= {path: reader.read(release / path) for path in files if (release / path).is_file()}
    cells = {}
    for path in gradebook.layout.notebooks(name):
        with suppress(InputError):
            cells[path.stem] = read_notebook(release / path.name if (release / path.name).is_file() else path)[0]
    return fingerprints.of_materials(files, cells)
