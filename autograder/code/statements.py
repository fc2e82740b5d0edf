"""Which of a notebook's statements a piece of code needs, judged by the names that each reads and sets."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*DEFINITIONS, ast.Lambda)

# Methods that alter their object: those of containers, arrays, estimators and random generators.
_ALTERING = re.compile(
    "append|extend|insert|pop|remove|clear|sort|reverse|update|add|discard|setdefault|fill|resize|put|setflags"
    r"|(partial_)?fit\w*|seed|rand\w*|integers|choices?|sample|shuffle|permut\w+|uniform|\w*normal|standard_\w+|gauss"
    "|binomial|multinomial|poisson|exponential|beta|gamma|dirichlet|laplace|spawn"
)


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a whole answer cell."""

    source: str
    reads: frozenset[str]
    binds: frozenset[str]
    replaces: frozenset[str]  # Those of `binds` that it sets whatever happens.
    alters: frozenset[str]
    deferred: frozenset[str]  # What its functions alter when they are called.
    defines: bool  # It holds a function, which reads its names when it is called.
    answer: str = ""
    node: ast.stmt | None = field(default=None, compare=False)  # None for several statements.

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, (ast.Import, ast.ImportFrom))


@lru_cache(maxsize=2048)
def statements_of(source: str) -> tuple[Statement, ...]:
    """A cell's top-level statements, less its magics. A cell that is not Python has none."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return tuple(analyse(ast.unparse(node)) for node in parse(source)[1])
    except (SyntaxError, ValueError, RecursionError):
        return ()


def outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when a cell does."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from outside_functions(child)


def root_of(node: ast.AST) -> list[str]:
    """The name, if any, at the start of something like `table.rows[0]`."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def parse(source: str) -> tuple[str, list[ast.stmt]]:
    """A cell as plain Python, with its magics and shell commands left out, and its statements."""
    try:
        return source, ast.parse(source).body
    except SyntaxError:
        source = re.sub(r"(?m)^([ \t]*)%time[ \t]+(?=\w)", r"\1", source)
        source = re.sub(r"(?m)^([ \t]*)[%!].*$", r"\1pass", source)
        return source, ast.parse(source).body


def first_line(node: ast.stmt) -> int:
    return min(item.lineno for item in [node, *getattr(node, "decorator_list", ())])


def text_of(source: str, node: ast.stmt) -> str:
    decorators = source.split("\n")[first_line(node) - 1 : node.lineno - 1]
    return "\n".join([*decorators, ast.get_source_segment(source, node) or ""])


class _AsGenerators(ast.NodeTransformer):
    """From Python 3.12, symtable counts a comprehension's variables as the cell's own, but not a generator's."""

    def visit(self, node: ast.AST) -> ast.AST:
        node = self.generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        return ast.GeneratorExp(node.elt, node.generators) if isinstance(node, ast.ListComp | ast.SetComp) else node


def analyse(source: str, answer: str = "") -> Statement:
    body = ast.parse(source).body
    reads: set[str] = set()
    binds: set[str] = set()
    replaces: set[str] = set()
    for node in body:
        table = symtable.symtable(ast.unparse(_AsGenerators().visit(node)), "<cell>", "exec")
        bound = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
        updated = {
            name for item in outside_functions(node) if isinstance(item, ast.AugAssign) for name in root_of(item.target)
        }
        read = _globals_read(table) | updated
        if isinstance(node, ast.For | ast.With):
            read -= _own_targets(node)
        reads |= read - replaces
        binds |= bound
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom, *DEFINITIONS)):
            replaces |= bound
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            binds.add("*")
    nodes = [item for node in body for item in ast.walk(node)]
    return Statement(
        source=source,
        reads=frozenset(reads),
        binds=frozenset(binds),
        replaces=frozenset(replaces),
        alters=frozenset(_altered(item for node in body for item in outside_functions(node))),
        deferred=frozenset(_altered(nodes) & reads),
        defines=any(isinstance(item, (*DEFINITIONS, ast.Lambda)) for item in nodes),
        answer=answer,
        node=body[0] if len(body) == 1 else None,
    )


def _own_targets(node: ast.For | ast.With) -> set[str]:
    targets = [node.target] if isinstance(node, ast.For) else [item.optional_vars for item in node.items]
    return {item.id for target in targets if target for item in ast.walk(target) if isinstance(item, ast.Name)}


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    top = table.get_name() == "top" and table.get_type() == "module"
    names = {one.get_name() for one in table.get_symbols() if one.is_referenced() and (top or one.is_global())}
    return names.union(*map(_globals_read, table.get_children()))


def _altered(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            names.update(root_of(node))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
            # np.sort and np.append give new arrays, but np.random holds a generator.
            of_numpy = isinstance(node.func.value, ast.Name) and node.func.value.id in ("np", "numpy")
            if (in_place or _ALTERING.fullmatch(node.func.attr)) and not of_numpy:
                names.update(root_of(node.func))
            if node.func.attr in ("shuffle", "fill_diagonal", "copyto", "at") and node.args:
                names.update(root_of(node.args[0]))
    return names


def needed(statements: Sequence[Statement], names: Iterable[str]) -> tuple[list[int], set[str]]:
    """The positions of the statements that give these names their final values, and the names that none sets."""

    def with_callees(start: Iterable[str]) -> set[str]:
        found, size = set(start), -1
        while size != len(found):
            size = len(found)
            found = found.union(*(one.reads for one in statements if one.defines and one.binds & found))
        return found

    wanted, kept = with_callees(names), []
    for position in reversed(range(len(statements))):
        statement = statements[position]
        reads = with_callees(statement.reads)
        called = () if statement.defines else (one for one in statements if one.defines and one.binds & reads)
        alters = statement.alters.union(*(one.deferred for one in called))
        if (statement.binds | alters) & wanted or "*" in statement.binds:
            kept.append(position)
            wanted = (wanted - statement.replaces) | reads
    return kept[::-1], wanted.difference(*(statements[position].binds for position in kept))
