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
    questions, and names mistakes if the course gives practice hints. The exit status is 1 if a visible test or a
    public example fails.
    """
    from autograder.commands.check import check
    from autograder.selfcheck.report import HIDDEN_INPUTS_REMAIN, HIDDEN_TESTS_REMAIN, report

    ran, passed, practised = False, True, False
    for checked in check(notebooks, cell_seconds=timeout):
        if isinstance(checked, InputError):
            click.echo(f"error: {checked}", err=True)
            passed = False
        else:
            outcome = report(checked)
            click.echo("\n".join(outcome.lines) + "\n")
            ran, passed = True, passed and outcome.passed
            practised = practised or bool(checked.handout.practice)
    if ran:
        click.echo(HIDDEN_INPUTS_REMAIN if practised else HIDDEN_TESTS_REMAIN)
    sys.exit(0 if passed else 1)
