"""What our own tables hold, as the JSON of `database.FORMAT`."""

from typing import Any

from msgspec import Struct

from autograder.course.results import CellResult


class StoredNotebook(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How one notebook of a submission was graded."""

    path: str = ""  # Of the student's file that was graded as this notebook.
    tests: str = ""  # See `registered.digests_of_tests`.
    bases: dict[str, str] = {}  # By grade_id: see `grading.bases`. Empty where format 1 did not record them.


class Earlier(Struct, frozen=True):
    """A mark or a comment that was given to earlier work. It is current again once a person changes it."""

    value: float | str | None
    basis: str = ""  # Of the work that it was given to, if known.

    def is_mark_in(self, row: Any) -> bool:
        """Whether this row of grades still holds this mark, which nobody has confirmed."""
        return bool(row.needs_manual_grade and self.value == row.manual_score)


class Stored(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What we know of a graded submission beyond nbgrader's scores."""

    work: str  # A digest of the student's files.
    receipt: str  # And of what marked this hand-in: see `intake.receipt`.
    materials: str = ""  # See `fingerprints.of_materials`.
    notebooks: dict[str, StoredNotebook] = {}
    cells: list[CellResult] = []
    notes: tuple[str, ...] = ()
    empty: bool = False  # The folder held no work.
    has_unclear_time: bool = False  # It came with a time that could not be read, or an LMS gave none.
    had_late_rule: bool = False  # So any penalty in the gradebook is one that we worked out.
    reopened: dict[str, Earlier] = {}  # Marks, by `cell_key`.
    earlier_comments: dict[str, Earlier] = {}  # Likewise.
    removed: dict[str, str] = {}  # By the `cell_key` of each cell that a build removed: the `work` that it last had.


class Build(Struct, frozen=True, kw_only=True):
    """What we know of an assignment beyond the cells that nbgrader registers."""

    materials: str = ""  # As the last `build` or `grade` found them.
    sources: dict[str, frozenset[str]] = {}  # By notebook: a digest of each source cell that `build` registered,
    tests: dict[str, str] = {}  # and of the tests that came of them.


def cell_key(notebook: str, grade_id: str) -> str:
    return f"{notebook}/{grade_id}"
