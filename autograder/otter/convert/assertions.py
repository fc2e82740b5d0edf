"""Rewrites one of Otter's test cases as plain assertions."""

import ast
import re
import textwrap
from collections.abc import Set
from contextlib import suppress

from msgspec import Struct

from autograder.code.calls import bare_call, callee
from autograder.code.names import names_in
from autograder.code.syntax import UNPARSABLE, all_nodes, outside_functions
from autograder.otter.convert.master import OtterCase

# Calls that give a truth value, and calls that are made for their effect.
_PREDICATE = re.compile(r"all|any|bool|callable|hasattr|is[a-z_]*|allclose|array_equal|equals|startswith|endswith")
_ACTION = re.compile(r"print|display|show|close|seed|_?assert\w*")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int\d+|float64|str_)\(((?:[^()']|'[^']*')*)\))")
_LONGEST_LITERAL = 20_000


class ReferenceValue(Struct, frozen=True):
    """What a case's last expression comes to: see `literals.print_value`."""

    view: str = "{}"
    literal: str = ""
    shown: str = ""


class Rewritten(Struct):
    """A case as plain Python, and a sentence on each way in which it falls short of Otter's."""

    code: str
    remarks: list[str]


def expression_to_run(case: OtterCase) -> tuple[str, str] | None:
    """A doctest's statements and its last expression, if only running it can tell that expression's value."""
    *statements, last = ast.parse(case.code).body or [ast.Pass()]
    if (
        not isinstance(last, ast.Expr)
        or not _has_value(last.value, case.code)
        or _saved_value(case, last.value).literal
    ):
        return None
    return "\n".join(map(ast.unparse, statements)), ast.unparse(last.value)


def from_doctest(case: OtterCase, value: ReferenceValue | None, notebook_names: Set[str]) -> Rewritten:
    """A case that Otter compares with its saved output. `value` is from a run of the reference, if one was needed."""
    code, remarks = case.code, list[str]()
    last = (ast.parse(code).body or [ast.Pass()])[-1]
    if isinstance(last, ast.Expr) and _has_value(last.value, code):
        saved = _saved_value(case, last.value)
        if value and case.shown and _unspaced(value.shown) != _unspaced(case.shown) and not value.literal:
            value = None  # IPython's way of showing it is not `repr`, or the solution has changed.
        elif value and case.shown and re.findall(r"\d+", value.shown) != re.findall(r"\d+", case.shown):
            remarks.append("Its saved output is not what the solution gives now, which the test expects.")
        code = _replaced(code, last, _assertion(code, last.value, value or saved, remarks))
    if case.printed.strip() and not _prints_only_fixed_text(code, case.printed):
        capture = "import contextlib, io\n\nwith contextlib.redirect_stdout(io.StringIO()) as printed:"
        code = f"{capture}\n{_indented(code)}\nassert printed.getvalue().strip() == {case.printed.strip()!r}"
    return Rewritten(_with_own_names(_with_messages(code, case, remarks), notebook_names), remarks)


def from_function(case: OtterCase, notebook_names: Set[str]) -> Rewritten | None:
    """A case that is a function, whose parameters Otter fills with the notebook's names. None if it is no function."""
    function = (ast.parse(case.code).body or [ast.Pass()])[0]
    if not isinstance(function, ast.FunctionDef):
        return None

    def argument(name: str) -> str:
        if name == "env":
            return "globals()"
        return name if name in notebook_names else f'globals().get("{name}")'

    arguments = [argument(one.arg) for one in (*function.args.posonlyargs, *function.args.args)]
    arguments += [f"{one.arg}={argument(one.arg)}" for one in function.args.kwonlyargs]
    # A number on a test's last line would be read as partial credit.
    call = f"{'_ = ' if _returns_something(function) else ''}{function.name}({', '.join(arguments)})"
    definition = "\n".join(case.code.split("\n")[: function.end_lineno])
    remarks: list[str] = []
    return Rewritten(_with_messages(f"{definition}\n\n\n{call}", case, remarks), remarks)


def _has_value(expression: ast.expr, code: str) -> bool:
    """Whether an expression is more than a call for effect, such as that of a function of assertions in the code."""
    name = callee(expression)
    own = (node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef) and node.name == name)
    return not _ACTION.fullmatch(name) and all(map(_returns_something, own))


def _returns_something(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in outside_functions(*function.body))


def _is_condition(expression: ast.expr) -> bool:
    """Whether an expression plainly comes to True or False, so that nothing else can pass for True."""
    if isinstance(expression, ast.BoolOp):
        return all(map(_is_condition, expression.values))
    if isinstance(expression, ast.Call):
        return bool(_PREDICATE.fullmatch(callee(expression)))
    return isinstance(expression, ast.Compare) or isinstance(getattr(expression, "op", None), ast.Not)


def _saved_value(case: OtterCase, expression: ast.expr) -> ReferenceValue:
    """The value in a case's saved output, if that is a literal. A condition with no output is meant to hold."""
    if not case.shown:
        return ReferenceValue(literal="True" if _is_condition(expression) else "None" if case.was_run else "")
    with suppress(*UNPARSABLE, TypeError):
        text = _NUMPY_SCALAR.sub(lambda scalar: scalar[1] or scalar[2], case.shown)
        if not any(isinstance(node, ast.Constant) and node.value is ... for node in ast.walk(ast.parse(text))):
            ast.literal_eval(text)
            return ReferenceValue(literal=ast.unparse(ast.parse(text)), shown=case.shown)
    return ReferenceValue(shown=case.shown)


