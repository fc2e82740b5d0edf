"""Writes the file that each LMS takes grades from. A student without a grade has no row: a blank could clear one."""

from collections.abc import Callable

from msgspec import Struct

from autograder.lms.export.grade_column import Column
from autograder.lms.export.recipients import Recipient
from autograder.lms.export.spreadsheet import Row, write_csv
from autograder.lms.model import Identity
from autograder.lms.roster import Roster


class GradeSheet(Struct, frozen=True, kw_only=True):
    """The grades to write, and the column that they go into."""

    scores: list[tuple[Recipient, float]]
    column: Column
    maximum: float  # Ours, before any scaling.
    roster: Roster | None
    is_worksheet: bool  # Moodle knows the students by participant id, so the file is an assignment's worksheet.

    def cell(self, recipient: Recipient, name: str) -> str:
        """What the roster says about a recipient in a field such as "section". Empty if it says nothing."""
        return self.roster.cell(recipient.row, name) if self.roster and recipient.row else ""


def can_identify(system: str, person: Identity, *, is_worksheet: bool) -> bool:
    """Whether a person has one of the ids by which this LMS's file names students."""
    usable_id = {
        "canvas": person.id or person.number or person.username,
        "moodle": person.id.isdigit() if is_worksheet else person.email or person.username or person.number,
        "blackboard": person.username,
        "brightspace": person.number or person.username,
    }
    return bool(usable_id[system])


def _canvas_file(sheet: GradeSheet) -> bytes:
    column = sheet.column
    rows: list[Row] = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column.header or column.title]]
    if column.maximum or not column.header:
        rows.append(["Points Possible", "", "", "", "", column.maximum or sheet.maximum])
    for recipient, score in sheet.scores:
        person = recipient.identity
        sortable_name = ", ".join(filter(None, (person.last_name, person.first_name)))
        name = sortable_name or person.name or recipient.result.student
        rows.append([name, person.id, person.number, person.username, sheet.cell(recipient, "section"), score])
    return write_csv(rows)


def _moodle_file(sheet: GradeSheet) -> bytes:
    if not sheet.is_worksheet:
        id_columns = {"Email address": "email", "Username": "username", "ID number": "number"}
        return write_csv(_ids_and_grades(sheet, id_columns, sheet.column.header or sheet.column.title))
    if sheet.roster:
        return _filled_worksheet(sheet, sheet.roster)
    rows: list[Row] = [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
    for recipient, score in sheet.scores:
        rows.append([f"Participant {recipient.identity.id}", recipient.identity.full_name, score, "-"])
    return write_csv(rows)


def _filled_worksheet(sheet: GradeSheet, roster: Roster) -> bytes:
    """Moodle's own worksheet, with our grades in it and without its columns of feedback.

    The worksheet has each comment as plain text, which Moodle would store in place of the comment's links and
    paragraphs. It leaves feedback alone if the column is absent. Such columns come after those that it needs.
    """
    last_needed = max(roster.columns[name] for name in ("participant", "grade", "graded"))
    kept = [place for place in range(last_needed + 1) if place != roster.columns.get("comment")]
    rows: list[Row] = [list(roster.header)]
    for recipient, score in sheet.scores:
        row: Row = list(recipient.row.cells if recipient.row else ())
        row[roster.columns["grade"]] = score
        rows.append(row)
    return write_csv([row[place] for place in kept] for row in rows)


def _blackboard_file(sheet: GradeSheet) -> bytes:
    rows = _ids_and_grades(sheet, {"Username": "username"}, sheet.column.header or sheet.column.title)
    return write_csv(rows, quote_all=True)


def _brightspace_file(sheet: GradeSheet) -> bytes:
    id_columns = {"OrgDefinedId": "number", "Username": "username"}
    header, *rows = _ids_and_grades(sheet, id_columns, f"{sheet.column.title} Points Grade")
    return write_csv([[*header, "End-of-Line Indicator"], *([*row, "#"] for row in rows)])


def _ids_and_grades(sheet: GradeSheet, id_columns: dict[str, str], grade_header: str) -> list[Row]:
    """A table with a column for each kind of id that anyone has, and then the grade.

    `id_columns` gives the field of an Identity for each header.
    """
    people = [recipient.identity for recipient, _ in sheet.scores]
    in_use = {header: name for header, name in id_columns.items() if any(getattr(person, name) for person in people)}
    id_columns = in_use or id_columns
    rows: list[Row] = [[*id_columns, grade_header]]
    for recipient, score in sheet.scores:
        rows.append([*(getattr(recipient.identity, name) for name in id_columns.values()), score])
    return rows


WRITERS: dict[str, Callable[[GradeSheet], bytes]] = {
    "canvas": _canvas_file,
    "moodle": _moodle_file,
    "blackboard": _blackboard_file,
    "brightspace": _brightspace_file,
}
