"""The arguments and the help of `autograder build`."""

from pathlib import Path

import click

from autograder.cli.startup import quick_imports


@click.command()
@click.argument("assignments", nargs=-1, metavar="[ASSIGNMENT]...")
def command(assignments: tuple[str, ...]) -> None:
    """Turn source/ into release/ and solutions/, and register the tests.

    Builds every assignment unless some are named. It releases nothing if an answer or a hidden test would leak,
    if the reference solution fails a test, or if a test cannot fail. Building again keeps manual marks.
    """
    from autograder.commands.head_start import head_start
    from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    names = course.layout.require_assignments(assignments)

    with head_start(course, names[0]) as pool:
        with quick_imports():
            from autograder.authoring.connect import connect_formgrader, needs_handover
            from autograder.commands.build import build, describe
        everything = build(course, names, pool)
    for built in everything:
        click.echo(describe(course, built))
    if not assignments:
        for name, fault in course.layout.near_assignments().items():
            click.echo(f"Warning: {name} was not built. {fault}")
    hand_over = any(needs_handover(built.assignment) for built in everything)
    if news := connect_formgrader(course.layout, course.config, hand_over=hand_over):
        click.echo(news)
