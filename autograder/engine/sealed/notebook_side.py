"""The notebook's end of the connection, which answers the judge from inside the student's process.

The student may replace all of this code, and the judge assumes that they have.
"""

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

from autograder.checks.generators import States, generator_states, restore_generators
from autograder.checks.observe import Namespace
from autograder.checks.plain_data import as_value
from autograder.engine.inside.denials import Denials
from autograder.engine.inside.failures import text_of
from autograder.engine.job import Denial, Denied
from autograder.engine.sealed.calls import Lost, Request, Side, lineage_of
from autograder.engine.sealed.stand_ins import StandIn, named_tuple_class, stand_in
from autograder.engine.wire import Broken, Channel


def _value_of(thing: Any) -> tuple[Any, ...]:
    """The number, array or detached tensor that an object stands for, in a tuple. That is empty if there is none."""
    try:
        return (thing.detach() if hasattr(type(thing), "detach") else as_value(thing),)
    except Exception:
        return ()


# What the judge's handles can ask for. `NotebookSide.perform` has the actions that need the notebook's names.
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
    "value": _value_of,
    "module": import_module,
    "import": lambda name, members: __import__(name, fromlist=members),
}


class _Unpickler(pickle.Unpickler):
    """Loads a pickle from the judge, and has `referred_to` look up each reference in it."""

    def __init__(self, data: bytes, referred_to: Callable[[Any], Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._referred_to = referred_to

    def persistent_load(self, reference: Any) -> Any:
        """The object that a reference stands for."""
        return self._referred_to(reference)


class _WatchedNamespace(Namespace):
    """Observes the notebook for a check, and notes the exceptions that the sandbox or a stand-in may have caused."""

    def __init__(self, names: dict[str, Any], denials: Denials, cells: list[str]) -> None:
        super().__init__(names)
        self._denials = denials
        self._cells = cells

    def cells(self) -> list[str]:
        """The code that has run, as the kernel recorded it."""
        return self._cells

    def notice(self, error: BaseException) -> None:
        """Record any denial behind an exception that a call raised."""
        self._denials.notice(error)
        if StandIn.__name__ in text_of(error):  # Python or a library might have taken the real object.
            self._denials.add(Denial(Denied.STAND_IN))


class NotebookSide(Side):
    """Does what the judge asks, on the real objects among a notebook's global names."""

    def __init__(self, names: dict[str, Any], denials: Denials) -> None:
        super().__init__(denials)
        self._names = names
        self.cells: list[str] = []  # The code that has run, less the tests, which would link unrelated answers.
        self._stand_ins: dict[int, object] = {}

    def serve(self, channel: Channel, *, cells: int | None = None) -> None:
        """Answer the judge's requests for one test, which has so many cells above it, until the judge hangs up."""
        self.connect(channel)
        self._cells_above = self.cells[:cells]
        self._generators: States | None = generator_states()
        self._draws_are_wanted = True  # A plain test hears how the random generators move on. A check has no need to.
        self._as_test_began = dict(self._names)
        with suppress(Broken, Lost):
            while True:
                self.answer(channel.receive(Request))
        self.lost = True

    def perform(self, action: str, arguments: list[Any]) -> Any:
        """Do one thing that the judge asks, and return the result."""
        names = self._names
        match action, arguments:
            case "get", [name] if type(names.get(name)) is ModuleType and not _is_beside_notebook(names[name]):
                raise NameError(f"{name} is a module, and a sealed test must import it for itself")
            case "generators", []:
                self._generators = None  # The state then counts as new, so the reply carries it.
                return None
            case "get", [name]:
                return (names[name],) if name in names else ()
            case "names", []:
                return tuple(name for name in names if isinstance(name, str))
            case "set", [name, value]:
                return names.update({name: value})
            case "delete", [name]:
                was_set = name in names
                names.pop(name, None)
                return was_set
            case "call", [function, positional, keywords, patched]:
                with ExitStack() as undo:
                    for name, replacement in patched:
                        _patch(name, replacement, undo)
                    return function(*positional, **dict(keywords))
            case "observe", [(method, *rest)]:
                self._draws_are_wanted = False
                notebook = _WatchedNamespace(names, self.denials, self._cells_above)
                if method == "cells":
                    return tuple(notebook.cells())
                return tuple(tuple(observation) for observation in getattr(notebook, method)(*rest))
        return ACTIONS[action](*arguments)

    def attributes_to_send(self, error: BaseException) -> tuple[tuple[str, Any], ...]:
        """The attributes of an exception whose class the notebook defines. Those of any other are not sent."""
        return tuple(vars(error).items()) if type(error).__module__ == "__main__" else ()

    def generators_to_send(self) -> States | None:
        """The state of the random generators, if they have moved on since a plain test last heard of them."""
        if not self._draws_are_wanted:
            return None
        states = generator_states()
        if states == self._generators:
            return None
        self._generators = states
        return states

    def receive_generators(self, states: States) -> None:
        """Follow the judge's random generators, so that a test's seed holds for the student's code too."""
        restore_generators(states)
        self._generators = generator_states()

    def encode_object(self, value: Any) -> list[Any]:
        """Encode a reference: to the test's object behind a stand-in, to an exception class, or to any other object."""
        if issubclass(type(value), StandIn):
            return ["yours", value._number]
        if isinstance(value, type) and issubclass(value, BaseException):
            return ["exception class", lineage_of(value, BaseException)]
        return ["mine", self.lend(value), callable(value)]

    def decode_object(self, data: list[Any]) -> Any:
        """Load an object that the judge has pickled."""
        return _Unpickler(data[1], self._referred_to).load()

    def _referred_to(self, reference: tuple[str, Any]) -> Any:
        """The object for a reference that `JudgeSide._reference_to` made."""
        match reference:
            case "yours", number:
                return self.lent[number]
            case "named", name:
                return self._as_test_began.get(name)  # The test may have replaced or deleted the name since.
            case "module", name:
                return import_module(name)
            case "member", (module, name):
                return getattr(import_module(module), name)
            case "named tuple", (title, fields):
                return named_tuple_class(self._as_test_began, title, fields)
        _, (number, methods) = reference  # The only kind that is left is "stand-in".
        return self._stand_ins.setdefault(number, stand_in(self, number, methods))


def _is_beside_notebook(module: ModuleType) -> bool:
    """Whether a module is one of the files in the notebook's folder."""
    return str(getattr(module, "__file__", "")).startswith(os.path.dirname(os.environ["HOME"]))


def _patch(name: str, replacement: Any, undo: ExitStack) -> None:
    """Put the test's stream, builtin or receiver of warnings in place of the notebook's, until `undo` closes."""
    if name == "showwarning":
        undo.enter_context(warnings.catch_warnings(action="always"))
        warnings.showwarning = lambda message, category, *_, **__: replacement(str(message), category)
        return
    home = sys if name.startswith("std") else builtins
    undo.callback(setattr, home, name, getattr(home, name))
    setattr(home, name, replacement)
