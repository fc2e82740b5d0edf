"""What a proof may take for granted: library code whose results depend on nothing but its arguments.

Whatever is not listed here means that there is no proof.
"""

import bisect
import builtins
import collections
import copy
import dataclasses
import gc
import heapq
import math
import reprlib
import signal
import sys
import threading
import warnings
from types import CodeType, FunctionType, NoneType

import numpy as np

from autograder.engine.job import CODE, TEST

_BUILTINS = """
    abs all any ascii bin bool bytes callable chr complex dict divmod enumerate filter float format frozenset hex int
    isinstance issubclass iter len list map max min next object oct ord pow print range repr reversed round set slice
    sorted str sum super tuple type zip Ellipsis NotImplemented
"""
_NUMPY = """
    all allclose amax amin any append arange argmax argmin argsort argwhere around array array_equal asarray atleast_1d
    atleast_2d average bincount clip column_stack concatenate copy count_nonzero cross cumprod cumsum delete diag diff
    dot einsum expand_dims eye flatnonzero flip full full_like hstack identity inner insert isclose isin isscalar
    linspace max mean median min ndim nonzero ones ones_like outer prod ravel repeat reshape roll round searchsorted
    shape size sort squeeze stack std sum take tile trace transpose unique var vstack where zeros zeros_like
"""
_LINEAR_ALGEBRA = "det inv lstsq norm pinv solve"
_PURE = [
    *(getattr(builtins, name) for name in _BUILTINS.split()),
    *(kind for kind in vars(builtins).values() if isinstance(kind, type) and issubclass(kind, BaseException)),
    *(getattr(np, name) for name in _NUMPY.split()),
    *(getattr(np.linalg, name) for name in _LINEAR_ALGEBRA.split()),
    *(function for function in vars(np).values() if isinstance(function, np.ufunc)),
    *(function for module in (math, heapq, bisect) for name, function in vars(module).items() if name[0] != "_"),
    *np.sctypeDict.values(),
    *(collections.deque, collections.defaultdict, collections.Counter, copy.copy, copy.deepcopy, NoneType),
]
_PURE_IDS = frozenset(map(id, _PURE))
_MAKERS_OF_METHODS = (collections, dataclasses, reprlib)  # For named tuples and data classes.

# The attributes of pure values that lead to files, to raw memory or to running code.
_IMPURE_ATTRIBUTES = frozenset(("tofile", "dump", "ctypes", "resize", "gi_frame", "cr_frame", "ag_frame"))
_PURE_SPECIAL_ATTRIBUTES = ("__init__", "__new__", "__class__")
_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
_NEWEST_PYTHON = (3, 13)  # Whose bytecode and tracing are known.
_MONITORING_TOOLS = 6


def is_pure(thing: object) -> bool:
    """Whether this is a function, a class or a constant of a library's that has no state and reaches none."""
    if type(thing) is FunctionType and any(thing.__globals__ is vars(module) for module in _MAKERS_OF_METHODS):
        return True
    return id(thing) in _PURE_IDS


def is_special(name: str) -> bool:
    """Whether a name is one like `__add__`."""
    return name.startswith("__") and name.endswith("__")


def is_pure_attribute(name: str) -> bool:
    """Whether this attribute of a pure value can only be another pure value."""
    return name in _PURE_SPECIAL_ATTRIBUTES or not (is_special(name) or name in _IMPURE_ATTRIBUTES)


def is_students(code: CodeType, folder: str) -> bool:
    """Whether code is from a cell that is no test, or from a file in the notebook's folder."""
    return code.co_filename.startswith((CODE, folder))


def is_notebooks(code: CodeType, folder: str) -> bool:
    """Whether code is no library's: it is from a cell, a test, a file in the notebook's folder, or a string."""
    return code.co_filename.startswith((CODE, TEST, folder, "<")) and not code.co_filename.startswith("<frozen")


def is_traced_by_another() -> bool:
    """Whether a debugger, a profiler or the like is at work, which a look must not displace."""
    monitoring = getattr(sys, "monitoring", None)
    has_tool = monitoring is not None and any(map(monitoring.get_tool, range(_MONITORING_TOOLS)))
    return bool(sys.gettrace() or sys.getprofile() or has_tool)


def runs_alone() -> bool:
    """Whether nothing can step in between the running code's instructions: no thread, timer, signal or collector."""
    # tqdm's monitor thread only redraws progress bars.
    monitors = sum(type(thread).__name__ == "TMonitor" for thread in threading.enumerate())
    has_threads = len(sys._current_frames()) > 1 + monitors
    has_timer = any(signal.getitimer(timer)[0] for timer in _TIMERS)
    # A handler for alarms is often left behind by a test, and is idle without a timer.
    handlers = (signal.getsignal(number) for number in signal.valid_signals() if number != signal.SIGALRM)
    has_handler = any(callable(handler) and not _is_the_kernels(handler) for handler in handlers)
    has_callback = any(getattr(callback, "__module__", "") == "__main__" for callback in gc.callbacks)
    return sys.version_info[:2] <= _NEWEST_PYTHON and not (has_threads or has_timer or has_handler or has_callback)


def _is_the_kernels(handler: object) -> bool:
    return handler is signal.default_int_handler or str(getattr(handler, "__module__", "")).startswith("autograder.")


def overflow_is_harmless() -> bool:
    """Whether a NumPy number that grows too large at most prints a warning."""
    raised = (category for action, _, category, _, _ in warnings.filters if action == "error")
    return set(np.geterr().values()) <= {"ignore", "warn"} and not issubclass(RuntimeWarning, tuple(raised))
