"""Finds the text of a running `while` loop."""

import ast
import linecache
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from types import CodeType

from autograder.engine.job import CODE, LINE_LIMIT, Span, span_of

Scope = tuple[str, int]  # The name and the first line of a function.
_TOP_LEVEL: Scope = ("<module>", 0)


class Shape:
    """The text of one `while` loop, without its `else`."""

    def __init__(self, node: ast.While, first_line: str) -> None:
        self.node = node
        self.first_line = first_line.strip()[:LINE_LIMIT]
        self.lines = range(node.lineno, lines_of_node(node.body[-1]).stop)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All of the condition and the body."""
        return [node for part in (self.node.test, *self.node.body) for node in ast.walk(part)]

    def has(self, *kinds: type[ast.AST]) -> bool:
        """Whether the loop holds a node of one of these kinds."""
        return any(isinstance(node, kinds) for node in self.nodes)

    @property
    def is_empty(self) -> bool:
        """Whether it is `while True: pass` on one line, of which Python's tracing reports nothing."""
        kinds = {type(node) for node in self.nodes}
        is_always_true = isinstance(self.node.test, ast.Constant) and bool(self.node.test.value)
        return len(self.lines) == 1 and is_always_true and kinds <= {ast.Constant, ast.Pass, ast.Continue}

    def begins_a_turn(self, previous_line: int, line: int) -> bool:
        """Whether code that goes from one line to the other is between two turns, with no statement half done."""
        if len(self.lines) == 1:  # Python reports each jump back, and only a comprehension would make others.
            return previous_line == line and not self.has(ast.comprehension)
        first = self.node.body[0]
        has_own_line = first.lineno >= lines_of_node(self.node.test).stop
        return has_own_line and self.node.lineno <= previous_line < first.lineno and line in lines_of_node(first)


def loops_in(code: CodeType) -> list[Shape]:
    """The `while` loops of a function or of a top level, each before those that are inside it."""
    text = "".join(linecache.getlines(code.co_filename))
    return _loops_in(code, text) if "while" in text else []


@lru_cache(maxsize=64)
def _loops_in(code: CodeType, text: str) -> list[Shape]:
    """The loops that a text shows for this code, unless the code was not compiled from that text."""
    with warnings.catch_warnings(action="ignore"):
        scope = _TOP_LEVEL if code.co_name == "<module>" else (code.co_name, code.co_firstlineno)
        loops = _loops_by_scope(text).get(scope, [])
        is_a_file = not code.co_filename.startswith(CODE)  # Unlike a cell, it can change after it has been imported.
        if loops and is_a_file and code not in _codes_in(compile(text, code.co_filename, "exec", dont_inherit=True)):
            return []
    compiled = {(line, column, last, end) for line, last, column, end in code.co_positions()}
    lines = text.split("\n")
    return [Shape(loop, lines[loop.lineno - 1]) for loop in loops if not compiled.isdisjoint(_spans_of_header(loop))]


def _spans_of_header(loop: ast.While) -> list[Span]:
    """The places to which Python may ascribe the instructions that test a loop's condition."""
    return [span_of(loop), *(span_of(node) for node in ast.walk(loop.test) if isinstance(node, ast.expr))]


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@lru_cache(maxsize=16)
def _loops_by_scope(text: str) -> dict[Scope | None, list[ast.While]]:
    """A text's `while` loops. Those directly in a class or in a coroutine are under None."""
    loops: dict[Scope | None, list[ast.While]] = defaultdict(list)

    def visit(node: ast.AST, scope: Scope | None) -> None:
        if isinstance(node, ast.While):
            loops[scope].append(node)
        elif isinstance(node, ast.FunctionDef):
            scope = node.name, node.decorator_list[0].lineno if node.decorator_list else node.lineno
        elif isinstance(node, ast.ClassDef | ast.AsyncFunctionDef):
            scope = None
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child, scope)

    visit(ast.parse(text), _TOP_LEVEL)
    return loops


def name_nodes(node: ast.AST) -> list[ast.Name]:
    """Each place where a name stands in a piece of code."""
    return [part for part in ast.walk(node) if isinstance(part, ast.Name)]


def names_in(node: ast.AST) -> set[str]:
    """The names in a piece of code."""
    return {name.id for name in name_nodes(node)}


def lines_of_node(node: ast.stmt | ast.expr) -> range:
    """The numbers of a node's lines."""
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
