"""Copies a student's value as plain data, so that none of its methods takes part in a verdict."""

import datetime
import numbers
import sys
from typing import Any

import numpy as np

from .tables import NUMERIC, cells_of, columns_of, is_frame, is_table

_DEEPEST = 20  # Anything nested deeper is opaque, which also ends a cycle.


class Opaque:
    """Stands for anything that isn't plain data. It equals nothing."""

    def __repr__(self) -> str:
        return "<an object>"


def plain(value: Any, depth: int = 0) -> Any:
    """Copy a value into exact built-in types, arrays, frames and series.

    Whatever is like a number becomes one. Whatever is like an array, such as a tensor or a sparse matrix, becomes an
    array. Dates, times and intervals become text, and anything else becomes `Opaque`.
    """
    kind = type(value)  # Unlike isinstance, this can't be steered by a __class__ attribute.
    if value is None or kind in (bool, int, float, complex, str, bytes):
        return value
    if depth > _DEEPEST:
        return Opaque()
    if issubclass(kind, (np.ndarray, np.generic)):
        return _plain_array(value, depth)
    if issubclass(kind, str):
        return str.__str__(value)
    if issubclass(kind, dict) and not is_sparse(kind):
        return {_hashable(key, depth): plain(item, depth + 1) for key, item in dict.items(value)}
    if issubclass(kind, (set, frozenset)):
        return {_hashable(item, depth) for item in value}
    if issubclass(kind, (list, tuple, range)):
        items = [plain(item, depth + 1) for item in value]
        return tuple(items) if issubclass(kind, tuple) else items
    if issubclass(kind, (datetime.date, datetime.time, datetime.timedelta)) or _is_span(kind):
        return str(value)
    try:
        return _plain_table(value, depth) if is_table(value) else plain(as_value(value), depth + 1)
    except MemoryError:
        raise
    except Exception:
        return Opaque()


def _is_span(kind: type) -> bool:
    """Whether a class is pandas' Period or Interval, which label the rows of grouped data."""
    return str(kind.__module__).startswith("pandas") and kind.__name__ in ("Period", "Interval")


def is_sparse(kind: type) -> bool:
    """Whether a class is one of SciPy's sparse ones. Those of the DOK format inherit from dict, but leave it empty."""
    return str(kind.__module__).startswith("scipy.sparse")


def as_value(value: Any) -> Any:
    """The number or the NumPy array that an object stands for. Raises an exception if there is none."""
    kind = type(value)
    if kind.__module__.startswith("pandas") and hasattr(value, "dtype"):
        return cells_of(value)
    if issubclass(kind, numbers.Integral):
        return int(value)
    if issubclass(kind, np.ndarray):
        return _unmasked(value)
    if hasattr(kind, "detach"):  # A tensor, which may belong to a graph of gradients.
        return np.array(value.detach().numpy())
    if hasattr(kind, "toarray"):  # A sparse matrix.
        return np.array(value.toarray())
    if hasattr(kind, "__array__"):
        return np.asarray(value)
    try:
        return float(value) if hasattr(kind, "__float__") else complex(value)
    except TypeError:
        return complex(value)


def _plain_array(value: Any, depth: int) -> Any:
    """Copy a NumPy array or scalar. A scalar becomes Python's own, and an array of objects usually becomes lists."""
    array = _unmasked(value)
    if array.dtype.kind not in NUMERIC + "USO":  # Neither numbers, text nor objects: dates, for example.
        array = array.astype(str)
    if array.dtype.kind == "O":
        items = plain(array.tolist(), depth + 1)
        retyped = as_array(items) if array.ndim > 1 else None
        return retyped if retyped is not None and retyped.dtype.kind in NUMERIC else items
    if array.dtype.char in "gG":  # Long doubles, real or complex. Python has no number as wide.
        array = array.astype(float if array.dtype.char == "g" else complex)
    return array if array.ndim else array.item()


def _unmasked(array: Any) -> Any:
    """A plain copy of an array, with nan wherever it was masked."""
    if np.any(getattr(array, "_mask", False)):
        return np.array(array.astype(float if array.dtype.kind in "biuf" else object).filled(np.nan))
    return np.array(array)


def _plain_table(table: Any, depth: int) -> Any:
    """Copy a frame or a series into pandas' own class, with plain data in each column of objects."""
    pandas = sys.modules["pandas"]
    copy = pandas.DataFrame(table).copy() if is_frame(table) else pandas.Series(table).to_frame().copy()
    for position, column in enumerate(columns_of(copy)):
        if column.dtype == object:
            cells = np.fromiter((plain(cell, depth + 1) for cell in cells_of(column)), object)
            copy.isetitem(position, pandas.Series(cells, index=copy.index, dtype=object))
    return copy if is_frame(table) else columns_of(copy)[0].rename(table.name)


def plain_cells(column: Any) -> list[Any]:
    """The values of a column, or the labels of an axis, as a list of plain data."""
    return [plain(cell) for cell in cells_of(column).tolist()]


def without_labels(value: Any) -> Any:
    """Replace each frame and series in plain data by its bare values."""
    if isinstance(value, dict):
        return {key: without_labels(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(without_labels, value))
    return plain(value.to_numpy()) if is_table(value) else value


def has_labels(value: Any) -> bool:
    """Whether plain data holds a frame or a series."""
    if isinstance(value, (dict, list, tuple)):
        return any(map(has_labels, value.values() if isinstance(value, dict) else value))
    return is_table(value)


def has_single_precision(value: Any) -> bool:
    """Whether plain data holds an array of floats that are narrower than Python's."""
    if isinstance(value, (dict, list, tuple)):
        return any(map(has_single_precision, value.values() if isinstance(value, dict) else value))
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.dtype.itemsize < 8


def _hashable(value: Any, depth: int) -> Any:
    """Copy a dict's key or a set's member as plain data that can still be one."""
    copy = plain(value, depth + 1)
    return frozenset(copy) if isinstance(copy, set) else copy


def as_array(value: Any) -> Any:
    """Turn plain data into a rectangular array of numbers or text. Returns None if it is not one."""
    if not isinstance(value, (np.ndarray, list, tuple, int, float, complex)):
        return None
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in NUMERIC + "US" else None
