"""Reads a class list: an LMS's gradebook or worksheet, or any table with usernames, numbers or addresses."""

import re
import unicodedata
from pathlib import Path

from msgspec import Struct

from autograder.disk.tables import Rows, is_total, named_columns, plain_id, plain_text, read_table, squash
from autograder.errors import InputError
from autograder.lms.model import Identity, System

ID_FIELDS = ("id", "username", "number", "email")  # The fields of an Identity that tell one person from another.

# Each field's headers, as `squash` leaves them, best first.
_HEADERS = {
    "id": "downloadid lmsuserid canvasuserid",
    "username": "sisloginid username loginid login netid",
    "number": "sisuserid orgdefinedid idnumber studentid sid studentnumber",
    "email": "email emailaddress",
    "name": "student fullname name studentname",
    "first_name": "firstname givenname",
    "last_name": "lastname surname familyname",
    "group": "group groupname",
    "bare_id": "id",  # Canvas's download id. In any other table, a username or a student number.
    "section": "section",
    # The rest are the columns of Moodle's grading worksheet.
    "participant": "identifier",
    "grade": "grade",
    "maximum": "maximumgrade",
    "changeable": "gradecanbechanged",
    "submitted": "lastmodifiedsubmission",
    "graded": "lastmodifiedgrade",
    "comment": "feedbackcomments",
    "scale": "scale",
}
_FIX = "Give the gradebook or worksheet as the LMS saved it, or as a CSV file."
_PARTICIPANT = re.compile(r"\D*?([0-9]+)")


class RosterRow(Struct, frozen=True):
    """One student's row of a roster."""

    identity: Identity
    cells: tuple[str, ...]  # As they were written, one for each column.


class Roster(Struct, frozen=True, kw_only=True):
    """A class list, with every cell of its students' rows."""

    path: Path
    header: tuple[str, ...]
    columns: dict[str, int]  # The place of each field of _HEADERS that it has.
    rows: list[RosterRow]
    ids_of: System | None  # Whose download ids it holds. None for a column that the grader added, or none at all.
    points: tuple[str, ...] = ()  # Canvas's row of maximum points.

    def possible_groups(self, row: RosterRow) -> tuple[str, ...]:
        """The cells of a row that could name its group. In a translated worksheet, that column has no fixed place."""
        if "group" in self.columns:
            return (self.cell(row, "group"),)
        return row.cells[2 : self.columns.get("grade", 0)] if self.ids_of == "moodle" else ()

    def cell(self, row: RosterRow, name: str) -> str:
        """A row's value for a field such as "group". Empty if the roster has no such column."""
        return row.cells[self.columns[name]].strip() if name in self.columns else ""


def read_roster(path: Path) -> Roster:
    """Read a roster, passing over titles, remarks and totals. Raises InputError where a student could be misread."""
    table = read_table(path, _columns, _FIX)
    header, columns = table.header, table.columns
    if not columns:
        cause = "No header row names a column that identifies students, such as ID, Identifier, Username or Email."
        raise InputError(path, cause, _FIX)
    ids_of = _whose_ids(header, columns)
    if ids_of == "canvas" and "id" in columns:  # In the roster of a group set, user_id is the student number.
        columns = named_columns(header, {"number": "userid"}) | columns
    elif ids_of == "canvas":
        columns["id"] = columns["bare_id"]
    elif not ids_of and "bare_id" in columns:
        columns.setdefault("number" if "username" in columns else "username", columns["bare_id"])

    rows: dict[str, RosterRow] = {}
    points: list[str] = []
    for where, written in table.rows():
        cells = table.padded(written)
        identity = _identity(where, cells, columns)
        key = next((f"{name} {getattr(identity, name)}" for name in ID_FIELDS if getattr(identity, name)), "")
        if ids_of == "canvas" and not key and not rows and any(map(as_number, written)):
            points = cells  # Its title, "Points Possible", follows the site's language.
        if not key or _is_remark(written, len(header), identity):
            continue
        table.check_width(where, written)
        first_with_key = rows.setdefault(key, RosterRow(identity, tuple(cells)))
        if first_with_key.identity != identity:
            raise InputError(where, f"An earlier row has the same {key} for someone else.", "Correct one of the two.")
        group = columns.get("group")
        if group is not None and first_with_key.cells[group].strip() != cells[group].strip():
            raise InputError(where, "An earlier row puts this student in another group.", "Delete one of the two.")
    if not rows:
        raise InputError(path, "This roster lists no students.", _FIX)
    return Roster(
        path=path, header=tuple(header), columns=columns, rows=list(rows.values()), ids_of=ids_of, points=tuple(points)
    )


