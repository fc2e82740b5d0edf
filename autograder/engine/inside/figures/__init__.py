"""Turns Matplotlib's figures into pictures: at once (`render`), or later and only if need be (`freeze`)."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib_inline.backend_inline import flush_figures

from autograder.engine.inside.figures.drawing import render
from autograder.engine.inside.figures.frozen import draw_frozen, freeze
from autograder.engine.inside.figures.holders import is_held
from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.shell import Shell

__all__ = ["draw_frozen", "freeze", "install", "render"]


def install(shell: Shell) -> None:
    """Give the shell its way to turn a figure into a PNG. A figure that nobody will see is only noted."""

    def picture_of(figure: Figure) -> Any:
        may_be_read = is_held(figure, shell.user_ns)
        if not shell.draws:
            shell.undrawn.add(figure)
            if may_be_read:
                shell.undrawn.settle(figure)
            return None
        if figure in shell.undrawn:  # It was frozen, and is now shown again.
            shell.undrawn.settle(figure)
        elif shell.may_freeze and not may_be_read:
            frozen = freeze(figure)
            if frozen and (placeholder := shell.recorder.keep_frozen(frozen.digest, frozen.table)):
                shell.undrawn.add(figure)
                return placeholder
        return render(figure)

    def show_before_pyplot_draws() -> None:
        """After a cell, pyplot draws each open figure for a screen. So the inline backend shows and closes them first.

        A test keeps that drawing, since an error in it counts.
        """
        if not shell.is_test and flush_figures in shell.events.callbacks["post_execute"]:
            flush_figures()

    shell.events.callbacks["post_execute"].insert(0, show_before_pyplot_draws)
    original_matplotlib()  # Take the record before any notebook runs.
    formatter: Any = shell.display_formatter
    formatter.formatters["image/png"].for_type(Figure, picture_of)
