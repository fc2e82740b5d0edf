"""Writes the term's table, for `export` with no assignment: each student's scores, and their total."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from autograder.course.results import StudentResult
from autograder.lms.export.spreadsheet import Row, write_csv

UNDECIDED = "review"


class TermScore(NamedTuple):
    """One student's standing in one assignment."""

    status: str  # As in a `StudentResult`.
    score: float | None  # None under review, and for work that never came unless that counts as zero.
    late_penalty: float


class TermRow(Struct, kw_only=True):
    """One student's term."""

    student: str
    last_name: str
    first_name: str
    email: str
    assignments: dict[str, TermScore] = {}
    slip_days_left: int = 0

    @property
    def status(self) -> str:
        """`review` while any assignment is, `missing` if they handed in none, and else `graded`."""
        statuses = {one.status for one in self.assignments.values()}
        return next((status for status in (UNDECIDED, "graded") if status in statuses), "missing")

    @property
    def total(self) -> float | None:
        """The sum of their scores. None while any is under review, and if they have none."""
        scores = [one.score for one in self.assignments.values() if one.score is not None]
        return round(math.fsum(scores), 9) if scores and self.status != UNDECIDED else None


class TermTable:
    """The scores of a term, added an assignment at a time."""

    def __init__(self) -> None:
        self.max_scores: dict[str, float] = {}
        self.rows: dict[str, TermRow] = {}

    def add(self, name: str, max_score: float, results: Sequence[StudentResult]) -> None:
        """Add an assignment's column. It must have a result for everyone in the term."""
        self.max_scores[name] = max_score
        for one in results:
            new = TermRow(student=one.student, last_name=one.last_name, first_name=one.first_name, email=one.email)
            score = None if one.status == UNDECIDED else one.score
            self.rows.setdefault(one.student, new).assignments[name] = TermScore(one.status, score, one.late_penalty)

    def as_csv(self) -> bytes:
        """A row for each student. What is under review reads `review`, and so does a total that rests on it."""
        table: list[Row] = [["student", "last_name", "first_name", "email", *self.max_scores, "total"]]
        for row in self.rows.values():
            scores = [UNDECIDED if one.status == UNDECIDED else one.score for one in row.assignments.values()]
            total = UNDECIDED if row.status == UNDECIDED else row.total
            table.append([row.student, row.last_name, row.first_name, row.email, *scores, total])
        return write_csv(table)

    def as_json(self) -> Iterator[bytes]:
        """One JSON document in pieces, a line for each student."""
        assignments = [{"name": name, "max_score": points} for name, points in self.max_scores.items()]
        yield b'{"assignments": %b, "students": [' % _one_line(assignments)
        for position, row in enumerate(self.rows.values()):
            entry = {
                "student": row.student,
                "status": row.status,
                "total": row.total,
                "slip_days_left": row.slip_days_left,
                "assignments": {name: one._asdict() for name, one in row.assignments.items()},
            }
            yield (b",\n  " if position else b"\n  ") + _one_line(entry)
        yield b"\n]}\n"


def _one_line(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=0)
