"""Reads the assertions of a plain test: their literal messages, what they compare, and what they depend on."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from .calls import bare_call, callee
from .syntax import all_nodes, root_of

GAP = "…"  # Stands in a message for a part that is computed.

_PLACEHOLDER = {
    "%": re.compile(r"%(?:\(\w*\))?[-+ #0-9.*]*[a-zA-Z]"),
    "format": re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}"),
}
# The assertions of unittest, nose, NumPy and pandas, in lower case and without underscores.
_OF_ONE_VALUE = re.compile(r"ok|assert(|true|false|is(not)?none)")
_OF_TWO_VALUES = re.compile(
    r"eq|assert(is(not)?|(not)?in|(not)?isinstance|(array)?(less|greater)(equal)?|(all)?close"
    r"|(not|array|list|tuple|set|dict|count|sequence|string|frame|series|index)?(almost|approx)?equals?)"
)
_COMPARING_FUNCTIONS = ("allclose", "isclose", "array_equal", "array_equiv", "equal")


def statement_at(body: Sequence[ast.stmt], line: int) -> ast.stmt | None:
    """The innermost statement on a line. None if there is none, or if semicolons leave it unclear."""
    found = [node for node in body if node.lineno <= line <= (node.end_lineno or 0)]
    if len(found) != 1:
        return None
    return statement_at(list(_statements_in(found[0])), line) or found[0]


def _statements_in(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from child.body


def _values_asserted(call: ast.Call) -> int | None:
    """How many arguments of a library's assertion come before its message. None for any other call."""
    name = callee(call).lower().replace("_", "")
    if name == "fail":
        return 0
    if _OF_ONE_VALUE.fullmatch(name):
        return 1
    return 2 if _OF_TWO_VALUES.fullmatch(name) else None


def message_of(statement: ast.AST) -> ast.expr | None:
    """The expression for the message of an `assert`, a `raise`, or a call such as `assert_equal`, if it has one."""
    if isinstance(statement, ast.Assert):
        return statement.msg
    if isinstance(statement, ast.Raise):
        return statement.exc.args[0] if isinstance(statement.exc, ast.Call) and statement.exc.args else None
    call = bare_call(statement)
    if call is None or (values := _values_asserted(call)) is None:
        return None
    named = (keyword.value for keyword in call.keywords if keyword.arg in ("msg", "err_msg"))
    return next(named, call.args[-1] if len(call.args) > values else None)


def literal_text(message: ast.expr, body: Sequence[ast.stmt] = ()) -> str:
    """A message as it is written, with GAP for each computed part. A name that `body` sets once is looked up."""
    match message:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(literal_text, parts))
        case ast.BinOp(left, ast.Add(), right):
            return literal_text(left, body) + literal_text(right, body)
        case ast.BinOp(left, ast.Mod()):
            return _PLACEHOLDER["%"].sub(GAP, literal_text(left, body).replace("%%", "\0")).replace("\0", "%")
        case ast.Call(ast.Attribute(template, "format")):
            return _PLACEHOLDER["format"].sub(GAP, literal_text(template, body))
        case ast.Name(name) if value := only_value_of(name, body):
            return literal_text(value)
    return GAP


def only_value_of(name: str, body: Sequence[ast.stmt]) -> ast.expr | None:
    """The expression that the code assigns to a name, if it sets that name in no other place."""
    nodes = all_nodes(*body)
    stores = [node for node in nodes if isinstance(node, ast.Name) and node.id == name and _is_store(node)]
    if len(stores) != 1:
        return None
    return next((node.value for node in nodes if isinstance(node, ast.Assign) and stores[0] in node.targets), None)


def _is_store(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def sides_of(condition: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two things that a condition compares: `a` and `b` in `a == b`, `np.allclose(a, b)` or `abs(a - b) < 1e-9`."""
    match condition:
        case ast.Compare(ast.Call(args=[ast.BinOp(left, ast.Sub(), right)]) as distance, [ast.Lt() | ast.LtE()]) if (
            callee(distance) in ("abs", "fabs", "norm")
        ):
            return left, right
        case ast.Compare(left, [_], [right]) | ast.Call(ast.Attribute(left, "equals"), [right]):
            return left, right
        case ast.UnaryOp(ast.Not(), inner) | ast.Call(ast.Attribute(inner, "all"), []):
            return sides_of(inner)
        case ast.Call(args=[inner]) if callee(condition) == "all":
            return sides_of(inner.elt if isinstance(inner, ast.GeneratorExp) else inner)
        case ast.Call(args=[left, right, *_]) if callee(condition) in _COMPARING_FUNCTIONS or (
            _values_asserted(condition) == 2
        ):
            is_unpacked = isinstance(left, ast.Starred) or isinstance(right, ast.Starred)
            return None if is_unpacked else (left, right)
    return None


@lru_cache(maxsize=512)  # A class fails at much the same few statements.
def nodes_behind(statement: ast.stmt, body: tuple[ast.stmt, ...]) -> frozenset[ast.AST]:
    """The nodes that decide a statement: its own, its `if`'s, and those that last set the names which it reads."""
    statements = [node for node in all_nodes(*body) if isinstance(node, ast.stmt)]
    statements.sort(key=lambda node: node.lineno)
    guards = [node for node in statements if isinstance(node, ast.If) and statement in (*node.body, *node.orelse)]
    pending, done = [statement, *guards], set[ast.stmt]()
    nodes: set[ast.AST] = set()
    while pending:
        current = pending.pop()
        done.add(current)
        own = _own_nodes(current)
        nodes.update(own)
        earlier = [node for node in reversed(statements) if node.lineno < current.lineno]
        for name in {node.id for node in own if isinstance(node, ast.Name) and not _is_store(node)}:
            setter = next((node for node in earlier if _sets(node, name)), None)
            if setter and setter not in done:
                pending.append(setter)
    return frozenset(nodes)


def _own_nodes(statement: ast.stmt) -> list[ast.AST]:
    """The nodes of a statement, without those of the statements inside it."""
    children = ast.iter_child_nodes(statement)
    return all_nodes(*(child for child in children if isinstance(child, ast.expr | ast.withitem)))


def _sets(statement: ast.stmt, name: str) -> bool:
    """Whether a statement assigns to a name or to a part of it, or is a call such as `name.append(x)`."""
    call = bare_call(statement)
    if call and isinstance(call.func, ast.Attribute) and callee(call) in ("append", "extend", "add", "update"):
        return root_of(call.func) == [name]
    return any(_is_store(node) and root_of(node) == [name] for node in _own_nodes(statement))
