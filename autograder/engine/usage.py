"""Reads from /proc what processes use: time, memory and threads. Without /proc, every figure is zero."""

import math
import os
import re
import time
from collections.abc import Collection
from contextlib import suppress


def _read(path: str) -> bytes:
    """A file's content, or nothing if it has gone with its process."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""


def _numbers(folder: str) -> list[int]:
    """The entries of a folder whose names are numbers."""
    with suppress(OSError):
        return [int(name) for name in os.listdir(folder) if name.isdigit()]
    return []


def processes_of(groups: Collection[int]) -> list[int]:
    """The pids of all members of these process groups."""
    members = []
    for pid in _numbers("/proc"):
        with suppress(OSError):
            if os.getpgid(pid) in groups:
                members.append(pid)
    return members


def tasks_of(groups: Collection[int]) -> list[int]:
    """The ids of all threads in these process groups."""
    return [task for pid in processes_of(groups) for task in threads_of(pid)]


def threads_of(pid: int) -> list[int]:
    """The ids of one process's threads."""
    return _numbers(f"/proc/{pid}/task")


def ran_and_waited(task: int) -> tuple[float, float] | None:
    """A thread's seconds on a core, and its seconds spent waiting for one. None if it has ended."""
    figures = _read(f"/proc/{task}/schedstat").split()
    return (int(figures[0]) / 1e9, int(figures[1]) / 1e9) if figures else None


def cpu_seconds(pid: int) -> float:
    """The CPU time of all threads that a process has had. Zero if it has ended."""
    with suppress(OSError):
        return time.clock_gettime((~pid << 3) | 2)  # Linux's id for that clock, as clock_getcpuclockid(3) makes it.
    return 0.0


def has_ended(pid: int) -> bool:
    """Whether a process is dead, and its parent has yet to collect it."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].startswith(b" Z")


def is_waiting(pid: int) -> bool:
    """Whether a process's main thread is asleep or stopped, as opposed to computing."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].startswith((b" S", b" D", b" T"))


def resident_bytes(pid: int) -> int:
    """A process's resident memory, including all of each page that it shares. Zero if it has ended."""
    figures = _read(f"/proc/{pid}/statm").split()
    return int(figures[1]) * os.sysconf("SC_PAGE_SIZE") if figures else 0


def proportional_bytes(pid: int) -> int:
    """A process's resident memory, with only its own part of each page that it shares. This takes milliseconds."""
    share = re.search(rb"\nPss: +(\d+)", _read(f"/proc/{pid}/smaps_rollup"))
    return int(share[1]) * 1024 if share else 0


def cpu_quota(root: str = "/sys/fs/cgroup") -> float:
    """How many cores' time the control groups above this process allow it, as in a container with a CPU limit."""
    quotas = [math.inf]
    for line in _read("/proc/self/cgroup").decode().splitlines() or ["0::/"]:
        parts = line.split(":", 2)[2].split("/")
        quotas += [_quota_of(root, "/".join(parts[:depth])) for depth in range(1, len(parts) + 1)]
    return min(quotas)


def _quota_of(root: str, group: str) -> float:
    """How many cores' time one control group allows. Without a limit, it is infinite."""
    version_1 = f"{root}/cpu{group}/cpu.cfs_"
    figures = _read(f"{root}{group}/cpu.max") or _read(f"{version_1}quota_us") + _read(f"{version_1}period_us")
    try:
        allowed, period = map(int, figures.split())
    except ValueError:  # No limit is "max", or no file at all.
        return math.inf
    return allowed / period if allowed > 0 else math.inf


def machine_memory_kills() -> int:
    """How often the system has ended a process for want of memory."""
    count = re.search(rb"oom_kill (\d+)", _read("/proc/vmstat"))
    return int(count[1]) if count else 0
