"""Calls in both directions between the judge and a notebook, which may nest."""

import sys
from contextlib import suppress
from types import CodeType, FunctionType, GeneratorType, MethodType
from typing import Any

from msgspec import Struct, field

from autograder.checks.generators import States
from autograder.engine.inside.denials import Denials
from autograder.engine.inside.failures import student_line, text_of
from autograder.engine.job import Text
from autograder.engine.sealed.shared import Shared
from autograder.engine.sealed.values import Decoder, Encoder
from autograder.engine.wire import Broken, Channel

ClassName = tuple[str, str]  # A module's name and a qualified name.
MOST_BASES = 30
ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_UNNAMED = {("builtins", kind.__name__): kind for kind in (FunctionType, MethodType, CodeType, GeneratorType)}


class Raised(Struct, array_like=True):
    lineage: list[tuple[Text, Text]]
    text: Text
    line: Text


class Message(Struct, tag=True, array_like=True):
    changes: list[tuple[int, list[Any]]] = field(default_factory=list)  # The new content of shared objects.
    values: list[Any] = field(default_factory=list)  # The arguments, or the result.
    generators: States | None = None  # If they have moved on since the last message.


class Request(Message):
    action: str = ""
    forget: list[int] = field(default_factory=list)


class Reply(Message):
    raised: Raised | None = None


class Lost(BaseException):
    """The other side ended or spoke nonsense. Not an Exception, so that a test does not take it for an answer."""


def lineage_of(kind: type, root: type = object) -> list[ClassName]:
    """The names of a class and of its bases below `root`, the nearest first."""
    return [(str(base.__module__), base.__qualname__) for base in kind.__mro__ if issubclass(base, root)][:MOST_BASES]


def imported_class(name: ClassName) -> type | None:
    """The class of this name, if this process has imported it. Nothing is imported or run to find out."""
    found = getattr(sys.modules.get(name[0]), "__dict__", {}).get(name[1], _UNNAMED.get(name))
    return found if type.__instancecheck__(type, found) else None


def _add_attributes(error: BaseException, attributes: list[Any]) -> None:
    """Give a rebuilt exception its public data. An assertion gets none, as a test's own report is one."""
    for name, value in () if isinstance(error, AssertionError) else attributes:
        if type(name) is str and not name.startswith("_") and not callable(value) and not hasattr(error, name):
            vars(error)[name] = value


class Side:
    """One end of the calls. What it has lent lasts from one connection to the next."""

    def __init__(self, denials: Denials) -> None:
        self.denials = denials
        self.lent: list[Any] = []  # What the other side holds handles to.
        self._numbers: dict[int, int] = {}  # By id.
        self._mirrors: dict[ClassName, type[BaseException]] = {}
        self.lost = True

    def connect(self, channel: Channel) -> None:
        self._channel, self.lost, self.shared = channel, False, Shared()
        self._forgotten: list[int] = []
        self._answering = 0

    def perform(self, action: str, arguments: list[Any]) -> Any:
        """Do what the other side asks."""
        raise NotImplementedError

    def encode_object(self, value: Any) -> list[Any]:
        """Encode something that is not plain data."""
        raise NotImplementedError

    def decode_object(self, data: list[Any]) -> Any:
        raise NotImplementedError

    def known_class(self, name: ClassName) -> type | None:
        """This side's class for the name that the other side gave."""
        return imported_class(name)

    def rebuild(self, raised: Raised) -> BaseException:
        """An exception that passes for the one which the other side raised."""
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
        """The known class of that lineage, or one made once to stand for it."""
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
        raise NotImplementedError

    def receive_generators(self, states: States) -> None:
        raise NotImplementedError

    def lend(self, value: Any) -> int:
        """The number by which the other side may refer to this object."""
        number = self._numbers.setdefault(id(value), len(self.lent))
        if number == len(self.lent):
            self.lent.append(value)
        return number

    def _send(self, message: Request | Reply, values: tuple[Any, ...]) -> None:
        shared, first_new = self.shared, self.shared.count
        try:
            encoder, changed = Encoder(self.encode_object, shared), shared.changed()
            message.changes = [(number, encoder.content(shared.objects[number])) for number in changed]
            message.values = [encoder.encode(value) for value in values]
            message.generators = self.generators_to_send()
            self._channel.send(message)
        except Exception:
            shared.roll_back(first_new)
            raise
        shared.agree(changed, first_new)

    def _unpack(self, message: Request | Reply) -> list[Any]:
        decoder, first_new = Decoder(self.decode_object, self.shared), self.shared.count
        for number, content in message.changes:
            decoder.refill(self.shared.objects[number], content)
        values = [decoder.decode(value) for value in message.values]
        self.shared.agree([number for number, _ in message.changes], first_new)
        if message.generators:
            self.receive_generators(message.generators)
        return values

    def ask(self, action: str, *arguments: Any) -> Any:
        if self.lost:
            raise Lost
        if not self._answering:
            self._forgotten += self.shared.prune()
        with suppress(Broken):  # Waiting for the reply finds that out.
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
