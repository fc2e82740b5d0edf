"""A test's verdict, from its outcomes in the kernel and in the judge. `scoring` then asks whose fault a loss is."""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.course.model import Cell
from autograder.course.results import CellResult, Reason, State, for_review
from autograder.diagnosis import Diagnosis
from autograder.engine.job import Failure, Outcome, Outcomes
from autograder.grading.baselines import Baseline
from autograder.grading.messages import AWAITS, diagnose
from autograder.inlining.test_parts import parts_of
from autograder.words import listing

STOPPED = {
    "timed_out": (State.TIMED_OUT, "ran out of time. Look for a loop that never ends."),
    "crashed": (State.CRASHED, "ended the Python process. Look for a call that exits or crashes."),
}


def result_for(notebook: str, cell: Cell, state: State, message: str = "", score: float = 0.0) -> CellResult:
    return CellResult(
        notebook=notebook,
        grade_id=cell.grade_id,
        state=state,
        score=score,
        max_score=cell.points,
        diagnosis=Diagnosis(message),
    )


def share_earned(result: CellResult) -> float:
    """From 0 to 1, also for a test that is worth nothing."""
    if result.state is State.PARTIAL:
        return (result.score or 0) / result.max_score
    return 1.0 if result.state is State.PASSED else 0.0


