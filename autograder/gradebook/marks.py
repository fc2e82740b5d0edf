"""Finds the manual marks and comments that were given to earlier work, when a student hands in again.

A mark belongs to one answer as it stood, which its *basis* sums up: see `grading.bases`.
"""

from collections.abc import Container
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec import Struct

from autograder.course.layout import Layout
from autograder.course.model import Assignment
from autograder.course.notebook import cells_of
from autograder.disk.contents import ContentReader
from autograder.gradebook.autograded.marked_copies import MarkedCopy
from autograder.gradebook.autograded.notebook import UNREADABLE, read_graded_cells
from autograder.gradebook.records import EarlierComment, ReopenedMark, StoredResult, cell_key
from autograder.grading.bases import bases_of
from autograder.intake.receipt import receipt_of
from autograder.intake.timestamp import TIMESTAMP


class MarkedWork(Struct, frozen=True):
    """The work that graders have seen, as autograded/ holds it. nbgrader and format 1 left no other record of it."""

    receipt: str = ""  # Empty if the work has no time.
    bases: dict[str, dict[str, str]] = {}  # By notebook, then by grade_id.


def read_marked_work(layout: Layout, assignment: Assignment, student: str, own_files: Container[str]) -> MarkedWork:
    """Read a student's folder under autograded/. `own_files` names the files in it that are the student's."""
    folder = layout.folder("autograded", assignment.name, student)
    if not folder.is_dir():
        return MarkedWork()
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    reader = ContentReader()
    files = {name: reader.read(path) for name, path in paths.items() if name in own_files and path.is_file()}
    bases = {}
    for template in assignment.notebooks:
        cells = None
        with suppress(*UNREADABLE):
            cells = cells_of({"cells": read_graded_cells(layout, assignment.name, student, template.name)})
        if cells:
            bases[template.name] = bases_of(template, cells, files)
    return MarkedWork(receipt_of(folder) if TIMESTAMP in paths else "", bases)


def is_same_hand_in(marked: MarkedWork, receipt: str, recorded: datetime | None, time: datetime | None) -> bool:
    """Whether the hand-in with this receipt and time is the one that nbgrader graded, at the `recorded` time.

    Where that is unclear the answer is False, and the bases then decide cell by cell.
    """
    if marked.receipt:
        return marked.receipt == receipt
    if recorded and time:
        # nbgrader misreads most zones, which moves a time by whole seconds. Two hand-ins differ in their microseconds.
        has_same_microseconds = time.microsecond != 0 and recorded.microsecond == time.microsecond
        return recorded == time or (has_same_microseconds and abs(recorded - time) < timedelta(days=1))
    return recorded == time and not marked.bases


class NeededCopies(Struct, frozen=True):
    """The versions of one student's work that their reopened marks were given to."""

    all: set[MarkedCopy]
    new: set[MarkedCopy]  # Those that autograded/ still holds, as the marks have only now been reopened.


class MovedMark(NamedTuple):
    """The new columns of a row of grades whose mark was set aside or brought back."""

    manual_score: float | None
    needs_manual_grade: bool


