"""Who each of the course's students is to the LMS."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.results import StudentResult
from autograder.lms.ledger import Ledger, Record
from autograder.lms.matching import Directory
from autograder.lms.model import Identity
from autograder.lms.roster import Member


class Recipient(Struct, frozen=True, kw_only=True):
    result: StudentResult
    record: Record | None  # None for work that was not imported.
    identity: Identity
    row: Member | None = None
    problem: str = ""  # Why the LMS could not tell who this is.


def _identity(result: StudentResult, record: Record | None, system: str) -> Identity:
    """What is known without a roster."""
    if not record:
        own = result.lms_user_id if system == "canvas" and result.lms_user_id.isdigit() else ""
        known = Identity(id=own, username=result.student)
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


def _rows(result: StudentResult, record: Record | None, directory: Directory) -> list[Member]:
    if not record:
        return directory.student(result.student, result.email, result.lms_user_id)
    if record.listed and (rows := directory.by_ids(record.system, record.listed)):
        return rows
    if record.listed:
        rows = directory.authors(record.system, record.author)
        return rows if len(rows) == 1 else []
    # An id from a download is never looked up as a username or student number, which could be someone else's.
    author = replace(record.author, email=record.author.email or result.email)
    own = directory.student(result.student, "", "") if result.student != record.author.id else []
    return directory.authors(record.system, author) or own


def find_recipients(
    results: Sequence[StudentResult], ledger: Ledger, system: str, directory: Directory | None
) -> list[Recipient]:
    """One for each student, or for each member of a group that was imported as one."""
    recipients = []
    for result in results:
        record = ledger.students.get(result.student)
        one = Recipient(result=result, record=record, identity=_identity(result, record, system))
        if record and record.author.is_anonymous:
            recipients.append(replace(one, problem="Anonymous: import a download that shows the names first"))
        elif not directory:
            recipients.append(one)
        elif rows := _rows(result, record, directory):
            recipients += [replace(one, identity=row.identity, row=row) for row in rows]
        elif record and not directory.has_ids(record.system) and len(directory.namesakes(record.author)) > 1:
            recipients.append(replace(one, problem="Their name is on the roster twice: add a Download ID column to it"))
        else:
            recipients.append(replace(one, problem="Not on the roster"))
    claims = Counter(one.row for one in recipients if one.row and one.result.status != "missing")
    rivalry = "More than one submission belongs to their row of the roster"
    return [replace(one, problem=rivalry) if one.row and claims[one.row] > 1 else one for one in recipients]
