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
from autograder.engine.students_modules import STUDENTS_MODULE, forget_given_modules, students_packages

TYPE_OF = "__type_of__"  # What `type(x)` is compiled to.
_OUR_BUILTINS = {"isinstance": is_instance, "issubclass": is_subclass, TYPE_OF: type_of}


class JudgeGlobals(dict[str, Any]):
    """The `globals()` of a test in the judge. It holds what given code and the tests have set.

    Any other name is a builtin, or else is *borrowed*: fetched from the student's notebook. The test's `Seal` lists the
    names to borrow even if the judge has them, and those to set in the notebook as well.
    """

    def __init__(self, side: JudgeSide) -> None:
        super().__init__(__name__="__main__", __builtins__=_Builtins(self))
        self._side = side
        self._seal = Seal()
        self._set_aside: dict[str, Any] = {}  # The judge's own values of the names that the current test must borrow.
        self._fetched: dict[str, Any] = {}  # The borrowed values that need not be asked for again.
        self.borrowed: set[str] = set()  # What the current test has taken from the notebook.
        self._students_packages = students_packages()

    def begin_test(self, seal: Seal, visible_lines: int) -> None:
        """Run the given statements that a test needs, and take up its seal.

        The notebook is not connected yet, so it has no part in the values that they make.
        """
        self._seal = Seal()  # Nothing is borrowed or shared while the given statements run.
        self._fetched = {}
        self.borrowed = set()
        if self._students_packages:
            forget_given_modules()
        self.update(self._set_aside | dict(self.items()))
        for source, names in seal.given:
            is_made = self._run_given(source, is_seeded=seal.is_seeded)
            for name in names:
                value = self.get(name)
                if not is_made:
                    self.pop(name, None)  # A name that the judge lacks is borrowed from the notebook.
                elif type(value) is FunctionType and value.__globals__ is self:
                    self._side.given_functions[id(value)] = name, value
        self._set_aside = {name: self.pop(name) for name in seal.borrowed & super().keys()}
        self._seal = seal
        self._visible_lines = visible_lines

    def _run_given(self, source: str, *, is_seeded: bool) -> bool:
        """Run a given statement, and return whether the judge could make its values.

        It can't if the statement needs what only the notebook has: a file, a name or an unseeded random draw.
        """
        may_draw = is_seeded or source.startswith(("import ", "from "))
        before = None if may_draw else generator_states()
        try:
            exec(source, self)
        except Exception:
            return False
        return before is None or before == generator_states()

    def import_(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """The `__import__` that a test gets.

        A module that the judge lacks may be in the notebook's folder. It is then the student's, and is imported there.
        So is any package that holds a module of theirs.
        """
        try:
            if name.partition(".")[0] in self._students_packages:
                raise ModuleNotFoundError(f"Only the notebook can import {name}", name=STUDENTS_MODULE)
            return builtins.__import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if self._side.lost or error.name not in (name.partition(".")[0], STUDENTS_MODULE):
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
            for value in self._side.ask("get", name):  # One value, or none if the notebook lacks the name.
                self.borrowed.add(name)
                if name not in self._seal.shared:
                    self._fetched[name] = value
                return value
        if not is_builtin:
            raise KeyError(name)
        return _OUR_BUILTINS.get(name) or getattr(builtins, name)

    def __setitem__(self, name: str, value: Any) -> None:
        # What the visible lines work out is no secret: the student can run them.
        is_public = name in self._seal.published and sys._getframe(1).f_lineno <= self._visible_lines
        is_shared = name in self._seal.shared
        if is_public or is_shared:
            with suppress(Exception):  # Some values cannot be sent.
                self._side.ask("set", name, value)
        lives_in_notebook = is_shared and name in self._seal.borrowed
        if not lives_in_notebook:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        self._fetched.pop(name, None)
        was_in_notebook = not self._side.lost and self._side.ask("delete", name)
        if was_in_notebook:  # Share the name, so that setting it again puts it back there.
            self._seal = replace(self._seal, shared=self._seal.shared | {name})
        if super().__contains__(name):
            super().__delitem__(name)
        elif not was_in_notebook:
            raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        notebook_names = () if self._side.lost else map(str, self._side.ask("names"))
        return iter(dict.fromkeys([*super().keys(), *notebook_names]))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in list(self)

    def keys(self) -> Any:
        """The judge's own names, and then the notebook's."""
        return list(self)

    def become_main(self) -> None:
        """Let `import __main__`, and so `mock.patch("__main__.f")`, reach these names."""
        sys.modules["__main__"] = _Main(self)  # type: ignore[assignment]


class _Builtins(dict[str, Any]):
    """The `__builtins__` of a test, which sends each look-up back to its `JudgeGlobals`.

    The body of a class reads the globals as a plain dict, which borrows nothing, and looks here next.
    """

    def __init__(self, names: JudgeGlobals) -> None:
        super().__init__(__import__=names.import_, __build_class__=builtins.__build_class__)
        self._names = names

    def __missing__(self, name: str) -> Any:
        return self._names[name]


class _Main:
    """Takes the place of the module `__main__`. Its attributes are a test's global names."""

    __slots__ = ("__dict__",)

    def __init__(self, names: JudgeGlobals) -> None:
        object.__setattr__(self, "__dict__", names)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self):
            raise AttributeError(name)
        return vars(self)[name]

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        del vars(self)[name]
