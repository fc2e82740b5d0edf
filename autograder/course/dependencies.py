"""Works out which answers each name of an instructor's notebook rests on."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from autograder.code.statements import Statement
from autograder.code.syntax import root_of


@dataclass(frozen=True)
class Origin:
    """The answers, by grade_id, that went into a value."""

    nearest: frozenset[str] = frozenset()  # Those reached without passing through another answer.
    all: frozenset[str] = frozenset()  # Those reached in any way.


@dataclass(frozen=True)
class _Binding:
    """What is known of one name's present value."""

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
        """Take note of the next statement. `answer` is the grade_id of its cell, or empty for given code."""
        if statement.is_import:
            self.imported |= statement.binds
            self._bindings = {name: kept for name, kept in self._bindings.items() if name not in statement.binds}
            return
        self.imported -= statement.binds
        altered = (statement.alters | self._worked_on(statement)) - self.imported
        origin = self.origin_of(statement.reads | altered)
        if answer:
            origin = Origin(frozenset([answer]), origin.all | {answer})
        # A function finds its names when it is called, and an answer further down may have set them by then.
        binding = _Binding(origin, answer, statement.reads if statement.has_function else frozenset())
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
        reached: set[str] = set()
        waiting = list(names)
        while waiting:
            binding = self._bindings.get(waiting.pop())
            new = binding.reads_when_called - reached if binding else frozenset()
            reached |= new
            waiting += new
        return reached

    def origin_of(self, names: Iterable[str]) -> Origin:
        """The answers that went into these names, and into all that their functions read when called."""
        nearest: set[str] = set()
        every: set[str] = set()
        waiting = [(name, True) for name in names]  # With whether the way to it has passed through no answer.
        seen = set()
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
