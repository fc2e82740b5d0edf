"""Reads notebook JSON into cells, and joins a source notebook with what was registered for it."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course.model import Cell, Question, Role, Template
from autograder.course.questions import find_questions
from autograder.course.regions import without_regions
from autograder.course.setting_types import Markers
from autograder.errors import InputError

CHECKS = "autograder.checks"
_FULL_CREDIT = re.compile(r"full[-_ ]?credit", re.IGNORECASE)


def role_of(marks: Mapping[str, Any]) -> Role:
    """The role that a cell's `metadata.nbgrader` gives it."""
    if not marks.get("grade_id"):
        return Role.PLAIN
    if marks.get("task"):
        return Role.TASK
    if marks.get("solution"):
        return Role.WRITTEN if marks.get("grade") else Role.ANSWER
    if marks.get("grade"):
        return Role.TEST
    return Role.LOCKED if marks.get("locked") else Role.PLAIN


def grade_id_of(cell: Mapping[str, Any]) -> str:
    """The id by which nbgrader knows a cell of notebook JSON, or nothing for a plain cell."""
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def is_sealed(role: Role, tags: Sequence[str]) -> bool:
    """Whether a cell is a test with the tag `sealed`, in any letter case."""
    return role is Role.TEST and "sealed" in map(str.lower, tags)


def cells_of(notebook: Mapping[str, Any]) -> tuple[Cell, ...]:
    """The cells of a well-formed notebook of the instructor's."""
    cells = []
    for cell in notebook["cells"]:
        marks = cell["metadata"].get("nbgrader", {})
        tags = tuple(cell["metadata"].get("tags", ()))
        role = role_of(marks)
        cells.append(
            Cell(
                kind=cell["cell_type"],
                source="".join(cell["source"]),
                role=role,
                grade_id="" if role is Role.PLAIN else marks["grade_id"],
                points=float(marks.get("points", 0)) if role.has_points else 0.0,
                sealed=is_sealed(role, tags),
                cell_id=cell.get("id", ""),
                tags=tags,
                attachments=dict(cell.get("attachments", {})),
            )
        )
    return tuple(cells)


def read_notebook(path: Path) -> tuple[tuple[Cell, ...], dict[str, Any]]:
    """The cells and the kernelspec of an instructor's Python notebook."""
    try:
        notebook = json.loads(path.read_bytes())
        cells, metadata = cells_of(notebook), notebook["metadata"]
        kernelspec = dict(metadata.get("kernelspec", {}))
        language = str(kernelspec.get("language") or metadata.get("language_info", {}).get("name") or "python")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"This is not a readable notebook ({type(error).__name__}: {error})."
        raise InputError(path, cause, "Restore it, or open it in Jupyter and save it again.") from None
    if not language.lower().startswith(("python", "ipython")):
        cause = f"This notebook is in {language}, and autograder runs Python only."
        raise InputError(path, cause, "Grade it with `nbgrader autograde`.")
    return cells, kernelspec


def make_template(
    name: str,
    *,
    source: Sequence[Cell],
    registered: Sequence[Cell],
    markers: Markers,
    kernelspec: dict[str, Any],
    modules: dict[str, str] | None = None,
) -> Template:
    """Join a source notebook with its cells as nbgrader registers them: answers blank, hidden tests still in."""
    sealed = {cell.grade_id for cell in source if cell.sealed}
    with_checks = {cell.grade_id for cell in (*source, *registered) if cell.role is Role.TEST and CHECKS in cell.source}
    authored = {cell.grade_id: cell.source for cell in source if cell.grade_id in with_checks}
    hidden = markers.hidden_tests, markers.mark_scheme
    cells = tuple(
        replace(
            cell,
            released=without_regions(cell.source, *hidden),
            sealed=cell.grade_id in sealed,
            authored=authored.get(cell.grade_id, ""),
        )
        for cell in registered
    )
    reference = {cell.grade_id: cell.source for cell in source if cell.role.is_answer}
    written = {cell.grade_id: cell for cell in source if cell.grade_id}  # Lacks a header's and a footer's cells.
    questions = find_questions([written.get(cell.grade_id, cell) for cell in registered], modules or {}, markers)
    full_credit = _given_to_everyone(source, questions)
    return Template(
        name=name, cells=cells, reference=reference, questions=questions, full_credit=full_credit, kernelspec=kernelspec
    )


def _given_to_everyone(source: Sequence[Cell], questions: Sequence[Question]) -> tuple[str, ...]:
    """The cells with points that have the tag `full-credit`. On a tested answer, it stands for the tests."""
    tagged = [cell for cell in source if any(_FULL_CREDIT.fullmatch(tag) for tag in cell.tags)]
    answers = {cell.grade_id for cell in tagged if cell.role is Role.ANSWER}
    tests = (test for question in questions if question.id in answers for test in question.tests)
    return tuple(sorted({*tests, *(cell.grade_id for cell in tagged if cell.role.has_points)}))
