"""The command `python -m benchmarks`, which prints the tables of docs/speed.md and draws its chart."""

import json
import tempfile
from itertools import chain
from pathlib import Path

import click

from autograder.engine.pool import cores
from benchmarks import chart, commands, grading
from benchmarks.timing import compile_everything
from benchmarks.workloads import NAMES, SMALL, Workload

SIZES = (1, 30, 200, 1000)
MANY = 10_000  # The class that shows how time and memory grow.


def _formatted(cell: object) -> str:
    """A table cell as text. A larger float gets fewer decimals."""
    if not isinstance(cell, float):
        return str(cell)
    if cell >= 100:
        return f"{cell:,.0f}"
    return f"{cell:.1f}" if cell >= 1 else f"{cell:.2f}"


def _print_row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(_formatted, cells))} |")


def _print_heading(*titles: str) -> None:
    click.echo()
    _print_row(*titles)
    _print_row(*["---"] * len(titles))


@click.command()
@click.option("--workload", "names", multiple=True, default=NAMES, type=click.Choice(NAMES), help="Repeatable.")
@click.option("--students", "sizes", multiple=True, default=SIZES, type=click.IntRange(1), help="Repeatable.")
@click.option("--bundled-students", "bundled", default=max(SIZES), help="Skip larger classes of the bundled course.")
@click.option("--peer-students", type=click.IntRange(3), help="Extrapolate peers past this. [default: 16 notebooks]")
@click.option("--commands/--no-commands", "others", default=True, help="Also time the other commands.")
@click.option("--output", default="benchmark-results", type=click.Path(path_type=Path), show_default=True)
def main(
    names: tuple[str, ...], sizes: tuple[int, ...], bundled: int, peer_students: int | None, others: bool, output: Path
) -> None:
    """Time whole commands beside nbgrader and Otter, and print Markdown tables. Run it on a quiet machine."""
    compile_everything()
    output.mkdir(exist_ok=True)
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        workloads = {}
        click.echo(f"Seconds, on {cores()} cores.")
        _print_heading(
            "workload", "students", "autograder", "floor", "nbgrader", "split", "otter run", "nbgrader / ours"
        )
        for name in names:
            most = peer_students or (16 if name in SMALL else 4)
            wanted = sorted(size for size in sizes if name in SMALL or size <= bundled)
            largest = MANY if others and name == "plain" else max(*wanted, most)
            workloads[name] = Workload(name, folder, largest)
            results[name] = grading.measure(workloads[name], wanted, most)
            for size, row in results[name].items():
                figures = (row[key] for key in ("autograder", "floor", "nbgrader", "split", "otter"))
                _print_row(name, f"{size:,}", *figures, f"{row['nbgrader'] / row['autograder']:.1f}x")
            (output / "speed.json").write_text(json.dumps(results, indent=1))
        chart.draw(results, output / "speed.png")
        if others:
            _print_heading("command", "ours", "against", "its figure", "its figure / ours")
            rows = [commands.help_page(folder)]
            rows += [commands.small_jobs(workloads[name]) for name in ("plain", "week01") if name in workloads]
            if "plain" in workloads:
                plain = workloads["plain"]
                rows += [commands.feedback(plain, 200), commands.scale(plain, 1000, MANY)]
            for what, ours, yardstick, theirs in chain(*rows):
                _print_row(what, ours, yardstick, theirs, f"{theirs / ours:.2f}")


main()