class MarkReview:
    """Compares one submission with the work that people marked, and collects what no longer fits it.

    `before` is our record of that work, if we have one. The public attributes become fields of the next `StoredResult`.
    """

    def __init__(
        self, before: StoredResult | None, now: StoredResult, marked: MarkedWork, *, is_new_work: bool
    ) -> None:
        self._before, self._now, self._marked, self._is_new_work = before, now, marked, is_new_work
        self._graded_before = {(cell.notebook, cell.grade_id) for cell in before.cells} if before else set()
        self.removed = _removed_cells(before, now) if before else {}
        self._full_credit_before, self._full_credit_now = _full_credit(before), _full_credit(now)
        self.set_aside = dict(before.set_aside) if before else {}
        self.reopened: dict[str, ReopenedMark] = {}
        self.earlier_comments: dict[str, EarlierComment] = {}
        self._copies = NeededCopies(set(), set())

    @property
    def needed_copies(self) -> NeededCopies | None:
        """The marked work to keep, or None if no mark is reopened or was before."""
        return self._copies if self.reopened or (self._before and self._before.reopened) else None

    def reopens_mark(self, notebook: str, grade_id: str, row: Any, score: float | None) -> bool:
        """Whether the mark in this row of grades needs another look, now that the automatic score is `score`."""
        mark = self._mark_as_given(notebook, grade_id, row, score)
        has_new_basis = mark.basis != self._basis_now(notebook, grade_id)
        # A test can change its verdict for a reason that the basis misses, such as a deleted import. Scores from
        # nbgrader prove nothing of the kind, since ours may differ for the same work.
        has_new_score = self._before is not None and mark.auto_score != score
        if has_new_basis or has_new_score:
            self.reopened[cell_key(notebook, grade_id)] = mark
            self._need_copy(notebook, grade_id, mark)
            return True
        return False

    def _need_copy(self, notebook: str, grade_id: str, mark: ReopenedMark) -> None:
        """Note the work that a reopened mark was given to, if that is known."""
        if not mark.basis:
            return
        self._copies.all.add(MarkedCopy(notebook, mark.basis))
        was_reopened = self._before is not None and self._before.reopened.get(cell_key(notebook, grade_id)) is mark
        if not was_reopened:
            self._copies.new.add(MarkedCopy(notebook, mark.basis))

    def moved_by_full_credit(self, notebook: str, grade_id: str, row: Any, score: float | None) -> MovedMark | None:
        """What becomes of the mark in this row, if the tag `full-credit` has just come to its cell or left it.

        A lower mark is set aside when the tag comes, and returns when it goes. One that is given meanwhile stands.
        """
        key = cell_key(notebook, grade_id)
        if key in self._full_credit_now:
            is_new = key not in self._full_credit_before
            if is_new and row.manual_score is not None and row.manual_score < (score or 0.0):
                self.set_aside[key] = self._mark_as_given(notebook, grade_id, row, row.auto_score)
                return MovedMark(None, needs_manual_grade=False)
            return None
        mark = self.set_aside.pop(key, None)
        if mark is None or row.manual_score is not None:
            return None
        if mark.basis != self._basis_now(notebook, grade_id):
            self.reopened[key] = mark
        return MovedMark(mark.value, needs_manual_grade=key in self.reopened)

    def note_comment(self, notebook: str, grade_id: str, comment: str) -> None:
        """Add this comment to `earlier_comments` if it was written for other work."""
        key = cell_key(notebook, grade_id)
        earlier = self._before.earlier_comments.get(key) if self._before else None
        if not earlier or earlier.value != comment:
            earlier = EarlierComment(comment, self._basis_before(notebook, grade_id))
        if earlier.basis != self._basis_now(notebook, grade_id):
            self.earlier_comments[key] = earlier

    def _mark_as_given(self, notebook: str, grade_id: str, row: Any, score: float | None) -> ReopenedMark:
        """The mark in this row, with the basis and the automatic score of the work that it was given to."""
        key = cell_key(notebook, grade_id)
        if self._before:
            reopened = self._before.reopened.get(key)
            if reopened and reopened.is_still_in(row):
                return reopened
            if (notebook, grade_id) not in self._graded_before and key not in self._before.removed:
                return ReopenedMark(row.manual_score)  # Format 1 did not record the work of a shelved mark.
        # A new score for the same work comes from a change of the tests, which reopens nothing.
        auto_score = row.auto_score if self._is_new_work else score
        return ReopenedMark(row.manual_score, self._basis_before(notebook, grade_id), auto_score)

    def _basis_now(self, notebook: str, grade_id: str) -> str:
        return self._now.notebooks[notebook].bases.get(grade_id, self._now.work)

    def _basis_before(self, notebook: str, grade_id: str) -> str:
        """The cell's basis when it was last graded, or nothing if that is unknown."""
        key = cell_key(notebook, grade_id)
        if self._before and key in self._before.removed:
            is_same_work = self._before.removed[key] == self._now.work
            return self._basis_now(notebook, grade_id) if is_same_work else ""
        if not self._is_new_work:
            return self._basis_now(notebook, grade_id)
        recorded = self._before.notebooks.get(notebook) if self._before else None
        bases = recorded.bases if recorded and recorded.bases else self._marked.bases.get(notebook, {})
        return bases.get(grade_id, "")


def _removed_cells(before: StoredResult, now: StoredResult) -> dict[str, str]:
    """The next `StoredResult.removed`. A cell whose mark or comment was already about earlier work gets no digest."""
    outdated = before.reopened.keys() | before.earlier_comments.keys()
    last_work = {key: "" if key in outdated else before.work for key in _cell_keys(before)} | before.removed
    present = _cell_keys(now)
    return {key: work for key, work in last_work.items() if key not in present}


def _full_credit(result: StoredResult | None) -> set[str]:
    return {cell_key(cell.notebook, cell.grade_id) for cell in result.cells if cell.is_full_credit} if result else set()


def _cell_keys(result: StoredResult) -> set[str]:
    return {cell_key(name, grade_id) for name, notebook in result.notebooks.items() for grade_id in notebook.bases}
