"""The first real difference between two pieces of plain data, from coarse to fine."""

import math
from collections.abc import Set
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from typing import Any

import numpy as np

from .data import NUMERIC, Opaque, as_array, kind_of, plain, plain_cells, show, without_labels
from .tables import cells_of, columns_of, is_frame, is_table

_EXACT_IN_A_FLOAT = 2**53


class Level(IntEnum):
    TYPE = 1
    SHAPE = 2
    LABEL = 3
    FINITE = 4
    VALUE = 5


@dataclass(frozen=True)
class Difference:
    level: Level
    actual: Any
    expected: Any
    path: tuple[Any, ...] = ()  # The keys and positions that lead to the part that differs.

    def describe(self, subject: str) -> str:
        """What is wrong with `subject`. It names the right keys and shape, so it is only for public examples."""
        if self.level is Level.VALUE:
            return f"{subject} is not right"
        if self.level is Level.FINITE:
            return f"{subject} holds nan or inf"
        if self.level is Level.LABEL:
            return f"{subject} {_label_fault(self.actual, self.expected)}"
        if isinstance(self.actual, dict) and isinstance(self.expected, dict):
            if missing := [key for key in self.expected if key not in self.actual]:
                return f"{subject} lacks the key {show(missing[0])}"
            return f"{subject} has a key that the question doesn't ask for"
        return f"{subject} is {kind_of(self.actual)}, but it should be {kind_of(self.expected)}"


