"""A student's cells and modules as namespaces, with the statements that were given marked."""

import ast
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from .bindings import AT_THE_END, CodePosition, Lines, NameTable, bind_statement
from .lines import blocks_of, code_lines, words_in
from .live import live_nodes, shapes_in
from .magics import has_cell_magic, written_module
from .names import names_of
from .syntax import LONGEST_PARSED, root_of, strings_in, try_parse

_RUNS_A_FILE = re.compile(r"^[ \t]*%run\b.*", re.MULTILINE)
_RUNS_AS_PYTHON = re.compile(r"\s*%%(?:time|capture|prun)\b")
_NAMESPACES = ("globals", "vars", "locals")


class Use(NamedTuple):
    """A line of the student's code that uses something."""

    line: str
    inside: str  # The function or class that it stands in, or "".


class StudentCode:
    """A notebook and its modules. `rebound` is the line that last set the `watched` name in a hidden way, if any."""

    def __init__(self, watched: str, cells: Sequence[str], modules: Mapping[str, str], given: Collection[str]) -> None:
        self.notebook = NameTable()
        self.given: set[ast.AST] = set()
        self.rebound: Use | None = None
        self._watched = watched
        self._moments = count()
        parsed = filter(None, (try_parse(source) or try_parse(textwrap.dedent(source)) for source in given))
        self._given_shapes = {shapes_in(statement)[statement] for cell in parsed for statement in cell.body}
        files = {**dict(filter(None, map(written_module, cells))), **modules}
        self._files = {path.removeprefix("./").removesuffix(".py").replace("/", "."): files[path] for path in files}
        self._modules: dict[str, NameTable] = {}
        for cell in cells:
            if not has_cell_magic(cell) or _RUNS_AS_PYTHON.match(cell):
                self._read(cell, self.notebook)

    def module(self, name: str) -> NameTable | None:
        """The student's module of this dotted name, if there is one."""
        file = name if name in self._files else f"{name}.__init__"
        if file in self._files and name not in self._modules:
            self._modules[name] = NameTable(package=file.rpartition(".")[0])
            self._read(self._files[file], self._modules[name])
        return self._modules.get(name)

    def _read(self, source: str, namespace: NameTable) -> None:
        parsed = try_parse(source) if len(source) <= LONGEST_PARSED else None
        if parsed is None:
            self._skim(source, namespace)
            return
        lines, in_notebook = Lines(source), namespace is self.notebook
        for statement in parsed.body:
            if self._given_shapes:
                self.given.update(node for node, shape in shapes_in(statement).items() if self._is_given(node, shape))
            before = namespace.find(self._watched)
            bind_statement(
                statement, CodePosition(namespace, lines, next(self._moments), is_given=statement in self.given)
            )
            after = namespace.find(self._watched, AT_THE_END)
            if in_notebook and after and after is not before and after.earlier is None:
                self.rebound = None
            if in_notebook and statement not in self.given:
                self._note_hidden_binding(statement, lines)

    def _is_given(self, node: ast.AST, shape: int) -> bool:
        return isinstance(node, ast.stmt) and shape in self._given_shapes

    def _skim(self, source: str, namespace: NameTable) -> None:
        """Note a cell that can't be read and may set the name: an overlong one, or one with magics."""
        may_run = len(source) > LONGEST_PARSED or any(line[0] in "%!" for line in code_lines(source))
        if may_run and namespace is self.notebook and self._watched in names_of(source).binds:
            block = next((block for block in blocks_of(source) if self._watched in words_in(block)), source)
            self.rebound = Use(block.partition("\n")[0].strip(), "")

    def _note_hidden_binding(self, statement: ast.stmt, lines: Lines) -> None:
        for node in live_nodes(statement):
            if self._may_rebind(node) or (isinstance(node, ast.Pass) and _RUNS_A_FILE.match(lines.at(node))):
                self.rebound = Use(lines.at(node), "")

    def _may_rebind(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(func=ast.Name(id="exec"), args=[ast.Constant(value=str(text)), *_]):
                return self._watched in words_in(text)
            case ast.Call(func=ast.Name(id="exec")):
                return True
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, attribute, _]):
                return self._watched in [*root_of(owner), *strings_in(attribute)]
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id=function)), attr="update")):
                return function in _NAMESPACES
            case ast.Subscript(value=ast.Call(func=ast.Name(id=function)), slice=key, ctx=ast.Store()):
                return function in _NAMESPACES and (not isinstance(key, ast.Constant) or key.value == self._watched)
            case ast.Attribute(attr="__code__" | "__defaults__", ctx=ast.Store()):
                return self._watched in root_of(node)
        return False
