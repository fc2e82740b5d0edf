"""The runner's hold on a fork server and on its children."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from autograder.disk.folders import remove
from autograder.engine.folders import Workspace
from autograder.engine.job import Policy
from autograder.engine.sandbox.gate import Gate
from autograder.engine.watch import Watch
from autograder.engine.wire import Broken, Channel, Fork, Part, Preload, Reap, Start, Started
from autograder.errors import InputError

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "BLIS")
INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# Collection is off until a child starts: importing makes no garbage, and the passes cost a tenth of the start.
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
class Process:
    """A child, with everything that it started."""

    pid: int
    server_pid: int
    channel: Channel
    workspace: Workspace
    gate: Gate | None = None


def _environment(policy: Policy, home: str) -> dict[str, str]:
    """Made afresh, because the grader's own may hold tokens. Without a sandbox, the code is the user's own."""
    kept = {name: os.environ[name] for name in INHERITED if name in os.environ} if policy.sandbox else os.environ
    ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    outside = [path for path in sys.path if path.endswith("-packages") and not path.startswith(sys.prefix)]
    named = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    libraries = [path for path in sys.path if path in (*outside, *named) and path != ours]
    return {
        "LANG": "C.UTF-8",
        **kept,
        **{f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS},  # Each core has a notebook of its own.
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), kept.get("PATH", "/usr/local/bin:/usr/bin:/bin")]),
        "HOME": home,
        "IPYTHONDIR": f"{home}/.ipython",
        "PYTHONPATH": os.pathsep.join(libraries + [ours] * (not ours.startswith(sys.prefix))),
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "JOBLIB_MULTIPROCESSING": "0",  # Its workers need /dev/shm; without them it computes the same in turn.
        "JE_ARROW_MALLOC_CONF": "background_thread:false",  # Or pandas could not be imported before a fork.
        **policy.environment,
    }


class Server:
    """Starts at once, and is waited for on first use."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._base = os.path.realpath(tempfile.mkdtemp(prefix="autograder-"))
        self.workspaces: dict[Part, Workspace] = {
            "kernel": Workspace(f"{self._base}/kernel"),
            "judge": Workspace(f"{self._base}/judge"),
        }
        self._started: Started | None = None
        self.loaded: set[str] = set()
        ours, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, it outlives a kill of the grader's process group, and cleans up after it.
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

    def _ask(self, request: object, kind: Any, fds: list[int] | None = None) -> Any:
        try:
            self._started = self._started or self._channel.receive(Started)
            if self._started and self._started.problem:
                raise _no_sandbox(self._started.problem)
            self._channel.send(request, fds or ())
            return self._channel.receive(kind)
        except Broken as error:
            raise ServerFault(f"the fork server ended ({error})") from None

    def preload(self, modules: list[str]) -> bool:
        """False if they left the server with a thread, which forks would lack."""
        self.loaded.update(modules)
        return bool(self._ask(Preload(modules), bool))

    def fork(self, part: Part, watch: Watch, *, spare_tasks: int = 0) -> Process:
        ours, theirs = socket.socketpair()
        listeners: list[int] = []
        try:
            with theirs:
                pid = self._ask(Fork(part), int, [theirs.fileno()])
            if problem := Channel(ours).receive(str, fds=listeners):
                raise _no_sandbox(problem) if self._policy.sandbox else ServerFault(problem)
        except BaseException as error:
            ours.close()
            raise ServerFault("a child ended as it started") if isinstance(error, Broken) else error from None
        process = Process(pid, self._process.pid, Channel(ours, watch.wait), self.workspaces[part])
        if listeners and self._started:
            most = self._policy.processes + spare_tasks
            process.gate = Gate(listeners[0], pid, self._started.syscalls, most_tasks=most)
        watch.processes.append(process)
        return process

    def end(self, process: Process, watch: Watch) -> None:
        """Returns when nothing of the child is left."""
        watch.processes.remove(process)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.channel.link.close()
        if process.gate:
            os.close(process.gate.listener)
        self._ask(Reap(process.pid), bool)

    def stop(self) -> None:
        """Have the server end its children and itself. Any thread may call it."""
        with suppress(OSError):
            self._channel.link.shutdown(socket.SHUT_RDWR)
        if not self._started:
            self._process.kill()

    def close(self) -> None:
        self.stop()
        self._process.wait()
        self._channel.link.close()
        remove(self._base)
