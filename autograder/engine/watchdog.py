"""Holds children to their limits from outside, while the runner waits for them: time, memory, disk and system calls."""

import os
import select
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from autograder.disk import MB
from autograder.engine import usage
from autograder.engine.job import Denial, Denied, Policy

if TYPE_CHECKING:
    from autograder.engine.lookout import Lookout
    from autograder.engine.server import ProcessGroup

TICK_SECONDS = 0.1  # Between two looks at the children.
QUICK_TICK_SECONDS = 0.02  # The same, while a lookout is in a hurry.
GRACE_SECONDS = 1.5  # For a cell to stop after its interrupt.
MOST_CORES = 4  # How many cores' work a cell may do in each second of its time.


class Stopped(Exception):
    """A child must be ended: it is out of time, over a limit, or dead already."""


class OutOfPatience(Exception):
    """A step has outlasted its job's patience, so the job must make way for others."""


class CellClock:
    """Measures a cell's own time: what it would have taken on an idle machine.

    Time spent waiting for a core is not counted, so a busy machine changes no grade. Many processes could
    earn time by making each other wait, so the time that they really ran is a floor.
    """

    def __init__(self) -> None:
        self._sampled_at = time.monotonic()
        self._last_sample: dict[int, tuple[float, float]] | None = None
        self._elapsed = self._ran = self._waited = 0.0

    def sample(self, tasks: list[int]) -> None:
        """Add what these threads have run and waited since the last sample. The first sample only sets the start."""
        now = time.monotonic()
        sample = {}
        for task in tasks:
            if figures := usage.ran_and_waited(task):
                sample[task] = figures
        if self._last_sample is not None:
            self._elapsed += min(now - self._sampled_at, 10 * TICK_SECONDS)  # In a longer gap the grader was stalled.
            for task, (ran, waited) in sample.items():
                ran_before, waited_before = self._last_sample.get(task, (0.0, 0.0))
                self._ran += ran - ran_before
                self._waited += waited - waited_before
        self._sampled_at = now
        self._last_sample = sample

    @property
    def seconds(self) -> float:
        """The cell's time so far."""
        unsampled = min(time.monotonic() - self._sampled_at, TICK_SECONDS)
        return max(self._elapsed - self._waited, self._ran / MOST_CORES) + unsampled


class Watchdog:
    """Watches all of one runner's children. It has no thread of its own, and does its work inside `wait`.

    `clock`, `timed_out` and `denials` tell of the time since the last `start_timing`.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.groups: list[ProcessGroup] = []
        # These two are the current job's.
        self.cell_seconds = policy.cell_seconds
        self.patience: float | None = None
        self._next_tick = time.monotonic() + TICK_SECONDS
        self.start_timing()

    def start_timing(
        self,
        seconds: float | None = None,
        *,
        interrupt: "Sequence[ProcessGroup]" = (),
        lookout: "Lookout | None" = None,
    ) -> None:
        """Start timing an exchange, which has `seconds` or else a cell's time.

        When the time is up, the groups in `interrupt` get SIGINT and a grace period. With none, the wait stops at once.
        A `lookout` may declare the time to be up early.
        """
        self.clock = CellClock()
        self.timed_out = False
        self.denials: list[Denial] = []
        self._allowed_seconds = seconds or self.cell_seconds
        self._to_interrupt = interrupt
        self._lookout = lookout
        self._next_tick = min(self._next_tick, time.monotonic() + self._tick_seconds)

    @property
    def _tick_seconds(self) -> float:
        is_hurried = self._lookout and not self.timed_out and self._lookout.is_in_a_hurry
        return QUICK_TICK_SECONDS if is_hurried else TICK_SECONDS

    def wait(self, descriptor: int, event: int) -> None:
        """Wait until a socket is ready, and answer the children's system calls meanwhile. May raise `Stopped`."""
        supervisors = {group.supervisor.listener: group.supervisor for group in self.groups if group.supervisor}
        poller = select.poll()
        poller.register(descriptor, event)
        for listener in supervisors:
            poller.register(listener, select.POLLIN)
        while True:
            ready = dict(poller.poll(max(0.0, self._next_tick - time.monotonic()) * 1000))
            for listener in ready.keys() & supervisors.keys():
                if ready[listener] & select.POLLIN:
                    supervisors[listener].answer(self.denials)
                else:  # Every process of that group has ended.
                    poller.unregister(listener)
            if time.monotonic() >= self._next_tick:
                self._check_children(silent_descriptor=None if descriptor in ready else descriptor)
                self._check_time()
                self._next_tick = time.monotonic() + self._tick_seconds
            if descriptor in ready:
                return

    def _check_children(self, *, silent_descriptor: int | None) -> None:
        """Sample the clock. Raises `Stopped` if a child is over a limit, or if the one being waited for is dead."""
        tasks = []
        for group in self.groups:
            members = usage.processes_of([group.pid])
            tasks += [task for pid in members for task in usage.threads_of(pid)]
            if self._policy.sandbox:
                self._enforce_limits(group, members)
            # A process that the student forked may hold the socket open after the child itself has ended.
            if group.channel.link.fileno() == silent_descriptor and usage.has_ended(group.pid):
                raise Stopped
        self.clock.sample(tasks)

    def _check_time(self) -> None:
        """Interrupt the children when their time is up, and raise `Stopped` when any grace is over too."""
        if self._lookout and not self.timed_out and self._lookout.gives_up(self.clock.seconds):
            self._allowed_seconds = min(self._allowed_seconds, self.clock.seconds)
        if self.clock.seconds >= self._allowed_seconds and not self.timed_out:
            self.timed_out = True
            for group in self._to_interrupt:
                with suppress(OSError):
                    os.killpg(group.pid, signal.SIGINT)
        if self._to_interrupt and self.patience and self.clock.seconds >= self.patience:
            raise OutOfPatience
        has_grace_left = bool(self._to_interrupt) and self.clock.seconds < self._allowed_seconds + GRACE_SECONDS
        if self.timed_out and not has_grace_left:
            raise Stopped

    def is_hoarding(self, group: "ProcessGroup") -> bool:
        """Whether a child holds more than half of the memory or the disk that it is allowed."""
        memory = usage.resident_bytes(group.pid) - usage.resident_bytes(group.server_pid)
        return memory > self._policy.memory_mb * MB / 2 or group.workspace.exceeds(self._policy.disk_mb * MB // 2)

    def _enforce_limits(self, group: "ProcessGroup", members: list[int]) -> None:
        """Kill a group that uses too much memory or disk in all, and raise `Stopped`.

        The system's own resource limits bind only each process and each file alone.
        """
        if group.memory.exceeds(self._policy.memory_mb * MB, members):
            group.killed_for = Denial(Denied.MEMORY)
        elif group.workspace.exceeds(self._policy.disk_mb * MB):
            group.killed_for = Denial(Denied.DISK)
        else:
            return
        self.denials.append(group.killed_for)
        with suppress(OSError):
            os.killpg(group.pid, signal.SIGKILL)
        raise Stopped
