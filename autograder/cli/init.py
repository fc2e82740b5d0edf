"""The arguments and the help of `autograder init`."""

import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Start a course in DIR from the bundled one."""
    from autograder.commands.init import BUNDLED, start_course
    from autograder.words import listing

    start_course(folder)
    click.echo(
        f"Started a course in {folder}, with {listing(BUNDLED)} under source/.\n"
        "Their answers are public, so change them or write your own before they count for credit.\n\n"
        "Next:\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  jupyter lab          edit source/, and name the course in nbgrader_config.py\n"
        "  autograder build     write the students' notebooks to release/\n"
        "  autograder audit     test the tests"
    )
