"""What each name of a notebook, a module, a class or a function stands for."""

import ast
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .constructs import BUILTINS
from .live import live_nodes, until_jump
from .names import altered_names
from .syntax import DEFINITIONS, root_of

AT_THE_END = 1 << 60  # The moment at which functions run: after every top-level statement.
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_ALWAYS_SETTING = (*DEFINITIONS, ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)


class Lines:
    """The lines of a cell or a file."""

    def __init__(self, source: str) -> None:
        self._lines = [line.strip() for line in source.replace("\r\n", "\n").replace("\r", "\n").split("\n")]

    def at(self, node: ast.AST) -> str:
        """The line on which a node starts, stripped."""
        return self._lines[min(getattr(node, "lineno", 1), len(self._lines)) - 1]


class CodePosition(NamedTuple):
    """Where a piece of code stands."""

    namespace: "NameTable"
    lines: Lines
    moment: int = AT_THE_END  # The number of its top-level statement, if it runs as part of that.
    inside: str = ""
    function: ast.AST | None = None
    is_given: bool = False


@dataclass(eq=False)
class Binding:
    """One statement's setting or altering of one name."""

    place: CodePosition
    value: ast.AST | None = None  # A definition or an expression.
    imported: str = ""
    statement: ast.AST | None = None  # The top-level statement that holds it.
    earlier: "Binding | None" = None  # What the name may still stand for.


@dataclass(eq=False)
class NameTable:
    """The names of a module, a class or a function."""

    parent: "NameTable | None" = None
    package: str = ""  # Where a module's relative imports start.
    is_class: bool = False
    instance: str = ""  # A method's first parameter.
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    starred: dict[str, None] = field(default_factory=dict)  # The modules of its `import *`, in order.
    bases: list[Binding] = field(default_factory=list)

    def add(self, name: str, binding: Binding, *, replaces: bool = False) -> None:
        """Take note of a binding, which either replaces the earlier ones or stands beside them."""
        history = self.bindings.setdefault(name, [])
        if history and not replaces:
            binding.earlier = history[-1]
        history.append(binding)

    def outwards(self) -> Iterator["NameTable"]:
        """This namespace, and those around it whose names it sees."""
        yield self
        around = self.parent
        while around:
            if not around.is_class:
                yield around
            around = around.parent

    def find(self, name: str, moment: int = AT_THE_END) -> Binding | None:
        """The binding in force just before this moment."""
        for namespace in self.outwards():
            history = namespace.bindings.get(name, [])
            count = len(history)
            if namespace.parent is None:
                count = bisect_left(history, moment, key=lambda binding: binding.place.moment)
            if count:
                return history[count - 1]
        return None


def bind_statement(statement: ast.AST, place: CodePosition) -> None:
    """Add the names that a top-level statement sets or alters to the place's namespace."""
    nodes = list(live_nodes(statement))
    for name, binding in bindings_in(nodes, place):
        binding.statement = statement
        place.namespace.add(name, binding, replaces=isinstance(statement, _ALWAYS_SETTING))
    for target in statement.targets if isinstance(statement, ast.Delete) else []:
        if isinstance(target, ast.Name) and target.id in BUILTINS:  # The builtin shows again.
            place.namespace.add(target.id, Binding(place, imported=f"builtins.{target.id}"), replaces=True)
    for name, value in _stored_in_objects(nodes):
        if place.namespace.find(name):
            place.namespace.add(name, Binding(place, value, statement=statement))


def _stored_in_objects(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.AST | None]]:
    """The names of the objects that these nodes alter, each with what is put into it."""
    for node in nodes:
        if isinstance(node, ast.Assign):
            parts = [target for target in node.targets if not isinstance(target, ast.Name)]
            yield from ((name, ast.List([node.value], ast.Load())) for part in parts for name in root_of(part))
        elif isinstance(node, ast.Call):
            yield from ((name, ast.List(node.args, ast.Load())) for name in altered_names([node]))
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from ((name, None) for name in root_of(node))


