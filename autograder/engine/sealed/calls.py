"""Requests and replies between the judge and a notebook. They go in both directions, and may nest.

For example, a test calls the student's `minimise(f)`, which calls the test's `f` many times before it returns.
"""

import sys
from contextlib import suppress
from types import CodeType, FunctionType, GeneratorType, MethodType
from typing import Any

from msgspec import Struct, field

from autograder.checks.generators import States
from autograder.engine.inside.denials import Denials
from autograder.engine.inside.failures import student_line, text_of
from autograder.engine.job import Text
from autograder.engine.sealed.encoding import Decoder, Encoder
from autograder.engine.sealed.shared_objects import SharedObjects
from autograder.engine.wire import Broken, Channel

ClassName = tuple[str, str]  # A module's name and a qualified name.
MOST_BASES = 30  # How much of a class's lineage is sent or believed.
ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
# Classes that claim to be in `builtins`, but have no name there.
_UNNAMED = {("builtins", kind.__name__): kind for kind in (FunctionType, MethodType, CodeType, GeneratorType)}


class Raised(Struct, array_like=True):
    """An exception, as plain data."""

    lineage: list[tuple[Text, Text]]  # Of its class.
    text: Text
    line: Text  # The student's own, where it came from.


class Message(Struct, tag=True, array_like=True):
    """What requests and replies both carry: values, and the news that keeps the two sides in step."""

    changes: list[tuple[int, list[Any]]] = field(default_factory=list)  # The new content of shared objects.
    values: list[Any] = field(default_factory=list)  # The arguments, or the result.
    generators: States | None = None  # Sent if they have moved on since the last message.


class Request(Message):
    """Asks the other side to do `action` with the values."""

    action: str = ""
    forget: list[int] = field(default_factory=list)  # The shared objects that the sender has stopped keeping in step.


class Reply(Message):
    """The answer to a request. Its values are the one result or, if it raised, the exception's attributes."""

    raised: Raised | None = None


class Lost(BaseException):
    """The other side has ended, or has sent nonsense.

    It is not an `Exception`, so that a test does not catch it and take it for the student's own error.
    """


def lineage_of(kind: type, root: type = object) -> list[ClassName]:
    """The names of a class and of its bases below `root`, the nearest first."""
    return [(str(base.__module__), base.__qualname__) for base in kind.__mro__ if issubclass(base, root)][:MOST_BASES]


def imported_class(name: ClassName) -> type | None:
    """The class of this name, if this process has imported it. Nothing is imported or run to find out."""
    module, title = name
    candidate = getattr(sys.modules.get(module), "__dict__", {}).get(title, _UNNAMED.get(name))
    return candidate if type.__instancecheck__(type, candidate) else None  # No `__class__` can steer this test.


def _add_attributes(error: BaseException, attributes: list[Any]) -> None:
    """Give a rebuilt exception its public data. An assertion gets none, so it can't pass for a test's own report."""
    if isinstance(error, AssertionError):
        return
    for name, value in attributes:
        is_public = type(name) is str and not name.startswith("_")
        if is_public and not callable(value) and not hasattr(error, name):
            vars(error)[name] = value


