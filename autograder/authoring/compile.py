"""Compiles an assignment's source in memory: the assignment to grade with, its release and its worked solutions."""

import copy
import re
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.authoring.faults import faults_of, refuse
from autograder.authoring.markers import (
    HIDDEN_TESTS,
    MARK_SCHEME,
    SOLUTION,
    first_marker,
    unmarked,
)
from autograder.authoring.modules import module_faults, would_be_modules
from autograder.authoring.sources import Source, read_source
from autograder.course.files import read_assignment
from autograder.course.layout import shown
from autograder.course.model import Assignment, Files
from autograder.course.notebook import cells_of, make_template
from autograder.course.setting_types import Markers, SourceSettings
from autograder.errors import InputError
from autograder.inlining.keys import CellFault
from autograder.stock.release import Converted, Notebook, Pipeline, StepFailed, notebook_bytes

WORKED = "worked_solutions"  # A flag under `metadata.autograder`, by which a build knows its own output.
# For each of nbgrader's steps: the kind of region that it clears, and the cell in which such a region belongs.
_HOMES = {
    "ClearSolutions": (SOLUTION, "an answer"),
    "ClearHiddenTests": (HIDDEN_TESTS, "a test"),
    "ClearMarkScheme": (MARK_SCHEME, "a task"),
}


@dataclass(frozen=True)
class Compiled:
    """All that a build makes of one assignment's source, still in memory."""

    assignment: Assignment
    release: Files  # The whole of release/NAME.
    solutions: Files  # The whole of solutions/NAME.
    sources: dict[str, Source]  # By notebook name.
    converted: dict[str, Converted]  # Likewise.
    stubs: list[str]  # What stands in place of an answer. Empty where nbgrader's ClearSolutions does not run.
    file_mode: int  # The permissions that nbgrader gives released files.


def compile_assignment(settings: SourceSettings, name: str) -> Compiled:
    """Compile an assignment, or raise InputError if its source is faulty.

    It changes nothing on disk, and gives the same bytes every time.
    """
    name = settings.layout.require_assignment(name)
    pipeline = Pipeline(settings, name)
    assignment, folder = read_assignment(settings, name), shown(settings.layout.folder("source", name))
    refuse(module_faults(assignment, folder, settings.markers))
    refuse(would_be_modules(assignment, folder, settings.markers))
    sources, converted, faults = {}, {}, []
    for path in sorted(settings.layout.folder("source", name).glob("[!.]*.ipynb")):
        try:
            source = sources[path.stem] = read_source(settings, path, header=pipeline.header, footer=pipeline.footer)
            converted[path.stem] = _convert(pipeline, source, settings.markers, assignment.modules)
        except InputError as error:
            faults += faults_of(error)
    refuse(faults)
    worked = {path: unmarked(text, settings.markers).encode() for path, text in assignment.modules.items()}
    release, solutions, templates = dict(assignment.files), assignment.files | worked, []
    for stem, source in sources.items():
        released = converted[stem].released
        # With this list, `autograder check` can tell a student that a cell was deleted or moved.
        marked = {"cells": [cell.grade_id for cell in cells_of(released) if cell.grade_id]}
        released["metadata"]["autograder"] = marked
        release[f"{stem}.ipynb"] = _saved(released)
        solutions[f"{stem}.ipynb"] = _saved(_worked(released, source, settings.markers))
        templates.append(
            make_template(
                stem,
                source=source.cells,
                registered=cells_of(converted[stem].registered),
                markers=settings.markers,
                kernelspec=dict(source.notebook["metadata"].get("kernelspec", {})),
                modules=assignment.modules,
            )
        )
    assignment = replace(assignment, notebooks=tuple(templates))
    return Compiled(assignment, release, solutions, sources, converted, pipeline.stubs, pipeline.file_mode)


def _convert(pipeline: Pipeline, source: Source, markers: Markers, modules: dict[str, str]) -> Converted:
    """Run nbgrader's release steps on one notebook. An error names the cell in the instructor's own file."""
    try:
        return pipeline.convert(source.name, source.notebook, modules)
    except CellFault as error:
        # The pipeline counts the header's cells among the notebook's, so the cell is named afresh.
        place = source.places[source.cells[error.position].cell_id]
        raise InputError(place, error.fault.cause, error.fault.fix) from None
    except StepFailed as failure:
        raise _explained(failure, source, markers) from None


def _explained(failure: StepFailed, source: Source, markers: Markers) -> InputError:
    """Put the failure of one of nbgrader's steps into the instructor's terms."""
    error = failure.error
    place = source.places.get(failure.cell_id)
    if place and failure.step in _HOMES and "detected in a non-" in str(error):
        kind, home = _HOMES[failure.step]
        text = next(cell.source for cell in source.cells if cell.cell_id == failure.cell_id)
        cause = f"A {kind} region belongs in {home} cell."
        fix = f"Make this {home} cell in JupyterLab's Create Assignment panel, or move the region into one."
        return InputError(place.line(first_marker(text, markers, kind)), cause, fix)
    # A kernel's error has a name and a value of its own, and a whole traceback as its text.
    detail = f"{getattr(error, 'ename', type(error).__name__)}: {getattr(error, 'evalue', error)}"
    first_sentence = re.split(r"(?<=\.) ", " ".join(detail.split()))[0].strip(": .")
    cause = f"nbgrader's {failure.step} step failed here ({first_sentence})."
    return InputError(place or source.path, cause, "Correct that, then run this again.")


def _worked(released: Notebook, source: Source, markers: Markers) -> Notebook:
    """The release with its answers filled in. It is not run: outputs would differ from machine to machine."""
    answers = {cell.grade_id: cell.source for cell in source.cells if cell.role.is_answer}
    worked = copy.deepcopy(released)
    worked["metadata"]["autograder"][WORKED] = True
    for cell, read in zip(worked["cells"], cells_of(released), strict=True):
        if read.grade_id in answers:
            cell["source"] = unmarked(answers[read.grade_id], markers)
    return worked


def _saved(notebook: Notebook) -> bytes:
    """The bytes of a notebook's file, with cell ids only if its format has them."""
    if not any(cell.get("outputs") for cell in notebook["cells"]):
        # Widget state belongs to outputs that were cleared, and may show the reference's results.
        metadata = {key: value for key, value in notebook["metadata"].items() if key != "widgets"}
        notebook = {**notebook, "metadata": metadata}
    if notebook["nbformat_minor"] >= 5:
        cells = [{"id": f"added-{number}", **cell} for number, cell in enumerate(notebook["cells"], 1)]
    else:  # Older formats allow no cell ids.
        cells = [{key: value for key, value in cell.items() if key != "id"} for cell in notebook["cells"]]
    return notebook_bytes({**notebook, "cells": cells})
