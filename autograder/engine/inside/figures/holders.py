"""Tells whether a notebook's variables lead to a figure. Its code may then read what drawing settles, like a layout."""

import builtins
import dis
import gc
import sys
import traceback
from collections.abc import Iterator
from itertools import pairwise
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.artist import Artist
from matplotlib.figure import Figure

# These run a cell or display its figure, so their variables are not the notebook's.
KERNEL_PACKAGES = {"IPython", "asyncio", "autograder", "ipykernel", "matplotlib", "matplotlib_inline"}
# A search that would go past either of these costs as much as drawing.
MOST_VISITED, MOST_PARTS = 20_000, 200_000
WITHOUT_PARTS = (str, int, float, bool, bytes)
# After these instructions, the code does not go on to the next.
DEAD_ENDS = {"JUMP_BACKWARD", "JUMP_FORWARD", "RAISE_VARARGS", "RERAISE", "RETURN_CONST", "RETURN_VALUE"}


def is_held(figure: Figure, names: dict[str, Any]) -> bool:
    """Whether these names lead to a figure, or the variables that running code may yet use. In doubt, they do."""
    waiting: list[Any] = [names, *_variables_in_use()]
    visited: dict[int, Any] = {id(vars(builtins)): None}  # It keeps each object alive, so that no id is used twice.
    parts_seen = 0
    while waiting:
        value = waiting.pop()
        if id(value) in visited:
            continue
        visited[id(value)] = value
        if issubclass(type(value), Artist):
            if _whole_figure_of(value) is figure:
                return True
            continue
        parts = _parts_of(value)
        parts_seen += len(parts)
        if len(visited) > MOST_VISITED or parts_seen > MOST_PARTS:
            return True
        waiting += (part for part in parts if type(part) not in WITHOUT_PARTS)
    return False


def _whole_figure_of(artist: Artist) -> Figure | None:
    """The figure that an artist is in, if any. Its own `figure` may be only a subfigure."""
    return getattr(getattr(artist, "figure", None), "figure", None)


def _parts_of(value: Any) -> Any:
    """The objects that a value refers to. The search ends at modules, libraries' classes and the shell."""
    kind = type(value)
    if kind is np.ndarray:
        return value.ravel() if value.dtype == object else []
    if kind is FunctionType:
        return [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
    is_library_class = issubclass(kind, type) and vars(value).get("__module__") != "__main__"
    return [] if is_library_class or issubclass(kind, (ModuleType, InteractiveShell)) else gc.get_referents(value)


def _variables_in_use() -> Iterator[Any]:
    """For each running function: its globals, the arguments that its caller may hold, and the variables still ahead."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        is_launcher = frame.f_back is None
        if is_launcher or str(frame.f_globals.get("__name__")).partition(".")[0] in KERNEL_PACKAGES:
            continue
        code, variables = frame.f_code, frame.f_locals
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        yield frame.f_globals
        yield [variables.get(name) for name in (*arguments, *_names_ahead(frame))]


def _names_ahead(frame: FrameType) -> Iterator[str]:
    """The variables that a function names on any path from the point that it has reached, even after an exception."""
    bytecode: Any = dis.Bytecode(frame.f_code)
    unreached = {step.offset: step for step in bytecode}
    following = dict(pairwise(unreached))
    waiting = [max(offset for offset in unreached if offset <= frame.f_lasti)]
    while waiting:
        step = unreached.pop(waiting.pop(), None)
        if step is None:
            continue
        if step.opcode in dis.haslocal or step.opcode in dis.hasfree:
            yield from step.argval if isinstance(step.argval, tuple) else [step.argval]
        if step.opcode in dis.hasjrel:
            waiting.append(step.argval)
        if step.opname not in DEAD_ENDS and step.offset in following:
            waiting.append(following[step.offset])
        waiting += (entry.target for entry in bytecode.exception_entries if entry.start <= step.offset < entry.end)
