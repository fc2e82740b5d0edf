"""Records an assignment's cells in nbgrader's gradebook, also after grading has begun.

nbgrader's own step refuses to add or remove a cell once there are submissions, and commits cell by cell. This
works on the same tables in one transaction. What a person entered for a cell that goes away is shelved in a table
of our own, and comes back with the cell.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader import api, utils
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.orm import Session, configure_mappers

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db
from autograder.stock.release import Notebook

_SHELF = sql.Table(
    "autograder_shelved_mark",
    sql.MetaData(),
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("notebook", sql.String(128), primary_key=True),
    sql.Column("grade_id", sql.String(128), primary_key=True),
    sql.Column("field", sql.String(32), primary_key=True),
    sql.Column("value", sql.Text()),
)
_ENTERED = {db.grade: ("manual_score", "extra_credit"), db.comment: ("manual_comment",)}
_ROWS = {api.GradeCell: (db.grade,), api.SolutionCell: (db.comment,), api.TaskCell: (db.grade, db.comment)}
_UNSETTLED = "needs_manual_grade"

StudentCell = tuple[str, str, str]  # A notebook, a grade_id and a student.


@dataclass
class Registration:
    """What registering meant for work that was already graded."""

    submissions: int = 0
    changed: bool = False
    shelved: set[StudentCell] = field(default_factory=set)
    restored: set[StudentCell] = field(default_factory=set)
    above_maximum: set[StudentCell] = field(default_factory=set)


@contextlib.contextmanager
def transaction(gradebook: GradebookSettings) -> Iterator[Session]:
    """The gradebook, created if need be. All that is done inside is committed at the end, or none of it."""
    configure_mappers()  # Slow, like finding the newest schema, so both come before the lock.
    scripts = ScriptDirectory(ALEMBIC_DIR)
    scripts.get_heads()
    with db.transaction(gradebook, write=True, create=True) as connection, Session(connection) as session:
        if not sql.inspect(connection).has_table(api.Assignment.__tablename__):
            # nbgrader would start `alembic` by name for this, which fails outside an activated environment.
            MigrationContext.configure(connection).stamp(scripts, "head")
        for tables in (api.Base.metadata, _SHELF.metadata, db.ours):
            tables.create_all(connection)
        yield session
        session.flush()


def register(session: Session, course_id: str, name: str, notebooks: Mapping[str, Notebook]) -> Registration:
    """Make the gradebook's assignment match these notebooks, which have blank answers and whole tests."""
    assignment = session.query(api.Assignment).filter_by(name=name).one_or_none()
    if assignment is None:
        course_id = course_id or "default_course"
        session.merge(api.Course(id=course_id))
        assignment = api.Assignment(name, course_id=course_id)
        session.add(assignment)
        session.flush()
    registrar = _Registrar(session, assignment)
    for notebook in [notebook for notebook in assignment.notebooks if notebook.name not in notebooks]:
        registrar.remove(notebook)
    for stem, content in notebooks.items():
        registrar.update(stem, content)
    session.flush()
    changes = registrar.changes
    # A cell that only changed its type had its marks shelved and restored at once, which is no news.
    changes.shelved, changes.restored = changes.shelved - changes.restored, changes.restored - changes.shelved
    return changes


def set_due_date(gradebook: GradebookSettings, name: str, due: datetime) -> None:
    with transaction(gradebook) as session:
        session.query(api.Assignment).filter_by(name=name).one().duedate = due


