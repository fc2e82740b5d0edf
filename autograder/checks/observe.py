"""Observes a notebook's functions and variables. This runs beside the real objects, and only plain data comes out."""

import ast
import builtins
import linecache
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from ..code.imports import module_name
from .compare import Tolerance
from .generators import generators_kept, seed_generators
from .plain_data import plain

_EXPRESSION = "<expression>"  # The file name of a check's own expression.
STUDENT_ERRORS = (Exception, SystemExit)  # Not KeyboardInterrupt, with which a deadline ends a test.
# Nudging a weight and nudging it back leaves a rounding error, which is no change.
_UNCHANGED = Tolerance(rtol=1e-12, atol=1e-12)

# What to observe of an expression: its value, what its figures show (see `figure_data`), or a picture of them.
Watch = Literal["value", "panels", "picture"]
Repairs = Mapping[str, Any]  # The reference's functions and values, to stand in for the student's of those names.


@dataclass(frozen=True)
class Call:
    """The arguments of one case."""

    arguments: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)


class Observation(NamedTuple):
    """What one call gave, or what one name held."""

    value: Any = None
    error: str = ""  # The name of the exception's nearest built-in type.
    error_text: str = ""
    line: str = ""  # The student's own, where the exception came from.
    changed: tuple[int | str, ...] = ()  # The positions and keywords of the arguments that the call altered.
    absent: bool = False  # The name is not defined.


class Sources(NamedTuple):
    """The text of a notebook's code."""

    cells: Sequence[str]
    modules: Mapping[str, str]  # The Python files that its author wrote, by path.


class Notebook(Protocol):
    """What a check can ask of a notebook, which may be in another process."""

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        """Call a function on each case, with fresh copies of the arguments and the generators seeded alike."""

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        """Look at some variables, after running these of the notebook's cells again."""

    def cells(self) -> list[str]:
        """The code that has run, in order."""

    def evaluate(self, text: str, cases: Sequence[Call], repairs: Repairs, watch: Watch) -> list[Observation]:
        """Evaluate an expression among the notebook's names, as `calls` would a function of each case's keywords."""

    def sources(self) -> Sources:
        """The code as it was written. Under our engine it comes from the submission, and not from the notebook."""

    def cpu_seconds(self) -> float:
        """The CPU time that the notebook has used so far. Under our engine the grader measures it from outside."""


class Namespace:
    """A `Notebook` whose names are in this process. Repairs last only as long as the observation that they are for."""

    def __init__(self, names: dict[str, Any], sources: Callable[[], Sources] | None = None) -> None:
        self._names = names
        self._sources = sources

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        """Call a function on each case, and leave the random generators as they were."""
        with generators_kept(), self._repaired(repairs):
            function = look_up(self._names, name)
            if function is ...:
                return [Observation(absent=True)] * len(cases)
            return [self._call(function, _copy_of(case), case, seed) for seed, case in enumerate(cases)]

    def evaluate(self, text: str, cases: Sequence[Call], repairs: Repairs, watch: Watch) -> list[Observation]:
        """Evaluate an expression on each case, and leave the random generators as they were."""
        observations = []
        with generators_kept(), self._repaired(repairs):
            for seed, case in enumerate(cases):
                function = _watched(self._as_function(text, list(case.keywords)), watch)
                observations.append(self._call(function, _copy_of(case), case, seed))
        return observations

    def _as_function(self, text: str, parameters: Sequence[str]) -> Any:
        """A function among the notebook's names that runs these statements and returns the last one's value."""
        *statements, last = ast.parse(text).body
        definition: Any = ast.parse(f"def expression({', '.join(parameters)}): pass")
        definition.body[0].body = [*statements, ast.Return(last.value) if isinstance(last, ast.Expr) else last]
        made: dict[str, Any] = {}
        exec(compile(ast.fix_missing_locations(definition), _EXPRESSION, "exec", dont_inherit=True), self._names, made)
        return made["expression"]

    def sources(self) -> Sources:
        """The code as it was written. Unless that was given, it is the code that has run."""
        return self._sources() if self._sources else Sources(self.cells(), {})

    def cpu_seconds(self) -> float:
        """The CPU time of this process, and of those that it has started and waited for."""
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        """Copy some variables as plain data, after running these cells again. A cell's error is ignored."""
        with self._repaired(repairs):
            for source in cells:
                with suppress(*STUDENT_ERRORS):
                    exec(source, self._names)
            # A variable that still holds the placeholder `...` counts as not set.
            values = (look_up(self._names, name) for name in names)
            return [Observation(absent=True) if value is ... else Observation(plain(value)) for value in values]

    def cells(self) -> list[str]:
        """The code that has run, from IPython's history. Without IPython there is none."""
        history = self._names.get("_ih")
        return [source for source in history if type(source) is str] if type(history) is list else []

    def notice(self, error: BaseException) -> None:
        """Do nothing. A subclass overrides this to examine each exception that a call raised."""

    def _call(self, function: Any, copy: Call, case: Call, seed: int) -> Observation:
        """Observe one call, on a copy of the case."""
        seed_generators(seed)
        try:
            value = plain(function(*copy.arguments, **copy.keywords))
        except MemoryError:
            raise  # A limit of the grader's, which a person should look at.
        except STUDENT_ERRORS as error:
            self.notice(error)
            if type(error) is NameError and _innermost_file(error) == _EXPRESSION:
                return Observation(error_text=str(error.name), absent=True)
            return Observation(error=builtin_kind(error), error_text=str(error), line=self._line_of(error))
        before: dict[Any, Any] = {**dict(enumerate(case.arguments)), **case.keywords}
        after: dict[Any, Any] = {**dict(enumerate(copy.arguments)), **copy.keywords}
        return Observation(value, changed=tuple(key for key in before if _altered(after[key], before[key])))

    def _line_of(self, error: BaseException) -> str:
        """The innermost line of the notebook, or of a module beside it, on the way to the error."""
        lines = []
        for frame, number in traceback.walk_tb(error.__traceback__):
            filename = frame.f_code.co_filename
            is_in_notebook = frame.f_globals is self._names and filename != _EXPRESSION
            is_beside_notebook = filename.startswith(os.getcwd() + os.sep) and "-packages" not in filename
            is_ours = frame.f_globals.get("__package__") == __package__
            if is_in_notebook or (is_beside_notebook and not is_ours):
                lines.append(linecache.getline(filename, number).strip())
        return lines[-1] if lines else ""

    @contextmanager
    def _repaired(self, repairs: Repairs) -> Iterator[None]:
        """Put the repairs in place of the notebook's names for a while, and then restore every name."""
        if not repairs:
            yield
            return
        before = dict(self._names)
        with ExitStack() as undo:
            undo.callback(self._names.update, before)
            undo.callback(self._names.clear)
            for name, replacement in repairs.items():
                path, _, name = name.rpartition(":")  # A module's own name is written like "metrics.py:recall".
                home = getattr(sys.modules.get(module_name(path)), "__dict__", {}) if path else self._names
                original = home.get(name)
                if isinstance(original, FunctionType) and original.__globals__ is home and callable(replacement):
                    undo.enter_context(_redirected(original, replacement))
                if path:
                    undo.callback(home.update, dict(home))
                home[name] = replacement
            yield


