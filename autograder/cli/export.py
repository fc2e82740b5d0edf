"""`autograder export`."""

from pathlib import Path

import click

FILE = click.Path(path_type=Path)
FORMATS = ("json", "csv", "canvas", "moodle", "blackboard", "brightspace")


@click.command("export")
@click.argument("assignment")
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="csv", show_default=True)
@click.option("--output", "-o", type=FILE, metavar="FILE", help="Write here, not to standard output.")
@click.option("--roster", type=FILE, metavar="FILE", help="The LMS's gradebook, or Moodle's grading worksheet.")
@click.option("--column", metavar="TITLE", help="The assignment's title in the LMS's gradebook.")
@click.option("--no-scale", is_flag=True, help="Write our points even where the LMS has another maximum.")
@click.option("--feedback-zip", type=FILE, metavar="FILE", help="Also pack the feedback pages for upload.")
def command(
    assignment: str,
    form: str,
    output: Path | None,
    roster: Path | None,
    column: str | None,
    no_scale: bool,
    feedback_zip: Path | None,
) -> None:
    """Write an assignment's grades, as data or for upload to an LMS.

    An LMS's file leaves out whoever is under review or handed nothing in, so their grades there stay as they are.
    """
    if form in ("json", "csv") and (roster or column or no_scale or feedback_zip):
        raise click.UsageError("--roster, --column, --no-scale and --feedback-zip need the --format of an LMS.")

    from autograder.commands.current_results import current_results
    from autograder.course.settings import load_course
    from autograder.disk.replacing import write_whole

    course = load_course(Path.cwd())
    assignment = course.layout.require_assignment(assignment)
    results = current_results(course, assignment)
    if form in ("json", "csv"):
        from autograder.lms.export.results import as_csv, as_json

        write_whole(output, as_json(assignment, results) if form == "json" else [as_csv(results)])
        return

    from autograder.lms.export.upload import prepare_upload

    upload = prepare_upload(course.layout, assignment, results, form, roster=roster, column=column, scale=not no_scale)
    if feedback_zip:
        upload.pack_feedback(feedback_zip)
    write_whole(output, [upload.grades])
    click.echo(upload.describe(), err=True)
