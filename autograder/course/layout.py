"""The folders of a course: where each step keeps its files, and which assignments and students they hold."""

import glob
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from autograder.course.jupytext import is_text_notebook
from autograder.errors import InputError, suggest

_ANY_NAME = "<any>"
_HIDDEN_CLUTTER = (".ipynb_checkpoints", ".git", ".Trash*", ".snapshot*", ".AppleDouble", ".*.moving")


class Layout(Struct, frozen=True, kw_only=True):
    """A course's folders, as `c.CourseDirectory` lays them out."""

    root: Path
    structure: str  # Such as "{nbgrader_step}/{student_id}/{assignment_id}".
    steps: dict[str, str]  # The folder name of source, release, solution, submitted, autograded and feedback.
    ignore: tuple[str, ...]  # Patterns of the names that are never copied from one step to the next.
    excluded_students: frozenset[str] = frozenset()
    is_shared: bool = False  # With a group of graders.

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """The folder of one step, such as `folder("submitted", "week01", "ada")` or `folder("source", "week01")`."""
        return self.root / self.structure.format(
            nbgrader_step=self.steps[step], student_id=student, assignment_id=assignment
        )

    def require_staff_only(self, *outputs: Path | None) -> None:
        """Refuse to write something about the whole class into a folder that students receive."""
        for output in filter(None, outputs):
            if self.lies_in(output, "release") or self.lies_in(output, "feedback"):
                raise InputError(
                    output, "Students receive the files in this folder.", "Choose another, such as reports/."
                )

    def lies_in(self, path: Path, step: str, assignment: str = _ANY_NAME) -> bool:
        """Whether a path is inside a step's folder: anyone's, and by default that of any assignment."""
        pattern = glob.escape(str(self.folder(step, assignment, "." if step == "release" else _ANY_NAME).resolve()))
        return any(parent.match(pattern.replace(_ANY_NAME, "*")) for parent in path.resolve().parents)

    def assignments(self) -> list[str]:
        """The names of the source folders that hold a notebook."""
        names = _names_matching(self.folder("source", _ANY_NAME))
        return [name for name in names if not name.startswith(".") and self.notebooks(name)]

    def notebooks(self, assignment: str) -> list[Path]:
        """An assignment's source notebooks, without the hidden files that editors and macOS leave beside them."""
        return sorted(self.folder("source", assignment).glob("[!.]*.ipynb"))

    def nested_notebooks(self, assignment: str) -> list[Path]:
        """The notebooks in subfolders of an assignment's source, unless they are hidden or ignored."""
        return self._visible_files(assignment, "*/**/*.ipynb")

    def _visible_files(self, assignment: str, pattern: str) -> list[Path]:
        """The paths in an assignment's source that match a pattern, and are neither hidden nor ignored."""
        source = self.folder("source", assignment)
        return [
            path
            for path in sorted(source.glob(pattern))
            if not any(
                fnmatchcase(part, one) for part in path.relative_to(source).parts for one in (".*", *self.ignore)
            )
        ]

    def near_assignments(self) -> dict[str, InputError]:
        """By name, why each source folder that holds a notebook in the wrong form or place is no assignment."""
        faults = {}
        for name in _names_matching(self.folder("source", _ANY_NAME)):
            if name.startswith(".") or self.notebooks(name):
                continue
            if texts := list(filter(is_text_notebook, self._visible_files(name, "*"))):
                cause = f"This is a Jupytext file, and {name} has no .ipynb notebook to build."
                fix = f"Make one with `jupytext --to ipynb {shlex.quote(str(shown(texts[0])))}`."
                faults[name] = InputError(shown(texts[0]), cause, fix)
            elif nested := self.nested_notebooks(name):
                cause = f"This notebook is in a subfolder, where nbgrader does not look, and {name} has no other."
                faults[name] = InputError(shown(nested[0]), cause, f"Move it to {shown(self.folder('source', name))}/.")
        return faults

    def students(self, step: str, assignment: str) -> list[str]:
        """The students who have a folder for this assignment in this step."""
        names = _names_matching(self.folder(step, assignment, _ANY_NAME))
        return [name for name in names if not self._is_hidden_clutter(name)]

    def _is_hidden_clutter(self, name: str) -> bool:
        return name.startswith(".") and any(fnmatchcase(name, one) for one in (*self.ignore, *_HIDDEN_CLUTTER))

    def require_assignment(self, typed: str) -> str:
        """The name of an existing assignment, which the user may have typed as its folder (`source/week01/`)."""
        known, name = self.assignments(), Path(typed).name
        if name not in known:
            if fault := self.near_assignments().get(name):
                raise fault
            where = shown(self.folder("source", name))
            raise InputError(where, f"There is no assignment called {name}.", suggest(name, known))
        return name

    def require_assignments(self, typed: Sequence[str]) -> list[str]:
        """The names of these assignments, or of all of them if the user typed none."""
        names = list(dict.fromkeys(map(self.require_assignment, typed))) or self.assignments()
        if not names:
            if faults := list(self.near_assignments().values()):
                raise faults[0]
            where = shown(self.folder("source", "NAME"))
            raise InputError(self.root, "This course has no assignment yet.", f"Save a notebook in {where}/.")
        return names


def shown(path: Path) -> Path:
    """The path as a message should give it: from the current folder, if it lies in there."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _names_matching(pattern: Path) -> list[str]:
    """The names that make an existing folder when they take the place of _ANY_NAME in this path."""
    before, _, after = str(pattern).partition(_ANY_NAME)
    name = re.compile(f"{re.escape(before)}([^/]+){re.escape(after).replace(_ANY_NAME, '[^/]+')}/", re.DOTALL)
    found = glob.glob(glob.escape(f"{pattern}/").replace(_ANY_NAME, "*"), include_hidden=True)
    return sorted(match[1] for path in found if (match := name.fullmatch(path)))
