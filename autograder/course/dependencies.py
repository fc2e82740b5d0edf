"""Which answers each name of an instructor's notebook rests on."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from autograder.code.statements import Statement, root_of


@dataclass(frozen=True)
class Origin:
    """The answers, by grade_id, that went into a value."""

    nearest: frozenset[str] = frozenset()  # Those reached without passing through another answer.
    all: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Binding:
    origin: Origin
    answer: str  # The answer that set the name last, if one did.
    reads_when_called: frozenset[str]


class Dependencies:
    """Follows a notebook from the top. At each point it knows the origin of the names set so far."""

    def __init__(self) -> None:
        self._bindings: dict[str, _Binding] = {}
        self.imported: set[str] = set()  # A module is nobody's answer, wherever it was imported.

    def __contains__(self, name: str) -> bool:
        return name in self._bindings or name in self.imported

    def follow(self, statement: Statement, answer: str = "") -> None:
        """Take note of the next statement, which is given code unless it is in this answer."""
        if statement.is_import:
            self.imported |= statement.binds
            self._bindings = {name: one for name, one in self._bindings.items() if name not in statement.binds}
            return
        self.imported -= statement.binds
        altered = (statement.alters | self._worked_on(statement)) - self.imported
        origin = self.origin_of(statement.reads | altered)
        if answer:
            origin = Origin(frozenset([answer]), origin.all | {answer})
        # A function finds its names when it is called, and an answer further down may have set them by then.
        binding = _Binding(origin, answer, statement.reads if statement.defines else frozenset())
        self._bindings |= dict.fromkeys(statement.binds, binding)
        for name in altered - statement.binds:
            self._bindings[name] = replace(self._bindings.get(name, binding), origin=origin)

    def _worked_on(self, statement: Statement) -> set[str]:
        """The name of an answer's object on which a method is called for its effect, as in `ax.set_title("a")`."""
        match statement.node:
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                return {name for name in root_of(method) if self.origin_of([name]).all}
        return set()

    def read_when_called(self, names: Iterable[str]) -> set[str]:
        """The global names that these functions and classes read, and those that they call in turn."""
        found: set[str] = set()
        waiting = list(names)
        while waiting:
            binding = self._bindings.get(waiting.pop())
            new = binding.reads_when_called - found if binding else frozenset()
            found |= new
            waiting += new
        return found

    def origin_of(self, names: Iterable[str]) -> Origin:
        nearest: set[str] = set()
        every: set[str] = set()
        waiting, seen = [(name, True) for name in names], set()
        while waiting:
            name, is_direct = waiting.pop()
            if (name, is_direct) in seen or name not in self._bindings:
                continue
            seen.add((name, is_direct))
            binding = self._bindings[name]
            every |= binding.origin.all
            if is_direct:
                nearest |= binding.origin.nearest
            waiting += [(read, is_direct and not binding.answer) for read in binding.reads_when_called]
        return Origin(frozenset(nearest), frozenset(every))
