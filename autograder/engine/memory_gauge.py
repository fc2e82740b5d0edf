"""Tells whether a child and its forks together hold more memory than they may."""

import time
from collections.abc import Collection

from autograder.engine import usage

RECOUNT_SECONDS = 1.0


class MemoryGauge:
    """The memory of one group of processes, beyond the fork server's.

    Forks share most of their memory, and the count that allows for that visits every page of each. So between two
    counts the gauge adds up how far each process has grown. Growth misses a shared page that a process overwrites,
    which is why a count is never trusted for more than `RECOUNT_SECONDS`.
    """

    def __init__(self, server_pid: int) -> None:
        self._server_pid = server_pid
        # As of the last count. A process that had not started by then is taken to have had the server's size.
        self._counted_at = time.monotonic()
        self._counted = 0
        self._sizes: dict[int, int] = {}

    def exceeds(self, limit: int, members: Collection[int]) -> bool:
        """Whether these processes hold more than `limit` bytes. Only a fresh count can say that they do."""
        inherited = usage.resident_bytes(self._server_pid)
        sizes = {pid: usage.resident_bytes(pid) for pid in members}
        if sum(sizes.values()) - inherited <= limit:  # Even if they shared nothing.
            return False
        growth = sum(max(0, size - self._sizes.get(pid, inherited)) for pid, size in sizes.items())
        is_recent = time.monotonic() - self._counted_at < RECOUNT_SECONDS
        if is_recent and self._counted + growth <= limit:
            return False
        self._counted = sum(map(usage.proportional_bytes, members)) - inherited
        self._counted_at, self._sizes = time.monotonic(), sizes
        return self._counted > limit
