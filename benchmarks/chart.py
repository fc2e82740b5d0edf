"""Draws the time to grade a class, for each workload and grader."""

from pathlib import Path

from matplotlib.figure import Figure

LINES = {
    "otter": ("otter run", "#b8a07e", "-"),
    "nbgrader": ("nbgrader", "#c0504d", "-"),
    "split": ("nbgrader, split over the cores", "#e0a030", "-"),
    "autograder": ("autograder", "#1f5fa8", "-"),
    "floor": ("floor: the cells alone", "#777777", ":"),
}


def draw(results: dict[str, dict[int, dict[str, float]]], path: Path) -> None:
    """Save a chart with a panel for each workload. `results` holds seconds by workload, class size and grader."""
    figure = Figure(figsize=(1 + 2.3 * len(results), 3.8), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for axes, (workload, rows) in zip(panels, results.items(), strict=True):
        for grader, (label, colour, style) in LINES.items():
            seconds = [row[grader] for row in rows.values()]
            axes.loglog(list(rows), seconds, style, color=colour, label=label, marker="o", markersize=3)
        axes.set(title=workload, xlabel="students", ylim=(0.3, 50_000))
        axes.set_xticks(list(rows), [f"{size:,}" for size in rows])
        axes.set_yticks([1, 10, 60, 600, 3600, 36_000], ["1 s", "10 s", "1 min", "10 min", "1 h", "10 h"])
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(LINES), frameon=False)
    figure.savefig(path, dpi=100)
