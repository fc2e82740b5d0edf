"""Reads a student's notebook, works out a template from its metadata, and finds the damage that this reveals."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.code.lines import code_lines
from autograder.course.model import RANDOM_ID, Cell, Role, Template, cell_name
from autograder.course.notebook import is_sealed, role_of
from autograder.course.questions import find_questions
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.contents import read_pieces
from autograder.errors import InputError
from autograder.grading.practice.data import ENTRY, PracticeCheck, UnreadablePractice, unpacked
from autograder.intake.cells import repair
from autograder.intake.model import Sheet
from autograder.intake.reader import SavedCell, Unreadable, as_released, load_notebook, saved_cells, typed
from autograder.words import listing

FETCH_AGAIN = "Fetch a fresh copy of the notebook and move your answers into it."
_ASSERTION = re.compile(r"^assert\b", re.MULTILINE)
_PLACEHOLDER = re.compile(r"^(?:[ \t]*# YOUR CODE HERE|YOUR ANSWER HERE)$", re.MULTILINE)


@dataclass(frozen=True)
class Handout:
    """A student's own copy of a notebook, with the template that can be made out from its metadata."""

    path: Path
    template: Template
    sheet: Sheet  # Repaired as far as the notebook alone allows, in the way that `grade` would.
    damage: list[str]  # A warning for each thing that has happened to its cells.
    edited: frozenset[str]  # The read-only cells that no longer hold their released text.
    unanswered: list[str]  # The answers that are still blank.
    practice: list[PracticeCheck]  # The public examples that its release carries.


def read_handout(path: Path, options: Options) -> Handout:
    """Read a student's notebook. Raises InputError if there is nothing to check."""
    cells, metadata = _load(path, options)
    marked = [cell for cell in cells if cell.grade_id and role_of(cell.marks) is not Role.PLAIN]
    if not marked:
        cause = "No cell is marked as an answer or a test. This is not an assignment, or its cell metadata was lost."
        raise InputError(path, cause, FETCH_AGAIN)
    # Of several copies, the one that is as it was released counts.
    by_id = {cell.grade_id: cell for cell in sorted(marked, key=lambda cell: bool(as_released(cell)))}
    given = [_as_given(cell) for cell in marked if by_id[cell.grade_id] is cell]
    read_only = (cell.grade_id for cell in given if not cell.role.is_answer)
    edited = [grade_id for grade_id in read_only if as_released(by_id[grade_id]) is False]
    reference = {cell.grade_id: cell.source for cell in marked if role_of(cell.marks).is_answer}
    questions = find_questions(list(_with_headings(cells, by_id)))
    template = Template(name=path.name, cells=tuple(given), reference=reference, questions=questions)
    damage = [*_damage(cells, marked, template, edited), *_disorder(template, _released_ids(metadata))]
    sheet = replace(repair(template, cells)[0], doubts={})
    unanswered = [cell.grade_id for cell in sheet.cells if cell.role.is_answer and _is_blank(cell)]
    try:
        practice = _practice(metadata)
    except UnreadablePractice as error:
        practice = []
        damage.append(f"This notebook's practice hints {error}, so none are given. That costs no points. {FETCH_AGAIN}")
    return Handout(path, template, sheet, damage, frozenset(edited), unanswered, practice)


def name_for_student(cell: Cell, template: Template) -> str:
    """The words by which a student can find a cell: its name, or else how it starts."""
    name = cell_name(cell.grade_id, template.questions)
    if name and not RANDOM_ID.fullmatch(name):
        return name
    lines = code_lines(cell.source) if cell.kind == "code" else cell.source.strip().splitlines()
    return f"The cell that starts with `{next(iter(lines), '')[:50]}`"


def _load(path: Path, options: Options) -> tuple[list[SavedCell], dict[str, Any]]:
    """The cells and the metadata of a Python notebook."""
    if not path.is_file():
        raise InputError(path, "There is no such notebook.", "Check its name, and the folder that you are in.")
    try:
        with path.open("rb") as file:
            notebook = load_notebook(b"".join(read_pieces(file, options.max_notebook_mb * MB + 1)), options)
        cells = saved_cells(notebook)
    except Unreadable as error:
        fix = "Save it again from Jupyter, or restore it from .ipynb_checkpoints. A grader could not read it either."
        raise InputError(path, f"This file {error}.", fix) from None
    metadata = typed(notebook.get("metadata"), dict)
    language = typed(metadata.get("kernelspec"), dict).get("language") or "python"
    if "python" not in str(language).lower():
        cause = f"This notebook's kernel is for {str(language)[:30]!r}, and `check` runs Python only."
        raise InputError(path, cause, "Choose a Python kernel and save it, or use `nbgrader validate`.")
    return cells, metadata


