"""Turns Matplotlib's figures into pictures: at once (`render`), or later and only if need be (`freeze`)."""

from typing import Any

from matplotlib.figure import Figure

from autograder.engine.inside.figures.drawing import render
from autograder.engine.inside.figures.frozen import FrozenFigure, UncleanDrawingError, freeze
from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.shell import Shell

__all__ = ["FrozenFigure", "UncleanDrawingError", "freeze", "install", "render"]


def install(shell: Shell) -> None:
    """Make `render` the shell's way to turn a figure into a PNG. A figure that nobody will see is only noted."""

    def render_if_seen(figure: Figure) -> Any:
        if shell.draws:
            return render(figure)
        shell.undrawn.add(figure)
        return None

    original_matplotlib()  # Take the record before any notebook runs.
    formatter: Any = shell.display_formatter
    formatter.formatters["image/png"].for_type(Figure, render_if_seen)
