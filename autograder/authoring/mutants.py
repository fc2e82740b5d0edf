"""Small wrong variants of a reference answer, each with one change inside a solution region."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autograder.authoring.markers import SOLUTION, regions
from autograder.code.magics import has_cell_magic
from autograder.code.syntax import try_parse
from autograder.course.setting_types import Markers

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_OPPOSITES = {"mean": "sum", "min": "max", "argmin": "argmax", "any": "all", "zeros": "ones"}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}
_DROPPABLE = {"abs", "sqrt", "square", "exp", "log", "transpose"}
_FOR_THE_EYE = re.compile(r"(print|display|plt|ax|axes|axs|fig|warnings|logging)\b")


@dataclass(frozen=True)
class Mutant:
    """An answer cell with one small change."""

    kind: str  # sign, operator, comparison, constant, transpose, dropped term or function.
    line: int  # In the source cell, from 1.
    before: str  # The changed lines, as one.
    after: str
    source: str  # The whole cell.


class _Substitution(NamedTuple):
    """A cell with one node replaced."""

    line: str  # The changed lines, as one.
    cell: str
    shape: str


def mutants(reference: str, markers: Markers) -> list[Mutant]:
    """Every distinct mutant of an answer, in the order of its text. A cell that isn't Python has none.

    Nor has one under a cell magic.
    """
    parsed = None if has_cell_magic(reference) else try_parse(reference)
    if parsed is None:
        return []
    lines = reference.split("\n")
    changeable = _changeable_lines(reference, parsed.python, markers)
    variants = []
    seen = {_shape(reference)}
    for node in (node for statement in parsed.body for node in _mutable(statement)):
        first, last = node.lineno, node.end_lineno or node.lineno
        if not changeable.issuperset(range(first, last + 1)):
            continue
        before = " ".join(line.strip() for line in lines[first - 1 : last])
        for kind, changed in _changes(node):
            after, source, shape = _substituted(lines, node, ast.unparse(changed))
            if shape and shape not in seen:
                seen.add(shape)
                variants.append(Mutant(kind, first, _less_comment(before), _less_comment(after), source))
    return sorted(variants, key=lambda mutant: mutant.line)


def _changeable_lines(reference: str, python: str, markers: Markers) -> set[int]:
    """The numbers of the lines without magics in the solution regions, or in the whole cell if it has no region."""
    both = zip(reference.split("\n"), python.split("\n"), strict=True)
    plain = {number for number, (written, read) in enumerate(both, 1) if written == read}
    solved = {index + 1 for region in regions(reference, markers) if region.kind == SOLUTION for index in region.lines}
    return plain & solved if solved else plain


def _substituted(lines: list[str], node: ast.expr | ast.AugAssign, text: str) -> _Substitution:
    """Put text in a node's place, in brackets only if precedence needs them."""
    first, last = node.lineno, node.end_lineno or node.lineno
    # Columns count bytes.
    head = lines[first - 1].encode()[: node.col_offset].decode()
    tail = lines[last - 1].encode()[node.end_col_offset :].decode()

    def with_text(inserted: str) -> _Substitution:
        line = head + inserted + tail
        cell = "\n".join([*lines[: first - 1], line, *lines[last:]])
        return _Substitution(line, cell, _shape(cell))

    bare, bracketed = with_text(text), with_text(f"({text})")
    return bare if bracketed.shape in (bare.shape, "") else bracketed


def _shape(cell: str) -> str:
    """A text that is the same for cells that differ only in layout. Empty for one that is not Python."""
    parsed = try_parse(cell)
    return ast.dump(ast.Module(parsed.body, [])) if parsed else ""


def _less_comment(line: str) -> str:
    return re.sub(r"\s+# [^\"']*$", "", line).strip()


def _mutable(node: ast.AST) -> Iterator[ast.expr | ast.AugAssign]:
    """Every expression that can reach a result: no message, annotation, assertion or drawing."""
    if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr | ast.arg):
        return
    if isinstance(node, ast.Expr) and _FOR_THE_EYE.match(ast.unparse(node)):
        return
    if isinstance(node, ast.expr | ast.AugAssign):
        yield node
    if isinstance(node, ast.UnaryOp) and ast.unparse(node) == "-1":
        return  # To `reshape` every negative size is alike.
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in ("annotation", "returns"):
                yield from _mutable(child)


def _with(node: ast.AST, **fields: object) -> ast.AST:
    """A copy of a node with some fields changed."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each wrong thing that could stand in a node's place, with the kind of change that it is."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        for other in _OPERATORS.get(type(node.op), ()):
            yield "sign" if other in (ast.Add, ast.Sub) else "operator", _with(node, op=other())
    match node:
        case ast.BinOp(left, op, right):
            if isinstance(op, ast.Sub):
                yield "sign", _with(node, left=right, right=left)
            yield "dropped term", left
            if isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield "dropped term", right
        case ast.AugAssign():
            yield "dropped term", ast.Pass()
        case ast.BoolOp(values=values):
            yield from (("dropped term", value) for value in values)
        case ast.UnaryOp(op, operand) if not isinstance(op, ast.UAdd):
            yield "sign", operand
        case ast.Compare(ops=ops):
            for index, comparison in enumerate(ops):
                for other in _OPERATORS[type(comparison)]:
                    yield "comparison", _with(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (("constant", ast.Constant(other)) for other in (value + 1, value - 1) if other >= 0)
        case ast.Constant(float(value)):
            yield "constant", ast.Constant(value * 2 or 1.0)
        case ast.Constant(str(letter)) if re.fullmatch("[a-fA-F]", letter):  # An option of a choice question.
            yield "constant", ast.Constant(chr(ord(letter) + (1 if letter in "aA" else -1)))
        case ast.Attribute(value, "T" | "mT"):
            yield "transpose", value
        case ast.Call():
            yield from _call_changes(node)


def _call_changes(call: ast.Call) -> Iterator[tuple[str, ast.AST]]:
    """The call with its function's opposite, such as `max` for `min`, and its operand without the call."""
    match call.func:
        case ast.Attribute(owner, name):
            is_library = ast.unparse(owner) in ("np", "numpy", "math", "torch")
            operand = next(iter(call.args), None) if is_library else owner
            opposite = _with(call.func, attr=_OPPOSITES.get(name))
        case ast.Name(name) if name not in ("sum", "mean"):  # There is no builtin `mean`.
            operand, opposite = next(iter(call.args), None), ast.Name(_OPPOSITES.get(name, ""))
        case _:
            return
    if name in _OPPOSITES:
        yield "function", _with(call, func=opposite)
    if name in _DROPPABLE and operand:
        yield "transpose" if name == "transpose" else "dropped term", operand
