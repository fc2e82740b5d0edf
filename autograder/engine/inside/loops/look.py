"""One look at the running code: it is traced for a moment, and then runs on at full speed."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import thread_time
from types import FrameType
from typing import Any

from autograder.engine.inside.loops.exits import gaps_to_exits
from autograder.engine.inside.loops.pure import is_notebooks, is_students, is_traced_by_another, runs_alone
from autograder.engine.inside.loops.shape import Shape, loops_in
from autograder.engine.inside.loops.state import Unknown
from autograder.engine.inside.loops.turns import Cycle, Turns
from autograder.engine.wire import Sighting

SECONDS_A_LINE = 2e-5  # A look at a loop with slow turns ends after this long for each line that it may trace.
FEWEST_TURNS = 8  # Unless it has not seen this many.
MOST_LINES = 20_000  # That a look traces. Any further effort is only for a loop that seems to repeat itself.
LOOKS_BEFORE_CLOSED = 2  # Only a loop that has lasted is worth taking down whole.


@dataclass
class Trail:
    """What the looks so far found of one run of a loop.

    It is left in the frame's `f_trace`, where it does nothing, and goes when the frame does.
    """

    shape: Shape
    looks: int = 0
    gaps: list[int | float] | None = None  # To its exits, at the last look.
    got_nearer: bool = False  # To an exit, or it may have.

    def __call__(self, *_: object) -> None:
        """Do nothing, in case the student starts a tracer of their own."""


class Look:
    """Follows the innermost of the student's `while` loops, or the next one out if that ends, and sends a sighting.

    The notebook's files are in `folder`. `effort` is how many lines it may trace, or objects take down.
    """

    def __init__(self, folder: str, effort: int, send: Callable[[Sighting], None]) -> None:
        self._folder, self._effort, self._send = folder, effort, send
        self._most_lines = min(effort, MOST_LINES)
        self._deadline = thread_time() + self._most_lines * SECONDS_A_LINE
        self._lines_traced = self._turn_count = 0
        self._loops: dict[FrameType, list[Shape]] = {}  # Of the frames that were running when the look began.
        self._trails: dict[FrameType, Trail | None] = {}  # Of all the frames that it traces from their middle.
        self._turns: Turns | None = None
        self._tracer = self._trace

    @property
    def is_running(self) -> bool:
        """Whether it is still tracing."""
        return sys.gettrace() is self._tracer

    def start(self, innermost: FrameType) -> None:
        """Start tracing, if one of the student's functions that are running has a `while` loop."""
        stack = [frame for frame, _ in traceback.walk_stack(innermost)]
        students = [frame for frame in stack if is_students(frame.f_code, self._folder)]
        loops = {code: loops_in(code) for code in {frame.f_code for frame in students}}
        if not any(loops.values()) or is_traced_by_another() or any(map(_minds_tracing, stack)):
            return
        for shape in loops.get(innermost.f_code, ()):
            if shape.is_empty and innermost.f_lineno in shape.lines and runs_alone():
                self._send(Sighting(place=_place_of(innermost, shape), line=shape.first_line, is_endless=True))
                return
        self._loops = {frame: loops[frame.f_code] for frame in students if loops[frame.f_code]}
        self._may_catch = any(frame.f_code.co_exceptiontable for frame in students)
        for frame in stack[: stack.index(students[-1]) + 1]:
            self._trails[frame] = frame.f_trace if isinstance(frame.f_trace, Trail) else None
            frame.f_trace = self._tracer
        sys.settrace(self._tracer)

    def stop(self) -> None:
        """Stop tracing, and let go of all that belongs to the student."""
        if self.is_running:
            sys.settrace(None)
        for frame, trail in self._trails.items():
            if frame.f_trace is self._tracer:
                frame.f_trace = trail
        self._loops, self._trails, self._turns = {}, {}, None

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        try:
            if self._loops:
                self._follow(frame, event)
        except Exception as error:
            self.stop()
            # A fault of ours must not reach the student's code. What their own signal handler raised must.
            if any(is_notebooks(one.f_code, self._folder) for one, _ in traceback.walk_tb(error.__traceback__)):
                raise
        return self._tracer if event == "call" and self._loops else None

    def _follow(self, frame: FrameType, event: str) -> None:
        self._lines_traced += 1
        if event == "call" and _minds_tracing(frame):
            self.stop()
        elif event == "line" and frame in self._loops:
            self._follow_line(frame)
        elif event == "call" and self._turns and is_notebooks(frame.f_code, self._folder):
            self._turns.note_call(frame)
        elif event == "return" and frame in self._trails:
            self._loops.pop(frame, None)
            del self._trails[frame]
            if self._turns and self._turns.frame is frame:
                self._turns = None
        # A look ends as a turn begins, unless that takes too long to come.
        if not self._loops or self._lines_traced > 2 * self._most_lines:
            self.stop()

    def _follow_line(self, frame: FrameType) -> None:
        line = frame.f_lineno
        if self._turns and self._turns.frame is frame and line not in self._turns.shape.lines:
            self._turns = self._trails[frame] = None
        if not self._turns and (around := [shape for shape in self._loops[frame] if line in shape.lines]):
            self._turns, self._turn_count = Turns(frame, around[-1], self._folder), 0
        if self._turns and self._turns.frame is frame and self._turns.note_line(line):
            self._turn_count += 1
            cycle = self._turns.cycle(self._effort // 2)
            is_spent = self._lines_traced > self._most_lines or self._lines_traced + self._turns.effort > self._effort
            is_late = self._turn_count >= FEWEST_TURNS and thread_time() > self._deadline
            if cycle or is_spent or is_late:
                self._send(self._sighting(self._turns, cycle))
                self.stop()
            else:
                self._turns.let_go()

    def _sighting(self, turns: Turns, cycle: Cycle | None) -> Sighting:
        """What has been found of a loop, in this look and in earlier ones."""
        frame, shape = turns.frame, turns.shape
        trail = self._trails[frame]
        if not trail or trail.shape is not shape:
            trail = self._trails[frame] = Trail(shape)
        trail.looks += 1
        self._measure(turns, trail)
        is_endless = bool(cycle and cycle.is_proof)
        repeats_itself = bool(cycle) and not turns.may_wait_on_a_call
        is_lasting = trail.looks > LOOKS_BEFORE_CLOSED and not cycle and runs_alone()
        return Sighting(
            place=_place_of(frame, shape),
            line=shape.first_line,
            unchanged=cycle.unchanged if cycle and is_endless else (),
            receding=cycle.receding if cycle and is_endless else (),
            is_new=trail.looks == 1,
            is_endless=is_endless,
            is_adrift=repeats_itself or (is_lasting and not trail.got_nearer),
            is_closed=is_lasting and turns.is_closed(self._most_lines // 2),
            is_top_level=frame.f_code.co_name == "<module>",
        )

    def _measure(self, turns: Turns, trail: Trail) -> None:
        """Note whether a loop may have got nearer to an exit since the last look."""
        gaps = None
        if not (trail.got_nearer or self._may_catch):  # An exception that is caught is an exit too.
            with suppress(Unknown):
                gaps = gaps_to_exits(turns.shape, turns.value_of, turns.used.used_elsewhere)
        if gaps is None or not all(now >= then for now, then in zip(gaps, trail.gaps or gaps, strict=True)):
            trail.got_nearer = True
        trail.gaps = gaps


def _minds_tracing(frame: FrameType) -> bool:
    """Whether code may call an array's `resize`, which refuses to work beside the reference that tracing adds."""
    return "resize" in frame.f_code.co_names


def _place_of(frame: FrameType, shape: Shape) -> str:
    return f"{frame.f_code.co_filename}:{shape.node.lineno}"
