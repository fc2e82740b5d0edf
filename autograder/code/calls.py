"""The functions that code calls."""

import ast
from collections.abc import Collection


def callee(node: ast.AST) -> str:
    """The last name of what a call or a decorator calls: "allclose" for `np.allclose(a, b)`. Empty if it has none."""
    called = node.func if isinstance(node, ast.Call) else node
    if isinstance(called, ast.Name):
        return called.id
    return called.attr if isinstance(called, ast.Attribute) else ""


def bare_call(statement: ast.AST | None) -> ast.Call | None:
    """The call, if the statement is one call and nothing else, like `print(x)`."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return statement.value
    return None


def calls_of(functions: Collection[str], node: ast.AST) -> list[ast.Call]:
    """The calls of any of these functions in a node, outermost first."""
    return [call for call in ast.walk(node) if isinstance(call, ast.Call) and callee(call) in functions]


def string_arguments(call: ast.Call) -> list[str]:
    """Those of a call's positional arguments that are string literals."""
    return [item.value for item in call.args if isinstance(item, ast.Constant) and isinstance(item.value, str)]


def asserts(node: ast.AST) -> bool:
    """Whether there is an `assert` anywhere in a node, or a call of something like `np.testing.assert_equal`."""
    return any(
        isinstance(item, ast.Assert) or (isinstance(item, ast.Call) and "assert" in ast.unparse(item.func).lower())
        for item in ast.walk(node)
    )
