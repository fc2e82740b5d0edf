"""The arguments and the help of `autograder audit`."""

import sys
from pathlib import Path

import click

from autograder.cli.startup import quick_imports


@click.command()
@click.argument("assignments", nargs=-1, metavar="[ASSIGNMENT]...")
def command(assignments: tuple[str, ...]) -> None:
    """Test the tests.

    Checks that the reference solution earns everything, that the blank release earns nothing, and that each named
    mistake costs points once and gets its name. Then it makes small wrong changes to the reference and lists each
    that keeps full marks. Exits 1 on a fault; a surviving change is not one. Changes no file.
    """
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    names = course.layout.require_assignments(assignments)

    from autograder.authoring.faults import Refusal, faults_of
    from autograder.commands.head_start import head_start
    from autograder.errors import InputError

    sound = True
    for name in names:
        try:
            with head_start(course, name) as pool:
                with quick_imports():
                    from autograder.commands.audit import audit, describe
                findings = audit(course, name, pool)
        except InputError as error:
            faults = faults_of(error)
        else:
            click.echo(describe(findings))
            faults = findings.faults
        if faults:
            click.echo(f"error: {Refusal(faults)}", err=True)
            sound = False
    sys.exit(0 if sound else 1)
