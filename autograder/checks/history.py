"""Works out which of a student's names rest on which, from the cells that IPython remembers."""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..code.lines import without_prose, words_in
from ..code.names import assigned_names
from ..code.syntax import DEFINITIONS, outside_functions, try_parse

# Such a line uses nothing: whatever needs the names that it brings will mention them itself.
_PLAIN_IMPORT = re.compile(r"^(?:import|from) (?!.* as )[\w., ]+$", re.MULTILINE)


class PastCell:
    """A cell that has run. It is parsed only if its words don't settle a question, which is seldom."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.words = words_in(without_prose(_PLAIN_IMPORT.sub("", source)))

    @cached_property
    def _body(self) -> list[ast.stmt]:
        parsed = try_parse(self.source)
        # A cell may be run again as plain Python, so one with magics left in it is of no use.
        return parsed.body if parsed and parsed.python == self.source else []

    @cached_property
    def assigns(self) -> set[str]:
        """The variables that it assigns to, in whole or in part."""
        return assigned_names(self._body)

    @cached_property
    def binds(self) -> set[str]:
        """The variables that it assigns to, and the functions and classes that it defines."""
        return self.assigns | {node.name for node in outside_functions(*self._body) if isinstance(node, DEFINITIONS)}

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
        unlinked = self.cells
        while linked := [cell for cell in unlinked if cell.sets_any(used)]:
            used = used.union(*(cell.words for cell in linked))
            unlinked = [cell for cell in unlinked if cell not in linked]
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

    def _resting_on(self, causes: set[str]) -> set[PastCell]:
        """The cells that use these names, directly or through other cells, without setting any of them."""
        touched = set(causes)
        cells = set()
        for cell in self.cells:
            if touched & cell.words and not cell.sets_any(causes):
                touched |= cell.binds
                cells.add(cell)
        return cells
