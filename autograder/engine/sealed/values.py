"""Values as they cross between the judge and a notebook: plain data, which is safe to read from anyone.

Each is a MessagePack scalar or a list that starts with a tag. A mutable object is numbered when first met, so that
sharing and cycles survive, and so that a later message can tell what has changed in it.
"""

import datetime
import re
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy import random as numpy_random

from autograder.checks.data import Opaque
from autograder.checks.tables import is_frame, is_table
from autograder.engine.sealed import libraries
from autograder.engine.sealed.shared import Shared

MOST_DEPTH = 100
DTYPE = re.compile(r"[<>|](?:[biufcSU][1-9]\d{0,6}|[Mm]8(?:\[\d{0,3}\w{1,2}\])?)")
GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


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


RECORDS: dict[str, tuple[Any, Callable[[Any], Any], Callable[..., Any]]] = {
    "complex": (complex, lambda value: (value.real, value.imag), complex),
    "frozenset": (frozenset, tuple, lambda *items: frozenset(items)),
    "range": (range, lambda value: (value.start, value.stop, value.step), range),
    "slice": (slice, lambda value: (value.start, value.stop, value.step), slice),
    "fraction": (Fraction, Fraction.as_integer_ratio, lambda above, below: Fraction(above, below)),
    "decimal": (Decimal, lambda value: (str(value),), Decimal),
    "datetime": (datetime.datetime, lambda value: (value.isoformat(), getattr(value.tzinfo, "key", "")), _datetime),
    "time": (datetime.time, lambda value: (value.isoformat(),), datetime.time.fromisoformat),
    "dtype": (np.dtype, lambda value: (value.str,), np.dtype),
    "opaque": (Opaque, lambda _: (), Opaque),
    "date": (datetime.date, lambda value: (value.isoformat(),), datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, lambda v: (v.days, v.seconds, v.microseconds), datetime.timedelta),
    "path": (PurePath, lambda value: (str(value),), Path),
    "keys": (KeysView, tuple, lambda *keys: dict.fromkeys(keys).keys()),
    "items": (ItemsView, tuple, lambda *items: dict(items).items()),
    "values": (ValuesView, tuple, lambda *values: dict(enumerate(values)).values()),
}


class Encoder:
    def __init__(self, opaque: Callable[[Any], list[Any]], shared: Shared) -> None:
        """`opaque` encodes what is not plain data."""
        self._opaque, self._shared = opaque, shared

    def encode(self, value: Any, depth: int = 0) -> Any:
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
            default = [name for name, one in FACTORIES.items() if factory is one] if factory else []
            return [tag, self.content(value, depth), *default]
        return self._immutable(value, depth) or self._opaque(value)

    def _immutable(self, value: Any, depth: int) -> list[Any] | None:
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
        if found := libraries.take_apart(value):
            return [found[0], self._all(found[1], depth)]
        for tag, (record, parts, _) in RECORDS.items():
            if issubclass(kind, record):
                return [tag, self._all(parts(value), depth)]
        return None

    def _all(self, values: Any, depth: int) -> list[Any]:
        return [self.encode(value, depth + 1) for value in values]

    def content(self, value: Any, depth: int = 0) -> list[Any]:
        """What a mutable object holds now."""
        match _mutable_tag(value):
            case "array":
                array = np.asarray(value)
                data = self._all(array.flat, depth) if array.dtype == object else array.tobytes()
                return [array.dtype.str, list(array.shape), data, bool(array.flags.writeable)]
            case "generator":
                return self._all([value.bit_generator.state], depth)
            case "series" | "frame":
                return self._all(libraries.table_parts(value), depth)
        return self._all((part for pair in value.items() for part in pair) if isinstance(value, dict) else value, depth)


def _mutable_tag(value: Any) -> str:
    kind = type(value)
    if kind is np.ndarray:  # A subclass, such as a masked array, is more than its numbers.
        return "array" if value.dtype == object or DTYPE.fullmatch(value.dtype.str) else ""
    if issubclass(kind, dict) and hasattr(kind, "__getattr__") and not issubclass(kind, Counter | OrderedDict):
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
    """Malformed input raises some Exception, which the caller takes as the end of the conversation."""

    def __init__(self, opaque: Callable[[list[Any]], Any], shared: Shared) -> None:
        self._opaque, self._shared = opaque, shared

    def decode(self, data: Any, depth: int = 0) -> Any:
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
            case [str(tag), list(parts)] if tag in libraries.BUILDERS:
                return libraries.BUILDERS[tag](*self._all(parts, depth))
            case [str(tag), list(parts)] if tag in RECORDS:
                return RECORDS[tag][2](*self._all(parts, depth))
        return self._opaque(data)

    def _all(self, items: list[Any], depth: int) -> list[Any]:
        return [self.decode(item, depth + 1) for item in items]

    def _build(self, tag: str, content: list[Any], depth: int) -> Any:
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
            bits = getattr(numpy_random, GENERATORS[GENERATORS.index(parts[0]["bit_generator"])])(0)
            if not 0 <= parts[0]["state"].get("pos", 0) <= 624 or not 0 <= parts[0].get("buffer_pos", 0) <= 4:
                raise ValueError("NumPy would read past the generator's state")
            bits.state = parts[0]
            return numpy_random.Generator(bits)
        index, labels, arrays = parts
        return libraries.build_table(index, labels, arrays, as_frame=tag == "frame")

    def refill(self, target: Any, content: list[Any], depth: int = 0) -> None:
        """Make a mutable object hold this content."""
        tag = _mutable_tag(target)
        if tag in CONTAINERS:
            items = self._all(content, depth)
            target.clear()
            if isinstance(target, dict):
                for key, value in zip(items[::2], items[1::2], strict=True):
                    target[key] = value
            else:
                (target.update if isinstance(target, set) else target.extend)(items)
            return
        new = self._build(tag, content, depth)
        if tag == "array":
            if new.shape != target.shape and new.size == target.size:
                target.shape = new.shape
            target[...] = new
        elif tag == "generator":
            target.bit_generator.state = new.bit_generator.state
        else:
            target.__init__(new)
