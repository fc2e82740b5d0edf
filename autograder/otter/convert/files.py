"""Gathers the files beside a master notebook, and lists the settings that have no counterpart here."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from autograder.course.files import source_files
from autograder.course.model import Files
from autograder.course.private import PRIVATE, is_private
from autograder.disk.contents import ContentReader
from autograder.otter.convert.master import Master
from autograder.words import listing

_CLUTTER = (".*", "__pycache__", "*.pyc")
# Settings that are carried over, or that only shape the cells which Otter adds.
_HANDLED = {
    *("name", "config_file", "files", "autograder_files", "student_files", "seed", "tests", "generate", "run_tests"),
    *("init_cell", "check_all_cell", "export_cell", "show_question_points", "runs_on", "suppress_no_tests_warning"),
    *("strip_solutions_from_all_cells", "generate.seed", "generate.seed_variable", "generate.assignment_name"),
}
_INSTEAD = {
    "requirements": "Install those libraries beside autograder.",
    "environment": "Install those libraries beside autograder.",
    "plugins": "For late penalties, see the rules of a term.",
    "generate.plugins": "For late penalties, see the rules of a term.",
    "generate.points_possible": "`export` scales scores to the LMS's maximum.",
    "generate.score_threshold": "Students get their points, not a pass or a fail.",
    "generate.show_hidden": "Students see each hidden test's result, but never its text.",
}
_QUESTION_SETTINGS = {"name", "manual", "points", "check_cell", "export", "all_or_nothing"}


def settings_left_out(master: Master) -> Iterator[str]:
    """A sentence on each setting that asks for something which is not carried over."""
    generate = master.setting("generate")
    nested = {f"generate.{name}": value for name, value in generate.items()} if isinstance(generate, dict) else {}
    for name, value in (master.settings | nested).items():
        if value and name not in _HANDLED:
            shown = "" if name == "generate.token" else f": {value}"
            yield f"The setting `{name}{shown[:200]}`. {_INSTEAD.get(name, '')}".rstrip()
    for question in master.questions:
        if unknown := sorted(map(str, question.settings.keys() - _QUESTION_SETTINGS)):
            yield f"The settings {listing(unknown)} of {question.name}."


def private_paths(master: Master) -> list[str]:
    """The paths that only Otter's autograder gets, as the notebook names them."""
    released = set(_listed(master, "files"))
    return [path for path in _listed(master, "autograder_files") if path not in released]


def support_files(master: Master, released_text: str) -> Files:
    """The files of the source folder: those that Otter would hand on, and those that the students' cells name.

    Anything else beside a master may hold answers. What is left out is added to `master.left_out`.
    """
    folder, files, reader = master.path.parent, Files(), ContentReader()
    private = private_paths(master)
    for path in (*_listed(master, "files"), *_listed(master, "student_files"), *private):
        found = _read(folder, path, reader)
        if not found or (path not in private and any(map(is_private, found))):
            why = "is missing, empty or a notebook" if not found else f"would never be released from {PRIVATE}/"
            master.left_out.append(f"The file {path}, which {why}.")
        else:
            files |= {f"{PRIVATE}/{name}" if path in private else name: content for name, content in found.items()}
    unlisted = []
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__pycache__"))):
        is_taken = any(name.removeprefix(f"{PRIVATE}/").partition("/")[0] == entry.name for name in files)
        if is_taken or entry == master.path or entry.name == master.setting("config_file"):
            continue
        named = {name: reader.read(folder / name) for name in _named_in(released_text, folder, entry.name)}
        files |= named
        unlisted += [] if named else [entry.name]
    if unlisted:
        master.left_out.append(f"What lies beside the notebook and is not among its `files`: {listing(unlisted)}.")
    if edited := _listed(master, "student_files"):
        fix = "name them in c.Autograde.exclude_overwriting"
        master.left_out.append(f"Students' own versions of {listing(edited)} count only if you {fix}.")
    return files


def _listed(master: Master, setting: str) -> list[str]:
    paths = master.setting(setting) or []
    return [os.path.normpath(str(path)) for path in (paths if isinstance(paths, list) else [paths])]


def _read(folder: Path, path: str, reader: ContentReader) -> Files:
    """A listed file or folder. One from outside the master's folder goes under its own name, as in Otter."""
    source = folder / path
    name = source.resolve().name if path.startswith(("..", "/")) else path
    if source.is_dir():
        inside = source_files(source, _CLUTTER).items()
        return {PurePosixPath(name, inner).as_posix(): content for inner, content in inside}
    return {name: reader.read(source)} if source.is_file() and source.suffix != ".ipynb" else {}


def _named_in(text: str, folder: Path, entry: str) -> Iterator[str]:
    """The files at or under this entry of the folder that a text imports, or names in quotes or in a link."""
    if entry.endswith(".py") and re.search(rf"(?m)^\s*(?:import|from) {re.escape(entry[:-3])}\b", text):
        yield entry
    for path in re.findall(rf"""["'(](?:\./)?({re.escape(entry)}(?:/[^"')\n]+)?)["')]""", text):
        if ".." not in path and not path.endswith(".ipynb") and not is_private(path) and (folder / path).is_file():
            yield path
