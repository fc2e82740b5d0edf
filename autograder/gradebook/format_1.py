"""A result as release 0.1 stored it, when a diagnosis was prose. This is the only place that reads such prose."""

import ast
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from msgspec import Struct

from autograder.course.results import CellResult, Reason, State
from autograder.diagnosis import Diagnosis, Mistake

_EVIDENCE = {
    "Test line": "test_line",
    "Error": "error",
    "Called": "called",
    "Raised": "raised",
    "Returned": "returned",
    "Expected": "expected",
    "Your line": "student_line",
    "You gave": "given",
}
_LABEL = re.compile(rf"\n  ({'|'.join(_EVIDENCE)}|Hint|Note|About [^\n]*?): +")
_UNANSWERED = re.compile(r"(raises|is not written yet: it raised) NotImplementedError\.$")
_FAILED_LINE = re.compile(r"\w+ at line (\d+)")


class OldCell(Struct, frozen=True, kw_only=True):
    """One cell's result in format 1."""

    notebook: str
    grade_id: str
    state: State
    score: float | None
    max_score: float
    mistakes: tuple[str, ...] = ()
    message: str = ""
    review_reason: Reason | None = None
    detail: str = ""
    behaviour: str = ""


class OldResult(Struct, frozen=True, kw_only=True):
    """One submission's result in format 1."""

    work: str
    receipt: str
    cells: list[OldCell] = []
    notes: tuple[str, ...] = ()
    empty: bool = False
    reopened: dict[str, float] = {}  # Marks, by the id of their row of grades.


def cell_result(cell: OldCell) -> CellResult:
    """A cell's result in its present form."""
    line = _FAILED_LINE.match(cell.detail)
    return CellResult(
        notebook=cell.notebook,
        grade_id=cell.grade_id,
        state=cell.state,
        score=cell.score,
        max_score=cell.max_score,
        diagnosis=diagnosis_of(cell.message, cell.mistakes, cell.behaviour),
        review_reason=cell.review_reason,
        detail=cell.detail,
        failed_line=int(line[1]) if line else 0,
    )


def diagnosis_of(message: str, mistakes: tuple[str, ...], behaviour: str) -> Diagnosis:
    """The diagnosis that has this message as its text.

    If its fields would not give back the very same words, the whole message becomes the summary.
    """
    diagnosis = _parsed(message, mistakes)
    if diagnosis.text() != message:
        diagnosis = Diagnosis(message, mistakes=tuple(map(Mistake, mistakes)))
    return replace(diagnosis, behaviour=behaviour, unanswered=bool(_UNANSWERED.search(diagnosis.summary)))


def _parsed(message: str, mistakes: tuple[str, ...]) -> Diagnosis:
    """A message, split into fields at its labels, such as "Called:" and "Hint:"."""
    summary, *rest = _LABEL.split(message)
    rows = list(zip(rest[::2], rest[1::2], strict=True))
    indent = " " * (14 if any(label == "Test line" for label, _ in rows) else 13)
    fields: dict[str, Any] = {
        _EVIDENCE[label]: text.replace(f"\n{indent}", "\n") for label, text in rows if label in _EVIDENCE
    }
    hints = [text for label, text in rows if label == "Hint"]
    return Diagnosis(
        summary,
        about=tuple((label.removeprefix("About "), text) for label, text in rows if label.startswith("About ")),
        mistakes=tuple(Mistake(name, hints.pop(0) if hints else "") for name in mistakes),
        hint=hints[0] if hints else "",
        note=dict(rows).get("Note", ""),
        **fields,
    )


def path_of(notebook: str, result: OldResult) -> str:
    """The student's file that was graded as this notebook. A note named it unless it had the usual name."""
    expected = f"{notebook}.ipynb"
    for note in result.notes:
        if named := re.fullmatch(rf"""Graded ('.*'|".*") as {re.escape(expected)}\.""", note):
            with suppress(ValueError, SyntaxError):
                return str(ast.literal_eval(named[1]))
    return expected
