"""Tells a worked example from a leak, where a released cell repeats a few lines of an answer.

Lessons show a step and then ask for it again. That gives nothing away if the step is one that every notebook has, if
the question itself dictates it, or if the example works on other data. All else that repeats an answer is a leak.
"""

import ast
import re
import textwrap
from collections.abc import Sequence

from autograder.authoring.hidden_text import Secret, squeezed
from autograder.authoring.markers import SOLUTION
from autograder.code.calls import callee
from autograder.code.lines import code_lines
from autograder.code.statements import statements_of
from autograder.code.syntax import all_nodes, try_parse
from autograder.course.model import Cell, Role

_MOST_STEPS, _MOST_DICTATED = 3, 4  # Statements. More are a solution, whatever they are.
# Calls that load, split, seed, fit, apply or draw, and classes that are made. None of them works out an answer.
_ROUTINE_CALL = re.compile(
    r"\w*split|(read|load|fetch|make)_\w+|load|loadtxt|(manual_)?seed|default_rng|dropna|reset_index|copy|head"
    r"|fit|(fit_)?transform|(fit_)?predict|predict_proba|zero_grad|backward|step"
    r"|figure|subplots?|plot|scatter|imshow|show|legend|(set_)?([xy]label|title)|print|[A-Z]\w+"
)
_WORKING_OUT = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Lambda, ast.comprehension)


def is_worked_example(secret: Secret, cell: Cell, between: Sequence[Cell] | None, *, is_below: bool) -> bool:
    """Whether a released cell that repeats a secret does no harm by it.

    `between` has the cells from there down to the secret's own, if that is further down in the same notebook.
    `is_below` says that the secret's cell comes first instead.
    """
    steps = _steps_of(secret)
    repeats_function = bool(secret.heading) and secret.heading in squeezed(cell.source)
    if not steps or repeats_function:
        return False
    if between is not None and _is_question(cell, between) and _can_be_dictated(steps):
        return True
    if len(steps) > _MOST_STEPS:
        return False
    if all(map(_is_routine, steps)):
        return not is_below or _does_other_work(cell, secret)
    return between is not None and cell.kind == "code" and not secret.heading and _data_changes(secret, between)


def _steps_of(secret: Secret) -> list[ast.Assign | ast.Expr]:
    """The statements of a solution that only assigns and calls, less its imports. Empty for any other secret."""
    parsed = try_parse(textwrap.dedent(secret.code)) if secret.kind == SOLUTION else None
    statements = [one for one in (parsed.body if parsed else ()) if not isinstance(one, ast.Import | ast.ImportFrom)]
    steps = [one for one in statements if isinstance(one, ast.Assign | ast.Expr)]
    return steps if len(steps) == len(statements) else []


def _is_routine(step: ast.Assign | ast.Expr) -> bool:
    """Whether a statement is a routine call, with no formula and no other call in it."""
    nodes = list(all_nodes(step))
    if not isinstance(step.value, ast.Call) or any(isinstance(node, _WORKING_OUT) for node in nodes):
        return False
    return all(_ROUTINE_CALL.fullmatch(callee(node) or "") for node in nodes if isinstance(node, ast.Call))


def _does_other_work(cell: Cell, secret: Secret) -> bool:
    """Whether a code cell sets something beside the secret's lines, as a forgotten draft of the answer does not."""
    others = [line for line in code_lines(cell.source) if squeezed(line) not in "".join(secret.lines)]
    return cell.kind == "code" and any("=" in line for line in others)


def _is_question(cell: Cell, between: Sequence[Cell]) -> bool:
    """Whether a cell is part of the text that leads straight to the answer."""
    return all(one.kind == "markdown" and one.role in (Role.PLAIN, Role.LOCKED) for one in (cell, *between))


def _can_be_dictated(steps: Sequence[ast.Assign | ast.Expr]) -> bool:
    """Whether a question might tell a beginner to type these statements: single calls and lists, but no result."""
    values = [step.value for step in steps]
    nodes = list(all_nodes(*values))
    works_out = any(isinstance(node, (*_WORKING_OUT, ast.Subscript)) for node in nodes)
    nests_calls = any(isinstance(node, ast.Call) and node not in values for node in nodes)
    is_typed_value = not any(isinstance(node, ast.Name) for node in nodes)
    return len(steps) <= _MOST_DICTATED and not (works_out or nests_calls or is_typed_value)


def _data_changes(secret: Secret, between: Sequence[Cell]) -> bool:
    """Whether a variable that the secret reads is set anew after the example, so that the answer is another result."""
    own = statements_of(textwrap.dedent(secret.code))
    read = {name for one in own for name in one.reads} - {name for one in own for name in one.binds}
    later = (one for cell in between if cell.kind == "code" for one in statements_of(cell.source))
    return any(read & one.replaces for one in later if not one.is_import)
