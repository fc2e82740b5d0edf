"""The keywords, operators and library names that a rule about source code can mention."""

import ast
import builtins
from typing import NamedTuple

from .syntax import COMPREHENSIONS


class Construct(NamedTuple):
    """A piece of Python's syntax."""

    description: str
    kinds: tuple[type, ...]


_OPERATORS = {
    "@": ast.MatMult,
    "**": ast.Pow,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
    "+": ast.Add,
    "-": ast.Sub,
    "&": ast.BitAnd,
    "|": ast.BitOr,
    "^": ast.BitXor,
    "<<": ast.LShift,
    ">>": ast.RShift,
}
CONSTRUCTS = {
    "for": Construct("a for loop or a comprehension", (ast.For, ast.AsyncFor, *COMPREHENSIONS)),
    "comprehension": Construct("a comprehension", COMPREHENSIONS),
    "while": Construct("a while loop", (ast.While,)),
    "if": Construct("an if", (ast.If, ast.IfExp)),
    "lambda": Construct("a lambda", (ast.Lambda,)),
    "try": Construct("a try statement", (ast.Try, getattr(ast, "TryStar", ast.Try))),
    "import": Construct("an import", (ast.Import, ast.ImportFrom)),
    "global": Construct("a global statement", (ast.Global,)),
    "class": Construct("a class", (ast.ClassDef,)),
    "with": Construct("a with statement", (ast.With, ast.AsyncWith)),
    "yield": Construct("yield", (ast.Yield, ast.YieldFrom)),
    "assert": Construct("an assert statement", (ast.Assert,)),
    "raise": Construct("a raise statement", (ast.Raise,)),
    "break": Construct("break", (ast.Break,)),
    "continue": Construct("continue", (ast.Continue,)),
    "recursion": Construct("recursion", ()),
    **{sign: Construct(f"the operator {sign}", (kind,)) for sign, kind in _OPERATORS.items()},
}
BUILTINS = frozenset(vars(builtins))
_SHORT_NAMES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "tf": "tensorflow",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
}
LIBRARIES = frozenset(
    ("numpy", "pandas", "scipy", "sklearn", "torch", "matplotlib", "math", "statistics", "itertools", "heapq", "random")
)


def rules_met_by(node: ast.AST) -> list[str]:
    """The keywords and operators that this one node uses."""
    part = node.op if isinstance(node, ast.BinOp | ast.AugAssign) else node
    if isinstance(node, ast.operator):
        return []
    rules = [rule for rule, construct in CONSTRUCTS.items() if type(part) in construct.kinds]
    if isinstance(node, COMPREHENSIONS) and any(loop.ifs for loop in node.generators):
        rules.append("if")
    return rules


def full_name(dotted: str) -> str:
    """A name with its customary short form spelt out: "numpy.linalg" for "np.linalg"."""
    first, dot, rest = dotted.removeprefix("builtins.").partition(".")
    return _SHORT_NAMES.get(first, first) + dot + rest
