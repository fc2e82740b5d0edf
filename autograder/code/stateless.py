"""Proves that a notebook's visible code cannot come by anything that its hidden lines have handled.

If all code is on the lists below, no object ever changes, so only a global name can carry a value from one line to the
next. It then suffices that visible code mentions no name that a hidden line sets. Functions and modules are never
values, so none is called under another name, and no address is shown. Nothing listed returns uninitialised memory.
"""

import ast
import builtins
import re
from collections import defaultdict
from functools import lru_cache
from types import CodeType

from .syntax import LONGEST_PARSED, UNPARSABLE, all_nodes, compile_quietly, parse_module

# Not `+=`, which changes an array in place, nor generators, which have a state, nor sets, ordered by address.
_NODES = (
    *(ast.Assign, ast.Return, ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.Pass, ast.Assert, ast.Raise),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.JoinedStr, ast.FormattedValue, ast.Slice),
    *(ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp, ast.comprehension),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
# What may be called, by its most positional arguments: one more could be `out` or a dtype. `.name` is a method.
_CALLS = {
    1: "abs all any bool float int len list sorted str sum tuple ValueError NotImplementedError np.array np.asarray "
    "np.zeros np.ones np.eye np.zeros_like np.ones_like np.abs np.sqrt np.square np.exp np.log np.sign np.tanh "
    "np.linalg.inv math.sqrt math.exp math.floor math.ceil .copy .tolist .flatten .ravel .lower .upper .strip .join "
    ".sum .mean .std .min .max",
    2: "round np.sum np.mean np.std np.var np.min np.max np.argmin np.argmax np.all np.any np.dot np.matmul np.maximum "
    "np.minimum np.round np.array_equal np.linalg.norm np.linalg.solve math.log math.isclose .split .get",
    3: "range min max np.arange np.linspace np.where np.clip np.allclose np.isclose .reshape "
    "np.testing.assert_allclose np.testing.assert_array_equal np.testing.assert_almost_equal",
}
_MOST_ARGUMENTS = {name: most for most, names in _CALLS.items() for name in names.split()}
_KEYWORDS = {"axis", "keepdims", "ddof", "rtol", "atol", "rel_tol", "abs_tol", "err_msg", "delimiter", "skiprows"}
_RESERVED = {*vars(builtins), "np", "math", "In", "Out", "get_ipython", "display", "exit", "quit"}
# IPython would rewrite such a cell: it removes a first line's indent and prompts, and has more kinds of line break.
_REWRITTEN = re.compile(r"\A\n*[ \t]|^\s*(>>>|\.\.\.|In \[)|[^\S \t\n]", re.MULTILINE)


class StatelessProof:
    """Follows a notebook's code. `holds` says that its visible lines so far run as if no hidden line had."""

    def __init__(self) -> None:
        self.holds = True
        self._names: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, source: str, *, is_hidden: bool = False) -> None:
        """Take in the next cell, or part of a cell."""
        found = _names_of(source) if self.holds and len(source) <= LONGEST_PARSED else {}
        for kind in found.keys() - {"read by visible" if is_hidden else "set by hidden"}:
            self._names[kind] |= found[kind]
        reads_hidden = self._names["read by visible"] & self._names["set by hidden"]
        self.holds = bool(found) and not reads_hidden and not self._names["functions"] & self._names["values"]


@lru_cache(maxsize=4096)
def _names_of(source: str) -> dict[str, set[str]]:
    """The names of a piece of code by kind, were it visible or hidden. Empty if it has anything that is not listed."""
    try:
        tree, code = parse_module(source), compile_quietly(source)
        if _REWRITTEN.search(source) or not _all_listed(*tree.body):
            return {}
    except UNPARSABLE:
        return {}
    nodes = all_nodes(tree)
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in callees]
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    bound = functions | {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    values = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    return {"read by visible": _mentioned_in(code), "set by hidden": bound, "functions": functions, "values": values}


def _mentioned_in(code: CodeType) -> set[str]:
    inner = (_mentioned_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_own(name: str) -> bool:
    """Whether a name means nothing until the notebook sets it."""
    return name not in _RESERVED and not name.startswith("_")


def _all_listed(*nodes: ast.AST) -> bool:
    return all(map(_is_listed, nodes))


def _is_listed(node: ast.AST) -> bool:
    """Whether a node and all below it are known to change no object, and to give only plain data."""
    match node:
        case ast.Name(name):
            return _is_own(name)
        case ast.Constant(value):
            return not isinstance(value, bytes)  # Joined to an array, bytes would give its raw memory.
        case ast.Call():
            return _is_listed_call(node)
        case ast.Attribute(ast.Name("np" | "math"), "pi" | "e" | "inf" | "nan" | "newaxis", ast.Load()):
            return True
        case ast.Attribute(value, "T" | "shape" | "size" | "ndim", ast.Load()):
            return _is_listed(value)
        case ast.Subscript(value, index, ast.Load()):
            return _all_listed(value, index)
        case ast.FunctionDef(name, ast.arguments([], parameters, None, [], [], None, defaults), body, [], None):
            is_plain = all(_is_own(one.arg) and not one.annotation for one in parameters) and _is_own(name)
            is_plain = is_plain and all(isinstance(one, ast.Constant) for one in defaults)
            return is_plain and not getattr(node, "type_params", None) and _all_listed(*defaults, *body)
        case ast.Import():
            return ast.unparse(node) in ("import numpy as np", "import math")
        case ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(ast.Name("np"), "testing"))) as call):
            return _is_listed(call)  # Any other expression could be a magic without its `%`, such as `run -i`.
    return isinstance(node, _NODES) and _all_listed(*ast.iter_child_nodes(node))


def _is_listed_call(call: ast.Call) -> bool:
    """Whether a call is of the notebook's own function, or of a listed one with harmless arguments."""
    name = ast.unparse(call.func)
    parts = [*call.args, *(keyword.value for keyword in call.keywords)]
    if isinstance(call.func, ast.Name) and _is_own(name):
        return _all_listed(*parts)
    if any(keyword.arg not in _KEYWORDS for keyword in call.keywords):
        return False
    if name == "np.loadtxt":  # Only of a file in the notebook's folder.
        return bool(re.fullmatch(r"'[\w-]+\.(csv|txt)'", ",".join(map(ast.unparse, call.args)))) and _all_listed(*parts)
    if name not in _MOST_ARGUMENTS and isinstance(call.func, ast.Attribute):
        name, parts = f".{call.func.attr}", [*parts, call.func.value]
    return len(call.args) <= _MOST_ARGUMENTS.get(name, -1) and _all_listed(*parts)
