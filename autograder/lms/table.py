"""Reads the rows of a file that an LMS or a spreadsheet saved."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from autograder.disk import MB
from autograder.disk.zips import ZIP_SIGNATURE
from autograder.errors import InputError
from autograder.lms.archive import Archive

MAX_MB = 50
_MAX_UNPACKED_MB = 500
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
FIX = "Give the gradebook or worksheet as the LMS saved it, or as a CSV file."

Rows = list[list[str]]


def _sheets(path: Path, data: bytes) -> Iterator[Rows]:
    """The rows of each sheet of a workbook, as text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        entries = Archive(io.BytesIO(data), str(path)).entries if data.startswith(ZIP_SIGNATURE) else []
        if sum(entry.size for entry in entries) > _MAX_UNPACKED_MB * MB:
            raise CalamineError(f"it unpacks to more than {_MAX_UNPACKED_MB} MB")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            yield [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    except (CalamineError, InputError) as error:
        cause = "it is damaged" if isinstance(error, InputError) else error
        raise InputError(path, f"This cannot be read as a spreadsheet: {cause}.", FIX) from None


def possible_tables(path: Path) -> Iterator[Rows]:
    """Each table that the file could be: its sheets, or its text split at each usual separator."""
    with path.open("rb") as file:
        data = file.read(MAX_MB * MB + 1)
    if len(data) > MAX_MB * MB:
        raise InputError(path, f"This file is larger than the limit of {MAX_MB} MB for a roster.", FIX)
    # Blackboard's .xls files are text, so the name says nothing.
    if data.startswith((ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE)):
        yield from _sheets(path, data)
        return
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    csv.field_size_limit(MAX_MB * MB)  # A Moodle worksheet holds each student's whole online text.
    for separator in ",;\t|":
        yield list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
