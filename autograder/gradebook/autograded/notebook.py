"""A graded notebook as a file: writing one for the formgrader, and reading one back."""

import json
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import msgspec

from autograder.course.layout import Layout
from autograder.course.model import Cell, Role, Template
from autograder.course.results import CellResult, GradedNotebook, RanCell, State
from autograder.gradebook.autograded.defuse import defuse, text_of

JsonCell = dict[str, Any]  # A cell in nbformat's form, with its source as one string.

# What reading a damaged or misshapen notebook raises.
UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)
_VALID_CELL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_NOTES_ID = "autograder-notes"


def notebook_json(template: Template, notebook: GradedNotebook, notes: tuple[str, ...]) -> bytes:
    """The file for a graded notebook. It starts with the notes on the submission, and nothing in it can run."""
    cells = [_notes_cell(notes)] if notes else []
    cells += json_cells(notebook.cells, notebook.results)
    metadata: dict[str, Any] = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    if template.kernelspec:
        metadata["kernelspec"] = template.kernelspec
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return msgspec.json.format(msgspec.json.encode(whole), indent=1) + b"\n"


def json_cells(ran_cells: Iterable[RanCell], results: Iterable[CellResult] = ()) -> list[JsonCell]:
    """Cells in nbformat's form, defused, with the verdict on each test among its outputs."""
    by_id = {result.grade_id: result for result in results}
    cells = []
    taken_ids = {_NOTES_ID}
    execution_count = 0
    for position, ran in enumerate(ran_cells):
        if ran.cell.kind == "code":
            execution_count += 1
        cell_id = _free_id(ran.cell.cell_id, position, taken_ids)
        taken_ids.add(cell_id)
        cells.append(_json_cell(ran, by_id.get(ran.cell.grade_id), execution_count) | {"id": cell_id})
    return cells


def read_graded_cells(layout: Layout, assignment: str, student: str, notebook: str) -> list[JsonCell]:
    """The cells of a notebook that we or nbgrader graded, without our notes. Raises one of `UNREADABLE`."""
    return cells_in_graded_file(_path_of(layout, assignment, student, notebook).read_bytes())


def cells_in_graded_file(content: bytes) -> list[JsonCell]:
    """As `read_graded_cells`, for a file that has been read."""
    cells = json.loads(content)["cells"]
    return [{**cell, "source": text_of(cell["source"])} for cell in cells if not _holds_notes(cell)]


def graded_notebooks(layout: Layout, assignment: str, student: str) -> set[str]:
    """The names of the notebooks in a student's folder, without `.ipynb`."""
    return {path.stem for path in layout.folder("autograded", assignment, student).glob("*.ipynb")}


def _path_of(layout: Layout, assignment: str, student: str, notebook: str) -> Path:
    return layout.folder("autograded", assignment, student) / f"{notebook}.ipynb"


def _notes_cell(notes: tuple[str, ...]) -> JsonCell:
    # Indented, so that a file name in a note is shown and never read as Markdown.
    listed = "".join(f"\n    {line}" for note in notes for line in note.splitlines())
    source = f"**Notes from autograder**\n{listed}"
    cell = {"cell_type": "markdown", "metadata": {"autograder": {"notes": True}}, "source": source}
    return defuse(cell) | {"id": _NOTES_ID}


def _holds_notes(cell: JsonCell) -> bool:
    return bool(cell["metadata"].get("autograder", {}).get("notes"))


def _free_id(wanted: str, position: int, taken: Container[str]) -> str:
    """An id that nbformat accepts and that no other cell has: the cell's own, if possible."""
    cell_id = wanted if _VALID_CELL_ID.fullmatch(wanted) else f"cell-{position}"
    while cell_id in taken:
        cell_id = f"{position}-{cell_id}"[:64]
    return cell_id


def _json_cell(ran: RanCell, result: CellResult | None, execution_count: int) -> JsonCell:
    cell = ran.cell
    metadata: dict[str, Any] = {}
    if cell.grade_id:
        metadata["nbgrader"] = _nbgrader_metadata(cell)
    if cell.role in (Role.TEST, Role.TASK):
        metadata["autograder"] = {"released": cell.released}
    written: JsonCell = {"cell_type": cell.kind, "metadata": metadata, "source": cell.authored or cell.source}
    if cell.kind == "code":
        verdict = _verdict_outputs(result) if result and cell.role is Role.TEST else []
        written |= {"execution_count": execution_count, "outputs": verdict + ran.outputs}
    elif cell.attachments:
        written["attachments"] = cell.attachments
    return defuse(written)


def _nbgrader_metadata(cell: Cell) -> dict[str, Any]:
    metadata = {
        "schema_version": 3,
        "grade_id": cell.grade_id,
        "cell_type": cell.kind,
        "grade": cell.role in (Role.WRITTEN, Role.TEST),
        "solution": cell.role.is_answer,
        "locked": not cell.role.is_answer,
        "task": cell.role is Role.TASK,
    }
    if cell.role.has_points:
        metadata["points"] = cell.points
    return metadata


def _verdict_outputs(result: CellResult) -> list[dict[str, Any]]:
    """The verdict on a test that has anything to say, as outputs, which is where the formgrader can show it."""
    awaits_nobody = result.state is State.REVIEW and not result.max_score
    if awaits_nobody or (result.state is State.PASSED and not result.message):
        return []
    mistakes = f" [{', '.join(result.mistakes)}]" if result.mistakes else ""
    reason = f" ({result.review_reason})" if result.review_reason else ""
    explanation = result.detail if result.state is State.REVIEW else result.message
    text = f"autograder: {result.state}{reason}{mistakes}\n{explanation}\n"
    outputs: list[dict[str, Any]] = [{"output_type": "stream", "name": "stdout", "text": text}]
    for picture in result.diagnosis.pictures:
        outputs.append({"output_type": "display_data", "data": {"text/plain": f"{picture.caption}:"}, "metadata": {}})
        outputs.append({"output_type": "display_data", "data": {"image/png": picture.png}, "metadata": {}})
    return outputs
