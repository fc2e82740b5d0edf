"""The names that an instructor's calls of `autograder.checks` are about, read from the text of those calls."""

import ast
import textwrap
from collections.abc import Iterable

from .calls import callee, string_arguments
from .names import dotted_names, names_in
from .syntax import try_parse

EXPRESSION_CHECKS = ("check_expression", "check_plot", "check_speed", "check_score")
_VARIABLE_CHECKS = ("check_values", "check_choice", "check_matching", "check_order")
CHECKS = ("check_function", *_VARIABLE_CHECKS, *EXPRESSION_CHECKS, "check_source")
_HOLDERS_OF_CASES = ("append", "dict", "list")  # A dict inside any other call is data, as in `DataFrame({...})`.


def tidied(expression: str) -> str:
    """An expression without the indentation and the blank lines that a text of several lines is written with."""
    return textwrap.dedent(expression).strip()


def free_names(expression: str) -> set[str]:
    """The names that an expression needs from outside. It may be several statements, and set names of its own."""
    parsed = try_parse(tidied(expression))
    needed: set[str] = set()
    own: set[str] = set()
    for statement in parsed.body if parsed else ():
        names = names_in([statement])
        is_assignment = isinstance(statement, ast.Assign)  # Which may read the name that it sets: `X = X.copy()`.
        needed |= names.uses - own - (set() if is_assignment else names.binds)
        own |= names.binds
    return needed


def subjects_of(call: ast.Call, helpers: Iterable[ast.AST] = ()) -> set[str]:
    """The names through which a check reaches the notebook, dotted ones included: `metrics` and `metrics.recall`.

    The names that its cases supply are left out. `helpers` are the statements in which those cases may be made.
    """
    texts = string_arguments(call)
    if callee(call) not in EXPRESSION_CHECKS:
        named = {text.partition("(")[0].strip() for text in texts}
        return named | {name.partition(".")[0] for name in named}
    parsed = try_parse(tidied(texts[0])) if texts else None
    if parsed is None:
        return set()
    cases = [keyword.value for keyword in call.keywords if keyword.arg in ("example", "hidden")]
    roots = free_names(texts[0]) - _keys_of_cases([*cases, *helpers] if cases else [])
    return roots | {name for name in dotted_names(parsed.body) if name.partition(".")[0] in roots}


def _keys_of_cases(nodes: Iterable[ast.AST]) -> set[str]:
    """The keys of each dict in these nodes that may be a case."""
    keys: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Dict):
            keys |= {str(key.value) for key in node.keys if isinstance(key, ast.Constant)}
        elif isinstance(node, ast.Call) and callee(node) == "dict":
            keys |= {keyword.arg for keyword in node.keywords if keyword.arg}
        elif not isinstance(node, ast.Call) or callee(node) in _HOLDERS_OF_CASES:
            keys |= _keys_of_cases(ast.iter_child_nodes(node))
    return keys
