"""Compares two pieces of plain data, and finds the first real difference, from coarse to fine."""

import math
from collections.abc import Set
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from typing import Any

import numpy as np

from .display import kind_of, show
from .plain_data import Opaque, as_array, plain, plain_cells, without_labels
from .table_differences import in_label_order, label_fault, row_digests
from .tables import NUMERIC, cells_of, columns_of, content_of, is_frame, is_table

TRANSPOSED = "has its rows and columns swapped"
_EXACT_IN_A_FLOAT = 2**53  # A float holds every whole number below this.


class Level(IntEnum):
    """The kind of a difference. A lower level is coarser, and is reported first."""

    TYPE = 1
    SHAPE = 2  # Also a length, or a dict's keys.
    LABEL = 3  # A table's columns or index.
    FINITE = 4  # nan or inf in place of a number.
    VALUE = 5


@dataclass(frozen=True)
class Difference:
    """Where and how two values differ. `actual` and `expected` are the parts at the end of `path`."""

    level: Level
    actual: Any
    expected: Any
    path: tuple[Any, ...] = ()  # The keys and positions that lead to the part that differs.
    column: tuple[Any, ...] = ()  # The label of the frame's column whose cells differ, if that is the difference.
    contents: tuple[str, str] | None = None  # What that column holds and what it should, if those differ in kind.
    pattern: str = ""  # How the right numbers were misplaced, as the rest of a sentence that holds none of them.

    def describe(self, subject: str) -> str:
        """Say what is wrong with `subject`. This names the right keys and shape, so it is only for public examples."""
        if self.pattern:
            return f"{subject} {self.pattern}"
        place = f" in the column {show(self.column[0])}" if self.column else ""
        if self.contents:
            return f"{subject} holds {self.contents[0]}{place}, but it should hold {self.contents[1]}"
        if self.level is Level.VALUE:
            return f"{subject} is not right{place}"
        if self.level is Level.FINITE:
            return f"{subject} holds nan or inf{place}"
        if self.level is not Level.TYPE and is_table(self.actual) and is_table(self.expected):
            return f"{subject} {_label_fault(self.actual, self.expected)}"
        if isinstance(self.actual, dict) and isinstance(self.expected, dict):
            if missing := [key for key in self.expected if key not in self.actual]:
                return f"{subject} lacks the key {show(missing[0])}"
            return f"{subject} has a key that the question doesn't ask for"
        return f"{subject} is {kind_of(self.actual)}, but it should be {kind_of(self.expected)}"


