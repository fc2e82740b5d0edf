"""`autograder feedback`."""

from pathlib import Path

import click


@click.command("feedback")
@click.argument("assignment")
@click.option("--student", metavar="ID", help="Only this student.")
def command(assignment: str, student: str | None) -> None:
    """Write each student a page about each notebook."""
    from autograder.commands.feedback import write_feedback
    from autograder.course.layout import shown
    from autograder.course.settings import load_course
    from autograder.words import count, listing, printable

    course = load_course(Path.cwd())
    assignment = course.layout.require_assignment(assignment)
    pages = write_feedback(course, assignment, student=student)
    where = shown(course.layout.folder("feedback", assignment, student or "STUDENT"))
    click.echo(f"Wrote {count(len(pages), 'page')} in {where}/.")
    done = {page.parent for page in pages}
    handed_in = [] if student else course.layout.students("submitted", assignment)
    if left := [name for name in handed_in if course.layout.folder("feedback", assignment, name) not in done]:
        click.echo(printable(f"No pages for {listing(left)}, whose latest work is not graded with the present tests."))
    click.echo(f"To send them through the exchange: nbgrader release_feedback {assignment}")
