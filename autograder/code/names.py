"""The global names that code sets, reads and alters."""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .lines import words_in
from .magics import MAGIC_RESULT
from .scopes import scopes_of
from .syntax import LONGEST_PARSED, outside_functions, root_of, try_parse

_PLAIN_DEFINITION = re.compile(r"^(?:(?:async +)?def +|class +|(?=\w+ *=[^=]))(\w+)", re.MULTILINE)
_GLOBAL_LINE = re.compile(r"^[ \t]*global +([\w, ]+)", re.MULTILINE)
# Methods that alter their object: those of containers, arrays, estimators and random generators.
_ALTERING = re.compile(
    "append|extend|insert|pop|remove|clear|sort|reverse|update|add|discard|setdefault|fill|resize|put|setflags"
    r"|(partial_)?fit\w*|seed|rand\w*|integers|choices?|sample|shuffle|permut\w+|uniform|\w*normal|standard_\w+|gauss"
    "|binomial|multinomial|poisson|exponential|beta|gamma|dirichlet|laplace|spawn"
)
_ALTERING_THEIR_ARGUMENT = ("shuffle", "fill_diagonal", "copyto", "at")


class GlobalNames(NamedTuple):
    """What a piece of code does with the notebook's names.

    `def area(r=unit): return pi * r * r` binds `area`, reads `unit`, and reads `pi` later.
    """

    binds: frozenset[str]
    reads: frozenset[str] = frozenset()  # When the code runs, which includes comprehensions and the bodies of classes.
    reads_later: frozenset[str] = frozenset()  # When its functions are called.
    declared_global: frozenset[str] = frozenset()  # In a `global` statement, so a call may set them.

    @property
    def uses(self) -> frozenset[str]:
        """The names that it reads at any time."""
        return self.reads | self.reads_later


def names_in(body: Iterable[ast.AST]) -> GlobalNames:
    """The global names of some top-level statements. A name that they both set and read is listed as both."""
    scopes = scopes_of(body)
    reads: set[str] = set()
    reads_later: set[str] = set()
    declared_global: set[str] = set()
    for scope in scopes:
        (reads_later if scope.runs_later else reads).update(scope.global_reads())
        declared_global |= scope.declared_global
    return GlobalNames(frozenset(scopes[0].binds), frozenset(reads), frozenset(reads_later), frozenset(declared_global))


def names_of(source: str) -> GlobalNames:
    """The names that a cell sets, and those that it needs from other cells.

    Any text is safe to pass. Of a cell that doesn't parse or is too long to, only the plain definitions are found.
    """
    return _parsed_names(source) if len(source) <= LONGEST_PARSED else _skimmed_names(source)


@lru_cache(maxsize=512)
def _parsed_names(source: str) -> GlobalNames:
    parsed = try_parse(source)
    if parsed is None:
        return _skimmed_names(source)
    binds, reads, reads_later, declared_global = names_in(parsed.body)
    not_needed = binds | {MAGIC_RESULT}
    reads_later |= declared_global  # `global count` is mostly followed by `count += 1`.
    return GlobalNames(binds, reads - not_needed, reads_later - not_needed, declared_global)


def _skimmed_names(source: str) -> GlobalNames:
    """The names on lines that start with `def`, `class`, `name =` or `global`."""
    declared_global = words_in(" ".join(_GLOBAL_LINE.findall(source))) if "global" in source else ()
    return GlobalNames(frozenset(_PLAIN_DEFINITION.findall(source)), declared_global=frozenset(declared_global))


def assigned_names(body: Sequence[ast.stmt]) -> set[str]:
    """The variables that top-level code assigns to, in whole or in part: `a` and `b` in `a = b[0] = 1`."""
    nodes = list(outside_functions(*body))
    loop_variables = {part for node in nodes if isinstance(node, ast.comprehension) for part in ast.walk(node.target)}
    targets = {node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)}
    return {name for target in targets - loop_variables for name in root_of(target)}


def dotted_names(body: Iterable[ast.AST]) -> set[str]:
    """Each chain of attributes that starts at a name, with the shorter chains in it: `a.b` and `a.b.c` in `a.b.c()`."""
    chains = (ast.unparse(node) for root in body for node in ast.walk(root) if isinstance(node, ast.Attribute))
    return {chain for chain in chains if all(part.isidentifier() for part in chain.split("."))}


def local_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The parameters among these nodes, and the variables that they set or delete, in whatever scope."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
    return names


def altered_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The names whose objects these nodes change in place, as `rows[0] = 1` and `rows.append(2)` do."""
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
            if node.func.attr in _ALTERING_THEIR_ARGUMENT and node.args:
                names.update(root_of(node.args[0]))
    return names
