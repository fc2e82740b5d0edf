"""Freezes a figure: keeps all that drawing it would read, so that it can be drawn later or known by its digest.

The picture is drawn from the very bytes that the digest is taken of. That is why equal digests mean equal pictures.
"""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import colors, dates
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from autograder.engine.inside.figures.drawing import render
from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.figures.recipes import MAX_ARRAY_BYTES, UnfreezableError
from autograder.engine.inside.figures.snapshot import restore_snapshot, take_snapshot

MAX_BYTES = 2 * MAX_ARRAY_BYTES


class FrozenFigure(NamedTuple):
    """A figure as it was at one moment, with the settings of that moment."""

    digest: str
    table: bytes


class Drawing(NamedTuple):
    """What came of drawing a frozen figure."""

    png: bytes | None  # None if drawing raised an exception.
    complaints: list[str]  # That exception, and the warnings.


def draw_frozen(table: bytes) -> Drawing:
    """The picture that a figure would have given when it was frozen, in any child of the same server."""
    png = None
    with _complaints() as complaints:
        try:
            objects = restore_snapshot(table)
            figure, is_silenced, *settings = objects[0]
            with _settings_applied(*settings), warnings.catch_warnings(action="ignore" if is_silenced else "default"):
                png = render(figure)
        except Exception as error:
            complaints.append(f"{type(error).__name__}: {error}")
    return Drawing(png, list(dict.fromkeys(complaints)))


def freeze(figure: Figure) -> FrozenFigure | None:
    """Freeze a figure, and leave it as it is. None if there is no proof that it could be drawn later just as now."""
    try:
        return _frozen(figure)
    except Exception:  # Besides what is refused, a notebook may have put anything anywhere.
        return None


def _frozen(figure: Figure) -> FrozenFigure:
    original = original_matplotlib()
    if not figure.axes:
        raise UnfreezableError("a figure that may have no picture")
    if not original.is_intact():
        raise UnfreezableError("a Matplotlib that has been changed")
    table, objects = take_snapshot([figure, _are_warnings_silenced(), *_settings()])
    if len(table) > MAX_BYTES:
        raise UnfreezableError("too much data to keep")
    if matplotlib.rcParams["text.usetex"] or any(map(_reads_files, objects)):
        raise UnfreezableError("a font file, or TeX")
    digest = hashlib.sha256(original.digest)
    digest.update(table)
    return FrozenFigure(digest.hexdigest(), table)


def _reads_files(thing: Any) -> bool:
    if isinstance(thing, Text):
        return thing.get_usetex()
    return type(thing) is FontProperties and thing.get_file() is not None


def _are_warnings_silenced() -> bool:
    """Whether the notebook has turned off the kind of warning that drawing gives."""
    return any(rule[:2] == ("ignore", None) and issubclass(UserWarning, rule[2]) for rule in warnings.filters)


def _settings() -> tuple[Any, ...]:
    """What drawing reads outside the figure: rcParams, named colours (seaborn changes some), and NumPy's alarms."""
    parameters = dict(dict.items(matplotlib.rcParams))  # Its own `items` would choose a backend.
    del parameters["backend"]
    colours, original = colors.get_named_colors_mapping(), original_matplotlib().colours
    names = () if colours == original else colours | original
    own_colours = {name: colours[name] for name in names if colours[name] != original.get(name)}
    return parameters, own_colours, np.geterr(), vars(dates)["_epoch"]


@contextmanager
def _settings_applied(parameters: Any, own_colours: Any, alarms: Any, epoch: Any) -> Iterator[None]:
    """Put what `_settings` gave in force for a while."""
    colours_before, epoch_before = dict(colors.get_named_colors_mapping()), vars(dates)["_epoch"]
    try:
        vars(dates)["_epoch"] = epoch
        _set_colours(original_matplotlib().colours | own_colours)
        with matplotlib.rc_context(), np.errstate(**alarms):
            dict.update(matplotlib.rcParams, parameters)
            yield
    finally:
        vars(dates)["_epoch"] = epoch_before
        _set_colours(colours_before)


def _set_colours(wanted: dict[str, Any]) -> None:
    colours = colors.get_named_colors_mapping()
    if colours != wanted:
        colours.clear()
        for name, colour in wanted.items():
            colours[name] = colour  # Which also empties Matplotlib's cache of colours.


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """Collect the warnings and all that Matplotlib logs, in place of showing them."""
    complaints: list[str] = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: complaints.append(record.getMessage())  # type: ignore[method-assign]
    logger = logging.getLogger("matplotlib")
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [handler], False
    try:
        with warnings.catch_warnings(action="always"):
            warnings.simplefilter("ignore", DeprecationWarning)  # A kernel hides those between libraries too.
            warnings.showwarning = lambda text, kind, *_, **__: complaints.append(f"{kind.__name__}: {text}")
            yield complaints
    finally:
        logger.handlers, logger.propagate = before
