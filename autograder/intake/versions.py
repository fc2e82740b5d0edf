"""Finds the files that could be each notebook of the assignment, by their content first and their name second."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from posixpath import basename

from autograder.course.model import Assignment, Files, Role, Template
from autograder.course.setting_types import Options
from autograder.intake.cells import repair
from autograder.intake.cells.draft import Draft
from autograder.intake.code import names
from autograder.intake.reader import Found, Unreadable, clean, found_cells, load_notebook
from autograder.intake.scratch import is_scratch

_NOTEBOOK_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"')
_CONVINCING = 0.25  # The share of a template's cells that makes a file of any name a version of it.


class Version:
    """One file, read as one notebook of the assignment."""

    def __init__(self, path: str, template: Template, cells: list[Found]) -> None:
        self.path = path
        self.sheet, self.notes = repair(template, cells)

    @cached_property
    def answered(self) -> set[str]:
        cells = self.sheet.cells
        return {c.grade_id for c in cells if c.role.is_answer and c.source != c.released and c.source.strip()}

    @cached_property
    def work(self) -> tuple[str, ...]:
        """All that the student wrote."""
        own = (c for c in self.sheet.cells if (c.role is Role.PLAIN or c.role.is_answer) and c.source != c.released)
        return tuple(text for cell in own if (text := cell.source.strip()))


class Pile:
    """A submission's notebook files, sorted by the notebook that each one is."""

    def __init__(self, assignment: Assignment, options: Options) -> None:
        self.assignment, self.options = assignment, options
        self.versions: dict[str, list[Version]] = {template.name: [] for template in assignment.notebooks}
        self.rejected: dict[str, str] = {}  # By path: the rest of a sentence that says why.
        self.scratch: set[str] = set()  # Those of them that were read, and cannot be anyone's answers.

    def add(self, files: Files) -> None:
        for path, data in files.items():
            if not looks_like_notebook(path, data) or path in self.assignment.files:
                continue
            try:
                cells = found_cells(load_notebook(data, self.options))
                if not (template := self._identify(path, cells)):
                    templates = self.assignment.notebooks
                    if not named_like(path, templates) and is_scratch(cells, templates):
                        self.scratch.add(path)
                    raise Unreadable("holds none of the assignment's work")
                self.versions[template.name].append(Version(path, template, cells))
            except Unreadable as cause:
                self.rejected[path] = str(cause)
            except Exception as error:  # A fault of ours with one notebook must not stop the class.
                self.rejected[path] = f"met a fault in the grader while it was being repaired ({type(error).__name__})"

    def _identify(self, path: str, cells: list[Found]) -> Template | None:
        templates = self.assignment.notebooks
        named = named_like(path, templates)
        ids = {cell.grade_id for cell in cells}
        if named and path == f"{named.name}.ipynb" and ids - {""} == {c.grade_id for c in named.cells} - {""}:
            twins = (other for other in templates if other is not named)
            if all(ids - {""} != {c.grade_id for c in other.cells} - {""} for other in twins):
                return named
        texts = {cell.source.strip() for cell in cells}
        shares = _shares(templates, ids, texts)
        best = max(templates, key=lambda template: (shares[template.name], template is named))
        if shares[best.name] >= _CONVINCING and not (named and shares[named.name] * 2 > shares[best.name]):
            return best
        if named and (shares[named.name] or not any(cell.grade_id for cell in named.cells)):
            return named
        # A notebook written from scratch shares no cell with the template, but defines what it asks for.
        defined: set[str] = set().union(*(names(cell.source).binds for cell in cells if cell.kind == "code"))
        for template in [named] if named else templates:
            wanted = [bool(defined & asked) for asked in Draft(template, []).wanted.values() if asked]
            if any(wanted) and (named or sum(wanted) * 2 >= len(wanted)):
                return template
        return None


def looks_like_notebook(path: str, data: bytes) -> bool:
    name = basename(path).lower()
    if name.startswith("._"):  # macOS keeps a file's attributes in these.
        return False
    return name.endswith(".ipynb") or (bool(_NOTEBOOK_START.match(data)) and b'"cell_type"' in data)


def named_like(path: str, templates: Sequence[Template]) -> Template | None:
    """The notebook whose name stands in the file's, whatever the case and the punctuation; of several, the longest."""
    if exact := next((template for template in templates if path == f"{template.name}.ipynb"), None):
        return exact
    name = _words(basename(path))
    matches = [template for template in templates if _words(template.name) in name]
    return max(matches, key=lambda template: len(template.name), default=None)


def _words(name: str) -> str:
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
            weight = 1 / owners[text] ** 2
            by_id = 1 / owners[grade_id] ** 2 if grade_id else 0.0
            total += weight + by_id
            held += weight * (text in texts) + by_id * (grade_id in ids)
        shares[name] = held / total if total else 0.0
    return shares
