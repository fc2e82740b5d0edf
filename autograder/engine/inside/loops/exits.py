"""Measures how far a loop is from each of its exits. This is evidence, and no proof.

A loop has gaps only if each is sure to keep its course, like that of `i < n` where every turn does `i -= 1`. A search
that ends when it finds something has none, since nothing shows how near it is.
"""

import ast
import operator
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from autograder.engine.inside.loops.pure import is_pure
from autograder.engine.inside.loops.shape import Shape, name_nodes, names_in
from autograder.engine.inside.loops.state import Unknown

Lookup = Callable[[str], Any]  # Gives the value of a name in the running loop.
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_LEN, _ABS = len, abs


def number_from(node: ast.expr, value_of: Lookup) -> int | float:
    """The value of simple arithmetic on numbers and lengths, without running a student's code. May raise `Unknown`."""
    value: Any = None
    match node:
        case ast.Constant(constant):
            value = constant
        case ast.Name(name):
            value = value_of(name)
        case ast.UnaryOp(ast.USub(), operand):
            value = -number_from(operand, value_of)
        case ast.BinOp(left, ast.Pow(), ast.Constant(2)):
            return number_from(ast.BinOp(left, ast.Mult(), left), value_of)
        case ast.BinOp(left, how, right) if type(how) in ARITHMETIC:
            try:
                value = ARITHMETIC[type(how)](number_from(left, value_of), number_from(right, value_of))
            except ArithmeticError:
                raise Unknown from None
        case ast.Call(ast.Name(function), [argument], []) if value_of(function) is _ABS:
            value = abs(number_from(argument, value_of))
        case ast.Call(ast.Name(function), [ast.Name(name)], []) if value_of(function) is _LEN:
            value = _length_of(value_of(name))
        case ast.Subscript(ast.Attribute(ast.Name(name), "shape"), ast.Constant(0)):
            value = _length_of(value_of(name))
    if issubclass(type(value), np.integer | np.floating) and is_pure(type(value)):
        value = value.item()
    if type(value) in (int, float, bool):
        return value  # type: ignore[no-any-return]
    raise Unknown


def _length_of(thing: Any) -> int:
    kind = type(thing)
    is_table = kind.__name__ in ("DataFrame", "Series") and kind.__module__.startswith("pandas")
    if kind in (list, tuple, str, dict, set) or (kind is np.ndarray and thing.ndim) or is_table:
        return len(thing)
    raise Unknown


def gaps_to_exits(shape: Shape, value_of: Lookup, used_elsewhere: Collection[str]) -> list[int | float]:
    """How far apart the two sides are of each comparison that could end a loop. May raise `Unknown`.

    `used_elsewhere` holds the names that the functions which it calls could change.
    """
    if shape.has(ast.Continue, ast.Yield, ast.YieldFrom, ast.Await):
        raise Unknown
    gaps = []
    for condition in (shape.node.test, *_guards(shape.node.body)):
        for difference in _differences(condition):
            gaps.append(abs(number_from(difference, value_of)))
            for name in names_in(difference):
                if not (callable(value_of(name)) or _keeps_its_course(name, shape, value_of, used_elsewhere)):
                    raise Unknown
    return gaps


def _guards(statements: list[ast.stmt]) -> Iterator[ast.expr]:
    """The conditions under which these statements leave their loop."""
    for statement in statements:
        if not any(isinstance(node, ast.Break | ast.Return | ast.Raise) for node in ast.walk(statement)):
            continue
        if isinstance(statement, ast.If):
            yield statement.test
            yield from _guards(statement.body + statement.orelse)
        elif not isinstance(statement, ast.Break | ast.Return | ast.Raise):
            raise Unknown


def _differences(condition: ast.expr) -> Iterator[ast.expr]:
    """Expressions, one of which must reach zero or cross it before a condition can change."""
    match condition:
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _differences(part)
        case ast.UnaryOp(ast.Not(), operand):
            yield from _differences(operand)
        case ast.Compare(left, comparisons, others) if all(isinstance(how, _ORDERINGS) for how in comparisons):
            yield from (ast.BinOp(one, ast.Sub(), other) for one, other in zip([left, *others], others, strict=False))
        case _:
            yield condition


def _keeps_its_course(name: str, shape: Shape, value_of: Lookup, used_elsewhere: Collection[str]) -> bool:
    """Whether a number or a length stays as it is, or changes in every turn by a rule that nothing else affects."""
    changing = {node.id for node in shape.nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    changing.update(used_elsewhere)
    is_number = issubclass(type(value_of(name)), int | float | np.number)
    harmless: list[ast.expr] = []  # The places where the name stands that do not throw it off its course.
    for statement in shape.node.body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(found) as place, "append"))) if found == name:
                harmless.append(place)
            case ast.AugAssign(ast.Name(found) as place, how, amount) if found == name and is_number:
                if _is_steady(ast.BinOp(place, how, amount), name, changing, value_of):
                    harmless.append(place)
            case ast.Assign([ast.Name(found) as place], value) if found == name and is_number:
                if _is_steady(value, name, changing, value_of):
                    harmless.append(place)
    for node in shape.nodes:
        match node:
            case ast.Name(ctx=ast.Load()) if is_number:
                harmless.append(node)
            case ast.Call(ast.Name("len"), [read]) | ast.Subscript(ast.Attribute(read) | read, ctx=ast.Load()):
                harmless.append(read)
    places = (node for node in shape.nodes if isinstance(node, ast.Name) and node.id == name)
    return name not in used_elsewhere and set(harmless).issuperset(places)


def _is_steady(rule: ast.expr, name: str, changing: set[str], value_of: Lookup) -> bool:
    """Whether the rule for a variable's next value is arithmetic on itself, once, and on numbers that never change."""
    number_from(rule, value_of)
    is_plain = not any(isinstance(node, ast.Call | ast.Subscript | ast.Pow) for node in ast.walk(rule))
    return is_plain and [place.id for place in name_nodes(rule) if place.id in changing] == [name]
