"""The global names of a notebook's plain sealed tests, as they run in the judge."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from msgspec.structs import replace

from autograder.checks.generators import generator_states
from autograder.engine.job import Seal
from autograder.engine.sealed.handles import is_instance, is_subclass, type_of
from autograder.engine.sealed.judge_side import JudgeSide

TYPE_OF = "__type_of__"  # What `type(x)` is compiled to.
_OUR_BUILTINS = {"isinstance": is_instance, "issubclass": is_subclass, TYPE_OF: type_of}


class Names(dict[str, Any]):
    """Holds what given code and the tests have set. Any other name is a builtin, or else is the student's."""

    def __init__(self, side: JudgeSide) -> None:
        super().__init__(__name__="__main__", __builtins__=_Builtins(self))
        self._side, self._seal = side, Seal()
        self._set_aside: dict[str, Any] = {}
        self._fetched: dict[str, Any] = {}
        self.borrowed: set[str] = set()  # What the current test has taken from the notebook.

    def begin_test(self, seal: Seal, visible_lines: int) -> None:
        """Make the instructor's own values for a test. The notebook is not connected, and has no part in them."""
        self._seal, self._fetched, self.borrowed = Seal(), {}, set()
        self.update(self._set_aside | dict(self.items()))
        for source, names in seal.given:
            is_made = self._make(source, is_seeded=seal.is_seeded)
            for name in names:
                if not is_made:  # So it is borrowed.
                    self.pop(name, None)
                elif type(function := self.get(name)) is FunctionType and function.__globals__ is self:
                    self._side.given_functions[id(function)] = name, function
        self._set_aside = {name: self.pop(name) for name in seal.borrowed & super().keys()}
        self._seal, self._visible_lines = seal, visible_lines

    def _make(self, source: str, *, is_seeded: bool) -> bool:
        """Run a given statement. False if it needs what only the notebook has: a file, a name or an unseeded draw."""
        before = None if is_seeded or source.startswith(("import ", "from ")) else generator_states()
        try:
            exec(source, self)
        except Exception:
            return False
        return before is None or before == generator_states()

    def import_(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """`__import__`, for a test. A module that only the notebook's folder has is the student's, and stays there."""
        try:
            return builtins.__import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if self._side.lost or error.name != name.partition(".")[0]:
                raise
        return self._side.ask("import", name, tuple(fromlist or ()))

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        if type(value) is ModuleType and value.__name__ == "matplotlib.pyplot" and not self._side.lost:
            return self._side.ask("module", value.__name__)  # The figures are in the notebook.
        return value

    def __missing__(self, name: str) -> Any:
        is_builtin = name in _OUR_BUILTINS or hasattr(builtins, name)
        if name in self._fetched:
            return self._fetched[name]
        if not self._side.lost and (not is_builtin or name in self._seal.borrowed):
            for value in self._side.ask("get", name):
                self.borrowed.add(name)
                if name not in self._seal.shared:
                    self._fetched[name] = value
                return value
        if not is_builtin:
            raise KeyError(name)
        return _OUR_BUILTINS.get(name) or getattr(builtins, name)

    def __setitem__(self, name: str, value: Any) -> None:
        # What the visible lines work out is no secret: the student can run them.
        if name in self._seal.shared or (
            name in self._seal.published and sys._getframe(1).f_lineno <= self._visible_lines
        ):
            with suppress(Exception):  # It cannot be sent.
                self._side.ask("set", name, value)
        if name not in self._seal.shared or name not in self._seal.borrowed:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        self._fetched.pop(name, None)
        if was_theirs := not self._side.lost and self._side.ask("delete", name):
            self._seal = replace(self._seal, shared=self._seal.shared | {name})  # So that it can be put back.
        if self.pop(name, self) is self and not was_theirs:
            raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        theirs = () if self._side.lost else map(str, self._side.ask("names"))
        return iter(dict.fromkeys([*super().keys(), *theirs]))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in list(self)

    def keys(self) -> Any:
        return list(self)

    def become_main(self) -> None:
        """Let `import __main__`, and so `mock.patch("__main__.f")`, reach these names."""
        sys.modules["__main__"] = _Main(self)  # type: ignore[assignment]


class _Builtins(dict[str, Any]):
    """The body of a class looks here for what it does not find among the names themselves."""

    def __init__(self, names: Names) -> None:
        super().__init__(__import__=names.import_, __build_class__=builtins.__build_class__)
        self._names = names

    def __missing__(self, name: str) -> Any:
        return self._names[name]


class _Main:
    __slots__ = ("__dict__",)

    def __init__(self, names: Names) -> None:
        object.__setattr__(self, "__dict__", names)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self):
            raise AttributeError(name)
        return vars(self)[name]

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        del vars(self)[name]
