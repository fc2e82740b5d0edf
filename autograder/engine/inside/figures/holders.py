"""Tells whether a notebook's variables hold a figure. Its code may then read what drawing settles, such as a layout."""

import dis
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

DISPLAYING_PACKAGES = {"IPython", "autograder", "matplotlib", "matplotlib_inline"}


def is_held(figure: Figure, names: dict[str, Any]) -> bool:
    """Whether one of these names leads to a figure, or a variable that a running function has yet to use."""
    if _names_of(figure, names):
        return True
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if str(frame.f_globals.get("__name__")).partition(".")[0] in DISPLAYING_PACKAGES:
            continue
        held = _names_of(figure, frame.f_locals)
        if held and not held.isdisjoint(_variables_ahead(frame)):
            return True
    return False


def _names_of(figure: Figure, names: dict[str, Any]) -> set[str]:
    return {name for name, value in names.items() if any(artist.figure is figure for artist in _artists_in(value))}


def _artists_in(value: Any) -> Iterator[Artist]:
    """A value if it is an artist, or else the first artist of a list or an array of them."""
    if type(value) is np.ndarray and value.dtype == object:
        value = value.ravel()[:1].tolist()
    candidates = value[:1] if type(value) in (list, tuple) else [value]
    return (one for one in candidates if issubclass(type(one), Artist))


def _variables_ahead(frame: FrameType) -> Iterator[str]:
    """The variables that a function's code names below the point that it has reached."""
    for step in dis.get_instructions(frame.f_code):
        if step.offset > frame.f_lasti and step.opcode in (*dis.haslocal, *dis.hasfree):
            yield from step.argval if isinstance(step.argval, tuple) else [step.argval]
