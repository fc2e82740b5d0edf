"""Collects the text that a source cell hides, and recognises it again after copying or reformatting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.authoring.faults import Place
from autograder.authoring.markers import SOLUTION, Region, first_marker, regions
from autograder.course.model import Cell
from autograder.course.prompts import is_prompt
from autograder.course.setting_types import Markers

PUBLIC = "public"  # The tag of a cell whose hidden text may also stand in the release.
_TELLING = 20  # Characters, less spaces and quotes. Shorter lines coincide all the time.
# Lines that any code may have, so that they give nothing away.
_ROUTINE = re.compile(r"\s*(#|@|%|import |from \S+ import |(async )?def |class |(pass|else:|try:)\s*$|$)")
_DOCSTRING = re.compile(r"(?ms)^[ \t]*[rR]?(\"{3}|'{3}).*?\1")
# Terminal colours, also as JSON writes them, and escaped line breaks and tabs.
_NOISE = re.compile(r"\x1b\[[\d;]*m|\\u001b\[[\d;]*m|\\+[nt]")
_SPACING = " \t\r\n\xa0\"'\\,"


def squeezed(text: str) -> str:
    """The text without the spaces, quotes, commas and escapes that reformatting, colouring or JSON would change."""
    text = _NOISE.sub("", text)
    for letter in _SPACING:  # Several times faster than `translate` on text that is not ASCII, such as a picture's.
        text = text.replace(letter, "")
    return text


@dataclass(frozen=True)
class Secret:
    """The text of one hidden region. Its methods take squeezed text."""

    place: Place
    kind: str
    lines: dict[str, int]  # Each squeezed line that could give something away, with its line number.
    heading: str  # The squeezed `def` line above it, if any.
    code: str = ""  # The region as it was written, if it is in a code cell.

    def __str__(self) -> str:
        return f"the {self.kind} of {self.place.line(min(self.lines.values()))}"

    def copied_in(self, text: str, *, is_program: bool = False, nearly: bool = False) -> bool:
        """Whether the text holds the whole region, or with `nearly` most of it, and not by chance."""
        present = [line for line in self.lines if line in text]
        size = sum(map(len, present))
        whole = "".join(self.lines)
        if len(present) < len(self.lines):
            telling = [line for line in present if len(line) >= _TELLING]
            return nearly and len(telling) >= 3 and size >= 0.75 * len(whole)
        if self.heading and self.heading + whole in text:
            return True
        if whole.startswith("return"):
            # A formula is a whole answer, however short.
            if whole in text and len(re.findall(r"\w+|\W", whole.removeprefix("return"))) >= 5:
                return True
        elif is_program and self.kind == SOLUTION and size < min(4 * _TELLING, 0.4 * len(text)):
            return False  # One step of a longer program, which needs that step too.
        # Short lines are found anywhere, one by one, so they must stand together.
        telling_apart = sum(len(line) for line in present if len(line) >= 12) >= 2 * _TELLING
        return telling_apart or (whole in text and size >= _TELLING)

    def quoted_in(self, text: str, given: str) -> bool:
        """Whether the text holds a telling line or a copy of the region, which the released cells, `given`, lack."""
        quoted = any(len(line) >= _TELLING and line in text and line not in given for line in self.lines)
        return quoted or (self.copied_in(text) and not self.copied_in(given))


def secrets_of(cell: Cell, place: Place, markers: Markers, no_secret: dict[str, str]) -> Iterator[Secret]:
    """The secret of each hidden region of a cell. An answer without markers is hidden as a whole.

    `no_secret` holds, for a kind of region, the squeezed text that students get anyway.
    """
    if PUBLIC in cell.tags:
        return
    text = _DOCSTRING.sub(lambda docstring: "\n" * docstring[0].count("\n"), cell.source)
    lines = text.split("\n")
    hidden = regions(cell.source, markers)
    if cell.role.is_answer and not any(region.kind == SOLUTION for region in hidden):
        hidden.append(Region(SOLUTION, range(len(lines))))
    for region in hidden:
        telling = {}
        for index in region.lines:
            line = lines[index]
            if first_marker(line, markers) or is_prompt(line) or (cell.kind == "code" and _ROUTINE.match(line)):
                continue
            line = squeezed(re.sub(r"\s#\s.*", "", line) if cell.kind == "code" else line)
            if line not in no_secret.get(region.kind, ""):
                telling[line] = index + 1
        if telling:
            above = [line for line in lines[: min(telling.values()) - 1] if line.lstrip().startswith("def ")]
            code = "\n".join(lines[index] for index in region.lines) if cell.kind == "code" else ""
            yield Secret(place, region.kind, telling, squeezed("".join(above[-1:])), code)
