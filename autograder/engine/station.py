"""What a runner keeps from one job to the next."""

import os
import signal
import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from autograder.engine.job import Files, Policy, Report
from autograder.engine.server import Process, Server
from autograder.engine.watch import Stopped, Watch
from autograder.engine.wire import Broken, Channel, Prepare, Snapshot

T = TypeVar("T")


@dataclass
class Peer:
    """A process that takes orders: one of the server's children, or a fork of one."""

    channel: Channel
    pid: int
    group: Process

    def end(self) -> None:
        self.channel.link.close()
        with suppress(OSError, OverflowError):  # A notebook's word for its fork's pid may be false.
            if self.pid > 0 and os.getpgid(self.pid) == self.group.pid:
                os.kill(self.pid, signal.SIGKILL)


class Station:
    """The fork server, the watch on its children, and a judge that starts when it is first needed.

    That judge only prepares checks. Each job gets a fork of it, so nothing of one submission reaches the next.
    """

    def __init__(self, server: Server, policy: Policy, given: Files) -> None:
        self.server, self.policy, self.watch, self.given = server, policy, Watch(policy), given
        self.seconds = 0.0  # All that has been timed.
        self._parent_judge: Process | None = None
        self._prepared: set[tuple[str, ...]] = set()
        self._unpreparable: set[tuple[str, ...]] = set()
        self._judge: Peer | None = None
        self._as_forked: object = None

    def timed(self, action: Callable[[], T], *, interrupt: Sequence[Process] = (), seconds: float = 0) -> T | None:
        """Give an exchange with some children a cell's time. None if they ended, or did not answer in that time."""
        self.watch.begin(seconds or self.policy.cell_seconds, interrupt=interrupt)
        try:
            return action()
        except (Broken, Stopped):
            return None
        finally:
            self.seconds += self.watch.clock.seconds

    def fork(self, parent: Channel, group: Process) -> Peer | None:
        """A copy of a child as it stands, if it can make one."""
        ours, theirs = socket.socketpair()

        def ask() -> int:
            parent.send(Snapshot(), [theirs.fileno()])
            pid: int = parent.receive(int, limit=16)
            return pid

        with theirs:
            if pid := self.timed(ask):
                return Peer(Channel(ours, self.watch.wait), pid, group)
        ours.close()
        return None

    def prepare(self, tests: Iterable[tuple[str, ...]]) -> None:
        """Have the judge observe the reference and the mistakes of these tests' checks, unless it has already."""
        wanted = list(tests)
        while checks := next((one for one in wanted if self._is_untried(one)), None):
            if self._prepare(checks):
                self._prepared.add(checks)
            else:  # Such as a mistake that never ends. It is then run only for a student who needs it.
                self._unpreparable.add(checks)
                self.dismiss_judge()

    def _is_untried(self, checks: tuple[str, ...]) -> bool:
        return checks not in self._prepared and checks not in self._unpreparable

    def _prepare(self, checks: tuple[str, ...]) -> bool:
        channel = self._parent().channel

        def ask() -> Report:
            channel.send(Prepare(checks))
            report: Report = channel.receive(Report)
            return report

        report = self.timed(ask)
        return report is not None and report.failure is None

    def _parent(self) -> Process:
        if not self._parent_judge:
            self.server.workspaces["judge"].restore(self.given)
            self._parent_judge = self.server.fork("judge", self.watch)
        return self._parent_judge

    def judge(self) -> Peer | None:
        """This job's judge. None if it cannot be started."""
        for _ in range(2):
            if self._judge:
                break
            parent = self._parent()
            self._judge = self.fork(parent.channel, parent)
            self._as_forked = _traces(parent)
            if not self._judge:
                self.dismiss_judge()
        return self._judge

    def end_judge(self) -> None:
        """End this job's judge. If it left files or processes behind, its parent goes too."""
        judge, self._judge = self._judge, None
        if judge:
            judge.end()
            if _traces(judge.group) != self._as_forked:
                self.dismiss_judge()

    def dismiss_judge(self) -> None:
        """End the judge with its parent."""
        parent, judge = self._parent_judge, self._judge
        self._parent_judge, self._judge, self._prepared = None, None, set()
        if judge:
            judge.end()
        if parent:
            self.server.end(parent, self.watch)


def _traces(process: Process) -> object:
    return process.workspace.listing(folders=True), process.gate and process.gate.started
