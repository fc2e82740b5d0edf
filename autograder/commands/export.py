"""`autograder export`: writes an assignment's grades, as data or for upload to an LMS."""

from pathlib import Path

from autograder.commands.current_results import current_results
from autograder.course.settings import Course
from autograder.disk.replacing import write_whole
from autograder.lms.export.results import as_csv, as_json
from autograder.words import printable


def export_results(course: Course, assignment: str, form: str, *, output: Path | None = None) -> None:
    """Write everyone's results as "json" or "csv", by default to standard output."""
    assignment = course.layout.require_assignment(assignment)
    results = current_results(course, assignment)
    write_whole(output, as_json(assignment, results) if form == "json" else [as_csv(results)])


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
) -> str:
    """Write an LMS's file of grades, and any zip of feedback. Returns an account of them for the grader."""
    # Reading rosters takes libraries that `export_results` shouldn't wait for.
    from autograder.lms.export.feedback import pack_feedback
    from autograder.lms.export.upload import prepare_upload

    assignment = course.layout.require_assignment(assignment)
    results = current_results(course, assignment)
    upload = prepare_upload(course.layout, assignment, results, system, roster=roster, column=column, scale=scale)
    account = list(upload.account)
    if feedback_zip:  # First, so that no grades are written if there is nothing to pack.
        account += pack_feedback(course.layout, assignment, system, upload.recipients, feedback_zip)
    write_whole(output, [upload.content])
    return "\n".join(map(printable, account))
