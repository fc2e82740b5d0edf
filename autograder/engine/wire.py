"""The wire protocol between a runner and its processes: the messages, and the channel that carries them.

A message is MessagePack behind its length in four bytes, on a Unix socket. It is validated on arrival.
"""

import select
import signal
import socket
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from autograder.disk import MB
from autograder.engine.job import Policy, Seal, Text, Watch

FRAME_LIMIT = 256 * MB
Part = Literal["kernel", "judge"]  # The two kinds of child.
LOOK_SIGNAL = signal.SIGURG  # Asks a busy kernel for a `Sighting`. A process that does not expect it ignores it.


class Broken(Exception):
    """The other side has gone, or sent something that is not a valid message."""


class Start(Struct, tag=True):
    """To the fork server, first of all: its settings. The reply is `Started`."""

    policy: Policy
    base: str  # The runner's folder, with one inside it for each part.
    font_cache: str


class Started(Struct):
    """From the fork server: it is ready, or else why it cannot confine children."""

    problem: str = ""  # Why this machine has no sandbox.
    syscalls: dict[int, str] = {}  # The calls that the sandbox asks the runner about, by number.


class Preload(Struct, tag=True):
    """To the fork server: import these modules. The reply is whether it is still safe to fork."""

    modules: list[str]


class Fork(Struct, tag=True):
    """To the fork server, with the child's end of a socket: start a child, which says `Born` there."""

    part: Part


class Born(Struct):
    """From a new child, first of all, with its sandbox's listener."""

    pid: int
    problem: str = ""  # Why it could not be confined.


class Reap(Struct, tag=True):
    """To the fork server: end a child with its whole group. The reply comes when they are gone."""

    pid: int


class Seed(Struct, tag=True):
    """To any child: seed the random generators. There is no reply."""

    seed: int


class WatchLoops(Struct, tag=True):
    """To a kernel, with a datagram socket: send each `Sighting` there, and have forks do so too. There is no reply."""


class Sighting(Struct, frozen=True, kw_only=True):
    """From a kernel, after a `LOOK_SIGNAL`: the `while` loop that it is running. It is only a claim."""

    place: Text  # The file and the number of the line.
    line: Text
    unchanged: tuple[Text, ...] = ()  # The variables on that line which keep their values.
    receding: tuple[Text, ...] = ()  # And those that move away from their bounds.
    is_new: bool = False  # The last look did not find this run of the loop.
    is_endless: bool = False  # That is proved.
    is_adrift: bool = False  # It is seen to get no nearer to any of its exits.
    is_closed: bool = False  # It uses nothing but its own data, so it takes as long in one pass as in another.
    is_top_level: bool = False  # It is in no function, so later cells see how far it got.


class Execute(Struct, tag=True, omit_defaults=True):
    """To a kernel: run a cell. The reply is a `Report`."""

    number: int  # The cell's place in the notebook, from 1.
    source: str
    is_test: bool = False
    history: str | None = None  # What stands in the history for a source that is hidden.
    definitions_only: bool = False  # Run only its imports, definitions and constants.
    draws: bool = True  # Whether anyone will see its figures.
    freezes: bool = False  # Whether those may be left for the painter.
    seed: int | None = None
    builtins: tuple[str, ...] | None = None  # For a sealed test: see `Seal`.
    sets_given: tuple[str, ...] = ()  # See `Step`.
    watch: Watch | None = None


class Serve(Struct, tag=True, omit_defaults=True):
    """To a kernel, with a socket: answer the judge there until it hangs up. The reply is a `Report`."""

    before: Execute | None = None  # What the notebook itself runs of the test first.
    watched: tuple[str, ...] = ()  # See `Seal`.
    cells: int | None = None  # From the test's `Imprint`, if its checks come to the kernel after the last cell.


class TakeImprint(Struct, tag=True):
    """To a kernel: digest all that these names can reach. The reply is an `Imprint`."""

    names: frozenset[str]


class Imprint(Struct):
    """From a kernel: the state of some of its names."""

    digest: Text = ""  # Empty if that state cannot be read whole.
    reached: frozenset[str] = frozenset()  # The names on which they depend.
    cells: int = 0  # How many have run, apart from tests.


class Paint(Struct, tag=True):
    """To a kernel that runs no cells: draw a figure that another has frozen. The reply is `Painted`."""

    table: bytes