@dataclass(frozen=True)
class Opinions:
    """What each way of running one test made of one submission."""

    notebook: str
    test: Cell
    outcomes: Outcomes
    ignored_stderr: str = ""

    def verdict(self, baseline: Baseline, *, stalled_as_ordinary: bool = False) -> CellResult:
        """`stalled_as_ordinary` says that an earlier cell was cut short in the ordinary pass alone."""
        plain, checked = self.ordinary(), self.checked()
        if judged := self.judged():
            plain = self._reconciled(plain, judged, baseline, stalled_as_ordinary=stalled_as_ordinary)
        if checked is None or checked.state is State.PASSED or (plain.score == 0 and plain.state is not State.PASSED):
            return plain
        return checked

    def ordinary(self) -> CellResult:
        outcome, parts = self.outcomes.ordinary, parts_of(self.test)
        if self.outcomes.checked and not parts.hides:  # Its last line is then a check's, and not this one.
            outcome = replace(outcome, report=replace(outcome.report, value=None))
        failure = outcome.report.failure
        if failure and self.outcomes.judged and parts.hides:
            # Only the score counts of a process that held the expected values. The judge tells the rest.
            told = self.outcomes.judged.report.failure or Failure(kind="AssertionError", text="")
            result = self._result(replace(outcome, report=replace(outcome.report, failure=told)))
            detail = f"{failure.kind} at line {failure.line}, as ordinary Python"
            return result if told is self.outcomes.judged.report.failure else replace(result, detail=detail)
        if failure and failure.diagnosis and (parts.hides or parts.checks):  # These could repeat hidden text.
            bare = failure.diagnosis.without_results()
            outcome = replace(outcome, report=replace(outcome.report, failure=replace(failure, diagnosis=bare)))
        return self._result(outcome)

    def judged(self) -> CellResult | None:
        return self._result(self.outcomes.judged) if self.outcomes.judged else None

    def checked(self) -> CellResult | None:
        return self._result(self.outcomes.checked) if self.outcomes.checked else None

    def tests_stderr(self) -> str:
        """What a sealed test's own text wrote to stderr, less the numbers, which are mostly timings."""
        text = self.outcomes.judged.report.stderr if self.outcomes.judged else ""
        return "" if self._is_ignored(text) else re.sub(r"\d+", "", text).strip()

    def _is_ignored(self, stderr: str) -> bool:
        return bool(self.ignored_stderr and re.search(self.ignored_stderr, stderr))

    def _reconciled(
        self, ordinary: CellResult, judged: CellResult, baseline: Baseline, *, stalled_as_ordinary: bool
    ) -> CellResult:
        """The ordinary score stands if the judge bears it out. Where the two cannot both be right, a person decides."""
        assert self.outcomes.judged
        if baseline.fails_as_ordinary:
            ordinary = judged
        if not self.test.points or State.REVIEW in (ordinary.state, judged.state):
            return judged if judged.state is State.REVIEW else ordinary
        report, stopped = self.outcomes.judged.report, (State.TIMED_OUT, State.CRASHED)
        changed = sorted(set(report.changed).difference(baseline.changed))
        lead = share_earned(judged) - share_earned(ordinary)
        if ordinary.state in stopped and judged.state not in stopped:
            cause = "ran out of time" if ordinary.state is State.TIMED_OUT else "ended the process"
            return _disputed(ordinary, Reason.LIMIT, f"As ordinary Python the test {cause}, but not in the judge.")
        if lead > 0 and stalled_as_ordinary:
            return _disputed(ordinary, Reason.LIMIT, "An earlier cell ran out of time or crashed in only one run.")
        if changed and (lead or (ordinary.score and set(changed).intersection(report.borrowed))):
            what = f"The notebook changes {listing(changed)}, which the test expects as it was given."
            return for_review(ordinary, Reason.SUBMISSION, f"Your notebook changes what this test uses. {AWAITS}", what)
        if lead < 0:
            why = judged.detail or judged.message
            detail = f"It earns {ordinary.score:g} as ordinary Python but {judged.score:g} in the judge ({why[:300]})."
            return _disputed(ordinary, Reason.GRADER, f"{detail} It is forged, or the judge cannot read its objects.")
        if ordinary.score and self.tests_stderr() not in ("", baseline.stderr):  # Some tests report a failure so.
            return _wrote_to_stderr(ordinary, report.stderr)
        return ordinary

    def _result(self, outcome: Outcome) -> CellResult:
        test, report = self.test, outcome.report
        passed = result_for(self.notebook, test, State.PASSED, score=test.points)
        failure, value = report.failure, report.value
        if outcome.ending == "unreached":
            return for_review(passed, Reason.LIMIT, f"The notebook ran out of time before this test. {AWAITS}")
        if outcome.ending == "fault":
            detail = f"The grader failed: {failure.text if failure else 'the process that ran the test ended'}."
            return for_review(passed, Reason.GRADER, f"The grader could not run this test. {AWAITS}", detail)
        if outcome.ending != "finished":
            state, what = STOPPED[outcome.ending]
            return result_for(self.notebook, test, state, f"During this test your code {what}")
        if failure:
            return replace(
                result_for(self.notebook, test, State.FAILED),
                diagnosis=diagnose(test, failure, shown=self.outcomes.shown.report.failure),
                detail=f"{failure.kind}{f' at line {failure.line}' if failure.line else ''}: {failure.text}".strip(
                    ": "
                ),
                failed_line=failure.line,
            )
        if value is False:
            return result_for(self.notebook, test, State.FAILED, "The test's last line came out False.")
        if isinstance(value, float) and not 0 <= value <= test.points:
            detail = f"The test gave {value:g} as partial credit, outside 0 to {test.points:g}."
            message = f"The test gave a score that makes no sense. {AWAITS}"
            return for_review(replace(passed, last_value=value), Reason.GRADER, message, detail)
        if report.stderr.strip() and not test.sealed and not self._is_ignored(report.stderr):
            return _wrote_to_stderr(passed, report.stderr)
        if isinstance(value, float) and value < test.points:
            state = State.PARTIAL if value else State.FAILED
            return result_for(self.notebook, test, state, f"The test gave {value:g} of {test.points:g} points.", value)
        return passed


def _wrote_to_stderr(result: CellResult, text: str) -> CellResult:
    detail = f"The test passed but wrote to stderr, which nbgrader scores as 0: {text.strip()[:200]!r}"
    return for_review(result, Reason.GRADER, f"The test passed, but something wrote to stderr. {AWAITS}", detail)


def _disputed(result: CellResult, reason: Reason, detail: str) -> CellResult:
    return for_review(result, reason, f"The grader ran this test in two ways, and they disagree. {AWAITS}", detail)