class _Registrar:
    """Students' rows are reached by plain SQL. nbgrader's classes add up every score of each one that they load."""

    def __init__(self, session: Session, assignment: Any) -> None:
        self.session, self.assignment = session, assignment
        submission = db.submission.c
        found = sql.select(submission.id, submission.student_id).where(submission.assignment_id == assignment.id)
        self.students = {row.id: row.student_id for row in session.execute(found)}  # By the id of their submission.
        self.changes = Registration(submissions=len(self.students))

    def remove(self, notebook: Any) -> None:
        self._match_cells(notebook, [])
        self.session.execute(sql.delete(db.submitted).where(db.submitted.c.notebook_id == notebook.id))
        self.session.delete(notebook)

    def update(self, name: str, content: Notebook) -> None:
        notebook = next((notebook for notebook in self.assignment.notebooks if notebook.name == name), None)
        if notebook is None:
            notebook = api.Notebook(name=name, assignment=self.assignment)
            self.session.add(notebook)
            self.session.flush()
            rows = [{"assignment_id": one, "notebook_id": notebook.id, "flagged": False} for one in self.students]
            self._insert(db.submitted, rows)
        notebook.kernelspec = json.dumps(content["metadata"].get("kernelspec", {}))
        self._match_cells(notebook, content["cells"])

    def _match_cells(self, notebook: Any, cells: list[Any]) -> None:
        wanted = {(table, _name(cell)): values for cell in cells for table, values in _records(cell).items()}
        known = {(type(row), row.name): row for row in [*notebook._base_cells, *notebook.source_cells]}
        for key in known.keys() - wanted.keys():
            self._shelve(notebook, known[key])
            self.session.delete(known[key])
            self.changes.changed = True
        self.session.flush()
        for (table, name), values in wanted.items():
            row = known.get((table, name))
            if row is None:
                row = table(name=name, notebook=notebook, **values)
                self.session.add(row)
                self._add_rows(notebook, row)
            elif all(getattr(row, key) == value for key, value in values.items()):
                continue
            for column, value in values.items():
                setattr(row, column, value)
            self.changes.changed = True
            for grade in self._rows(db.grade, row) if "max_score" in values else ():
                if (grade.manual_score or 0) > row.max_score:
                    self.changes.above_maximum.add((notebook.name, name, self.students[grade.submission]))

    def _insert(self, table: sql.TableClause, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.session.execute(sql.insert(table), [{"id": uuid4().hex, **row} for row in rows])

    def _rows(self, table: sql.TableClause, cell: Any) -> list[Any]:
        """A cell's grades or comments, each with the id of its submission."""
        if not self.students:
            return []
        submitted = db.submitted.c
        query = sql.select(table, submitted.assignment_id.label("submission"))
        query = query.where(table.c.cell_id == cell.id, table.c.notebook_id == submitted.id)
        return [row for row in self.session.execute(query) if row.submission in self.students]

    def _shelve(self, notebook: Any, cell: Any) -> None:
        place = {"notebook": notebook.name, "grade_id": cell.name}
        for table in _ROWS.get(type(cell), ()):
            shelved = []
            for row in self._rows(table, cell):
                entered = {name: value for name in _ENTERED[table] if (value := getattr(row, name)) not in (None, "")}
                if entered:
                    self.changes.shelved.add((notebook.name, cell.name, self.students[row.submission]))
                if entered and table is db.grade:
                    entered[_UNSETTLED] = row.needs_manual_grade  # A reopened mark comes back reopened.
                for name, value in entered.items():
                    shelved.append(
                        {"submission_id": row.submission, "field": name, "value": json.dumps(value), **place}
                    )
            if shelved:
                same = (column == sql.bindparam(column.name) for column in _SHELF.primary_key)
                self.session.connection().execute(_SHELF.delete().where(*same), shelved)
                self.session.execute(_SHELF.insert(), shelved)
            self.session.execute(sql.delete(table).where(table.c.cell_id == cell.id))

    def _add_rows(self, notebook: Any, cell: Any) -> None:
        """Stock `nbgrader autograde` and the formgrader expect a row for each cell of each submission."""
        if not self.students or type(cell) not in _ROWS:
            return
        self.session.flush()
        submitted = self.session.execute(sql.select(db.submitted).where(db.submitted.c.notebook_id == notebook.id))
        owners = {row.assignment_id: row.id for row in submitted}
        for table in _ROWS[type(cell)]:
            blank: dict[str, Any] = dict.fromkeys(_ENTERED[table]) | ({_UNSETTLED: True} if table is db.grade else {})
            here = [_SHELF.c.notebook == notebook.name, _SHELF.c.grade_id == cell.name, _SHELF.c.field.in_(blank)]
            here.append(_SHELF.c.submission_id.in_(owners))
            kept: dict[str, dict[str, Any]] = {submission: {} for submission in owners}
            for row in self.session.execute(_SHELF.select().where(*here)):
                kept[row.submission_id][row.field] = json.loads(row.value)
                if row.field == "manual_score":
                    kept[row.submission_id].setdefault(_UNSETTLED, False)
                self.changes.restored.add((notebook.name, cell.name, self.students[row.submission_id]))
            self.session.execute(_SHELF.delete().where(*here))
            self._insert(table, [{"cell_id": cell.id, "notebook_id": owners[one]} | blank | kept[one] for one in kept])


def _name(cell: Any) -> str:
    return str(cell.metadata.nbgrader.grade_id)


def _records(cell: Any) -> dict[Any, dict[str, Any]]:
    """The values that each of nbgrader's tables holds for a cell."""
    marks, records = cell.metadata.get("nbgrader", {}), {}
    points = {"max_score": float(marks.get("points", 0)), "cell_type": cell.cell_type}
    if utils.is_grade(cell):
        records[api.GradeCell] = points
    if utils.is_task(cell):
        records[api.TaskCell] = points
    if utils.is_solution(cell):
        records[api.SolutionCell] = {}
    if records or utils.is_locked(cell):
        records[api.SourceCell] = {
            "cell_type": cell.cell_type,
            "locked": utils.is_locked(cell),
            "source": cell.source,
            "checksum": marks.get("checksum"),
        }
    return records
