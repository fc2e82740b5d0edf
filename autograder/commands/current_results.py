"""The step before a command shows or exports grades: bring the gradebook up to date, and then read it."""

import sys
from collections.abc import Collection
from contextlib import suppress

from autograder.course.layout import shown
from autograder.course.results import StudentResult
from autograder.course.settings import Course
from autograder.errors import InputError
from autograder.gradebook.calendar import TermCalendar
from autograder.gradebook.migration import migrate
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.reader import read_results
from autograder.words import printable


def current_results(
    course: Course, name: str, calendar: TermCalendar | None = None, *, others: Collection[str] = ()
) -> list[StudentResult]:
    """Everyone's results, after storing old ones in the present format and working out the late penalties again."""
    calendar = calendar or term_calendar(course)
    with suppress(InputError):  # A gradebook that cannot be written, such as an archive's, is still read.
        migrate(course.gradebook, name)
    refresh_penalties(course.gradebook, name, calendar=calendar)
    return read_results(course.gradebook, name, calendar, others=others)


def term_calendar(course: Course) -> TermCalendar:
    """The term's calendar. Any warning about its extensions goes to standard error."""
    calendar = TermCalendar(course.gradebook)
    for warning in calendar.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    return calendar


def is_graded(student: StudentResult) -> bool:
    """Whether the student handed something in, and neither it nor the tests have changed since it was graded."""
    return student.status != "missing" and not student.out_of_date


def class_results(course: Course, name: str) -> list[StudentResult]:
    """Everyone's current results. It is an error if nobody is graded."""
    everyone = current_results(course, name)
    if not any(map(is_graded, everyone)):
        where = shown(course.layout.folder("autograded", name, "*"))
        cause = f"Nothing has been graded for {name}."
        if any(student.out_of_date and student.paths for student in everyone):
            cause = f"The grades of {name} are out of date: its tests have changed since."
        raise InputError(where, cause, f"Run `autograder grade {name}` first.")
    return everyone
