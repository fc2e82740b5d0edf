"""The command `python -m benchmarks.workloads`, which makes a workload's course to profile on."""

from pathlib import Path

import click

from benchmarks.workloads.catalogue import RECIPES, build_course, submit_class


@click.command()
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.argument("students", type=click.IntRange(1))
@click.argument("folder", type=click.Path(path_type=Path))
def main(name: str, students: int, folder: Path) -> None:
    """Make a built course in the new FOLDER, with the work of this many simulated STUDENTS."""
    if folder.exists():
        raise click.BadParameter(f"{folder} already exists. Name a new folder.", param_hint="FOLDER")
    build_course(name, folder.resolve())
    submit_class(name, folder.resolve(), students)
    click.echo(f"Made. To grade it: cd {folder} && autograder grade {name}")


if __name__ == "__main__":
    main()
