"""What a sealed test is promised when it runs as ordinary Python: the real builtins, and the notebook's first folder.

Both hold only for the test's own text. The student's functions keep whatever the student chose.
"""

import ast
import builtins
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType, ModuleType
from typing import Any

from autograder.engine.inside.shell import Shell
from autograder.engine.job import CODE

_REAL = "__real_builtins__"
_AT_START = ModuleType(_REAL)


def keep_real_builtins() -> None:
    """Take note of the builtins, before any notebook can change them."""
    vars(_AT_START).update(vars(builtins))


@contextmanager
def sealed_setting(shell: Shell, used: Iterable[str], folder: str) -> Iterator[None]:
    real, now = vars(_AT_START), vars(builtins)
    spoilt = {name for name in used if name in real and (name in shell.user_ns or now.get(name) is not real[name])}
    with ExitStack() as undo:
        if spoilt:
            shell.ast_transformers.append(rewriter := _ToRealBuiltins(spoilt))
            undo.callback(shell.ast_transformers.remove, rewriter)
            now[_REAL] = _AT_START
        with suppress(OSError):  # The student may have removed either folder.
            if os.getcwd() != folder:
                undo.enter_context(_folder_for_the_test(folder))
        yield


class _ToRealBuiltins(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Attribute(ast.Name(_REAL, ast.Load()), node.id, ast.Load()) if node.id in self._names else node


@contextmanager
def _folder_for_the_test(first: str) -> Iterator[None]:
    """Be in the first folder, except during each call of the student's code."""
    theirs = os.getcwd()
    outermost: FrameType | None = None

    def follow(frame: FrameType, event: str, _: Any) -> None:
        nonlocal outermost, theirs
        if event == "call" and outermost is None and frame.f_code.co_filename.startswith((CODE, first)):
            outermost = frame
            os.chdir(theirs)
        elif event == "return" and frame is outermost:
            outermost, theirs = None, os.getcwd()
            os.chdir(first)

    os.chdir(first)
    sys.setprofile(follow)
    try:
        yield
    finally:
        sys.setprofile(None)
        with suppress(OSError):
            os.chdir(theirs)