def look_up(names: Mapping[str, Any], name: str) -> Any:
    """The value of a name, which may be dotted like `metrics.recall`. It is `...` if there is none."""
    root, *attributes = name.split(".")
    value = names.get(root, ...)
    for attribute in attributes:
        try:
            value = getattr(value, attribute)
        except STUDENT_ERRORS:
            return ...
    return value


def _copy_of(case: Call) -> Call:
    """A deep copy of a case.

    Something that is passed twice arrives as two. Otherwise the links between the arguments are kept, as that from an
    optimiser to its model must be.
    """
    copies: dict[int, Any] = {}
    seen: set[int] = set()

    def copy(item: Any) -> Any:
        if isinstance(item, ModuleType):
            return item
        is_repeated = id(item) in seen
        seen.add(id(item))
        return deepcopy(item) if is_repeated else deepcopy(item, copies)

    return Call(tuple(map(copy, case.arguments)), {name: copy(item) for name, item in case.keywords.items()})


def _watched(function: Any, watch: Watch) -> Any:
    """A function that calls this one, and returns what is to be observed of the call."""
    if watch == "value":
        return function
    from . import figure_data

    read = figure_data.panels_drawn_by if watch == "panels" else figure_data.picture_drawn_by
    return lambda **case: read(lambda: function(**case))


def _innermost_file(error: BaseException) -> str:
    return [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)][-1]


@contextmanager
def _redirected(function: FunctionType, target: Any) -> Iterator[None]:
    """Make a function pass its calls on to `target` for a while.

    Rebinding its name would not reach code that holds the function under another name, or as a default argument.
    """

    def forward(*arguments: Any, __target__: Any, **keywords: Any) -> Any:
        return __target__(*arguments, **keywords)

    code, defaults = function.__code__, function.__kwdefaults__
    # Python insists that a function's code has a variable for each cell of its closure.
    function.__code__ = forward.__code__.replace(co_freevars=code.co_freevars)
    function.__kwdefaults__ = {"__target__": target}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = code, defaults


def builtin_kind(error: BaseException) -> str:
    """The name of an exception's nearest built-in type."""
    return next(str(kind.__name__) for kind in type(error).__mro__ if getattr(builtins, kind.__name__, None) is kind)


def _altered(after: Any, before: Any) -> bool:
    """Whether a call changed its copy of an argument."""
    if after is before or (type(before) is np.ndarray and np.array_equal(after, before)):
        return False
    original = plain(before)
    # An object that is not plain data differs even from itself, so nothing can be said of it.
    return bool(_UNCHANGED.difference(plain(after), original) and not _UNCHANGED.difference(original, original))
