"""Records an assignment's cells in nbgrader's gradebook, also after grading has begun.

nbgrader's own step refuses to add or remove a cell once there are submissions, and commits cell by cell. This works
on the same tables in one transaction. What a person entered for a cell that goes away is kept on the `shelf`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

import sqlalchemy as sql
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.orm import Session, configure_mappers

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.gradebook import shelf
from autograder.gradebook.registered import record_build
from autograder.stock import models
from autograder.stock.release import Notebook

# The tables that hold a row for each student, by the kind of cell.
_STUDENT_TABLES = {
    models.GradeCell: (db.grade,),
    models.SolutionCell: (db.comment,),
    models.TaskCell: (db.grade, db.comment),
}
# The columns of those tables that a person fills in.
_ENTERED_COLUMNS = {db.grade: ("manual_score", "extra_credit"), db.comment: ("manual_comment",)}


class BuiltAssignment(NamedTuple):
    """What a build hands to the gradebook for one assignment."""

    name: str
    notebooks: Mapping[str, Notebook]  # By name, with blank answers and whole tests.
    materials: str  # See `StoredBuild`.
    sources: dict[str, frozenset[str]]  # See `StoredBuild`.


class StudentCell(NamedTuple):
    """One cell of one student's submission."""

    notebook: str
    grade_id: str
    student: str


@dataclass
class Registration:
    """What registering an assignment meant for the work that was already graded."""

    submissions: int = 0
    changed: bool = False  # A cell or a support file is not as it was.
    shelved: set[StudentCell] = field(default_factory=set)
    restored: set[StudentCell] = field(default_factory=set)
    above_maximum: set[StudentCell] = field(default_factory=set)  # Their manual marks exceed the cell's new points.


def register(gradebook: GradebookSettings, assignments: Sequence[BuiltAssignment]) -> list[Registration]:
    """Make the gradebook match these assignments: all of them or none. It is created if there is none yet."""
    with _session(gradebook) as session:
        return [_Registrar(session, gradebook.course_id, built.name).register(built) for built in assignments]


def set_due_date(gradebook: GradebookSettings, name: str, due: datetime) -> None:
    """Give a registered assignment its due date, in UTC."""
    with db.transaction(gradebook, write=True) as connection:
        connection.execute(sql.update(db.assignment).where(db.assignment.c.name == name).values(duedate=due))


@contextmanager
def _session(gradebook: GradebookSettings) -> Iterator[Session]:
    """A transaction for nbgrader's classes, on a gradebook that has all of its tables and ours."""
    # These three are slow, so they come before the lock.
    configure_mappers()
    migrations = ScriptDirectory(models.ALEMBIC_DIR)
    migrations.get_heads()
    with db.transaction(gradebook, write=True, create=True) as connection, Session(connection) as session:
        if not db.has_table(connection, db.assignment):
            # nbgrader would start `alembic` by name for this, which fails outside an activated environment.
            MigrationContext.configure(connection).stamp(migrations, "head")
        models.Base.metadata.create_all(connection)
        db.our_tables.create_all(connection)
        yield session


