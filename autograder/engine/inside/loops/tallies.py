"""Finds a loop's tallies: variables that it only adds to, and whose values cannot affect what else it does.

A tally is such as `total` in `total += x[i]`, or `out` in `out.append(x)`. A *counter* is a tally that is a Python
number and goes by steps that no tally affects. It may also be added to another tally, and compared in the condition.
"""

import ast
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from autograder.engine.inside.loops.exits import ARITHMETIC, Lookup, number_from
from autograder.engine.inside.loops.pure import overflow_is_harmless
from autograder.engine.inside.loops.shape import Shape, lines_of_node, name_nodes, names_in
from autograder.engine.inside.loops.state import LoopState, Unknown, scalar_key

_PRINT = print
_LARGEST = 10**50  # No sum of such numbers grows, in any real time, too large to print or to turn into a float.
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.NotEq: ast.NotEq}
_POLYNOMIAL = (ast.Name, ast.Load, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.USub)


class Update(NamedTuple):
    """A statement such as `total += x`, `total = total * x` or `out.append(x)`."""

    name: str
    how: type | None  # The operator. Appending has none.
    amount: ast.expr
    statement: ast.stmt

    @property
    def is_addition(self) -> bool:
        """Whether it adds or subtracts."""
        return self.how in (ast.Add, ast.Sub)


class Bound(NamedTuple):
    """A part of a loop's condition that compares a name, on its left, with a limit."""

    place: ast.Name
    how: type
    limit: ast.expr


def updates_in(shape: Shape, lines: Collection[int]) -> list[Update]:
    """The updates on these lines of a loop."""
    updates = []
    for node in shape.nodes:
        match node:
            case ast.AugAssign(ast.Name(name), how, amount):
                updates.append(Update(name, type(how), amount, node))
            case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(left), how, amount)) if left == name:
                updates.append(Update(name, type(how), amount, node))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [amount], [])):
                updates.append(Update(name, None, amount, node))
    return [update for update in updates if any(line in lines for line in lines_of_node(update.statement))]


