"""Reads an assignment back from the gradebook. As in nbgrader, the text of its tests comes from there."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sql
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.files import read_assignment
from autograder.course.layout import shown
from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.notebook import make_template, read_notebook
from autograder.course.setting_types import GradebookSettings, SourceSettings
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.records import StoredBuild
from autograder.grading import fingerprints


class GradedCell(NamedTuple):
    """A registered cell that is worth points."""

    id: str  # Of its row.
    points: float


class RegisteredNotebook(Struct):
    """The rows of one notebook's cells, by grade_id. A written answer and a task are both graded and commented."""

    id: str
    graded: dict[str, GradedCell] = {}  # The cells that take a grade.
    commented: dict[str, str] = {}  # The cells that take a comment, each as the id of its row.
    tasks: set[str] = set()

    def role_of(self, grade_id: str) -> Role:
        """The role of a registered cell, which follows from the tables that it is in."""
        if grade_id in self.tasks:
            return Role.TASK
        if grade_id in self.commented:
            return Role.WRITTEN if grade_id in self.graded else Role.ANSWER
        return Role.TEST if grade_id in self.graded else Role.LOCKED


class Registered(Struct):
    """The rows of one assignment and of its notebooks, which are by name and in order."""

    id: str
    duedate: datetime | None
    notebooks: dict[str, RegisteredNotebook]

    def graded_ids(self) -> list[str]:
        """The id of the row of each cell that takes a grade."""
        return [cell.id for notebook in self.notebooks.values() for cell in notebook.graded.values()]

    def only(self, cells: Collection[tuple[str, str]]) -> "Registered":
        """These rows with only some cells, each named by its notebook and grade_id."""
        notebooks = {
            title: replace(
                notebook,
                graded={name: cell for name, cell in notebook.graded.items() if (title, name) in cells},
                commented={name: cell for name, cell in notebook.commented.items() if (title, name) in cells},
            )
            for title, notebook in self.notebooks.items()
            if any(title == wanted for wanted, _ in cells)
        }
        return replace(self, notebooks=notebooks)


def read_registered(connection: sql.Connection, name: str) -> Registered:
    """The rows of the assignment with this name, which must have been built."""
    unknown = InputError(name, "This assignment is not in the gradebook yet.", f"Run `autograder build {name}` first.")
    if not db.has_table(connection, db.notebook):
        raise unknown
    assignment = connection.execute(sql.select(db.assignment).where(db.assignment.c.name == name)).first()
    if not assignment:
        raise unknown
    rows = connection.execute(sql.select(db.notebook).where(db.notebook.c.assignment_id == assignment.id))
    notebooks = {row.name: RegisteredNotebook(row.id) for row in sorted(rows, key=lambda row: row.name)}
    if not notebooks:
        raise unknown
    by_id = {notebook.id: notebook for notebook in notebooks.values()}
    for row in connection.execute(_cells_with_points().where(db.base_cell.c.notebook_id.in_(by_id))):
        notebook = by_id[row.notebook_id]
        if row.type in ("GradeCell", "TaskCell"):
            notebook.graded[row.name] = GradedCell(row.id, row.points)
        if row.type in ("SolutionCell", "TaskCell"):
            notebook.commented[row.name] = row.id
        if row.type == "TaskCell":
            notebook.tasks.add(row.name)
    return Registered(assignment.id, assignment.duedate, notebooks)


def _cells_with_points() -> sql.Select[Any]:
    """A query for the registered cells, each with its `points` if it has any."""
    cell = db.base_cell
    points = sql.func.coalesce(db.grade_cells.c.max_score, db.task_cells.c.max_score).label("points")
    joined = cell.outerjoin(db.grade_cells, db.grade_cells.c.id == cell.c.id)
    joined = joined.outerjoin(db.task_cells, db.task_cells.c.id == cell.c.id)
    return sql.select(cell, points).select_from(joined)


def _read_cells(connection: sql.Connection, registered: Registered) -> dict[str, dict[str, Cell]]:
    """The cells whose text the gradebook holds, by notebook and grade_id."""
    cells: dict[str, dict[str, Cell]] = {}
    for title, notebook in registered.notebooks.items():
        cells[title] = {}
        for row in connection.execute(sql.select(db.source_cell).where(db.source_cell.c.notebook_id == notebook.id)):
            graded = notebook.graded.get(row.name)
            cells[title][row.name] = Cell(
                kind=row.cell_type,
                source=row.source or "",
                role=notebook.role_of(row.name),
                grade_id=row.name,
                points=graded.points if graded else 0.0,
            )
    return cells


