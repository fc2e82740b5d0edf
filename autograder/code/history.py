"""Works out which of a student's names rest on which, from the cells that IPython remembers."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .lines import without_prose, words_in
from .names import assigned_names
from .syntax import DEFINITIONS, outside_functions, try_parse

# Such a line uses nothing: whatever needs the names that it brings will mention them itself.
_PLAIN_IMPORT = re.compile(r"^(?:import|from) (?!.* as )[\w., ]+$", re.MULTILINE)


@lru_cache(maxsize=512)  # Each failed test asks about much the same cells.
def _words_of(source: str) -> frozenset[str]:
    return frozenset(words_in(without_prose(_PLAIN_IMPORT.sub("", source))))


@lru_cache(maxsize=512)
def _assigned_and_defined(source: str) -> tuple[frozenset[str], frozenset[str]]:
    parsed = try_parse(source)
    # A cell may be run again as plain Python, so one with magics left in it is of no use.
    body = parsed.body if parsed and parsed.python == source else []
    defined = (node.name for node in outside_functions(*body) if isinstance(node, DEFINITIONS))
    return frozenset(assigned_names(body)), frozenset(defined)


class PastCell:
    """A cell that has run. It is parsed only if its words don't settle a question, which is seldom."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.words = _words_of(source)

    @property
    def assigns(self) -> frozenset[str]:
        """The variables that it assigns to, in whole or in part."""
        return _assigned_and_defined(self.source)[0]

    @property
    def binds(self) -> frozenset[str]:
        """The variables that it assigns to, and the functions and classes that it defines."""
        return self.assigns | _assigned_and_defined(self.source)[1]

    def sets_any(self, names: set[str]) -> bool:
        """Whether it binds any of these names."""
        return bool(names & self.words and names & self.binds)


class History:
    """The cells that a notebook has run, less its checks, and the links between their names.

    It errs towards finding a link: any word of a cell's code counts as a use, since a false link costs no point.
    """

    def __init__(self, sources: Sequence[str]) -> None:
        self.cells = [PastCell(text) for text in sources if "_autograder_test(" not in text]

    def used_by(self, names: Iterable[str]) -> set[str] | None:
        """Every name that these may depend on, or None if their cells are not known."""
        used = set(names)
        if not all(any(cell.sets_any({name}) for cell in self.cells) for name in used):
            return None
        unlinked = set(self.cells)
        while True:
            count = len(unlinked)
            for cell in reversed(self.cells):  # Code mostly rests on what is above it, so one round finds nearly all.
                if cell in unlinked and cell.sets_any(used):
                    used |= cell.words
                    unlinked.remove(cell)
            if len(unlinked) == count:
                return used

    def between(self, causes: Iterable[str], effects: Iterable[str]) -> list[str]:
        """The cells to run again, in order, so that new values of `causes` reach the variables `effects`."""
        stale = self._resting_on(set(causes))
        wanted = set(effects)
        chosen = []
        for cell in reversed(self.cells):
            if wanted & cell.words and wanted & cell.assigns:
                wanted -= cell.assigns
                if cell in stale:
                    wanted |= cell.words - cell.assigns
                    chosen.append(cell.source)
        return chosen[::-1]

    def words_between(self, causes: Iterable[str], effects: Iterable[str]) -> set[str]:
        """The words of every cell that `between` could choose, for any of these causes and any of these effects."""
        touched, stale = set(causes), []
        for cell in self.cells:
            if touched & cell.words:
                touched |= cell.binds
                stale.append(cell)
        words, wanted = set[str](), set(effects)
        for cell in reversed(stale):
            if wanted & cell.words and wanted & cell.assigns:
                wanted |= cell.words
                words |= cell.words
        return words

    def _resting_on(self, causes: set[str]) -> set[PastCell]:
        """The cells that use these names, directly or through other cells, without setting any of them."""
        touched = set(causes)
        cells = set()
        for cell in self.cells:
            if touched & cell.words and not cell.sets_any(causes):
                touched |= cell.binds
                cells.add(cell)
        return cells
