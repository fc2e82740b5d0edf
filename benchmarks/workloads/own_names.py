"""Rewrites an answer with one student's own names, so that no two students hand in the same syntax tree."""

import ast


def with_own_names(source: str, student: int) -> str:
    """Code that gives the same results, and whose local variables and results have names with this number."""
    tree = ast.parse(source)
    before = ast.dump(tree)
    for function in _outermost_functions(tree):
        _rename_locals(function, student)
    tree = _ResultNamer(f"result_{student}").visit(tree)
    if ast.dump(tree) == before:
        _name_first_value(tree, f"answer_{student}")
    return ast.unparse(ast.fix_missing_locations(tree))


def _outermost_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    members = [member for node in tree.body if isinstance(node, ast.ClassDef) for member in node.body]
    return [node for node in tree.body + members if isinstance(node, ast.FunctionDef)]


def _rename_locals(function: ast.FunctionDef, student: int) -> None:
    """Rename what a function assigns. Parameters keep their names, since a test may pass them by name."""
    nodes = list(ast.walk(function))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    assigned -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned -= {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    for name in names:
        if name.id in assigned:
            name.id = f"{name.id}_{student}"


class _ResultNamer(ast.NodeTransformer):
    """Turns each `return value` into an assignment and the return of its name."""

    def __init__(self, name: str) -> None:
        self._name = ast.Name(name)

    def visit_Return(self, node: ast.Return) -> ast.stmt | list[ast.stmt]:
        if node.value is None or isinstance(node.value, ast.Constant):
            return node
        return [ast.Assign([self._name], node.value), ast.Return(self._name)]


def _name_first_value(tree: ast.Module, name: str) -> None:
    """Give a name to the value of the first assignment or call, in an answer that has nothing else to rename."""
    for block in (tree.body, *(function.body for function in _outermost_functions(tree))):
        for at, statement in enumerate(block):
            is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
            if is_call or isinstance(statement, ast.Assign):
                block.insert(at, ast.Assign([ast.Name(name)], statement.value))
                statement.value = ast.Name(name)
                return
