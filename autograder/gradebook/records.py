"""The records that our own tables hold as JSON. Changing a field changes the stored format, `database.FORMAT`."""

from typing import Any

from msgspec import Struct

from autograder.course.results import CellResult


class StoredNotebook(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How one notebook of a submission was graded."""

    path: str = ""  # Of the student's file that was graded as this notebook.
    tests: str = ""  # A digest of the tests that it was graded with: see `registered.digests_of_tests`.
    bases: dict[str, str] = {}  # By grade_id: see `grading.bases`. Empty where format 1 did not record them.


class ReopenedMark(Struct, frozen=True, omit_defaults=True):
    """A manual mark that was given to earlier work. It counts again once a person changes or confirms it."""

    value: float | None  # None if the cell has only extra credit.
    basis: str = ""  # Of the work that the mark was given to, if known.
    auto_score: float | None = None  # What the tests gave that work.

    def is_still_in(self, row: Any) -> bool:
        """Whether this row of nbgrader's grades still holds the mark, unconfirmed."""
        return bool(row.needs_manual_grade and self.value == row.manual_score)


class EarlierComment(Struct, frozen=True):
    """A grader's comment on earlier work. Once a person edits it, it counts as a comment on the present work."""

    value: str
    basis: str = ""  # Of the work that the comment was written for, if known.


class StoredResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What we know of a graded submission beyond nbgrader's scores."""

    work: str  # A digest of the student's files.
    receipt: str  # A digest of what tells this hand-in from another: see `intake.receipt`.
    materials: str = ""  # See `fingerprints.of_materials`.
    environment: str = ""  # A digest of the installed packages and data, if a new one could change this grade.
    notebooks: dict[str, StoredNotebook] = {}
    cells: list[CellResult] = []
    notes: tuple[str, ...] = ()
    empty: bool = False  # The folder held no work.
    has_unclear_time: bool = False  # It came with a time that could not be read, or an LMS gave none.
    had_late_rule: bool = (
        False  # The course had a late penalty then, so any in the gradebook is one that we worked out.
    )
    reopened: dict[str, ReopenedMark] = {}  # By `cell_key`.
    earlier_comments: dict[str, EarlierComment] = {}  # By `cell_key`.
    removed: dict[str, str] = {}  # By the `cell_key` of each cell that a build removed: the `work` that it last had.


class StoredBuild(Struct, frozen=True, kw_only=True):
    """What we know of an assignment beyond the cells that nbgrader registers."""

    materials: str = ""  # As the last `build` or `grade` found them: see `fingerprints.of_materials`.
    sources: dict[str, frozenset[str]] = {}  # By notebook: a digest of each source cell that `build` registered.
    tests: dict[str, str] = {}  # By notebook: a digest of the tests that `build` made of those cells.


def cell_key(notebook: str, grade_id: str) -> str:
    """One name for a cell of an assignment, since the keys of JSON must be strings."""
    return f"{notebook}/{grade_id}"
