"""Shares the work that one member of a group handed in with the others. Nobody's own work gives way to it."""

from collections import defaultdict
from collections.abc import Collection

from autograder.disk.tables import plain_text, squash
from autograder.lms.ledger import Ledger
from autograder.lms.roster import Roster
from autograder.lms.students import StudentIds, Submitter
from autograder.words import listing

_NO_GROUP = ("", "0", "na", "no", "none", "nogroup", "notinagroup", "unassigned", "individual", "solo", "alone", "tbd")
_INDIVIDUAL = "In most groups, several members handed in work of their own, so no work was shared."

Groups = dict[str, list[Submitter]]  # The members, by the group's name. Some have no attempts.


def find_groups(submitters: list[Submitter], roster: Roster | None, ids: StudentIds, ledger: Ledger) -> Groups:
    """The groups of the roster's column, or else those that earlier imports took from one.

    A Moodle worksheet has that column for individual assignments too. Moodle's zip names the team where there is one.
    """
    groups: defaultdict[str, list[Submitter]] = defaultdict(list)
    if any(student.author.is_anonymous for student in submitters):
        return {}
    if roster and "group" in roster.columns and roster.ids_of != "moodle":
        by_row = {student.row: student for student in submitters}
        absent = {student.row: student for student in ids.absent(submitters)}
        spellings: dict[str, str] = {}
        for row in roster.rows:
            name = plain_text(roster.cell(row, "group"))
            member = by_row.get(row) or absent.get(row)
            if member and squash(name) not in _NO_GROUP:
                groups[spellings.setdefault(name.casefold(), name)].append(member)
    else:
        by_id = {student.id: student for student in submitters}
        for student, record in ledger.students.items():
            if record.shared_by:
                groups[record.group].append(by_id.get(student) or Submitter(id=student, author=record.author, row=None))
    # The LMS's own groups stand.
    return {name: members for name, members in groups.items() if not any(member.group for member in members)}


def share_work(groups: Groups, with_own_work: Collection[str]) -> tuple[list[Submitter], list[str]]:
    """Give each group's attempts to its other members. Returns those members, and warnings for the grader.

    `with_own_work` are the students for whom the course already holds work that is not a group's.
    """
    active = {name: group for name, group in groups.items() if len(group) > 1 and any(one.attempts for one in group)}
    divided = [name for name, members in active.items() if _is_divided(members, with_own_work)]
    if len(divided) > 1 and 2 * len(divided) > len(active):
        return [], [_INDIVIDUAL]
    receivers = []
    warnings = []
    for name, members in active.items():
        if name in divided:
            workers = [member.id for member in members if member.attempts or member.id in with_own_work]
            rest = [member.id for member in members if member.id not in workers]
            outcome = f" Nothing was shared with {listing(rest)}." if rest else ""
            warnings.append(f"{name}: {listing(workers)} handed in different work, and each keeps their own.{outcome}")
            continue
        first = next(member for member in members if member.attempts)
        for member in members:
            member.group = name
            member.shared_by = member.id if member.attempts else first.id
            if not member.attempts:
                member.attempts = first.attempts
                receivers.append(member)
    return receivers, warnings


def outdated_shares(students: list[Submitter], ledger: Ledger) -> list[str]:
    """A warning for each student who was given another's work before, and whom this import did not give it."""
    placed = {student.id for student in students}
    return [
        f"{student} still has the work of {record.shared_by}. If that is wrong, delete their folder in submitted/."
        for student, record in ledger.students.items()
        if record.shared_by in placed and student not in placed
    ]


def _is_divided(members: list[Submitter], with_own_work: Collection[str]) -> bool:
    """Whether the members have more than one piece of work between them. Copies of the same files are one."""
    if any(member.id in with_own_work and not member.attempts for member in members):
        return True
    contents = {
        frozenset((upload.entry.size, upload.entry.checksum) for one in member.attempts for upload in one.uploads)
        for member in members
        if member.attempts
    }
    return len(contents) > 1
