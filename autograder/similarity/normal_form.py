"""Rewrites code so that two versions which differ only by the usual disguises come out the same.

The statements keep their line numbers. The result is for comparing, and need not run.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Set

from autograder.code.syntax import DEFINITIONS, LONGEST_PARSED, UNPARSABLE, parse

MOST_MENDED_LINES = 12
_WITHOUT_EFFECT = frozenset(
    [
        "abs",
        "bool",
        "dict",
        "float",
        "id",
        "int",
        "len",
        "list",
        "range",
        "set",
        "sorted",
        "str",
        "sum",
        "tuple",
        "type",
    ]
)
_BLOCKS = ("body", "orelse", "finalbody")
_HEADER = re.compile(r"\s*(?:if|elif|else|for|while|def|class|try|except|finally|with)\b")
# For each comparison that counts as negative: the one that it denies, and whether that takes its sides the other way.
_DENIED: dict[type[ast.cmpop], tuple[type[ast.cmpop], bool]] = {
    ast.NotEq: (ast.Eq, False),
    ast.NotIn: (ast.In, False),
    ast.IsNot: (ast.Is, False),
    ast.GtE: (ast.Lt, False),
    ast.LtE: (ast.Lt, True),
}


def parse_leniently(source: str) -> list[ast.stmt] | None:
    """A cell's statements, with any line that does not parse mended or left out. None if too many do not."""
    lines, attempts = source.split("\n"), defaultdict[int, int](int)
    for _ in range(MOST_MENDED_LINES if len(source) <= LONGEST_PARSED else 0):
        try:
            return parse("\n".join(lines)).body
        except SyntaxError as error:
            number = min(max(error.lineno or 1, 1), len(lines)) - 1
            lines[number] = _mended(lines, number, attempts[number])
            attempts[number] += 1
        except UNPARSABLE:
            break
    return None


def _mended(lines: list[str], number: int, attempt: int) -> str:
    """A guess at a line that does not parse: first its likeliest correction, then a blank statement in its place."""
    line = lines[number].partition("#")[0].rstrip()
    indent, is_header = line[: len(line) - len(line.lstrip())], bool(_HEADER.match(line))
    if attempt == 0:
        closers = ")" * (line.count("(") - line.count(")")) + "]" * (line.count("[") - line.count("]"))
        return line.removesuffix(":") + closers + ":" * is_header
    if attempt == 1:
        return indent + ("if _:" if is_header else "pass")
    above = next((text for text in reversed(lines[:number]) if text.strip()), "")
    indent = above[: len(above) - len(above.lstrip())] + " " * above.rstrip().endswith(":")
    return indent + ("if _:" if is_header and attempt == 2 else "pass")


def in_normal_form(body: list[ast.stmt], asked_for: Set[str]) -> list[ast.stmt]:
    """The statements without dead ones, and with one spelling for each simple rewrite.

    `asked_for` has the names that the assignment itself uses, which are never dead at the top level.
    """
    module = _OneSpelling().visit(ast.Module(body, []))
    return _pruned(module.body, _live_names(module.body, asked_for), is_top_level=True)


