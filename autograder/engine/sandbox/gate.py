"""The runner's answers to the system calls that seccomp cannot judge alone."""

import errno
import fcntl
import os
import socket
import struct
from contextlib import suppress
from ctypes import c_int

from autograder.engine.job import Denial, Denied
from autograder.engine.usage import tasks_of

RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1  # From linux/seccomp.h.
QUESTION, ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")


class Gate:
    """Counts a child's processes and threads, which RLIMIT_NPROC does not do for root, and keeps its signals in."""

    def __init__(self, listener: int, group: int, names: dict[int, str], *, most_tasks: int) -> None:
        self.listener, self._group, self._names, self._most = listener, group, names, most_tasks
        self.started = 0  # Processes and threads, ever.
        self._tasks = 1  # Never too low: it is counted afresh only on reaching the limit.

    def answer(self, denials: list[Denial]) -> None:
        question = bytearray(QUESTION.size)
        with suppress(OSError):  # The asker was killed or interrupted meanwhile.
            fcntl.ioctl(self.listener, RECEIVE, question)
            ticket, _, _, number, _, _, first, second, *_ = QUESTION.unpack(question)
            error, denial = self._decide(self._names[number], c_int(first).value, second)
            if denial and denial not in denials:
                denials.append(denial)
            fcntl.ioctl(self.listener, SEND, ANSWER.pack(ticket, 0, -error, 0 if error else CONTINUE))

    def _decide(self, call: str, first: int, second: int) -> tuple[int, Denial | None]:
        if call == "socket" and first == socket.AF_UNIX:
            # The C library tries a socket that does not block at each look-up of a user, and does without.
            return errno.EACCES, None if second & os.O_NONBLOCK else Denial(Denied.FILE)
        if call == "socket":
            # Importing urllib3 opens such a socket to learn whether IPv6 exists, and needs no network.
            probe = first == socket.AF_INET6 and second & 0xF == socket.SOCK_STREAM
            return errno.EACCES, None if probe else Denial(Denied.NETWORK)
        if call.endswith("kill"):
            return self._may_signal(first), None
        if self._tasks >= self._most:
            self._tasks = len(tasks_of([self._group]))
        if self._tasks >= self._most:
            return errno.EAGAIN, Denial(Denied.PROCESSES)
        self._tasks, self.started = self._tasks + 1, self.started + 1
        return 0, None

    def _may_signal(self, target: int) -> int:
        try:
            inside = target in (0, -self._group) or (target > 0 and os.getpgid(target) == self._group)
        except ProcessLookupError:
            return errno.ESRCH
        return 0 if inside else errno.EPERM
