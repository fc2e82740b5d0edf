"""Reads a student's answer to one question out of their graded notebook."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from autograder.course.layout import Layout
from autograder.course.model import Role, Template
from autograder.course.notebook import cells_of, grade_id_of
from autograder.disk import MB
from autograder.disk.folders import read_inside
from autograder.gradebook.autograded.folders import newest_folders
from autograder.gradebook.autograded.notebook import UNREADABLE, JsonCell, cells_in_graded_file
from autograder.grading.bases import cells_of_answer
from autograder.grading.fingerprints import digest
from autograder.marking.anonymity import is_name_cell
from autograder.marking.briefs import Brief, definition_in

MOST_NEARBY = 3
MOST_COMPARED = 4000  # Characters of an answer that decide its place in the order.
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
_MAY_SHOW_A_FILE = re.compile(r"\]\s*[(\[:]|<")


class Gist(NamedTuple):
    """What is kept in memory of one answer, to order and group it."""

    text: str
    content: str  # A digest of the answer with its outputs. Empty if the notebook cannot be read.
    is_prose: bool  # It is text alone, so it rests on nothing else of the student's.


class StudentWork:
    """One notebook of one student, with the modules beside it. `cells` is empty if it cannot be read."""

    def __init__(self, template: Template, cells: list[JsonCell], modules: dict[str, str]) -> None:
        self._template, self.cells, self.modules = template, cells, modules
        self._typed = cells_of({"cells": cells})

    def answer(self, brief: Brief) -> list[JsonCell]:
        """The cells that make up the answer: its own, and those that the student added beside it."""
        if brief.module:
            source = definition_in(self.modules.get(brief.module, ""), brief.cells.id)
            return [{"cell_type": "code", "metadata": {}, "source": source, "outputs": []}] if source else []
        return [self.cells[position] for position in self._positions(brief)]

    def nearby(self, brief: Brief) -> list[JsonCell]:
        """The cells with outputs that lead up to a written answer, which often discusses them. Nearest first."""
        positions = self._positions(brief)
        if not positions or not brief.is_by_hand:
            return []
        above = takewhile(lambda at: self._typed[at].role is not Role.WRITTEN, reversed(range(positions[0])))
        shown = [at for at in above if self._typed[at].role is not Role.TEST and self.cells[at].get("outputs")]
        return [self.cells[at] for at in shown[:MOST_NEARBY]]

    def cell(self, grade_id: str) -> JsonCell | None:
        """The cell with this id. Of several, nbgrader grades the last."""
        return next((cell for cell in reversed(self.cells) if grade_id_of(cell) == grade_id), None)

    def gist(self, brief: Brief) -> Gist:
        """The answer in brief. Prose is the same whatever its spacing."""
        cells = self.answer(brief)
        text = "\n\n".join(cell["source"] for cell in cells)
        own = self.cell(brief.cells.id)
        is_prose = own in cells and all(_is_text_alone(cell) for cell in cells)
        if is_prose:
            content = digest(text.split())
        else:
            content = digest([(cell["source"], cell.get("attachments"), _outputs(cell)) for cell in cells])
        return Gist(text[:MOST_COMPARED], content if self.cells else "", is_prose)

    def _positions(self, brief: Brief) -> list[int]:
        positions = cells_of_answer(self._template, self._typed, brief.cells.id)
        return [position for position in positions if not is_name_cell(self.cells[position])]


class ClassWork:
    """The graded notebooks of one assignment. It remembers the gist of each answer until its file changes."""

    def __init__(self, layout: Layout, name: str, briefs: Iterable[Brief]) -> None:
        self._layout, self._name = layout, name
        self._briefs: dict[str, list[Brief]] = defaultdict(list)  # By notebook.
        for brief in briefs:
            self._briefs[brief.template.name].append(brief)
        self._gists: dict[tuple[str, str], tuple[object, dict[str, Gist]]] = {}  # By student and notebook.

    def read(self, student: str, template: Template) -> StudentWork:
        """One student's notebook, never older than the grades that were read before it."""
        paths = {brief.module for brief in self._briefs[template.name] if brief.module}
        for folder in newest_folders(self._layout, self._name, student):
            with suppress(*UNREADABLE):
                cells = cells_in_graded_file((folder / f"{template.name}.ipynb").read_bytes())
                modules = {path: read_inside(folder, path, MB).decode(errors="replace") for path in paths}
                return StudentWork(template, cells, modules)
        return StudentWork(template, [], {})

    def gist(self, student: str, brief: Brief) -> Gist:
        """The gist of one student's answer."""
        notebook = brief.template.name
        state = self._state_of_file(student, notebook)
        known = self._gists.get((student, notebook))
        if known is None or known[0] != state:
            work = self.read(student, brief.template)
            known = self._gists[student, notebook] = state, {one.id: work.gist(one) for one in self._briefs[notebook]}
        return known[1][brief.id]

    def _state_of_file(self, student: str, notebook: str) -> tuple[int, ...]:
        for folder in newest_folders(self._layout, self._name, student):
            with suppress(OSError):
                status = (folder / f"{notebook}.ipynb").stat()
                return status.st_ino, status.st_mtime_ns, status.st_size
        return ()


def _is_text_alone(cell: JsonCell) -> bool:
    return cell["cell_type"] != "code" and not _MAY_SHOW_A_FILE.search(cell["source"])


def _outputs(cell: JsonCell) -> str:
    """What a cell printed and drew, less what differs from one run to the next."""
    outputs = [[output.get(part) for part in ("text", "data", "evalue")] for output in cell.get("outputs", [])]
    return _ADDRESS.sub("", repr(outputs))
