"""A student's notebook while it is being repaired."""

import re
from collections import Counter
from functools import cached_property

from msgspec.structs import replace

from autograder.course.model import SKIP, Cell, Role, Template
from autograder.intake.code import code_lines, names, statements
from autograder.intake.model import Sheet
from autograder.intake.reader import Found, clean, typed
from autograder.words import listing


class Draft:
    """The student's cells in running order. An index, or a cell's `home`, is a place in the template."""

    def __init__(self, template: Template, cells: list[Found]) -> None:
        self.template, self.given, self.cells = template, template.cells, cells
        self.released = [clean(cell.released).strip() for cell in self.given]
        self.marked = {cell.grade_id: index for index, cell in enumerate(self.given) if cell.grade_id}
        self.answers = [index for index in self.marked.values() if self.given[index].role.is_answer]
        self.claims: dict[int, Found] = {}
        self.doubts: dict[str, str] = {}
        self.rearranged = False
        self.saved_order: dict[Found, int] = {}
        self._repairs: dict[str, dict[str, None]] = {}

    def claim(self, index: int, cell: Found) -> None:
        """Let the cell stand for this one of the template's, in place of any other."""
        if cell.home is not None:
            del self.claims[cell.home]
        if index in self.claims:
            self.claims[index].home = None
        self.claims[index], cell.home = cell, index

    def note(self, repair: str, name: str) -> None:
        """Record a repair. All the names of one kind of repair go in one sentence, at its `{}`."""
        self._repairs.setdefault(repair, {})[name] = None

    def doubt(self, index: int, why: str) -> None:
        self.doubts.update(dict.fromkeys(self.template.question(self.given[index].grade_id).affects, why))

    def lost(self) -> list[int]:
        """The marked cells that nothing stands for."""
        return [index for index in self.marked.values() if index not in self.claims]

    def is_unchanged(self, index: int, cell: Found) -> bool:
        return cell.source.strip() == self.released[index]

    def is_worked(self, index: int, cell: Found | None) -> bool:
        """Whether the cell holds more than was handed out. Where tests judge it, comments don't count."""
        if cell is None or cell.source.strip() in ("", self.released[index]):
            return False
        given = self.given[index]
        judged = given.role is Role.ANSWER and given.kind == "code"
        return not judged or code_lines(cell.source) not in ([], code_lines(self.released[index]))

    def is_marked(self, cell: Found) -> bool:
        return cell.home is not None and self.given[cell.home].role is not Role.PLAIN

    def is_own(self, cell: Found) -> bool:
        """Whether the student wrote the cell's text, and it will be kept."""
        if cell.home is None:
            return bool(cell.source.strip()) and cell.source.strip() not in self._released_texts
        role = self.given[cell.home].role
        return (role is Role.PLAIN or role.is_answer) and self.is_worked(cell.home, cell)

    def runs(self, cell: Found) -> str:
        """The code that will run for this cell."""
        if cell.home is None or self.given[cell.home].role is Role.PLAIN:
            return cell.source if cell.kind == "code" else ""
        given = self.given[cell.home]
        return "" if given.kind != "code" else cell.source if given.role.is_answer else given.source

    @cached_property
    def _released_texts(self) -> set[str]:
        return set(self.released)

    @cached_property
    def wanted(self) -> dict[int, frozenset[str]]:
        """The names by which each code answer is known: those that it alone defines, and others use or it shows."""
        code = {index: cell for index, cell in enumerate(self.given) if cell.kind == "code"}
        solved = {index: self.template.reference.get(cell.grade_id, cell.released) for index, cell in code.items()}
        binders = Counter(name for text in solved.values() for name in names(text).binds)
        mentions = Counter(word for cell in code.values() for word in set(re.findall(r"\w+", cell.source)))
        wanted = {}
        for index in filter(code.__contains__, self.answers):
            handed_out = set(statements(self.released[index])).intersection(statements(clean(solved[index])))
            own = names(solved[index]).binds.difference(*(names(text).binds for text in handed_out))
            wanted[index] = frozenset(name for name in own if binders[name] == 1 and mentions[name])
        return wanted

    def notes(self) -> list[str]:
        return [f"{self.template.name}.ipynb: {text.format(listing(list(ids)))}" for text, ids in self._repairs.items()]

    def sheet(self) -> Sheet:
        return Sheet(name=self.template.name, cells=tuple(map(self._finished, self.cells)), doubts=self.doubts)

    def _finished(self, cell: Found) -> Cell:
        if cell.home is None:
            tags = (SKIP,) if SKIP in typed(cell.metadata.get("tags"), list) else ()
            attachments = {} if cell.kind == "code" else cell.attachments
            return Cell(kind=cell.kind, source=cell.source, tags=tags, attachments=attachments)
        given = self.given[cell.home]
        plain = given.role is Role.PLAIN
        if cell.kind != given.kind and not plain:
            self.note("restored the cell type of {}.", given.grade_id)
        if not plain and not given.role.is_answer:
            return given
        if given.role is Role.WRITTEN and not cell.source.strip() and not cell.attachments:
            # Cleared to nothing, it is as unanswered as one that still holds what was released.
            return replace(given, source="", released="")
        kind = cell.kind if plain else given.kind
        attachments = {} if kind == "code" else given.attachments | cell.attachments
        source = given.released if self.is_unchanged(cell.home, cell) else cell.source
        return replace(given, kind=kind, source=source, attachments=attachments)