@dataclass(frozen=True)
class Tolerance:
    """How near is near enough. Numbers agree within `atol + rtol * abs(expected)`, whole ones within `atol`."""

    rtol: float = 1e-6
    atol: float = 1e-8
    any_shape: bool = False  # Axes of length 1 don't count.
    any_order: bool = False  # A table's rows and columns are matched by their labels.
    same_type: bool = False  # A list, a tuple, an array and a table don't stand for each other, nor do kinds of column.
    is_default: bool = False  # The instructor chose neither `rtol` nor `atol`.

    @classmethod
    def chosen(cls, rtol: float | None, atol: float | None, **options: bool) -> "Tolerance":
        """The tolerance for an instructor's options, in which None leaves a limit at its default."""
        limits = {name: value for name, value in (("rtol", rtol), ("atol", atol)) if value is not None}
        return cls(**limits, **options, is_default=not limits)  # type: ignore[arg-type]

    def for_single_precision(self) -> "Tolerance":
        """The tolerance for work in float32, where adding in another order already changes the sixth digit."""
        return replace(self, rtol=1e-4, atol=1e-6) if self.is_default else self

    def difference(self, actual: Any, expected: Any) -> Difference | None:
        """Find the coarsest difference between two pieces of plain data. Returns None if they agree."""
        if _is_same_numbers(actual, expected):  # As most right answers give, and quick to see.
            return None
        if is_table(expected):
            return self._tables(actual, expected)
        if self.same_type and isinstance(expected, (list, tuple, np.ndarray)):
            if type(actual) is not type(expected):
                return Difference(Level.TYPE, actual, expected)
            if not isinstance(expected, np.ndarray):
                return self._sequences(actual, expected)
        if is_table(actual):  # Labels that the question doesn't ask for do no harm.
            difference = self.difference(without_labels(actual), expected)
            return replace(difference, actual=actual) if difference and not difference.path else difference
        if isinstance(expected, dict):
            return self._dicts(actual, expected)
        if isinstance(expected, (set, frozenset)) and type(actual) is type(expected):
            return Difference(Level.VALUE, actual, expected) if self._partners(actual, expected) is None else None
        # With `% 2`, isfinite does not overflow on an integer that is too large for a float.
        if isinstance(expected, int) and isinstance(actual, (int, float)) and math.isfinite(actual % 2):
            return None if self._is_near(actual, expected) else Difference(Level.VALUE, actual, expected)
        if isinstance(expected, (np.ndarray, int, float, complex)):
            return self._arrays(actual, expected)
        if _is_list_of_numbers(expected):
            return self._arrays(actual, expected)
        if isinstance(expected, (list, tuple)):
            return self._sequences(actual, expected)
        if type(actual) is not type(expected) or isinstance(expected, Opaque):
            return Difference(Level.TYPE, actual, expected)
        return None if actual == expected else Difference(Level.VALUE, actual, expected)

    def _dicts(self, actual: Any, expected: dict[Any, Any]) -> Difference | None:
        """Compare with a dict. Its keys may be numbers, so they too need only be near."""
        if not isinstance(actual, dict):
            return Difference(Level.TYPE, actual, expected)
        partners = self._partners(actual.keys(), expected.keys())
        if partners is None:
            return Difference(Level.SHAPE, actual, expected)
        by_expected_key = {key: actual[partners.get(key, key)] for key in expected}
        return self._coarsest(by_expected_key, expected, list(expected))

    def _sequences(self, actual: Any, expected: list[Any] | tuple[Any, ...]) -> Difference | None:
        """Compare with a list or a tuple, item by item. A list, a tuple or a flat array will do for either."""
        if isinstance(actual, np.ndarray) and actual.ndim == 1:
            items = actual.tolist()
        elif isinstance(actual, (list, tuple)):
            items = actual
        else:
            return Difference(Level.TYPE, actual, expected)
        if len(items) != len(expected):
            return Difference(Level.SHAPE, actual, expected)
        return self._coarsest(items, expected, list(range(len(expected))))

    def _partners(self, actual: Set[Any], expected: Set[Any]) -> dict[Any, Any] | None:
        """Pair each member of `expected` that `actual` lacks with a near member of `actual`.

        For `{0.1 + 0.2, 1}` and `{0.3, 1}` it gives `{0.3: 0.1 + 0.2}`. Returns None if the two don't pair off.
        """
        if len(actual) != len(expected):
            return None
        # Sorted alike, so that a partner is nearly always the first one tried.
        spare = sorted(actual - expected, key=show)
        partners = {}
        for member in sorted(expected - actual, key=show):
            near_places = (place for place, candidate in enumerate(spare) if not self.difference(candidate, member))
            place = next(near_places, None)
            if place is None:
                return None
            partners[member] = spare.pop(place)
        return partners

    def _misses_an_integer(self, actual: Any, expected: Any) -> bool:
        """Whether `actual` is off from an integer in an expected list by a half or more, and by more than `atol`.

        A list that also holds floats becomes an array of floats, where `rtol` would let a large integer be that far
        off.
        """
        if not isinstance(expected, list):
            return False
        pairs = zip(np.array(actual, object).flat, np.array(expected, object).flat, strict=True)
        gaps = (abs(Fraction(have.real) - want) for have, want in pairs if type(want) is int)
        return any(gap >= 0.5 and gap > self.atol for gap in gaps)

    def _coarsest(self, actual: Any, expected: Any, keys: list[Any]) -> Difference | None:
        """Compare the items under these keys, and give the first difference of the lowest level."""
        parts = ((key, self.difference(actual[key], expected[key])) for key in keys)
        differences = [replace(part, path=(key, *part.path)) for key, part in parts if part]
        return min(differences, key=lambda part: part.level, default=None)

    def _tables(self, actual: Any, expected: Any) -> Difference | None:
        """Compare with a frame or a series: its columns, its shape, its index, and then its cells."""
        if not is_table(actual) or actual.ndim != expected.ndim:
            return Difference(Level.TYPE, actual, expected)
        if self.any_order:
            return self._tables_in_order(in_label_order(actual), in_label_order(expected))
        difference = self._tables_in_order(actual, expected)
        return replace(difference, pattern=self._misplacement(actual, expected)) if difference else None

    def _misplacement(self, actual: Any, expected: Any) -> str:
        """How a table that differs holds the right cells all the same, if it does."""
        if (
            is_frame(expected)
            and actual.shape[::-1] == expected.shape
            and not self._tables_in_order(actual.T, expected)
        ):
            return TRANSPOSED
        if actual.shape != expected.shape or (is_frame(expected) and _labels_differ(actual.columns, expected.columns)):
            return ""
        has_the_rows = not self._tables_in_order(in_label_order(actual), in_label_order(expected))
        if not has_the_rows and plain_cells(expected.index) == list(
            range(len(expected))
        ):  # Its rows are only numbered.
            have, want = row_digests(actual), row_digests(expected)
            has_the_rows = have != want and sorted(have) == sorted(want)
        return "has the right rows in another order" if has_the_rows else ""

    def _tables_in_order(self, actual: Any, expected: Any) -> Difference | None:
        """Compare two frames, or two series, position by position."""
        if is_frame(expected) and _labels_differ(actual.columns, expected.columns):
            return Difference(Level.LABEL, actual, expected)
        if actual.shape != expected.shape:
            return Difference(Level.SHAPE, actual, expected)
        if _labels_differ(actual.index, expected.index):
            return Difference(Level.LABEL, actual, expected)
        labels = plain_cells(expected.columns) if is_frame(expected) else []
        by_value = replace(self, same_type=False)
        for position, (have, want) in enumerate(zip(columns_of(actual), columns_of(expected), strict=True)):
            difference = by_value.difference(plain(cells_of(have)), plain(cells_of(want)))
            if not difference and not self.same_type:
                continue
            column = tuple(labels[position : position + 1])
            contents = content_of(have), content_of(want)
            # Categories stand for their values, so they explain no difference between values.
            if contents[0] != contents[1] and not (difference and {"categories", "objects"} & set(contents)):
                return Difference(Level.VALUE, actual, expected, column=column, contents=contents)
            if difference:
                level = Level.FINITE if difference.level is Level.FINITE else Level.VALUE
                return Difference(level, actual, expected, column=column)
        return None

    def _is_near(self, actual: float, expected: int) -> bool:
        """Compare with a whole number exactly: as floats, large ones that differ would be equal."""
        return abs(Fraction(actual) - expected) <= self.atol

    def _arrays(self, actual: Any, expected: Any) -> Difference | None:
        """Compare with a number, an array or a list of numbers, as arrays."""
        have, want = as_array(actual), np.asarray(expected)
        if have is None or (have.dtype.kind in NUMERIC) != (want.dtype.kind in NUMERIC):
            return Difference(Level.TYPE, actual, expected)
        if self.any_shape:
            have, want = have.squeeze(), want.squeeze()
        # NumPy would broadcast (n, 1) against (n,), and the student would hear of n * n wrong values.
        if have.shape != want.shape:
            is_matrix = want.ndim == 2 and min(want.shape) > 1 and have.T.shape == want.shape
            is_transposed = is_matrix and not self._arrays(have.T, want)
            return Difference(Level.SHAPE, actual, expected, pattern=TRANSPOSED if is_transposed else "")
        is_whole = want.dtype.kind in "iu" and have.dtype.kind != "c" and np.isfinite(have).all()
        if is_whole and np.abs(want.astype(float)).max(initial=0) >= _EXACT_IN_A_FLOAT:
            near = map(self._is_near, have.ravel().tolist(), want.ravel().tolist())
            return None if all(near) else Difference(Level.VALUE, actual, expected)
        if want.dtype.kind not in NUMERIC:
            return None if np.array_equal(have, want) else Difference(Level.VALUE, actual, expected)
        rtol = self.rtol if want.dtype.kind in "fc" else 0.0
        if np.array_equal(have, want) or np.isclose(have, want, rtol=rtol, atol=self.atol, equal_nan=True).all():
            return Difference(Level.VALUE, actual, expected) if self._misses_an_integer(actual, expected) else None
        is_not_finite = (np.isfinite(want) & ~np.isfinite(have)).any()
        return Difference(Level.FINITE if is_not_finite else Level.VALUE, actual, expected)


