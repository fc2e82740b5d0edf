"""Gives a sealed test, run as ordinary Python, the real builtins and the folder that the notebook started in.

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
    """Within this block, a cell gets the real builtins among the names `used`, and runs in `folder`."""
    real, current = vars(_AT_START), vars(builtins)
    used_builtins = real.keys() & used
    replaced = {name for name in used_builtins if name in shell.user_ns or current.get(name) is not real[name]}
    with ExitStack() as undo:
        if replaced:
            rewriter = _ToRealBuiltins(replaced)
            shell.ast_transformers.append(rewriter)
            undo.callback(shell.ast_transformers.remove, rewriter)
            current[_REAL] = _AT_START
        with suppress(OSError):  # The student may have removed either folder.
            if os.getcwd() != folder:
                undo.enter_context(_folder_for_the_test(folder))
        yield


class _ToRealBuiltins(ast.NodeTransformer):
    """Rewrites these names in a test: `sum` becomes `__real_builtins__.sum`."""

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        """Rewrite one name, if it is among them."""
        return ast.Attribute(ast.Name(_REAL, ast.Load()), node.id, ast.Load()) if node.id in self._names else node


@contextmanager
def _folder_for_the_test(first_folder: str) -> Iterator[None]:
    """Work in the folder that the notebook started in, except during each call of the student's code."""
    students_folder = os.getcwd()
    outermost: FrameType | None = None  # The call of the student's code that is under way.

    def follow(frame: FrameType, event: str, _: Any) -> None:
        nonlocal outermost, students_folder
        if event == "call" and outermost is None and frame.f_code.co_filename.startswith((CODE, first_folder)):
            outermost = frame
            os.chdir(students_folder)
        elif event == "return" and frame is outermost:
            outermost = None
            students_folder = os.getcwd()
            os.chdir(first_folder)

    os.chdir(first_folder)
    sys.setprofile(follow)
    try:
        yield
    finally:
        sys.setprofile(None)
        with suppress(OSError):
            os.chdir(students_folder)
