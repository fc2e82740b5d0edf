"""Reads what Matplotlib's figures show, as plain data. It runs beside the figures, and is imported only for plots.

Each pair of axes becomes a dict, a *panel*, with these keys:

    points        an (n, 2) array of the points of its lines and markers
    named_points  the same with each category as its rank by name, or None if neither axis has categories
    bars          a list of (place, position, height, top). The place is the name at its tick, or else the position
    images        a list of arrays
    guides        a list of ("x" or "y", value), one for each straight line across the axes
    labels        the texts along its x and y axes. For bars that lie on their side, the two are swapped
"""

import base64
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import dates, pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.category import StrCategoryFormatter
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, StepPatch

PICTURE_WIDTH = 480  # Pixels.
Panel = dict[str, Any]
Bar = tuple[float, float, float]  # The middle of a bar, its height, and where it starts.


def panels_drawn_by(draw: Callable[[], Any]) -> list[Panel]:
    """The panels of the figures that a call leaves, in reading order."""
    with _figures_of(draw) as figures:
        return [_panel(axes) for figure in figures for axes in _axes_with_content(figure)]


def picture_drawn_by(draw: Callable[[], Any]) -> str:
    """The first figure that a call leaves, as a PNG in base64. Empty if it leaves none."""
    with _figures_of(draw) as figures:
        if not figures:
            return ""
        png = io.BytesIO()
        figures[0].savefig(png, format="png", dpi=PICTURE_WIDTH / figures[0].get_figwidth(), bbox_inches="tight")
        return base64.b64encode(png.getvalue()).decode()


@contextmanager
def _figures_of(draw: Callable[[], Any]) -> Iterator[list[Figure]]:
    """The figures with axes that a call makes or returns, even if it shows or closes them. All are then closed."""
    made: list[Figure] = []
    make, show = Figure.__init__, pyplot.show

    def remember(figure: Figure, *arguments: Any, **keywords: Any) -> None:
        made.append(figure)
        make(figure, *arguments, **keywords)

    pyplot.close("all")
    try:
        Figure.__init__ = remember  # type: ignore[assignment, method-assign]
        pyplot.show = lambda *_, **__: pyplot.close("all")  # As in a notebook, the next plot starts a new figure.
        try:
            returned = draw()
        finally:
            Figure.__init__, pyplot.show = make, show  # type: ignore[method-assign]
        own = getattr(returned, "figure", None)
        if isinstance(own, Figure):  # Such as a figure that an earlier cell made.
            made += [] if own in made else [own]
        yield [figure for figure in made if figure.axes]
    finally:
        pyplot.close("all")


def _axes_with_content(figure: Figure) -> list[Axes]:
    """A figure's axes from the top left, without colour bars and the unused cells of a grid."""

    def place(axes: Axes) -> tuple[float, float]:
        box = axes.get_position(original=True)
        return -round(box.y1, 2), box.x0

    return sorted((axes for axes in figure.axes if axes.has_data() and not hasattr(axes, "_colorbar")), key=place)


def _panel(axes: Axes) -> Panel:
    points, guides = _points_and_guides(axes)
    bars, are_horizontal = _bars(axes)
    labels = [_axis_label(axes, "x"), _axis_label(axes, "y")]
    if are_horizontal and not len(points):
        labels.reverse()
        guides = [("x" if axis == "y" else "y", value) for axis, value in guides]
    images = [image.get_array() for image in axes.images]
    images += [mesh.get_array() for mesh in axes.collections if isinstance(mesh, QuadMesh)]
    return {
        "points": points,
        "named_points": _by_name(axes, points),
        "bars": bars,
        "images": images,
        "guides": guides,
        "labels": labels,
    }


def _axis_label(axes: Axes, axis: str) -> str:
    """The text along an axis: its own label, that of an axis which it shares, or the whole figure's."""
    siblings = (axes.get_shared_x_axes() if axis == "x" else axes.get_shared_y_axes()).get_siblings(axes)
    texts = [getattr(one, f"get_{axis}label")() for one in (axes, *siblings)]
    texts.append(getattr(axes.figure, f"get_sup{axis}label")())
    return next((text.strip() for text in texts if text.strip()), "")


