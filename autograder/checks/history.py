"""Which of a student's names rest on which, read from the cells that IPython remembers."""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..code.statements import DEFINITIONS, outside_functions, root_of

_PROSE = re.compile(r'^[ \t]*#.*|(?<=:\n)[ \t]+"""[^"]*"""', re.MULTILINE)  # Comment lines and docstrings.


class Cell:
    def __init__(self, source: str) -> None:
        self.source, self.words = source, set(re.findall(r"\w+", _PROSE.sub("", source)))

    @cached_property
    def _top(self) -> list[ast.AST]:
        try:
            return list(outside_functions(ast.parse(self.source)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []

    @cached_property
    def assigns(self) -> set[str]:
        private = {item for node in self._top if isinstance(node, ast.comprehension) for item in ast.walk(node.target)}
        targets = {node for node in self._top if isinstance(getattr(node, "ctx", None), ast.Store)} - private
        return {name for target in targets for name in root_of(target)}

    @cached_property
    def binds(self) -> set[str]:
        return self.assigns | {node.name for node in self._top if isinstance(node, DEFINITIONS)}

    def sets_any(self, names: set[str]) -> bool:
        return bool(names & self.words and names & self.binds)  # Most cells need no parsing.


class History:
    """It errs towards finding a link: any word of a cell's code counts as a use, since a false link costs no point."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.cells = [Cell(text) for text in sources if "_autograder_test(" not in text]

    def used_by(self, names: Iterable[str]) -> set[str] | None:
        """Every name that these may depend on, or None if their cells are not known."""
        found, rest = set(names), self.cells
        if not all(any(cell.sets_any({name}) for cell in rest) for name in found):
            return None
        while linked := [cell for cell in rest if cell.sets_any(found)]:
            found = found.union(*(cell.words for cell in linked))
            rest = [cell for cell in rest if cell not in linked]
        return found

    def between(self, causes: Iterable[str], effects: Iterable[str]) -> list[str]:
        """The cells to run again, in order, so that new values of `causes` reach the variables `effects`."""
        fixed, touched, stale = set(causes), set(causes), set()
        for cell in self.cells:
            if touched & cell.words and not cell.sets_any(fixed):
                touched |= cell.binds
                stale.add(cell)
        wanted, chosen = set(effects), []
        for cell in reversed(self.cells):
            if wanted & cell.words and wanted & cell.assigns:
                wanted -= cell.assigns
                if cell in stale:
                    wanted |= cell.words - cell.assigns
                    chosen.append(cell.source)
        return chosen[::-1]
