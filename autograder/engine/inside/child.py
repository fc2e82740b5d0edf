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
    Prepare,
    Seed,
    Serve,
    Snapshot,
)

Order = Seed | Snapshot | Modules | Execute | Serve | Prepare | Introduce | JudgeTest | JudgeChecks


class Child:
    """Obeys the runner, one order at a time."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.denials = recorder, Denials()
        self._inherited = 0
        self._interruptible = False

    def settle(self, folder: str) -> None:
        """Move into the child's own folder, before the sandbox closes."""
        os.chdir(f"{folder}/work")
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = f"{folder}/home"
        os.environ["IPYTHONDIR"] = f"{folder}/home/.ipython"
        # As in a kernel, a file here hides an installed package but not the standard library.
        sys.path.insert(next((n for n, path in enumerate(sys.path) if path.endswith("-packages")), 0), "")
        sys.dont_write_bytecode = True
        self.recorder.capture_descriptors()
        self.denials.settle(f"{folder}/")
        self._inherited = len(sys.modules)
        signal.signal(signal.SIGINT, self._interrupt)
        _give_forks_their_own_entropy()

    def obey(self, channel: Channel) -> None:
        self.channel, self._pid = channel, os.getpid()
        while True:
            fds: list[int] = []
            reply: object = None
            match order := self.channel.receive(Order, fds=fds):
                case Seed(seed):
                    seed_generators(seed)
                case Snapshot():
                    reply = self._snapshot(socket.socket(fileno=fds[0]))
                case Modules():
                    reply = self._imported()
                case _:
                    reply = self.handle(order, fds)
            if os.getpid() != self._pid:  # The student's code forked, and its copy fell through to here.
                return
            if reply is not None:
                self.channel.send(reply)

    def handle(self, order: Any, fds: list[int]) -> Report | None:
        raise NotImplementedError

    def can_fork(self) -> bool:
        return True

    def _snapshot(self, link: socket.socket) -> int | None:
        """Returns the fork's pid or 0, and None in the fork."""
        try:
            states, pid = generator_states(), os.fork() if self.can_fork() else -1
        except Exception:
            pid = -1
        if pid:
            link.close()
            return max(pid, 0)
        self.channel.link.close()
        self.channel, self._pid, self.recorder.in_worker = Channel(link), os.getpid(), False
        restore_generators(states)
        self.forked()
        return None

    def forked(self) -> None:
        """Called in a snapshot as it begins."""

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """The runner's interrupt goes to a whole group of processes, and is meant only for one that is at work."""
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
        report = self.recorder.take()
        self.denials.notice(error)
        self.denials.notice_outputs(report.outputs)
        report.failure = failure_of(error, filename) if error is not None else None
        report.value, report.denials = value, self.denials.take()
        return report

    def _imported(self) -> list[str]:
        """The installed modules that this child imported. A package's `__main__` would start a program."""
        here = os.path.dirname(os.environ["HOME"])
        return [
            name
            for name, module in list(sys.modules.items())[self._inherited :]
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            and os.path.isabs(file)
            and not file.startswith(here)
            and "__main__" not in name
        ]


def _give_forks_their_own_entropy() -> None:
    """A bare `default_rng()` differs from one worker to the next, as it would anywhere, yet repeats on regrading."""
    forks = count()
    os.register_at_fork(
        after_in_parent=lambda: next(forks),
        after_in_child=lambda: entropy.seed(f"{entropy.getrandbits(128)} {next(forks)}"),
    )
