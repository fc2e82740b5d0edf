"""A cell's top-level statements, and which of them a piece of code needs, judged by the names that each uses."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from .magics import MAGIC_RESULT
from .names import altered_names, names_in
from .syntax import DEFINITIONS, UNPARSABLE, all_nodes, outside_functions, parse, root_of

_ALWAYS_BINDING = (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom, *DEFINITIONS)


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a whole answer cell, with what it does to the notebook's names."""

    source: str
    reads: frozenset[str]  # At once, or when its functions are called.
    binds: frozenset[str]  # Holds "*" for `from module import *`, which may set any name.
    replaces: frozenset[str]  # Those of `binds` that it sets whatever happens.
    alters: frozenset[str]  # The names whose objects it changes in place.
    alters_when_called: frozenset[str]  # The same for its functions.
    has_function: bool  # It holds a function or a class, which reads its names when it is called.
    needs_ipython: bool  # It uses a magic's result, as `files = !ls` does, so `source` cannot be run.
    answer: str = ""  # The grade_id, if it is a whole answer cell.
    node: ast.stmt | None = field(default=None, compare=False)  # None for several statements.

    @property
    def is_import(self) -> bool:
        """Whether it is a single `import` or `from` statement."""
        return isinstance(self.node, ast.Import | ast.ImportFrom)


@lru_cache(maxsize=2048)
def statements_of(source: str) -> tuple[Statement, ...]:
    """A cell's top-level statements, each as plain Python without comments. A cell that is not Python has none."""
    try:
        return tuple(_statement(ast.unparse(node), [node]) for node in parse(source).body)
    except UNPARSABLE:
        return ()


def as_statement(source: str, answer: str = "") -> Statement:
    """Read a piece of code as one Statement, keeping its text. Raises SyntaxError if it is not Python."""
    python, body = parse(source)
    return _statement(python, body, answer)


def _statement(source: str, body: list[ast.stmt], answer: str = "") -> Statement:
    reads: set[str] = set()
    binds: set[str] = set()
    replaces: set[str] = set()
    for node in body:
        names = names_in([node])
        reads |= (names.uses | _updated_names(node)) - _loop_and_with_targets(node) - replaces
        binds |= names.binds
        if isinstance(node, _ALWAYS_BINDING):
            replaces |= names.binds
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            binds.add("*")
    nodes = all_nodes(*body)
    return Statement(
        source=source,
        reads=frozenset(reads - {MAGIC_RESULT}),
        binds=frozenset(binds),
        replaces=frozenset(replaces),
        alters=frozenset(altered_names(outside_functions(*body))),
        alters_when_called=frozenset(altered_names(nodes) & reads),
        has_function=any(isinstance(node, (*DEFINITIONS, ast.Lambda)) for node in nodes),
        needs_ipython=MAGIC_RESULT in reads,
        answer=answer,
        node=body[0] if len(body) == 1 else None,
    )


def _updated_names(statement: ast.stmt) -> set[str]:
    """The names on the left of an operator such as `+=`, which reads them too."""
    updates = (node for node in outside_functions(statement) if isinstance(node, ast.AugAssign))
    return {name for update in updates for name in root_of(update.target)}


def _loop_and_with_targets(statement: ast.stmt) -> set[str]:
    """The names that a `for` or a `with` sets before its body reads them."""
    if isinstance(statement, ast.For):
        targets = [statement.target]
    elif isinstance(statement, ast.With):
        targets = [item.optional_vars for item in statement.items if item.optional_vars]
    else:
        return set()
    return {node.id for node in all_nodes(*targets) if isinstance(node, ast.Name)}


def needed(statements: Sequence[Statement], names: Iterable[str]) -> tuple[list[int], set[str]]:
    """The positions of the statements that give these names their final values, and the names that none sets.

    Of `a = 1`, `b = 2` and `c = a + d`, the name `c` needs positions 0 and 2, and nothing sets `d`.
    """
    functions = [statement for statement in statements if statement.has_function]
    wanted = _with_what_they_read(names, functions)
    kept = []
    for position in reversed(range(len(statements))):
        statement = statements[position]
        reads = _with_what_they_read(statement.reads, functions)
        changes = statement.binds | statement.alters
        if not statement.has_function:
            changes = changes.union(*(called.alters_when_called for called in functions if called.binds & reads))
        if changes & wanted or "*" in statement.binds:
            kept.append(position)
            wanted = (wanted - statement.replaces) | reads
    return kept[::-1], wanted.difference(*(statements[position].binds for position in kept))


def _with_what_they_read(names: Iterable[str], functions: Sequence[Statement]) -> set[str]:
    """These names, with all that the functions among them read, directly or through other functions."""
    reached = set(names)
    while True:
        extended = reached.union(*(function.reads for function in functions if function.binds & reached))
        if extended == reached:
            return reached
        reached = extended
