"""What a copier does to hide a copy. Each disguise takes a program, and returns one that behaves the same."""

import ast
import io
import itertools
import random
import re
import tokenize
from collections.abc import Callable, Iterator

Rewrite = Callable[[ast.Module, random.Random], None]

NEW_NAMES = (
    *("a", "b", "c", "m", "n", "p", "q", "t", "idx", "pos", "val", "item", "elem", "cur", "temp", "res", "out", "ans"),
    *("acc", "data", "arr", "num", "entry", "total", "found", "best", "values", "my_list", "thing", "current", "final"),
)
COMMENTS = ("check this case", "go through them all", "update", "main part", "set up", "give the answer", "works now")
DEAD_STATEMENTS = ("{} = 0", "{} = []", "{} = None", "{} = True", "{} = 1 + 1", "pass", "if False:\n    print('here')")
TURNED = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}
OPPOSITE = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.GtE, ast.GtE: ast.Lt, ast.Gt: ast.LtE, ast.LtE: ast.Gt}
OPPOSITE |= {ast.In: ast.NotIn, ast.NotIn: ast.In}


def tokens_of(source: str) -> list[tokenize.TokenInfo]:
    """The tokens of a program that parses."""
    return list(tokenize.generate_tokens(io.StringIO(source).readline))


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _unused_names(source: str, rng: random.Random) -> Iterator[str]:
    taken = set(re.findall(r"\w+", source))
    names = rng.sample(NEW_NAMES, len(NEW_NAMES))
    numbered = (f"{name}{number}" for number in itertools.count(1) for name in names)
    return (name for name in itertools.chain(names, numbered) if name not in taken)


def _blocks(tree: ast.Module) -> list[list[ast.stmt]]:
    """Every list of statements below the top level."""
    owners = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    return [block for node in owners for field in ("body", "orelse") if (block := getattr(node, field, None))]


def _are_independent(first: ast.stmt, second: ast.stmt) -> bool:
    if isinstance(first, ast.FunctionDef) and isinstance(second, ast.FunctionDef):
        return first.name != second.name
    both_assign = isinstance(first, ast.Assign) and isinstance(second, ast.Assign)
    return both_assign and _names(first).isdisjoint(_names(second))


def _reorder(tree: ast.Module, rng: random.Random) -> None:
    for block in [tree.body, *_blocks(tree)]:
        for at in range(len(block) - 1):
            if _are_independent(block[at], block[at + 1]) and rng.random() < 0.8:
                block[at], block[at + 1] = block[at + 1], block[at]


def _add_dead_statements(tree: ast.Module, rng: random.Random) -> None:
    names = _unused_names(ast.unparse(tree), rng)
    for block in rng.choices(_blocks(tree), k=rng.randint(1, 3)):
        block.insert(rng.randrange(len(block)), ast.parse(rng.choice(DEAD_STATEMENTS).format(next(names))).body[0])


def _is_comparison(node: ast.AST, operators: dict) -> bool:
    return isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in operators


def _turn_comparisons(tree: ast.Module, rng: random.Random) -> None:
    for node in list(ast.walk(tree)):
        if _is_comparison(node, TURNED) and rng.random() < 0.8:
            node.left, node.comparators = node.comparators[0], [node.left]
            node.ops = [TURNED[type(node.ops[0])]()]


def _swap_branches(tree: ast.Module, rng: random.Random) -> None:
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.If) and node.orelse and rng.random() < 0.8:
            node.body, node.orelse = node.orelse, node.body
            if _is_comparison(node.test, OPPOSITE) and rng.random() < 0.5:
                node.test.ops = [OPPOSITE[type(node.test.ops[0])]()]
            else:
                node.test = ast.UnaryOp(ast.Not(), node.test)


def _spell_out_counting(tree: ast.Module, _: random.Random) -> None:
    for block in _blocks(tree):
        for at, statement in enumerate(block):
            if isinstance(statement, ast.AugAssign) and isinstance(statement.value, ast.Constant):
                value = ast.BinOp(statement.target, statement.op, statement.value)
                block[at] = ast.Assign([statement.target], value)


