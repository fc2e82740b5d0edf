"""A student's value as plain data, so that none of its methods takes part in a verdict."""

import datetime
import hashlib
import numbers
import re
import sys
from typing import Any

import numpy as np

from .tables import cells_of, columns_of, is_frame, is_table

NUMERIC = "biufc"  # NumPy's kinds of dtype.
_DEEPEST = 20
_WIDEST = 200


class Opaque:
    """Stands for anything that isn't plain data. It equals nothing."""

    def __repr__(self) -> str:
        return "<an object>"


def plain(value: Any, depth: int = 0) -> Any:
    """A copy made of exact built-in types, arrays, frames and series.

    Whatever is like a number becomes one, and whatever is like an array, such as a tensor or a sparse matrix.
    """
    kind = type(value)  # Unlike isinstance, this can't be steered by a __class__ attribute.
    if value is None or kind in (bool, int, float, complex, str, bytes):
        return value
    if depth > _DEEPEST:
        return Opaque()
    if issubclass(kind, (np.ndarray, np.generic)):
        array = _unmasked(value)
        if array.dtype.kind not in NUMERIC + "USO":
            array = array.astype(str)
        if array.dtype.kind == "O":
            items = plain(array.tolist(), depth + 1)
            numbers_only = as_array(items) if array.ndim > 1 else None
            return numbers_only if numbers_only is not None and numbers_only.dtype.kind in NUMERIC else items
        if array.dtype.char in "gG":  # Python has no number as wide.
            array = array.astype(float if array.dtype.char == "g" else complex)
        return array if array.ndim else array.item()
    if issubclass(kind, str):
        return str.__str__(value)
    if issubclass(kind, dict):
        return {_hashable(key, depth): plain(item, depth + 1) for key, item in dict.items(value)}
    if issubclass(kind, (set, frozenset)):
        return {_hashable(item, depth) for item in value}
    if issubclass(kind, (list, tuple, range)):
        items = [plain(item, depth + 1) for item in value]
        return tuple(items) if issubclass(kind, tuple) else items
    if issubclass(kind, (datetime.date, datetime.time, datetime.timedelta)):
        return str(value)
    try:
        return _plain_table(value, depth) if is_table(value) else plain(as_value(value), depth + 1)
    except MemoryError:
        raise
    except Exception:
        return Opaque()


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


def _unmasked(array: Any) -> Any:
    """A plain copy of an array, with nan wherever it was masked."""
    if np.any(getattr(array, "_mask", False)):
        return np.array(array.astype(float if array.dtype.kind in "biuf" else object).filled(np.nan))
    return np.array(array)


def _plain_table(table: Any, depth: int) -> Any:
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
    """Plain data with the bare values of each frame and series in it."""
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


def _hashable(value: Any, depth: int) -> Any:
    copy = plain(value, depth + 1)
    return frozenset(copy) if isinstance(copy, set) else copy


def as_array(value: Any) -> Any:
    """Plain data as a rectangular array of numbers or text, or None."""
    if not isinstance(value, (np.ndarray, list, tuple, int, float, complex)):
        return None
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in NUMERIC + "US" else None


def kind_of(value: Any) -> str:
    """Plain data in a few words, such as "an array of shape (3, 1)"."""
    if is_table(value):
        return f"a DataFrame of shape {value.shape}" if is_frame(value) else f"a Series of length {len(value)}"
    if isinstance(value, np.ndarray):
        return f"an array of {'' if value.dtype.kind in NUMERIC else 'text of '}shape {value.shape}"
    if isinstance(value, (list, tuple, set, dict)):
        return f"a {type(value).__name__} of {len(value)} item{'' if len(value) == 1 else 's'}"
    if isinstance(value, bool):
        return "a truth value"
    if isinstance(value, (int, float, complex)):
        return "a single number"
    return "None" if value is None else "text" if isinstance(value, (str, bytes)) else "another kind of object"


def show(value: Any) -> str:
    """Plain data on one short line."""
    return shorten(_text(value))


def shorten(text: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text[: _WIDEST + 1])
    return text if len(text) <= _WIDEST else text[: _WIDEST - 4] + " ..."


def _text(value: Any) -> str:
    if is_table(value):
        start = value.head(13)
        cells = [_text(plain_cells(column)) for column in columns_of(start)[:20]]
        if is_frame(value):
            pairs = (f"{_text(label)}: {text}" for label, text in zip(plain_cells(value.columns), cells, strict=False))
            cells = ["{" + ", ".join(pairs) + "}"]
        more = ", ..." if len(value) > len(start) else ""
        return f"{type(value).__name__}({cells[0]}, index={_text(plain_cells(start.index))}{more})"
    if isinstance(value, np.ndarray):
        body = np.array2string(value, separator=", ", threshold=20, edgeitems=2, formatter={"float_kind": _number})
        return re.sub(r"(?<=\[) +|(?<= ) +", "", body.replace("\n", " "))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in list(value.items())[:20]) + "}"
    if isinstance(value, set):
        return "{" + ", ".join(sorted(map(_text, value))) + "}"
    if isinstance(value, (list, tuple)):
        items = map(_text, value) if len(value) <= 12 else [*map(_text, value[:3]), "...", _text(value[-1])]
        body = ", ".join(items)
        return f"[{body}]" if isinstance(value, list) else f"({body}{',' * (len(value) == 1)})"
    if isinstance(value, int) and value.bit_length() > 256:
        return "<a huge number>"
    return _number(value) if isinstance(value, float) else repr(value)


def _number(value: Any) -> str:
    return repr(float(f"{value:.7g}"))


def digest(value: Any) -> str:
    """Equal for plain data that agree to about six digits, whichever containers hold them."""
    return hashlib.sha256(_rounded(value)).hexdigest()[:16]


def _rounded(value: Any) -> bytes:
    if is_table(value):
        return _rounded([plain_cells(part) for part in (*value.axes, *columns_of(value))])
    array = as_array(value)
    if array is not None and array.dtype.kind in "biuf":
        fraction, exponent = np.frexp(np.where(np.abs(array) < 1e-9, 0.0, array.astype(float)))
        return repr(array.shape).encode() + bytes(np.ldexp(np.round(fraction * 2**20), exponent).tobytes())
    if isinstance(value, dict):
        return b"{" + b",".join(sorted(_rounded(pair) for pair in value.items())) + b"}"
    if isinstance(value, (list, tuple)):
        return b"[" + b",".join(map(_rounded, value)) + b"]"
    return _text(value).encode(errors="replace")