def _points_and_guides(axes: Axes) -> tuple[Any, list[tuple[str, float]]]:
    """The points of all lines and markers together, and the guides, such as those of `axhline`."""
    caps = {cap for bar in axes.containers if isinstance(bar, ErrorbarContainer) for cap in bar.get_children()[1:]}
    series, guides = [np.empty((0, 2))], []
    for line in (line for line in axes.lines if line.get_visible() and line not in caps):
        ends = np.asarray(line.get_xydata(), float)
        is_in_data = line.get_transform().contains_branch(axes.transData)
        has_markers = line.get_marker() not in ("None", "none", "", " ", None)
        if (guide := _as_guide(ends)) and not (is_in_data and has_markers):
            guides.append(guide)
        elif is_in_data:
            series.append(_with_dates(axes, ends))
    for collection in (one for one in axes.collections if one.get_visible() and one not in caps):
        if isinstance(collection, PathCollection):
            series.append(np.ma.filled(np.ma.asarray(collection.get_offsets(), float), np.nan))
        elif isinstance(collection, LineCollection) and len(collection.get_segments()) == 1:  # From `hlines`.
            guides += filter(None, map(_as_guide, collection.get_segments()))
    points = np.concatenate(series)
    return points[np.isfinite(points).all(axis=1)], guides


def _with_dates(axes: Axes, points: Any) -> Any:
    """A line's points with Matplotlib's own numbers for dates. pandas draws regular dates as a count of periods."""
    frequency = getattr(axes, "freq", None)
    if frequency is None or (points[:, 0] % 1).any():
        return points
    periods = sys.modules["pandas"].PeriodIndex.from_ordinals(points[:, 0].astype(int), freq=frequency)
    return np.column_stack([dates.date2num(periods.to_timestamp()), points[:, 1]])


def _by_name(axes: Axes, points: Any) -> Any:
    """The points with each category as its rank by name. Matplotlib numbers categories in the order that they come."""
    named = None
    for column, axis in enumerate((axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), StrCategoryFormatter):
            named = points.copy() if named is None else named
            ticks = list(axis.get_majorticklocs())
            ranks = np.argsort(np.argsort(axis.get_major_formatter().format_ticks(ticks)))
            named[:, column] = np.interp(points[:, column], ticks, ranks)
    return named


def _as_guide(ends: Any) -> tuple[str, float] | None:
    """The axis and the value of a line that has two ends and is level or upright."""
    if len(ends) != 2 or (ends[0] == ends[1]).all():
        return None
    if ends[0, 1] == ends[1, 1]:
        return "y", float(ends[0, 1])
    return ("x", float(ends[0, 0])) if ends[0, 0] == ends[1, 0] else None


def _bars(axes: Axes) -> tuple[list[tuple[Any, float, float, float]], bool]:
    """The bars of a bar chart or a histogram that have any height, and whether they lie on their side."""
    bars: list[Bar] = []
    are_horizontal = False
    for container in (container for container in axes.containers if isinstance(container, BarContainer)):
        are_horizontal = container.orientation == "horizontal"
        for bar in container.patches:
            if are_horizontal:
                bars.append((bar.get_y() + bar.get_height() / 2, bar.get_width(), bar.get_x()))
            else:
                bars.append((bar.get_x() + bar.get_width() / 2, bar.get_height(), bar.get_y()))
    for patch in axes.patches:
        if isinstance(patch, StepPatch):
            values, edges, _ = patch.get_data()
            bars += [(middle, value, 0.0) for middle, value in zip((edges[:-1] + edges[1:]) / 2, values, strict=True)]
        elif isinstance(patch, Polygon) and patch.get_data_transform() is axes.transData:
            bars += _steps_of(np.asarray(patch.get_xy()))
    name_at = _namer(axes.yaxis if are_horizontal else axes.xaxis)
    seen = [
        (float(middle), float(height), float(start)) for middle, height, start in bars if height and np.isfinite(height)
    ]
    return [(name_at(middle), middle, height, start + height) for middle, height, start in seen], are_horizontal


def _steps_of(corners: Any) -> list[Bar]:
    """The bars under the outline of a histogram, which runs up, to the right, and so on. Any other shape has none."""
    moves = np.diff(corners, axis=0)
    if len(corners) < 4 or moves.all(axis=1).any():
        return []
    return [(x + across / 2, y, 0.0) for (x, y), (across, _) in zip(corners, moves, strict=False) if across > 0]


def _namer(axis: Any) -> Callable[[float], Any]:
    """A function from a bar's position to its place: the name at its tick if the axis has names, or else itself."""
    formatter = axis.get_major_formatter()
    if not isinstance(formatter, (StrCategoryFormatter, ticker.FixedFormatter, ticker.FuncFormatter)):
        return lambda position: position
    ticks = np.asarray(axis.get_majorticklocs(), float)
    if not (np.diff(ticks) == 1).all():  # Then the ticks measure the axis, however they are written.
        return lambda position: position
    names = formatter.format_ticks(list(ticks))

    def place_of(position: float) -> Any:
        nearest = int(np.abs(ticks - position).argmin()) if len(ticks) else None
        if nearest is None or abs(ticks[nearest] - position) >= 0.5 or not names[nearest]:
            return position
        try:
            number = float(names[nearest].replace("−", "-"))
        except ValueError:
            return names[nearest].strip()
        return number

    return place_of
