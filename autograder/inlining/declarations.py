"""Reads the checks and the named mistakes that an instructor declared in a hidden region."""

import ast
from dataclasses import dataclass, field
from difflib import get_close_matches

from autograder.code.calls import bare_call, callee, calls_of, string_arguments
from autograder.code.check_calls import CHECKS, EXPRESSION_CHECKS, tidied
from autograder.code.statements import Statement, as_statement
from autograder.code.syntax import (
    DEFINITIONS,
    all_nodes,
    outside_functions,
    parse,
    parse_expression,
    parse_module,
    text_of,
)

VARIANTS = ("mistake", "alternative")


class RegionFault(Exception):
    """An authoring error in a hidden region. The caller knows the cell."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix


@dataclass(frozen=True)
class DeclaredVariant:
    """A mistake or, with an empty id, an alternative."""

    id: str
    explanation: str
    replacements: dict[str, str]  # The statement that sets each name instead.


@dataclass
class Declarations:
    """The statements of one hidden region with checks, sorted by what they are for."""

    helpers: list[Statement] = field(default_factory=list)  # All that is neither a check nor a variant.
    checks: list[Statement] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # What the checks of functions and variables judge.
    on_text: list[ast.Call] = field(default_factory=list)  # The checks of an expression or of source code.
    example_reads: set[str] = field(default_factory=set)  # The names that their public examples use.
    forgiven: set[str] = field(default_factory=set)  # The mistakes named in `forgive=`.
    variants: list[DeclaredVariant] = field(default_factory=list)


def read_declarations(text: str) -> Declarations | None:
    """Read a hidden region's checks, variants and helpers. Returns None for a region of ordinary assertions."""
    if not any(name in text for name in CHECKS):
        if "autograder" in text and "mistake(" in text:
            raise RegionFault(
                "This region names a mistake but checks nothing.", "Put it in the region that has the check."
            )
        return None
    try:
        text, body = parse(text)
    except SyntaxError as error:
        raise RegionFault(
            f"Line {error.lineno} of the hidden region is not Python: {error.msg}.", "Correct it."
        ) from None
    if not any(calls_of(CHECKS, node) for node in body):
        return None
    declared = Declarations()
    for node in body:
        _read_statement(text, node, declared)
    return declared


def _read_statement(text: str, node: ast.stmt, declared: Declarations) -> None:
    """Add one statement of the region to `declared`, or refuse it."""
    call = bare_call(node)
    decorators = [item for item in getattr(node, "decorator_list", ()) if callee(item) in VARIANTS]
    statement = as_statement(text_of(text, node))
    if statement.needs_ipython:
        raise RegionFault(f"Line {node.lineno} of the hidden region is not Python: it uses a magic.", "Correct it.")
    if call and callee(call) in CHECKS:
        _read_check(call, declared)
        declared.checks.append(statement)
    elif call and callee(call) in VARIANTS:
        values = {item.arg: f"{item.arg} = {_expression(text, item.value)}" for item in call.keywords if item.arg}
        declared.variants.append(_variant(call, values))
    elif decorators and isinstance(node, DEFINITIONS):
        others = [f"@{_expression(text, item)}\n" for item in node.decorator_list if item not in decorators]
        definition = "".join(others) + (ast.get_source_segment(text, node) or "")
        declared.variants.append(_variant(decorators[0], {node.name: definition}))
    else:
        _require_helper(node, statement)
        declared.helpers.append(statement)


def _require_helper(node: ast.stmt, helper: Statement) -> None:
    """Refuse a statement that tests something. In a region with checks, a helper is kept only for the names it sets."""
    move_it = "Move it to a hidden region of its own, or use valid=."
    if nested := calls_of(CHECKS + VARIANTS, node):
        raise RegionFault(
            f"{callee(nested[0])} is called inside another statement.", "Give the call a line of its own."
        )
    if not isinstance(node, DEFINITIONS) and any(isinstance(item, ast.Assert) for item in all_nodes(node)):
        cause = "Beside a check, every name is the reference's, so this assert would never see the student's work."
        raise RegionFault(cause, move_it)
    run_at_once = list(outside_functions(node))
    called = [callee(item) for item in run_at_once if isinstance(item, ast.Call)]
    has_effect = bool(helper.binds or helper.alters) or isinstance(node, ast.Pass)
    misspelt = next((name for name in called if name not in CHECKS and name.startswith("check_")), "")
    if misspelt and not has_effect and (close := get_close_matches(misspelt, CHECKS, n=1, cutoff=0.85)):
        raise RegionFault(f"There is no check called {misspelt}.", f"Did you mean {close[0]}?")
    raises = any(isinstance(item, ast.Raise) for item in run_at_once)
    calls_an_assertion = any("assert" in name.lower() for name in called)
    is_prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_harmless = has_effect or is_prose or called[:1] == ["print"]
    if raises or calls_an_assertion or not is_harmless:
        line = helper.source.partition("\n")[0][:80]
        cause = f"Beside a check, every name is the reference's, so `{line}` would never see the student's work."
        raise RegionFault(cause, move_it)


