"""Gathers the files that a notebook may need. It may lie in a home folder, so not everything beside it is taken."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.code.lines import words_in
from autograder.course.model import Files
from autograder.course.setting_types import Options
from autograder.disk.contents import Content, ContentReader
from autograder.intake.limits import Budget, PastLimit
from autograder.intake.reader import Unreadable, load_notebook, saved_cells

_SMALL_FOLDER = Options(max_files=200, max_submission_mb=20)
_CACHES = (".pyc", "__pycache__")


def neighbours(folder: Path, code: str, options: Options, *, notebooks: bool = False) -> tuple[Files, list[str]]:
    """Read the files that the code names, and the rest of the folder too if it is small.

    Returns them, with a warning for each named one that is too large. As in grading, other notebooks are included only
    if the code opens them, which `notebooks` says.
    """
    unwanted = _CACHES if notebooks else (*_CACHES, ".ipynb")
    files: Files = {}
    warnings: list[str] = []
    waiting = _entries(folder, unwanted)
    budget, reader = Budget(options), ContentReader()
    while code:  # Each round reads the code of the files that the last one took.
        words = words_in(code)
        named = [entry for entry in waiting if _is_named(entry, code, words)]
        waiting = sorted(set(waiting).difference(named))
        code = ""
        for entry in named:
            try:
                taken = _read(folder, [entry], budget, unwanted, reader)
            except PastLimit as limit:
                warnings.append(f"{entry.name} was left out of this check: that would be {limit}.")
                budget = Budget(options)
                continue
            files |= taken
            code += "\n".join(_code_in(name, data, options) for name, data in taken.items())
    try:
        return files | _read(folder, waiting, Budget(_SMALL_FOLDER), unwanted, reader), warnings
    except PastLimit:
        return files, warnings


def _code_in(name: str, data: Content, options: Options) -> str:
    """The code of a module or a notebook, which may name further files."""
    if name.endswith(".py"):
        return bytes(data).decode(errors="replace")
    if name.endswith(".ipynb"):
        with suppress(Unreadable):
            return "\n".join(cell.source for cell in saved_cells(load_notebook(data, options)) if cell.kind == "code")
    return ""


def _is_named(entry: Path, code: str, words: set[str]) -> bool:
    """Whether the code mentions a file or a folder, by its name or as a module."""
    module = entry.stem if entry.suffix in (".py", ".ipynb") else entry.name
    return module in words if module.isidentifier() else entry.name in code


def _entries(folder: Path, unwanted: tuple[str, ...]) -> list[Path]:
    """What a folder holds, less hidden files and those with an unwanted ending."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    return [folder / name for name in names if name.isprintable() and name[0] != "." and not name.endswith(unwanted)]


def _read(folder: Path, entries: list[Path], budget: Budget, unwanted: tuple[str, ...], reader: ContentReader) -> Files:
    """Read these files and folders. Raises PastLimit, before reading anything, if they don't all fit the budget."""
    paths = [path for entry in entries for path in _measured(folder, entry, budget, unwanted)]
    return {path.relative_to(folder).as_posix(): reader.read(path) for path in paths if os.access(path, os.R_OK)}


def _measured(folder: Path, path: Path, budget: Budget, unwanted: tuple[str, ...]) -> Iterator[Path]:
    """The files at or under a path, each charged to the budget."""
    budget.admit(path.relative_to(folder).as_posix())
    if os.path.isfile(path):
        budget.spend(path.stat().st_size)
        yield path
    elif os.path.isdir(path):
        for entry in _entries(path, unwanted):
            yield from _measured(folder, entry, budget, unwanted)
