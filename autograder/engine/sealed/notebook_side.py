"""How a notebook answers the judge. The student may replace all of this, and the judge assumes that they have."""

import builtins
import io
import operator
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from itertools import islice
from types import ModuleType
from typing import Any

from autograder.checks.data import as_value
from autograder.checks.generators import States, generator_states, restore_generators
from autograder.checks.notebook import Namespace
from autograder.engine.inside.denials import Denials
from autograder.engine.inside.failures import text_of
from autograder.engine.job import Denial, Denied
from autograder.engine.sealed.calls import Lost, Request, Side, lineage_of
from autograder.engine.sealed.stand_ins import StandIn, named_tuple_class, stand_in
from autograder.engine.wire import Broken, Channel


def _value(thing: Any) -> tuple[Any, ...]:
    try:
        return (thing.detach() if hasattr(type(thing), "detach") else as_value(thing),)
    except Exception:
        return ()


ACTIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (getattr, setattr, isinstance, issubclass, len, hash, format)},
    **{function.__name__: function for function in (bool, str, repr, type, dir, iter)},
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "delitem": operator.delitem,
    "delattr": delattr,
    "is": operator.is_,
    "operator": lambda name, *operands: getattr(operator, f"__{name}__")(*operands),
    "next": lambda iterator: tuple(islice(iterator, 1)),
    "defines": lambda thing, name: hasattr(type(thing), name),
    "lineage": lambda thing: tuple(lineage_of(type(thing))),
    "value": _value,
    "module": import_module,
    "import": lambda name, members: __import__(name, fromlist=members),
}


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, referred_to: Callable[[Any], Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._referred_to = referred_to

    def persistent_load(self, reference: Any) -> Any:
        return self._referred_to(reference)


class _WatchedNamespace(Namespace):
    def __init__(self, names: dict[str, Any], denials: Denials, cells: list[str]) -> None:
        super().__init__(names)
        self._denials, self._cells = denials, cells

    def cells(self) -> list[str]:
        return self._cells

    def notice(self, error: BaseException) -> None:
        self._denials.notice(error)
        if StandIn.__name__ in text_of(error):  # Python or a library might have taken the real object.
            self._denials.add(Denial(Denied.STAND_IN))


class NotebookSide(Side):
    def __init__(self, names: dict[str, Any], denials: Denials) -> None:
        super().__init__(denials)
        self._names = names
        self.cells: list[str] = []  # The code that has run, less the tests: their names link unrelated answers.
        self._stand_ins: dict[int, object] = {}

    def serve(self, channel: Channel) -> None:
        """Answer until the judge hangs up."""
        self.connect(channel)
        self._generators: States | None = generator_states()
        self._draws_are_wanted = True
        self._as_test_began = dict(self._names)
        with suppress(Broken, Lost):
            while True:
                self.answer(channel.receive(Request))
        self.lost = True

    def perform(self, action: str, arguments: list[Any]) -> Any:
        names = self._names
        match action, arguments:
            case "get", [name] if type(names.get(name)) is ModuleType and not _is_local(names[name]):
                raise NameError(f"{name} is a module, and a sealed test must import it for itself")
            case "generators", []:
                self._generators = None  # So the reply brings them.
                return None
            case "get", [name]:
                return (names[name],) if name in names else ()
            case "names", []:
                return tuple(name for name in names if isinstance(name, str))
            case "set", [name, value]:
                return names.update({name: value})
            case "delete", [name]:
                return names.pop(name, names) is not names
            case "call", [function, positional, keywords, patched]:
                with ExitStack() as undo:
                    for name, replacement in patched:
                        _patch(name, replacement, undo)
                    return function(*positional, **dict(keywords))
            case "observe", [(method, *rest)]:
                self._draws_are_wanted = False
                found = getattr(_WatchedNamespace(names, self.denials, self.cells), method)(*rest)
                return tuple(item if method == "cells" else tuple(item) for item in found)
        return ACTIONS[action](*arguments)

    def attributes_to_send(self, error: BaseException) -> tuple[tuple[str, Any], ...]:
        return tuple(vars(error).items()) if type(error).__module__ == "__main__" else ()

    def generators_to_send(self) -> States | None:
        if not self._draws_are_wanted or (states := generator_states()) == self._generators:
            return None
        self._generators = states
        return states

    def receive_generators(self, states: States) -> None:
        restore_generators(states)
        self._generators = generator_states()

    def encode_object(self, value: Any) -> list[Any]:
        if issubclass(type(value), StandIn):
            return ["yours", value._number]
        if isinstance(value, type) and issubclass(value, BaseException):
            return ["exception class", lineage_of(value, BaseException)]
        return ["mine", self.lend(value), callable(value)]

    def decode_object(self, data: list[Any]) -> Any:
        return _Unpickler(data[1], self._referred_to).load()

    def _referred_to(self, reference: tuple[str, Any]) -> Any:
        match reference:
            case "yours", number:
                return self.lent[number]
            case "named", name:
                return self._as_test_began.get(name)  # The test may have put it aside since.
            case "module", name:
                return import_module(name)
            case "named tuple", (title, fields):
                return named_tuple_class(self._as_test_began, title, fields)
        number, methods = reference[1]
        return self._stand_ins.setdefault(number, stand_in(self, number, methods))


def _is_local(module: ModuleType) -> bool:
    """Whether it is one of the files beside the notebook."""
    return str(getattr(module, "__file__", "")).startswith(os.path.dirname(os.environ["HOME"]))


def _patch(name: str, replacement: Any, undo: ExitStack) -> None:
    """Put a stream, a builtin or the receiver of warnings of the test's in place of the notebook's, for one call."""
    if name == "showwarning":
        undo.enter_context(warnings.catch_warnings(action="always"))
        warnings.showwarning = lambda message, category, *_, **__: replacement(str(message), category)
        return
    home = sys if name.startswith("std") else builtins
    undo.callback(setattr, home, name, getattr(home, name))
    setattr(home, name, replacement)
