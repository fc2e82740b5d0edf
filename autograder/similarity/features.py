"""Sums up code and prose as features: numbers, each of which stands for one thing that another answer may share.

The numbers are Python's own hashes, so they can be compared only within one run.
"""

import ast
import builtins
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from autograder.similarity.normal_form import in_normal_form, parse_leniently

LONGEST_COMPARED = 50_000  # Characters of one part. More is pasted data.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\W_]+")  # Some scripts put no spaces between words.
_TOKEN = re.compile(r"\w+|[^\w\s]")
_NAME = re.compile(r"(?<![.\w])[^\W\d]\w*")
_STRING_OR_COMMENT = re.compile(r"(?s:(?P<long>'''|\"\"\").*?(?P=long))|'[^'\n]*'|\"[^\"\n]*\"|#.*")
_NOT_CHOSEN = frozenset(keyword.kwlist) | {name for name in vars(builtins) if not name.startswith("_")}
_INNER = ("body", "orelse", "finalbody", "handlers", "cases")
_IGNORED_FIELDS = {*_INNER, "ctx", "type_comment", "annotation", "returns", "kind", "name"}
_ANY_ORDER = (ast.Add, ast.Mult, ast.Eq, ast.And, ast.Or)


class Aspect(StrEnum):
    """One way in which two answers can be alike."""

    STRUCTURE = "structure"  # Of the code, whatever its names and order.
    NAMES = "names"
    WORDS = "words"  # Of prose, comments and docstrings.
    BEHAVIOUR = "behaviour"  # The same wrong results.


class Given(NamedTuple):
    """What the instructor wrote, and so counts for nothing."""

    lines: frozenset[str] = frozenset()  # Each without its spacing.
    names: frozenset[str] = frozenset()
    phrases: frozenset[int] = frozenset()

    @staticmethod
    def of(code: Sequence[str], prose: Sequence[str]) -> "Given":
        """What these cells give."""
        lines = ("".join(line.split()) for text in code for line in text.split("\n"))
        names = (name for text in code for name in _NAME.findall(_STRING_OR_COMMENT.sub("", text)))
        phrases = (feature for text in (*code, *prose) for feature, _ in _phrases(text, [(0, len(text))]))
        return Given(frozenset(lines), frozenset(names), frozenset(phrases))


Span = tuple[int, int]  # Of characters.
Located = Iterator[tuple[int, Span]]  # Features, each with the text to mark if it is shared. That may be empty.


def features_of(text: str, given: Given, *, is_code: bool) -> dict[Aspect, list[tuple[int, Span]]]:
    """The features of a piece of code or prose, each with its place."""
    text = text[:LONGEST_COMPARED]
    remarks = [one.span() for one in _STRING_OR_COMMENT.finditer(text) if one["long"] or one[0][0] == "#"]
    phrases = _phrases(text, remarks if is_code else [(0, len(text))])
    found = {Aspect.WORDS: [(feature, span) for feature, span in phrases if feature not in given.phrases]}
    if is_code:
        bare = _STRING_OR_COMMENT.sub(lambda one: re.sub(r"[^\n]", " ", one[0]), text)
        chosen = {name for name in _NAME.findall(bare) if name not in given.names and name not in _NOT_CHOSEN}
        found[Aspect.NAMES] = [(hash(name), (0, 0)) for name in chosen]
        found[Aspect.STRUCTURE] = list(_structure(text, bare, given))
    return found


def _phrases(text: str, spans: list[Span]) -> Located:
    """Each run of three words, and each long word, as a misspelt one is."""
    for start, end in spans:
        words = list(_WORD.finditer(text, start, end))
        folded = [word[0].casefold() for word in words]
        for position, word in enumerate(words):
            if len(word[0]) > 3:
                yield hash(folded[position]), (0, 0)
            if position >= 2:
                yield hash(tuple(folded[position - 2 : position + 1])), (words[position - 2].start(), word.end())


def _structure(text: str, bare: str, given: Given) -> Located:
    """The features of the statements that the student wrote. Code that cannot be parsed has one for each line."""
    uncommented = _STRING_OR_COMMENT.sub(lambda one: " " * len(one[0]) if one[0][0] == "#" else one[0], text)
    own = {
        number: line.span(1)
        for number, line in enumerate(re.finditer(r"[^\S\n]*((?:.*\S)?).*\n?", uncommented), 1)
        if "".join(text[line.start() : line.end()].split()) not in given.lines
    }
    with suppress(RecursionError):
        if (body := parse_leniently(text)) is not None:
            for feature, number, is_whole_line in _Shapes(in_normal_form(body, given.names), given.names).features():
                if number in own:
                    yield feature, own[number] if is_whole_line else (0, 0)
            return
    for number, line in enumerate(bare.split("\n"), 1):
        if number in own and line.strip():
            tokens = (one if one in _NOT_CHOSEN or not one.isidentifier() else "" for one in _TOKEN.findall(line))
            yield hash(tuple(tokens)), own[number]


