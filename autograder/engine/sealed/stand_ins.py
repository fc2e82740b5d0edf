"""Stand-ins: what a notebook holds of a test's functions and objects, which stay in the judge."""

import inspect
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from threading import RLock
from typing import Any, NoReturn, Self

from autograder.engine.sealed.calls import ARITHMETIC, Side

_ONE_CALLER = RLock()  # A student's threads share the one line to the judge.
_NOT_ARITHMETIC = "eq ne lt le gt ge hash bool str format int float index abs neg pos delitem enter exit"
CONTAINER_METHODS = frozenset(("__len__", "__getitem__", "__setitem__", "__iter__", "__contains__"))
SPECIAL_METHODS = CONTAINER_METHODS.union(
    (f"__{name}__" for name in _NOT_ARITHMETIC.split()),
    (f"__{form}{name}__" for name in ARITHMETIC for form in ("", "r", "i")),
)


class StandIn:
    """Stands, in the notebook, for an object that stays in the judge. Using it asks the judge.

    `stand_in` makes a subclass with the special methods that the real object has.
    """

    __slots__ = ("__weakref__", "_assigned", "_number", "_side")
    _side: Side
    _number: int  # By which the judge lent the object.
    _assigned: dict[str, Any]  # The attributes that the notebook has set, which the real object never sees.

    def __init__(self, side: Side, number: int) -> None:
        for name, value in (("_side", side), ("_number", number), ("_assigned", {})):
            object.__setattr__(self, name, value)

    def _ask(self, action: str, *arguments: Any) -> Any:
        with _ONE_CALLER:
            return self._side.ask(action, self, *arguments)

    def _report_refusal(self) -> None:
        """Tell the judge that the student's code wanted something that only the real object could do."""
        if not self._side.lost:
            self._ask("refused")

    def __getattribute__(self, name: str) -> Any:
        if name == "__dict__":
            offered = {} if self._side.lost else dict(self._ask("attributes"))
            return offered | self._assigned
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name in self._assigned:
            return self._assigned[name]
        if self._side.lost and name.startswith("_"):
            raise AttributeError(name)
        if name == "__signature__" and callable(self):
            return _signature(self._ask("parameters"))
        return self._ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._report_refusal()
        self._assigned[name] = value

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __copy__(self) -> Self:
        if not callable(self):
            self._report_refusal()
        return self

    def __reduce__(self) -> NoReturn:
        self._report_refusal()
        raise TypeError("an object of the test's cannot be pickled")


def stand_in(side: Side, number: int, methods: tuple[str, ...]) -> StandIn:
    """Make a stand-in, with these special methods, for the object that the judge lent by this number."""
    return _class_with(methods)(side, number)


def named_tuple_class(names: dict[str, Any], title: str, fields: tuple[str, ...]) -> Any:
    """The notebook's named tuple of this title and these fields, or else a new one."""
    existing = names.get(title)
    return existing if getattr(existing, "_fields", None) == fields else _new_named_tuple(title, fields)


@cache
def _new_named_tuple(title: str, fields: tuple[str, ...]) -> Any:
    make: Any = namedtuple
    return make(title, fields, rename=True)


@cache
def _class_with(methods: tuple[str, ...]) -> type[StandIn]:
    """The subclass of `StandIn` that has these special methods."""
    # Python's errors name the class. A student who forgets to call a function reads what they would in a kernel.
    title = "function" if methods == ("__call__",) else StandIn.__name__
    not_forwarded: dict[str, Any] = {"__call__": _call, "__next__": _next}
    return type(title, (StandIn,), {name: not_forwarded.get(name) or _forwarded(name) for name in methods})


def _forwarded(name: str) -> Callable[..., Any]:
    """Make a special method that calls the real object's method of the same name."""
    return lambda self, *arguments: self._ask("getattr", name)(*arguments)


def _call(self: StandIn, /, *arguments: Any, **keywords: Any) -> Any:
    return self._ask("call", arguments, tuple(keywords.items()))


def _next(self: StandIn) -> Any:
    return next(iter(self._ask("next")))


def _signature(parameters: tuple[tuple[str, str, bool], ...] | None) -> inspect.Signature | None:
    """A signature with `...` for each default value, since those stay in the judge."""
    if parameters is None:
        return None
    make = inspect.Parameter
    return inspect.Signature(
        [
            make(name, getattr(make, kind), default=... if optional else make.empty)
            for name, kind, optional in parameters
        ]
    )
