"""Compares the panels of two plots, as `figure_data` reads them, and says how they differ."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .compare import Tolerance
from .display import show

_KINDS = {"points": "lines or points", "bars": "bars", "images": "an image"}


class PlotFault(NamedTuple):
    """One way in which a plot is wrong, as the rest of a sentence about it."""

    kind: str  # In fixed words, which are safe to say of a hidden case.
    detail: str = ""  # More, for a public example.


def checked(panels: Any) -> list[dict[str, Any]]:
    """Panels in their exact form. Raises TypeError, ValueError or LookupError for others."""
    return [
        {
            "points": _in_order(panel["points"]),
            "named_points": None if panel["named_points"] is None else _in_order(panel["named_points"]),
            "bars": [(_place(place), float(at), float(height), float(top)) for place, at, height, top in panel["bars"]],
            "images": [np.asarray(image, float) for image in panel["images"]],
            "guides": [(str(axis), float(value)) for axis, value in panel["guides"]],
            "labels": [str(panel["labels"][0]), str(panel["labels"][1])],
        }
        for panel in panels
    ]


def _in_order(points: Any) -> Any:
    return np.unique(np.asarray(points, float).reshape(-1, 2), axis=0)


def _place(place: Any) -> str | float:
    return place if isinstance(place, str) else float(place)


def _order_of_bar(bar: tuple[Any, float]) -> tuple[str, float, float]:
    place, value = bar
    return (place, 0.0, value) if isinstance(place, str) else ("", round(place, 9), value)


def has_content(panel: dict[str, Any]) -> bool:
    """Whether a panel shows anything that can be compared."""
    return any(len(panel[kind]) for kind in _KINDS)


def plot_fault(actual: Sequence[Any], expected: Sequence[Any], tolerance: Tolerance) -> PlotFault | None:
    """The first way in which a plot differs from the expected one. All of the data comes before any label."""
    if not actual:
        return PlotFault("is empty: the call drew nothing with Matplotlib") if expected else None
    if len(actual) != len(expected):
        return PlotFault("has the wrong number of subplots", f"It has {len(actual)}, and should have {len(expected)}.")
    for faults_in in (_data_faults, _label_faults):
        for number, (have, want) in enumerate(zip(actual, expected, strict=True), 1):
            for kind, detail in faults_in(have, want, tolerance):
                if faults_in is _data_faults and _are_shuffled(actual, expected, tolerance):
                    return PlotFault("has the right subplots in another order")
                return PlotFault(f"{kind} in subplot {number}" if len(expected) > 1 else kind, detail)
    return None


def _are_shuffled(actual: Sequence[Any], expected: Sequence[Any], tolerance: Tolerance) -> bool:
    return all(any(not any(_data_faults(have, want, tolerance)) for have in actual) for want in expected)


def _data_faults(have: Any, want: Any, tolerance: Tolerance) -> Iterator[PlotFault]:
    have = _without_long_guides(have, want, tolerance)
    shown = [words for kind, words in _KINDS.items() if len(have[kind])]
    wanted = [words for kind, words in _KINDS.items() if len(want[kind])]
    if shown != wanted:
        yield PlotFault(f"shows {' and '.join(shown) or 'no data'}, but it should show {' and '.join(wanted)}")
        return
    if have["named_points"] is None or want["named_points"] is None:
        yield from _point_faults(have["points"], want["points"], tolerance)
    elif any(_point_faults(have["named_points"], want["named_points"], tolerance)):
        yield PlotFault("shows the wrong points for its categories")
    yield from _bar_faults(have["bars"], want["bars"], tolerance)
    if tolerance.difference(have["images"], want["images"]):
        turned = [np.swapaxes(image, 0, 1) for image in have["images"] if image.ndim > 1]
        is_turned = not tolerance.difference(turned, want["images"])
        yield PlotFault("has its image's rows and columns swapped" if is_turned else "shows the wrong image")
    for guide in want["guides"]:
        # A line through zero only helps the eye, so it counts as style.
        if guide[1] != 0 and all(tolerance.difference(other, guide) for other in have["guides"]):
            direction = "horizontal" if guide[0] == "y" else "vertical"
            yield PlotFault(f"lacks a {direction} line", f"It belongs at {guide[0]} = {show(guide[1])}.")


def _without_long_guides(have: Any, want: Any, tolerance: Tolerance) -> Any:
    """The panel, with the points that only trace one of the expected guides counted as that guide."""
    for axis, value in want["guides"]:
        points = have["points"]
        on_guide = np.isclose(points[:, "xy".index(axis)], value, tolerance.rtol, tolerance.atol)
        tracing = on_guide & _unmatched(points, want["points"], tolerance)
        if tracing.sum() > 1:
            have = {**have, "points": points[~tracing], "guides": [*have["guides"], (axis, value)]}
    return have


def _unmatched(points: Any, others: Any, tolerance: Tolerance) -> Any:
    """For each point, whether none of the others is near it. The others are in the order of their x."""
    if points.shape == others.shape and np.allclose(points, others, tolerance.rtol, tolerance.atol):
        return np.zeros(len(points), bool)
    reach = tolerance.atol + tolerance.rtol * np.abs(points)
    starts = np.searchsorted(others[:, 0], points[:, 0] - reach[:, 0])
    ends = np.searchsorted(others[:, 0], points[:, 0] + reach[:, 0], side="right")
    unmatched = np.ones(len(points), bool)
    for index in np.flatnonzero(ends > starts):
        gaps = np.abs(others[starts[index] : ends[index], 1] - points[index, 1])
        unmatched[index] = gaps.min() > reach[index, 1]
    return unmatched


def _point_faults(have: Any, want: Any, tolerance: Tolerance) -> Iterator[PlotFault]:
    missing, extra = want[_unmatched(want, have, tolerance)], have[_unmatched(have, want, tolerance)]
    if not len(missing) and not len(extra):
        return
    swapped = np.unique(have[:, ::-1], axis=0)
    if swapped.shape == want.shape and not _unmatched(want, swapped, tolerance).any():
        yield PlotFault("has its axes swapped", "What belongs on the x axis is on the y axis.")
    elif not len(extra):
        yield PlotFault("lacks some of the points", f"One of them is {show(tuple(missing[0].tolist()))}.")
    elif not len(missing):
        yield PlotFault("has points that are not asked for", f"One of them is {show(tuple(extra[0].tolist()))}.")
    else:
        is_right = [not tolerance.difference(np.sort(have[:, axis]), np.sort(want[:, axis])) for axis in (0, 1)]
        kinds = {
            (True, True): "pairs the right x values with the wrong y values",
            (True, False): "has the wrong y values",
            (False, True): "has the wrong x values",
            (False, False): "shows the wrong points",
        }
        yield PlotFault(kinds[is_right[0], is_right[1]], f"It should pass through {show(tuple(missing[0].tolist()))}.")


def _bar_faults(have: list[Any], want: list[Any], tolerance: Tolerance) -> Iterator[PlotFault]:
    """How the bars differ. Where the expected ones have no names, any that the student's axis gives are style."""

    def heights(bars: list[Any], by: int) -> list[tuple[Any, float]]:
        return sorted(((bar[by], bar[2]) for bar in bars), key=_order_of_bar)

    faults = list(_height_faults(heights(have, 0), heights(want, 0), tolerance))
    is_unnamed = all(place == position for place, position, _, _ in want)
    if faults and not (is_unnamed and not any(_height_faults(heights(have, 1), heights(want, 1), tolerance))):
        yield faults[0]
    elif want and tolerance.difference(max(bar[3] for bar in have), max(bar[3] for bar in want)):
        is_stacked = any(height != top for _, _, height, top in want)
        yield PlotFault("does not stack its bars" if is_stacked else "has bars that do not start from zero")


