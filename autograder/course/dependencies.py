"""Works out which answers each name of an instructor's notebook rests on."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from autograder.code.imports import module_name
from autograder.code.names import dotted_names
from autograder.code.statements import Statement, statements_of
from autograder.code.syntax import parse, root_of


@dataclass(frozen=True)
class Origin:
    """The answers, by grade_id, that went into a value."""

    nearest: frozenset[str] = frozenset()  # Those reached without passing through another answer.
    all: frozenset[str] = frozenset()  # Those reached in any way.


@dataclass(frozen=True)
class _NameOrigin:
    """What is known of one name's present value."""

    origin: Origin
    answer: str  # The answer that set the name last, if one did.
    reads_when_called: frozenset[str]


class Dependencies:
    """Follows a notebook from the top. At each point it knows the origin of the names set so far."""

    def __init__(self, modules: Mapping[str, str] = {}) -> None:
        """`modules` are the worked modules, by path. Each top-level name of one is an answer: "metrics.py:recall"."""
        self._module_answers = {module_name(path): _answers_in(path, text) for path, text in modules.items()}
        self.module_answers = [
            binding.answer for bindings in self._module_answers.values() for binding in bindings.values()
        ]
        self._bindings: dict[str, _NameOrigin] = {}
        self.imported: set[str] = set()  # A module is nobody's answer, wherever it was imported.

    def __contains__(self, name: str) -> bool:
        return name in self._bindings or name in self.imported

    def follow(self, statement: Statement, answer: str = "") -> None:
        """Take note of the next statement. `answer` is the grade_id of its cell, or empty for given code."""
        if statement.is_import:
            self.imported |= statement.binds
            self._bindings = {name: kept for name, kept in self._bindings.items() if name not in statement.binds}
            self._bindings |= self._imported_answers(statement.node)
            return
        if self._module_answers:
            statement = replace(statement, reads=statement.reads | dotted_names(parse(statement.source).body))
        self.imported -= statement.binds
        altered = (statement.alters | self._worked_on(statement)) - self.imported
        origin = self.origin_of(statement.reads | altered)
        if answer:
            origin = Origin(frozenset([answer]), origin.all | {answer})
        # A function finds its names when it is called, and an answer further down may have set them by then.
        binding = _NameOrigin(origin, answer, statement.reads if statement.has_function else frozenset())
        self._bindings |= dict.fromkeys(statement.binds, binding)
        for name in altered - statement.binds:
            self._bindings[name] = replace(self._bindings.get(name, binding), origin=origin)

    def _imported_answers(self, node: ast.stmt | None) -> dict[str, _NameOrigin]:
        """The answers of worked modules that an import brings in, by the names, dotted or not, that then reach them."""
        answers = {}
        for alias in node.names if self._module_answers and isinstance(node, ast.Import | ast.ImportFrom) else ():
            source = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            for module, bindings in self._module_answers.items():
                for name, binding in bindings.items():
                    full_name = f"{module}.{name}"
                    if source == f"{module}.*":
                        answers[name] = binding
                    elif full_name == source or full_name.startswith(f"{source}."):
                        answers[(alias.asname or alias.name) + full_name.removeprefix(source)] = binding
        return answers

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


def _answers_in(path: str, text: str) -> dict[str, _NameOrigin]:
    """Each top-level name that a worked module defines, with the module's other answers that it rests on."""
    inside = Dependencies()
    names: list[str] = []
    for statement in statements_of(text):
        if not statement.is_import and len(statement.binds) == 1:
            names += statement.binds
            inside.follow(statement, f"{path}:{names[-1]}")
    origins = {name: Origin(frozenset([f"{path}:{name}"]), inside.origin_of([name]).all) for name in names}
    return {name: _NameOrigin(origin, f"{path}:{name}", frozenset()) for name, origin in origins.items()}
