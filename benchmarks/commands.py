"""Times the commands other than the grading of a class, each against its own yardstick."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.timing import timed, timed_with_memory
from benchmarks.workloads import Workload

Row = tuple[str, float, str, float]  # What we did, its figure, the yardstick, its figure.
STOCK_FEEDBACK = "--GenerateFeedback.exporter_class=nbconvert.HTMLExporter"  # The bundled settings would run ours.


def _median_seconds(root: Path, *command: object) -> float:
    return median(timed(root, *command) for _ in range(3))


def small_jobs(workload: Workload) -> Iterator[Row]:
    """Time the grading of one student, and the check of one notebook."""
    root = workload.course(1, "one")
    name = workload.name
    student = ["--student", next((root / "submitted").iterdir()).name, "--force"]
    ours = _median_seconds(root, "autograder", "grade", name, *student)
    yield (
        f"`grade --student`, {name}",
        ours,
        "`nbgrader autograde`",
        timed(root, "nbgrader", "autograde", name, *student),
    )
    worked = min((root / "solutions" / name).glob("*.ipynb"))
    ours = _median_seconds(root, "autograder", "check", worked)
    yield f"`check`, {name}", ours, "`nbgrader validate`", _median_seconds(root, "nbgrader", "validate", worked)


def help_page(root: Path) -> Iterator[Row]:
    """Time `--help`, which shows what a command takes to start."""
    yield (
        "`--help`",
        _median_seconds(root, "autograder", "--help"),
        "`nbgrader --help`",
        _median_seconds(root, "nbgrader", "--help"),
    )


def feedback(workload: Workload, students: int) -> Iterator[Row]:
    """Time the writing of a class's feedback pages."""
    root = workload.course(students, "feedback")
    name = workload.name
    timed(root, "autograder", "grade", name)
    ours = timed(root, "autograder", "feedback", name)
    theirs = timed(root, "nbgrader", "generate_feedback", name, "--force", STOCK_FEEDBACK)
    yield f"`feedback`, {name}, {students:,} students", ours, "`nbgrader generate_feedback`", theirs


def scale(workload: Workload, students: int, many: int) -> Iterator[Row]:
    """Time the commands that follow grading, and compare the time and memory for `students` and for `many`."""
    root = workload.course(students, "scale")
    name = workload.name
    label = f"{students:,} students"
    grading, memory = timed_with_memory(root, "autograder", "grade", name)
    for title, command in (("a rerun", "grade"), ("`export`", "export"), ("`report`", "report")):
        yield f"{title}, {name}, {label}", _median_seconds(root, "autograder", command, name), "grading them", grading
    seconds, peak = timed_with_memory(workload.course(many, "scale"), "autograder", "grade", name)
    yield f"`grade`, {name}, {many:,} students", seconds, label, grading
    yield "the same, peak memory in MB", peak, label, memory