def _height_faults(have: list[Any], want: list[Any], tolerance: Tolerance) -> Iterator[PlotFault]:
    if len(have) != len(want):
        yield PlotFault(
            "has the wrong number of bars", f"It has {len(have)} of any height, and should have {len(want)}."
        )
        return
    has_names = [any(isinstance(place, str) for place, _ in bars) for bars in (have, want)]
    if has_names == [False, True]:
        yield PlotFault("has no names under its bars")
    for (place, value), (right_place, right_value) in zip(have, want, strict=True):
        if tolerance.difference(place, right_place):
            yield PlotFault("has its bars in the wrong places", f"It should have one at {show(right_place)}.")
        elif tolerance.difference(value, right_value):
            detail = f"The one at {show(right_place)} is {show(value)}, and should be {show(right_value)}."
            yield PlotFault("has bars of the wrong height", detail)


def _label_faults(have: Any, want: Any, tolerance: Tolerance) -> Iterator[PlotFault]:
    given, wanted = ([text.casefold() for text in panel["labels"]] for panel in (have, want))
    unlabelled = [axis for axis, text, needed in zip("xy", given, wanted, strict=True) if needed and not text]
    if unlabelled:
        yield PlotFault(
            "has no label on either axis" if len(unlabelled) == 2 else f"has no label on its {unlabelled[0]} axis"
        )
    elif given != wanted and given == wanted[::-1]:
        yield PlotFault("has the labels of its two axes swapped")