def _expression(text: str, node: ast.expr) -> str:
    """An expression as it was written, but on one line."""
    written = ast.get_source_segment(text, node) or ""
    return ast.unparse(node) if "\n" in written else written


def _texts(call: ast.Call, what: str) -> list[str]:
    """A call's positional arguments, which must all be string literals. `what` describes them in the error."""
    texts = string_arguments(call)
    if not texts or len(texts) != len(call.args):
        raise RegionFault(f"{callee(call)} must begin with {what}, in quotes.", "Write the text out in the call.")
    return texts


def _is_name(text: str) -> bool:
    """Whether a text is a name, perhaps with dots in it."""
    return all(part.isidentifier() for part in text.split("."))


def _require_readable_text(call: ast.Call) -> None:
    """Refuse a check whose first argument is not the expression, or for `check_source` the name, that it needs."""
    check, first = callee(call), next(iter(call.args), None)
    if not (isinstance(first, ast.Constant) and isinstance(first.value, str)):
        what = "a name" if check == "check_source" else "an expression"
        written = (
            f' as in {check}("{ast.unparse(first)}", ...)' if isinstance(first, ast.Name | ast.Call) else " in the call"
        )
        raise RegionFault(f"{check} must begin with {what}, in quotes.", f"Write the text out{written}.")
    if check == "check_source":
        if not _is_name(first.value):
            raise RegionFault(
                f"{first.value!r} is not a name.", 'Name the function alone, as in check_source("f", ...).'
            )
        return
    try:
        body = parse_module(tidied(first.value)).body
    except SyntaxError as error:
        raise RegionFault(f"The expression {first.value!r} is not Python: {error.msg}.", "Correct it.") from None
    if not body or (check != "check_plot" and not isinstance(body[-1], ast.Expr)):
        cause = f"{first.value!r} does not end in an expression, so it has no value to compare."
        raise RegionFault(cause, 'End it with what should be compared, as in "m = Model(); m.fit(X, y); m.coef_".')


def _read_check(call: ast.Call, declared: Declarations) -> None:
    """Note the names that a check judges, those that its examples use, and the mistakes that it forgives."""
    for keyword in call.keywords:
        if keyword.arg == "forgive":
            declared.forgiven |= {str(item.value) for item in ast.walk(keyword.value) if isinstance(item, ast.Constant)}
    if callee(call) in (*EXPRESSION_CHECKS, "check_source"):
        _require_readable_text(call)
        declared.on_text.append(call)
        if [callee(check) for check in declared.on_text].count("check_score") > 1:
            raise RegionFault("This test has two scores, and can give only one.", "Give each a test cell of its own.")
        return
    if callee(call) != "check_function":
        declared.names += _texts(call, "the name of a variable")
        return
    functions = set()
    has_hidden_cases = any(keyword.arg == "hidden" for keyword in call.keywords)
    for example in _texts(call, "an example call"):
        if has_hidden_cases and _is_name(example):
            functions.add(example)
            continue
        try:
            node = parse_expression(example)
        except SyntaxError:
            node = None
        if not (isinstance(node, ast.Call) and _is_name(ast.unparse(node.func))):
            fix = 'Write it like "mean([1, 2, 6])".'
            if _is_name(example):
                fix += " A name alone needs its cases in hidden=."
            elif node is not None:
                fix += f" For any other expression, use check_expression({example!r}, example={{}})."
            raise RegionFault(f"The example {example!r} is not a call of a function.", fix)
        functions.add(ast.unparse(node.func))
        declared.example_reads |= as_statement(example).reads
    if len(functions) > 1:
        raise RegionFault("The examples of one check call different functions.", "Give each its own check_function.")
    declared.names += functions


def _variant(mark: ast.expr, replacements: dict[str, str]) -> DeclaredVariant:
    """Read a `mistake` or an `alternative`, given as a call or as a decorator."""
    if not replacements:
        raise RegionFault(f"This {callee(mark)} has no code.", "Decorate a function with it, or give it name=value.")
    if callee(mark) == "alternative":
        return DeclaredVariant("", "", replacements)
    texts = _texts(mark, "an id and an explanation") if isinstance(mark, ast.Call) else [""]
    if not texts[0].strip():
        raise RegionFault("This mistake has no id.", 'Write @mistake("an-id", "An explanation.").')
    return DeclaredVariant(texts[0], " ".join(texts[1:]), replacements)