class _Registrar:
    """Brings one assignment's rows into line with its notebooks.

    Students' rows are reached by plain SQL, because nbgrader's classes add up every score of each row that they load.
    """

    def __init__(self, session: Session, course_id: str, name: str) -> None:
        self._session = session
        self._assignment = self._find_or_add_assignment(course_id, name)
        submission = db.submission.c
        query = sql.select(submission.id, submission.student_id).where(submission.assignment_id == self._assignment.id)
        self._students = {row.id: row.student_id for row in session.execute(query)}  # By the id of their submission.
        self._outcome = Registration(submissions=len(self._students))

    def register(self, built: BuiltAssignment) -> Registration:
        """Add, change and remove notebooks and cells until the gradebook matches the build."""
        for notebook in list(self._assignment.notebooks):
            if notebook.name not in built.notebooks:
                self._remove_notebook(notebook)
        for name, content in built.notebooks.items():
            notebook = self._find_or_add_notebook(name)
            notebook.kernelspec = json.dumps(content["metadata"].get("kernelspec", {}))
            self._match_cells(notebook, content["cells"])
        self._session.flush()
        outcome = self._outcome
        outcome.changed |= record_build(self._session.connection(), built.name, built.materials, built.sources)
        # A cell that only changed its type had its marks shelved and restored at once, which is no news.
        only_retyped = outcome.shelved & outcome.restored
        outcome.shelved -= only_retyped
        outcome.restored -= only_retyped
        return outcome

    def _find_or_add_assignment(self, course_id: str, name: str) -> Any:
        assignment = self._session.query(models.AssignmentRow).filter_by(name=name).one_or_none()
        if assignment is None:
            course_id = course_id or "default_course"
            self._session.merge(models.CourseRow(id=course_id))
            assignment = models.AssignmentRow(name, course_id=course_id)
            self._session.add(assignment)
            self._session.flush()
        return assignment

    def _find_or_add_notebook(self, name: str) -> Any:
        for notebook in self._assignment.notebooks:
            if notebook.name == name:
                return notebook
        notebook = models.NotebookRow(name=name, assignment=self._assignment)
        self._session.add(notebook)
        self._session.flush()
        shared = {"notebook_id": notebook.id, "flagged": False}
        self._insert(db.submitted, [{"assignment_id": submission, **shared} for submission in self._students])
        return notebook

    def _remove_notebook(self, notebook: Any) -> None:
        self._match_cells(notebook, [])
        self._session.execute(sql.delete(db.submitted).where(db.submitted.c.notebook_id == notebook.id))
        self._session.delete(notebook)

    def _match_cells(self, notebook: Any, cells: list[Any]) -> None:
        """Give a notebook's row exactly the rows that these cells need. A row is known by its class and grade_id."""
        wanted = {
            (kind, str(cell.metadata.nbgrader.grade_id)): values
            for cell in cells
            for kind, values in models.values_for(cell).items()
        }
        present = {(type(row), row.name): row for row in models.cell_rows_of(notebook)}
        for key in present.keys() - wanted.keys():
            self._remove_cell(notebook, present[key])
        self._session.flush()
        for (kind, grade_id), values in wanted.items():
            row = present.get((kind, grade_id))
            if row is None:
                row = kind(name=grade_id, notebook=notebook, **values)
                self._session.add(row)
                self._add_students_rows(notebook, row)
            elif any(getattr(row, column) != value for column, value in values.items()):
                for column, value in values.items():
                    setattr(row, column, value)
            else:
                continue
            self._outcome.changed = True
            if "max_score" in values:
                self._note_marks_above_maximum(notebook, row)

    def _note_marks_above_maximum(self, notebook: Any, cell: Any) -> None:
        for grade in self._students_rows(db.grade, cell):
            if (grade.manual_score or 0) > cell.max_score:
                self._outcome.above_maximum.add(StudentCell(notebook.name, cell.name, self._students[grade.submission]))

    def _remove_cell(self, notebook: Any, cell: Any) -> None:
        """Delete a cell and the students' rows for it, after shelving what people entered there."""
        for table in _STUDENT_TABLES.get(type(cell), ()):
            by_submission = {row.submission: _entered_in(table, row) for row in self._students_rows(table, cell)}
            shelf.shelve(self._session.connection(), notebook.name, cell.name, by_submission)
            for submission, entered in by_submission.items():
                if entered:
                    self._outcome.shelved.add(StudentCell(notebook.name, cell.name, self._students[submission]))
            self._session.execute(sql.delete(table).where(table.c.cell_id == cell.id))
        self._session.delete(cell)
        self._outcome.changed = True

    def _add_students_rows(self, notebook: Any, cell: Any) -> None:
        """Give each submission its rows for a new cell, as nbgrader expects, with what the shelf has for them."""
        if not self._students or type(cell) not in _STUDENT_TABLES:
            return
        self._session.flush()
        submitted = self._session.execute(sql.select(db.submitted).where(db.submitted.c.notebook_id == notebook.id))
        submitted_ids = {row.assignment_id: row.id for row in submitted}  # By the id of the submission.
        for table in _STUDENT_TABLES[type(cell)]:
            blank: dict[str, Any] = dict.fromkeys(_ENTERED_COLUMNS[table])
            if table is db.grade:
                blank["needs_manual_grade"] = True
            restored = shelf.take_back(
                self._session.connection(), notebook.name, cell.name, submissions=submitted_ids, columns=blank
            )
            for submission, entered in restored.items():
                if "manual_score" in entered:  # Release 0.1 shelved a mark without saying whether it was settled.
                    entered.setdefault("needs_manual_grade", False)
                self._outcome.restored.add(StudentCell(notebook.name, cell.name, self._students[submission]))
            rows = [
                {"cell_id": cell.id, "notebook_id": submitted_id, **blank, **restored.get(submission, {})}
                for submission, submitted_id in submitted_ids.items()
            ]
            self._insert(table, rows)

    def _students_rows(self, table: sql.TableClause, cell: Any) -> list[Any]:
        """A cell's grades or comments. Each row also has the id of its submission, as `submission`."""
        if not self._students:
            return []
        submitted = db.submitted.c
        query = sql.select(table, submitted.assignment_id.label("submission"))
        query = query.where(table.c.cell_id == cell.id, table.c.notebook_id == submitted.id)
        return [row for row in self._session.execute(query) if row.submission in self._students]

    def _insert(self, table: sql.TableClause, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._session.execute(sql.insert(table), [{"id": uuid4().hex, **row} for row in rows])


def _entered_in(table: sql.TableClause, row: Any) -> shelf.Entered:
    """What a person has entered in a row of grades or comments."""
    values = {column: getattr(row, column) for column in _ENTERED_COLUMNS[table]}
    entered = {column: value for column, value in values.items() if value not in (None, "")}
    if entered and table is db.grade:
        entered["needs_manual_grade"] = row.needs_manual_grade  # So that a reopened mark comes back reopened.
    return entered
