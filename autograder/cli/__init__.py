"""The `autograder` command line: it parses the arguments, calls one command, and prints.

Each subcommand is the `command` of a module here. It imports its work only when it runs, so that `--help` is quick.
"""

import os
import sys
from importlib import import_module
from typing import Any

import click

from autograder import __version__
from autograder.errors import InputError

COMMANDS = (
    "demo",
    "init",
    "convert",
    "build",
    "audit",
    "check",
    "import",
    "grade",
    "mark",
    "feedback",
    "report",
    "similar",
    "export",
    "bundle",
)


class Commands(click.Group):
    """The subcommands, each loaded when it is asked for. An error that a user can fix is shown without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """The names, in the order in which a course meets them."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Load one subcommand from its module."""
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('import', 'import_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand. After an error of the input or of the system, print it and exit with status 1."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            problem = error
        except BrokenPipeError:
            raise
        except OSError as error:
            problem = InputError(
                error.filename or "the system", f"{error.strerror or error}.", "Put that right, then run this again."
            )
        click.echo(f"error: {problem}", err=True)
        sys.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Build, grade and explain Jupyter assignments. Run it in an nbgrader course folder."""
    if not _is_unix():
        fix = "On Windows, install WSL 2 (`wsl --install`), and install and run autograder inside it."
        raise InputError(sys.platform, "autograder needs Linux or macOS.", fix)
    sys.setswitchinterval(0.0005)  # A core stands idle while the thread that feeds it waits for its turn.
    # jsonschema would spend a second on this optional parser, for a format that no notebook's schema has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def _is_unix() -> bool:
    """Whether this system has what the commands need: each takes locks, and most fork to run notebooks."""
    try:
        import_module("fcntl")
        import_module("resource")
    except ImportError:
        return False
    return hasattr(os, "fork")