class Tallies:
    """The tallies of a loop that runs only these of its lines, for as long as its variables keep their types.

    None of them is among `used_elsewhere`.
    """

    def __init__(self, shape: Shape, lines: Collection[int], value_of: Lookup, used_elsewhere: Collection[str]) -> None:
        self._shape, self._value_of = shape, value_of
        self._updates = updates_in(shape, lines)
        self._places = [node for node in shape.nodes if isinstance(node, ast.Name) and node.lineno in lines]
        self.names = {update.name for update in self._updates}.difference(used_elsewhere)
        self.names -= {update.name for update in self._updates if not _never_fails(update, value_of(update.name))}
        self.names -= {node.name for node in shape.nodes if isinstance(node, ast.ExceptHandler)}
        if shape.has(ast.Match, ast.FunctionDef, ast.AsyncFunctionDef):  # These set names in ways of their own.
            self.names = set()
        while misused := self._misused():
            self.names -= misused
        self.bounds = [bound for bound in _bounds_in(shape.node.test) if bound.place.id in self.names]

    def _misused(self) -> set[str]:
        """Those of `names` that stand somewhere where their values could matter."""
        updates = [update for update in self._updates if update.name in self.names]
        counters = {name for name in self.names if type(self._value_of(name)) in (int, float)}
        counters -= {one.name for one in updates if not one.is_addition or names_in(one.amount) & self.names}
        harmless: set[ast.AST] = set()
        for update in updates:
            harmless |= set(name_nodes(update.statement)).difference(name_nodes(update.amount))
            takes_any_number = type(self._value_of(update.name)) in (int, float, list) and update.how is not ast.Div
            if takes_any_number and _is_polynomial(update.amount, counters):
                harmless.update(name_nodes(update.amount))
        harmless.update(bound.place for bound in _bounds_in(self._shape.node.test) if bound.place.id in counters)
        multiplied = {update.name for update in updates if not update.is_addition}
        harmless.update(place for place in self._printed() if place.id not in multiplied and self._prints_alone(place))
        return {place.id for place in self._places if place.id in self.names and place not in harmless}

    def _printed(self) -> Iterator[ast.Name]:
        """The names that are passed straight to `print`, or put into a text that is."""
        is_rebound = any(place.id == "print" and not isinstance(place.ctx, ast.Load) for place in self._places)
        for node in self._shape.nodes if self._value_of("print") is _PRINT and not is_rebound else ():
            match node:
                case ast.Call(ast.Name("print"), arguments, keywords) if all(
                    keyword.arg in ("sep", "end", "flush") for keyword in keywords
                ):
                    for argument in arguments:
                        for part in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
                            match part:
                                case (ast.Name() as place) | ast.FormattedValue(ast.Name() as place, format_spec=None):
                                    yield place

    def _prints_alone(self, place: ast.Name) -> bool:
        """Whether printing a variable calls no student's code, as printing a list could."""
        return scalar_key(self._value_of(place.id)) is not None

    def outline(self, state: LoopState) -> Hashable:
        """All that matters of the tallies beside this state. May raise `Unknown`."""
        if state.has_reflected_operators and any(update.how and update.name in self.names for update in self._updates):
            raise Unknown
        outlines: list[Hashable] = []
        for value in map(self._value_of, sorted(self.names)):
            if issubclass(type(value), np.generic | np.ndarray) and not overflow_is_harmless():
                raise Unknown
            if type(value) is np.ndarray and not value.flags.owndata:
                raise Unknown
            if type(value) is np.ndarray:
                outlines.append((value.dtype.str, value.shape))
            if type(value) in (list, np.ndarray):  # It is changed in place, so it matters who else holds it.
                outlines.append(state.number_of(value))
        for update in self._updates:
            value = self._value_of(update.name)
            is_sum = all(other.is_addition for other in self._updates if other.name == update.name)
            if update.name in self.names and is_sum and type(value) is int and abs(value) > _LARGEST:
                raise Unknown
        return tuple(outlines)

    def keep_their_distance(self, before: Mapping[str, Any]) -> bool:
        """Whether no counter can reach its bound, if each turn moves it as the last did from its value `before`."""
        for place, how, limit in self.bounds:
            now, then = self._value_of(place.id), before[place.id]
            try:
                end = number_from(limit, self._value_of)
            except Unknown:
                return False
            is_safely_below = now < end and now <= then and how in (ast.Lt, ast.LtE, ast.NotEq)
            is_safely_above = now > end and now >= then and how in (ast.Gt, ast.GtE, ast.NotEq)
            if not (scalar_key(now) == scalar_key(then) or is_safely_below or is_safely_above):
                return False
        return True


def _never_fails(update: Update, value: Any) -> bool:
    """Whether an update that has worked once on a value of this type works again on any other, memory permitting."""
    kind = type(value)
    if kind is list or kind is str:
        return update.how is ast.Add or (update.how is None and kind is list)
    is_of_numpy = kind is np.ndarray or (issubclass(kind, np.generic) and scalar_key(value) is not None)
    return update.how in ARITHMETIC and (kind in (int, float) or (is_of_numpy and value.dtype.kind in "iuf"))


def _is_polynomial(amount: ast.expr, counters: set[str]) -> bool:
    """Whether an expression only adds and multiplies counters and numbers."""
    nodes = list(ast.walk(amount))
    has_only_numbers = all(type(node.value) in (int, float) for node in nodes if isinstance(node, ast.Constant))
    return has_only_numbers and all(isinstance(node, _POLYNOMIAL) for node in nodes) and names_in(amount) <= counters


def _bounds_in(condition: ast.expr) -> Iterator[Bound]:
    """The comparisons of a name that must all hold for a loop to go on, if its condition can change no variable."""
    for node in ast.walk(condition):
        if isinstance(node, ast.NamedExpr) or (isinstance(node, ast.Call) and ast.unparse(node.func) != "len"):
            return
    is_conjunction = isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And)
    for part in condition.values if is_conjunction else [condition]:  # type: ignore[attr-defined]
        match part:
            case ast.Compare(left, [how], [right]) if type(how) in _MIRRORED:
                if isinstance(left, ast.Name):
                    yield Bound(left, type(how), right)
                if isinstance(right, ast.Name):
                    yield Bound(right, _MIRRORED[type(how)], left)
