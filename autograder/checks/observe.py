"""Observes a notebook's functions and variables. This runs beside the real objects, and only plain data comes out."""

import builtins
import linecache
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple, Protocol

import numpy as np

from .compare import Tolerance
from .generators import generators_kept, seed_generators
from .plain_data import plain

STUDENT_ERRORS = (Exception, SystemExit)  # Not KeyboardInterrupt, with which a deadline ends a test.
# Nudging a weight and nudging it back leaves a rounding error, which is no change.
_UNCHANGED = Tolerance(rtol=1e-12, atol=1e-12)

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


class Notebook(Protocol):
    """What a check can ask of a notebook, which may be in another process."""

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        """Call a function on each case, with fresh copies of the arguments and the generators seeded alike."""

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        """Look at some variables, after running these of the notebook's cells again."""

    def cells(self) -> list[str]:
        """The code that has run, in order."""


class Namespace:
    """A `Notebook` whose names are in this process. Repairs last only as long as the observation that they are for."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        """Call a function on each case, and leave the random generators as they were."""
        if name not in self._names:
            return [Observation(absent=True)] * len(cases)
        with generators_kept(), self._repaired(repairs):
            return [self._call(self._names[name], case, seed) for seed, case in enumerate(cases)]

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        """Copy some variables as plain data, after running these cells again. A cell's error is ignored."""
        with self._repaired(repairs):
            for source in cells:
                with suppress(*STUDENT_ERRORS):
                    exec(source, self._names)
            # A variable that still holds the placeholder `...` counts as not set.
            values = (self._names.get(name, ...) for name in names)
            return [Observation(absent=True) if value is ... else Observation(plain(value)) for value in values]

    def cells(self) -> list[str]:
        """The code that has run, from IPython's history. Without IPython there is none."""
        history = self._names.get("_ih")
        return [source for source in history if type(source) is str] if type(history) is list else []

    def notice(self, error: BaseException) -> None:
        """Do nothing. A subclass overrides this to examine each exception that a call raised."""

    def _call(self, function: Any, case: Call, seed: int) -> Observation:
        """Observe one call, on copies of the case's arguments."""
        # One by one, so that an array which is passed twice arrives as two.
        arguments = [deepcopy(item) for item in case.arguments]
        keywords = {name: deepcopy(item) for name, item in case.keywords.items()}
        seed_generators(seed)
        try:
            value = plain(function(*arguments, **keywords))
        except MemoryError:
            raise  # A limit of the grader's, which a person should look at.
        except STUDENT_ERRORS as error:
            self.notice(error)
            return Observation(error=builtin_kind(error), error_text=str(error), line=self._line_of(error))
        before: dict[Any, Any] = {**dict(enumerate(case.arguments)), **case.keywords}
        after: dict[Any, Any] = {**dict(enumerate(arguments)), **keywords}
        return Observation(value, changed=tuple(key for key in before if _altered(after[key], before[key])))

    def _line_of(self, error: BaseException) -> str:
        """The innermost line of the notebook on the way to the error."""
        frames = traceback.walk_tb(error.__traceback__)
        in_notebook = [(frame.f_code.co_filename, number) for frame, number in frames if frame.f_globals is self._names]
        return linecache.getline(*in_notebook[-1]).strip() if in_notebook else ""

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
                original = before.get(name)
                is_students_function = isinstance(original, FunctionType) and original.__globals__ is self._names
                if is_students_function and callable(replacement):
                    undo.enter_context(_redirected(before[name], replacement))
                self._names[name] = replacement
            yield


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
