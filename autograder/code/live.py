"""Walks the code that can run, and recognises statements by their shape."""

import ast
from collections.abc import Iterator

from .syntax import DEFINITIONS

_NEVER_RUN = ("annotation", "returns", "type_params", "ctx")
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def live_nodes(*roots: ast.AST) -> Iterator[ast.AST]:
    """These nodes and those below them, less annotations, dead code and the insides of definitions and lambdas."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
            pending += reversed(live_children(node))


def live_children(node: ast.AST) -> list[ast.AST]:
    """The nodes directly below this one that can run."""
    skipped = list(_NEVER_RUN)
    if isinstance(node, ast.If | ast.IfExp | ast.While) and isinstance(node.test, ast.Constant):
        skipped.append("orelse" if node.test.value else "body")
    children: list[ast.AST] = []
    for field, value in ast.iter_fields(node):
        if field not in skipped:
            children += until_jump(value)
    return children


def until_jump(block: object) -> list[ast.AST]:
    """The nodes of a block, or a lone node, up to and including the first statement such as `return`."""
    nodes = []
    for node in block if isinstance(block, list) else [block]:
        if isinstance(node, ast.AST):
            nodes.append(node)
        if isinstance(node, _JUMPS):
            break
    return nodes


def shapes_in(statement: ast.stmt) -> dict[ast.AST, int]:
    """A hash for each node of a statement, which is equal for equal trees however they are laid out."""
    shapes: dict[ast.AST, int] = {}
    for node in reversed(list(ast.walk(statement))):  # Children come before their parents.
        parts: list[object] = [type(node)]
        for field, value in ast.iter_fields(node):
            items = value if isinstance(value, list) else [value]
            parts += [field, *(shapes[item] if isinstance(item, ast.AST) else (type(item), item) for item in items)]
        shapes[node] = hash(tuple(parts))
    return shapes


def split_attributes(node: ast.AST) -> tuple[ast.AST, tuple[str, ...]]:
    """An expression's start and the attributes after it: `np` and ("linalg", "inv"), also through `getattr`."""
    attributes = []
    while step := attribute_step(node):
        node, attribute = step
        attributes.append(attribute)
    return node, tuple(reversed(attributes))


def attribute_step(node: ast.AST) -> tuple[ast.AST, str] | None:
    """The object and the attribute's name, of `a.b` or `getattr(a, "b")`."""
    match node:
        case ast.Attribute(value=owner, attr=name):
            return owner, name
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name)), *_]):
            return owner, name
    return None


def looks_up_a_computed_name(node: ast.AST) -> bool:
    """Whether the node is like `getattr(np, name)` or `vars(np)[name]`. Looking into `self` hides nothing."""
    match node:
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, *_]):
            return attribute_step(node) is None and getattr(owner, "id", "") != "self"
        case ast.Subscript(value=ast.Call(func=ast.Name(id="vars" | "locals"))):
            return True
    return False


def returns_a_function(definition: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether a function returns a lambda, or a function that it defines."""
    nodes = list(live_nodes(*definition.body))
    inner = {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    results = [node.value for node in nodes if isinstance(node, ast.Return)]
    return any(isinstance(result, ast.Lambda) or getattr(result, "id", "") in inner for result in results)


def wraps_functions(callee: ast.AST) -> bool:
    """Whether calling this, as with `functools.partial`, gives something that holds the arguments."""
    name = getattr(callee, "attr", None) or getattr(callee, "id", "")
    return name in ("partial", "vectorize", "frompyfunc", "staticmethod", "dict", "cache", "jit")
