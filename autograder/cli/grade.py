"""The arguments and the help of `autograder grade`."""

from pathlib import Path

import click

from autograder.cli.startup import quick_imports


@click.command("grade")
@click.argument("assignment")
@click.option("--student", metavar="ID", help="Grade this student alone.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Notebooks at once. [default: one a core]")
@click.option("--force", is_flag=True, help="Also grade what has not changed. Manual marks are kept.")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers, which you must trust.")
@click.option("--no-sandbox", is_flag=True, help="Let submissions do all that you can do. Only for trusted code.")
def command(
    assignment: str, student: str | None, jobs: int | None, force: bool, cluster: str | None, no_sandbox: bool
) -> None:
    """Grade the submissions that are new or whose tests have changed."""
    with quick_imports():
        from autograder.authoring.connect import connect_formgrader
        from autograder.commands.grade import grade_class
        from autograder.commands.grade_summary import describe
        from autograder.course.settings import load_course

    course = load_course(Path.cwd())
    summary = grade_class(
        course, assignment, student=student, jobs=jobs, force=force, sandbox=not no_sandbox, cluster=cluster
    )
    click.echo(describe(summary))
    # `build` does this too, but nbgrader or release 0.1 may have built the assignment.
    if news := connect_formgrader(course.layout, course.config, hand_over=summary.needs_handover):
        click.echo(f"\n{news}")
