"""The fork server: imports libraries once, then forks a child on request.

Children inherit its memory, so it never sees a notebook. The runner speaks to each child on a socket of its own.
"""

import gc
import os
import signal
import socket
import sys
import traceback
from collections import ChainMap
from contextlib import suppress
from typing import TYPE_CHECKING

import autograder.checks
from autograder.checks import generators
from autograder.disk.folders import remove
from autograder.engine import usage
from autograder.engine.inside import semaphores
from autograder.engine.inside.child import Child
from autograder.engine.inside.kernel import Kernel
from autograder.engine.inside.own_process import lend_entry_to_forks
from autograder.engine.inside.preloaded import preloaded
from autograder.engine.inside.recorder import Recorder
from autograder.engine.inside.shell import make_shell
from autograder.engine.inside.warm_up import warm_arrays, warm_plots, warm_shell
from autograder.engine.sealed.judge import Judge
from autograder.engine.wire import Born, Broken, Channel, Fork, Part, Preload, Reap, Start, Started

if TYPE_CHECKING:
    from autograder.engine.sandbox.confine import Sandbox


class ForkServer:
    """Holds the libraries, the shell and the sandbox's rules, all made once, and forks children that inherit them."""

    def __init__(self, channel: Channel, start: Start) -> None:
        self._channel, self._start = channel, start
        self._groups: set[int] = set()  # Of the children that are not yet reaped.
        self._sandbox: Sandbox | None = None
        self._plots_warm = False
        recorder = Recorder(start.policy.output_mb)
        recorder.install()
        self._shell = make_shell(recorder)
        self._children: dict[Part, Child] = {
            "kernel": Kernel(self._shell),
            "judge": Judge(recorder, start.policy.memory_mb),
        }

    def prepare(self) -> Started:
        """Build the sandbox's rules and warm the shell up. Returns the reply to `Start`."""
        started = Started()
        if self._start.policy.sandbox:
            try:
                from autograder.engine.sandbox.confine import Sandbox

                self._sandbox = Sandbox(self._start.policy, self._start.base)
            except Exception as error:  # No Landlock, no libseccomp, or another system altogether.
                return Started(problem=" ".join(f"{type(error).__name__}: {error}".split()))
            self._readable = tuple(f"{path}/" for path in self._sandbox.readable)
            started = Started(syscalls=self._sandbox.syscalls.asked)
            semaphores.install()
        # An editable install puts its whole repository on the path, and a module there is not ours to import.
        repository = os.path.dirname(autograder.__path__[0])
        if not repository.endswith("-packages"):
            sys.path[:] = [path for path in sys.path if path != repository]
        warm_shell(self._shell)
        preloaded.keep_visible(but="numpy")
        generators.libraries = ChainMap(sys.modules, preloaded.hidden)
        return started

    def serve(self) -> None:
        """Answer the runner's requests until it hangs up, which raises `Broken`."""
        while True:
            fds: list[int] = []
            match self._channel.receive(Preload | Fork | Reap, fds=fds):
                case Preload(modules):
                    self._channel.send(self._preload(modules))
                case Fork(part):
                    self._fork(part, fds[0])
                case Reap(pid):
                    self.reap(pid)
                    self._channel.send(True)

    def _preload(self, modules: list[str]) -> bool:
        """Import modules and warm them up. Returns whether the server still has one thread, and so is safe to fork."""
        preloaded.reveal_all()
        os.environ["MPLCONFIGDIR"] = self._start.font_cache
        for name in modules:
            # A notebook that imports a failing module meets the same error, and reports it.
            # Inside `builtin_trap`, a library finds `get_ipython` as it would in a cell.
            with suppress(Exception), self._shell.builtin_trap:
                preloaded.load(name)
        if "matplotlib.pyplot" in sys.modules and not self._plots_warm:
            self._plots_warm = True
            warm_plots(self._shell)
        if any(name in ("numpy.random", "numpy.testing") for name in modules):
            warm_arrays(self._shell)
        del os.environ["MPLCONFIGDIR"]
        self._shell.recorder.forget()
        return len(usage.threads_of(os.getpid())) <= 1

    def _fork(self, part: Part, descriptor: int) -> None:
        """Start a child that takes its orders on this socket."""
        preloaded.hide()
        gc.freeze()  # A collection in the child would otherwise copy every page that it visits.
        pid = os.fork()
        if pid == 0:
            try:
                self._become(part, Channel(socket.socket(fileno=descriptor)))
            finally:
                os._exit(0)
        os.close(descriptor)
        self._groups.add(pid)

    def _become(self, part: Part, channel: Channel) -> None:
        """In a new child: enter the sandbox, tell the runner whether that worked, and take orders."""
        child = self._children[part]
        try:
            os.setpgid(0, 0)
            preloaded.stop_recording()
            self._channel.link.close()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            self._shell.adopt_loop()
            child.settle(f"{self._start.base}/{part}")
            listeners = [self._sandbox.enter(part)] if self._sandbox else []
        except Exception as error:
            channel.send(Born(os.getpid(), f"{type(error).__name__}: {error}"))
            return
        channel.send(Born(os.getpid()), listeners)
        if self._sandbox:
            os.close(listeners[0])  # Or the child could answer its own system calls.
            child.denials.watch(self._readable)
            lend_entry_to_forks()
        channel.link.recv(1, socket.MSG_PEEK)  # Until its first order, the folder may still be another child's.
        os.chdir(f"{self._start.base}/{part}/work")
        gc.enable()
        child.obey(channel)

    def reap(self, group: int) -> None:
        """End a child and all that it started, and wait until they are gone."""
        for kill in (os.kill, os.killpg):  # The child may not have made its group yet.
            with suppress(OSError):
                kill(group, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(group, 0)
            while True:
                os.waitpid(-group, 0)
        self._groups.discard(group)

    def reap_all(self) -> None:
        """End every child that is left."""
        for group in list(self._groups):
            self.reap(group)


def main() -> None:
    """Run the fork server until the runner's socket closes, and then clean up.

    The socket closes even when the runner is killed.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    channel = Channel(socket.socket(fileno=int(sys.argv.pop())))
    base = os.getcwd()
    server = None
    try:
        server = ForkServer(channel, channel.receive(Start))
        channel.send(server.prepare())
        server.serve()
    except Broken:
        pass
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        if server:
            server.reap_all()
        remove(base)
        os._exit(0)
