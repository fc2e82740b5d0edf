"""The arguments and the help of `autograder check`."""

import sys
from pathlib import Path

import click

from autograder.errors import InputError


@click.command("check")
@click.argument("notebooks", nargs=-1, required=True, metavar="NOTEBOOK...", type=click.Path(path_type=Path))
@click.option("--timeout", type=click.IntRange(1, 86_400), default=30, show_default=True, help="Seconds for each cell.")
def command(notebooks: tuple[Path, ...], timeout: int) -> None:
    """Run a notebook's visible tests from a clean start.

    For students: it needs no course folder, and changes no file. It also warns of damaged cells and unanswered
    questions. The exit status is 1 if a visible test fails.
    """
    from autograder.commands.check import check
    from autograder.selfcheck.report import HIDDEN_TESTS_REMAIN, report

    ran, passed = False, True
    for checked in check(notebooks, cell_seconds=timeout):
        if isinstance(checked, InputError):
            click.echo(f"error: {checked}", err=True)
            passed = False
        else:
            outcome = report(checked)
            click.echo("\n".join(outcome.lines) + "\n")
            ran, passed = True, passed and outcome.passed
    if ran:
        click.echo(HIDDEN_TESTS_REMAIN)
    sys.exit(0 if passed else 1)
