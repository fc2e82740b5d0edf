"""Turns IPython's own syntax into plain Python, keeping every line's number.

    %matplotlib inline     pass
    !pip list              pass
    mean?                  pass
    %time x = f()          x = f()
    files = !ls            files = __magic_result__

Only the start of a statement or the right of its `=` can be a magic. A `%` or a `!` inside a string or brackets, or on
a continued line, is Python's. The first line of a cell magic counts as a line magic, so the body is read as Python,
which suits `%%time`, `%%capture` and `%%writefile`. A body in another language seldom parses.
"""

import re
from typing import NamedTuple

# Stands for what a magic returns. Nothing defines it, so running such a line fails and never gives a wrong value.
MAGIC_RESULT = "__magic_result__"

_TIME = r"%time[ \t]+(?=\w)"
_REST_OF_LINE = r"(?:.*\\\n)*.*"  # A backslash continues a magic, as it does Python.
_HELP = r"[^\W\d][\w.*]*\?\??[ \t\r]*$"
_AT_START = re.compile(rf"(?P<indent>[ \t]*)(?:(?P<timed>{_TIME})|[%!?]{_REST_OF_LINE}|{_HELP})", re.MULTILINE)
_AS_VALUE = re.compile(rf"(?P<indent>[ \t]*)(?:(?P<timed>{_TIME})|(?:%(?=\w)|!(?!=)){_REST_OF_LINE})")
# The parts of Python that decide where a statement ends. A string that is never closed ends with its line or the cell.
_TOKEN = re.compile(
    r"""
      (?P<long>'''|\"\"\") (?:\\.|.)*? (?:(?P=long)|\Z)
    | (?P<short>['"]) (?:\\.|[^\n])*? (?:(?P=short)|(?=\n)|\Z)
    | \#[^\n]*
    | \\\r?\n
    | [()\[\]{}=\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_WRITEFILE = re.compile(r"\s*%%(?:write)?file[ \t]+([\w./]+\.py)[ \t]*\n")


class WrittenModule(NamedTuple):
    """The Python file that a `%%writefile` cell makes."""

    path: str
    text: str


def without_magics(source: str) -> str:
    """Replace each magic, shell command and request for help with plain Python."""
    if not any(sign in source for sign in "%!?"):
        return source
    pieces = []
    position, at_start = 0, True
    while position < len(source):
        magic = (_AT_START if at_start else _AS_VALUE).match(source, position)
        if magic:
            pieces.append(magic["indent"])
            if not magic["timed"]:
                pieces += ["pass" if at_start else MAGIC_RESULT, "\n" * magic[0].count("\n")]
            position = magic.end()
        end = _next_place_for_a_magic(source, position)
        pieces.append(source[position:end])
        position = end
        at_start = source[end - 1] == "\n"
    return "".join(pieces)


def _next_place_for_a_magic(source: str, start: int) -> int:
    """The position after the next line break or `=` that is outside all strings, comments and brackets."""
    depth = 0
    for token in _TOKEN.finditer(source, start):
        text = token[0]
        if text in ("(", "[", "{"):
            depth += 1
        elif text in (")", "]", "}"):
            depth -= 1
        elif text in ("\n", "=") and depth <= 0:
            return token.end()
    return len(source)


def has_cell_magic(source: str) -> bool:
    """Whether the cell begins with a magic such as `%%bash`, which decides how and whether the rest runs."""
    return source.lstrip().startswith("%%")


def written_module(source: str) -> WrittenModule | None:
    """The module that the cell writes, if it begins with a line such as `%%writefile helpers.py`."""
    heading = _WRITEFILE.match(source)
    return WrittenModule(heading[1], source[heading.end() :]) if heading else None
