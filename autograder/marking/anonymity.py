"""Takes a student's name out of what a grader is shown."""

import re
from collections.abc import Iterable
from typing import Any

from autograder.course.notebook import grade_id_of
from autograder.gradebook.autograded.defuse import text_of
from autograder.gradebook.autograded.notebook import JsonCell
from autograder.gradebook.students import Person

STAND_IN = "‹student›"
_NAME_FIELD = re.compile(
    r"(?im)^([^\w\n]{0,8}(?:name|student(?:[ _]?(?:id|name|number))?|collaborators)[ *]{0,4}[=:][ *]{0,4})(\S.{0,200})$"
)
_LONGEST_NAME_CELL = 6  # Lines.


def is_name_cell(cell: JsonCell) -> bool:
    """Whether a cell is one in which students write who they are, such as that of nbgrader's usual header."""
    if grade_id_of(cell) or cell["source"].strip().count("\n") >= _LONGEST_NAME_CELL:
        return False
    lines = [line for line in cell["source"].split("\n") if line.strip()]
    return bool(lines) and all(_NAME_FIELD.match(line) for line in lines)


class NameMask:
    """Hides one student's id, names and address, and any name that they wrote in `cells`. With no person, nothing."""

    def __init__(self, person: Person | None, cells: Iterable[JsonCell] = ()) -> None:
        whole: list[str] = []
        parts: list[str] = []
        if person:
            fields = (field for cell in cells if is_name_cell(cell) for field in _NAME_FIELD.finditer(cell["source"]))
            written = [field[2].strip("\"'* ") for field in fields]
            whole = [person.email, f"{person.first_name} {person.last_name}", *written]
            whole = [name for name in whole if "@" in name or len(name.split()) > 1]
            parts = [person.id, *person.first_name.split(), *person.last_name.split(), *" ".join(written).split()]
        self._is_on = person is not None
        self._in_answers = re.compile(rf"(?i)\b{_any_of(whole)}\b")
        # Letter case counts for a single name in a cell, so that Max's `max` stays.
        self._in_cells = re.compile(rf"\b(?:(?i:{_any_of(whole)})|{_any_of(parts)})\b")
        # In a file's name, words may be joined as in AdaQuill.
        start, end = r"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![^\W\d_])|(?=[A-Z]))"
        joined = [name.replace(" ", "") for name in whole]
        self._in_names = re.compile(rf"{start}(?i:{_any_of(whole + joined + parts)}){end}")

    def text(self, text: str) -> str:
        """A file's name, or a message that may quote one."""
        return self._in_names.sub(STAND_IN, text)

    def answer(self, text: str) -> str:
        """The text of an answer. Only a full name or an address is hidden, as a single name may be any word."""
        return self._in_answers.sub(STAND_IN, text)

    def cell(self, cell: JsonCell) -> JsonCell:
        """A cell with its printed output."""
        if not self._is_on:
            return cell
        names = self._in_answers if grade_id_of(cell) else self._in_cells
        source = _NAME_FIELD.sub(rf"\1{STAND_IN}", cell["source"]) if is_name_cell(cell) else cell["source"]
        outputs = [_without(names, output) for output in cell.get("outputs", [])]
        return cell | {"source": names.sub(STAND_IN, source), "outputs": outputs}


def _any_of(names: list[str]) -> str:
    """A pattern for any of these names, the longest first. Very short ones would match much that is no name."""
    telling = sorted({name for name in names if len(name) >= (5 if name.isdigit() else 3)}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, telling))})" if telling else "(?!)"


def _without(names: re.Pattern[str], output: dict[str, Any]) -> dict[str, Any]:
    return output | {"text": names.sub(STAND_IN, text_of(output["text"]))} if "text" in output else output
