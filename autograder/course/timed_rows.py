"""Reads the tables in which a person gives students a time: extensions.csv, and the file of `import --times`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from pathlib import Path

from msgspec import Struct

from autograder.course.times import TypedTimes, UnclearTime, in_utc
from autograder.disk.tables import comparable_id, is_total, named_columns, plain_id, plain_text, read_table
from autograder.errors import InputError
from autograder.words import listing

# Each column's headers, as `squash` leaves them, best first.
_STUDENT = """student studentid username login loginid sisloginid netid canvasuserid userid id user email emailaddress
    studentemail studentnumber sisuserid students studentname name"""
_EXTENSION_HEADERS = {
    "student": _STUDENT,
    "assignment": "assignment assignmentid assignmentname assignments homework hw problemset task",
    "due": """newdue newduedate newdeadline extendeddue extendedduedate extendeddeadline extendedto extendeduntil
        due duedate dueat duetime dueby deadline until extension""",
}
_HAND_IN_HEADERS = {
    "student": _STUDENT,
    "time": """time submittedat submitted submittedon submissiontime submissiondate datesubmitted timesubmitted
        handedin handintime timestamp datetime date when""",
}
_HOW_TO_WRITE = "Write it like 2026-03-04 23:59, or with its offset from UTC, like 2026-03-04 23:59 -06:00."


class TimedRow(Struct, frozen=True):
    """One row that gives a student a time."""

    where: str  # The file and the row's number.
    student: str  # As it was written. `KnownIds` tells who that is.
    assignment: str  # Empty in a file of hand-in times.
    time: datetime  # In UTC, without a zone.


def read_extensions(path: Path, zone: tzinfo) -> list[TimedRow]:
    """Read the columns student, assignment and due. A time that names no zone is in `zone`. Raises InputError."""
    return _read(path, _EXTENSION_HEADERS, "due", zone)


def read_hand_in_times(path: Path, zone: tzinfo) -> list[TimedRow]:
    """Read the columns student and time. A time that names no zone is in `zone`. Raises InputError."""
    return _read(path, _HAND_IN_HEADERS, "time", zone)


class KnownIds:
    """Tells which id a person meant. It is built from each id's other names, such as an address or an LMS's id."""

    def __init__(self, other_names: Mapping[str, Iterable[str]]) -> None:
        self._ids = set(other_names)
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)
        for known, names in other_names.items():
            for name in filter(None, (known, *names)):
                self._by_name[comparable_id(name)].add(known)

    def find(self, written: str, where: str = "") -> str | None:
        """The id itself, or else the one that matches in any letter case or by another name. None if none does.

        If several do, raises an InputError that names `where`.
        """
        if written in self._ids:
            return written
        matches = sorted(self._by_name.get(comparable_id(written), ()))
        if len(matches) > 1:
            cause = f"{written!r} could mean any of {listing(matches)}."
            raise InputError(where or written, cause, "Write the one that you mean, exactly as it is here.")
        return matches[0] if matches else None


def _read(path: Path, headers: Mapping[str, str], time_column: str, zone: tzinfo) -> list[TimedRow]:
    cells_by_row = _cells_by_row(path, headers)
    times = TypedTimes(cells[time_column] for cells in cells_by_row.values())
    rows = []
    for where, cells in cells_by_row.items():
        try:
            moment = in_utc(times.read(cells[time_column]), zone)
        except UnclearTime as error:
            raise InputError(where, f"{cells[time_column][:80]!r} {error}.", _HOW_TO_WRITE) from None
        student = plain_id(where, cells["student"])
        rows.append(TimedRow(where, student, cells.get("assignment", ""), moment.replace(tzinfo=None)))
    return rows


def _cells_by_row(path: Path, headers: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each row's cells, by the names of their columns. Raises InputError if a column or a cell is lacking."""
    fix = f"Begin the file with the row: {','.join(headers)}"
    table = read_table(path, lambda row, _: named_columns(row, headers), fix)
    lacking = [name for name in headers if name not in table.columns]
    if lacking:
        is_blank = not table.columns and not any(plain_text(cell) for row in table.body for cell in row)
        if is_blank:
            return {}
        raise InputError(path, f"No header row names the column {lacking[0]!r}.", fix)
    cells_by_row = {}
    for where, row in table.rows():
        if _is_remark(row):
            continue
        table.check_width(where, row)
        cells = {name: plain_text(table.padded(row)[place]) for name, place in table.columns.items()}
        if not any(cells.values()):
            continue
        if empty := [name for name, cell in cells.items() if not cell]:
            raise InputError(where, f"This row has nothing in the column {empty[0]!r}.", "Fill it in, or delete it.")
        cells_by_row[where] = cells
    return cells_by_row


def _is_remark(row: list[str]) -> bool:
    """Whether a row is a total, a comment after a #, Markdown's fence, or a line of text."""
    filled = [text for text in map(plain_text, row) if text]
    if not filled or is_total(row) or re.match(r"#(?!\d)|```", filled[0]):
        return True
    # A lone cell with a time of day in it may be a student's row, typed with another separator.
    return len(filled) == 1 and " " in filled[0] and not re.search(r"\d:\d\d|[,;\t|]\S", filled[0])
