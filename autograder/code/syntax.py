"""Parses a cell, magics and all, and finds its way around the tree."""

import ast
import warnings
from collections.abc import Iterator
from threading import Lock
from typing import Any, NamedTuple

from .magics import without_magics

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)  # All that Python raises for text it can't read.
LONGEST_PARSED = 100_000  # Characters. A student's cell that is longer is pasted data, and too costly to parse.
_WITH_A_BODY_OF_THEIR_OWN = (*DEFINITIONS, ast.Lambda)
# Threads share the filters of warnings, and in older releases of Python also the parser's count of its depth.
_COMPILER_LOCK = Lock()


class ParsedCell(NamedTuple):
    """A cell as plain Python."""

    python: str  # The cell's own text, unless it has magics. The positions in `body` refer to this text.
    body: list[ast.stmt]


def parse(source: str) -> ParsedCell:
    """Parse a cell, with plain Python in place of its magics. Raises one of UNPARSABLE if that fails."""
    python, tree = _compile_cell(source, ast.PyCF_ONLY_AST)
    return ParsedCell(python, tree.body)


def try_parse(source: str) -> ParsedCell | None:
    """Parse a cell that may not be Python at all, in which case the result is None."""
    try:
        return parse(source)
    except UNPARSABLE:
        return None


def compiles(source: str) -> bool:
    """Whether a cell is sound Python, apart from magics and a top-level `await`. An overlong cell never counts."""
    if len(source) > LONGEST_PARSED:
        return False
    try:
        _compile_cell(source, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except UNPARSABLE:
        return False
    return True


def plain_python_error(source: str) -> SyntaxError | None:
    """The error that stops Python itself, without IPython, from compiling the code, if there is one."""
    try:
        compile_quietly(source)
    except SyntaxError as error:
        return error
    return None


def _compile_cell(source: str, flags: int) -> tuple[str, Any]:
    """Compile a cell as it stands, or else without its magics. Returns the text that compiled, and the result."""
    try:
        return source, compile_quietly(source, flags)
    except SyntaxError:
        python = without_magics(source)
        if python == source:
            raise
    return python, compile_quietly(python, flags)


def compile_quietly(python: str, flags: int = 0, mode: str = "exec") -> Any:
    """Compile plain Python, safely from any thread. A warning about the code is left to whoever runs it."""
    with _COMPILER_LOCK, warnings.catch_warnings(action="ignore"):
        return compile(python, "<cell>", mode, flags, dont_inherit=True, optimize=0)


def parse_module(python: str) -> ast.Module:
    """Parse plain Python. Unlike `ast.parse`, this is safe while other threads parse."""
    tree: ast.Module = compile_quietly(python, ast.PyCF_ONLY_AST)
    return tree


def parse_expression(python: str) -> ast.expr:
    """Parse one expression of plain Python."""
    tree: ast.Expression = compile_quietly(python, ast.PyCF_ONLY_AST, "eval")
    return tree.body


def outside_functions(*roots: ast.AST) -> Iterator[ast.AST]:
    """These nodes and those below them, in written order, without entering any function or class."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _WITH_A_BODY_OF_THEIR_OWN):
            pending += reversed(list(ast.iter_child_nodes(node)))


def all_nodes(*roots: ast.AST) -> list[ast.AST]:
    """These nodes and every node below them."""
    return [node for root in roots for node in ast.walk(root)]


def strings_in(*roots: ast.AST) -> set[str]:
    """The string literals anywhere in these nodes."""
    return {node.value for node in all_nodes(*roots) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def root_of(node: ast.AST) -> list[str]:
    """The name at the start of an expression: ["table"] for `table.rows[0]`, and [] for `f().rows`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def first_line(node: ast.stmt) -> int:
    """The number of the line on which a statement starts, counting its decorators."""
    return min(item.lineno for item in [node, *getattr(node, "decorator_list", ())])


def text_of(source: str, node: ast.stmt) -> str:
    """A statement as it was written, with its decorators."""
    decorators = source.split("\n")[first_line(node) - 1 : node.lineno - 1]
    return "\n".join([*decorators, ast.get_source_segment(source, node) or ""])
