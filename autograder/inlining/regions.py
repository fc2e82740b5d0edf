"""Reads the checks and the named mistakes that an instructor declared in a hidden region."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from autograder.code.statements import Statement, analyse, first_line, outside_functions, parse, text_of

CHECKS = ("check_function", "check_values", "check_choice", "check_matching", "check_order")
VARIANTS = ("mistake", "alternative")


class Fault(Exception):
    """An authoring error, as a cause and a fix. The caller knows the cell."""


@dataclass(frozen=True)
class Declared:
    """A mistake or, with an empty id, an alternative."""

    id: str
    explanation: str
    replacements: dict[str, str]  # The statement that sets each name instead.


@dataclass
class Region:
    helpers: list[Statement] = field(default_factory=list)
    checks: list[Statement] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # What the checks judge.
    example_reads: set[str] = field(default_factory=set)
    forgiven: set[str] = field(default_factory=set)
    declared: list[Declared] = field(default_factory=list)


def _callee(node: ast.AST) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _calls(node: ast.AST, names: tuple[str, ...]) -> Iterator[ast.Call]:
    return (item for item in ast.walk(node) if isinstance(item, ast.Call) and _callee(item) in names)


def read_region(text: str) -> Region | None:
    """None for a region of ordinary assertions."""
    if not any(name in text for name in CHECKS):
        if "autograder" in text and "mistake(" in text:
            raise Fault("This region names a mistake but checks nothing.", "Put it in the region that has the check.")
        return None
    try:
        text, body = parse(text)
    except SyntaxError as error:
        raise Fault(f"Line {error.lineno} of the hidden region is not Python: {error.msg}.", "Correct it.") from None
    if not any(next(_calls(node, CHECKS), None) for node in body):
        return None
    region = Region()
    for node in body:
        call = node.value if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None
        marks = [item for item in getattr(node, "decorator_list", ()) if _callee(item) in VARIANTS]
        if call and _callee(call) in CHECKS:
            _read_check(call, region)
            region.checks.append(analyse(text_of(text, node)))
        elif call and _callee(call) in VARIANTS:
            values = {item.arg: f"{item.arg} = {_expression(text, item.value)}" for item in call.keywords if item.arg}
            region.declared.append(_declared(call, values))
        elif marks and isinstance(node, ast.FunctionDef):
            region.declared.append(_declared(marks[0], {node.name: ast.get_source_segment(text, node) or ""}))
        elif nested := next(_calls(node, CHECKS + VARIANTS), None):
            raise Fault(f"{_callee(nested)} is called inside another statement.", "Give the call a line of its own.")
        elif not isinstance(node, ast.FunctionDef) and any(isinstance(item, ast.Assert) for item in ast.walk(node)):
            cause = "Beside a check, every name is the reference's, so this assert would never see the student's work."
            raise Fault(cause, "Move it to a hidden region of its own, or use valid=.")
        else:
            region.helpers.append(helper := analyse(text_of(text, node)))
            _refuse_if_idle(node, helper)
    return region


def _refuse_if_idle(node: ast.stmt, helper: Statement) -> None:
    """Beside a check, a statement is kept only for the names that it sets. One that tests something would be lost."""
    called = [_callee(item) for item in outside_functions(node) if isinstance(item, ast.Call)]
    misspelt = next((name for name in called if name not in CHECKS and name.startswith("check_")), "")
    has_effect = bool(helper.binds or helper.alters) or isinstance(node, ast.Pass)
    is_prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    raises = any(isinstance(item, ast.Raise) for item in outside_functions(node))
    if misspelt and not has_effect and (close := get_close_matches(misspelt, CHECKS, n=1, cutoff=0.85)):
        raise Fault(f"There is no check called {misspelt}.", f"Did you mean {close[0]}?")
    if (
        raises
        or any("assert" in name.lower() for name in called)
        or not (has_effect or is_prose or called[:1] == ["print"])
    ):
        line = helper.source.partition("\n")[0][:80]
        cause = f"Beside a check, every name is the reference's, so `{line}` would never see the student's work."
        raise Fault(cause, "Move it to a hidden region of its own, or use valid=.")


def _expression(text: str, node: ast.expr) -> str:
    written = ast.get_source_segment(text, node) or ""
    return ast.unparse(node) if "\n" in written else written


def _texts(call: ast.Call, what: str) -> list[str]:
    texts = [item.value for item in call.args if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    if not texts or len(texts) != len(call.args):
        raise Fault(f"{_callee(call)} must begin with {what}, in quotes.", "Write the text out in the call.")
    return texts


def _read_check(call: ast.Call, region: Region) -> None:
    for keyword in call.keywords:
        if keyword.arg == "forgive":
            region.forgiven |= {str(item.value) for item in ast.walk(keyword.value) if isinstance(item, ast.Constant)}
    if _callee(call) != "check_function":
        region.names += _texts(call, "the name of a variable")
        return
    functions = set()
    for example in _texts(call, "an example call"):
        try:
            node = ast.parse(example, mode="eval").body
        except SyntaxError:
            node = None
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            raise Fault(f"The example {example!r} is not a call of a function.", 'Write it like "mean([1, 2, 6])".')
        functions.add(node.func.id)
        region.example_reads |= analyse(example).reads
    if len(functions) > 1:
        raise Fault("The examples of one check call different functions.", "Give each its own check_function.")
    region.names += functions


def _declared(mark: ast.expr, replacements: dict[str, str]) -> Declared:
    if not replacements:
        raise Fault(f"This {_callee(mark)} has no code.", "Decorate a function with it, or give it name=value.")
    if _callee(mark) == "alternative":
        return Declared("", "", replacements)
    texts = _texts(mark, "an id and an explanation") if isinstance(mark, ast.Call) else [""]
    if not texts[0].strip():
        raise Fault("This mistake has no id.", 'Write @mistake("an-id", "An explanation.").')
    return Declared(texts[0], " ".join(texts[1:]), replacements)


def rewritten(reference: str, replacements: dict[str, str]) -> str:
    """An answer cell with other statements in place of those that last set these names, or else after them."""
    for name, statement in replacements.items():
        lines, body = reference.split("\n"), ast.parse(reference).body
        setters = [(node, analyse(text_of(reference, node))) for node in body]
        node, old = [(node, found) for node, found in setters if name in found.binds | found.alters][-1]
        start, end = first_line(node) - 1, node.end_lineno or node.lineno
        alone = old.replaces == {name} and sum(start < other.lineno <= end for other in body) == 1
        uses_old = statement.startswith(f"{name} =") and name in analyse(statement).reads
        lines[start if alone and not uses_old else end : end] = [statement]
        reference = "\n".join(lines)
    return reference