def as_number(text: str) -> float | None:
    """A cell's number, with a decimal point or comma. None for anything else, and for 1,000: one, or a thousand?"""
    text = unicodedata.normalize("NFKC", text).strip().replace(",", ".")
    is_plain = re.fullmatch(r"\d+(\.\d+)?([eE][+-]?\d\d?)?", text) and not re.fullmatch(r"[1-9]\.000", text)
    return float(text) if is_plain else None


def _columns(header: list[str], below: Rows) -> dict[str, int]:
    """The place of each field that a row names. Empty unless one of those fields identifies students."""
    columns = named_columns(header, _HEADERS)
    if "participant" not in columns and (translated := _translated_worksheet_columns(header, below)):
        return translated
    return columns if columns.keys() & {*ID_FIELDS, "bare_id", "participant"} else {}


def _translated_worksheet_columns(header: list[str], below: Rows) -> dict[str, int]:
    """The columns of a Moodle worksheet in another language, known by their order. Empty for any other table.

    The order is: participant, name, address, ..., grade, maximum, ..., "Last modified (submission)", ...,
    "Last modified (grade)", comment.
    """
    rows = [row for row in below if len(row) == len(header) and any(row)]
    bracketed = [place for place, title in enumerate(header) if title.rstrip().endswith((")", "）"))]
    if len(bracketed) < 2 or not rows or not all(re.fullmatch(r"\D+[0-9]+", row[0]) for row in rows):
        return {}
    submitted, graded = bracketed[-2:]
    values_by_place = [{row[place] for row in rows} for place in range(submitted)]
    # The maximum is the last column that has one number for everyone.
    constants = [place for place, values in enumerate(values_by_place) if len(values) == 1 and as_number(min(values))]
    if not constants or constants[-1] < 2:
        return {}
    maximum = constants[-1]
    columns = {"participant": 0, "grade": maximum - 1, "maximum": maximum, "submitted": submitted, "graded": graded}
    addresses = [place for place, values in enumerate(values_by_place) if any("@" in value for value in values)]
    if addresses:  # Blind marking has neither addresses nor names.
        columns |= {"email": addresses[-1], "name": 1}
    if graded + 1 < len(header):
        columns["comment"] = graded + 1
    return columns


def _whose_ids(header: list[str], columns: dict[str, int]) -> System | None:
    """The LMS whose own download ids a table holds, going by its header."""
    if "participant" in columns:
        return "moodle"
    if "canvasuserid" in map(squash, header):
        return "canvas"
    looks_like_canvas = "section" in columns or "student" in map(squash, header)
    if "bare_id" in columns and "id" not in columns and looks_like_canvas:
        return "canvas"
    return None


def _is_remark(row: list[str], width: int, identity: Identity) -> bool:
    """Whether a row is a total or a line of text, though it has something in a column of ids."""
    filled = [cell.strip() for cell in row if cell.strip()]
    is_line_of_text = len(filled) == 1 and not identity.id and (" " in filled[0] or len(row) < width)
    return is_line_of_text or is_total(row)


def _identity(where: str, cells: list[str], columns: dict[str, int]) -> Identity:
    """Who a row is about, without what an LMS or a spreadsheet has added to the cells."""
    values = {name: plain_text(cells[place]) for name, place in columns.items()}
    fields = {name: values.get(name, "") for name in Identity.__struct_fields__}
    for name in ID_FIELDS:
        fields[name] = plain_id(where, fields[name])
    if re.fullmatch(r"\d{1,3}([,.' ]\d{3})+", fields["id"]):  # With separators between the thousands.
        fields["id"] = re.sub(r"\D", "", fields["id"])
    if "participant" in columns:
        match = _PARTICIPANT.fullmatch(values["participant"])
        fields["id"] = match[1] if match else ""
    elif fields["name"].count(",") == 1 and not fields["last_name"]:
        fields["last_name"], fields["first_name"] = (part.strip() for part in fields["name"].split(","))
    return Identity(**fields)
