"""Decides which of a submission's marks and comments were given to earlier work."""

import json
from collections.abc import Container
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.course.model import Assignment, Cell, Files
from autograder.course.notebook import cells_of
from autograder.gradebook.records import Earlier, Stored, cell_key
from autograder.grading.bases import bases_of
from autograder.intake.receipt import receipt_of
from autograder.intake.timestamp import TIMESTAMP


class Shown(Struct, frozen=True):
    """The work that graders have had before them, as autograded/ holds it."""

    receipt: str = ""  # Empty if it has no time.
    bases: dict[str, dict[str, str]] = {}  # By notebook, then by grade_id.


def read_shown(folder: Path, assignment: Assignment, own_files: Container[str]) -> Shown:
    """Read the graded copy of work from nbgrader or format 1, neither of which recorded its bases."""
    if not folder.is_dir():
        return Shown()
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    files: Files = {name: path.read_bytes() for name, path in paths.items() if name in own_files and path.is_file()}
    bases = {
        template.name: bases_of(template, cells, files)
        for template in assignment.notebooks
        if (cells := _read_cells(folder / f"{template.name}.ipynb"))
    }
    return Shown(receipt_of(folder) if TIMESTAMP in paths else "", bases)


def _read_cells(path: Path) -> tuple[Cell, ...]:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return cells_of({"cells": [cell for cell in cells if not cell["metadata"].get("autograder", {}).get("notes")]})
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ()


def is_same_hand_in(shown: Shown, receipt: str, recorded: datetime | None, time: datetime | None) -> bool:
    """Whether nbgrader graded this very work. Where that is unclear, the bases decide."""
    if shown.receipt:
        return shown.receipt == receipt
    if recorded and time:
        # nbgrader misreads most zones, by whole seconds. Two hand-ins differ in their microseconds.
        is_misread = time.microsecond and recorded.microsecond == time.microsecond
        return recorded == time or bool(is_misread and abs(recorded - time) < timedelta(days=1))
    return recorded == time and not shown.bases


def _keys(stored: Stored) -> set[str]:
    return {cell_key(name, grade_id) for name, notebook in stored.notebooks.items() for grade_id in notebook.bases}


def _removed(before: Stored, now: Stored) -> dict[str, str]:
    """The next `Stored.removed`. A cell whose mark or comment was about earlier work already gets no digest."""
    outdated, present = before.reopened | before.earlier_comments, _keys(now)
    known = {key: "" if key in outdated else before.work for key in _keys(before)} | before.removed
    return {key: work for key, work in known.items() if key not in present}


class Comparison:
    """A submission as it is now, beside the one that people may have marked."""

    def __init__(self, before: Stored | None, now: Stored, shown: Shown, *, is_new_work: bool) -> None:
        self._before, self._now, self._shown, self._is_new_work = before, now, shown, is_new_work
        self._graded_before = {(cell.notebook, cell.grade_id) for cell in before.cells} if before else set()
        self.removed = _removed(before, now) if before else {}
        self.reopened: dict[str, Earlier] = {}
        self.earlier_comments: dict[str, Earlier] = {}

    def _bases(self, notebook: str, grade_id: str) -> tuple[str, str]:
        """The basis before, which is empty if unknown, and the basis now."""
        now = self._now.notebooks[notebook].bases.get(grade_id, self._now.work)
        if self._before and (work := self._before.removed.get(cell_key(notebook, grade_id))) is not None:
            return now if work == self._now.work else "", now
        if not self._is_new_work:
            return now, now
        recorded = self._before.notebooks.get(notebook) if self._before else None
        bases = recorded.bases if recorded and recorded.bases else self._shown.bases.get(notebook, {})
        return bases.get(grade_id, ""), now

    def check_mark(self, notebook: str, grade_id: str, row: Any, score: float | None) -> bool:
        """Whether the mark in this row of grades needs another look, now that the automatic score is `score`."""
        key, (before, now) = cell_key(notebook, grade_id), self._bases(notebook, grade_id)
        if self._before:
            # A test can change its verdict for a reason that no name shows, such as a deleted import.
            before = f"{before} {row.auto_score if self._is_new_work else score}"
            now = f"{now} {score}"
            held = self._before.reopened.get(key)
            if held and held.is_mark_in(row):
                before = held.basis
            elif (notebook, grade_id) not in self._graded_before and key not in self._before.removed:
                before = ""  # Format 1 did not record the work that a shelved mark was given to.
        if before != now:
            self.reopened[key] = Earlier(row.manual_score, before)
        return before != now

    def check_comment(self, notebook: str, grade_id: str, comment: str) -> None:
        key, (before, now) = cell_key(notebook, grade_id), self._bases(notebook, grade_id)
        held = self._before.earlier_comments.get(key) if self._before else None
        if held and held.value == comment:
            before = held.basis
        if before != now:
            self.earlier_comments[key] = Earlier(comment, before)
