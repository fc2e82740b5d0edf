"""Writes each student's folder under autograded/: aside at first, and into place once the gradebook has the grades."""

import os
from pathlib import Path
from typing import NamedTuple

from autograder.course.layout import Layout
from autograder.course.model import Assignment, Files
from autograder.course.results import GradedSubmission
from autograder.course.sharing import make_folder
from autograder.disk.contents import pieces_of
from autograder.disk.folders import folders_of, open_to_group, remove
from autograder.disk.replacing import Renames
from autograder.gradebook.autograded.notebook import notebook_json
from autograder.gradebook.autograded.shared_copies import SharedCopies


class _StudentPaths(NamedTuple):
    """A student's folder, and the two hidden ones that lie beside it while it is being replaced."""

    final: Path
    staged: Path
    old: Path


def _paths_of(layout: Layout, assignment: str, student: str) -> _StudentPaths:
    final = layout.folder("autograded", assignment, student)
    return _StudentPaths(final, final.with_name(f".{final.name}.new"), final.with_name(f".{final.name}.old"))


def newest_folders(layout: Layout, assignment: str, student: str) -> tuple[Path, Path]:
    """The folders to try, in order, for work that is no older than the student's grades, even while `grade` runs."""
    final, staged, _ = _paths_of(layout, assignment, student)
    return staged, final


class AutogradedFolders:
    """The students' folders for one assignment. Call `stage` for a student, and then `publish` or `discard`."""

    def __init__(self, layout: Layout, assignment: Assignment, file_mode: int) -> None:
        self._layout, self._assignment, self._file_mode = layout, assignment, file_mode
        self._copies = SharedCopies(layout, assignment, file_mode)

    def is_whole(self, student: str) -> bool:
        """Whether the student's folder has every notebook, and no run was stopped while it replaced the folder."""
        final, staged, old = self._paths(student)
        if os.path.exists(staged) or os.path.exists(old):
            return False
        return all(os.path.exists(f"{final}/{template.name}.ipynb") for template in self._assignment.notebooks)

    def stage(self, graded: GradedSubmission) -> None:
        """Write a student's new folder beside the present one. If that fails, nothing of the new one is left."""
        final, staged, _ = self._paths(graded.student)
        if self._layout.is_shared:
            make_folder(self._layout, final.parent)
        remove(staged)
        try:
            self._write(self._files_of(graded), staged, final)
        except BaseException:
            remove(staged)
            raise

    def publish(self, student: str) -> None:
        """Put the student's staged folder in the place of the present one."""
        final, staged, old = self._paths(student)
        remove(old)
        with Renames() as renames:
            renames.replace(final, new=staged, keep_old_at=old)
        remove(old)

    def discard(self, student: str) -> None:
        """Remove the student's staged folder."""
        remove(self._paths(student).staged)

    def _paths(self, student: str) -> _StudentPaths:
        return _paths_of(self._layout, self._assignment.name, student)

    def _files_of(self, graded: GradedSubmission) -> Files:
        """The graded notebooks, and every file of the submission that nbgrader would not take for a notebook."""
        files = {
            name: content
            for name, content in graded.files.items()
            if not name.endswith(".ipynb") and ".ipynb/" not in name
        }
        for template, notebook in zip(self._assignment.notebooks, graded.notebooks, strict=True):
            files[f"{template.name}.ipynb"] = notebook_json(template, notebook, graded.notes)
        return files

    def _write(self, files: Files, staged: Path, final: Path) -> None:
        folders = [staged, *(staged / name for name in sorted(folders_of(files)))]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            original = self._copies.original(name, content)
            is_linked = original is not None and self._copies.link(original, f"{staged}/{name}")
            if not is_linked:
                with open(f"{staged}/{name}", "xb") as file:
                    file.writelines(pieces_of(content))
                    os.fchmod(file.fileno(), self._file_mode)
            if original:
                self._copies.remember(original, f"{staged}/{name}", f"{final}/{name}")
        if self._layout.is_shared:
            for folder in folders:
                open_to_group(folder)
