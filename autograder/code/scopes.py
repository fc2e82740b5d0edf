"""Sorts the names in a syntax tree into Python's scopes, and works out which of them are global.

The standard library's `symtable` does this too, but from Python 3.12 on it mixes a comprehension's variables with
those around it, so its answers depend on the version.
"""

import ast
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache
from typing import Any

from .syntax import COMPREHENSIONS

_FIELDS_WITHOUT_NAMES = ("ctx", "op", "ops", "attr", "type_comment")  # Skipping them only saves time.


class ScopeKind(Enum):
    """What opens a scope."""

    CELL = auto()
    FUNCTION = auto()
    CLASS = auto()
    COMPREHENSION = auto()
    TYPE_PARAMETERS = auto()


class Scope:
    """The names that one body of code sets and reads, apart from those of the scopes inside it."""

    def __init__(self, kind: ScopeKind, parent: "Scope | None", nodes: Iterable[object]) -> None:
        self.kind = kind
        self.parent = parent
        self.runs_later: bool = kind is ScopeKind.FUNCTION or (parent is not None and parent.runs_later)
        self.binds: set[str] = set()
        self.reads: set[str] = set()
        self.declared_global: set[str] = set()
        self.children: list[Scope] = []
        self.unread = list(nodes)  # Nodes, lists of nodes, and plain values such as None, which are passed over.

    def open(self, kind: ScopeKind, *nodes: object) -> "Scope":
        """Start a scope inside this one, for these nodes."""
        child = Scope(kind, self, nodes)
        self.children.append(child)
        return child

    def global_reads(self) -> set[str]:
        """The names read here that neither this scope nor a function around it has as its own."""
        settled: set[str] = set()
        unsettled, scope = self.reads, self
        while unsettled and scope.parent is not None:
            if scope is self or scope.kind is not ScopeKind.CLASS:  # Methods don't see their class's names.
                settled |= unsettled & scope.declared_global
                unsettled = unsettled - scope.binds
            scope = scope.parent
        return settled | unsettled


def scopes_of(body: Iterable[ast.AST]) -> list[Scope]:
    """Every scope of some top-level code. The first is the cell's own."""
    scopes = [Scope(ScopeKind.CELL, None, body)]
    for scope in scopes:  # The list grows as it is read. Recursion would fail on deeply nested code.
        _read(scope)
        scopes += scope.children
    return scopes


def _read(scope: Scope) -> None:
    """Take note of every name in the scope's nodes, and open the scopes inside it."""
    unread: list[Any] = scope.unread
    while unread:
        node = unread.pop()
        kind: type = type(node)
        if kind is ast.Name:
            (scope.reads if type(node.ctx) is ast.Load else scope.binds).add(node.id)
        elif kind is list:
            unread += node
        elif kind in _READERS:
            _READERS[kind](node, scope)
        else:
            for field in _child_fields(kind):
                unread.append(getattr(node, field))


@cache
def _child_fields(kind: type) -> tuple[str, ...]:
    """The fields in which a node of this type may hold names."""
    if kind is ast.Constant or not issubclass(kind, ast.AST):
        return ()
    return tuple(field for field in kind._fields if field not in _FIELDS_WITHOUT_NAMES)


def _with_type_parameters(node: ast.AST, scope: Scope) -> Scope:
    """The scope of a definition's annotations and bases, which is one of its own in `def first[T](items: list[T])`."""
    parameters = getattr(node, "type_params", None)
    if not parameters:
        return scope
    inner = scope.open(ScopeKind.TYPE_PARAMETERS, parameters)
    inner.binds.update(parameter.name for parameter in parameters)
    return inner


def _read_function(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope) -> None:
    """Open a function's scope. Its decorators, defaults and annotations are worked out around it."""
    arguments = node.args
    listed = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    parameters = [parameter for parameter in listed if parameter]
    scope.unread += [*arguments.defaults, *arguments.kw_defaults]
    if not isinstance(node, ast.Lambda):
        scope.binds.add(node.name)
        scope.unread += node.decorator_list
        scope = _with_type_parameters(node, scope)
        scope.unread += [node.returns, *(parameter.annotation for parameter in parameters)]
    scope.open(ScopeKind.FUNCTION, node.body).binds.update(parameter.arg for parameter in parameters)


def _read_class(node: ast.ClassDef, scope: Scope) -> None:
    scope.binds.add(node.name)
    scope.unread += node.decorator_list
    scope = _with_type_parameters(node, scope)
    scope.unread += [node.bases, node.keywords]
    scope.open(ScopeKind.CLASS, node.body)


def _read_type_alias(node: Any, scope: Scope) -> None:
    """Read `type Pair[T] = tuple[T, T]`, whose value is worked out only on demand, like a function's."""
    scope.unread.append(node.name)
    _with_type_parameters(node, scope).open(ScopeKind.FUNCTION, node.value)


def _read_comprehension(node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, scope: Scope) -> None:
    """Open a comprehension's scope. Only what its first loop runs over is worked out around it."""
    first, *others = node.generators
    scope.unread.append(first.iter)
    results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    scope.open(ScopeKind.COMPREHENSION, first.target, first.ifs, others, results)


def _read_walrus(node: ast.NamedExpr, scope: Scope) -> None:
    """Read `name := value`, which sets the name outside any comprehension."""
    scope.unread.append(node.value)
    while scope.kind is ScopeKind.COMPREHENSION and scope.parent is not None:
        scope = scope.parent
    scope.binds.add(node.target.id)


def _read_imported_name(node: ast.alias, scope: Scope) -> None:
    if node.name != "*":
        scope.binds.add(node.asname or node.name.partition(".")[0])


def _read_capture(node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar | ast.MatchMapping, scope: Scope) -> None:
    """Read a node that holds the name that it sets as a string, as in `except E as name` and `case [*name]`."""
    name = node.rest if isinstance(node, ast.MatchMapping) else node.name
    if name:
        scope.binds.add(name)
    scope.unread += ast.iter_child_nodes(node)


def _read_global(node: ast.Global, scope: Scope) -> None:
    scope.declared_global.update(node.names)


_READERS: dict[type, Callable[[Any, Scope], None]] = {
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), _read_function),
    **dict.fromkeys(COMPREHENSIONS, _read_comprehension),
    **dict.fromkeys((ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping), _read_capture),
    ast.ClassDef: _read_class,
    ast.NamedExpr: _read_walrus,
    ast.alias: _read_imported_name,
    ast.Global: _read_global,
}
if hasattr(ast, "TypeAlias"):  # From Python 3.12 on.
    _READERS[ast.TypeAlias] = _read_type_alias
