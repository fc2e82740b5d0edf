"""The command `python -m benchmarks`, which prints the table of targets in docs/speed.md and draws its chart."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import click
import msgspec

from autograder.engine.pool import cores
from benchmarks import chart
from benchmarks.grading import Comparison, Effort, compare
from benchmarks.tables import print_heading, print_row
from benchmarks.timing import compile_everything
from benchmarks.workloads.catalogue import RECIPES, Workload


def _record(result: Comparison, output: Path) -> None:
    """Add a result to those of earlier runs, in the place of any for the same class, and draw them all."""
    path = output / "speed.json"
    earlier = msgspec.json.decode(path.read_bytes(), type=list[Comparison]) if path.exists() else []
    by_class = {(row.workload, row.students): row for row in [*earlier, result]}
    results = sorted(by_class.values(), key=lambda row: (list(RECIPES).index(row.workload), row.students))
    output.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(results)))
    chart.draw(results, output / "speed.png")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(RECIPES)))
@click.option("--students", type=click.IntRange(1), help="The size of each class. [default: that of its target]")
@click.option("--sample", type=click.IntRange(2), help="The first class for nbgrader's line. [default: 4 to 12]")
@click.option("--tries", default=2, type=click.IntRange(1), show_default=True, help="Samples, each twice the last.")
@click.option("--looping", default=4, type=click.IntRange(1), show_default=True, help="Loopers that nbgrader runs.")
@click.option("--with", "columns", multiple=True, type=click.Choice(["floor", "split", "otter"]), help="Add a column.")
@click.option("--output", default="benchmark-results", type=click.Path(path_type=Path), show_default=True)
def main(
    names: tuple[str, ...],
    students: int | None,
    sample: int | None,
    tries: int,
    looping: int,
    columns: tuple[str, ...],
    output: Path,
) -> None:
    """Time the grading of these workloads, or of all, beside nbgrader. Run it on a quiet machine.

    Exits 1 if a peer's score differs from ours.
    """
    compile_everything()
    click.echo(f"Seconds, on {cores()} cores.\n")
    print_heading("Workload", "Students", "autograder", "nbgrader", *columns, "Ratio", "Target", "Students really run")
    all_agree = True
    for name in names or RECIPES:
        if name == "cookbook" and not find_spec("torch"):
            click.echo("`cookbook` is left out, as it needs PyTorch: `pip install torch`.", err=True)
            continue
        with tempfile.TemporaryDirectory() as folder:
            workload = Workload(name, Path(folder), students or RECIPES[name].students)
            row = compare(workload, Effort(sample, tries, looping, columns))
        seconds = (row.ours, row.nbgrader, *row.optional.values())
        target = f"{row.target}x" if row.target else None
        print_row(f"`{name}`", f"{row.students:,}", *seconds, f"{row.ratio:.1f}x", target, row.evidence)
        for difference in row.differences:
            click.echo(f"The scores differ. {difference}", err=True)
            all_agree = False
        _record(row, output)
    if not all_agree:
        raise SystemExit("Some scores differ from ours, as listed above.")


if __name__ == "__main__":
    main()