def _assertion(code: str, expression: ast.expr, value: ReferenceValue, remarks: list[str]) -> str:
    """The statement which says that this expression of the code has this value."""
    text = ast.get_source_segment(code, expression) or ""
    is_atom = isinstance(expression, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.Dict)
    bracketed = text if is_atom else f"({text})"
    if not _parses(f"assert {text}") or isinstance(expression, ast.Tuple):
        text = bracketed  # It runs over several lines, inside brackets that are no part of it.
    literal = value.literal if len(value.literal) <= _LONGEST_LITERAL else ""
    if literal in ("True", "False") and _is_condition(expression):
        return f"assert {text}" if literal == "True" else f"assert not {bracketed}"
    if literal == "None":
        return f"assert {bracketed} is None"
    if literal:
        viewed = value.view.format(bracketed)
        is_exact = not any(_is_inexact(node) for node in ast.walk(ast.parse(literal)))
        if is_exact and "array(" not in value.shown:
            return f"assert {viewed} == {literal}"
        return f"assert same_value({text if value.view == '{}' else viewed}, {literal})"
    if not value.shown:
        remarks.append("It has no saved output, and the solution could not be run here. It is taken to be true.")
        return f"assert {text}"
    remarks.append("Its value cannot be written down, so the test still compares the printed form.")
    return f"assert repr({text}).split() == {value.shown!r}.split()"


def _is_inexact(node: ast.AST) -> bool:
    return (isinstance(node, ast.Constant) and isinstance(node.value, float)) or callee(node) == "float"


def _prints_only_fixed_text(code: str, printed: str) -> bool:
    """Whether all that a case printed is its own words, such as "Success!", which say nothing of the answer."""
    calls = (call for call in map(bare_call, ast.parse(code).body) if call and callee(call) == "print")
    fixed = (argument.value for call in calls for argument in call.args if isinstance(argument, ast.Constant))
    return _unspaced("".join(map(str, fixed))) == _unspaced(printed)


def _with_messages(code: str, case: OtterCase, remarks: list[str]) -> str:
    """The code with the case's failure message on each assertion, and its success message printed at the end."""
    if case.failure_message:
        asserts = [node for node in all_nodes(*ast.parse(code).body) if isinstance(node, ast.Assert)]
        for node in sorted(asserts, key=lambda node: (node.lineno, node.col_offset), reverse=True):
            own = ast.get_source_segment(code, node)
            if node.msg is None:
                code = _replaced(code, node, f"{own}, {case.failure_message!r}")
            elif isinstance(node.msg, ast.Constant):
                code = _replaced(code, node.msg, repr(f"{case.failure_message} {node.msg.value!s}"))
        if not asserts:
            handler = f"except AssertionError:\n    raise AssertionError({case.failure_message!r})"
            code = f"try:\n{_indented(code)}\n{handler}"
    if case.success_message and case.is_hidden:
        remarks.append("Students never see a hidden test's output, so its success message is only a comment.")
        return "\n".join([code, textwrap.indent(case.success_message, "# ")])
    return f"{code}\nprint({case.success_message!r})" if case.success_message else code


def _with_own_names(code: str, notebook_names: Set[str]) -> str:
    """The code, inside a function if it would overwrite a name of the notebook's. Otter's cases can't."""
    statements = [node for node in ast.parse(code).body if not isinstance(node, ast.Import | ast.ImportFrom)]
    names = names_in(statements)
    overwritten = names.binds & notebook_names
    if not overwritten or "import *" in code:
        return code
    # A name that is read before it is set comes in as a parameter.
    needed, bound = set[str](), set[str]()
    for statement in statements:
        own = names_in([statement])
        is_assignment = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        needed |= (own.reads if is_assignment else own.reads - own.binds) & overwritten - bound
        bound |= own.binds
    parameters = ", ".join(sorted(needed))
    return f"def test_case({parameters}):\n{_indented(code)}\n\n\ntest_case({parameters})"


def _indented(code: str) -> str:
    """Code, one level deeper. If that would alter a string of several lines, it is written afresh."""
    indented = textwrap.indent(code, "    ")
    if ast.dump(ast.parse(f"if True:\n{indented}")) == ast.dump(ast.Module([_in_if(code)], [])):
        return indented
    return ast.unparse(_in_if(code)).partition("\n")[2]


def _in_if(code: str) -> ast.If:
    return ast.If(ast.Constant(True), ast.parse(code).body, [])


def _replaced(code: str, node: ast.stmt | ast.expr, new: str) -> str:
    """The code with other text for one of its nodes. A node's columns count bytes."""
    lines = code.encode().split(b"\n")
    assert node.end_lineno is not None
    before = b"\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
    after = b"\n".join([lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]])
    return f"{before.decode()}{new}{after.decode()}"


def _parses(code: str) -> bool:
    with suppress(*UNPARSABLE):
        return len(ast.parse(code).body) == 1
    return False


def _unspaced(text: str) -> str:
    return "".join(text.split())
