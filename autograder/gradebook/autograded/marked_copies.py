"""Keeps the graded notebook that a reopened mark was given to, once new work takes its place under autograded/.

Each is in .autograder/marked/ASSIGNMENT/STUDENT/NOTEBOOK/BASIS/, with the student's worked modules beside it.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autograder.course.layout import Layout
from autograder.course.model import Assignment
from autograder.course.sharing import make_folder
from autograder.disk.contents import FilesInMemory
from autograder.disk.folders import read_ordinary_files, remove
from autograder.disk.replacing import replacing_folders


class MarkedCopy(NamedTuple):
    """Names the work that a mark was given to, among one student's versions."""

    notebook: str
    basis: str  # That of the `ReopenedMark`.


def keep_copies(
    layout: Layout, assignment: Assignment, student: str, copies: Collection[MarkedCopy], file_mode: int
) -> None:
    """Keep what the student's folder under autograded/ holds now as each of these copies."""
    graded = layout.folder("autograded", assignment.name, student)
    folders = {}
    for copy in copies:
        folder, name = _folder_of(layout, assignment.name, student).joinpath(*copy), f"{copy.notebook}.ipynb"
        if (graded / name).is_file():
            present = (path for path in (name, *assignment.modules) if (graded / path).is_file())
            folders[folder] = {path: (graded / path).read_bytes() for path in present}
            make_folder(layout, folder.parent)
    with replacing_folders(folders, file_mode):
        pass


def remove_other_copies(layout: Layout, assignment: str, student: str, needed: Collection[MarkedCopy]) -> None:
    """Remove each of the student's copies but these."""
    folder = _folder_of(layout, assignment, student)
    for path in list(folder.glob("*/*")):
        if MarkedCopy(path.parent.name, path.name) not in needed:
            remove(path)
    for path in (*folder.glob("*"), folder):
        with suppress(OSError):  # It still holds a copy.
            path.rmdir()


def read_copy(layout: Layout, assignment: str, student: str, copy: MarkedCopy) -> FilesInMemory:
    """The notebook and the modules of a copy, or nothing if it was not kept."""
    if not copy.basis.isalnum():
        return {}
    return read_ordinary_files(_folder_of(layout, assignment, student).joinpath(*copy))


def _folder_of(layout: Layout, assignment: str, student: str) -> Path:
    return layout.root / ".autograder" / "marked" / assignment / student
