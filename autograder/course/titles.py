"""Finds the words by which people know a question: its id, its function, or the heading above it."""

import ast
import html
import re
from collections.abc import Sequence

from autograder.code.lines import cached_words_in
from autograder.code.statements import statements_of
from autograder.course.model import RANDOM_ID, Cell
from autograder.course.regions import without_regions
from autograder.course.setting_types import Markers

_HEADING = re.compile(r"^ {0,3}#{1,6} +(.+?)[ #]*$|<h[1-6]\b[^<>]*>(.+?)</h[1-6]>", re.MULTILINE)
_FENCED_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_DECORATION = re.compile(r"</?[a-zA-Z][^<>]*>|[`*]")


def title_of(cell: Cell, tests: Sequence[Cell], markers: Markers) -> str:
    """A cell's id if a person chose that, or else the function or class that it asks for. Empty if it has neither.

    A helper that only the hidden solution knows is never the title.
    """
    if not RANDOM_ID.fullmatch(cell.grade_id):
        return cell.grade_id
    if cell.kind != "code" or not cell.role.is_answer:
        return ""
    nodes = [statement.node for statement in statements_of(cell.source)]
    defined = [node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    tested = [name for name in defined if any(name in cached_words_in(test.source) for test in tests)]
    outside_solution = cached_words_in(without_regions(cell.source, markers.solution))
    candidates = tested or [name for name in defined if name in outside_solution]
    return candidates[-1] if candidates else ""


def last_heading(text: str, markers: Markers) -> str:
    """The last heading that students see in a Markdown cell, as plain text. Empty if there is none."""
    released = without_regions(text, markers.hidden_tests, markers.mark_scheme, markers.solution)
    headings = ("".join(forms) for forms in _HEADING.findall(_FENCED_CODE.sub("", released)))
    plain = [html.unescape(_DECORATION.sub("", _LINK.sub(r"\1", heading))).strip().rstrip(":") for heading in headings]
    return next(filter(None, reversed(plain)), "")
