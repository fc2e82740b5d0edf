"""Renders a figure as a kernel does, in about half the time."""

import io
from typing import Any

import numpy as np
from IPython.core.pylabtools import print_figure
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.transforms import Bbox
from PIL import Image

from autograder.engine.inside.shell import Shell

MARGIN_INCHES, PADDING_INCHES = 0.8, 0.1


def install(shell: Shell) -> None:
    def render_if_seen(figure: Figure) -> Any:
        return render(figure) if shell.draws else shell.undrawn.add(figure)

    formatter: Any = shell.display_formatter
    formatter.formatters["image/png"].for_type(Figure, render_if_seen)


def render(figure: Figure) -> Any:
    """IPython draws twice, first to measure the edges. We draw once with a margin, and trim what stayed blank."""
    # A legend may lie wholly beyond any margin, and a layout engine needs the first drawing anyway.
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    placed = any(getattr(legend, "_bbox_to_anchor", None) for legend in legends)
    if placed or not figure.axes or isinstance(figure.get_layout_engine(), TightLayoutEngine | ConstrainedLayoutEngine):
        return print_figure(figure)
    area = Bbox.from_bounds(0, 0, *figure.get_size_inches()).padded(MARGIN_INCHES)
    raw, colours = io.BytesIO(), {"facecolor": figure.get_facecolor(), "edgecolor": figure.get_edgecolor()}
    figure.canvas.print_figure(raw, format="raw", dpi=figure.dpi, bbox_inches=area, **colours)  # type: ignore[arg-type]
    canvas: Any = figure.canvas
    pixels = np.frombuffer(raw.getbuffer(), np.uint32).reshape(-1, int(canvas.renderer.width))
    inked = pixels != pixels[0, 0]
    rows, columns = (np.flatnonzero(inked.any(axis=axis)) for axis in (1, 0))
    padding, (height, width) = round(PADDING_INCHES * figure.dpi), pixels.shape
    if not rows.size or min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) < padding:
        return print_figure(figure)  # Something, such as a long label, runs past the margin.
    kept = pixels[rows[0] - padding : rows[-1] + padding + 1, columns[0] - padding : columns[-1] + padding + 1]
    image = Image.frombytes("RGBA", kept.shape[::-1], kept.tobytes())
    image = image.convert("RGB") if to_rgba(figure.get_facecolor())[3] == 1 else image
    image.save(png := io.BytesIO(), "PNG", compress_level=2)
    return png.getvalue()
