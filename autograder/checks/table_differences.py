"""Lines up the labels of two frames or series, and says in words how they differ."""

from typing import Any

from .display import digest, show
from .plain_data import plain_cells
from .tables import columns_of, is_frame


def in_label_order(table: Any) -> Any:
    """A table with its columns and its rows in the order of their labels. Rows that share a label go by their cells."""
    if is_frame(table):
        table = table.iloc[:, _order([_key(label) for label in plain_cells(table.columns)])]
    keys: list[Any] = [_key(label) for label in plain_cells(table.index)]
    if len(set(keys)) < len(keys):
        rows = zip(*map(plain_cells, columns_of(table)), strict=True)
        keys = [(key, _key(tuple(map(_without_noise, row)))) for key, row in zip(keys, rows, strict=True)]
    return table.iloc[_order(keys)]


def row_digests(table: Any) -> list[str]:
    """For each row, a digest of its cells."""
    return [digest(list(row)) for row in zip(*map(plain_cells, columns_of(table)), strict=True)]


def _key(label: Any) -> tuple[str, Any]:
    """A label in a form that sorts beside labels of any other kind. It is the same for 1 and 1.0."""
    if isinstance(label, tuple):
        return "tuple", tuple(map(_key, label))
    is_number = isinstance(label, (int, float)) and label == label
    return ("number", label) if is_number else ("other", repr(label))


def _without_noise(cell: Any) -> Any:
    """A cell without the last digits of a fraction, which must not decide the order of two rows."""
    return float(f"{round(cell, 7):.6g}") if isinstance(cell, float) and not cell.is_integer() else cell


def _order(keys: list[Any]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def label_fault(actual: Any, expected: Any, axis: str) -> str:
    """How two lists of labels differ, as the rest of a sentence. `axis` is "column" or "row"."""
    have, want = plain_cells(actual), plain_cells(expected)
    have_keys, want_keys = set(map(_key, have)), set(map(_key, want))
    missing = [label for label in want if _key(label) not in have_keys]
    extra = [label for label in have if _key(label) not in want_keys]
    if missing and extra and len(have) == len(want):
        return f"has the {axis} label {show(extra[0])} where it should have {show(missing[0])}"
    if missing:
        return f"lacks the {axis} {show(missing[0])}"
    if extra:
        return f"has the {axis} {show(extra[0])}, which is not asked for"
    if len(have) != len(want):
        return f"has {len(have)} {axis}s, but it should have {len(want)}"
    # Rows that are right but for their order have been recognised already.
    return "has its columns in another order" if axis == "column" else "pairs its row labels with the wrong values"
