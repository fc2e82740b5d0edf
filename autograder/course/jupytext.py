"""Recognises the text files in which Jupytext keeps a notebook."""

import json
import re
from pathlib import Path

_SUFFIXES = (".py", ".md", ".Rmd", ".qmd", ".myst", ".mystnb")
_HEADER = re.compile(rb"^(# )?---\s*$.*?^(# )?\s*(jupytext|jupyter):", re.MULTILINE | re.DOTALL)
_MARKED_CELL = re.compile(rb"^(# %%|# \+|```|<!-- #region).*\bnbgrader=\{", re.MULTILINE)
_HEADER_BYTES = 2000


def is_text_notebook(path: Path) -> bool:
    """Whether a file is a notebook in text form, as its header or nbgrader's metadata on a cell shows."""
    if path.suffix not in _SUFFIXES or not path.is_file():
        return False
    content = path.read_bytes()
    return bool(_HEADER.search(content[:_HEADER_BYTES]) or _MARKED_CELL.search(content))


def is_paired(path: Path, source: Path) -> bool:
    """Whether a file is the text form of a notebook in the folder `source`, as `fit.py` may be of `fit.ipynb`."""
    if path.suffix not in _SUFFIXES:
        return False
    names = path.stem, Path(path.stem).stem  # A format may add a suffix of its own: `fit.pct.py`.
    notebooks = [notebook for name in names if (notebook := source / f"{name}.ipynb").is_file()]
    return any(is_text_notebook(path) or _asks_for_pair(notebook, path.suffix) for notebook in notebooks)


def _asks_for_pair(notebook: Path, suffix: str) -> bool:
    """Whether a notebook's metadata pairs it with a file of this suffix, which then needs no header."""
    try:
        formats = str(json.loads(notebook.read_bytes())["metadata"]["jupytext"]["formats"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
    return suffix[1:] in re.split(r"\W+", formats)