@dataclass(frozen=True)
class Tolerance:
    """Numbers agree within `atol + rtol * abs(expected)`; whole numbers within `atol` alone."""

    rtol: float = 1e-6
    atol: float = 1e-8
    any_shape: bool = False  # Axes of length 1 don't count.

    def difference(self, actual: Any, expected: Any) -> Difference | None:
        if is_table(expected):
            return self._tables(actual, expected)
        if is_table(actual):  # Labels that the question doesn't ask for do no harm.
            found = self.difference(without_labels(actual), expected)
            return replace(found, actual=actual) if found and not found.path else found
        if isinstance(expected, dict):
            if not isinstance(actual, dict):
                return Difference(Level.TYPE, actual, expected)
            if (partners := self._partners(actual.keys(), expected.keys())) is None:
                return Difference(Level.SHAPE, actual, expected)
            return self._coarsest({key: actual[partners.get(key, key)] for key in expected}, expected, list(expected))
        if isinstance(expected, (set, frozenset)) and type(actual) is type(expected):
            return Difference(Level.VALUE, actual, expected) if self._partners(actual, expected) is None else None
        if isinstance(expected, int) and isinstance(actual, (int, float)) and math.isfinite(actual % 2):
            return None if self._is_near(actual, expected) else Difference(Level.VALUE, actual, expected)
        if isinstance(expected, (np.ndarray, int, float, complex)):
            return self._numbers(actual, expected)
        if isinstance(expected, list) and (array := as_array(expected)) is not None and array.dtype.kind in NUMERIC:
            return self._numbers(actual, expected)
        if isinstance(expected, (list, tuple)):
            if not isinstance(actual, (list, tuple)) and not (isinstance(actual, np.ndarray) and actual.ndim == 1):
                return Difference(Level.TYPE, actual, expected)
            if len(actual) != len(expected):
                return Difference(Level.SHAPE, actual, expected)
            items = actual.tolist() if isinstance(actual, np.ndarray) else actual
            return self._coarsest(items, expected, list(range(len(expected))))
        if type(actual) is not type(expected) or isinstance(expected, Opaque):
            return Difference(Level.TYPE, actual, expected)
        return None if actual == expected else Difference(Level.VALUE, actual, expected)

    def _partners(self, actual: Set[Any], expected: Set[Any]) -> dict[Any, Any] | None:
        """A near member of `actual` for each member of `expected` that it lacks, or None if the two don't pair off."""
        if len(actual) != len(expected):
            return None
        # Sorted alike, so that a partner is nearly always the first one tried.
        spare, partners = sorted(actual - expected, key=show), {}
        for member in sorted(expected - actual, key=show):
            place = next((place for place, one in enumerate(spare) if not self.difference(one, member)), None)
            if place is None:
                return None
            partners[member] = spare.pop(place)
        return partners

    def _misses_an_integer(self, actual: Any, expected: Any) -> bool:
        """Whether a list's integer is off by a half or more. Beside floats, `rtol` would allow that of a large one."""
        if not isinstance(expected, list):
            return False
        pairs = zip(np.array(actual, object).flat, np.array(expected, object).flat, strict=True)
        gaps = (abs(Fraction(have.real) - want) for have, want in pairs if type(want) is int)
        return any(gap >= 0.5 and gap > self.atol for gap in gaps)

    def _coarsest(self, actual: Any, expected: Any, keys: list[Any]) -> Difference | None:
        parts = ((key, self.difference(actual[key], expected[key])) for key in keys)
        found = [replace(part, path=(key, *part.path)) for key, part in parts if part]
        return min(found, key=lambda part: part.level, default=None)

    def _tables(self, actual: Any, expected: Any) -> Difference | None:
        if not is_table(actual) or actual.ndim != expected.ndim:
            return Difference(Level.TYPE, actual, expected)
        if is_frame(expected) and _labels_differ(actual.columns, expected.columns):
            return Difference(Level.LABEL, actual, expected)
        if actual.shape != expected.shape:
            return Difference(Level.SHAPE, actual, expected)
        if _labels_differ(actual.index, expected.index):
            return Difference(Level.LABEL, actual, expected)
        labels = plain_cells(expected.columns) if is_frame(expected) else []
        for position, columns in enumerate(zip(columns_of(actual), columns_of(expected), strict=True)):
            if found := self.difference(*(plain(cells_of(column)) for column in columns)):
                level = Level.FINITE if found.level is Level.FINITE else Level.VALUE
                return Difference(level, actual, expected, tuple(labels[position : position + 1]))
        return None

    def _is_near(self, actual: float, expected: int) -> bool:
        """Compare with a whole number exactly: as floats, large ones that differ would be equal."""
        return abs(Fraction(actual) - expected) <= self.atol

    def _numbers(self, actual: Any, expected: Any) -> Difference | None:
        have, want = as_array(actual), np.asarray(expected)
        if have is None or (have.dtype.kind in NUMERIC) != (want.dtype.kind in NUMERIC):
            return Difference(Level.TYPE, actual, expected)
        if self.any_shape:
            have, want = have.squeeze(), want.squeeze()
        # NumPy would broadcast (n, 1) against (n,), and the student would hear of n * n wrong values.
        if have.shape != want.shape:
            return Difference(Level.SHAPE, actual, expected)
        is_whole = want.dtype.kind in "iu" and have.dtype.kind != "c" and np.isfinite(have).all()
        if is_whole and np.abs(want.astype(float)).max(initial=0) >= _EXACT_IN_A_FLOAT:
            near = map(self._is_near, have.ravel().tolist(), want.ravel().tolist())
            return None if all(near) else Difference(Level.VALUE, actual, expected)
        if want.dtype.kind not in NUMERIC and np.array_equal(have, want):
            return None
        if want.dtype.kind in NUMERIC:
            rtol = self.rtol if want.dtype.kind in "fc" else 0.0
            if np.array_equal(have, want) or np.isclose(have, want, rtol=rtol, atol=self.atol, equal_nan=True).all():
                return Difference(Level.VALUE, actual, expected) if self._misses_an_integer(actual, expected) else None
            if (np.isfinite(want) & ~np.isfinite(have)).any():
                return Difference(Level.FINITE, actual, expected)
        return Difference(Level.VALUE, actual, expected)


def _labels_differ(actual: Any, expected: Any) -> bool:
    return Tolerance().difference(plain(cells_of(actual)), plain(cells_of(expected))) is not None


def _label_fault(actual: Any, expected: Any) -> str:
    """What is wrong with a table's labels, as the rest of a sentence. A row's label may be the answer itself."""
    if not is_frame(expected) or not _labels_differ(actual.columns, expected.columns):
        return "has the wrong row labels, or has its rows in another order"
    have, want = plain_cells(actual.columns), plain_cells(expected.columns)
    if missing := [label for label in want if label not in have]:
        return f"lacks the column {show(missing[0])}"
    return "has its columns in another order" if len(have) == len(want) else "has a column that is not asked for"
