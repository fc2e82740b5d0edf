"""Adds practice checks to a notebook as tests, so that each runs on a fork of the kernel as a graded check does."""

from base64 import b64encode
from collections.abc import Sequence
from enum import StrEnum

import msgspec

from autograder.checks.answer_key import DECLARED
from autograder.course.model import Cell, Role
from autograder.course.results import GradedNotebook
from autograder.diagnosis import Diagnosis
from autograder.grading.practice.data import PracticeCheck
from autograder.inlining.test_parts import CLOSING, OPENING

_PREFIX = "practice check "  # nbgrader allows no space in an id, so no cell of an assignment has one of these.


class Finding(StrEnum):
    """What the public examples of one check show."""

    RIGHT = "right"
    WRONG = "wrong"
    BLANK = "blank"  # The answer, or one that it calls, is not written or not defined.
    UNCLEAR = "unclear"  # Only grading can tell.
    NOT_RUN = "not run"  # They did not come to an end.


def with_practice(cells: Sequence[Cell], checks: Sequence[PracticeCheck]) -> tuple[Cell, ...]:
    """A notebook's cells, with each check right after the test that it came from, or else at the end."""
    after: dict[str, list[Cell]] = {}
    for number, check in enumerate(checks):
        after.setdefault(check.test, []).append(_test_cell(number, check))
    placed = [one for cell in cells for one in (cell, *(after.pop(cell.grade_id, ()) if cell.grade_id else ()))]
    return (*placed, *(cell for left_over in after.values() for cell in left_over))


def _test_cell(number: int, check: PracticeCheck) -> Cell:
    text = b64encode(msgspec.msgpack.encode(check)).decode()
    region = f"from autograder.grading.practice.judging import as_check\n{DECLARED}.append(as_check({text!r}))"
    source = f"{OPENING}test={region!r}, needs=[], answers={{}}, code=[]{CLOSING}"
    return Cell(kind="code", source=source, role=Role.TEST, grade_id=f"{_PREFIX}{number}", sealed=True)


def is_practice(cell: Cell) -> bool:
    """Whether `with_practice` added this cell."""
    return cell.grade_id.startswith(_PREFIX)


def findings_in(graded: GradedNotebook, checks: Sequence[PracticeCheck]) -> list[tuple[Finding, Diagnosis]]:
    """What each check found in a notebook that ran with them, and what to tell the student."""
    by_id = {result.grade_id: result.diagnosis for result in graded.results}
    diagnoses = (by_id[f"{_PREFIX}{number}"] for number in range(len(checks)))
    findings = {finding.value: finding for finding in Finding}
    return [(findings.get(diagnosis.behaviour, Finding.NOT_RUN), diagnosis) for diagnosis in diagnoses]