def digests_of_tests(connection: sql.Connection, registered: Registered) -> dict[str, str]:
    """For each notebook, a digest of the registered cells that decide automatic scores."""
    notebooks = _read_cells(connection, registered).items()
    return {title: fingerprints.of_tests(cells.values()) for title, cells in notebooks}


def read_build(connection: sql.Connection, assignment_id: str) -> StoredBuild:
    """Our record of the assignment's last build. It is empty if only nbgrader has built the assignment."""
    if not db.has_table(connection, db.stored_build):
        return StoredBuild()
    row = connection.execute(sql.select(db.stored_build).where(db.stored_build.c.id == assignment_id)).first()
    return db.decode(row, StoredBuild) if row else StoredBuild()


def record_build(connection: sql.Connection, name: str, materials: str, sources: dict[str, frozenset[str]]) -> bool:
    """Note what the cells that have just been registered were made from. Returns whether the materials changed."""
    registered = read_registered(connection, name)
    before = read_build(connection, registered.id)
    build = StoredBuild(materials=materials, sources=sources, tests=digests_of_tests(connection, registered))
    if build != before:
        db.replace_row(connection, db.stored_build, db.encode(registered.id, "", build))
    return before.materials not in ("", materials)


def built_sources(gradebook: GradebookSettings, name: str) -> dict[str, frozenset[str]]:
    """By notebook, a digest of each source cell that the last build registered.

    A notebook is left out if nbgrader has registered other tests for it since.
    """
    with db.transaction(gradebook) as connection:
        registered = read_registered(connection, name)
        build, tests = read_build(connection, registered.id), digests_of_tests(connection, registered)
    return {title: cells for title, cells in build.sources.items() if build.tests.get(title) == tests.get(title)}


def load_assignment(gradebook: GradebookSettings, sources: SourceSettings, name: str) -> Assignment:
    """An assignment, ready to grade: its tests from the gradebook, and its reference answers and files from source/."""
    with db.transaction(gradebook) as connection:
        notebooks = _read_cells(connection, read_registered(connection, name))
    assignment = read_assignment(sources, name)
    templates = (_load_template(sources, name, title, cells, assignment.modules) for title, cells in notebooks.items())
    return replace(assignment, notebooks=tuple(templates))


def _load_template(
    sources: SourceSettings, name: str, title: str, registered: dict[str, Cell], modules: dict[str, str]
) -> Template:
    """One notebook. The gradebook has no plain cells and no order, so those come from the release or the source."""
    path = sources.layout.folder("source", name) / f"{title}.ipynb"
    source, kernelspec = read_notebook(path) if path.exists() else ((), {})
    # The release is the better guide, as it has the header and the footer too. But it may be gone or out of date.
    release_path = sources.layout.folder("release", name) / path.name
    release = read_notebook(release_path)[0] if release_path.exists() else ()
    in_order = release if _grade_ids(release) == registered.keys() else source
    answers = {grade_id for grade_id, cell in registered.items() if cell.role is Role.ANSWER}
    if not path.exists() or _grade_ids(in_order) != registered.keys() or not answers <= _grade_ids(source):
        cause = "This notebook is gone, or its cells are not the ones that the gradebook has."
        raise InputError(shown(path), cause, f"Restore it, or run `autograder build {name}`.")
    cells = [_with_metadata(registered[cell.grade_id], of=cell) if cell.grade_id else cell for cell in in_order]
    return make_template(
        title, source=source, registered=cells, markers=sources.markers, kernelspec=kernelspec, modules=modules
    )


def _grade_ids(cells: Sequence[Cell]) -> set[str]:
    return {cell.grade_id for cell in cells if cell.grade_id}


def _with_metadata(cell: Cell, *, of: Cell) -> Cell:
    """A registered cell, with what the gradebook does not hold taken from the same cell in a file."""
    return replace(cell, cell_id=of.cell_id, tags=of.tags, attachments=of.attachments)
