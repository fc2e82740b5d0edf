"""Describes and copies a value that a test has just got, without running any of the student's code."""

import sys
from types import GeneratorType
from typing import Any

import numpy as np

from autograder.engine.job import Form, ValueKind

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_KINDS: tuple[tuple[ValueKind, tuple[type, ...]], ...] = (
    ("None", (type(None),)),
    ("truth value", (bool, np.bool_)),
    ("number", (int, float, complex, np.number)),
    ("string", (str,)),
    ("list", (list,)),
    ("tuple", (tuple,)),
    ("dict", (dict,)),
    ("set", (set, frozenset)),
    ("NumPy array", (np.ndarray,)),
    ("generator", (GeneratorType, map, filter, zip)),
)
_LIBRARY_KINDS: tuple[tuple[str, ValueKind], ...] = (("pandas", "DataFrame"), ("pandas", "Series"), ("torch", "Tensor"))
_ALLOWANCE = 2000  # Each unit of it takes about a microsecond to copy.


class NotCopied(Exception):
    """A value is not plain data, or is too large to copy."""


def form_of(value: Any) -> Form:
    """A value's kind, and its shape or length. A subclass has no shape here, since asking for it could run its code."""
    exact = type(value)
    for kind, classes in _KINDS:
        if issubclass(exact, classes):
            if exact is np.ndarray:
                return Form(kind, value.shape)
            return Form(kind, (len(value),) if exact in (list, tuple, dict, set) else None)
    for library, kind in _LIBRARY_KINDS:
        if exact is getattr(sys.modules.get(library), "__dict__", {}).get(kind):
            return Form(kind, tuple(value.shape))
    return Form("object", None)


class Copier:
    """Copies plain data until its allowance is used up. A copy keeps none of the student's objects alive."""

    def __init__(self) -> None:
        self._allowance = _ALLOWANCE

    def copy(self, value: Any, depth: int = 0) -> Any:
        """Copy a value, or raise `NotCopied`."""
        exact = type(value)
        self._spend(1 + (len(value) // 1000 if exact in (str, bytes) else 0))
        if exact in _SCALARS:
            return value
        if depth > 8:
            raise NotCopied
        if exact in (list, tuple, set, frozenset):
            self._spend(len(value) // 20)
            is_flat = _SCALARS.issuperset(map(type, value))
            return exact(value if is_flat else [self.copy(item, depth + 1) for item in value])
        if issubclass(exact, dict) and exact.__module__ in ("builtins", "collections"):
            return {self.copy(key, depth + 1): self.copy(item, depth + 1) for key, item in dict.items(value)}
        if exact.__module__ == "numpy" and issubclass(exact, np.ndarray | np.generic) and not value.dtype.hasobject:
            self._spend(value.nbytes // 1000)
            return np.array(value) if issubclass(exact, np.ndarray) else value.item()
        return self._copy_of_a_library_value(value)

    def _copy_of_a_library_value(self, value: Any) -> Any:
        kind = form_of(value).kind
        if kind in ("DataFrame", "Series"):
            self._spend(100 + value.size // 100)
            return value.copy()
        if kind == "Tensor":
            self._spend(10 + value.numel() // 100)
            return np.array(value.detach().numpy())
        raise NotCopied

    def _spend(self, units: int) -> None:
        if units > self._allowance:
            raise NotCopied
        self._allowance -= units
