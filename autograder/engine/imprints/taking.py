"""Takes a digest of all that some of a notebook's names can reach, without running any of the notebook's code."""

import dis
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module
from operator import is_
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, GetSetDescriptorType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_128, xxh3_128_digest

from autograder.code.lines import words_in
from autograder.disk import MB

# The libraries whose results depend on no setting but those in `Imprinter._settings`. Checks seed the generators.
KNOWN_LIBRARIES = words_in(
    "builtins numpy math cmath random statistics itertools operator bisect heapq copy string re collections"
)
# Code with one of these words can reach more than the names that it mentions.
REACHING_FURTHER = words_in("globals locals vars eval exec import __import__ __globals__ __builtins__ get_ipython _ih")
_LIBRARY_CODE = (FunctionType, BuiltinFunctionType, type, type(np.sum))
_IMPORT_NAME = dis.opmap["IMPORT_NAME"]
MOST_PICKLED, MOST_IN_ARRAYS = MB // 4, 32 * MB  # Past these, a fork is cheaper.


class NoImprint(Exception):
    """Something is within reach whose state cannot be read whole, or is too large."""


class Digester(pickle.Pickler):
    """Digests values, and collects the global names that their functions mention.

    Pickle does the walking, so cycles and shared parts are its concern. Nothing is ever unpickled.
    """

    def __init__(self, names: dict[str, Any] | None) -> None:
        """`names` are the notebook's globals. In the judge they are None, and a test's functions count as known."""
        self._names = names
        self.mentioned: set[str] = set()
        self.digest = xxh3_128()
        self._room, self._room_for_arrays = MOST_PICKLED, MOST_IN_ARRAYS
        super().__init__(self, protocol=4)

    def write(self, piece: bytes) -> None:
        """Take the next piece of the pickle."""
        self._room -= len(piece)
        if self._room < 0:
            raise NoImprint
        self.digest.update(piece)

    def reducer_override(self, value: Any) -> Any:
        """For pickle: what stands for a value that is not a built-in container, number or text."""
        return NotImplemented if value is tuple else (tuple, (), self._parts_of(value))

    def _parts_of(self, value: Any) -> tuple[Any, ...]:
        """All of a value's state, as further values."""
        kind = type(value)
        if kind is np.ndarray or (issubclass(kind, np.generic) and kind.__module__ == "numpy"):
            return self._parts_of_array(np.asarray(value))
        if kind in (complex, range, type(...), GetSetDescriptorType):
            return (repr(value),)
        if kind is FunctionType and value.__globals__ is self._names:
            self.mentioned |= names_mentioned(value.__code__)
            defaults = value.__defaults__, value.__kwdefaults__
            return id(value), hash(value.__code__), defaults, value.__closure__, vars(value)
        if kind is CellType:
            return (value.cell_contents,)
        if kind in (staticmethod, classmethod):
            return (value.__func__,)
        if kind is property:
            return value.fget, value.fset, value.fdel
        if kind is type and value.__module__ == "__main__":
            return id(value), value.__bases__, dict(vars(value))
        if type(kind) is type and {base.__module__ for base in kind.__mro__[:-1]} == {"__main__"}:
            return kind, object.__getattribute__(value, "__dict__")
        is_tests_function = self._names is None and kind is FunctionType and value.__module__ == "__main__"
        if is_tests_function or _is_of_known_library(value):
            return (id(value),)
        raise NoImprint

    def _parts_of_array(self, array: Any) -> tuple[Any, ...]:
        self._room_for_arrays -= array.nbytes
        if array.dtype.kind not in "biufcSU" or self._room_for_arrays < 0:
            raise NoImprint
        content = xxh3_128_digest(array.ravel(order="K").data)
        return array.dtype.str, array.shape, array.strides, array.flags.writeable, content


def _is_known(module: object) -> bool:
    return str(module).partition(".")[0] in KNOWN_LIBRARIES


def _is_of_known_library(value: Any) -> bool:
    """Whether a value is a known library's module, or a function or class that such a module has under its name."""
    if type(value) is ModuleType:
        is_students_file = str(vars(value).get("__file__")).startswith(os.path.dirname(os.environ["HOME"]) + "/work/")
        return _is_known(value.__name__) and not is_students_file
    if type(value) not in _LIBRARY_CODE:
        return type(value) is np.ufunc
    home = getattr(sys.modules.get(value.__module__), "__dict__", {})
    return _is_known(str(value.__module__).lstrip("_")) and home.get(value.__name__) is value


def names_mentioned(code: CodeType) -> set[str]:
    """The global names and the attributes in some code. Raises `NoImprint` if it imports an unknown library."""
    if _IMPORT_NAME in code.co_code[::2]:
        imported = (step.argval for step in dis.get_instructions(code) if step.opcode == _IMPORT_NAME)
        if not all(map(_is_known, imported)):
            raise NoImprint
    inner = (names_mentioned(constant) for constant in code.co_consts if type(constant) is CodeType)
    return set(code.co_names).union(*inner)


class Imprinter:
    """Takes the imprints of one notebook. It is made before any cell has run, and notes the libraries as they are."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._open = names.get("open")  # IPython's own. The runner watches the files.
        self._originals = []  # Each library's attributes, some of their names, and the first values of those.
        for module in (np.random, np.linalg, *map(import_module, KNOWN_LIBRARIES)):
            members = vars(module)
            public = [name for name, value in members.items() if name[0] != "_" and type(value) is not ModuleType]
            self._originals.append((members, public, [members[name] for name in public]))

    def take(self, roots: Iterable[str]) -> tuple[str, set[str]]:
        """The digest of what these names reach, and every name on the way. The digest is empty if there is none."""
        digester, reached = Digester(self._names), set[str]()
        digester.mentioned.update(roots)
        try:
            digester.dump(self._settings())
            while new := sorted(digester.mentioned - reached):
                if not REACHING_FURTHER.isdisjoint(new):
                    raise NoImprint
                reached.update(new)
                digester.dump({name: self._names[name] for name in new if self._is_set(name)})
        except Exception:  # Such as data that is nested too deeply, or a folder that the notebook has removed.
            return "", set()
        return digester.digest.hexdigest(), reached

    def _is_set(self, name: str) -> bool:
        return name in self._names and not (name == "open" and self._names[name] is self._open)

    def _settings(self) -> str:
        """What a call's result can depend on besides names, files and the generators."""
        is_patched = not all(all(map(is_, map(now.get, names), first)) for now, names, first in self._originals)
        has_alarm = signal.getitimer(signal.ITIMER_REAL)[0] > 0
        if is_patched or has_alarm:
            raise NoImprint
        raising = any(rule[0] == "error" and _is_known(rule[2].__module__) for rule in warnings.filters)
        printing = np.get_printoptions(), id(sys.stdout), id(sys.stderr), id(sys.stdin)
        return repr((os.getcwd(), sys.getrecursionlimit(), np.geterr(), raising and warnings.filters, printing))
