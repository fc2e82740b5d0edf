"""What a notebook may learn of a test's functions and objects. Anything more could lead on to the whole judge."""

import inspect
import io
from collections import deque
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

from autograder.engine.sealed.stand_ins import CONTAINER_METHODS, SPECIAL_METHODS

_STREAM_METHODS = {"read", "readline", "readlines", "write", "writelines", "flush", "seek", "tell", "getvalue"}
_CONTAINERS = (tuple, list, dict, set, deque)
_TITLES = ("__name__", "__qualname__")
_COPIED_BY_WRAPS = ("__annotations__", "__annotate__", "__type_params__")  # `functools.wraps` does without them.


def is_offered(target: Any, name: str) -> bool:
    """Whether this is a function's name, or a public attribute that the test's own class gives its object."""
    if name == "__iter__" and isinstance(target, Iterator):
        return True
    if isinstance(target, io.IOBase):
        return name in _STREAM_METHODS
    if type(target).__module__ == "unittest.mock":
        return name in CONTAINER_METHODS
    if name in _TITLES:
        return isinstance(target, FunctionType | MethodType | type)
    lineage = type(target).__mro__
    if all(kind.__module__ != "__main__" for kind in lineage) or (name.startswith("_") and name not in SPECIAL_METHODS):
        return False
    own = [kind for kind in lineage if kind.__module__ == "__main__" or kind in _CONTAINERS]
    return any(name in getattr(place, "__dict__", ()) for place in (target, *own))


def attribute(target: Any, name: str) -> Any:
    """An attribute that is offered."""
    if name == "__iter__" and not isinstance(target, Iterator):
        # A list's own iterator would be pickled as "iterate over the stand-in", which asks here again.
        return lambda: (item for item in target)
    return getattr(target, name)


def is_withheld(target: Any, name: str) -> bool:
    """Whether the real object has an attribute that is not offered."""
    return name not in _COPIED_BY_WRAPS and (name in dir(target) or type(target).__module__ == "unittest.mock")


def special_methods(target: Any) -> tuple[str, ...]:
    """The special methods that the object's stand-in should have."""
    methods = {name for name in SPECIAL_METHODS if is_offered(target, name) and getattr(type(target), name, None)}
    if isinstance(target, Iterator):
        methods.add("__next__")
    if callable(target):
        methods.add("__call__")
    return tuple(sorted(methods))


def attributes(target: Any) -> tuple[tuple[str, Any], ...]:
    """The offered part of `vars(target)`."""
    return tuple((name, value) for name, value in getattr(target, "__dict__", {}).items() if is_offered(target, name))


def parameters(target: Any) -> tuple[tuple[str, str, bool], ...] | None:
    """Each parameter's name and kind, and whether it has a default. None if Python cannot tell."""
    try:
        found = inspect.signature(target).parameters.values()
    except (TypeError, ValueError):
        return None
    return tuple((one.name, one.kind.name, one.default is not one.empty) for one in found)


def is_bare_named_tuple(kind: Any) -> bool:
    """Whether this is a named tuple's class to which the test has added nothing, so that a copy is as good."""
    if type(kind) is not type or kind.__bases__ != (tuple,) or kind.__module__ != "__main__":
        return False
    added = [name for name in vars(kind) if not name.startswith("_") and name not in getattr(kind, "_fields", ())]
    has_methods = any(getattr(member, "__module__", "") == "__main__" for member in vars(kind).values())
    return hasattr(kind, "_fields") and not added and not has_methods
