"""Starts a fork server and asks it for children. The server's own code is in `inside/server.py`."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import astuple

from autograder.disk import MB
from autograder.disk.folders import remove
from autograder.engine.folders import Workspace
from autograder.engine.job import Denial, Policy
from autograder.engine.memory_gauge import MemoryGauge
from autograder.engine.sandbox.syscall_supervisor import SyscallSupervisor
from autograder.engine.watchdog import Watchdog
from autograder.engine.wire import Born, Broken, Channel, Fork, Part, Preload, Reap, Start, Started
from autograder.errors import InputError

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "BLIS")
INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# The garbage collector is off until a child starts: importing makes no garbage, and collecting would add a tenth.
LAUNCH = """
import gc; gc.disable()
from autograder.engine.inside.preloaded import preloaded; preloaded.start_recording()
from autograder.engine.inside.server import main; main()
"""


class ServerFault(Exception):
    """The fork server died or could not fork. No student is to blame."""


class NoSandbox(InputError):
    """This machine cannot confine a process."""


def _no_sandbox(cause: str) -> NoSandbox:
    """The error for a machine on which the sandbox failed to start, with the fix that fits the cause."""
    fix = "It needs Linux 5.13 or later with Landlock, and libseccomp."
    if cause.startswith("ListenerTaken"):
        cause = "another program already listens to this process's system calls, and Linux allows only one."
        fix = (
            "WSL 2 does that for mirrored networking: set networkingMode=NAT in .wslconfig, and run `wsl --shutdown`. "
            "Elsewhere, grade outside the container or sandbox that this runs in."
        )
    fix += " If you trust every submission, pass --no-sandbox."
    return NoSandbox(f"the sandbox on {socket.gethostname()}", f"It is not available: {cause}", fix)


@dataclass
class ProcessGroup:
    """A child of the fork server, with everything that it started. The child's pid is also the group's."""

    pid: int
    server_pid: int
    channel: Channel
    workspace: Workspace
    memory: MemoryGauge
    supervisor: SyscallSupervisor | None = None  # Only in the sandbox.
    killed_for: Denial | None = None  # The limit over which the watchdog has killed it.


def _python_path() -> str:
    """The server's PYTHONPATH: the folders that we import from and that a fresh Python would not look in."""
    ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    outside = [path for path in sys.path if path.endswith("-packages") and not path.startswith(sys.prefix)]
    named = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    folders = [path for path in sys.path if path in (*outside, *named) and path != ours]
    if not ours.startswith(sys.prefix):
        folders.append(ours)
    return os.pathsep.join(folders)


def _environment(policy: Policy, home: str) -> dict[str, str]:
    """The environment variables of the server and its children.

    Few of the grader's are kept, as they may hold tokens. Without a sandbox all are, since the code is trusted.
    """
    kept = {name: os.environ[name] for name in INHERITED if name in os.environ} if policy.sandbox else os.environ
    return {
        "LANG": "C.UTF-8",
        **kept,
        **{f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS},  # Each core has a notebook of its own.
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), kept.get("PATH", "/usr/local/bin:/usr/bin:/bin")]),
        "HOME": home,
        "IPYTHONDIR": f"{home}/.ipython",
        "PYTHONPATH": _python_path(),
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "JOBLIB_MULTIPROCESSING": "0",  # Its workers need /dev/shm; without them it computes the same in turn.
        "JE_ARROW_MALLOC_CONF": "background_thread:false",  # Or pandas could not be imported before a fork.
        # Freed memory is kept for the next array, up to these sizes. Getting it afresh takes longer than filling it.
        "MALLOC_MMAP_THRESHOLD_": str(32 * MB),
        "MALLOC_TRIM_THRESHOLD_": str(64 * MB),
        **policy.environment,
    }


