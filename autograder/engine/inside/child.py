"""What the two kinds of child, a notebook's kernel and the judge, have in common."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from autograder.checks.generators import entropy, generator_states, restore_generators, seed_generators
from autograder.engine.inside.denials import Denials
from autograder.engine.inside.failures import failure_of
from autograder.engine.inside.recorder import Recorder
from autograder.engine.job import Report
from autograder.engine.wire import (
    Channel,
    Execute,
    Introduce,
    JudgeChecks,
    JudgeTest,
    Modules,
    Paint,
    Ping,
    Prepare,
    Seed,
    Serve,
    Snapshot,
    TakeImprint,
    WatchLoops,
)

KernelsOrder = WatchLoops | Execute | Serve | TakeImprint | Paint
JudgesOrder = Prepare | Introduce | JudgeTest | JudgeChecks
Order = Seed | Ping | Snapshot | Modules | KernelsOrder | JudgesOrder


class Child:
    """The base of the kernel and the judge: takes the runner's orders, one at a time, and replies to them.

    It is made in the fork server. Each forked child then calls `settle` and `obey` on its own copy.
    """

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.denials = Denials()
        self._inherited = 0  # How many modules came from the fork server.
        self._interruptible = False

    def settle(self, folder: str) -> None:
        """Set up the new process to work in its own folder, before the sandbox closes."""
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = f"{folder}/home"
        os.environ["IPYTHONDIR"] = f"{folder}/home/.ipython"
        # As in a kernel, a file here hides an installed package but not the standard library.
        first_packages = next((place for place, path in enumerate(sys.path) if path.endswith("-packages")), 0)
        sys.path.insert(first_packages, "")
        sys.dont_write_bytecode = True
        self.recorder.capture_descriptors()
        self.denials.settle(f"{folder}/")
        self._inherited = len(sys.modules)
        signal.signal(signal.SIGINT, self._interrupt)
        _give_forks_their_own_entropy()

    def obey(self, channel: Channel) -> None:
        """Carry out orders until the runner hangs up, which raises `Broken`."""
        self.channel = channel
        self._pid = os.getpid()
        while True:
            fds: list[int] = []
            reply: object = None
            match order := self.channel.receive(Order, fds=fds):
                case Seed(seed):
                    seed_generators(seed)
                case Ping():
                    reply = True
                case Snapshot():
                    reply = self._snapshot(socket.socket(fileno=fds[0]))
                case Modules():
                    reply = self._imported_modules()
                case _:
                    reply = self.handle(order, fds)
            if os.getpid() != self._pid:  # The student's code forked, and its copy fell through to here.
                return
            if reply is not None:
                self.channel.send(reply)

    def handle(self, order: Any, fds: list[int]) -> object:
        """For subclasses: carry out an order that only this kind of child knows. Returns the reply, if there is one."""
        raise NotImplementedError

    def can_fork(self) -> bool:
        """Whether a fork made now would work as this process does."""
        return True

    def _snapshot(self, link: socket.socket) -> int | None:
        """Fork, and have the fork take its orders on `link`. Returns the reply to send.

        That is the fork's pid, or 0 if none was made. The fork itself sends no reply, and gets None.
        """
        try:
            states = generator_states()  # Forking seeds some generators afresh.
            pid = os.fork() if self.can_fork() else None
        except Exception:
            pid = None
        is_the_fork = pid == 0
        if not is_the_fork:
            link.close()
            return pid or 0
        self.channel.link.close()
        self.channel = Channel(link)
        self._pid = os.getpid()
        self.recorder.in_worker = False
        restore_generators(states)
        self.forked()
        return None

    def forked(self) -> None:
        """For subclasses: called first thing in a fork that a `Snapshot` order made."""

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let the runner's interrupt raise `KeyboardInterrupt` inside this block, once.

        The signal goes to a whole group of processes, and is meant only for the one that is at work.
        """
        signal.signal(signal.SIGINT, self._interrupt)
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False
            signal.signal(signal.SIGINT, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        if self._interruptible:
            self._interruptible = False
            raise KeyboardInterrupt("This cell ran out of time.")

    def report(self, error: BaseException | None, filename: str = "", value: bool | float | None = None) -> Report:
        """Report the cell that has just run under `filename`: its outputs, its denials, and its error or value."""
        report = self.recorder.take()
        self.denials.notice(error)
        self.denials.notice_outputs(report.outputs)
        report.failure = failure_of(error, filename) if error is not None else None
        report.value = value
        report.denials = self.denials.take()
        return report

    def _imported_modules(self) -> list[str]:
        """The installed modules that this child imported, less any `__main__`, which would start a program."""
        workspace = os.path.dirname(os.environ["HOME"])
        names = []
        for name, module in list(sys.modules.items())[self._inherited :]:
            file = getattr(module, "__dict__", {}).get("__file__")
            is_installed = isinstance(file, str) and os.path.isabs(file) and not file.startswith(workspace)
            if is_installed and "__main__" not in name:
                names.append(name)
        return names


def _give_forks_their_own_entropy() -> None:
    """Make a bare `default_rng()` differ from one worker process to the next, yet repeat on regrading."""
    forks = count()
    os.register_at_fork(
        after_in_parent=lambda: next(forks),
        after_in_child=lambda: entropy.seed(f"{entropy.getrandbits(128)} {next(forks)}"),
    )
