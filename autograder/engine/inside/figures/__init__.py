"""Turns Matplotlib's figures into pictures: at once (`render`), or later and only if need be (`freeze`)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from autograder.engine.inside.figures.drawing import render
from autograder.engine.inside.figures.frozen import draw_frozen, freeze
from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.shell import Shell

__all__ = ["draw_frozen", "freeze", "install", "render"]


def install(shell: Shell) -> None:
    """Give the shell its way to turn a figure into a PNG. A figure that nobody will see is only noted."""

    def picture_of(figure: Figure) -> Any:
        if not shell.draws:
            shell.undrawn.add(figure)
            return None
        if figure in shell.undrawn:  # It was frozen, and is now shown again.
            shell.undrawn.remove(figure)
            figure.draw_without_rendering()
        elif shell.may_freeze and not _is_held(figure, shell.user_ns):
            frozen = freeze(figure)
            if frozen and (placeholder := shell.recorder.keep_frozen(frozen.digest, frozen.table)):
                shell.undrawn.add(figure)
                return placeholder
        return render(figure)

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
