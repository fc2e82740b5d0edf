"""A student's notebook while it is being repaired."""

from collections import Counter
from functools import cached_property

from msgspec.structs import replace

from autograder.code.lines import blocks_of, cached_words_in, code_lines
from autograder.code.names import names_of
from autograder.course.model import SKIP, Cell, Role, Template
from autograder.intake.model import Sheet
from autograder.intake.reader import SavedCell, clean, typed
from autograder.words import listing

RECOGNISED = "recognised {} without the cell metadata."
RESTORED = "restored {}, which the notebook lacked."


class Draft:
    """The student's cells in running order, and which of the template's cells each stands for.

    An `index`, like a cell's `home`, is a position in the template. A marked cell is one with a grade_id.
    """

    def __init__(self, template: Template, cells: list[SavedCell]) -> None:
        self.template = template
        self.given = template.cells
        self.cells = cells
        self.released = [clean(cell.released).strip() for cell in self.given]  # The text that students got, by index.
        self.marked = {cell.grade_id: index for index, cell in enumerate(self.given) if cell.grade_id}
        self.answers = [index for index in self.marked.values() if self.given[index].role.is_answer]
        self.claims: dict[int, SavedCell] = {}  # By index: the student's cell that stands for the template's.
        self.doubts: dict[str, str] = {}  # By grade_id: why a person must decide if it earns less than full points.
        self.is_from_otter = False  # The work was done on Otter's release, so it never had our metadata or tests.
        self.rearranged = False  # Whether a repair has changed the order in which code runs.
        self.saved_order: dict[SavedCell, int] = {}  # Each cell's position before any was moved.
        self._repairs: dict[str, dict[str, None]] = {}  # For each kind of repair, the cells' names in order.

    def claim(self, index: int, cell: SavedCell) -> None:
        """Let the cell stand for this one of the template's, in place of any other."""
        if cell.home is not None:
            del self.claims[cell.home]
        if index in self.claims:
            self.claims[index].home = None
        self.claims[index] = cell
        cell.home = index

    def note(self, repair: str, name: str) -> None:
        """Record a repair. All the names of one kind of repair go in one sentence, at its `{}`."""
        self._repairs.setdefault(repair, {})[self.template.name_of(name)] = None

    def doubt(self, index: int, why: str) -> None:
        """Send the tests and marks that rest on this answer to review, should they earn less than full points."""
        self.doubts.update(dict.fromkeys(self.template.question(self.given[index].grade_id).affects, why))

    def lost(self) -> list[int]:
        """The indices of the marked cells that nothing stands for."""
        return [index for index in self.marked.values() if index not in self.claims]

    def is_unchanged(self, index: int, cell: SavedCell) -> bool:
        """Whether the cell holds just what was released at this index."""
        return cell.source.strip() == self.released[index]

    def is_worked(self, index: int, cell: SavedCell | None) -> bool:
        """Whether the cell holds more than was handed out. Where tests judge it, comments don't count."""
        if cell is None or cell.source.strip() in ("", self.released[index]):
            return False
        given = self.given[index]
        judged = given.role is Role.ANSWER and given.kind == "code"
        return not judged or code_lines(cell.source) not in ([], code_lines(self.released[index]))

    def is_marked(self, cell: SavedCell) -> bool:
        """Whether the cell stands for one of the template's marked cells."""
        return cell.home is not None and self.given[cell.home].role is not Role.PLAIN

    def is_students(self, cell: SavedCell) -> bool:
        """Whether the student wrote the cell's text, and it will be kept."""
        if cell.home is None:
            return bool(cell.source.strip()) and cell.source.strip() not in self._released_texts
        role = self.given[cell.home].role
        return (role is Role.PLAIN or role.is_answer) and self.is_worked(cell.home, cell)

    def code_of(self, cell: SavedCell) -> str:
        """The code that will run for this cell."""
        if cell.home is None or self.given[cell.home].role is Role.PLAIN:
            return cell.source if cell.kind == "code" else ""
        given = self.given[cell.home]
        if given.kind != "code":
            return ""
        return cell.source if given.role.is_answer else given.source

    @cached_property
    def _released_texts(self) -> set[str]:
        return set(self.released)

    @cached_property
    def answer_names(self) -> dict[int, frozenset[str]]:
        """The names by which each code answer is known, by index.

        They are the names that no other cell defines, and that another cell uses or the answer's blank shows.
        """
        code = {index: cell for index, cell in enumerate(self.given) if cell.kind == "code"}
        solved = {index: self.template.reference.get(cell.grade_id, cell.released) for index, cell in code.items()}
        binders = Counter(name for text in solved.values() for name in names_of(text).binds)
        mentions = Counter(word for cell in code.values() for word in cached_words_in(cell.source))
        by_index = {}
        for index in (index for index in self.answers if index in code):
            handed_out = set(blocks_of(self.released[index])).intersection(blocks_of(clean(solved[index])))
            written = names_of(solved[index]).binds.difference(*(names_of(text).binds for text in handed_out))
            by_index[index] = frozenset(name for name in written if binders[name] == 1 and mentions[name])
        return by_index

    def notes(self) -> list[str]:
        """One sentence for each kind of repair that was made."""
        if self.is_from_otter:
            self._repairs = {text: ids for text, ids in self._repairs.items() if text not in (RECOGNISED, RESTORED)}
        return [f"{self.template.name}.ipynb: {text.format(listing(list(ids)))}" for text, ids in self._repairs.items()]

    def sheet(self) -> Sheet:
        """The notebook as it stands, ready to run."""
        return Sheet(name=self.template.name, cells=tuple(map(self._finished, self.cells)), doubts=self.doubts)

    def _finished(self, cell: SavedCell) -> Cell:
        """The cell to run for a saved one. Of a marked cell, only an answer keeps the student's text."""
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
