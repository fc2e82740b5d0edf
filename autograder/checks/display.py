"""Writes plain data out: in words or on one line for a message, and as a digest that groups equal wrong results."""

import hashlib
import re
from typing import Any

import numpy as np

from .plain_data import as_array, plain_cells
from .tables import NUMERIC, columns_of, is_frame, is_table

_WIDEST = 200  # The characters of a value that a message shows.


def kind_of(value: Any) -> str:
    """Say what kind of plain data this is, such as "an array of shape (3, 1)"."""
    if is_table(value):
        return f"a DataFrame of shape {value.shape}" if is_frame(value) else f"a Series of length {len(value)}"
    if isinstance(value, np.ndarray):
        kind = "an array" if value.dtype.kind in NUMERIC else "an array of text"
        return f"{kind} of shape {value.shape}"
    if isinstance(value, (list, tuple, set, dict)):
        return f"a {type(value).__name__} of {len(value)} item{'' if len(value) == 1 else 's'}"
    if isinstance(value, bool):
        return "a truth value"
    if isinstance(value, (int, float, complex)):
        return "a single number"
    if isinstance(value, (str, bytes)):
        return "text"
    return "None" if value is None else "another kind of object"


def show(value: Any) -> str:
    """Write plain data on one short line."""
    return shorten(_text(value))


def shorten(text: str) -> str:
    """Cut a text to one short line, with a space for each character that can't be printed."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[: _WIDEST + 1])
    return text if len(text) <= _WIDEST else text[: _WIDEST - 4] + " ..."


def _text(value: Any) -> str:
    """Write plain data much as `repr` would, with the middle or the end of a long container left out."""
    if is_table(value):
        return _table_text(value)
    if isinstance(value, np.ndarray):
        body = np.array2string(value, separator=", ", threshold=20, edgeitems=2, formatter={"float_kind": _number})
        # NumPy pads numbers with spaces to line them up, which is of no use on one line.
        return re.sub(r"(?<=\[) +|(?<= ) +", "", body.replace("\n", " "))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in list(value.items())[:20]) + "}"
    if isinstance(value, set):
        return "{" + ", ".join(sorted(map(_text, value))) + "}"
    if isinstance(value, (list, tuple)):
        items = map(_text, value) if len(value) <= 12 else [*map(_text, value[:3]), "...", _text(value[-1])]
        body = ", ".join(items)
        if isinstance(value, list):
            return f"[{body}]"
        return f"({body},)" if len(value) == 1 else f"({body})"
    if isinstance(value, int) and value.bit_length() > 256:
        return "<a huge number>"
    return _number(value) if isinstance(value, float) else repr(value)


def _table_text(table: Any) -> str:
    """The first rows and columns of a frame or a series, such as `Series([1, 2], index=['a', 'b'])`."""
    start = table.head(13)
    columns = [_text(plain_cells(column)) for column in columns_of(start)[:20]]
    if is_frame(table):
        pairs = (f"{_text(label)}: {text}" for label, text in zip(plain_cells(table.columns), columns, strict=False))
        body = "{" + ", ".join(pairs) + "}"
    else:
        body = columns[0]
    more = ", ..." if len(table) > len(start) else ""
    return f"{type(table).__name__}({body}, index={_text(plain_cells(start.index))}{more})"


def _number(value: Any) -> str:
    """Write a float to seven digits."""
    return repr(float(f"{value:.7g}"))


def digest(value: Any) -> str:
    """A short hash that is equal for plain data that agree to about six digits, whichever containers hold them."""
    return hashlib.sha256(_rounded(value)).hexdigest()[:16]


def _rounded(value: Any) -> bytes:
    """The bytes that `digest` hashes. Each number is rounded to 20 bits, and a tiny one to zero."""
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
