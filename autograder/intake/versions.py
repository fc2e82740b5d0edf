"""Finds the files that could be each notebook of the assignment, by their content first and their name second."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from posixpath import basename

from autograder.code.names import names_of
from autograder.course.model import Assignment, Files, Role, Template
from autograder.course.setting_types import Options
from autograder.disk.contents import Content, occurrences, start_of
from autograder.intake.cells import repair
from autograder.intake.cells.draft import Draft
from autograder.intake.reader import Damaged, SavedCell, Unreadable, clean, load_notebook, saved_cells
from autograder.intake.salvage import merged, salvage
from autograder.intake.scratch import is_scratch

_START_BYTES = 4096
_NOTEBOOK_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"')
_CONVINCING = 0.25  # The share of a template's cells that makes a file of any name a version of it.


class NotebookVersion:
    """One file, read as one notebook of the assignment."""

    def __init__(self, path: str, template: Template, cells: list[SavedCell]) -> None:
        self.path = path
        self.sheet, self.notes = repair(template, cells)

    @cached_property
    def answered(self) -> set[str]:
        """The grade_ids of the answers that hold something of the student's."""
        changed = (cell for cell in self.sheet.cells if cell.source != cell.released)
        return {cell.grade_id for cell in changed if cell.role.is_answer and cell.source.strip()}

    @cached_property
    def work(self) -> tuple[str, ...]:
        """All that the student wrote."""
        editable = (cell for cell in self.sheet.cells if cell.role is Role.PLAIN or cell.role.is_answer)
        texts = (cell.source.strip() for cell in editable if cell.source != cell.released)
        return tuple(text for text in texts if text)


class Pile:
    """A submission's notebook files, sorted by the notebook that each one is."""

    def __init__(self, assignment: Assignment, options: Options) -> None:
        self.assignment = assignment
        self.options = options
        self.versions: dict[str, list[NotebookVersion]] = {template.name: [] for template in assignment.notebooks}
        self.rejected: dict[str, str] = {}  # By path: the rest of a sentence that says why.
        self.scratch: set[str] = set()  # The rejected paths that were read, and cannot be anyone's answers.
        self.damaged: dict[str, list[list[SavedCell]]] = {}  # By rejected path: what `salvage` found, if anything.
        self.unrecognised: dict[str, list[SavedCell]] = {}  # By rejected path: cells that match no notebook.

    def all_versions(self) -> list[NotebookVersion]:
        """The versions of all the notebooks together."""
        return [version for versions in self.versions.values() for version in versions]

    def add(self, files: Files) -> None:
        """Read and repair each notebook among the files, and keep it as a version or record why it is none."""
        for path, data in files.items():
            if path in self.assignment.files or not looks_like_notebook(path, data):
                continue
            try:
                cells = saved_cells(load_notebook(data, self.options))
                if not (template := self._identify(path, cells)):
                    templates = self.assignment.notebooks
                    if not named_like(path, templates) and is_scratch(cells, templates):
                        self.scratch.add(path)
                    self.unrecognised[path] = cells
                    raise Unreadable("holds none of the assignment's work")
                self.versions[template.name].append(NotebookVersion(path, template, cells))
            except Unreadable as cause:
                self.rejected[path] = str(cause)
                if isinstance(cause, Damaged) and (sides := salvage(bytes(data), self.options)):
                    self.damaged[path] = sides
            except Exception as error:  # A fault of ours with one notebook must not stop the class.
                self.rejected[path] = f"met a fault in the grader while it was being repaired ({type(error).__name__})"

    def salvaged(self, path: str, template: Template, *, sides_apart: bool = False) -> list[NotebookVersion]:
        """What survives of a damaged file, if it may be this notebook. Only `sides_apart` gives more than one."""
        sides = [[copy(cell) for cell in side] for side in self.damaged[path]]  # A repair changes its cells.
        with suppress(Exception):  # A fault of ours must not stop the class, and the file is in review anyway.
            whole = merged(sides)
            meant = self._identify(path, whole) or named_like(path, self.assignment.notebooks)
            if meant in (None, template):
                return [NotebookVersion(path, template, cells) for cells in (sides if sides_apart else [whole])]
        return []

    def _identify(self, path: str, cells: list[SavedCell]) -> Template | None:
        """The notebook of the assignment that a file is, if it is any."""
        templates = self.assignment.notebooks
        named = named_like(path, templates)
        ids = {cell.grade_id for cell in cells}
        if named and path == f"{named.name}.ipynb":
            with_these_ids = [other for other in templates if _grade_ids(other) == ids - {""}]
            if len(with_these_ids) == 1 and with_these_ids[0] is named:
                return named  # The usual case.
        shares = _shares(templates, ids, {cell.source.strip() for cell in cells})
        best = max(templates, key=lambda template: (shares[template.name], template is named))
        named_is_close = named is not None and shares[named.name] * 2 > shares[best.name]
        if shares[best.name] >= _CONVINCING and not named_is_close:
            return best
        if named and (shares[named.name] or not any(cell.grade_id for cell in named.cells)):
            return named
        # A notebook written from scratch shares no cell with the template, but defines what it asks for.
        defined = {name for cell in cells if cell.kind == "code" for name in names_of(cell.source).binds}
        for template in [named] if named else templates:
            asked = [names for names in Draft(template, []).answer_names.values() if names]
            answered = [names for names in asked if names & defined]
            if answered and (named or len(answered) * 2 >= len(asked)):
                return template
        return None


def _grade_ids(template: Template) -> set[str]:
    return {cell.grade_id for cell in template.cells if cell.grade_id}


def looks_like_notebook(path: str, data: Content) -> bool:
    """Whether a file is meant as a notebook, by its name or by how it begins."""
    name = basename(path).lower()
    if name.startswith("._"):  # macOS keeps a file's attributes in these.
        return False
    if name.endswith(".ipynb"):
        return True
    return bool(_NOTEBOOK_START.match(start_of(data, _START_BYTES))) and occurrences(b'"cell_type"', data) > 0


def named_like(path: str, templates: Sequence[Template]) -> Template | None:
    """The template whose name is part of this file's name, ignoring case and punctuation. The longest name wins."""
    if exact := next((template for template in templates if path == f"{template.name}.ipynb"), None):
        return exact
    name = _words(basename(path))
    matches = [template for template in templates if _words(template.name) in name]
    return max(matches, key=lambda template: len(template.name), default=None)


def _words(name: str) -> str:
    """A name's words and numbers in lower case, each between spaces, so that `in` matches only whole words."""
    words = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).casefold())
    return f" {' '.join(words)} "


def _shares(templates: Sequence[Template], ids: set[str], texts: set[str]) -> dict[str, float]:
    """How much of each template a file holds. An id or a text that several templates have counts for less."""
    signs = {
        template.name: {(cell.grade_id, clean(cell.released).strip()) for cell in template.cells if cell.released}
        for template in templates
    }
    owners = Counter(part for pairs in signs.values() for part in {part for pair in pairs for part in pair})
    shares = {}
    for name, pairs in signs.items():
        held = total = 0.0
        for grade_id, text in pairs:
            by_text = 1 / owners[text] ** 2
            by_id = 1 / owners[grade_id] ** 2 if grade_id else 0.0
            total += by_text + by_id
            held += (by_text if text in texts else 0.0) + (by_id if grade_id in ids else 0.0)
        shares[name] = held / total if total else 0.0
    return shares
