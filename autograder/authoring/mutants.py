"""Small wrong variants of a reference answer, each with one change inside a solution region."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.authoring.markers import SOLUTION, regions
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
    kind: str  # sign, operator, comparison, constant, transpose, dropped term or function.
    line: int  # In the source cell, from 1.
    before: str  # The changed lines, as one.
    after: str
    source: str  # The whole cell.


def mutants(reference: str, markers: Markers) -> list[Mutant]:
    """In the order of the text. A cell that isn't Python, such as a cell magic, has none."""
    lines = reference.split("\n")
    if (tree := _parse(reference)) is None:
        return []
    inside = {n + 1 for region in regions(reference, markers) if region.kind == SOLUTION for n in region.lines}
    found, seen = [], {ast.dump(tree)}
    for node in _mutable(tree):
        first, last = node.lineno, node.end_lineno or node.lineno
        if inside and not inside.issuperset(range(first, last + 1)):
            continue
        # Columns count bytes.
        head, tail = lines[first - 1].encode()[: node.col_offset], lines[last - 1].encode()[node.end_col_offset :]
        for kind, changed in _changes(node):
            text = ast.unparse(changed)
            forms = [head.decode() + form + tail.decode() for form in (text, f"({text})")]
            cells = ["\n".join([*lines[: first - 1], form, *lines[last:]]) for form in forms]
            bare, bracketed = (ast.dump(parsed) if (parsed := _parse(cell)) else None for cell in cells)
            which = 0 if bracketed in (bare, None) else 1  # Brackets only where precedence needs them.
            if (shape := bracketed or bare) and shape not in seen:
                seen.add(shape)
                before = " ".join(line.strip() for line in lines[first - 1 : last])
                found.append(Mutant(kind, first, _less_comment(before), _less_comment(forms[which]), cells[which]))
    return sorted(found, key=lambda mutant: mutant.line)


def _less_comment(line: str) -> str:
    return re.sub(r"\s+# [^\"']*$", "", line).strip()


def _parse(text: str) -> ast.Module | None:
    for candidate in (text, re.sub(r"(?m)^([ \t]*)[%!](?![%=]).*", r"\1pass", text)):
        try:
            return ast.parse(candidate)
        except (SyntaxError, ValueError):
            continue
    return None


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
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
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
