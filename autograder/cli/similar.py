"""The arguments and the help of `autograder similar`."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


@click.command("similar")
@click.argument("assignment")
@click.option(
    "--against",
    multiple=True,
    type=PATH,
    metavar="FOLDER",
    help="Also compare with the earlier submissions or published solutions in here. May be repeated.",
)
@click.option("--format", "form", type=click.Choice(["html", "json"], case_sensitive=False), default="html")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Write here, not to reports/ or standard output.")
def command(assignment: str, against: tuple[Path, ...], form: str, output: Path | None) -> None:
    """Find work that is more alike than chance explains, for a person to judge."""
    from autograder.commands.similar import find_similar
    from autograder.course.settings import load_course

    said = find_similar(load_course(Path.cwd()), assignment, against=against, form=form, output=output)
    click.echo(said, err=form == "json")
