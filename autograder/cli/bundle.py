"""The arguments and the help of `autograder bundle`."""

from pathlib import Path

import click


@click.command("bundle")
@click.argument("assignment")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the zips go. [default: bundles/ASSIGNMENT]",
)
@click.option("--show-hidden", is_flag=True, help="Show students their scores and diagnoses once grades are published.")
def command(assignment: str, output: Path | None, show_hidden: bool) -> None:
    """Make an autograder zip of each notebook for Otter and Gradescope.

    It works from source/, and refuses a test that Otter would score differently.
    """
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    name = course.layout.require_assignment(assignment)

    from autograder.commands.bundle import bundle, describe

    click.echo(describe(bundle(course, name, output, show_hidden=show_hidden)))
