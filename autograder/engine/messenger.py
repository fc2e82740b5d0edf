"""Puts requests to child processes and waits for their replies, never for longer than a cell may take."""

import os
import select
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from autograder.engine import usage
from autograder.engine.lookout import Lookout
from autograder.engine.server import ProcessGroup
from autograder.engine.watchdog import Stopped, Watchdog
from autograder.engine.wire import FRAME_LIMIT, LOOK_SIGNAL, Broken, Channel, Ping, Snapshot

T = TypeVar("T")
SHORT_REPLY_BYTES = 16  # Enough for a pid or a truth value.


@dataclass
class Peer:
    """A process that takes orders: one of the fork server's children, or a fork of one."""

    channel: Channel
    pid: int
    group: ProcessGroup

    @classmethod
    def leading(cls, group: ProcessGroup) -> "Peer":
        """The peer for a group's leader: the fork server's own child, as opposed to that child's forks."""
        return cls(group.channel, group.pid, group)

    def is_known_gone(self) -> bool:
        """Whether the watchdog has killed the process, or either end has closed its socket.

        It asks the process nothing, so it can miss one that is still dying: see `Messenger.still_answers`.
        """
        if self.group.killed_for or self.channel.link.fileno() < 0:
            return True
        poller = select.poll()
        poller.register(self.channel.link, select.POLLHUP)
        return bool(poller.poll(0))

    def end(self) -> None:
        """Hang up and kill this one process. The rest of its group lives on."""
        self.channel.link.close()
        self._signal(signal.SIGKILL)

    def ask_to_look(self) -> bool:
        """Ask the process which loop it is in. Returns False if it is waiting, since a signal could end its wait."""
        if usage.is_waiting(self.pid):
            return False
        self._signal(LOOK_SIGNAL)
        return True

    def _signal(self, number: int) -> None:
        with suppress(OSError, OverflowError):  # A notebook's word for its fork's pid may be false.
            if self.pid > 0 and os.getpgid(self.pid) == self.group.pid:
                os.kill(self.pid, number)


class Messenger:
    """Runs each exchange with children under the watchdog, and adds up the time that the exchanges took."""

    def __init__(self, watchdog: Watchdog) -> None:
        self.watchdog = watchdog
        self.seconds = 0.0

    def timed(
        self,
        exchange: Callable[[], T],
        *,
        interrupt: Sequence[ProcessGroup] = (),
        seconds: float | None = None,
        lookout: Lookout | None = None,
    ) -> T | None:
        """Call a function that sends and receives. Returns its result, or None if a child ended or was too slow.

        It has `seconds`, or else a cell's time. The groups in `interrupt` then get a signal and a moment to answer.
        A `lookout` may declare the time to be up early.
        """
        self.watchdog.start_timing(seconds, interrupt=interrupt, lookout=lookout)
        try:
            return exchange()
        except (Broken, Stopped):
            return None
        finally:
            self.seconds += self.watchdog.clock.seconds

    def ask(
        self, peer: Peer, order: object, reply_type: Any, *, fds: Sequence[int] = (), limit: int = FRAME_LIMIT
    ) -> Any:
        """Send one order. Returns the reply, or None if no valid one came within a cell's time."""

        def exchange() -> Any:
            peer.channel.send(order, fds)
            return peer.channel.receive(reply_type, limit=limit)

        return self.timed(exchange)

    def still_answers(self, peer: Peer) -> bool:
        """Whether a process is able to take an order. One that stays silent is ended.

        Only a reply proves it: a killed process keeps its socket open until it has had a core and freed its memory.
        """
        if peer.is_known_gone():
            return False
        if self.ask(peer, Ping(), bool, limit=SHORT_REPLY_BYTES):
            return True
        peer.end()
        return False

    def fork(self, parent: Peer) -> Peer | None:
        """Have a process copy itself as it stands. Returns the copy, or None if none was made."""
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self.ask(parent, Snapshot(), int, fds=[theirs.fileno()], limit=SHORT_REPLY_BYTES)
        if pid:
            return Peer(Channel(ours, self.watchdog.wait), pid, parent.group)
        ours.close()
        return None
