"""Takes a test cell's text apart: its plain statements, its checks, and the lines that students can see."""

import ast
import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from autograder.code.imports import does_more_than_import
from autograder.code.lines import indented_code_lines
from autograder.code.magics import has_cell_magic
from autograder.code.statements import statements_of
from autograder.code.syntax import DEFINITIONS
from autograder.course.model import Cell

# The call that a build makes of a hidden region with checks.
OPENING = "from autograder.checks import run_test as _autograder_test\n_autograder_test(\n"
CLOSING = "\n)  # Generated at release: edit the test in the source notebook."
_CHECKS = re.compile(f"{re.escape(OPENING)}(.*?){re.escape(CLOSING)}", re.DOTALL)


class TestParts(NamedTuple):
    """The views of one test cell that grading needs."""

    plain: str  # The test with blank lines in place of its checks.
    checks: tuple[str, ...]  # The arguments of each generated call.
    released: str  # The test as students have it.
    hides: bool  # Whether `plain` has code that `released` lacks.
    has_code: bool  # Whether `plain` has any code but imports.
    visible: tuple[str, ...]  # The lines that run before any hidden one. A failure there can be shown in full.
    definitions: str  # The imports, functions and classes of `released`.
    visible_names: frozenset[str]  # The other names that `released` sets.


def parts_of(test: Cell) -> TestParts:
    """Take a registered test apart. The result is cached, so asking again is cheap."""
    return _parts(test.source, test.released)


def needs_the_judge(test: Cell) -> bool:
    """Whether a cell is a sealed test with plain statements, which must run in the judge.

    A test with no points and no hidden code is only an example. It guards nothing, so it needs no judge.
    """
    return test.sealed and parts_of(test).has_code and (test.points > 0 or parts_of(test).hides)


def test_text(source: str) -> str:
    """A test without leading blank lines, which IPython would drop, shifting its line numbers."""
    return re.sub(r"\A(?:[ \t\r]*\n)+", "", source)


@lru_cache(maxsize=4096)
def _parts(source: str, released: str) -> TestParts:
    source, released = test_text(source), test_text(released)
    plain = _CHECKS.sub(lambda call: "\n" * call[0].count("\n"), source)
    statements = statements_of(released)
    definitions = [statement for statement in statements if statement.is_import or _is_definition(statement.node)]
    others = [statement for statement in statements if statement not in definitions]
    return TestParts(
        plain=plain,
        checks=tuple(_CHECKS.findall(source)),
        released=released,
        hides=indented_code_lines(plain) != indented_code_lines(released),
        has_code=does_more_than_import(plain),
        visible=_visible_lines(source, released),
        definitions="\n".join(statement.source for statement in definitions),
        visible_names=frozenset(name for statement in others for name in statement.binds),
    )


def _is_definition(node: ast.stmt | None) -> bool:
    """Whether a statement makes a function or a class, counting `name = lambda: ...`."""
    return isinstance(node, DEFINITIONS) or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))


def _visible_lines(source: str, released: str) -> tuple[str, ...]:
    """The first lines of a test that students have too, provided that they all run before any hidden line."""
    lines = source.split("\n")
    if source == released:
        return tuple(lines)
    pairs = zip(lines, released.split("\n"), strict=False)
    shared = [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    first_hidden = next(iter(indented_code_lines("\n".join(lines[len(shared) :]))), "")
    # Inside a loop or under a cell magic, a visible line may run after a hidden one.
    if first_hidden.startswith((" ", "\t")) or has_cell_magic(source):
        return ()
    return tuple(shared)
