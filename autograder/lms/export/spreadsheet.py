"""Turns rows into CSV, escaping text that a spreadsheet would run. `results` and `gradebooks` choose the columns."""

import csv
import io
import re
from collections.abc import Iterable

Row = list[str | float | None]

# A spreadsheet set to another separator starts a new cell at a semicolon, tab or line break, quoted or not.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"\x00-\x1f\ufeff]*[=+\-@＝＋－＠])""")
_HARMLESS = re.compile(r"-|[+-]?\d+([.,]\d+)?")


def plain_decimal(value: float) -> str:
    """A number without an exponent, and without the noise that adding floats leaves."""
    return f"{round(value, 6) + 0.0:.6f}".rstrip("0").rstrip(".")  # Adding 0.0 turns -0.0 into 0.0.


def is_formula(text: str) -> bool:
    """Whether a spreadsheet could run any part of this text. A signed number or a lone dash is harmless."""
    return bool(_FORMULA.search(text)) and not _HARMLESS.fullmatch(text)


def _field(value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return plain_decimal(value)
    return _FORMULA.sub(r"\1'", value) if is_formula(value) else value


def write_csv(rows: Iterable[Row], *, quote_all: bool = False) -> bytes:
    """The rows as CSV. None becomes a blank, and text that would start a formula gains a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows(map(_field, row) for row in rows)
    return text.getvalue().encode()