class Side:
    """One end of the connection: the base class of `JudgeSide` and `NotebookSide`.

    The objects that it has lent stay lent from one connection to the next.
    """

    def __init__(self, denials: Denials) -> None:
        self.denials = denials
        self.lent: list[Any] = []  # The objects that the other side refers to, each by its position here.
        self._numbers: dict[int, int] = {}  # The position in `lent` of each object, by its id.
        self._mirrors: dict[ClassName, type[BaseException]] = {}  # For the classes that this side lacks.
        self.lost = True  # There is no connection, or it has broken.

    def connect(self, channel: Channel) -> None:
        """Start to talk over a new channel, with no objects shared yet."""
        self._channel = channel
        self.lost = False
        self.shared = SharedObjects()
        self._forgotten: list[int] = []  # For the `forget` of the next request.
        self._answering = 0  # How many of the other side's requests are under way.

    def perform(self, action: str, arguments: list[Any]) -> Any:
        """Do what the other side asks."""
        raise NotImplementedError

    def encode_object(self, value: Any) -> list[Any]:
        """Encode something that is not plain data."""
        raise NotImplementedError

    def decode_object(self, data: list[Any]) -> Any:
        """Decode what the other side's `encode_object` made."""
        raise NotImplementedError

    def known_class(self, name: ClassName) -> type | None:
        """This side's class for a name that the other side gave, or None if it has none to use."""
        return imported_class(name)

    def rebuild(self, raised: Raised) -> BaseException:
        """Make an exception that passes for the one which the other side raised."""
        kind = self.exception_class(raised.lineage)
        if issubclass(kind, StopIteration | StopAsyncIteration):  # It would end a test's loop as if all were well.
            kind = RuntimeError
        try:
            error = kind.__new__(kind)
        except TypeError:
            error = RuntimeError()
        error.args = (raised.text,)
        return error

    def exception_class(self, lineage: list[ClassName]) -> type[BaseException]:
        """This side's class for an exception of this lineage. If it knows none, one is made, once, to stand for it."""
        kind: type[BaseException] = Exception
        for name in reversed(lineage[:MOST_BASES]):
            known = self.known_class(name)
            if known and issubclass(known, BaseException):
                kind = known
            else:
                kind = self._mirrors.setdefault(name, type(name[1], (kind,), {"__module__": name[0]}))
        return kind

    def attributes_to_send(self, error: BaseException) -> tuple[tuple[str, Any], ...]:
        """The attributes of an exception that the other side may have."""
        return ()

    def generators_to_send(self) -> States | None:
        """The state of the random generators, if the other side needs to hear of it. Otherwise None."""
        raise NotImplementedError

    def receive_generators(self, states: States) -> None:
        """Take the news that the other side's random generators have moved on to this state."""
        raise NotImplementedError

    def lend(self, value: Any) -> int:
        """Keep an object for the other side to refer to, and return its number."""
        number = self._numbers.setdefault(id(value), len(self.lent))
        if number == len(self.lent):
            self.lent.append(value)
        return number

    def _send(self, message: Request | Reply, values: tuple[Any, ...]) -> None:
        """Send a message with these values, and with the content of each shared object that has changed."""
        shared = self.shared
        first_new = shared.count
        try:
            encoder = Encoder(self.encode_object, shared)
            changed = shared.changed()
            message.changes = [(number, encoder.content(shared.objects[number])) for number in changed]
            message.values = [encoder.encode(value) for value in values]
            message.generators = self.generators_to_send()
            self._channel.send(message)
        except Exception:
            shared.roll_back(first_new)
            raise
        shared.agree(changed, first_new)

    def _unpack(self, message: Request | Reply) -> list[Any]:
        """Apply a message's news of shared objects and of generators, and return its values."""
        decoder = Decoder(self.decode_object, self.shared)
        first_new = self.shared.count
        for number, content in message.changes:
            decoder.refill(self.shared.objects[number], content)
        values = [decoder.decode(value) for value in message.values]
        self.shared.agree([number for number, _ in message.changes], first_new)
        if message.generators:
            self.receive_generators(message.generators)
        return values

    def ask(self, action: str, *arguments: Any) -> Any:
        """Have the other side do something, and return its result or raise its exception.

        Requests that it makes meanwhile are answered. Raises `Lost` if it ends, or sends nonsense.
        """
        if self.lost:
            raise Lost
        if not self._answering:
            self._forgotten += self.shared.prune()
        with suppress(Broken):  # A broken channel shows again below, in the wait for the reply.
            self._send(Request(action=action, forget=self._forgotten), arguments)
        self._forgotten = []
        try:
            while isinstance(reply := self._channel.receive(Request | Reply), Request):
                self.answer(reply)
            values = self._unpack(reply)
            if not reply.raised:
                return values[0]
            error = self.rebuild(reply.raised)
            _add_attributes(error, values)
        except BaseException as problem:  # An interrupt too: it leaves the two sides out of step.
            self.lost = True
            self.denials.notice(problem)
            raise Lost from problem
        raise error

    def answer(self, request: Request) -> None:
        """Do what a request asks, and send back the result or the exception."""
        self.shared.forget(request.forget)
        arguments = self._unpack(request)
        self._answering += 1
        try:
            self._send(Reply(), (self.perform(request.action, arguments),))
        except (Lost, Broken):
            raise
        except BaseException as error:
            self.denials.notice(error)
            raised = Raised(lineage_of(type(error), BaseException), text_of(error), student_line(error))
            try:
                self._send(Reply(raised=raised), self.attributes_to_send(error))
            except Exception as problem:  # Its attributes, or what it left in the arguments, cannot be sent.
                self.denials.notice(problem)
                self.shared.forget(list(self.shared.objects))
                self._send(Reply(raised=raised), ())
        finally:
            self._answering -= 1
