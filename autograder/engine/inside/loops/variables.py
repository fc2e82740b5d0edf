"""Reads a running function's variables, and leaves no trace of having done so."""

import ctypes
import sys
from types import FrameType
from typing import Any

from autograder.engine.inside.loops.state import Unknown


def variables_of(frame: FrameType) -> dict[str, Any]:
    """The variables of a function that is being traced. May raise `Unknown`.

    Before Python 3.13, reading them leaves a copy in the frame, which is written back after the tracer's call. That
    copy would keep objects alive, so that a file which the function lets go of would stay open and unwritten.
    """
    if sys.version_info >= (3, 13):
        return dict(frame.f_locals)
    code = frame.f_code
    may_hold_the_copy = "locals" in code.co_names or "vars" in code.co_names
    may_undo_a_threads_work = bool(code.co_cellvars or code.co_freevars) and len(sys._current_frames()) > 1
    if may_hold_the_copy or may_undo_a_threads_work:
        raise Unknown
    copy = frame.f_locals
    variables = dict(copy)
    ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)  # Once written back, the copy is not read again.
    for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        copy.pop(name, None)
    return variables
