"""The arguments and the help of `autograder feedback`."""

from pathlib import Path

import click


@click.command("feedback")
@click.argument("assignment")
@click.option("--student", metavar="ID", help="Only this student.")
def command(assignment: str, student: str | None) -> None:
    """Write each student a page about each notebook."""
    from autograder.commands.feedback import describe, write_feedback
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    name = course.layout.require_assignment(assignment)
    click.echo(describe(course, name, write_feedback(course, name, student=student), student=student))
