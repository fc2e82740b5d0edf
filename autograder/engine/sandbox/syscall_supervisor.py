"""Decides the system calls that a seccomp filter cannot judge alone: sockets, signals, and new processes or threads.

Linux pauses a child that makes such a call, and asks on a descriptor (the listener) whether it may go on. This module
gives the answer. Unlike the rest of the folder, it runs in the grader's process.
"""

import errno
import fcntl
import os
import socket
import struct
from contextlib import suppress
from ctypes import c_int
from typing import NamedTuple

from autograder.engine.job import Denial, Denied
from autograder.engine.usage import tasks_of

# From linux/seccomp.h: the two ioctls, the flag that lets a call go on, `seccomp_notif` and `seccomp_notif_resp`.
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
QUESTION, ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
SOCKET_TYPE_MASK = 0xF  # The rest of a socket's type argument holds flags.


class SyscallRuling(NamedTuple):
    """What becomes of one system call."""

    error: int = 0  # The errno that it fails with, or 0 to let it go on.
    denial: Denial | None = None  # Only for a refusal that could cost a student points.


class SyscallSupervisor:
    """Answers for one child's process group: refuses its sockets, keeps its signals in, and limits its tasks.

    A task is a process or a thread. RLIMIT_NPROC would limit those, but does not bind root.
    """

    def __init__(self, listener: int, group: int, call_names: dict[int, str], *, most_tasks: int) -> None:
        self.listener, self._group, self._call_names, self._most_tasks = listener, group, call_names, most_tasks
        self.tasks_started = 0  # Ever, including those that have ended.
        self._tasks = 1  # Never too low: it is counted afresh only on reaching the limit.

    def answer(self, denials: list[Denial]) -> None:
        """Rule on the one call that waits on the listener, and add any new denial to `denials`."""
        question = bytearray(QUESTION.size)
        with suppress(OSError):  # The asker was killed or interrupted meanwhile.
            fcntl.ioctl(self.listener, RECEIVE, question)
            ticket, _, _, number, _, _, first, second, *_ = QUESTION.unpack(question)
            error, denial = self._rule(self._call_names[number], c_int(first).value, second)
            if denial and denial not in denials:
                denials.append(denial)
            fcntl.ioctl(self.listener, SEND, ANSWER.pack(ticket, 0, -error, 0 if error else CONTINUE))

    def _rule(self, call: str, first_argument: int, second_argument: int) -> SyscallRuling:
        if call == "socket":
            return _rule_on_socket(family=first_argument, kind=second_argument)
        if call.endswith("kill"):
            return self._rule_on_signal(target=first_argument)
        return self._rule_on_new_task()

    def _rule_on_signal(self, target: int) -> SyscallRuling:
        """Allow a signal only to the child's own group, or to a member of it."""
        is_own_group = target in (0, -self._group)
        try:
            is_member = target > 0 and os.getpgid(target) == self._group
        except ProcessLookupError:
            return SyscallRuling(errno.ESRCH)
        return SyscallRuling() if is_own_group or is_member else SyscallRuling(errno.EPERM)

    def _rule_on_new_task(self) -> SyscallRuling:
        """Allow a process or a thread while the group is under its limit."""
        if self._tasks >= self._most_tasks:
            self._tasks = len(tasks_of([self._group]))
        if self._tasks >= self._most_tasks:
            return SyscallRuling(errno.EAGAIN, Denial(Denied.PROCESSES))
        self._tasks += 1
        self.tasks_started += 1
        return SyscallRuling()


def _rule_on_socket(family: int, kind: int) -> SyscallRuling:
    """Refuse a socket. The refusal counts as a denial unless a library was only probing."""
    if family == socket.AF_UNIX:
        # The C library tries a socket that does not block at each look-up of a user, and does without.
        is_probe = bool(kind & os.O_NONBLOCK)
        denied = Denied.FILE
    else:
        # Importing urllib3 opens such a socket to learn whether IPv6 exists, and needs no network.
        is_probe = family == socket.AF_INET6 and kind & SOCKET_TYPE_MASK == socket.SOCK_STREAM
        denied = Denied.NETWORK
    return SyscallRuling(errno.EACCES, None if is_probe else Denial(denied))