class _ShapedStatement(NamedTuple):
    """One statement, without the blocks inside it."""

    line: int
    shape: int  # With all variables alike.
    variables: tuple[tuple[object, str], ...]  # Each use of one, with its scope.
    parts: list[int]  # The shapes of its larger expressions.
    blocks: "list[list[_ShapedStatement]]"


class _Shapes:
    """The features of statements, in which neither the names of variables nor the order of a block plays any part.

    A variable is told from another by its role: the shapes of the statements that set it.
    """

    def __init__(self, body: list[ast.stmt], given_names: Set[str]) -> None:
        nodes = [node for statement in body for node in ast.walk(statement)]
        variables = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        self._variables = variables | (defined - given_names)
        self._modules = {one.asname: one.name for one in nodes if isinstance(one, ast.alias) and one.asname}
        self._roles: dict[tuple[object, str], set[int]] = defaultdict(set)
        self._block = [self._read(statement, None) for statement in body]

    def features(self) -> list[tuple[int, int, bool]]:
        """Each feature, with its line, and whether it stands for that line as a whole."""
        self._found: list[tuple[int, int, bool]] = []
        self._labels = {variable: hash(frozenset(shapes)) for variable, shapes in self._roles.items()}
        self._add_block(self._block, 0)
        return self._found

    def _add_block(self, block: list[_ShapedStatement], parent: int) -> int:
        """Add the features of a block's statements. Returns a hash of the whole block."""
        wholes = []
        for one in block:
            with_roles = hash((one.shape, *sorted(self._labels.get(variable, 0) for variable in one.variables)))
            wholes.append(hash((with_roles, *(self._add_block(inner, one.shape) for inner in one.blocks))))
            self._found += [
                (feature, one.line, True) for feature in (hash((parent, one.shape)), with_roles, wholes[-1])
            ]
            self._found += [(feature, one.line, False) for feature in (one.shape, *one.parts)]
        return hash(tuple(sorted(wholes)))

    def _read(self, node: Any, scope: object) -> _ShapedStatement:
        scope = node if isinstance(node, ast.FunctionDef) and scope is None else scope
        self._used: list[str] = []
        self._set: list[str] = []
        self._parts: list[int] = []
        shape = self._shape(node)
        for position, name in enumerate(self._set):
            self._roles[scope, name].add(hash((shape, position)))
        variables, parts = tuple((scope, name) for name in self._used), self._parts
        blocks = [[self._read(one, scope) for one in getattr(node, name)] for name in _INNER if hasattr(node, name)]
        return _ShapedStatement(getattr(node, "lineno", 0), shape, variables, parts, blocks)

    def _shape(self, node: Any) -> int:
        kind = type(node)
        if kind is ast.Name or kind is ast.arg:
            name = node.id if kind is ast.Name else node.arg
            if name not in self._variables:
                return hash(self._modules.get(name, name))
            self._used.append(name)
            if kind is ast.arg or isinstance(node.ctx, ast.Store):
                self._set.append(name)
            return 0
        if kind is list:
            return hash(tuple(map(self._shape, node)))
        if kind is ast.Constant or not issubclass(kind, ast.AST):
            return hash(repr(getattr(node, "value", node)))
        if kind is ast.BinOp or kind is ast.BoolOp or (kind is ast.Compare and len(node.ops) == 1):
            operator = node.ops[0] if kind is ast.Compare else node.op
            sides = (
                node.values if kind is ast.BoolOp else [node.left, getattr(node, "right", None) or node.comparators[0]]
            )
            shapes = list(map(self._shape, sides))
            shape = hash((type(operator), *(sorted(shapes) if isinstance(operator, _ANY_ORDER) else shapes)))
        else:
            fields = (
                node._fields
                if isinstance(node, ast.expr)
                else (one for one in node._fields if one not in _IGNORED_FIELDS)
            )
            shape = hash((kind, *(self._shape(getattr(node, name, None)) for name in fields if name != "ctx")))
        if kind in (ast.Call, ast.BinOp, ast.Compare, ast.comprehension):
            self._parts.append(shape)
        return shape
