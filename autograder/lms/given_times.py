"""Gives attempts the times that a download lacks: those of Moodle's worksheet, and those of `import --times`."""

from collections import defaultdict
from collections.abc import Iterable

from autograder.course.timed_rows import KnownIds, TimedRow
from autograder.course.times import WrittenTime, read_times, sort_key
from autograder.errors import InputError
from autograder.gradebook.students import Person
from autograder.lms.matching import RosterIndex
from autograder.lms.model import Download
from autograder.lms.roster import ID_FIELDS
from autograder.lms.students import Submitter


def add_worksheet_times(download: Download, index: RosterIndex) -> None:
    """Give each attempt of a Moodle download its time from the worksheet, since the zip has none."""
    worksheet = index.roster
    times = read_times(worksheet.cell(row, "submitted") for row in worksheet.rows)
    for attempt in download.attempts:
        for author in attempt.authors:
            rows = index.of_author(download.system, author)
            attempt.time = times[worksheet.cell(rows[0], "submitted")] if rows else None
            attempt.order = sort_key(attempt.time)


def add_given_times(rows: list[TimedRow], students: list[Submitter], people: Iterable[Person]) -> list[str]:
    """Give each row's time to its student's latest attempt, which a group's members share. Returns the rows not used.

    Raises InputError if one attempt is given two times, since either could be a slip or another attempt's.
    """
    known = _known_ids(students, people)
    by_id = {student.id: student for student in students}
    row_by_attempt: dict[int, TimedRow] = {}
    unused = []
    for row in rows:
        found = known.find(row.student, row.where)
        if found not in by_id:
            reason = "has no work in this download" if found else "is not a student whom we know"
            unused.append(f"{row.where}: {row.student} {reason}")
            continue
        attempt = by_id[found].attempts_in_order[-1]
        first = row_by_attempt.setdefault(id(attempt), row)
        if first.time != row.time:
            cause = f"The work of {row.student} has another time in {first.where}."
            raise InputError(row.where, cause, "Keep only the time of the work in this download. Nothing was imported.")
    row_by_group = {}
    for student in students:
        if student.group and (given := row_by_attempt.get(id(student.attempts_in_order[-1]))):
            row_by_group[student.group] = given
    for student in students:  # Members who each handed in a copy have an attempt each.
        attempt = student.attempts_in_order[-1]
        if given := row_by_attempt.get(id(attempt)) or row_by_group.get(student.group):
            attempt.time = WrittenTime(given.time, "UTC")
            attempt.is_time_given = True
    return unused


def _known_ids(students: list[Submitter], people: Iterable[Person]) -> KnownIds:
    """Everyone's ids: in the gradebook, on the roster and in the download."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for person in people:
        names[person.id] += [person.email, person.lms_user_id]
    for student in students:
        identities = [student.row.identity] if student.row else []
        if not student.is_team_of_moodle:  # A team's number could be a participant's too.
            identities.append(student.author)
        names[student.id] += [getattr(identity, field) for identity in identities for field in ID_FIELDS]
    return KnownIds(names)