def _name_returned_values(tree: ast.Module, rng: random.Random) -> None:
    name = ast.Name(next(_unused_names(ast.unparse(tree), rng)))
    for block in _blocks(tree):
        last = block[-1]
        if isinstance(last, ast.Return) and not isinstance(last.value, ast.Name | ast.Constant | None):
            block[-1:] = [ast.Assign([name], last.value), ast.Return(name)]


def _rewritten(rewrite: Rewrite) -> Callable[[str, random.Random], str]:
    """A disguise that changes the syntax tree. If it finds anything to change, comments and layout are lost too."""

    def disguise(source: str, rng: random.Random) -> str:
        tree = ast.parse(source)
        before = ast.unparse(tree)
        rewrite(tree, rng)
        after = ast.unparse(ast.fix_missing_locations(tree))
        return source if after == before else after

    return disguise


def _rename(source: str, rng: random.Random) -> str:
    nodes = list(ast.walk(ast.parse(source)))
    variables = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    # A variable may share its name with a function or a keyword argument, which must keep theirs.
    variables -= {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    variables -= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    variables -= {node.arg for node in nodes if isinstance(node, ast.keyword)}
    renamed = dict(zip(sorted(variables), _unused_names(source, rng), strict=False))
    lines = source.split("\n")
    for previous, token in reversed(list(itertools.pairwise(tokens_of(source)))):
        if token.string in renamed and previous.string != ".":
            (row, start), (_, end) = token.start, token.end
            lines[row - 1] = lines[row - 1][:start] + renamed[token.string] + lines[row - 1][end:]
    return "\n".join(lines)


def _drop_comments(source: str, _: random.Random) -> str:
    lines = source.split("\n")
    for token in tokens_of(source):
        if token.type == tokenize.COMMENT:
            row, start = token.start
            lines[row - 1] = lines[row - 1][:start].rstrip()
    return "\n".join(lines)


def _add_comments(source: str, rng: random.Random) -> str:
    lines = source.split("\n")
    ends = [token.start[0] - 1 for token in tokens_of(source) if token.type == tokenize.NEWLINE]
    for row in rng.sample(ends, min(len(ends), rng.randint(1, 3))):
        lines[row] += f"  # {rng.choice(COMMENTS)}"
    return "\n".join(lines)


def _reformat(source: str, rng: random.Random) -> str:
    indent, equals, comma = rng.choice(("  ", "   ", "\t")), rng.choice(("=", " = ")), rng.choice((",", ", "))
    text = re.sub(r"(?m)^(    )+", lambda found: indent * (len(found[0]) // 4), ast.unparse(ast.parse(source)))
    lines = text.replace(" = ", equals).replace(", ", comma).split("\n")
    return "\n".join(line + "\n" if rng.random() < 0.2 else line for line in lines)


# In the order in which they are applied, each with the share of copiers who use it.
DISGUISES = (
    (_rewritten(_reorder), 0.5),
    (_rewritten(_turn_comparisons), 0.5),
    (_rewritten(_swap_branches), 0.5),
    (_rewritten(_spell_out_counting), 0.3),
    (_rewritten(_name_returned_values), 0.3),
    (_rewritten(_add_dead_statements), 0.5),
    (_rename, 0.85),
    (_reformat, 0.5),
    (_drop_comments, 0.5),
    (_add_comments, 0.4),
)


def disguised(sources: dict[str, str], rng: random.Random) -> dict[str, str]:
    """These answers after one copier's mix of disguises."""
    mix = [disguise for disguise, share in DISGUISES if rng.random() < share]
    for disguise in mix:
        sources = {question: disguise(source, rng) for question, source in sources.items()}
    return sources


def with_syntax_error(source: str, rng: random.Random) -> str:
    """The program without one of its closing brackets."""
    token = rng.choice([token for token in tokens_of(source) if token.string == ")"])
    lines = source.split("\n")
    row, column = token.start
    lines[row - 1] = lines[row - 1][:column] + " " + lines[row - 1][column + 1 :]
    return "\n".join(lines)
