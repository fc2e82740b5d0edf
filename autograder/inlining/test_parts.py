"""Takes a test cell's text apart: its plain statements, its checks, and the lines that students can see."""

import ast
import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from autograder.code.statements import DEFINITIONS, statements_of
from autograder.course.model import Cell

# The call that a build makes of a hidden region with checks.
OPENING = "from autograder.checks import run_test as _autograder_test\n_autograder_test(\n"
CLOSING = "\n)  # Generated at release: edit the test in the source notebook."
_CHECKS = re.compile(f"{re.escape(OPENING)}(.*?){re.escape(CLOSING)}", re.DOTALL)


class TestParts(NamedTuple):
    plain: str  # The test with blank lines in place of its checks.
    checks: tuple[str, ...]  # The arguments of each generated call.
    released: str
    hides: bool  # Whether `plain` has code that `released` lacks.
    has_code: bool  # Whether `plain` has any but imports.
    visible: tuple[str, ...]  # The lines that run before any hidden one. A failure there can be shown in full.
    definitions: str  # The imports, functions and classes of `released`,
    visible_names: frozenset[str]  # and the other names that it sets.


def parts_of(test: Cell) -> TestParts:
    return _parts(test.source, test.released)


def needs_the_judge(test: Cell) -> bool:
    """Whether it is a sealed test with plain statements. An example, worth nothing and all visible, guards nothing."""
    return test.sealed and parts_of(test).has_code and (test.points > 0 or parts_of(test).hides)


def test_text(source: str) -> str:
    """A test without leading blank lines, which IPython would drop, shifting its line numbers."""
    return re.sub(r"\A(?:[ \t\r]*\n)+", "", source)


@lru_cache(maxsize=4096)
def _parts(source: str, released: str) -> TestParts:
    source, released = test_text(source), test_text(released)
    plain = _CHECKS.sub(lambda call: "\n" * call[0].count("\n"), source)
    statements = statements_of(released)
    definitions = [one for one in statements if one.is_import or _is_definition(one.node)]
    return TestParts(
        plain=plain,
        checks=tuple(_CHECKS.findall(source)),
        released=released,
        hides=_code_lines(plain) != _code_lines(released),
        has_code=any(not re.fullmatch(r"(from|import) [\w., *]+", line) for line in _code_lines(plain)),
        visible=_visible_lines(source.split("\n"), released.split("\n")),
        definitions="\n".join(one.source for one in definitions),
        visible_names=frozenset(name for one in statements if one not in definitions for name in one.binds),
    )


def _is_definition(node: ast.stmt | None) -> bool:
    return isinstance(node, DEFINITIONS) or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))


def _code_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")]


def _visible_lines(lines: list[str], released: list[str]) -> tuple[str, ...]:
    if lines == released:
        return tuple(lines)
    shared = [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], zip(lines, released, strict=False))]
    first_hidden = next(iter(_code_lines("\n".join(lines[len(shared) :]))), "")
    # Inside a loop or under a cell magic, a visible line may run after a hidden one.
    return () if first_hidden.startswith((" ", "\t")) or lines[0].startswith("%%") else tuple(shared)
