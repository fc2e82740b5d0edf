"""Tells a notebook in which a student only tried something out from one that may hold their work."""

import re
from collections.abc import Sequence

from autograder.code.lines import without_imports
from autograder.code.names import names_of
from autograder.code.syntax import compiles
from autograder.course.model import Template
from autograder.intake.reader import SavedCell

_LONGEST = 300  # Characters in the whole notebook.
# A function, a class, or three words in a row, as in a comment or a string that answers a question.
_SIGN_OF_WORK = re.compile(r"\b(?:def|class|lambda)\b|[#\"'].*\w+ \w+ \w")


def is_scratch(cells: Sequence[SavedCell], templates: Sequence[Template]) -> bool:
    """Whether the cells are only a few lines of code, with no prose, that touch no name of the assignment's."""
    filled = [cell for cell in cells if cell.source.strip()]
    if sum(len(cell.source) for cell in filled) > _LONGEST:
        return False
    if any(cell.kind != "code" or not compiles(cell.source) or _SIGN_OF_WORK.search(cell.source) for cell in filled):
        return False
    used: set[str] = set()
    for cell in filled:
        names = names_of(without_imports(cell.source))
        used |= names.binds | names.uses
    solved = (
        template.reference.get(cell.grade_id, cell.released)
        for template in templates
        for cell in template.cells
        if cell.kind == "code"
    )
    return not any(used & names_of(without_imports(source)).binds for source in solved)