class Snapshot(Struct, tag=True):
    """To any child, with a socket: fork, and have the fork take its orders there. The reply is its pid, or 0."""


class Ping(Struct, tag=True):
    """To any child: reply True, to show that it is alive."""


class Prepare(Struct, tag=True):
    """To the judge: observe the reference and its variants for these checks, once for all submissions.

    The reply is `Prepared`.
    """

    checks: tuple[str, ...]


class Needs(Struct, frozen=True):
    """The names that a test's checks may ask of a notebook, with those of the earlier answers that it may try."""

    names: frozenset[str]
    values: frozenset[str]  # Those among them whose values are read, and not called.


class Prepared(Struct):
    """From the judge: whether the checks could be prepared, and their needs if an imprint can cover those."""

    has_worked: bool
    needs: Needs | None = None


class Introduce(Struct, tag=True):
    """To the judge: a notebook begins, with this code in its cells, by file name."""

    cells: dict[str, str]
    modules: dict[str, str] = {}  # The student's own Python files, by path.


class JudgeTest(Struct, tag=True):
    """To the judge, with the socket to a notebook: run a plain sealed test."""

    number: int
    source: str
    visible_lines: int
    seal: Seal
    seed: int
    watch: Watch | None = None


class JudgeChecks(Struct, tag=True):
    """To the judge, with the socket to a notebook: observe the public examples, or else give the verdict."""

    number: int
    checks: tuple[str, ...]
    examples_only: bool
    is_imprinted: bool = False  # The notebook is the kernel after its last cell, which other tests see too.


class AskCpuTime(Struct, tag=True):
    """From the judge, during a check: how much CPU time has the notebook used? The reply is a number of seconds."""


class Modules(Struct, tag=True):
    """To any child: reply with the names of the installed modules that it has imported."""


@cache
def decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    """The validating decoder for a type of message. Making one is slow, so each is kept."""
    return msgspec.msgpack.Decoder(kind)


class Channel:
    """One end of a socket that carries messages. Any trouble with the other end raises `Broken`.

    With `wait`, the socket never blocks: `wait(descriptor, event)` is called until it is ready, and may give up by
    raising.
    """

    def __init__(self, link: socket.socket, wait: Callable[[int, int], None] | None = None) -> None:
        self.link, self._wait = link, wait
        self.received = 0  # Bytes, in all messages so far.
        if wait:
            link.setblocking(False)

    def send(self, message: object, fds: Sequence[int] = ()) -> None:
        """Send one message, and any file descriptors with it."""
        body = msgspec.msgpack.encode(message)
        if len(body) > FRAME_LIMIT:
            raise MemoryError(f"a value of {len(body) // MB} MB is too large to pass between processes")
        frame = memoryview(len(body).to_bytes(4) + body)
        while frame:
            try:
                sent = socket.send_fds(self.link, [frame], fds) if fds else self.link.send(frame)
                frame = frame[sent:]
                fds = ()  # They went with the first piece.
            except OSError as error:
                self._wait_or_raise(error, select.POLLOUT)

    def _wait_or_raise(self, error: OSError, event: int) -> None:
        """Wait for the socket if the error only says that it was not ready. Otherwise raise `Broken`."""
        if not (self._wait and isinstance(error, BlockingIOError)):
            raise Broken(error) from None
        self._wait(self.link.fileno(), event)

    def receive(self, kind: Any, *, limit: int = FRAME_LIMIT, fds: list[int] | None = None) -> Any:
        """The next message, validated as `kind`. Descriptors that come with it are added to `fds`, or dropped."""
        if self._wait:
            self._wait(self.link.fileno(), select.POLLIN)
        size = int.from_bytes(self._read(4, fds))
        if size > limit:
            raise Broken(f"a message of {size} bytes")
        self.received += size
        try:
            return decoder(kind).decode(self._read(size, None))
        except (msgspec.MsgspecError, ValueError, RecursionError, OverflowError) as error:
            raise Broken(error) from None

    def _read(self, size: int, fds: list[int] | None) -> bytes:
        """Read exactly `size` bytes."""
        chunks = []
        while size:
            try:
                if fds is None:
                    chunk = self.link.recv(min(size, MB))
                else:
                    chunk, arrived, _, _ = socket.recv_fds(self.link, size, 1)
                    fds += arrived
            except OSError as error:
                self._wait_or_raise(error, select.POLLIN)
                continue
            if not chunk:
                raise Broken("the other side has gone")
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)
