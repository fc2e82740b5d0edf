"""Works out who each of the course's students is to the LMS."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.results import StudentResult
from autograder.lms.ledger import ImportRecord, Ledger
from autograder.lms.matching import RosterIndex
from autograder.lms.model import Identity
from autograder.lms.roster import Roster, RosterRow

NOT_ON_ROSTER = "Not on the roster"
_ANONYMOUS = "Anonymous: import a download that shows the names first"
_NAME_TWICE = "Their name is on the roster twice: add a Download ID column to it"
_ROW_CLAIMED_TWICE = "More than one submission belongs to their row of the roster"


class Recipient(Struct, frozen=True, kw_only=True):
    """A person in the LMS, and the result that is theirs."""

    result: StudentResult
    record: ImportRecord | None  # None for work that was not imported.
    identity: Identity
    row: RosterRow | None = None
    moodle_group: str = ""  # As the worksheet has it, if students submit in groups.
    problem: str = ""  # Why the LMS could not tell who this is.


def find_recipients(
    results: Sequence[StudentResult], ledger: Ledger, system: str, roster: RosterIndex | None
) -> list[Recipient]:
    """A recipient for each student, or for each member of a group that was imported as one."""
    recipients = []
    for result in results:
        record = ledger.students.get(result.student)
        if record and record.system == "plain" and not record.listed:  # A plain folder tells nothing of any LMS.
            record = None
        recipient = Recipient(result=result, record=record, identity=_identity_without_roster(result, record, system))
        if record and record.author.is_anonymous:
            recipients.append(replace(recipient, problem=_ANONYMOUS))
        elif not roster:
            recipients.append(recipient)
        elif rows := _roster_rows(result, record, roster):
            recipients += [_with_row(recipient, roster.roster, row) for row in rows]
        elif record and not roster.has_download_ids(record.system) and len(roster.by_name(record.author)) > 1:
            recipients.append(replace(recipient, problem=_NAME_TWICE))
        else:
            recipients.append(replace(recipient, problem=NOT_ON_ROSTER))
    claims = Counter(recipient.row for recipient in recipients if recipient.result.status != "missing")
    return [
        replace(recipient, problem=_ROW_CLAIMED_TWICE) if recipient.row and claims[recipient.row] > 1 else recipient
        for recipient in recipients
    ]


def _with_row(recipient: Recipient, roster: Roster, row: RosterRow) -> Recipient:
    """A recipient as their row of the roster describes them."""
    group = roster.cell(row, "group") if roster.ids_of == "moodle" else ""
    return replace(recipient, identity=row.identity, row=row, moodle_group=group)


def _identity_without_roster(result: StudentResult, record: ImportRecord | None, system: str) -> Identity:
    """What the ledger and the gradebook know about a student."""
    if not record:
        has_canvas_id = system == "canvas" and result.lms_user_id.isdigit()
        known = Identity(id=result.lms_user_id if has_canvas_id else "", username=result.student)
    else:
        known = record.listed or record.author
        # A roster's id is a group member's own, where the download's is the group's.
        known = replace(known, id=(known.id or record.author.id) if record.system == system else "")
    return replace(
        known,
        email=known.email or result.email,
        first_name=known.first_name or result.first_name,
        last_name=known.last_name or result.last_name,
    )


def _roster_rows(result: StudentResult, record: ImportRecord | None, roster: RosterIndex) -> list[RosterRow]:
    """A student's row of the roster, or every member's row for a group that was imported as one."""
    if not record:
        return roster.of_student(result.student, result.email, result.lms_user_id)
    if record.listed:
        rows = roster.by_ids(record.system, record.listed) or roster.of_author(record.system, record.author)
        return rows if len(rows) == 1 else []
    author = replace(record.author, email=record.author.email or result.email)
    if rows := roster.of_author(record.system, author):
        return rows
    # An id from a download is never looked up as a username or student number, which could be someone else's.
    return roster.of_student(result.student) if result.student != record.author.id else []
