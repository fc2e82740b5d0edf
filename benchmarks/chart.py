"""Draws how many times as fast as nbgrader we grade each workload, beside its target."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.grading import Comparison


def _duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def draw(results: list[Comparison], path: Path) -> None:
    """Save a chart with a bar for each class, and a mark at its target."""
    figure = Figure(figsize=(8.5, 1.1 + 0.42 * len(results)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{row.workload}, {row.students:,} students" for row in results]
    axes.barh(labels, [row.ratio for row in results], height=0.6, color="#5b93cf")
    for place, row in enumerate(results):
        words = f"{row.ratio:.0f}x: {_duration(row.ours)} against {_duration(row.nbgrader)}"
        axes.annotate(words, (1.02, place), xycoords=("axes fraction", "data"), va="center")
    targets = {place: row.target for place, row in enumerate(results) if row.target}
    if targets:
        axes.plot(targets.values(), targets.keys(), "|", color="black", markersize=24, markeredgewidth=2)
    axes.invert_yaxis()
    axes.set_xlabel("Times as fast as nbgrader" + (". The black marks are the targets." if targets else ""))
    axes.set_axisbelow(True)
    axes.grid(axis="x", alpha=0.25)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
