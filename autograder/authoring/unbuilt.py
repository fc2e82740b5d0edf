"""Finds changes to the source that have not been built.

It compares text with the registered tests. Modification times would mislead, since a copy keeps them.
"""

from filecmp import cmp
from pathlib import Path

from autograder.authoring.faults import refuse
from autograder.course.layout import shown
from autograder.course.model import Assignment, Cell, Template
from autograder.course.notebook import read_notebook
from autograder.course.private import PRIVATE
from autograder.course.setting_types import GradebookSettings, SourceSettings
from autograder.errors import InputError
from autograder.gradebook.registered import built_sources
from autograder.grading import fingerprints


def unbuilt_changes(gradebook: GradebookSettings, settings: SourceSettings, assignment: Assignment) -> list[str]:
    """The file names of the source notebooks with tests, points or locked cells that `assignment` lacks."""
    templates = {template.name: template for template in assignment.notebooks}
    built = built_sources(gradebook, assignment.name)
    return [
        path.name
        for path in settings.layout.notebooks(assignment.name)
        if path.stem not in templates
        or _differs(settings, path, templates[path.stem], built.get(path.stem, frozenset()), assignment.modules)
    ]


def require_keys(settings: SourceSettings, assignment: Assignment) -> None:
    """Refuse checks that nbgrader released by itself. They lack their keys, the reference answers.

    Nobody could pass such a check.
    """
    for template in assignment.notebooks:
        with_checks = (cell for cell in template.cells if cell.authored)
        as_written = {cell.grade_id: cell.source for cell in with_checks if cell.source == cell.authored}
        if not as_written:
            continue
        path = settings.layout.folder("source", assignment.name) / f"{template.name}.ipynb"
        for cell in _with_keys(settings, path, read_notebook(path)[0], assignment.modules):
            if cell.grade_id in as_written and cell.source != as_written[cell.grade_id]:
                cause = f"{cell.grade_id} uses autograder.checks, and nbgrader released it without its reference."
                fix = f"Run `autograder build {assignment.name}`, then grade again. Students need not fetch again."
                raise InputError(shown(path), cause, fix)


def require_safe_files(settings: SourceSettings, assignment: Assignment, readable: tuple[str, ...]) -> None:
    """Refuse to grade with source files that would give something away, or that are not what students worked with."""
    source, release, solutions = (
        shown(settings.layout.folder(step, assignment.name)) for step in ("source", "release", "solution")
    )
    build = f"`autograder build {assignment.name}`"
    if any((release / path).exists() for path in assignment.private):
        cause = f"Students were given this folder, but only the judge has {PRIVATE}/, so their code could not read it."
        fix = (
            f"If the notebooks read it, rename it in {source} and in the code, and run {build}. "
            f"If it was never meant for students, just run {build}."
        )
        raise InputError(release / PRIVATE, cause, fix)
    for path in assignment.files.keys() - assignment.modules.keys():
        stub, worked = release / path, solutions / path
        was_module = path.endswith(".py") and stub.is_file() and worked.is_file() and not cmp(stub, worked, False)
        if was_module and assignment.files[path] != stub.read_bytes():
            cause = "This module has lost its solution markers, so it would be graded in place of each student's."
            raise InputError(source / path, cause, f"Put them back, or run {build}.")
    if assignment.modules or assignment.private:
        from autograder.authoring.modules import module_faults  # These two are slow to import, and seldom needed.
        from autograder.authoring.private import exposures

        refuse([*module_faults(assignment, source, settings.markers), *exposures(assignment, source, readable)])


def _with_keys(
    settings: SourceSettings, path: Path, cells: tuple[Cell, ...], modules: dict[str, str]
) -> tuple[Cell, ...]:
    """A source notebook's cells with their checks made self-contained, as a build registers them."""
    from autograder.inlining.keys import inline_keys  # Slow to import, and seldom needed.

    return inline_keys(cells, settings.markers, shown(path), modules)


def _differs(
    settings: SourceSettings, path: Path, template: Template, built: frozenset[str], modules: dict[str, str]
) -> bool:
    """Whether a source notebook has changed since its build. `built` holds the digests of the cells as built."""
    try:
        cells = read_notebook(path)[0]
        if fingerprints.of_source_cells(cells, modules) <= built:
            return False  # The usual case, known without the work below.
        if any(cell.authored for cell in template.cells):
            cells = _with_keys(settings, path, cells, modules)
    except InputError:
        return True
    known = {cell.grade_id: cell for cell in template.cells}
    return not all(_is_built(cell, known.get(cell.grade_id)) for cell in cells if cell.grade_id)


def _is_built(cell: Cell, known: Cell | None) -> bool:
    """Whether a source cell matches the registered cell with its grade_id."""
    if known is None or (known.role, known.points) != (cell.role, cell.points):
        return False
    if cell.role.is_answer:  # Its blank is registered, so there is nothing to compare.
        return True
    if "AUTOTEST" not in cell.source:
        return cell.source == known.source
    # A build expands each AUTOTEST comment into lines of its own. Searching an iterator keeps the other lines' order.
    lines = iter(known.source.split("\n"))
    return all(line in lines for line in cell.source.split("\n") if "AUTOTEST" not in line)
