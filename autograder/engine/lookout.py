"""Decides when a step that is stuck in a loop has had time enough.

A step that is given up ends just as if its time had run out. That happens in three cases:

- The kernel has proved the loop endless.
- The loop gets no nearer to any exit, and has already used up a whole time-out in that way.
- The loop uses nothing but its own data, and has already used up a whole time-out of this very step, in another pass.

A sighting is the kernel's own claim, but a false one can only cost that kernel its step.
"""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from autograder.code.lines import words_in
from autograder.engine.job import Loop, Text, lines_of
from autograder.engine.wire import Sighting, decoder

FIRST_LOOK_SECONDS = 0.2  # Into a step. From then on the gaps double, up to `LONGEST_GAP`.
EAGER_LOOK_SECONDS = 0.015  # The same, once a loop has cost the job a step.
QUIET_SECONDS = 0.5  # Without a look, once a check has started to time the notebook.
REPLY_SECONDS = 0.05  # Within which most sightings come.
# As shares of a cell's time.
LONGEST_GAP = 1 / 5
PATIENCE = 1 / 50  # What a loop gets that has used up a time-out before.
LONG_RUN = 1 / 4  # A loop that has been seen to run for this long is to blame for a time-out.
WHOLE_RUN = 1 / 2  # One that has been seen for this long, and at a look this late, has used that time-out up.
LATE_LOOK = 2 / 3

MOST_NAMES = 3  # Of each kind, that a student is told of.
SIGHTING_BYTES = 16384
MOST_SIGHTINGS = 16  # That are read at a time.


class Task(NamedTuple):
    """A step's own code or else its checks, in whichever pass."""

    program: int
    number: int
    is_checks: bool


@dataclass
class Stalls:
    """The loops and functions in which one job's steps have run out of time, each known by its place."""

    places: set[str] = field(default_factory=set)
    adrift: set[str] = field(default_factory=set)  # Those that got no nearer to an exit.
    closed: set[tuple[str, Task]] = field(default_factory=set)  # Those that would do just the same again.
    repeated_seconds: float = 0.0  # What steps have lost to those that had cost a step already.


class Lookout:
    """Follows one step. Now and then it has the notebook look at the loop that it is running.

    `limit` is a cell's time. `ask_to_look` returns whether the notebook was asked, and the answers come to `sightings`.
    """

    def __init__(
        self, stalls: Stalls, task: Task, limit: float, ask_to_look: Callable[[], bool], sightings: socket.socket
    ) -> None:
        self._stalls, self._task, self._limit = stalls, task, limit
        self._ask_to_look, self._sightings = ask_to_look, sightings
        self._next_look = EAGER_LOOK_SECONDS if stalls.places else FIRST_LOOK_SECONDS
        self._seconds = 0.0  # How long the step has run.
        self._asked_at: float | None = None
        self._function = ""  # The place of the student's function that the last look found running.
        self._latest: Sighting | None = None
        self._first_seen = self._last_seen = 0.0  # When the looks began that found the run of `_latest`.

    @property
    def is_in_a_hurry(self) -> bool:
        """Whether `gives_up` should be called again sooner than usual."""
        awaits_reply = self._asked_at is not None and self._seconds < self._asked_at + REPLY_SECONDS
        return awaits_reply or max(self._seconds, self._next_look) < FIRST_LOOK_SECONDS

    def keep_quiet(self, seconds: float) -> None:
        """Put the next look off, so that it is too small a part of a measurement that starts now to matter."""
        self._next_look = max(self._next_look, seconds + QUIET_SECONDS)

    def gives_up(self, seconds: float) -> bool:
        """Whether the step, which has run for this long, should end now. Asks for a look if one is due."""
        self._seconds = seconds
        if self._asked_at is not None or seconds >= self._next_look:
            self._read_sightings()
        if self._latest and self._is_hopeless(self._latest):
            return True
        if seconds >= self._next_look and self._ask_to_look():
            self._asked_at = seconds
            self._next_look = seconds + min(seconds, self._limit * LONGEST_GAP)
        return False

    def _read_sightings(self) -> None:
        """Take in what the notebook has sent. Whatever came before the first request is from an earlier step."""
        with suppress(OSError, msgspec.MsgspecError, ValueError, RecursionError):
            for _ in range(MOST_SIGHTINGS):
                news = decoder(Sighting | Text).decode(self._sightings.recv(SIGHTING_BYTES, socket.MSG_DONTWAIT))
                if self._asked_at is None:
                    continue
                if isinstance(news, str):
                    self._function = news
                    continue
                if news.is_new or not self._latest or news.place != self._latest.place:
                    self._first_seen = self._asked_at
                self._latest, self._last_seen = news, self._asked_at

    @property
    def _run_seconds(self) -> float:
        """For how long one and the same run of the latest loop has been seen."""
        return self._last_seen - self._first_seen

    def _is_hopeless(self, loop: Sighting) -> bool:
        if loop.is_endless:
            return True
        if loop.is_top_level or self._run_seconds < self._limit * PATIENCE:
            return False
        is_adrift_again = loop.is_adrift and loop.place in self._stalls.adrift
        return is_adrift_again or (loop.is_closed and (loop.place, self._task) in self._stalls.closed)

    def blame(self, seconds: float, sources: Iterable[str]) -> Loop | None:
        """Note that the step has timed out after this long. Returns the loop to blame, if it is in these sources."""
        loop, stalls = self._latest, self._stalls
        if loop and not self._is_hopeless(loop) and self._run_seconds < self._limit * LONG_RUN:
            loop = None
        places = {self._function, loop.place if loop else ""} - {""}
        if places & stalls.places:
            stalls.repeated_seconds += seconds
        stalls.places |= places
        if not loop:
            return None
        has_used_it_up = self._run_seconds >= self._limit * WHOLE_RUN and self._last_seen >= self._limit * LATE_LOOK
        if has_used_it_up and loop.is_adrift:
            stalls.adrift.add(loop.place)
        if has_used_it_up and loop.is_closed:
            stalls.closed.add((loop.place, self._task))
        if loop.line not in lines_of(sources):  # Any other words could spell out a hidden input.
            return None
        return Loop(loop.line, _on_line(loop.unchanged, loop.line), _on_line(loop.receding, loop.line), loop.is_endless)


def _on_line(names: Iterable[str], line: str) -> tuple[str, ...]:
    """A few of these names that stand on this line, in an order that tells nothing."""
    return tuple(sorted(words_in(line).intersection(names))[:MOST_NAMES])