def bindings_in(nodes: list[ast.AST], place: CodePosition) -> Iterator[tuple[str, Binding]]:
    """The names that these nodes set, apart from a comprehension's own. Star imports go straight to the namespace."""
    values: dict[ast.AST, ast.AST | None] = {}
    not_set: set[ast.AST] = set()
    for node in nodes:  # An assignment comes before its targets.
        if isinstance(node, DEFINITIONS):
            yield node.name, Binding(place, node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imported(node, place)
        elif isinstance(node, ast.Assign):
            values.update(dict.fromkeys(node.targets, node.value))
        elif isinstance(node, ast.comprehension) or (isinstance(node, ast.AnnAssign) and node.value is None):
            not_set.update(ast.walk(node.target))
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr | ast.AugAssign):
            values[node.target] = node.value
        elif isinstance(node, ast.Tuple | ast.List) and (whole := values.get(node)):
            if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(node.elts):
                values.update(zip(node.elts, whole.elts, strict=True))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in not_set:
            yield node.id, Binding(place, values.get(node))
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            yield node.name, Binding(place)


def _imported(node: ast.Import | ast.ImportFrom, place: CodePosition) -> Iterator[tuple[str, Binding]]:
    start = []
    if isinstance(node, ast.ImportFrom):
        folders = [*place.namespace.outwards()][-1].package.split(".")
        start = folders[: len(folders) - node.level + 1] if node.level else []
        start = [part for part in [*start, node.module] if part]
    for alias in node.names:
        if alias.name == "*":
            place.namespace.starred[".".join(start)] = None
        else:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or name, Binding(place, imported=".".join([*start, name]))


def enter_function(node: Function, around: CodePosition) -> CodePosition:
    """The place of a function's body, with its parameters and variables."""
    namespace = NameTable(around.namespace)
    inside = around.inside if isinstance(node, ast.Lambda) else f"{around.inside}.{node.name}".lstrip(".")
    place = CodePosition(namespace, around.lines, AT_THE_END, inside, node, around.is_given)
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults: dict[ast.arg, ast.expr | None] = dict(zip(positional[::-1], arguments.defaults[::-1], strict=False))
    defaults.update(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
    for parameter in filter(None, [*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]):
        namespace.add(parameter.arg, Binding(around, defaults.get(parameter)))
    if around.namespace.is_class and positional:
        namespace.instance = positional[0].arg
    nodes = list(live_nodes(*until_jump(node.body)))
    outer = {name for item in nodes if isinstance(item, ast.Global | ast.Nonlocal) for name in item.names}
    for name, binding in bindings_in(nodes, place):
        namespace.add(name, binding)
    for name in outer & namespace.bindings.keys():
        namespace.bindings[name][0].earlier = around.namespace.find(name)
    return place


def enter_class(node: ast.ClassDef, around: CodePosition) -> CodePosition:
    """The place of a class's body, with its members."""
    inside = f"{around.inside}.{node.name}".lstrip(".")
    place = around._replace(namespace=NameTable(around.namespace, is_class=True), inside=inside)
    for statement in node.body:
        has_decorators = bool(getattr(statement, "decorator_list", ()))  # A property's setter keeps its getter.
        for name, binding in bindings_in(list(live_nodes(statement)), place):
            place.namespace.add(name, binding, replaces=isinstance(statement, _ALWAYS_SETTING) and not has_decorators)
    return place


def set_on_instance(inside: CodePosition) -> list[tuple[str, Binding]]:
    """The attributes that a class's `__init__` sets, as in `self.model = Ridge()`."""
    history = inside.namespace.bindings.get("__init__")
    if not history or not isinstance(method := history[-1].value, ast.FunctionDef):
        return []
    place = enter_function(method, inside)._replace(function=None)
    assignments = [node for node in live_nodes(*method.body) if isinstance(node, ast.Assign)]
    targets = [(target, node.value) for node in assignments for target in node.targets]
    return [(target.attr, Binding(place, value)) for target, value in targets if isinstance(target, ast.Attribute)]


def enter_comprehension(
    node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, around: CodePosition
) -> CodePosition:
    """The place inside a comprehension, with its variables."""
    place = around._replace(namespace=NameTable(around.namespace))
    for name, binding in bindings_in(list(live_nodes(*(loop.target for loop in node.generators))), place):
        place.namespace.add(name, binding)
    return place


def is_instance(node: ast.AST, place: CodePosition) -> bool:
    """Whether an expression is the `self` of the method around it."""
    return isinstance(node, ast.Name) and any(space.instance == node.id for space in place.namespace.outwards())


def is_imported(node: ast.AST, place: CodePosition) -> bool:
    """Whether an expression is a name that an import sets."""
    binding = place.namespace.find(node.id, place.moment) if isinstance(node, ast.Name) else None
    return bool(binding and binding.imported)
