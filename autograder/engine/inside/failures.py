"""Describes an exception, and a cell's last value, as plain data."""

import linecache
import sys
import traceback
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any, Literal

from autograder.checks.check import FaultyTest
from autograder.checks.observe import builtin_kind
from autograder.checks.runner import Failed, Undecided
from autograder.diagnosis import Picture
from autograder.disk import MB
from autograder.engine.inside.recorder import clean, with_cell_names
from autograder.engine.job import CODE, LINE_LIMIT, Failure, Traceback

HIDDEN_FRAMES = ("/IPython/", "/ipykernel/", "/autograder/engine/", "/autograder/checks/")  # Left out of a traceback.
MOST_FRAMES = 20  # In a traceback.
MOST_ITEMS = 100  # In each list of a diagnosis.


def text_of(error: BaseException) -> str:
    """An exception's message, fit to send. It is empty if the exception's own `__str__` fails."""
    try:
        return clean(str(error))
    except Exception:
        return ""


def student_line(error: BaseException) -> str:
    """The innermost line of the student's code that an exception passed through.

    An exception that the judge rebuilt carries that line as an attribute.
    """
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    lines = [linecache.getline(name, line or 0).strip() for name, line in places if name.startswith(CODE)]
    return clean(lines[-1] if lines else str(getattr(error, "student_line", "")), LINE_LIMIT)


def failure_of(error: BaseException, filename: str) -> Failure:
    """Describe the exception that ended the cell which was compiled under `filename`."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line or 0 for frame, line in frames if frame.f_code.co_filename == filename] or [0]
    quoted_line = student_line(error)
    is_diagnosed = isinstance(error, Failed) and not quoted_line  # From a student's code it is an ordinary error.
    return Failure(
        kind=builtin_kind(error),
        text=text_of(error),
        line=lines[0],
        inner_line=lines[-1],
        student_line=quoted_line,
        diagnosis=_cleaned(vars(error)["diagnosis"]) if is_diagnosed else None,
        doubt=None if quoted_line else _doubt_of(error),
    )


def _doubt_of(error: BaseException) -> Literal["test", "clock", "code"] | None:
    if type(error) is Undecided:
        return error.doubt
    return "test" if type(error) is FaultyTest else None


def _cleaned(value: Any) -> Any:
    """A diagnosis, or a part of one, with each text short and fit to send."""
    if isinstance(value, Picture):
        return Picture(clean(value.caption), clean(value.png, MB))
    if is_dataclass(value):
        return type(value)(*map(_cleaned, vars(value).values()))  # type: ignore[misc]
    if isinstance(value, tuple):
        return tuple(map(_cleaned, value[:MOST_ITEMS]))
    return value if isinstance(value, bool) else clean(str(value))


def traceback_of(error: BaseException) -> Traceback:
    """An exception as a cell's output, in plain text.

    IPython's own traceback takes longer to format than most notebooks take to run.
    """
    frames = [
        traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name, lookup_line=False)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not any(part in frame.f_code.co_filename for part in HIDDEN_FRAMES)
    ]
    if len(frames) > MOST_FRAMES:
        frames = frames[: MOST_FRAMES // 2] + frames[-MOST_FRAMES // 2 :]
    lines = traceback.StackSummary.from_list(frames).format()
    name = clean(type(error).__name__, 200)
    text = text_of(error)
    last = traceback.format_exception_only(error) if isinstance(error, SyntaxError) else [f"{name}: {text}"]
    heading = ["Traceback (most recent call last):"] if lines else []
    return Traceback(name, text, [clean(with_cell_names(line.rstrip())) for line in heading + lines + last])


def score_value(value: object, shown: str = "") -> bool | float | None:
    """A test's last expression as a verdict or as partial credit. None if it is neither.

    A value of any other type counts if its `shown` text is a number, since nbgrader reads only that text.
    """
    numpy = sys.modules.get("numpy")
    if isinstance(value, bool) or (numpy and isinstance(value, numpy.bool_)):
        return bool(value)
    is_number = isinstance(value, int | float) or (numpy and isinstance(value, numpy.integer | numpy.floating))
    with suppress(ValueError):
        return float(str(value) if is_number else shown)
    return None
