"""Reads tables as an LMS, a spreadsheet or a person saved them: in any encoding, with any separator, or as a workbook.

Each caller says which columns it looks for, and gives the `fix` for a file that cannot be read.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from autograder.disk import MB
from autograder.disk.zips import ZIP_SIGNATURE, DamagedZip, ZipReader
from autograder.errors import InputError

MAX_MB = 50
_MAX_UNPACKED_MB = 500
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ROWS_SEARCHED_FOR_HEADER = 30
_ROWS_SAMPLED = 200  # From a possible header downwards, for a caller that knows a column by what it holds.
_FOOTERS = ("total", "totals", "grandtotal", "average")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\u200b\u200e\u200f\ufeff]")

Rows = list[list[str]]
Columns = dict[str, int]  # The place of each field.


class TableFile(Struct, frozen=True):
    """A file's rows, split at its header."""

    path: Path
    header: list[str]
    columns: Columns  # Empty if no row is a header.
    body: Rows  # The rows below the header, or all rows if there is none.
    first_number: int  # Of the body's first row, as a spreadsheet shows it.

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row of the body but the header's repeats, after the words that name it in a message."""
        for number, row in enumerate(self.body, self.first_number):
            if [cell.strip() for cell in self.padded(row)] != self.header:
                yield f"{self.path}, row {number}", row

    def padded(self, row: list[str]) -> list[str]:
        """A row with exactly one cell for each column."""
        return (row + [""] * len(self.header))[: len(self.header)]

    def check_width(self, where: str, row: list[str]) -> None:
        """Refuse a row that runs past the header, since its cells may have slipped."""
        if any(cell.strip() for cell in row[len(self.header) :]):
            raise InputError(where, "This row has more cells than the header.", "Put quotes around text with a comma.")


def read_table(path: Path, columns_of: Callable[[list[str], Rows], Columns], fix: str) -> TableFile:
    """Read a file in the way that gives the header with the most fields.

    `columns_of` is given a row and those below it, and says which fields that row names.
    """
    best = TableFile(path, [], {}, [], 1)
    for rows in _possible_tables(path, fix):
        if not best.columns and not best.body:
            best = TableFile(path, [], {}, rows, 1)
        for index, row in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER]):
            columns = columns_of(row, rows[index + 1 : index + _ROWS_SAMPLED])
            if len(columns) > len(best.columns):
                best = TableFile(path, [title.strip() for title in row], columns, rows[index + 1 :], index + 2)
    return best


def named_columns(header: list[str], titles: Mapping[str, str]) -> Columns:
    """The place of each field that a row names. `titles` has each field's squashed headers, best first."""
    places: dict[str, int] = {}
    for place, title in enumerate(header):
        places.setdefault(squash(_INVISIBLE.sub("", title[:100])), place)
    columns: Columns = {}
    for name, spellings in titles.items():
        for title in spellings.split():
            if title in places:
                columns.setdefault(name, places[title])
    return columns


def squash(text: str) -> str:
    """Text without its case, spaces and punctuation, in any script."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(letter for letter in text if unicodedata.category(letter)[0] in "LMN")


def plain_text(cell: str) -> str:
    """A cell without invisible characters and surplus spaces, and with composed accents."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))


def plain_id(where: str, text: str) -> str:
    """An id without its decoration. Brightspace writes #4821, and a spreadsheet may write 4821.0 or ="4821"."""
    text = re.sub(r'^[#\']|^="|"$', "", text)
    text = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", text):
        raise InputError(where, f"A spreadsheet has rounded the id {text}.", "Give the file as the LMS saved it.")
    return text


def comparable_id(text: str) -> str:
    """An id without its letter case, or a number without the leading zeros that a spreadsheet drops."""
    return (text.lstrip("0") or "0") if text.isdigit() else unicodedata.normalize("NFC", text).casefold()


def is_total(row: list[str]) -> bool:
    """Whether a row sums up the others."""
    filled = [cell.strip() for cell in row if cell.strip()]
    # "Total" is also a surname, but a student's row goes on with a first name or an address.
    has_other_words = any(letter.isalpha() for cell in filled[1:] for letter in cell)
    return bool(filled) and squash(filled[0]) in _FOOTERS and not has_other_words


def _possible_tables(path: Path, fix: str) -> Iterator[Rows]:
    """Each table that the file could be: its sheets, or its text split at each usual separator."""
    with path.open("rb") as file:
        data = file.read(MAX_MB * MB + 1)
    if len(data) > MAX_MB * MB:
        raise InputError(path, f"This file is larger than the limit of {MAX_MB} MB for a table.", fix)
    # Blackboard's .xls files are text, so the name says nothing.
    if data.startswith((ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE)):
        yield from _sheets(path, data, fix)
        return
    text = _decoded(data)
    csv.field_size_limit(MAX_MB * MB)  # A Moodle worksheet holds each student's whole online text.
    for separator in ",;\t|":
        yield list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))


def _decoded(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit  # Slow to import.

        return UnicodeDammit(data, user_encodings=["windows-1252"]).unicode_markup or ""


def _sheets(path: Path, data: bytes, fix: str) -> Iterator[Rows]:
    """The rows of each sheet of a workbook, as text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        members = ZipReader(io.BytesIO(data)).members if data.startswith(ZIP_SIGNATURE) else []
        if sum(member.size for member in members) > _MAX_UNPACKED_MB * MB:
            raise CalamineError(f"it unpacks to more than {_MAX_UNPACKED_MB} MB")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            yield [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    except (CalamineError, DamagedZip) as error:
        cause = "it is damaged" if isinstance(error, DamagedZip) else error
        raise InputError(path, f"This cannot be read as a spreadsheet: {cause}.", fix) from None
