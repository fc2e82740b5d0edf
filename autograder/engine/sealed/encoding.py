"""Encodes and decodes the values that cross between the judge and a notebook, in a form that is safe to read.

An encoded value is a MessagePack scalar, or a list that starts with a tag: `[1, (2,)]` becomes `["list", [1, ["tuple",
[2], []]]]`. A mutable object is numbered when first met, so that sharing and cycles survive, and so that a later
message can tell what has changed in it.
"""

import datetime
import re
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy import random as numpy_random

from autograder.checks.generators import TWISTER_WORDS
from autograder.checks.plain_data import Opaque, is_sparse
from autograder.checks.tables import is_frame, is_table
from autograder.engine.sealed import library_values
from autograder.engine.sealed.shared_objects import SharedObjects

MOST_DEPTH = 100  # Anything nested deeper is not copied.
# The dtypes whose bytes are safe to read from anyone: numbers, text and times, but no objects or records.
DTYPE = re.compile(r"[<>|](?:[biufcSU][1-9]\d{0,6}|[Mm]8(?:\[\d{0,3}\w{1,2}\])?)")
GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
_PHILOX_WORDS = 4  # The size of a Philox generator's buffer.


class AttributeDict(dict[Any, Any]):
    """A copy of a dict whose keys are also attributes, such as scikit-learn's `Bunch` or SciPy's `OptimizeResult`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:  # NumPy would obey a key such as __array_interface__.
            raise AttributeError(name)
        if not callable(value := self[name]):
            return value
        # A function in it is bound by the same rule as a method of any other object of the student's.
        if not hasattr(type(value), "_as_method"):
            raise AttributeError(name)
        return value._as_method(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


# Subclasses come before their bases. A student's own subclass arrives as the nearest of these.
CONTAINERS: dict[str, Any] = {
    kind.__name__: kind for kind in (list, Counter, OrderedDict, AttributeDict, dict, set, deque)
}
FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}  # Of a `defaultdict`.


def _datetime(text: str, zone: str) -> datetime.datetime:
    moment = datetime.datetime.fromisoformat(text)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


class Record(NamedTuple):
    """How to copy the values of one immutable class."""

    kind: Any
    take_apart: Callable[[Any], Any]
    build: Callable[..., Any]


# By their tags. A subclass comes before its base.
RECORDS = {
    "complex": Record(complex, lambda value: (value.real, value.imag), complex),
    "frozenset": Record(frozenset, tuple, lambda *items: frozenset(items)),
    "range": Record(range, lambda value: (value.start, value.stop, value.step), range),
    "slice": Record(slice, lambda value: (value.start, value.stop, value.step), slice),
    "fraction": Record(Fraction, Fraction.as_integer_ratio, lambda above, below: Fraction(above, below)),
    "decimal": Record(Decimal, lambda value: (str(value),), Decimal),
    "datetime": Record(
        datetime.datetime, lambda value: (value.isoformat(), getattr(value.tzinfo, "key", "")), _datetime
    ),
    "time": Record(datetime.time, lambda value: (value.isoformat(),), datetime.time.fromisoformat),
    "dtype": Record(np.dtype, lambda value: (value.str,), np.dtype),
    "opaque": Record(Opaque, lambda _: (), Opaque),
    "date": Record(datetime.date, lambda value: (value.isoformat(),), datetime.date.fromisoformat),
    "timedelta": Record(datetime.timedelta, lambda v: (v.days, v.seconds, v.microseconds), datetime.timedelta),
    "path": Record(PurePath, lambda value: (str(value),), Path),
    "keys": Record(KeysView, tuple, lambda *keys: dict.fromkeys(keys).keys()),
    "items": Record(ItemsView, tuple, lambda *items: dict(items).items()),
    "values": Record(ValuesView, tuple, lambda *values: dict(enumerate(values)).values()),
}


class Encoder:
    """Turns values into data that MessagePack can send."""

    def __init__(self, opaque: Callable[[Any], list[Any]], shared: SharedObjects) -> None:
        """Make an encoder. `opaque` encodes what is not plain data, and `shared` holds the objects that crossed."""
        self._opaque = opaque
        self._shared = shared

    def encode(self, value: Any, depth: int = 0) -> Any:
        """Encode a value. A mutable object that has crossed before is sent as its number alone."""
        kind = type(value)
        if value is None or kind in (bool, float, bytes) or (kind is str and value.isascii()):
            return value
        if kind is int and -(2**63) <= value < 2**63:
            return value
        if id(value) in self._shared.numbers:
            return ["same", self._shared.numbers[id(value)]]
        if depth > MOST_DEPTH:
            return self._opaque(value)
        if tag := _mutable_tag(value):
            self._shared.put(self._shared.reserve(), value)
            factory = value.default_factory if kind is defaultdict else None
            default = [name for name, known in FACTORIES.items() if factory is known] if factory else []
            return [tag, self.content(value, depth), *default]
        return self._immutable(value, depth) or self._opaque(value)

    def _immutable(self, value: Any, depth: int) -> list[Any] | None:
        """Encode an immutable value that needs a tag. Returns None if it is not plain data."""
        kind = type(value)
        if issubclass(kind, np.generic) and DTYPE.fullmatch(np.asarray(value).dtype.str):
            return ["scalar", self.content(np.asarray(value), depth)]
        if issubclass(kind, str):
            return ["str", str.encode(value, "utf-8", "surrogatepass")]
        if issubclass(kind, int):
            return ["int", hex(value)]
        if issubclass(kind, float):
            return ["float", float.__float__(value)]
        if issubclass(kind, bytes | bytearray):
            return ["bytes", bytes(value)]
        if issubclass(kind, tuple):
            return ["tuple", self._all(value, depth), self._all(getattr(kind, "_fields", ()), depth)]
        if recipe := library_values.take_apart(value):
            tag, parts = recipe
            return [tag, self._all(parts, depth)]
        for tag, record in RECORDS.items():
            if issubclass(kind, record.kind):
                return [tag, self._all(record.take_apart(value), depth)]
        return None

    def _all(self, values: Any, depth: int) -> list[Any]:
        return [self.encode(value, depth + 1) for value in values]

    def content(self, value: Any, depth: int = 0) -> list[Any]:
        """Encode what a mutable object holds at present."""
        match _mutable_tag(value):
            case "array":
                array = np.asarray(value)
                data = self._all(array.flat, depth) if array.dtype == object else array.tobytes()
                return [array.dtype.str, list(array.shape), data, bool(array.flags.writeable)]
            case "generator":
                return self._all([value.bit_generator.state], depth)
            case "series" | "frame":
                return self._all(library_values.table_parts(value), depth)
        if isinstance(value, dict):  # Keys and values by turns.
            return self._all((part for pair in value.items() for part in pair), depth)
        return self._all(value, depth)


def _mutable_tag(value: Any) -> str:
    """The tag of a mutable object that is copied and kept in step, or "" for any other value."""
    kind = type(value)
    if kind is np.ndarray:  # A subclass, such as a masked array, is more than its numbers.
        return "array" if value.dtype == object or DTYPE.fullmatch(value.dtype.str) else ""
    if kind is not dict and issubclass(kind, dict):
        if is_sparse(kind):
            return ""
        if hasattr(kind, "__getattr__") and not issubclass(kind, Counter | OrderedDict):
            return AttributeDict.__name__
    for tag, container in CONTAINERS.items():
        if issubclass(kind, container):
            return tag
    if kind is numpy_random.Generator:
        return "generator"
    if is_table(value):
        return "frame" if is_frame(value) else "series"
    return ""


class Decoder:
    """Rebuilds the values that an `Encoder` made, from data that may be hostile.

    Malformed data raises some Exception, which the caller takes as the end of the connection.
    """

    def __init__(self, opaque: Callable[[list[Any]], Any], shared: SharedObjects) -> None:
        self._opaque = opaque
        self._shared = shared

    def decode(self, data: Any, depth: int = 0) -> Any:
        """Rebuild a value. Data with a tag that is not known here goes to the function `opaque`."""
        if data is None or type(data) in (bool, int, float, str, bytes):
            return data
        if depth > MOST_DEPTH + 2:
            raise ValueError("nested too deeply")
        match data:
            case ["same", int(number)]:
                return self._shared.objects[number]
            case [str(tag), list(content), *default] if tag in CONTAINERS:
                container = defaultdict(FACTORIES[default[0]]) if default else CONTAINERS[tag]()
                self._shared.put(self._shared.reserve(), container)
                self.refill(container, content, depth)
                return container
            case ["array" | "generator" | "series" | "frame" as tag, list(content)]:
                return self._shared.put(self._shared.reserve(), self._build(tag, content, depth))
            case ["scalar", list(content)]:
                return self._build("array", content, depth)[()]
            case ["str", bytes(text)]:
                return text.decode("utf-8", "surrogatepass")
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["float", float(value)] | ["bytes", bytes(value)]:
                return value
            case ["tuple", list(items), list(fields)]:
                named: Any = namedtuple
                make = named("Record", fields[:100], rename=True)._make if fields else tuple
                return make(self._all(items, depth))
            case [str(tag), list(parts)] if tag in library_values.BUILDERS:
                return library_values.BUILDERS[tag](*self._all(parts, depth))
            case [str(tag), list(parts)] if tag in RECORDS:
                return RECORDS[tag].build(*self._all(parts, depth))
        return self._opaque(data)

    def _all(self, items: list[Any], depth: int) -> list[Any]:
        return [self.decode(item, depth + 1) for item in items]

    def _build(self, tag: str, content: list[Any], depth: int) -> Any:
        """Build an array, a random generator, a series or a frame from its encoded content."""
        if tag == "array":
            dtype, shape, data, writeable = content
            if dtype == "|O":
                array = np.fromiter(self._all(data, depth), object).reshape(shape)
            elif DTYPE.fullmatch(dtype):
                array = np.frombuffer(data, dtype).reshape(shape).copy()
            else:
                raise ValueError("not a plain array")
            array.flags.writeable = bool(writeable)
            return array
        parts = self._all(content, depth)
        if tag == "generator":
            return _generator(parts[0])
        index, labels, arrays = parts
        return library_values.build_table(index, labels, arrays, as_frame=tag == "frame")

    def refill(self, target: Any, content: list[Any], depth: int = 0) -> None:
        """Change a mutable object in place, so that it holds this encoded content."""
        tag = _mutable_tag(target)
        if tag in CONTAINERS:
            items = self._all(content, depth)
            target.clear()
            if isinstance(target, dict):
                for key, value in zip(items[::2], items[1::2], strict=True):
                    target[key] = value
            elif isinstance(target, set):
                target.update(items)
            else:
                target.extend(items)
            return
        new = self._build(tag, content, depth)
        if tag == "array":
            if new.shape != target.shape and new.size == target.size:
                target.shape = new.shape
            target[...] = new
        elif tag == "generator":
            target.bit_generator.state = new.bit_generator.state
        else:
            target.__init__(new)  # pandas has no public way to give a table other rows and columns in place.


def _generator(state: dict[str, Any]) -> numpy_random.Generator:
    """Build a random generator in this state, after checking the positions in it, which NumPy takes on trust."""
    name = GENERATORS[GENERATORS.index(state["bit_generator"])]  # Raises an exception for any other name.
    position = state["state"].get("pos", 0)
    buffer_position = state.get("buffer_pos", 0)
    if not 0 <= position <= TWISTER_WORDS or not 0 <= buffer_position <= _PHILOX_WORDS:
        raise ValueError("NumPy would read past the generator's state")
    bits = getattr(numpy_random, name)(0)
    bits.state = state
    return numpy_random.Generator(bits)
