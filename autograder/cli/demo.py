"""The arguments and the help of `autograder demo`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default="demo", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """See it all work: build, grade and explain a simulated class.

    Copies the bundled course to DIR (./demo unless given), builds week01, simulates 30 students, grades them, and
    writes their feedback and the class report.
    """
    from autograder.demo.tour import run_demo

    for paragraph in run_demo(folder):
        click.echo(paragraph)
