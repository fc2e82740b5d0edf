"""The arguments and the help of `autograder convert`."""

from pathlib import Path

import click


@click.command("convert")
@click.argument("notebook", type=click.Path(path_type=Path))
@click.option("--name", metavar="ASSIGNMENT", help="The assignment's name.  [default: the notebook's]")
def command(notebook: Path, name: str | None) -> None:
    """Turn an Otter Assign master notebook, with the files beside it, into source/ASSIGNMENT/."""
    from autograder.commands.convert import convert, describe
    from autograder.commands.init import start_empty_course
    from autograder.course.settings import NoCourse, load_course

    try:
        course = load_course(Path.cwd())
    except NoCourse:  # Someone who comes from Otter has none yet.
        notebook.stat()
        start_empty_course(Path.cwd())
        click.echo("This folder was no course yet, so it now has an nbgrader_config.py. Name your course in it.")
        course = load_course(Path.cwd())
    click.echo(describe(convert(course, notebook, name or notebook.stem)))
