"""Runs one test cell under Otter. It travels in the zip, so it needs only the standard library of Python 3.10."""

import ast
import linecache
import os
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_FILE = "<test>"


class _OutOfTime(BaseException):
    """Stops a test that takes too long. It is no Exception, so that neither student nor test catches it."""


class CellTest:
    """One test cell, as the cases of an Otter test file call it.

    It runs once, however many cases ask, so that a test with side effects has them once. `visible` counts the lines
    that students have, whose failure can be shown in full.
    """

    def __init__(self, source: str, *, visible: int, seconds: int) -> None:
        self.source = source
        self.visible = visible
        self.seconds = seconds
        self._failure: tuple[int, str] | None = None  # The test's line and the message, which is empty for a pass.

    def require(self, namespace: dict[str, Any], *, visible_only: bool = False) -> None:
        """Raise an AssertionError, whose text a student may see, if the test or its visible part fails."""
        if self._failure is None:
            self._failure = self._run(namespace)
        line, message = self._failure
        if message and (line <= self.visible or not visible_only):
            raise AssertionError(f"{message}\n")  # Otter strips a quote from the end of the text.

    def _run(self, namespace: dict[str, Any]) -> tuple[int, str]:
        """Run the test among the student's names. Returns the line that failed and a message, empty for a pass."""
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        body = ast.parse(self.source)
        last = body.body.pop() if body.body and isinstance(body.body[-1], ast.Expr) else None
        try:
            with _deadline(self.seconds):
                exec(compile(body, _FILE, "exec"), namespace)
                if isinstance(last, ast.Expr):
                    value = eval(compile(ast.Expression(last.value), _FILE, "eval"), namespace)
                    if type(value).__name__ in ("bool", "bool_") and not value:
                        return last.lineno, "The test's last line came out False."
        except (Exception, SystemExit, _OutOfTime) as error:
            frames = list(traceback.walk_tb(error.__traceback__))
            line = next((number for frame, number in frames if frame.f_code.co_filename == _FILE), self.visible + 1)
            return line, self._explain(error, line, _student_line(frames, namespace))
        return 0, ""

    def _explain(self, error: BaseException, line: int, student_line: str) -> str:
        """Word a failure at this line of the test for the student, giving away nothing hidden."""
        kind = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
        if type(error).__module__.startswith("autograder.checks") and hasattr(error, "mistakes"):
            return "\n".join([str(error), *(f"  Mistake:   {mistake}" for mistake in error.mistakes)])
        if isinstance(error, _OutOfTime):
            return "During this test your code ran out of time. Look for a loop that never ends."
        if isinstance(error, NotImplementedError):
            return "This is not answered yet: the code still raises NotImplementedError."
        if line > self.visible:  # An exception's text could hold a hidden input.
            lines = [f"A hidden test failed with {kind}."]
        else:
            text = self.source.split("\n")[line - 1].strip()
            lines = ["A visible test failed.", f"Test line:  {text}", f"Error:      {kind}: {error}".strip(": ")[:600]]
        return "\n  ".join([*lines, f"Your line:  {student_line}"] if student_line else lines)


def _student_line(frames: list[tuple[FrameType, int]], namespace: dict[str, Any]) -> str:
    """The text of the innermost line of the student's own code in a traceback. Empty if there is none."""
    for frame, number in reversed(frames):
        if frame.f_globals is namespace and (text := linecache.getline(frame.f_code.co_filename, number).strip()):
            return text
    return ""


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    """Raise _OutOfTime in the block after this long."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    if not hasattr(signal, "SIGALRM"):  # Windows
        yield
        return
    previous = signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
