"""Puts a fresh child under all of the sandbox's rules."""

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path
from typing import get_args

from autograder.disk import MB
from autograder.engine.job import Policy
from autograder.engine.sandbox.files import FileRules, readable_paths
from autograder.engine.sandbox.syscalls import SyscallRules, libc
from autograder.engine.wire import Part

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
CAPABILITIES_V3, CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2
OPEN_FILES = 1024


class Sandbox:
    """All of the rules, built once in the fork server for each child to `enter`."""

    def __init__(self, policy: Policy, base: str) -> None:
        self._policy = policy
        self.readable = readable_paths(policy, base)
        self._files = {part: FileRules(self.readable, f"{base}/{part}") for part in get_args(Part)}
        self.syscalls = SyscallRules(network=policy.network)
        libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans come to the server, which waits for their end.

    def enter(self, part: Part) -> int:
        """Confine this process for good. Returns the descriptor on which the runner is asked about its system calls."""
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # The child dies with the server.
        self._limit_resources()
        self._files[part].apply()
        _drop_capabilities()
        return self.syscalls.apply()

    def _limit_resources(self) -> None:
        """Set the limits for each process and file. The memory that came from the server is not counted."""
        inherited = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
        for kind, most in (
            (resource.RLIMIT_DATA, inherited + self._policy.memory_mb * MB),
            (resource.RLIMIT_FSIZE, self._policy.disk_mb * MB),
            (resource.RLIMIT_NOFILE, OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            hard = resource.getrlimit(kind)[1]
            limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(kind, (limit, limit))


def _drop_capabilities() -> None:
    """Give up root's special rights, but for reading any file.

    That one lets root use another user's Python environment, and Landlock still bounds it.
    """
    header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITIES_V3, 0))
    held = (ctypes.c_uint32 * 6)()  # Effective, permitted and inheritable: the low 32 bits of each, then the high.
    libc.capget(header, held)
    kept = held[0] & CAP_DAC_READ_SEARCH
    if libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)):
        raise OSError(ctypes.get_errno(), f"capset: {os.strerror(ctypes.get_errno())}")
