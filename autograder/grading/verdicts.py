"""Decides a test's verdict from each way in which it was run. `scoring` then asks whose fault a loss is.

A test has up to three *opinions*: its plain statements as ordinary Python, the same statements in the judge if it is
sealed, and its checks in the judge.
"""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.course.model import Cell
from autograder.course.results import CellResult, Reason, State, for_review
from autograder.diagnosis import Diagnosis
from autograder.engine.job import Failure, Outcome, Outcomes
from autograder.grading.baselines import Baseline
from autograder.grading.explanations import Explainer
from autograder.grading.messages import AWAITS, loop_text
from autograder.inlining.test_parts import parts_of
from autograder.words import listing

STOPPED = {
    "timed_out": (State.TIMED_OUT, "ran out of time. Look for a loop that never ends."),
    "crashed": (State.CRASHED, "ended the Python process. Look for a call that exits or crashes."),
}


def how_it_stopped(outcome: Outcome) -> tuple[State, str]:
    """The state for a step that timed out or crashed, and what it did, in words that follow "Your code"."""
    state, what = STOPPED[outcome.ending]
    return state, loop_text(outcome.loop) if outcome.loop else what


def result_for(notebook: str, cell: Cell, state: State, message: str = "", score: float = 0.0) -> CellResult:
    """A result for this cell, with the message as its diagnosis."""
    return CellResult(
        notebook=notebook,
        grade_id=cell.grade_id,
        state=state,
        score=score,
        max_score=cell.points,
        diagnosis=Diagnosis(message),
    )


