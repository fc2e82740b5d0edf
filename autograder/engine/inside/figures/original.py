"""A record of Matplotlib as it was before any notebook ran: its classes, its functions, its colours and its fonts."""

import ctypes
import gc
import hashlib
import locale
import sys
from enum import Enum
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import matplotlib
import numpy as np
import PIL
from matplotlib import colors, ft2font, units
from matplotlib.font_manager import fontManager

PACKAGES = ("matplotlib", "mpl_toolkits", "cycler")
# These manage windows and films. Drawing a plain figure never calls them.
LEFT_OUT = ("matplotlib.pyplot", "matplotlib.backends", "matplotlib._pylab_helpers", "matplotlib.animation")
REDUCTIONS = ("average", "min", "max")  # Polygons in three dimensions are sorted by one.
ABSENT = object()


class RecordedMembers:
    """The members of a module or a class, and what they were at first.

    To compare them all would copy, in a fork, every page that they lie on. So it first reads the number that CPython
    changes whenever a dict is written to.
    """

    __slots__ = ("_before", "_first_version", "_now", "_version")

    def __init__(self, owner: ModuleType | type) -> None:
        # Of a class, `vars` gives only a view of the dict.
        self._now = gc.get_referents(vars(owner))[0] if isinstance(owner, type) else vars(owner)
        self._before = dict(self._now)
        self._version = _version_of(self._now)
        self._first_version = self._version.value if _dicts_have_versions() else None

    def is_intact(self) -> bool:
        """Whether it has changed only by imports of submodules, and by private data such as caches."""
        if self._version.value == self._first_version:
            return True
        for name in self._now.keys() | self._before.keys():
            old, new = self._before.get(name, ABSENT), self._now.get(name, ABSENT)
            if old is new or all(value is ABSENT or isinstance(value, ModuleType) for value in (old, new)):
                continue
            if not name.startswith("_") or any(callable(value) or hasattr(value, "__get__") for value in (old, new)):
                return False
        return True


def _version_of(members: dict[str, Any]) -> ctypes.c_uint64:
    """A live view of a dict's `ma_version_tag`, which follows the object's header and its length."""
    return ctypes.c_uint64.from_address(id(members) + object.__basicsize__ + ctypes.sizeof(ctypes.c_ssize_t))


@cache
def _dicts_have_versions() -> bool:
    trial = {"name": 0}
    before = _version_of(trial).value
    trial["name"] = 1
    return _version_of(trial).value != before


class OriginalMatplotlib:
    """What Matplotlib's loaded modules held when this was made."""

    def __init__(self) -> None:
        self.by_name: dict[str, Any] = {}  # Its modules, classes, functions and constants.
        self.names: dict[int, str] = {}  # The other way round, by `id`.
        self.colours = dict(colors.get_named_colors_mapping())
        self._fonts = list(fontManager.ttflist)
        self._converters = dict(units.registry)
        self._locale = locale.setlocale(locale.LC_ALL)
        self._namespaces: list[RecordedMembers] = []
        for name, module in sorted(sys.modules.items()):
            if name.partition(".")[0] in PACKAGES and name not in LEFT_OUT:
                self._record(name, module, module_name=name)
        for name, member in sorted(vars(np).items()):
            if isinstance(member, np.ufunc) or name in REDUCTIONS:
                self._record(f"numpy:{name}", member, module_name="numpy")
        versions = (matplotlib.__version__, ft2font.__freetype_version__, np.__version__, PIL.__version__, sys.version)
        # It tells apart the machines of a cluster that might draw one figure differently.
        self.digest = hashlib.sha256(repr((versions, self._locale, sorted(map(repr, self._fonts)))).encode()).digest()

    def _record(self, name: str, thing: Any, *, module_name: str) -> None:
        """Give a thing its name. For a module or a class, go on to what it defines."""
        if id(thing) in self.names:
            return
        self.names[id(thing)], self.by_name[name] = name, thing
        if not isinstance(thing, ModuleType | type):
            return
        self._namespaces.append(RecordedMembers(thing))
        for key, member in list(vars(thing).items()):
            member = member.__func__ if isinstance(member, staticmethod | classmethod) else member
            is_method = isinstance(thing, type) and isinstance(member, FunctionType)
            is_constant = isinstance(member, Enum) or type(member) is object
            is_defined_here = isinstance(member, type | FunctionType) and member.__module__ == module_name
            if is_method or is_constant or is_defined_here:
                self._record(f"{name}:{key}", member, module_name=module_name)

    def is_intact(self) -> bool:
        """Whether the code, the fonts, the converters of units and the locale are still those of the record."""
        if locale.setlocale(locale.LC_ALL) != self._locale:
            return False
        if fontManager.ttflist != self._fonts or units.registry != self._converters:
            return False
        return all(map(RecordedMembers.is_intact, self._namespaces))


@cache
def original_matplotlib() -> OriginalMatplotlib:
    """This process's record, which the first call takes."""
    return OriginalMatplotlib()
