"""The arguments and the help of `autograder import`."""

from pathlib import Path

import click

FILE = click.Path(path_type=Path)


@click.command("import")
@click.argument("assignment")
@click.argument("download", metavar="ZIP_OR_FOLDER", type=FILE)
@click.option("--roster", type=FILE, metavar="FILE", help="The LMS's gradebook, worksheet or list of groups.")
@click.option("--times", type=FILE, metavar="FILE", help="When the work was handed in: columns student and time.")
@click.option("--timezone", metavar="ZONE", help="The zone of the LMS's times, such as Europe/London.")
@click.option("--force", is_flag=True, help="Take the zip's work even where the course holds newer work.")
def command(
    assignment: str, download: Path, roster: Path | None, times: Path | None, timezone: str | None, force: bool
) -> None:
    """Bring an LMS's zip of submissions into the course.

    Canvas, Moodle, Blackboard, Brightspace and Gradescope are recognised, and so is a plain zip or folder with a folder
    or a notebook for each student. Without a roster, a student's id is the LMS's own. Earlier submissions are kept.
    """
    from autograder.commands.import_ import import_download
    from autograder.commands.import_summary import describe
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    imported = import_download(course, assignment, download, roster=roster, times=times, timezone=timezone, force=force)
    click.echo(describe(imported))
