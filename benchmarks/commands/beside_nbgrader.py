"""Times the commands that have a counterpart in nbgrader, beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.commands.bench import Bench, Row, typical
from benchmarks.timing import timed

FEEDBACK_STUDENTS = 200
STOCK_FEEDBACK = "--GenerateFeedback.exporter_class=nbconvert.HTMLExporter"  # The course's settings would run ours.


def _row(root: Path, what: str, ours: Sequence[object], theirs: Sequence[object]) -> Row:
    """Time a command of ours and one of nbgrader's, each given by its arguments."""
    our_seconds = typical(lambda: timed(root, "autograder", *ours))
    return Row(what, our_seconds, f"`nbgrader {theirs[0]}`", typical(lambda: timed(root, "nbgrader", *theirs)))


def small_jobs(bench: Bench) -> Iterator[Row]:
    """Time `--help`, the grading of one student, and the check of one notebook."""
    root = bench.course(1, "one")
    student = [bench.name, "--student", next((root / "submitted").iterdir()).name, "--force"]
    worked = min((root / "solutions" / bench.name).glob("*.ipynb"))
    yield _row(root, "`--help`", ["--help"], ["--help"])
    yield _row(root, "`grade --student`", ["grade", *student], ["autograde", *student])
    yield _row(root, "`check`", ["check", worked], ["validate", worked])


def feedback(bench: Bench) -> Iterator[Row]:
    """Time the writing of a class's feedback pages."""
    students = min(FEEDBACK_STUDENTS, max(bench.sizes))
    root = bench.course(students, "feedback")
    timed(root, "autograder", "grade", bench.name)
    ours = timed(root, "autograder", "feedback", bench.name)
    theirs = timed(root, "nbgrader", "generate_feedback", bench.name, "--force", STOCK_FEEDBACK)
    yield Row(f"`feedback`, {students:,} students", ours, "`nbgrader generate_feedback`", theirs)
