"""The report that `autograder check` prints for the student."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import wrap

from autograder.code.imports import does_more_than_import
from autograder.course.model import Cell, Role
from autograder.course.results import CellResult, GradedNotebook, RanCell, State
from autograder.grading.messages import VISIBLE_TEST_FAILED
from autograder.grading.practice.cells import is_practice
from autograder.selfcheck.handout import Handout, name_for_student
from autograder.selfcheck.practice import practised
from autograder.words import count, listing, printable

HIDDEN_TESTS_REMAIN = (
    "Only the visible tests ran. Grading also runs any hidden tests, so a pass here is not yet full marks."
)
HIDDEN_INPUTS_REMAIN = "Grading also tries hidden inputs, so a pass here is not yet full marks."
_MOST_ERRORS = 5


@dataclass(frozen=True)
class Checked:
    """One notebook of a student's, after its visible tests have run."""

    handout: Handout
    graded: GradedNotebook
    warnings: list[str]


@dataclass(frozen=True)
class CheckReport:
    """The lines to print for one notebook, and whether it passed all its visible tests and public examples."""

    lines: list[str]
    passed: bool


def report(checked: Checked) -> CheckReport:
    """List the verdicts on visible tests and public examples, then errors, warnings, blank answers and the tally."""
    handout = checked.handout
    results = {result.grade_id: result for result in checked.graded.results}
    tests = [ran.cell for ran in checked.graded.cells if ran.cell.role is Role.TEST and not is_practice(ran.cell)]
    visible = [test for test in tests if test.grade_id in handout.edited or _tests_something(test, results)]
    lines = [str(handout.path)]
    failures = 0
    for test in visible:
        verdict, message = _verdict(results[test.grade_id], edited=test.grade_id in handout.edited)
        if verdict != "passed":
            failures += 1
        lines.append(f"  {verdict:<10}{handout.template.name_of(test.grade_id)}")
        lines += [f"{'':12}{line}" for line in message.splitlines()]
    answers = practised(handout, checked.graded)
    lines += ["  On the public examples of the hidden tests:"] if answers else []
    for answer in answers:
        lines.append(f"  {answer.verdict:<10}{answer.name}")
        lines += [f"{'':12}{line}" for line in answer.lines()]
    unanswered = list(map(handout.template.name_of, handout.unanswered))
    for heading, notes in (
        ("error", list(_errors(checked))[:_MOST_ERRORS]),
        ("warning", handout.damage + checked.warnings),
        ("to do", [f"Not answered yet: {listing(unanswered, 30)}."] if unanswered else []),
    ):
        for note in notes:
            lines += wrap(printable(note), 100, initial_indent=f"  {heading:<10}", subsequent_indent=" " * 12)
    tally = (
        f"{len(visible) - failures} of {count(len(visible), 'visible test')} passed."
        if visible
        else "No visible tests."
    )
    hidden = len(tests) - len(visible)
    lines.append(f"  {tally}" + (f" {count(hidden, 'more test')} can only be run in grading." if hidden else ""))
    to_correct = [answer.name for answer in answers if answer.needs_work]
    lines += [f"  Not yet right on the public examples: {listing(to_correct)}."] if to_correct else []
    return CheckReport([printable(line) for line in lines], passed=not failures and not to_correct)


def _tests_something(test: Cell, results: dict[str, CellResult]) -> bool:
    """Whether a test has a visible part. One that is all hidden passes here whatever the answer."""
    return does_more_than_import(test.source) or results[test.grade_id].state is not State.PASSED


def _verdict(result: CellResult, *, edited: bool) -> tuple[str, str]:
    """The word that stands before a test's id, and the message below it."""
    if edited:
        return "CHANGED", "This is no longer the test that will be graded, so its result means nothing."
    # Where there are no points, a last line that shows a number is not partial credit.
    if result.state is State.PASSED or (not result.max_score and result.last_value is not None):
        return "passed", ""
    if result.state is State.REVIEW:
        return "UNCLEAR", result.detail or result.message
    diagnosis = result.diagnosis
    printed = [("It printed", diagnosis.printed)] if diagnosis.printed else []
    labelled = diagnosis.evidence + diagnosis.advice + printed
    rows = [f"{label + ':':<12}{value}".replace("\n", f"\n{'':12}") for label, value in labelled]
    summary = diagnosis.summary.removeprefix(VISIBLE_TEST_FAILED).strip()
    return "FAILED", "\n".join(filter(None, [summary, *rows]))


def _errors(checked: Checked) -> Iterator[str]:
    """The errors outside the tests, which often explain a failure further down."""
    for ran in checked.graded.cells:
        cell = ran.cell
        error = _error(ran)
        if not error or cell.role is Role.TEST or cell.grade_id in checked.handout.unanswered:
            continue
        # With answers still blank, given code that uses them cannot run, and that is no news.
        if checked.handout.unanswered and not cell.role.is_answer and error.startswith(("NotImplemented", "NameError")):
            continue
        yield f"{name_for_student(cell, checked.handout.template)}: {error}"


def _error(ran: RanCell) -> str:
    """One line on why a cell stopped or what it raised. Empty if it ran well."""
    if ran.stopped:
        return ran.stopped
    for output in reversed(ran.outputs):
        if output["output_type"] == "error":
            text = output["evalue"].partition("\n")[0][:200]
            return f"{output['ename']}: {text}" if text else str(output["ename"])
    return ""
