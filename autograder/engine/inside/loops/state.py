"""Takes down all that some code can reach, so that two moments can be compared. It never runs a student's code."""

import ctypes
import hashlib
import io
import struct
import sys
from collections import Counter, defaultdict, deque, namedtuple
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import chain
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any

import numpy as np

from autograder.engine.inside.loops.pure import is_notebooks, is_pure, is_pure_attribute, is_special
from autograder.engine.inside.recorder import RecordedStream
from autograder.engine.sealed.stand_ins import StandIn

UNSET = object()  # The value of a name that has none.
BYTES_AN_EFFORT = 1000
_PRINT = print
_IMMUTABLE_TYPE = 1 << 8  # Among the `__flags__` of a class. Only one that is written in C has it.
_PLAIN_KINDS = "biufcSU"  # Of NumPy's types: numbers and text.
_FIELD = type(vars(namedtuple("Pair", "first second"))["first"])  # How a named tuple reads a field.
# The methods through which an object gets to see the other side of `+=` and its like.
_REFLECTED = frozenset(("__radd__", "__rsub__", "__rmul__", "__rtruediv__", "__array_ufunc__"))


def _pairs(mapping: Any) -> Iterable[Any]:
    return chain.from_iterable(dict.items(mapping))


# What each built-in class holds, which is also what the objects of a student's subclass hold besides their attributes.
_CONTENTS: dict[type, Callable[[Any], Iterable[Any]]] = {
    object: lambda _: (),
    list: list.__iter__,
    tuple: tuple.__iter__,
    set: set.__iter__,
    frozenset: frozenset.__iter__,
    dict: _pairs,
    Counter: _pairs,
    defaultdict: lambda mapping: chain([vars(defaultdict)["default_factory"].__get__(mapping)], _pairs(mapping)),
    deque: lambda queue: chain([vars(deque)["maxlen"].__get__(queue)], deque.__iter__(queue)),
}
# The parts of objects that only wrap others.
_PARTS: dict[type, tuple[str, ...]] = {
    range: ("start", "stop", "step"),
    slice: ("start", "stop", "step"),
    MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
}


class Unknown(Exception):
    """Something may have state that cannot be taken down, or there is too much of it."""


def scalar_key(value: Any) -> tuple[Any, Any] | None:
    """A key that is equal only for numbers or texts that nothing but `is` can tell apart. None for any other value."""
    kind = type(value)
    if kind is int or kind is str or kind is bool or kind is bytes or kind is NoneType:
        return kind, value
    if kind is float or kind is complex:  # As bits, since 0.0 equals -0.0, and nan nothing.
        return kind, struct.pack("dd", value.real, value.imag)
    if issubclass(kind, np.generic) and is_pure(kind) and value.dtype.kind in _PLAIN_KINDS:
        return kind, value.tobytes()
    return None


