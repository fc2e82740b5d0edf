"""Measures from outside the CPU time that a notebook uses, for `check_speed`."""

import time

from autograder.engine import usage
from autograder.engine.server import ProcessGroup


class CpuClock:
    """The CPU time of all processes in a notebook's group, from one reading to the next.

    A process that starts and ends between two readings can leave no trace of its time. So if any was started, the
    time that really passed counts instead, where that is more.
    """

    def __init__(self, pid: int, group: ProcessGroup) -> None:
        self._pid, self._group = pid, group
        self._total = 0.0
        self._used, self._passed, self._started = self._read()

    def _read(self) -> tuple[dict[int, float], float, int]:
        used = {pid: usage.cpu_seconds(pid) for pid in usage.processes_of([self._group.pid])}
        _, waited_for_a_core = usage.ran_and_waited(self._pid) or (0.0, 0.0)
        started = self._group.supervisor.tasks_started if self._group.supervisor else 0
        return used, time.monotonic() - waited_for_a_core, started

    def seconds(self) -> float:
        """The time that has been used since the clock was made."""
        used, passed, started = self._read()
        step = sum(max(seconds - self._used.get(pid, 0.0), 0.0) for pid, seconds in used.items())
        if started != self._started or not used:  # Without /proc, no process is seen.
            step = max(step, passed - self._passed)
        self._used, self._passed, self._started = used, passed, started
        self._total += step
        return self._total
