"""`autograder export`: writes an assignment's grades or the term's, as data or for upload to an LMS."""

import sys
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.commands.current_results import current_results, term_calendar
from autograder.course.layout import shown
from autograder.course.results import StudentResult
from autograder.course.settings import Course
from autograder.disk.replacing import write_whole
from autograder.errors import InputError
from autograder.gradebook.reader import handed_in_by
from autograder.lms.export.results import as_csv, as_json
from autograder.lms.export.term import TermTable
from autograder.words import listing, printable


def export_results(
    course: Course, assignment: str, form: str, *, output: Path | None = None, missing_is_zero: bool = False
) -> None:
    """Write everyone's results as "json" or "csv", by default to standard output."""
    course.layout.require_staff_only(output)
    assignment = course.layout.require_assignment(assignment)
    results = _with_zeros(assignment, current_results(course, assignment), missing_is_zero)
    write_whole(output, as_json(assignment, results) if form == "json" else [as_csv(results)])


def export_term(course: Course, form: str, *, output: Path | None = None, missing_is_zero: bool = False) -> None:
    """Write the term's table as "json" or "csv", by default to standard output."""
    course.layout.require_staff_only(output)
    calendar, table, layout = term_calendar(course), TermTable(), course.layout
    if not calendar.built:
        raise InputError(shown(layout.root), "No assignment has been built yet.", "Run `autograder build` first.")
    everyone = {student for name in calendar.built for student in handed_in_by(layout, name)}
    for name in calendar.built:
        results = _with_zeros(name, current_results(course, name, calendar, others=everyone), missing_is_zero)
        table.add(name, max((one.max_score for one in results), default=0.0), results)
    for student, row in table.rows.items():
        row.slip_days_left = calendar.slip_days_left(student)
    write_whole(output, table.as_json() if form == "json" else [table.as_csv()])


def _with_zeros(name: str, results: list[StudentResult], missing_is_zero: bool) -> list[StudentResult]:
    """The results, with a score of zero for work that never came, if that is wanted. Work may come until it is due."""
    if not missing_is_zero:
        return results
    now = datetime.now(UTC).replace(tzinfo=None)
    missing = [one for one in results if one.status == "missing"]
    not_due = [one.student for one in missing if one.lateness and one.lateness.due > now]
    if not_due:
        print(printable(f"No zero in {name} for {listing(not_due)}, as it is not due for them yet."), file=sys.stderr)
    overdue = {one.student for one in missing}.difference(not_due)
    return [replace(one, score=0.0) if one.student in overdue else one for one in results]


def export_to_lms(
    course: Course,
    assignment: str,
    system: str,
    *,
    output: Path | None = None,
    roster: Path | None = None,
    column: str | None = None,
    scale: bool = True,
    feedback_zip: Path | None = None,
    missing_is_zero: bool = False,
) -> str:
    """Write an LMS's file of grades, and any zip of feedback. Returns an account of them for the grader."""
    # Reading rosters takes libraries that `export_results` shouldn't wait for.
    from autograder.lms.export.feedback import pack_feedback
    from autograder.lms.export.upload import prepare_upload

    course.layout.require_staff_only(output, feedback_zip)
    assignment = course.layout.require_assignment(assignment)
    results = _with_zeros(assignment, current_results(course, assignment), missing_is_zero)
    upload = prepare_upload(course.layout, assignment, results, system, roster=roster, column=column, scale=scale)
    account = list(upload.account)
    if feedback_zip:  # First, so that no grades are written if there is nothing to pack.
        account += pack_feedback(course.layout, assignment, system, upload.recipients, feedback_zip)
    write_whole(output, [upload.content])
    return "\n".join(map(printable, account))