class _OneSpelling(ast.NodeTransformer):
    """Turns comparisons one way, makes each condition positive, and spells `x += 1` out."""

    _is_print_idle = False  # In a function that returns its result, what is printed is no part of the answer.

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) > 1:
            return node
        kind, left, right = type(node.ops[0]), node.left, node.comparators[0]
        if kind is ast.Gt:
            return ast.Compare(right, [ast.Lt()], [left])
        if kind not in _DENIED:
            return node
        denied, is_turned = _DENIED[kind]
        left, right = (right, left) if is_turned else (left, right)
        return ast.UnaryOp(ast.Not(), ast.Compare(left, [denied()], [right]))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _denied(node.operand) or node if isinstance(node.op, ast.Not) else node

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if positive := _denied(node.test):
            node.test, node.body, node.orelse = positive, node.orelse, node.body
        return node

    visit_IfExp = visit_If

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        outer, self._is_print_idle = self._is_print_idle, _has_result(node)
        self.generic_visit(node)
        self._is_print_idle = outer
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        self.generic_visit(node)
        called = getattr(getattr(node.value, "func", None), "id", "")
        is_idle = called in _WITHOUT_EFFECT or (called == "print" and self._is_print_idle)
        return ast.copy_location(ast.Pass(), node) if is_idle else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        before = ast.Name(node.target.id, ast.Load()) if isinstance(node.target, ast.Name) else node.target
        return ast.copy_location(ast.Assign([node.target], ast.BinOp(before, node.op, node.value)), node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        self.generic_visit(node)
        return ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = node.func.id if isinstance(node.func, ast.Name) and not node.keywords else ""
        if name == "range" and len(node.args) == 2 and getattr(node.args[0], "value", None) == 0:
            del node.args[0]
        if name in ("list", "tuple") and not node.args:
            return ast.List([], ast.Load()) if name == "list" else ast.Tuple([], ast.Load())
        return node

    def visit_Name(self, node: ast.expr) -> ast.expr:
        return node  # It has nothing to visit, and is the commonest node.

    visit_Constant = visit_Name


def _has_result(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _denied(expression: ast.expr) -> ast.expr | None:
    """What an expression denies, if it starts with `not`."""
    return expression.operand if isinstance(expression, ast.UnaryOp) and isinstance(expression.op, ast.Not) else None


def _set_by(statement: ast.AST) -> list[str]:
    """The variables that a statement sets, if it does nothing else."""
    if isinstance(statement, ast.Assign) and all(isinstance(target, ast.Name) for target in statement.targets):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    return []


def _live_names(body: list[ast.stmt], asked_for: Set[str]) -> set[str]:
    """The names that are read, other than to set variables that are themselves never read."""
    reads: dict[str, set[str]] = defaultdict(set)  # By the variable that they go into, or "" for any other use.
    waiting: list[tuple[ast.AST, list[str]]] = [(statement, [""]) for statement in body]
    while waiting:
        node, targets = waiting.pop()
        if isinstance(node, ast.Name):
            for target in targets if isinstance(node.ctx, ast.Load) else ():
                reads[target].add(node.id)
        elif isinstance(node, ast.FunctionDef) and not _has_result(node):  # Its author may have forgotten `return`.
            reads[""] |= {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
        elif variables := _set_by(node):
            waiting.append((node.value, variables))  # type: ignore[attr-defined]
        else:
            waiting += [(child, targets) for child in ast.iter_child_nodes(node)]
    live, new = set[str](), {"", *(name for one in body for name in _set_by(one) if name in asked_for)}
    while new:
        live |= new
        new = set().union(*(reads[name] for name in new)) - live
    return live


def _pruned(block: list[ast.stmt], live: Set[str], *, is_top_level: bool = False) -> list[ast.stmt]:
    """A block without the statements that have no effect."""
    kept: list[ast.stmt] = []
    for statement in block:
        for holder in (statement, *getattr(statement, "handlers", ())):
            for name in _BLOCKS:
                if inner := getattr(holder, name, None):
                    setattr(holder, name, _pruned(inner, live))
        if isinstance(statement, ast.If) and isinstance(statement.test, ast.Constant):
            kept += statement.body if statement.test.value else statement.orelse
        elif is_top_level and isinstance(statement, (*DEFINITIONS, ast.Assign)):
            kept.append(statement)  # Another cell may use it.
        elif not _is_dead(statement, live):
            kept.append(statement)
    return _with_result_in_place(kept)


def _is_dead(statement: ast.stmt, live: Set[str]) -> bool:
    if variables := _set_by(statement):
        is_set_to_itself = [getattr(statement.value, "id", None)] == variables  # type: ignore[attr-defined]
        return is_set_to_itself or live.isdisjoint(variables)
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Call | ast.Await | ast.Yield | ast.YieldFrom | ast.ListComp)
    if isinstance(statement, ast.While | ast.Assert) and isinstance(statement.test, ast.Constant):
        return bool(statement.test.value) == isinstance(statement, ast.Assert)
    if isinstance(statement, ast.If | ast.For):
        return not statement.body and not statement.orelse
    return isinstance(statement, ast.Pass)


def _with_result_in_place(block: list[ast.stmt]) -> list[ast.stmt]:
    """A block that ends `result = value` and `return result`, ending `return value` instead."""
    if (
        len(block) > 1
        and isinstance(block[-1], ast.Return)
        and _set_by(block[-2]) == [getattr(block[-1].value, "id", 0)]
    ):
        return [*block[:-2], ast.copy_location(ast.Return(block[-2].value), block[-2])]  # type: ignore[attr-defined]
    return block
