"""Decides each cell's state and score from what the engine saw. A zero is given only for work that earned it."""

import re
from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Cell, Role, Template
from autograder.diagnosis import Diagnosis
from autograder.engine.job import Outcome
from autograder.grading.messages import denial_text, diagnose
from autograder.grading.results import CellResult, GradedNotebook, RanCell, Reason, State, for_review
from autograder.intake.model import Sheet

STOPPED = {
    "timed_out": (State.TIMED_OUT, "ran out of time. Look for a loop that never ends."),
    "crashed": (State.CRASHED, "ended the Python process. Look for a call that exits or crashes."),
}
AWAITS = "A grader will look at it."


class Baseline(Struct, frozen=True):
    """How the reference solution fared on one test."""

    fault: str = ""  # Why it failed.
    denials: tuple[str, ...] = ()  # What the sandbox had refused it by then.
    methods: tuple[str, ...] | None = None


def _result(notebook: str, cell: Cell, state: State, message: str = "", score: float = 0.0) -> CellResult:
    return CellResult(
        notebook=notebook,
        grade_id=cell.grade_id,
        state=state,
        score=score,
        max_score=cell.points,
        diagnosis=Diagnosis(message),
    )


def _verdict(notebook: str, test: Cell, outcome: Outcome, ignored_stderr: str) -> CellResult:
    """The test's own outcome, before asking whether it is the student's fault."""
    report, passed = outcome.report, _result(notebook, test, State.PASSED, score=test.points)
    failure, value = report.failure, report.value
    if outcome.ending == "unreached":
        return for_review(passed, Reason.LIMIT, f"The notebook ran out of time before this test. {AWAITS}")
    if outcome.ending == "fault":
        detail = f"The grader failed: {failure.text if failure else 'the process that ran the test ended'}."
        return for_review(passed, Reason.GRADER, f"The grader could not run this test. {AWAITS}", detail)
    if outcome.ending != "finished":
        state, what = STOPPED[outcome.ending]
        return _result(notebook, test, state, f"During this test your code {what}")
    if failure:
        result = _result(notebook, test, State.FAILED)
        detail = f"{failure.kind} at line {failure.line}: {failure.text}".strip(": ")
        return replace(
            result, diagnosis=diagnose(test, failure, exposed=outcome.exposed), detail=detail, failed_line=failure.line
        )
    if value is False:
        return _result(notebook, test, State.FAILED, "The test's last line came out False.")
    if isinstance(value, float) and not 0 <= value <= test.points:
        detail = f"The test gave {value:g} as partial credit, outside 0 to {test.points:g}."
        return for_review(
            replace(passed, last_value=value),
            Reason.GRADER,
            f"The test gave a score that makes no sense. {AWAITS}",
            detail,
        )
    if report.stderr.strip() and not test.sealed and not (ignored_stderr and re.search(ignored_stderr, report.stderr)):
        detail = f"The test passed but wrote to stderr, which nbgrader scores as 0: {report.stderr.strip()[:200]!r}"
        return for_review(passed, Reason.GRADER, f"The test passed, but something wrote to stderr. {AWAITS}", detail)
    if isinstance(value, float) and value < test.points:
        state = State.PARTIAL if value else State.FAILED
        return _result(notebook, test, state, f"The test gave {value:g} of {test.points:g} points.", value)
    return passed


def _fair(result: CellResult, outcome: Outcome, denials: list[str], baseline: Baseline, *, blank: bool) -> CellResult:
    """Send lost points to a person where the sandbox or the test may be to blame."""
    if result.score is None or result.score == result.max_score:
        return result
    blank = blank or (outcome.report.failure is not None and outcome.report.failure.kind == "NotImplementedError")
    # A refusal that the reference met too, and passed with, is harmless.
    suspect = [denial for denial in denials if baseline.fault or denial not in baseline.denials]
    if suspect and not blank:
        message = f"This test failed after the notebook {denial_text(suspect[-1], for_student=True)}. {AWAITS}"
        return for_review(result, Reason.LIMIT, message, f"The notebook {denial_text(suspect[-1])}.")
    if baseline.fault:
        message = f"The instructor's own solution fails this test too. {AWAITS}"
        return for_review(result, Reason.GRADER, message, "The reference solution fails it too.")
    return result


def _by_hand(notebook: str, cell: Cell) -> CellResult:
    if cell.role is Role.WRITTEN and cell.source == cell.released:
        return _result(notebook, cell, State.MISSING, "No answer was written.")
    return for_review(_result(notebook, cell, State.REVIEW), Reason.WRITTEN, "A grader will mark this.")


def score_sheet(
    template: Template,
    sheet: Sheet,
    outcomes: Mapping[int, Outcome],
    baselines: Mapping[str, Baseline] | None,
    *,
    ignored_stderr: str = "",
) -> GradedNotebook:
    """`outcomes` is by cell position. Without `baselines`, a failure stays a failure whatever its cause."""
    results: dict[str, CellResult] = {}
    ran: list[RanCell] = []
    denials: list[str] = []
    answers: dict[str, tuple[Cell, Outcome]] = {}
    for position, cell in enumerate(sheet.cells):
        outcome = outcomes.get(position)
        ran.append(_ran(cell, outcome))
        if outcome:
            denials += outcome.report.denials
        if cell.role.is_answer and outcome:
            answers[cell.grade_id] = cell, outcome
        if not cell.role.has_points:
            continue
        if sheet.missing:
            result = _result(sheet.name, cell, State.MISSING, "This notebook was not handed in.")
        elif sheet.problem:
            result = for_review(_result(sheet.name, cell, State.REVIEW), Reason.SUBMISSION, sheet.problem)
        elif cell.role is not Role.TEST or outcome is None:
            result = _by_hand(sheet.name, cell)
        else:
            result = _verdict(sheet.name, cell, outcome, ignored_stderr)
            own, ended = answers.get(template.question(cell.grade_id).id, (cell, outcome))
            stopped_answer = ended.ending if own is not cell and ended.ending in STOPPED else ""
            blank = own is not cell and own.source == own.released and "NotImplementedError" in own.source
            if stopped_answer and result.state is State.FAILED and not result.mistakes:
                state, what = STOPPED[stopped_answer]
                result = replace(result, state=state, diagnosis=Diagnosis(f"The answer cell before this test {what}"))
            if baselines is not None:
                result = _fair(result, outcome, denials, baselines.get(cell.grade_id, Baseline()), blank=blank)
        doubt = sheet.doubts.get(cell.grade_id)
        if doubt and result.score is not None and result.score < result.max_score:
            result = for_review(result, Reason.SUBMISSION, doubt)
        results[cell.grade_id] = result
    ordered = tuple(results[cell.grade_id] for cell in template.cells if cell.grade_id in results)
    return GradedNotebook(
        name=sheet.name,
        cells=tuple(ran),
        results=ordered,
        path=sheet.path,
        was_run=not (sheet.missing or sheet.problem),
    )


def _ran(cell: Cell, outcome: Outcome | None) -> RanCell:
    if outcome is None:
        return RanCell(cell)
    outputs = msgspec.to_builtins(outcome.report.outputs)
    if outcome.ending != "finished":
        what = STOPPED[outcome.ending][1] if outcome.ending in STOPPED else "was not run."
        outputs.append({"output_type": "stream", "name": "stderr", "text": f"This cell {what}\n"})
    return RanCell(cell, outputs)
