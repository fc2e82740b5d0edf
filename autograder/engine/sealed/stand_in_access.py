"""Decides, in the judge, which attributes of a test's object its stand-in in the notebook may reach.

Anything more could lead on to the whole judge, as a function's `__globals__` would.
"""

import inspect
import io
from collections import deque
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

from autograder.checks.answer_key import is_answer_code
from autograder.engine.sealed.stand_ins import CONTAINER_METHODS, SPECIAL_METHODS

_STREAM_METHODS = {"read", "readline", "readlines", "write", "writelines", "flush", "seek", "tell", "getvalue"}
_CONTAINERS = (tuple, list, dict, set, deque)
_TITLES = ("__name__", "__qualname__")
# `functools.wraps` asks for these and does without them, so refusing one is no reason for a review.
_COPIED_BY_WRAPS = ("__annotations__", "__annotate__", "__type_params__")


def is_offered(target: Any, name: str) -> bool:
    """Whether the notebook may have this attribute of a test's object.

    It may iterate over an iterator, read and write a stream, use a mock as a container, and learn the name of a
    function or a class. Of an object whose class the test wrote, it may have the public attributes and special methods
    that come from that class or from a built-in container.
    """
    if name == "__iter__" and isinstance(target, Iterator):
        return True
    if isinstance(target, io.IOBase):
        return name in _STREAM_METHODS
    if type(target).__module__ == "unittest.mock":
        return name in CONTAINER_METHODS
    if name in _TITLES:
        return isinstance(target, FunctionType | MethodType | type)
    lineage = type(target).__mro__
    is_of_tests_class = any(map(_is_instructors, lineage))
    is_private = name.startswith("_") and name not in SPECIAL_METHODS
    if is_private or not is_of_tests_class:
        return False
    open_classes = [kind for kind in lineage if _is_instructors(kind) or kind in _CONTAINERS]
    return any(name in getattr(place, "__dict__", ()) for place in (target, *open_classes))


def _is_instructors(kind: type) -> bool:
    """Whether the test, its notebook or a worked module defines this class."""
    return kind.__module__ == "__main__" or is_answer_code(kind)


def attribute(target: Any, name: str) -> Any:
    """Fetch an attribute that is offered."""
    if name == "__iter__" and not isinstance(target, Iterator):
        # A list's own iterator would be pickled as "iterate over the stand-in", which asks here again.
        return lambda: (item for item in target)
    return getattr(target, name)


def is_withheld(target: Any, name: str) -> bool:
    """Whether the real object has this attribute, which is not offered, so that refusing it may change a result."""
    return name not in _COPIED_BY_WRAPS and (name in dir(target) or type(target).__module__ == "unittest.mock")


def special_methods(target: Any) -> tuple[str, ...]:
    """The special methods that the object's stand-in should have."""
    methods = {name for name in SPECIAL_METHODS if getattr(type(target), name, None) and is_offered(target, name)}
    if isinstance(target, Iterator):
        methods.add("__next__")
    if callable(target):
        methods.add("__call__")
    return tuple(sorted(methods))


def attributes(target: Any) -> tuple[tuple[str, Any], ...]:
    """The names and values in `vars(target)` that the notebook may have."""
    return tuple((name, value) for name, value in getattr(target, "__dict__", {}).items() if is_offered(target, name))


def parameters(target: Any) -> tuple[tuple[str, str, bool], ...] | None:
    """Describe each parameter of a function: its name, its kind, and whether it has a default.

    Returns None if Python cannot tell.
    """
    try:
        declared = inspect.signature(target).parameters.values()
    except (TypeError, ValueError):
        return None
    return tuple((item.name, item.kind.name, item.default is not item.empty) for item in declared)


def is_bare_named_tuple(kind: Any) -> bool:
    """Whether this is a named tuple's class to which the test has added nothing, so that a copy is as good."""
    if type(kind) is not type or kind.__bases__ != (tuple,) or kind.__module__ != "__main__":
        return False
    added = [name for name in vars(kind) if not name.startswith("_") and name not in getattr(kind, "_fields", ())]
    has_methods = any(getattr(member, "__module__", "") == "__main__" for member in vars(kind).values())
    return hasattr(kind, "_fields") and not added and not has_methods
