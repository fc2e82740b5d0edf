"""The arguments and the help of `autograder export`."""

from pathlib import Path

import click

FILE = click.Path(path_type=Path)
DATA_FORMATS = ("json", "csv")
FORMATS = (*DATA_FORMATS, "canvas", "moodle", "blackboard", "brightspace")


@click.command("export")
@click.argument("assignment", required=False)
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="csv", show_default=True)
@click.option("--output", "-o", type=FILE, metavar="FILE", help="Write here, not to standard output.")
@click.option("--roster", type=FILE, metavar="FILE", help="The LMS's gradebook, or Moodle's grading worksheet.")
@click.option("--column", metavar="TITLE", help="The assignment's title in the LMS's gradebook.")
@click.option("--no-scale", is_flag=True, help="Write our points even where the LMS has another maximum.")
@click.option("--feedback-zip", type=FILE, metavar="FILE", help="Also pack the feedback pages for upload.")
@click.option(
    "--missing",
    type=click.Choice(["blank", "zero"], case_sensitive=False),
    default="blank",
    show_default=True,
    help="What work that never came is exported as.",
)
def command(
    assignment: str | None,
    form: str,
    output: Path | None,
    roster: Path | None,
    column: str | None,
    no_scale: bool,
    feedback_zip: Path | None,
    missing: str,
) -> None:
    """Write an assignment's grades, as data or for upload to an LMS. With no assignment, write the term's table.

    An LMS's file leaves out whoever is under review or handed nothing in, so their grades there stay as they are.
    """
    if form in DATA_FORMATS and (roster or column or no_scale or feedback_zip):
        raise click.UsageError("--roster, --column, --no-scale and --feedback-zip need the --format of an LMS.")
    if assignment is None and form not in DATA_FORMATS:
        raise click.UsageError("An LMS's file holds one assignment: name it. The term's table is csv or json.")

    from autograder.commands.export import export_results, export_term, export_to_lms
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    if assignment is None:
        export_term(course, form, output=output, missing_is_zero=missing == "zero")
        return
    if form in DATA_FORMATS:
        export_results(course, assignment, form, output=output, missing_is_zero=missing == "zero")
        return
    account = export_to_lms(
        course,
        assignment,
        form,
        output=output,
        roster=roster,
        column=column,
        scale=not no_scale,
        feedback_zip=feedback_zip,
        missing_is_zero=missing == "zero",
    )
    click.echo(account, err=True)
