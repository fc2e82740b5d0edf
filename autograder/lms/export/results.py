"""Writes every student's results for `export --format json` and `export --format csv`."""

from collections.abc import Iterator, Sequence

import msgspec

from autograder.course.results import StudentResult
from autograder.lms.export.spreadsheet import Row, write_csv

# Named one by one: the records also hold text that is for graders only.
_STUDENT_KEYS = ("student", "status", "score", "max_score", "late_penalty", "notes")
_CELL_KEYS = ("notebook", "grade_id", "state", "score", "max_score", "mistakes", "message", "review_reason")


def as_json(assignment: str, results: Sequence[StudentResult]) -> Iterator[bytes]:
    """One JSON document in pieces, a line for each student."""
    yield b'{"assignment": %b, "submissions": [' % msgspec.json.encode(assignment)
    for position, result in enumerate(results):
        entry = {key: getattr(result, key) for key in _STUDENT_KEYS}
        entry["cells"] = [{key: getattr(cell, key) for key in _CELL_KEYS} for cell in result.cells]
        yield (b",\n  " if position else b"\n  ") + msgspec.json.format(msgspec.json.encode(entry), indent=0)
    yield b"\n]}\n"


def as_csv(results: Sequence[StudentResult]) -> bytes:
    """A table with a row for each student and a column for each test, written answer and task.

    If anyone has extra credit, a last column holds it, so that the others keep their places.
    """
    questions = list(dict.fromkeys((cell.notebook, cell.grade_id) for result in results for cell in result.cells))
    header: Row = ["student", "last_name", "first_name", "email", "status", "score", "max_score", "late_penalty"]
    header += [f"{notebook}/{grade_id}" for notebook, grade_id in questions]
    rows = [_row(result, questions) for result in results]
    if any(result.extra_credit for result in results):
        header.append("extra_credit")
        for row, result in zip(rows, results, strict=True):
            row.append(None if result.status == "missing" else result.extra_credit)
    return write_csv([header, *rows])


def _row(result: StudentResult, questions: list[tuple[str, str]]) -> Row:
    """One student's row. It has a zero only where that was earned: work that awaits a person has no score yet."""
    cells = () if result.score is None else result.cells
    scores = {(cell.notebook, cell.grade_id): "review" if cell.score is None else cell.score for cell in cells}
    is_undecided = result.status == "review" and (result.score or 0) <= 0
    row: Row = [result.student, result.last_name, result.first_name, result.email, result.status]
    row += [None if is_undecided else result.score, result.max_score, result.late_penalty]
    return row + [scores.get(question) for question in questions]
