"""Looks at the running loop when the runner asks, and reports what it finds.

It sends the place of the function that is running, as a string, and then a `Sighting` if it finds a `while` loop.
"""

import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import thread_time
from traceback import walk_stack
from types import FrameType

from msgspec.msgpack import encode

from autograder.engine.inside.loops.look import Look
from autograder.engine.inside.loops.pure import is_students
from autograder.engine.wire import LOOK_SIGNAL, Sighting

# A look's effort is counted in lines traced and objects taken down, at about a microsecond each.
LEAST_EFFORT, MOST_EFFORT = 3000, 300_000
EFFORT_A_SECOND = 10_000  # For each second that the step has computed, so that looks are a small part of it.
SPARE_FRAMES = 30  # No look starts this near to the limit on recursion.


class Spotter:
    """A kernel's answer to `LOOK_SIGNAL`. Until that comes, it does nothing."""

    def __init__(self) -> None:
        self._started_at: float | None = None  # The CPU time at which the running step began.
        self._look: Look | None = None

    def connect(self, link: socket.socket, folder: str) -> None:
        """Start to answer, on this socket. The student's code is that of the cells, and of the files in `folder`."""
        self._link, self._folder = link, f"{folder}/"
        signal.signal(LOOK_SIGNAL, self._start_look)
        signal.siginterrupt(LOOK_SIGNAL, False)

    @contextmanager
    def on_duty(self) -> Iterator[None]:
        """Allow looks within this block, which runs one step."""
        self._started_at = thread_time()
        try:
            yield
        finally:
            self._started_at = None
            if self._look:
                self._look.stop()
                self._look = None

    def _start_look(self, _: int, frame: FrameType | None) -> None:
        try:  # Nothing that goes wrong here may reach the student's code. `suppress` itself needs room on the stack.
            _descend(SPARE_FRAMES)
            if self._started_at is None or frame is None or (self._look and self._look.is_running):
                return
            effort = int((thread_time() - self._started_at) * EFFORT_A_SECOND)
            if function := self._outermost_function(frame):
                self._send(function)
            self._look = Look(self._folder, min(max(effort, LEAST_EFFORT), MOST_EFFORT), self._send)
            self._look.start(frame)
        except Exception:
            return

    def _outermost_function(self, innermost: FrameType) -> str:
        """The place of the student's function that the step has called. It is empty if none is running."""
        codes = [frame.f_code for frame, _ in walk_stack(innermost) if is_students(frame.f_code, self._folder)]
        functions = [code for code in codes if code.co_name != "<module>"]
        return f"{functions[-1].co_filename}:{functions[-1].co_firstlineno}" if functions else ""

    def _send(self, news: Sighting | str) -> None:
        with suppress(OSError):
            self._link.send(encode(news), socket.MSG_DONTWAIT)


def _descend(frames: int) -> None:
    """Raise `RecursionError` unless the stack has room for so many more frames."""
    if frames:
        _descend(frames - 1)
