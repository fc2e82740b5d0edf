"""The summary that `autograder grade` prints at its end."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from autograder.course.results import Reason, StudentResult
from autograder.words import count, listing, printable

MOST_LINES = 15
HEADINGS = {
    Reason.SUBMISSION: "a problem with what was handed in",
    Reason.LIMIT: "stopped by the sandbox, the clock or something that this machine lacks",
    Reason.GRADER: "a fault of a test or of the grader",
    Reason.WRITTEN: "answers to mark by hand",
}


@dataclass
class Summary:
    """What one run of `grade` did, and how the class stands after it."""

    assignment: str
    graded: int = 0
    unchanged: int = 0
    seconds: float = 0.0
    sandboxed: bool = True
    needs_handover: bool = False  # The formgrader's own buttons would get this assignment wrong.
    warnings: list[str] = field(default_factory=list)
    reference_faults: dict[tuple[str, str], str] = field(default_factory=dict)  # By notebook and the test's name.
    scores: list[float] = field(default_factory=list)
    max_score: float = 0.0
    missing: list[str] = field(default_factory=list)
    noted: list[str] = field(default_factory=list)
    review: dict[Reason, dict[str, str]] = field(default_factory=dict)  # By student: the first cause.
    absent: dict[str, list[str]] = field(default_factory=dict)  # By library: who is in review for want of it.

    def add(self, results: Iterable[StudentResult]) -> None:
        """Count these students' scores, and note who awaits a person and why."""
        for result in results:
            self.max_score = result.max_score
            if result.score is None:
                self.missing.append(result.student)
            elif result.has_score:
                self.scores.append(result.score)
            if result.notes:
                self.noted.append(result.student)
            waiting = [cell for cell in result.cells if cell.review_reason]
            for library in dict.fromkeys(library for cell in waiting for library in cell.absent):
                self.absent.setdefault(library, []).append(result.student)
            for cell in waiting:
                if cell.review_reason and not cell.absent:
                    self.review.setdefault(cell.review_reason, {}).setdefault(result.student, cell.detail)


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each cause, naming all who have it. Each pair is a name and a cause."""
    groups = defaultdict(list)
    for name, cause in pairs:
        groups[" ".join(cause.split())].append(name)
    lines = [f"    {listing(names, 5)}: {cause}" for cause, names in groups.items()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"    and {len(lines) - MOST_LINES} more causes, which `autograder report` lists"]
    return lines


def describe(summary: Summary) -> str:
    """The summary as text for a terminal."""
    warnings = summary.warnings if summary.sandboxed else [*summary.warnings, "Submissions ran without a sandbox."]
    paragraphs = [
        _overview(summary),
        _reference_faults(summary),
        _absent_libraries(summary),
        _review_queue(summary),
        [f"warning: {warning}" for warning in warnings],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def _overview(summary: Summary) -> list[str]:
    unchanged = f"; {summary.unchanged} had not changed" if summary.unchanged else ""
    graded = count(summary.graded, "submission")
    lines = [f"Graded {graded} of {summary.assignment} in {summary.seconds:.1f} s{unchanged}."]
    if summary.scores:
        so_far = " so far" if summary.review or summary.absent else ""
        lines.append(f"Mean score{so_far}: {fmean(summary.scores):.1f} of {summary.max_score:g}.")
    elif not summary.graded and not summary.unchanged:
        lines.append("Nothing has been handed in: `nbgrader collect` or `autograder import` brings submissions in.")
    if summary.missing:
        lines.append(f"Handed in nothing: {listing(summary.missing)}.")
    if summary.noted:
        lines.append(f"With notes on repairs, shown at the top of their notebooks: {listing(summary.noted)}.")
    return lines


def _reference_faults(summary: Summary) -> list[str]:
    faults = summary.reference_faults
    if not faults:
        return []
    causes = _grouped((f"{notebook}/{test}", cause) for (notebook, test), cause in faults.items())
    return [f"The reference solution fails {count(len(faults), 'test')}, so nobody gets a zero there:", *causes]


def _absent_libraries(summary: Summary) -> list[str]:
    if not summary.absent:
        return []
    lines = ["Failed a test after importing a library that is not installed here:"]
    commonest_first = sorted(summary.absent.items(), key=lambda item: -len(item[1]))
    for library, names in commonest_first[:MOST_LINES]:
        verb = "imports" if len(names) == 1 else "import"
        lines.append(f"  {len(names)} {verb} {library}: install it and grade again, or review {listing(names, 5)}.")
    return lines


def _review_queue(summary: Summary) -> list[str]:
    if not summary.review:
        return []
    lines = [f"Needs review, with `autograder mark {summary.assignment}`:"]
    for reason, heading in HEADINGS.items():
        if students := summary.review.get(reason):
            lines.append(f"  {reason}, {heading}: {count(len(students), 'student')}")
            lines += [f"    {listing([*students], 5)}"] if reason is Reason.WRITTEN else _grouped(students.items())
    return lines
