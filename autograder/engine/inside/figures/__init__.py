"""Turns Matplotlib's figures into pictures: at once (`render`), or later and only if need be (`freeze`)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib_inline.backend_inline import flush_figures

from autograder.engine.inside.figures.drawing import render
from autograder.engine.inside.figures.frozen import draw_frozen, freeze
from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.shell import Shell

__all__ = ["draw_frozen", "freeze", "install", "render"]


def install(shell: Shell) -> None:
    """Give the shell its way to turn a figure into a PNG. A figure that nobody will see is only noted."""

    def picture_of(figure: Figure) -> Any:
        is_held = _is_held(figure, shell.user_ns)
        if not shell.draws:
            shell.undrawn.add(figure)
            if is_held:
                shell.settle(figure)
            return None
        if figure in shell.undrawn:  # It was frozen, and is now shown again.
            shell.settle(figure)
        elif shell.may_freeze and not is_held:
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


def _is_held(figure: Figure, names: dict[str, Any]) -> bool:
    """Whether a variable leads to a figure. Later cells may then look at what drawing settles, such as its layout."""
    return any(artist.figure is figure for value in names.values() for artist in _artists_in(value))


def _artists_in(value: Any) -> Iterator[Artist]:
    """A value if it is an artist, or else the first artist of a list or an array of them."""
    if type(value) is np.ndarray and value.dtype == object:
        value = value.ravel()[:1].tolist()
    candidates = value[:1] if type(value) in (list, tuple) else [value]
    return (one for one in candidates if issubclass(type(one), Artist))
