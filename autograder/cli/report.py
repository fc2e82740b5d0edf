"""The arguments and the help of `autograder report`."""

from pathlib import Path

import click


@click.command("report")
@click.argument("assignment")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write to this file, not to reports/ASSIGNMENT.html.",
)
def command(assignment: str, output: Path | None) -> None:
    """Write one page about the class: what to reteach, and what awaits a person."""
    from autograder.commands.report import write_report
    from autograder.course.layout import shown
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    click.echo(f"Wrote {shown(write_report(course, assignment, output=output))}.")
