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

MARGIN_INCHES, PADDING_INCHES = 0.8, 0.1
Pixels = np.ndarray[Any, np.dtype[np.uint32]]  # Rows of RGBA pixels.


class _PixelFile(io.BytesIO):
    """A file that keeps the renderer's pixels as they are handed over: in rows, and without a copy."""

    pixels: Pixels

    def write(self, buffer: Any) -> int:
        """Take the whole picture."""
        self.pixels = np.asarray(buffer).view(np.uint32)[:, :, 0]
        return self.pixels.nbytes


def render(figure: Figure) -> Any:
    """A figure as a PNG, cut to what is drawn on it.

    IPython draws twice, the first time to measure the edges. This draws once with a margin, and trims what stayed
    blank. Where that would not do, it leaves the figure to IPython.
    """
    if _needs_measuring(figure):
        return print_figure(figure)
    pixels = _trimmed(_draw_with_margin(figure), padding=round(PADDING_INCHES * figure.dpi))
    if pixels is None:
        return print_figure(figure)
    is_opaque = to_rgba(figure.get_facecolor())[3] == 1
    mode, layout = ("RGB", "RGBX") if is_opaque else ("RGBA", "RGBA")
    image = Image.frombytes(mode, pixels.shape[::-1], pixels.tobytes(), "raw", layout)
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=2)
    return png.getvalue()


def _needs_measuring(figure: Figure) -> bool:
    """Whether to draw twice. A placed legend may lie beyond any margin, and a layout engine draws first anyway."""
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    has_placed_legend = any(getattr(legend, "_bbox_to_anchor", None) for legend in legends)
    has_layout_engine = isinstance(figure.get_layout_engine(), TightLayoutEngine | ConstrainedLayoutEngine)
    return has_placed_legend or has_layout_engine or not figure.axes


def _draw_with_margin(figure: Figure) -> Pixels:
    area = Bbox.from_bounds(0, 0, *figure.get_size_inches()).padded(MARGIN_INCHES)
    colours: Any = {"facecolor": figure.get_facecolor(), "edgecolor": figure.get_edgecolor()}
    file = _PixelFile()
    figure.canvas.print_figure(file, format="raw", dpi=figure.dpi, bbox_inches=area, **colours)
    return file.pixels


def _trimmed(pixels: Pixels, *, padding: int) -> Pixels | None:
    """Cut a picture's blank border down to `padding`. None if all is blank, or a label may run past the edge."""
    inked = pixels != pixels[0, 0]
    rows, columns = (np.flatnonzero(inked.any(axis=axis)) for axis in (1, 0))
    height, width = pixels.shape
    if not rows.size or min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) < padding:
        return None
    return pixels[rows[0] - padding : rows[-1] + padding + 1, columns[0] - padding : columns[-1] + padding + 1]