def _released_ids(metadata: dict[str, Any]) -> list[str]:
    """The marked cells in the order in which `build` released them. Stock nbgrader's releases have no such list."""
    listed = typed(typed(metadata.get("autograder"), dict).get("cells"), list)
    return [grade_id for grade_id in listed if isinstance(grade_id, str)]


def _practice(metadata: dict[str, Any]) -> list[PracticeCheck]:
    """The checks that the release carries, if the course gives practice hints. Raises UnreadablePractice."""
    ours = typed(metadata.get("autograder"), dict)
    return unpacked(ours[ENTRY]) if ENTRY in ours else []


def _as_given(cell: SavedCell) -> Cell:
    """The template's cell that a marked cell must have come from, as far as its metadata shows."""
    role = role_of(cell.marks)
    if role is Role.LOCKED and cell.kind == "code" and _ASSERTION.search(cell.source):
        role = Role.TEST  # An example that earns nothing is a visible test all the same.
    kind = cell.marks.get("cell_type")
    if kind not in ("code", "markdown", "raw"):
        kind = "code" if role is Role.TEST else cell.kind
    points = cell.marks.get("points")
    tags = tuple(tag for tag in typed(cell.metadata.get("tags"), list) if isinstance(tag, str))
    released = cell.source if not role.is_answer or as_released(cell) else ""
    return Cell(
        kind=kind,
        source=released,
        released=released,
        role=role,
        grade_id=cell.grade_id,
        points=float(points) if role.has_points and isinstance(points, int | float) and 0 < points < 1e9 else 0.0,
        sealed=is_sealed(role, tags),
        tags=tags,
    )


def _with_headings(cells: list[SavedCell], counting: dict[str, SavedCell]) -> Iterator[Cell]:
    """The marked cells that count, with the student's answers, and the text between them whose headings name them."""
    for cell in cells:
        if counting.get(cell.grade_id) is cell:
            yield replace(_as_given(cell), source=cell.source)
        elif cell.kind == "markdown" and not cell.grade_id:
            yield Cell(kind="markdown", source=cell.source)


def _is_blank(answer: Cell) -> bool:
    if answer.source.strip() in (answer.released.strip(), "", "YOUR ANSWER HERE"):
        return True
    return answer.kind == "code" and code_lines(answer.source) == ["raise NotImplementedError()"]


def _damage(cells: list[SavedCell], marked: list[SavedCell], template: Template, edited: list[str]) -> Iterator[str]:
    """A warning for each cell that was edited, copied, given another type or stripped of its metadata."""
    for name in (name_for_student(given, template) for given in template.cells if given.grade_id in edited):
        yield f"{name} is read-only but was changed. Grading puts the original back, so keep your work elsewhere."
    for grade_id, copies in Counter(cell.grade_id for cell in marked).items():
        if copies > 1:
            yield f"{copies} cells are marked {template.name_of(grade_id)}, because it was copied or split. Keep one."
    kinds = {cell.grade_id: cell.kind for cell in template.cells}
    for cell in marked:
        if cell.kind != kinds[cell.grade_id]:
            name = template.name_of(cell.grade_id)
            yield f"{name} was a {kinds[cell.grade_id]} cell and is now {cell.kind}. Change it back."
    known = set(marked)
    for number, cell in enumerate(cells, 1):
        if cell not in known and (cell.metadata.get("deletable") is False or _PLACEHOLDER.search(cell.source)):
            yield f"Cell {number} looks like one of the assignment's but has lost its metadata. {FETCH_AGAIN}"


def _disorder(template: Template, listed: list[str]) -> Iterator[str]:
    """A warning for marked cells that were deleted or moved. `listed` holds their ids as released, if known."""
    given = template.cells
    present = [cell.grade_id for cell in given]
    if gone := [name for name in listed if name not in present]:
        lost = [_place_of_lost(name, listed, template) if RANDOM_ID.fullmatch(name) else name for name in gone]
        yield f"The notebook has lost {listing(lost)}. Grading puts back a test, but not an answer. {FETCH_AGAIN}"
    if [name for name in present if name in listed] != [name for name in listed if name in present]:
        yield "The assignment's cells are out of order. Grading puts them back; do so too, to see what it will see."
    last_test = max((number for number, cell in enumerate(given) if cell.role.has_points), default=-1)
    for answer in given[last_test + 1 :]:
        if answer.role is Role.ANSWER and not listed:
            name = template.name_of(answer.grade_id)
            yield f"No test follows {name}. If you deleted or moved one, grading puts it back."


def _place_of_lost(grade_id: str, listed: list[str], template: Template) -> str:
    """Where a deleted cell stood, for one whose id says nothing."""
    asked = {one for question in template.questions for one in (question.id, *question.tests)}
    above = [one for one in listed[: listed.index(grade_id)] if one in asked]
    return f"a cell after {template.name_of(above[-1])}" if above else "a cell near the top"
