"""Reads the cells of a student's notebook file, trusting nothing about its form."""

import hashlib
import json
from typing import Any

from msgspec import Struct, field

from autograder.course.model import Kind
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.contents import Content
from autograder.words import without_surrogates

MAX_CODE_MB = 5
MAX_CONTAINERS = 2_000_000  # Three bytes of JSON can cost sixty of memory.
_KINDS: dict[str, Kind] = {"code": "code", "markdown": "markdown", "heading": "markdown", "raw": "raw"}


class Unreadable(Exception):
    """A student's file cannot be read. The text completes a sentence that begins with the file's name."""


class Damaged(Unreadable):
    """A notebook file within the limits is broken. Some of its cells may survive: see `salvage`."""


class SavedCell(Struct, kw_only=True, eq=False):
    """One cell as the student saved it. Repairs change it in place."""

    kind: Kind
    source: str
    grade_id: str = ""
    cell_id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)  # Unchecked, and never passed on.
    attachments: dict[str, Any] = field(default_factory=dict)
    home: int | None = None  # The index of the template's cell that it stands for.

    @property
    def marks(self) -> dict[str, Any]:
        """The cell's `metadata.nbgrader`."""
        return dict(typed(self.metadata.get("nbgrader"), dict))


def load_notebook(content: Content, options: Options) -> dict[str, Any]:
    """Parse a notebook file within the limits. Returns its JSON, with a list under `cells`, or raises Unreadable."""
    if len(content) > options.max_notebook_mb * MB:
        raise Unreadable(f"is larger than {options.max_notebook_mb} MB (c.Autograder.max_notebook_mb)")
    data = bytes(content)
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
        if has_too_many_containers(text):
            raise Unreadable(f"holds more than {MAX_CONTAINERS:,} lists and objects")
        notebook = json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable("is nested too deeply to be a notebook") from None
    except ValueError as error:
        raise Damaged(_why_not_json(data, error)) from None
    if isinstance(notebook, dict) and "cells" not in notebook:
        sheets = [typed(sheet, dict) for sheet in typed(notebook.get("worksheets"), list)]
        if sheets:
            notebook["cells"] = [cell for sheet in sheets for cell in typed(sheet.get("cells"), list)]
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise Unreadable("is JSON, but not a notebook: it has no list of cells")
    if len(notebook["cells"]) > options.max_cells:
        raise Unreadable(f"has more than {options.max_cells} cells (c.Autograder.max_cells)")
    return notebook


def has_too_many_containers(text: str) -> bool:
    """Whether JSON holds too many lists and objects to build. Brackets inside its strings are only text."""
    if len(text) <= MAX_CONTAINERS or text.count("[") + text.count("{") <= MAX_CONTAINERS:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    containers = quotes = 0
    for start in range(0, len(unescaped), MB):  # In pieces, as a flood of quotes would split into too many parts.
        parts = unescaped[start : start + MB].split('"')
        outside = "".join(parts[quotes % 2 :: 2])
        containers += outside.count("[") + outside.count("{")
        quotes += len(parts) - 1
    return containers > MAX_CONTAINERS


def saved_cells(notebook: dict[str, Any]) -> list[SavedCell]:
    """The cells of a loaded notebook. Their outputs stay behind."""
    cells = [_cell(cell, number) for number, cell in enumerate(notebook["cells"], 1) if cell is not None]
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE_MB * MB:
        raise Unreadable(f"holds more than {MAX_CODE_MB} MB of code")
    return cells


def as_released(cell: SavedCell) -> bool | None:
    """Whether the cell still fits the checksum that nbgrader gave it; None if it has none.

    A student can forge it, so it may decide a note or a warning but never a score.
    """
    marks = cell.marks
    if not isinstance(marks.get("checksum"), str):
        return None
    grade, solution = bool(marks.get("grade")), bool(marks.get("solution"))
    locked = not solution and (grade or bool(marks.get("locked")))
    try:
        points = str(float(marks["points"])) if grade else ""
    except (LookupError, TypeError, ValueError, OverflowError):
        return False
    rest = f"{marks.get('cell_type', cell.kind)}{grade}{solution}{locked}{cell.grade_id}{points}"
    texts = (cell.source + rest, cell.source.replace("\n", "\r\n") + rest)
    return any(
        hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest() == marks["checksum"]
        for text in texts
    )


def clean(text: str) -> str:
    """Make text safe to run, store and compare: Unix line ends, no NUL, no half of a surrogate pair."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        text = text.replace("\0", "")
    return without_surrogates(text)


def typed(value: Any, kind: type) -> Any:
    """The value, or an empty one if JSON gave it another type."""
    return value if isinstance(value, kind) else kind()


def _text(value: Any) -> str:
    """A notebook's text, which JSON holds as one string or as a list of lines."""
    return clean(value if isinstance(value, str) else "".join(value))


def _cell(cell: Any, number: int) -> SavedCell:
    """Read one cell's JSON. `number` counts from 1, for the message."""
    try:
        source = cell.get("source", cell.get("input"))  # Before nbformat 4, code was `input`.
        if isinstance(source, dict):
            raise TypeError
        text = "" if source is None else _text(source)
    except (AttributeError, TypeError):
        raise Damaged(f"is damaged: cell {number} holds no text") from None
    metadata = typed(cell.get("metadata"), dict)
    marks = typed(metadata.get("nbgrader"), dict)
    likeliest: Kind = "code" if "outputs" in cell else "raw"
    kind = _KINDS.get(typed(cell.get("cell_type"), str).lower(), likeliest)
    return SavedCell(
        kind=kind,
        source=text,
        grade_id=clean(typed(marks.get("grade_id"), str)),
        cell_id=typed(cell.get("id") or metadata.get("id"), str),
        metadata=metadata,
        attachments=_attachments(cell["attachments"]) if "attachments" in cell else {},
    )


def _attachments(attachments: Any) -> dict[str, Any]:
    """A cell's attachments by name and media type, or none if they are malformed."""
    try:
        return {
            clean(name): {clean(mime): _text(data) for mime, data in bundle.items()}
            for name, bundle in attachments.items()
        }
    except (AttributeError, TypeError):
        return {}


def _why_not_json(data: bytes, error: ValueError) -> str:
    """Say what a file that is not JSON seems to be, as the text of an Unreadable."""
    start = data[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return "is empty"
    if b"\n<<<<<<< " in data:
        return "holds the marks of an unresolved Git conflict"
    for signature, kind in ((b"<", "a web page"), (b"%PDF", "a PDF"), (b"PK", "a zip archive")):
        if start.startswith(signature):
            return f"is {kind}, not a notebook"
    if isinstance(error, UnicodeDecodeError):
        return f"is not UTF-8 text (byte {error.start}), so Jupyter cannot open it either"
    if start.startswith(b"{") and isinstance(error, json.JSONDecodeError):
        return f"is cut short or damaged: its JSON breaks at line {error.lineno}, column {error.colno}"
    return "is not a notebook: it does not hold JSON"
