"""Takes a student's name out of what a grader is shown."""

import re
from typing import Any

from autograder.course.notebook import grade_id_of
from autograder.gradebook.autograded.defuse import text_of
from autograder.gradebook.autograded.notebook import JsonCell
from autograder.gradebook.students import Person

STAND_IN = "‹student›"
_NAME_FIELD = re.compile(r"(?im)^(\W*(?:name|student(?:[ _]?(?:id|name|number))?|collaborators)\W*[=:][ *]*)\S.*$")


class NameMask:
    """Hides one student's id, names and address. With no person, it hides nothing."""

    def __init__(self, person: Person | None) -> None:
        known = (person.email, person.id, person.first_name, person.last_name) if person else ()
        # Shorter words and numbers would match much that is no name.
        names = [name for name in known if len(name) >= (5 if name.isdigit() else 3)]
        pattern = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?![^\W_])" if names else "(?!)"
        self._exact, self._any_case = re.compile(pattern), re.compile(pattern, re.IGNORECASE)
        self._is_on = person is not None

    def text(self, text: str) -> str:
        """A file's name, or a message that may quote one."""
        return self._any_case.sub(STAND_IN, text)

    def cell(self, cell: JsonCell) -> JsonCell:
        """A cell that is no part of the answer. Letter case counts here, so that Max's `max` stays."""
        if not self._is_on:
            return cell
        source = self._exact.sub(STAND_IN, cell["source"])
        if not grade_id_of(cell) and source.count("\n") < 6:  # Such as the cell in which nbgrader asks for a name.
            source = _NAME_FIELD.sub(rf"\1{STAND_IN}", source)
        return cell | {"source": source, "outputs": [self._output(output) for output in cell.get("outputs", [])]}

    def _output(self, output: dict[str, Any]) -> dict[str, Any]:
        return output | {"text": self._exact.sub(STAND_IN, text_of(output["text"]))} if "text" in output else output
