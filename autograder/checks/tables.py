"""Reads pandas' frames and series, which are both called tables here. It never imports pandas itself."""

import sys
from typing import Any

NUMERIC = "biufc"  # The `dtype.kind` of each of NumPy's kinds of number.


def is_table(value: Any) -> bool:
    """Whether this is a frame or a series."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and issubclass(type(value), (pandas.DataFrame, pandas.Series))


def is_frame(table: Any) -> bool:
    """Whether a table is a frame, and not a series."""
    return bool(table.ndim == 2)


def columns_of(table: Any) -> list[Any]:
    """Each column of a table, as a series. Unlike indexing by label, this copes with two columns of one name."""
    return [column for _, column in table.items()] if is_frame(table) else [table]


def content_of(column: Any) -> str:
    """What kind of thing a column holds, going by its dtype: "dates", "categories", "numbers" and so on."""
    if column.dtype.name == "category":
        return "categories"
    kinds = {"b": "truth values", "M": "dates", "m": "durations", **dict.fromkeys("iufc", "numbers")}
    is_text = all(isinstance(cell, str) for cell in column.dropna().head(20))
    return kinds.get(column.dtype.kind) or ("text" if is_text else "objects")


def cells_of(column: Any) -> Any:
    """A series, an index or one of pandas' own arrays as a NumPy array, with nan or None for what is missing."""
    series = sys.modules["pandas"].Series(column.to_flat_index() if hasattr(column, "levels") else column)
    missing = series.isna().to_numpy()
    if series.dtype.kind in NUMERIC:
        return series.to_numpy(float, na_value=float("nan")) if missing.any() else series.to_numpy()
    cells = series.astype(object).to_numpy(copy=True)
    cells[missing] = None
    return cells
