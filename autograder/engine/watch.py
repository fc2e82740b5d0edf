"""Waits on children from outside: their deadlines, their limits and their system calls."""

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
    from autograder.engine.server import Process

TICK = 0.1
GRACE = 1.5  # For a cell to stop after its interrupt.
PARALLEL = 4  # How many cores' work a cell may do in each second of its time.


class Stopped(Exception):
    """A child must be ended: it is out of time, over a limit, or dead already."""


class Clock:
    """A cell's own time: what it would have taken on an idle machine.

    Time spent waiting for a core is not counted, so a busy machine changes no grade. Many processes could
    earn time by making each other wait, so the time that they really ran is a floor.
    """

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._tasks: dict[int, tuple[float, float]] | None = None
        self._elapsed = self._ran = self._waited = 0.0

    def sample(self, tasks: list[int]) -> None:
        now = time.monotonic()
        current = {task: figures for task in tasks if (figures := usage.ran_and_waited(task))}
        if self._tasks is not None:
            self._elapsed += min(now - self._last, 10 * TICK)  # A longer gap means that the grader was stalled.
            for task, (ran, waited) in current.items():
                ran_before, waited_before = self._tasks.get(task, (0.0, 0.0))
                self._ran += ran - ran_before
                self._waited += waited - waited_before
        self._last, self._tasks = now, current

    @property
    def seconds(self) -> float:
        unsampled = min(time.monotonic() - self._last, TICK)
        return max(self._elapsed - self._waited, self._ran / PARALLEL) + unsampled


class Watch:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.processes: list[Process] = []
        self._next_tick = time.monotonic() + TICK
        self.begin(policy.cell_seconds)

    def begin(self, seconds: float, *, interrupt: "Sequence[Process]" = ()) -> None:
        """Start timing a step. Without processes to interrupt, it is stopped as soon as its time is up."""
        self.clock, self._seconds, self._interrupt = Clock(), seconds, interrupt
        self.timed_out = False
        self.denials: list[Denial] = []

    def wait(self, descriptor: int, event: int) -> None:
        gates = {process.gate.listener: process.gate for process in self.processes if process.gate}
        poller = select.poll()
        poller.register(descriptor, event)
        for listener in gates:
            poller.register(listener, select.POLLIN)
        while True:
            ready = dict(poller.poll(max(0.0, self._next_tick - time.monotonic()) * 1000))
            for listener in ready.keys() & gates.keys():
                if ready[listener] & select.POLLIN:
                    gates[listener].answer(self.denials)
                else:
                    poller.unregister(listener)
            if time.monotonic() >= self._next_tick:
                self._tick(None if descriptor in ready else descriptor)
                self._next_tick = time.monotonic() + TICK
            if descriptor in ready:
                return

    def _tick(self, silent: int | None) -> None:
        tasks = []
        for process in self.processes:
            members = usage.processes_of([process.pid])
            tasks += [task for pid in members for task in usage.threads_of(pid)]
            if self._policy.sandbox:
                self._enforce_limits(process, members)
            # A process that the student forked may hold the socket open after the child itself has ended.
            if process.channel.link.fileno() == silent and usage.has_ended(process.pid):
                raise Stopped
        self.clock.sample(tasks)
        if self.clock.seconds >= self._seconds and not self.timed_out:
            self.timed_out = True
            for process in self._interrupt:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGINT)
        if self.timed_out and (not self._interrupt or self.clock.seconds >= self._seconds + GRACE):
            raise Stopped

    def is_hoarding(self, process: "Process") -> bool:
        """Whether it holds so much memory or disk that the next cell could fail for want of it."""
        memory = usage.memory_bytes([process.pid], exact_above=2**62)
        memory -= usage.memory_bytes([process.server_pid], exact_above=2**62)
        return memory > self._policy.memory_mb * MB / 2 or process.workspace.exceeds(self._policy.disk_mb * MB // 2)

    def _enforce_limits(self, process: "Process", members: list[int]) -> None:
        """Resource limits bind each process and each file alone; these bind their sums."""
        most = self._policy.memory_mb * MB + usage.memory_bytes([process.server_pid], exact_above=2**62)
        if usage.memory_bytes(members, exact_above=most) > most:
            self.denials.append(Denial(Denied.MEMORY))
        elif process.workspace.exceeds(self._policy.disk_mb * MB):
            self.denials.append(Denial(Denied.DISK))
        else:
            return
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        raise Stopped
