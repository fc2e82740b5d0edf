"""Matches the rows of extensions.csv to the course's students and assignments."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from autograder.course.setting_types import GradebookSettings
from autograder.course.timed_rows import KnownIds, TimedRow, read_extensions
from autograder.errors import InputError, suggest
from autograder.gradebook.students import read_students
from autograder.intake.timestamp import exchange_zone

EXTENSIONS = "extensions.csv"


class OwnDueTimes(NamedTuple):
    """What extensions.csv grants."""

    times: dict[tuple[str, str], datetime]  # By assignment and student.
    warnings: list[str]  # On each row that does nothing so far.


def read_own_due_times(gradebook: GradebookSettings, due_dates: Mapping[str, datetime | None]) -> OwnDueTimes:
    """Read the course's extensions, if it has any. `due_dates` has each of the gradebook's assignments."""
    layout = gradebook.layout
    path = next((path for path in layout.root.iterdir() if path.name.lower() == EXTENSIONS), None)
    rows = read_extensions(path, exchange_zone(gradebook.clock)) if path else []
    if not rows:
        return OwnDueTimes({}, [])
    people: dict[str, tuple[str, ...]] = {one.id: (one.email, one.lms_user_id) for one in read_students(gradebook)}
    if any(row.student not in people for row in rows):  # Handing in does not enrol a student.
        people = {student: () for name in due_dates for student in layout.students("submitted", name)} | people
    students, assignments = KnownIds(people), KnownIds(dict.fromkeys([*layout.assignments(), *due_dates], ()))
    granted: dict[tuple[str, str], TimedRow] = {}
    warnings = []
    for row in rows:
        student, name = students.find(row.student, row.where), assignments.find(row.assignment, row.where)
        if name is None:
            warnings.append(
                f"{row.where}: There is no assignment {row.assignment}. {suggest(row.assignment, due_dates)}"
            )
        elif student is None:
            warnings.append(f"{row.where}: {row.student} is not a student yet. The extension applies once they are.")
        elif (first := granted.setdefault((name, student), row)).time != row.time:
            cause = f"This gives {student} another due time for {name} than {first.where} does."
            raise InputError(row.where, cause, "Keep one of the two rows.")
        elif row.time < (due_dates.get(name) or row.time):
            warnings.append(f"{row.where}: This is before {name} is due for everyone, so it changes nothing.")
    return OwnDueTimes({key: row.time for key, row in granted.items()}, warnings)
