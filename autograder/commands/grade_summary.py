"""What `autograder grade` says at its end."""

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
    assignment: str
    graded: int = 0
    unchanged: int = 0
    seconds: float = 0.0
    sandboxed: bool = True
    needs_handover: bool = False  # The formgrader's own buttons would get this assignment wrong.
    warnings: list[str] = field(default_factory=list)
    reference_faults: dict[tuple[str, str], str] = field(default_factory=dict)
    scores: list[float] = field(default_factory=list)
    max_score: float = 0.0
    missing: list[str] = field(default_factory=list)
    noted: list[str] = field(default_factory=list)
    review: dict[Reason, dict[str, str]] = field(default_factory=dict)  # By student: the first cause.
    absent: dict[str, list[str]] = field(default_factory=dict)  # By library: who is in review for want of it.

    def add(self, results: Iterable[StudentResult]) -> None:
        for result in results:
            self.max_score = result.max_score
            if result.score is None:
                self.missing.append(result.student)
            else:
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
    """A line for each cause, with those that it touches."""
    groups = defaultdict(list)
    for name, cause in pairs:
        groups[" ".join(cause.split())].append(name)
    lines = [f"    {listing(names, 5)}: {cause}" for cause, names in groups.items()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"    and {len(lines) - MOST_LINES} more causes, which `autograder report` lists"]
    return lines


def describe(summary: Summary) -> str:
    unchanged = f"; {summary.unchanged} had not changed" if summary.unchanged else ""
    lines = [
        f"Graded {count(summary.graded, 'submission')} of {summary.assignment} in {summary.seconds:.1f} s{unchanged}."
    ]
    if summary.scores:
        so_far = " so far" if summary.review or summary.absent else ""
        lines.append(f"Mean score{so_far}: {fmean(summary.scores):.1f} of {summary.max_score:g}.")
    elif not summary.graded + summary.unchanged:
        lines.append("Nothing has been handed in: `nbgrader collect` or `autograder import` brings submissions in.")
    if summary.missing:
        lines.append(f"Handed in nothing: {listing(summary.missing)}.")
    if summary.noted:
        lines.append(f"With notes on repairs, shown at the top of their notebooks: {listing(summary.noted)}.")
    if faults := summary.reference_faults:
        lines += ["", f"The reference solution fails {count(len(faults), 'test')}, so nobody gets a zero there:"]
        lines += _grouped((f"{notebook}/{grade_id}", cause) for (notebook, grade_id), cause in faults.items())
    if summary.absent:
        lines += ["", "Failed a test after importing a library that is not installed here:"]
    for library, names in sorted(summary.absent.items(), key=lambda item: -len(item[1]))[:MOST_LINES]:
        verb = "imports" if len(names) == 1 else "import"
        lines.append(f"  {len(names)} {verb} {library}: install it and grade again, or review {listing(names, 5)}.")
    if summary.review:
        lines += ["", "Needs review, in nbgrader's formgrader:"]
    for reason in (reason for reason in HEADINGS if reason in summary.review):
        students = summary.review[reason]
        lines.append(f"  {reason}, {HEADINGS[reason]}: {count(len(students), 'student')}")
        lines += [f"    {listing([*students], 5)}"] if reason is Reason.WRITTEN else _grouped(students.items())
    warnings = summary.warnings + ["Submissions ran without a sandbox."] * (not summary.sandboxed)
    lines += [""] * bool(warnings) + [f"warning: {warning}" for warning in warnings]
    return "\n".join(map(printable, lines))