class LoopState:
    """All that some objects lead to, for code that uses only these attributes of modules. May raise `Unknown`.

    Two states with equal `notes` behave alike, provided that the earlier one is still held. The notes give each object
    a number, so they also say which objects are one and the same.
    """

    def __init__(self, roots: Iterable[object], attributes: Collection[str], folder: str, most_effort: int) -> None:
        self.effort = 0
        self.calls_the_judge = False  # It holds a function of a sealed test's, of whose own state nothing is known.
        self.has_reflected_operators = False
        self._attributes, self._folder, self._most_effort = sorted(attributes), folder, most_effort
        self._notes: list[Hashable] = []
        self._numbers: dict[int, int] = {}  # By id.
        self._objects: list[Any] = []  # By number. Holding them keeps any other object from getting one of their ids.
        self._refer_to(roots)
        for thing in self._objects:  # The list grows meanwhile.
            self._take_down(thing)
        self.notes = tuple(self._notes)

    def number_of(self, thing: object) -> int | None:
        """An object's number, or None if it is no part of this state."""
        return self._numbers.get(id(thing))

    def _spend(self, effort: int) -> None:
        self.effort += effort
        if self.effort > self._most_effort:
            raise Unknown

    def _refer_to(self, things: Iterable[object]) -> None:
        """Note the numbers of some objects. Those that are new will be taken down in their turn."""
        numbers = []
        for thing in things:
            self._spend(1)
            number = self._numbers.setdefault(id(thing), len(self._objects))
            if number == len(self._objects):
                self._objects.append(thing)
            numbers.append(number)
        self._notes.append(tuple(numbers))

    def _take_down(self, thing: Any) -> None:
        kind = type(thing)
        if key := scalar_key(thing):
            self._spend(sys.getsizeof(thing) // BYTES_AN_EFFORT)
            self._notes.append(key)
            return
        if type(kind) is not type and not issubclass(kind, np.dtype):  # A metaclass can do anything.
            raise Unknown
        self._notes.append(id(kind))
        if thing is _PRINT and type(sys.stdout) not in (RecordedStream, io.StringIO):
            raise Unknown
        if thing is UNSET or is_pure(thing) or kind in (CodeType, _FIELD):
            self._notes.append(id(thing))
        elif kind in _PARTS:
            self._refer_to(getattr(thing, part) for part in _PARTS[kind])
        elif issubclass(kind, np.dtype) and thing.kind in _PLAIN_KINDS:
            self._notes.append(thing.str)
        elif kind is np.ndarray:
            self._take_array(thing)
        elif kind is FunctionType and is_notebooks(thing.__code__, self._folder):
            self._notes.append(id(thing.__globals__))  # Those that it uses are among the roots once it is called.
            self._refer_to((thing.__code__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__, vars(thing)))
        elif kind is BuiltinFunctionType and type(thing.__self__) not in (ModuleType, NoneType):
            self._take_method(thing)
        elif kind is CellType:
            self._notes.append(id(thing))  # A running function may have the same cell.
            self._refer_to([_content_of(thing)])
        elif kind is ModuleType and (thing is np or "__getattr__" not in vars(thing)):
            self._notes.append(id(thing))
            self._refer_to(vars(thing).get(name, UNSET) for name in self._attributes)
        elif kind is type:
            self._take_class(thing)
        elif issubclass(kind, StandIn) and callable(thing):
            self.calls_the_judge = True
            self._notes.append(id(thing))
        else:
            self._take_instance(thing)

    def _take_method(self, method: Any) -> None:
        """Take down a built-in method that is bound to an object, such as `items.append`."""
        if not is_pure_attribute(method.__name__):
            raise Unknown
        self._notes.append(method.__qualname__)
        self._refer_to([method.__self__])

    def _take_array(self, array: Any) -> None:
        """Take down an array. A view is only a place in another array, which is taken down whole."""
        if array.dtype.kind not in _PLAIN_KINDS:
            raise Unknown
        self._notes.append((array.dtype.str, array.shape, array.strides, array.flags.writeable))
        if type(array.base) is np.ndarray:
            self._notes.append(array.ctypes.data - array.base.ctypes.data)
            self._refer_to([array.base])
        elif array.flags.owndata or type(array.base) is bytes:  # Any other memory may be shared with another process.
            self._spend(array.nbytes // BYTES_AN_EFFORT)
            self._notes.append(hashlib.sha256(array.tobytes("A")).digest())
        else:
            raise Unknown

    def _take_class(self, kind: type) -> None:
        """Take down a class. One that is written in C is unknown, by its flag or else by the kinds of its methods."""
        if kind.__flags__ & _IMMUTABLE_TYPE or "__del__" in vars(kind):
            raise Unknown
        self._notes.append(id(kind))
        self._refer_to(kind.__bases__)
        for name, member in vars(kind).items():
            self.has_reflected_operators |= name in _REFLECTED
            is_storage = type(member) is MemberDescriptorType and "__slots__" in vars(kind)
            is_storage |= type(member) is GetSetDescriptorType and name in ("__dict__", "__weakref__")
            is_mere_label = is_special(name) and not (callable(member) or hasattr(type(member), "__get__"))
            if not (is_storage or is_mere_label):
                self._refer_to((name, member))

    def _take_instance(self, thing: Any) -> None:
        """Take down a built-in container, or an object of a class that is written in Python."""
        kind = type(thing)
        built_in = next(base for base in kind.__mro__ if is_pure(base))
        if built_in not in _CONTENTS:
            raise Unknown
        self._refer_to(chain([kind], _CONTENTS[built_in](thing)))
        if built_in in (set, frozenset):
            self._notes.append(layout_of_set(thing))
        for base in kind.__mro__:
            if not is_pure(base) or base is Counter:
                stores = (member for name, member in vars(base).items() if _stores(name, member))
                self._refer_to(_stored_in(thing, member) for member in stores)


def layout_of_set(items: object) -> bytes:
    """A set's own fields in memory. They say where `pop` will look next, and when the order of its items may change."""
    return ctypes.string_at(id(items), set.__basicsize__)[object.__basicsize__ :]


def _stores(name: str, member: object) -> bool:
    """Whether a member of a class gives an instance's attributes: all of them, or one slot."""
    return type(member) is MemberDescriptorType or (type(member) is GetSetDescriptorType and name == "__dict__")


def _stored_in(thing: object, member: Any) -> object:
    try:
        return member.__get__(thing)
    except AttributeError:
        return UNSET


def _content_of(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return UNSET
