"""An assignment as the gradebook has it. As in nbgrader, the text of its tests comes from there."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sql
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.files import student_owned, support_files
from autograder.course.layout import shown
from autograder.course.model import Assignment, Cell, Role
from autograder.course.notebook import make_template, read_notebook
from autograder.course.setting_types import GradebookSettings, SourceSettings
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.records import Build
from autograder.grading import fingerprints


class RegisteredNotebook(Struct):
    id: str
    graded: dict[str, tuple[str, float]] = {}  # By grade_id: the row's id and its points.
    commented: dict[str, str] = {}
    tasks: set[str] = set()


class Registered(Struct):
    id: str
    duedate: datetime | None
    notebooks: dict[str, RegisteredNotebook]

    def graded_ids(self) -> list[str]:
        return [cell for notebook in self.notebooks.values() for cell, _ in notebook.graded.values()]


def read_registered(connection: sql.Connection, name: str) -> Registered:
    unknown = InputError(name, "This assignment is not in the gradebook yet.", f"Run `autograder build {name}` first.")
    if not sql.inspect(connection).has_table("notebook"):
        raise unknown
    found = connection.execute(sql.select(db.assignment).where(db.assignment.c.name == name)).first()
    rows = connection.execute(sql.select(db.notebook).where(db.notebook.c.assignment_id == (found and found.id)))
    notebooks = {row.name: RegisteredNotebook(row.id) for row in sorted(rows, key=lambda row: row.name)}
    if not found or not notebooks:
        raise unknown
    by_id, cell = {notebook.id: notebook for notebook in notebooks.values()}, db.base_cell
    points = sql.func.coalesce(db.grade_cells.c.max_score, db.task_cells.c.max_score).label("points")
    joined = cell.outerjoin(db.grade_cells, db.grade_cells.c.id == cell.c.id)
    joined = joined.outerjoin(db.task_cells, db.task_cells.c.id == cell.c.id)
    for row in connection.execute(sql.select(cell, points).select_from(joined).where(cell.c.notebook_id.in_(by_id))):
        notebook = by_id[row.notebook_id]
        if row.type != "SolutionCell":
            notebook.graded[row.name] = row.id, row.points
        if row.type != "GradeCell":
            notebook.commented[row.name] = row.id
        if row.type == "TaskCell":
            notebook.tasks.add(row.name)
    return Registered(found.id, found.duedate, notebooks)


def _read_cells(connection: sql.Connection, registered: Registered) -> dict[str, dict[str, Cell]]:
    """The marked cells, by notebook and grade_id."""
    cells = {}
    for title, notebook in registered.notebooks.items():
        rows = connection.execute(sql.select(db.source_cell).where(db.source_cell.c.notebook_id == notebook.id))
        cells[title] = {row.name: _cell(row, notebook) for row in rows}
    return cells


def digests_of_tests(connection: sql.Connection, registered: Registered) -> dict[str, str]:
    """For each notebook, a digest of the registered cells that decide automatic scores."""
    notebooks = _read_cells(connection, registered).items()
    return {title: fingerprints.of_tests(cells.values()) for title, cells in notebooks}


def read_build(connection: sql.Connection, assignment_id: str) -> Build:
    if not sql.inspect(connection).has_table(db.stored_build.name):
        return Build()
    row = connection.execute(sql.select(db.stored_build).where(db.stored_build.c.id == assignment_id)).first()
    return db.decode(row, Build) if row else Build()


def record_build(connection: sql.Connection, name: str, materials: str, sources: dict[str, frozenset[str]]) -> bool:
    """Note what the cells that have just been registered were made from. Returns whether the materials changed."""
    registered = read_registered(connection, name)
    before = read_build(connection, registered.id)
    build = Build(materials=materials, sources=sources, tests=digests_of_tests(connection, registered))
    if build != before:
        db.replace_row(connection, db.stored_build, db.encode(registered.id, "", build))
    return before.materials not in ("", materials)


def built_sources(gradebook: GradebookSettings, name: str) -> dict[str, frozenset[str]]:
    """`Build.sources`, less any notebook for which nbgrader has registered other tests since."""
    with db.transaction(gradebook) as connection:
        registered = read_registered(connection, name)
        build, tests = read_build(connection, registered.id), digests_of_tests(connection, registered)
    return {title: cells for title, cells in build.sources.items() if build.tests.get(title) == tests.get(title)}


def load_assignment(gradebook: GradebookSettings, sources: SourceSettings, name: str) -> Assignment:
    with db.transaction(gradebook) as connection:
        notebooks = _read_cells(connection, read_registered(connection, name))
    templates = []
    for title, marked in notebooks.items():
        path = gradebook.layout.folder("source", name) / f"{title}.ipynb"
        source, kernelspec = read_notebook(path) if path.exists() else ((), {})
        # The release has the header and the footer as well, but may have been deleted.
        release = gradebook.layout.folder("release", name) / path.name
        layout = read_notebook(release)[0] if release.exists() else ()
        layout = layout if _ids(layout) == marked.keys() else source
        answers = {grade_id for grade_id, cell in marked.items() if cell.role is Role.ANSWER}
        if not path.exists() or _ids(layout) != marked.keys() or not answers <= _ids(source):
            cause = "This notebook is gone, or its cells are not the ones that the gradebook has."
            raise InputError(shown(path), cause, f"Restore it, or run `autograder build {name}`.")
        cells = [_placed(marked[cell.grade_id], cell) if cell.grade_id else cell for cell in layout]
        templates.append(
            make_template(title, source=source, registered=cells, markers=sources.markers, kernelspec=kernelspec)
        )
    files, owned = support_files(sources.layout, name), student_owned(sources, name)
    return Assignment(name=name, notebooks=tuple(templates), files=files, student_owned=owned)


def _ids(cells: Sequence[Cell]) -> set[str]:
    return {cell.grade_id for cell in cells if cell.grade_id}


def _placed(cell: Cell, place: Cell) -> Cell:
    return replace(cell, cell_id=place.cell_id, tags=place.tags, attachments=place.attachments)


def _cell(row: sql.Row[tuple[str, ...]], notebook: RegisteredNotebook) -> Cell:
    graded, answered = row.name in notebook.graded, row.name in notebook.commented
    if row.name in notebook.tasks:
        role = Role.TASK
    elif answered:
        role = Role.WRITTEN if graded else Role.ANSWER
    else:
        role = Role.TEST if graded else Role.LOCKED
    points = notebook.graded[row.name][1] if graded else 0.0
    return Cell(kind=row.cell_type, source=row.source or "", role=role, grade_id=row.name, points=points)
