"""The records that our own tables hold as JSON. Changing a field changes the stored format, `database.FORMAT`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from autograder.course.lateness import AttemptChoice
from autograder.course.marks import AppliedRubric, Mark, Rubric, ScoredCell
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
    attempt: AttemptChoice = field(default_factory=AttemptChoice)
    set_aside: dict[str, ReopenedMark] = {}  # By `cell_key`: the marks that the tag `full-credit` has replaced.
    reopened: dict[str, ReopenedMark] = {}  # By `cell_key`.
    earlier_comments: dict[str, EarlierComment] = {}  # By `cell_key`.
    removed: dict[str, str] = {}  # By the `cell_key` of each cell that a build removed: the `work` that it last had.

    def reopened_mark(self, notebook: str, grade_id: str, row: Any) -> ReopenedMark | None:
        """The reopened mark that this row of grades still holds, if it holds one."""
        mark = self.reopened.get(cell_key(notebook, grade_id)) if self.reopened else None
        return mark if mark and mark.is_still_in(row) else None

    def earlier_comment(self, notebook: str, grade_id: str, comment: str) -> EarlierComment | None:
        """The record of this comment, if it was written for earlier work."""
        earlier = self.earlier_comments.get(cell_key(notebook, grade_id))
        return earlier if earlier and earlier.value == comment else None

    def bases_of(self, notebook: str, grade_ids: Iterable[str]) -> dict[str, str]:
        """The bases of those of these cells that have one."""
        known = self.notebooks[notebook].bases if notebook in self.notebooks else {}
        return {grade_id: known[grade_id] for grade_id in grade_ids if grade_id in known}


class StoredMark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What we know of a mark that was given in `autograder mark`, beyond nbgrader's scores and comment."""

    mark: Mark
    applied: AppliedRubric
    cells: tuple[ScoredCell, ...]  # Those that take the question's score, as they were then.
    scores: dict[str, float]  # The manual scores that it gave them.
    bases: dict[str, str]  # Of the work that it was given to.
    holds_comment: bool = False  # nbgrader has no row for it, as the question has no answer cell.
    is_apart: bool = False  # The answer was taken out of its group.
    grader: str
    time: datetime
    change: str  # The id of the change that made it.

    @property
    def grade_ids(self) -> list[str]:
        """The cells that take the question's score."""
        return [cell.grade_id for cell in self.cells]

    def is_about(self, bases: Mapping[str, str]) -> bool:
        """Whether the work with these bases is the work that was marked, as far as is known."""
        return all(bases.get(grade_id, basis) == basis for grade_id, basis in self.bases.items())

    def describes(self, scores: Mapping[str, float], bases: Mapping[str, str]) -> bool:
        """Whether these manual scores are still this mark's. New work reopens any, so bases matter only with none."""
        return scores == self.scores and (bool(scores) or self.is_about(bases))

    def is_outdated(self, cells: Sequence[ScoredCell]) -> bool:
        """Whether the mark no longer fits its cells, now that they have these automatic scores and points.

        It does not if it would come to another score, or if it gave credit on a test that now gives more by itself.
        """
        then = {cell.grade_id: cell for cell in self.cells}
        now = [cell for cell in cells if cell.grade_id in then]
        if not self.mark.is_scored or all(cell == then[cell.grade_id] for cell in now):
            return False
        if any(cell.automatic is None and cell.grade_id not in self.scores for cell in now):
            return True
        for cell in (cell for cell in now if cell.grade_id in self.scores):
            if (then[cell.grade_id].automatic or 0.0) <= self.scores[cell.grade_id] < (cell.automatic or 0.0):
                return True
        score = math.fsum(self.scores.get(cell.grade_id, cell.automatic or 0.0) for cell in now)
        return round(score, 9) != self.applied.total_on(now)

    def earlier_comment(self, bases: Mapping[str, str]) -> EarlierComment | None:
        """The comment that this record holds, if it was written for other work than that with these bases."""
        return EarlierComment(self.mark.comment) if self.mark.comment and not self.is_about(bases) else None


class Entered(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that people have entered for one student's question."""

    scores: dict[str, float] = {}  # The manual scores, by grade_id.
    comment: str = ""
    record: StoredMark | None = None
    reopened: dict[str, ReopenedMark] = {}  # By grade_id.
    earlier_comment: EarlierComment | None = None  # Set if the comment was written for earlier work.


class StoredChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One change that a grader made to a question, with what is needed to take it back."""

    kind: Literal["mark", "apart", "together", "rubric", "undo"]
    time: datetime | None = None
    mark: Mark | None = None
    score: float | None = None  # Of the first answer that it changed.
    before: dict[str, Entered] = {}  # By student.
    versions: dict[str, str] = {}  # By student: the version of their standing that it left.
    rubrics: tuple[Rubric, Rubric] | None = None  # Before and after.
    rescored: int = 0  # Answers to which the new rubric gave another score.
    skipped: int = 0  # Answers that had changed since, so that their change was not taken back.


class StoredBuild(Struct, frozen=True, kw_only=True):
    """What we know of an assignment beyond the cells that nbgrader registers."""

    materials: str = ""  # As the last `build` or `grade` found them: see `fingerprints.of_materials`.
    sources: dict[str, frozenset[str]] = {}  # By notebook: a digest of each source cell that `build` registered.
    tests: dict[str, str] = {}  # By notebook: a digest of the tests that `build` made of those cells.


def cell_key(notebook: str, grade_id: str) -> str:
    """One name for a cell of an assignment, since the keys of JSON must be strings."""
    return f"{notebook}/{grade_id}"