class ForkServerClient:
    """The runner's end of one fork server, and the owner of its temporary folder.

    Making one starts the server's process. Only the first request waits for it to be ready.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._base = os.path.realpath(tempfile.mkdtemp(prefix="autograder-"))
        self.workspaces: dict[Part, Workspace] = {
            "kernel": Workspace(f"{self._base}/kernel"),
            "judge": Workspace(f"{self._base}/judge"),
        }
        self._started: Started | None = None
        self._spares: dict[Part, socket.socket] = {}  # To children that have been ordered, and have had no order.
        self.loaded: set[str] = set()  # The modules that it has been asked to import.
        ours, theirs = socket.socketpair()
        with theirs:
            # With its own session, the server outlives a kill of the grader's process group, and can clean up.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", LAUNCH, str(theirs.fileno())],
                cwd=self._base,
                env=_environment(policy, self._base),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                umask=0o077,
            )
        self._channel = Channel(ours)
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        with suppress(Broken):
            self._channel.send(Start(policy, self._base, f"{cache}/ml-autograder/matplotlib"))

    def _ask(self, request: object, kind: Any = None, fds: list[int] | None = None) -> Any:
        """Send a request, and return any reply as `kind`. Raises `ServerFault` if the server has gone."""
        try:
            self._started = self._started or self._channel.receive(Started)
            if self._started and self._started.problem:
                raise _no_sandbox(self._started.problem)
            self._channel.send(request, fds or ())
            return self._channel.receive(kind) if kind else None
        except Broken as error:
            raise ServerFault(f"the fork server ended ({error})") from None

    def preload(self, modules: list[str]) -> bool:
        """Have the server import modules. Returns whether it is still safe to fork.

        It is not if a module started a thread, which its forks would lack.
        """
        self.loaded.update(modules)
        self._drop_spares()  # They lack these modules.
        return bool(self._ask(Preload(modules), bool))

    def fork(self, part: Part, watchdog: Watchdog, *, spare_tasks: int = 0) -> ProcessGroup:
        """Start a kernel or a judge under the watchdog. `spare_tasks` is added to its limit on processes."""
        ours = self._spares.pop(part, None) or self._order_child(part)
        listeners: list[int] = []
        try:
            pid, problem = astuple(Channel(ours).receive(Born, fds=listeners))
            if problem:
                raise _no_sandbox(problem) if self._policy.sandbox else ServerFault(problem)
            if part == "kernel":  # The next one gets ready whenever a core would otherwise wait for a message.
                self._spares[part] = self._order_child(part)
        except BaseException as error:
            ours.close()
            if isinstance(error, Broken):
                raise ServerFault("a child ended as it started") from None
            raise
        channel, memory = Channel(ours, watchdog.wait), MemoryGauge(self._process.pid)
        group = ProcessGroup(pid, self._process.pid, channel, self.workspaces[part], memory)
        if listeners and self._started:
            most = self._policy.processes + spare_tasks
            group.supervisor = SyscallSupervisor(listeners[0], pid, self._started.syscalls, most_tasks=most)
        watchdog.groups.append(group)
        return group

    def _order_child(self, part: Part) -> socket.socket:
        """Ask for a child without waiting for it. Returns our end of its socket."""
        ours, theirs = socket.socketpair()
        with theirs, ExitStack() as on_failure:
            on_failure.enter_context(ours)
            self._ask(Fork(part), fds=[theirs.fileno()])
            on_failure.pop_all()
        return ours

    def _drop_spares(self) -> None:
        while self._spares:
            self._spares.popitem()[1].close()

    def end(self, group: ProcessGroup, watchdog: Watchdog) -> None:
        """Kill a child with its whole group, and wait until nothing of it is left."""
        watchdog.groups.remove(group)
        with suppress(OSError):
            os.killpg(group.pid, signal.SIGKILL)
        group.channel.link.close()
        if group.supervisor:
            os.close(group.supervisor.listener)
        self._ask(Reap(group.pid), bool)

    def stop(self) -> None:
        """Have the server end its children and itself. Any thread may call it."""
        with suppress(OSError):
            self._channel.link.shutdown(socket.SHUT_RDWR)
        if not self._started:
            self._process.kill()

    def close(self) -> None:
        """Stop the server, wait for its end, and remove its folder."""
        self.stop()
        self._drop_spares()
        self._process.wait()
        self._channel.link.close()
        remove(self._base)
