"""The `autograder` command. Each subcommand is the `command` of a module here, and imports its work late."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from autograder import __version__
from autograder.errors import InputError

COMMANDS = ("demo", "init", "build", "audit", "check", "import", "grade", "feedback", "report", "export", "bundle")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('import', 'import_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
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


def _is_unix() -> bool:
    """Asked before a command imports its work: each takes locks, and most run notebooks."""
    try:
        import_module("fcntl")
        import_module("resource")
    except ImportError:
        return False
    return hasattr(os, "fork")