def share_earned(result: CellResult) -> float:
    """The share of its points that a result has, from 0 to 1. A passed test that is worth nothing gives 1."""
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
    explainer: Explainer | None = None  # Needed only where a student will read the result.

    def verdict(self, baseline: Baseline, *, stalled_as_ordinary: bool = False) -> CellResult:
        """The test's one result. Its plain statements and its checks must both pass.

        `stalled_as_ordinary` says that an earlier cell was cut short as ordinary Python, but not beside the judge.
        """
        plain, checked = self.ordinary(), self.checked()
        if judged := self.judged():
            plain = self._reconciled(plain, judged, baseline, stalled_as_ordinary=stalled_as_ordinary)
        if checked is None:
            return plain
        if plain.score == 0 and plain.state is not State.PASSED:
            # Where both fail, a check that shows its example or names the mistake says more than an assertion.
            says_more = bool(checked.diagnosis.called or checked.mistakes)
            return checked if says_more and plain.state is checked.state is State.FAILED else plain
        if checked.state is State.PASSED:  # It may still have a score to tell.
            return checked if plain.state is State.PASSED else plain
        is_plain_worse = checked.state is State.PARTIAL and (plain.score or 0) < (checked.score or 0)
        return plain if is_plain_worse else checked

    def ordinary(self) -> CellResult:
        """The result of the test's plain statements as ordinary Python, in words that reveal nothing hidden."""
        outcome, parts = self.outcomes.ordinary, parts_of(self.test)
        if self.outcomes.checked and not parts.hides:  # The test ends with a check, so this value is no score.
            outcome = replace(outcome, report=replace(outcome.report, value=None))
        if self.explainer:
            outcome = replace(outcome, report=self.explainer.credible(outcome.report))
        if self.outcomes.judged and parts.hides:  # Even a choice among the student's own lines could tell something.
            outcome = replace(outcome, loop=self.outcomes.judged.loop)
        failure = outcome.report.failure
        if failure and self.outcomes.judged and parts.hides:
            # This process held the expected values, so only its score counts. The words come from the judge.
            judges = self.outcomes.judged.report
            if judges.failure:
                report = replace(outcome.report, failure=judges.failure, seen=judges.seen)
                return self._result(replace(outcome, report=report))
            result = self._result(_with_failure(outcome, Failure(kind="AssertionError", text="")))
            return replace(result, detail=f"{failure.kind} at line {failure.line}, as ordinary Python")
        if failure and failure.diagnosis and (parts.hides or parts.checks):  # Its values could be hidden ones.
            outcome = _with_failure(outcome, replace(failure, diagnosis=failure.diagnosis.without_results()))
        return self._result(outcome)

    def judged(self) -> CellResult | None:
        """The result of the test's plain statements in the judge, if they ran there."""
        return self._result(self.outcomes.judged) if self.outcomes.judged else None

    def checked(self) -> CellResult | None:
        """The result of the test's checks in the judge, if they ran there."""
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
        """One result from the two opinions of a plain sealed test.

        The ordinary score stands if the judge bears it out. Where the two cannot both be right, a person decides.
        """
        assert self.outcomes.judged
        if baseline.fails_as_ordinary:
            ordinary = judged
        if not self.test.points or State.REVIEW in (ordinary.state, judged.state):
            return judged if judged.state is State.REVIEW else ordinary
        report, stopped = self.outcomes.judged.report, (State.TIMED_OUT, State.CRASHED)
        changed = sorted(set(report.changed).difference(baseline.changed))
        judges_lead = share_earned(judged) - share_earned(ordinary)
        if ordinary.state in stopped and judged.state not in stopped:
            cause = "ran out of time" if ordinary.state is State.TIMED_OUT else "ended the process"
            return _disputed(ordinary, Reason.LIMIT, f"As ordinary Python the test {cause}, but not in the judge.")
        if judges_lead > 0 and stalled_as_ordinary:
            return _disputed(ordinary, Reason.LIMIT, "An earlier cell ran out of time or crashed in only one run.")
        earns_by_a_changed_name = bool(ordinary.score) and not set(changed).isdisjoint(report.borrowed)
        if changed and (judges_lead != 0 or earns_by_a_changed_name):
            what = f"The notebook changes {listing(changed)}, which the test expects as it was given."
            return for_review(ordinary, Reason.SUBMISSION, f"Your notebook changes what this test uses. {AWAITS}", what)
        if judges_lead < 0:
            why = judged.detail or judged.message
            detail = f"It earns {ordinary.score:g} as ordinary Python but {judged.score:g} in the judge ({why[:300]})."
            return _disputed(ordinary, Reason.GRADER, f"{detail} It is forged, or the judge cannot read its objects.")
        if ordinary.score and self.tests_stderr() not in ("", baseline.stderr):  # Some tests fail only by a message.
            return _wrote_to_stderr(ordinary, report.stderr)
        return ordinary

    def _result(self, outcome: Outcome) -> CellResult:
        """The result that one way of running the test gives by itself, following nbgrader's rules for scores."""
        test, report = self.test, outcome.report
        passed = result_for(self.notebook, test, State.PASSED, score=test.points)
        failure, value = report.failure, report.value
        if outcome.ending == "unreached":
            return for_review(passed, Reason.LIMIT, f"The notebook ran out of time before this test. {AWAITS}")
        if outcome.ending == "fault":
            detail = f"The grader failed: {failure.text if failure else 'the process that ran the test ended'}."
            return for_review(passed, Reason.GRADER, f"The grader could not run this test. {AWAITS}", detail)
        if outcome.ending != "finished":
            state, what = how_it_stopped(outcome)
            return result_for(self.notebook, test, state, f"During this test your code {what}")
        if failure and failure.doubt in ("clock", "code") and failure.diagnosis:
            reason = Reason.LIMIT if failure.doubt == "clock" else Reason.GRADER
            return for_review(passed, reason, f"{failure.diagnosis.summary} {AWAITS}", failure.diagnosis.text())
        if failure:
            place = f" at line {failure.line}" if failure.line else ""
            shown = self.outcomes.shown.report.failure
            explained = self.explainer.diagnose(report, shown=shown) if self.explainer else failure.diagnosis
            return replace(
                result_for(self.notebook, test, State.FAILED),
                diagnosis=explained or Diagnosis(),
                detail=f"{failure.kind}{place}: {failure.text}".strip(": "),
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
            result = result_for(
                self.notebook, test, state, f"The test gave {value:g} of {test.points:g} points.", value
            )
        else:
            result = passed
        return replace(result, diagnosis=report.diagnosis) if report.diagnosis else result


def _with_failure(outcome: Outcome, failure: Failure) -> Outcome:
    return replace(outcome, report=replace(outcome.report, failure=failure))


def _wrote_to_stderr(result: CellResult, text: str) -> CellResult:
    detail = f"The test passed but wrote to stderr, which nbgrader scores as 0: {text.strip()[:200]!r}"
    return for_review(result, Reason.GRADER, f"The test passed, but something wrote to stderr. {AWAITS}", detail)


def _disputed(result: CellResult, reason: Reason, detail: str) -> CellResult:
    return for_review(result, reason, f"The grader ran this test in two ways, and they disagree. {AWAITS}", detail)
