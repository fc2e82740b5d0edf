"""What a process group uses, as /proc tells it. Without /proc, every figure is zero."""

import math
import os
import re
from collections.abc import Collection
from contextlib import suppress


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""


def _numbers(folder: str) -> list[int]:
    with suppress(OSError):
        return [int(name) for name in os.listdir(folder) if name.isdigit()]
    return []


def processes_of(groups: Collection[int]) -> list[int]:
    found = []
    for pid in _numbers("/proc"):
        with suppress(OSError):
            if os.getpgid(pid) in groups:
                found.append(pid)
    return found


def tasks_of(groups: Collection[int]) -> list[int]:
    return [task for pid in processes_of(groups) for task in threads_of(pid)]


def threads_of(pid: int) -> list[int]:
    return _numbers(f"/proc/{pid}/task")


def ran_and_waited(task: int) -> tuple[float, float] | None:
    """Seconds on a core, and seconds ready to run but waiting for one."""
    figures = _read(f"/proc/{task}/schedstat").split()
    return (int(figures[0]) / 1e9, int(figures[1]) / 1e9) if figures else None


def has_ended(pid: int) -> bool:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].startswith(b" Z")


def memory_bytes(pids: Collection[int], *, exact_above: int = 0) -> int:
    """Resident memory. Forks share most of theirs, and the slow count that allows for it is made only on need."""
    pages = sum(int(figures[1]) for pid in pids if (figures := _read(f"/proc/{pid}/statm").split()))
    if (rough := pages * os.sysconf("SC_PAGE_SIZE")) <= exact_above:
        return rough
    shares = (re.search(rb"\nPss: +(\d+)", _read(f"/proc/{pid}/smaps_rollup")) for pid in pids)
    return sum(int(share[1]) * 1024 for share in shares if share)


def cpu_quota(root: str = "/sys/fs/cgroup") -> float:
    """How many cores' time the control groups above this process allow it, as in a container with a CPU limit."""
    quotas = [math.inf]
    for line in _read("/proc/self/cgroup").decode().splitlines() or ["0::/"]:
        parts = line.split(":", 2)[2].split("/")
        for folder in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
            older = f"{root}/cpu{folder}/cpu.cfs_"  # Version 1 of control groups.
            figures = _read(f"{root}{folder}/cpu.max") or _read(f"{older}quota_us") + _read(f"{older}period_us")
            with suppress(ValueError):  # No limit is "max", or no file at all.
                allowed, period = map(int, figures.split())
                quotas += [allowed / period] if allowed > 0 else []
    return min(quotas)


def machine_memory_kills() -> int:
    """How often the system has ended a process for want of memory."""
    found = re.search(rb"oom_kill (\d+)", _read("/proc/vmstat"))
    return int(found[1]) if found else 0