def _is_same_numbers(actual: Any, expected: Any) -> bool:
    """Whether these are one and the same float, or arrays of one shape and kind with the very same numbers."""
    if type(actual) is float and type(expected) is float:
        return actual == expected
    if type(actual) is not np.ndarray or type(expected) is not np.ndarray or expected.dtype.kind not in "bif":
        return False
    return (actual.shape, actual.dtype) == (expected.shape, expected.dtype) and actual.tobytes() == expected.tobytes()


def _is_list_of_numbers(value: Any) -> bool:
    """Whether this is a list, perhaps of lists, that makes a rectangular array of numbers."""
    array = as_array(value) if isinstance(value, list) else None
    return array is not None and array.dtype.kind in NUMERIC


def _labels_differ(actual: Any, expected: Any) -> bool:
    """Whether two indexes of tables differ, by the default tolerance."""
    return Tolerance().difference(plain(cells_of(actual)), plain(cells_of(expected))) is not None


def _label_fault(actual: Any, expected: Any) -> str:
    """What is wrong with a table's labels, as the rest of a sentence."""
    if is_frame(expected) and _labels_differ(actual.columns, expected.columns):
        return label_fault(actual.columns, expected.columns, "column")
    if len(actual) != len(expected) and plain_cells(expected.index) == list(range(len(expected))):
        return f"has {len(actual)} row{'' if len(actual) == 1 else 's'}, but it should have {len(expected)}"
    return label_fault(actual.index, expected.index, "row")
