"""The command `python -m benchmarks.commands`, which prints the table of other commands in docs/speed.md."""

import tempfile
from functools import partial
from pathlib import Path

import click

from autograder.engine.pool import cores
from benchmarks.commands import after_grading, authoring, beside_nbgrader, growth
from benchmarks.commands.bench import Bench
from benchmarks.tables import print_heading, print_row
from benchmarks.timing import compile_everything
from benchmarks.workloads.catalogue import RECIPES

USUAL_PARTS = {
    "build": authoring.build,
    "audit": authoring.audit,
    "demo": authoring.demo,
    "convert": authoring.convert,
    "mark": after_grading.mark,
    "similar": partial(after_grading.first_run, "similar"),
    "feedback": partial(after_grading.first_run, "feedback"),
    "report": partial(after_grading.first_run, "report"),
    "export": partial(after_grading.first_run, "export"),
    "rerun": partial(after_grading.first_run, "grade"),
    "term": after_grading.term,
    "large-data": growth.large_data,
}
PARTS = USUAL_PARTS | {
    "small-jobs": beside_nbgrader.small_jobs,
    "nbgrader-feedback": beside_nbgrader.feedback,
    "large-class": growth.large_class,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--workload", default="plain", type=click.Choice(list(RECIPES)), show_default=True)
@click.option("--students", "sizes", multiple=True, default=(30, 1000), type=click.IntRange(1), show_default=True)
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The bin folder of another installation, to time its build, audit and demo too.",
)
@click.option("--megabytes", default=500, type=click.IntRange(1), show_default=True, help="The size of the large data.")
def main(parts: tuple[str, ...], workload: str, sizes: tuple[int, ...], against: Path | None, megabytes: int) -> None:
    """Time these parts, or all but the last three. Run it on a quiet machine."""
    compile_everything()
    if against:
        if not (against / "autograder").is_file():
            raise click.BadParameter(f"{against} has no program `autograder`.", param_hint="--against")
        compile_everything(against)
    click.echo(f"Seconds, on {cores()} cores. The classes are those of `{workload}`.\n")
    print_heading("Command", "Ours", "Against", "Its figure", "Its figure / ours")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), workload, sizes, against, megabytes)
        for part in parts or USUAL_PARTS:
            for row in PARTS[part](bench):
                print_row(*row, row.theirs / row.ours if row.theirs else None)


if __name__ == "__main__":
    main()
