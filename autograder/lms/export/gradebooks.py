"""The file that each LMS takes grades from. A student without a grade has no row, as a blank could clear one."""

from collections.abc import Callable

from msgspec import Struct

from autograder.lms.export.columns import Column
from autograder.lms.export.recipients import Recipient
from autograder.lms.export.spreadsheet import Row, is_formula, write_csv
from autograder.lms.model import Identity
from autograder.lms.roster import Roster


class Grades(Struct, frozen=True, kw_only=True):
    scores: list[tuple[Recipient, float]]
    column: Column
    maximum: float
    roster: Roster | None
    by_participant: bool  # Moodle knows the students by participant id, so the file is a worksheet.

    def cell(self, recipient: Recipient, name: str) -> str:
        return self.roster.cell(recipient.row, name) if self.roster and recipient.row else ""


def is_known(system: str, person: Identity, *, by_participant: bool) -> bool:
    """Whether the file can say who this is."""
    keys = {
        "canvas": person.id or person.number or person.username,
        "moodle": person.id.isdigit() if by_participant else person.email or person.username or person.number,
        "blackboard": person.username,
        "brightspace": person.number or person.username,
    }
    return bool(keys[system])


def _canvas(grades: Grades) -> bytes:
    column = grades.column
    rows: list[Row] = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column.header or column.title]]
    if column.maximum or not column.header:
        rows.append(["Points Possible", "", "", "", "", column.maximum or grades.maximum])
    for one, score in grades.scores:
        person = one.identity
        name = ", ".join(filter(None, (person.last_name, person.first_name))) or person.name or one.result.student
        rows.append([name, person.id, person.number, person.username, grades.cell(one, "section"), score])
    return write_csv(rows)


def _filled_worksheet(grades: Grades, roster: Roster) -> bytes:
    rows: list[Row] = [list(roster.header)]
    for one, score in grades.scores:
        rows.append(list(one.row.cells if one.row else ()))
        rows[-1][roster.columns["grade"]] = score
    # Moodle stores each comment as the sheet has it, and leaves them all alone if the column is absent.
    if any(is_formula(grades.cell(one, "comment")) for one, _ in grades.scores):
        for row in rows:
            del row[roster.columns["comment"]]
    return write_csv(rows)


def _keyed(grades: Grades, keys: dict[str, str], header: str) -> list[Row]:
    """A column for each kind of id that anyone has, then the grade."""
    people = [one.identity for one, _ in grades.scores]
    used = {title: name for title, name in keys.items() if any(getattr(person, name) for person in people)} or keys
    body: list[Row] = [
        [*(getattr(one.identity, name) for name in used.values()), score] for one, score in grades.scores
    ]
    return [[*used, header], *body]


def _moodle(grades: Grades) -> bytes:
    if not grades.by_participant:
        keys = {"Email address": "email", "Username": "username", "ID number": "number"}
        return write_csv(_keyed(grades, keys, grades.column.header or grades.column.title))
    if grades.roster:
        return _filled_worksheet(grades, grades.roster)
    rows: list[Row] = [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
    rows += [[f"Participant {one.identity.id}", one.identity.full_name, score, "-"] for one, score in grades.scores]
    return write_csv(rows)


def _blackboard(grades: Grades) -> bytes:
    return write_csv(
        _keyed(grades, {"Username": "username"}, grades.column.header or grades.column.title), quote_all=True
    )


def _brightspace(grades: Grades) -> bytes:
    keys = {"OrgDefinedId": "number", "Username": "username"}
    header, *rows = _keyed(grades, keys, f"{grades.column.title} Points Grade")
    return write_csv([[*header, "End-of-Line Indicator"], *([*row, "#"] for row in rows)])


WRITERS: dict[str, Callable[[Grades], bytes]] = {
    "canvas": _canvas,
    "moodle": _moodle,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
}
