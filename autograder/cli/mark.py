"""The arguments and the help of `autograder mark`."""

from pathlib import Path

import click


@click.command("mark")
@click.argument("assignment")
@click.option(
    "--grader",
    "graders",
    multiple=True,
    metavar="NAME",
    help="Give this grader a link. Repeat it for a team. [default: those of last time, or you]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Listen on this address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Listen on this port. With 0, it is that of last time or any free one. [default: that of last time, or 8765]",
)
def command(assignment: str, graders: tuple[str, ...], host: str, port: int | None) -> None:
    """Serve a site on which graders mark by hand, one question at a time."""
    from autograder.commands.mark import mark
    from autograder.course.settings import load_course

    mark(load_course(Path.cwd()), assignment, graders=graders, host=host, port=port, say=click.echo)
