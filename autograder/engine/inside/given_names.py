"""Notices when a name that a given cell set no longer holds what that cell made."""

import marshal
import zlib
from collections.abc import Iterable
from types import FunctionType
from typing import Any

import msgspec

from autograder.engine.sealed.encoding import Encoder
from autograder.engine.sealed.shared_objects import SharedObjects


class GivenNames:
    """Fingerprints of what the instructor's given cells put in a notebook's names."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._fingerprints: dict[str, int | None] = {}

    def remember(self, names: Iterable[str]) -> None:
        """Take these names' present values as the given ones."""
        self._fingerprints |= {name: self._fingerprint(name) for name in names}

    def changed(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those of these names whose values differ from the remembered ones."""
        return tuple(name for name in names if self._fingerprint(name) != self._fingerprints.get(name))

    def _fingerprint(self, name: str) -> int | None:
        """A checksum of a name's value, or None if the name is not set.

        It is equal for equal data and for equal code, so that running a copy of a given cell changes nothing.
        """
        if name not in self._names:
            return None
        try:
            return zlib.crc32(
                msgspec.msgpack.encode(Encoder(self._describe, SharedObjects()).encode(self._names[name]))
            )
        except Exception:
            return id(self._names[name])

    def _describe(self, value: Any) -> list[Any]:
        """Plain data to stand for an object that is not: the notebook's own code by content, all else by identity."""
        if isinstance(value, FunctionType) and value.__globals__ is self._names:
            constants = [item for item in value.__code__.co_consts if not hasattr(item, "co_code")]
            return [value.__code__.co_code, value.__code__.co_names, marshal.dumps(constants, 2)]
        if isinstance(value, staticmethod | classmethod):
            return self._describe(value.__func__)
        if isinstance(value, type) and value.__module__ == "__main__":
            return self._methods(value)
        if type(value).__module__ == "__main__":
            return [id(value), self._methods(value), self._methods(type(value))]
        return [id(value)]

    def _methods(self, owner: Any) -> list[Any]:
        """The name and description of each function among an object's or a class's own attributes."""
        kinds = (FunctionType, staticmethod, classmethod)
        members = getattr(owner, "__dict__", {}).items()
        return [[name, self._describe(member)] for name, member in members if isinstance(member, kinds)]
