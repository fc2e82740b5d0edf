"""Decides each cell's state and score from what the engine saw. A zero is given only for work that earned it."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from autograder.code.lines import cached_words_in, indented_code_lines, words_in
from autograder.code.names import names_of
from autograder.course.model import Cell, Role, Template
from autograder.course.results import CellResult, GradedNotebook, RanCell, Reason, State, for_marking, for_review
from autograder.diagnosis import Diagnosis
from autograder.engine.job import Denial, Denied, Outcome, Outcomes, Report
from autograder.grading.baselines import Baseline, CellDenial
from autograder.grading.explanations import Explainer, with_outputs
from autograder.grading.messages import AWAITS, NOT_HANDED_IN, denial_text
from autograder.grading.verdicts import STOPPED, Opinions, how_it_stopped, result_for
from autograder.inlining.test_parts import parts_of
from autograder.intake.model import Sheet

NOT_ANSWERED = Diagnosis("This is not answered: the cell holds no code of yours.", unanswered=True)


def every_outcome(outcomes: Outcomes) -> Iterator[Outcome]:
    """The outcome of one cell in each way that it was run."""
    return filter(None, (outcomes.shown, outcomes.ordinary, outcomes.judged, outcomes.checked))


def denials_in(cell: Cell, outcomes: Outcomes) -> list[CellDenial]:
    """What the notebook was denied while this cell ran, in any way."""
    denied = dict.fromkeys(denial for outcome in every_outcome(outcomes) for denial in outcome.report.denials)
    return [CellDenial(cell.grade_id or cell.released[:80], what) for what in denied]


class SheetScorer:
    """Scores one notebook of one submission, from the top down.

    Unless `lenient`, a failure stays a failure whatever its cause. `denied_earlier` holds the denials in the
    submission's earlier notebooks.
    """

    def __init__(
        self,
        template: Template,
        sheet: Sheet,
        baselines: Mapping[str, Baseline],
        *,
        lenient: bool,
        ignored_stderr: str = "",
        denied_earlier: Sequence[CellDenial] = (),
    ) -> None:
        self._template, self._sheet, self._baselines = template, sheet, baselines
        self._lenient, self._ignored_stderr, self._denied_earlier = lenient, ignored_stderr, denied_earlier
        self.denials: list[CellDenial] = []
        self._answers: dict[str, tuple[Cell, Outcome]] = {}  # By grade_id: each answer so far, and how it ended.
        self._stalled_as_ordinary = False

    def score(self, by_position: Mapping[int, Outcomes]) -> GradedNotebook:
        """The graded notebook, given the outcomes of each cell that was run, by the cell's position."""
        sheet = self._sheet
        results: dict[str, CellResult] = {}
        for position, cell in enumerate(sheet.cells):
            if outcomes := by_position.get(position):
                self._note(cell, outcomes)
            if cell.role.has_points:
                results[cell.grade_id] = self._with_intakes_doubt(self._result(cell, outcomes))
        return GradedNotebook(
            name=sheet.name,
            cells=tuple(_ran(cell, by_position.get(position)) for position, cell in enumerate(sheet.cells)),
            results=tuple(results[cell.grade_id] for cell in self._template.cells if cell.grade_id in results),
            path=sheet.path,
            was_run=not (sheet.missing or sheet.problem),
        )

    def _note(self, cell: Cell, outcomes: Outcomes) -> None:
        """Remember what happened in a cell, as far as it bears on the tests from here on."""
        # A stand-in that was misused harms only its own test.
        self.denials = [denial for denial in self.denials if denial.what.kind is not Denied.STAND_IN]
        self.denials += denials_in(cell, outcomes)
        failures = (outcome.report.failure for outcome in every_outcome(outcomes))
        if any(failure and failure.kind == "FileNotFoundError" for failure in failures):
            # An earlier notebook may have been stopped before it could write the missing file.
            self.denials = [*self._denied_earlier, *self.denials]
            self._denied_earlier = ()
        if cell.role.is_answer:
            self._answers[cell.grade_id] = cell, outcomes.ordinary
        if outcomes.ordinary.ending in STOPPED and outcomes.finished_in_judged_pass:
            self._stalled_as_ordinary = True

    def _with_intakes_doubt(self, result: CellResult) -> CellResult:
        """The result, sent to review if it lost points where intake was unsure which work was meant."""
        doubt = self._sheet.doubts.get(result.grade_id)
        has_lost_points = result.score is not None and result.score < result.max_score
        return for_review(result, Reason.SUBMISSION, doubt) if doubt and has_lost_points else result

    def _result(self, cell: Cell, outcomes: Outcomes | None) -> CellResult:
        name = self._sheet.name
        if self._sheet.missing:
            return replace(result_for(name, cell, State.MISSING, NOT_HANDED_IN), not_run=True)
        if self._sheet.problem:
            not_run = replace(result_for(name, cell, State.REVIEW), not_run=True)
            return for_review(not_run, Reason.SUBMISSION, self._sheet.problem)
        if cell.role is Role.TEST and outcomes:
            return _with_visible_outputs(self._test_result(cell, outcomes), cell, outcomes.shown.report)
        if cell.role is Role.WRITTEN and cell.source == cell.released:
            return result_for(name, cell, State.MISSING, "No answer was written.")
        return for_marking(result_for(name, cell, State.REVIEW))

    def _test_result(self, test: Cell, outcomes: Outcomes) -> CellResult:
        baseline = self._baselines.get(test.grade_id, Baseline())
        explainer = Explainer(self._template, test, baseline.seen)
        opinions = Opinions(self._sheet.name, test, outcomes, self._ignored_stderr, explainer)
        result = opinions.verdict(baseline, stalled_as_ordinary=self._stalled_as_ordinary)
        is_blank = result.diagnosis.unanswered
        question = self._template.question(test.grade_id)
        if question.id in self._answers:
            answer, outcome = self._answers[question.id]
            is_blank = is_blank or (answer.source == answer.released and "NotImplementedError" in answer.source)
            if outcome.ending in STOPPED and result.state is State.FAILED and not result.mistakes:
                state, what = how_it_stopped(outcome)
                result = replace(result, state=state, diagnosis=Diagnosis(f"The answer cell before this test {what}"))
        if not self._lenient:
            return result
        result = self._fair(result, baseline, is_blank=is_blank)
        if result.state is State.FAILED and not result.diagnosis.unanswered and self._is_unanswered(test):
            return replace(result, diagnosis=NOT_ANSWERED)  # A placeholder such as `slope = None` is no mistake.
        return result

    def _is_unanswered(self, test: Cell) -> bool:
        """Whether the test's answer is untouched, and no other work of the student's can be what the test judged."""
        question = self._template.question(test.grade_id)
        if question.id not in self._answers or not _is_untouched(answer := self._answers[question.id][0]):
            return False
        names = names_of(self._template.reference.get(question.id, "")).binds
        tested = names & cached_words_in(test.authored or test.source)
        cells = self._sheet.cells
        if not tested:  # The test may be about anything above it.
            return all(_is_untouched(cell) for cell in cells[: cells.index(test)] if _is_editable_code(cell))
        between = cells[cells.index(answer) : cells.index(test)]
        own_code = (cell.source for cell in between if _is_editable_code(cell) and not _is_untouched(cell))
        return all(tested.isdisjoint(words_in(source)) for source in own_code)

    def _fair(self, result: CellResult, baseline: Baseline, *, is_blank: bool) -> CellResult:
        """The result, sent to review if this machine, the sandbox or the test may have cost it points."""
        if result.score == result.max_score:
            return result
        # What the reference was denied in the same cell, and passed without, is harmless.
        suspects = [denial.what for denial in self.denials if baseline.fault or denial not in baseline.denials]
        if suspects and not is_blank:
            return self._denied(result, suspects)
        if baseline.fault and (result.score is not None or result.review_reason is Reason.GRADER):
            how = "in the judge" if baseline.fails_only_sealed else "too"
            message = f"The instructor's own solution fails this test too. {AWAITS}"
            return for_review(result, Reason.GRADER, message, f"The reference solution fails it {how}.")
        return result

    def _denied(self, result: CellResult, suspects: list[Denial]) -> CellResult:
        """The result, sent to review because of these denials. A missing library is named before any other cause."""
        libraries = list(dict.fromkeys(what for what in suspects if what.kind is Denied.LIBRARY))
        cause = (libraries or suspects)[-1]
        own_code = "\n".join(cell.source for cell in self._sheet.cells if cell.role is not Role.TEST)
        message = f"This test failed after the notebook {denial_text(cause, own_code=own_code)}. {AWAITS}"
        result = for_review(result, Reason.LIMIT, message, f"The notebook {denial_text(cause)}.")
        return replace(result, absent=tuple(what.name for what in libraries))


def _with_visible_outputs(result: CellResult, test: Cell, shown: Report) -> CellResult:
    """The result with what its test printed and drew, if the test is wholly visible or failed on a visible line."""
    parts = parts_of(test)
    is_wholly_visible = not (parts.hides or parts.checks)
    if not shown.said or not (is_wholly_visible or result.diagnosis.test_line):
        return result
    return replace(result, diagnosis=with_outputs(result.diagnosis, shown))


def _is_editable_code(cell: Cell) -> bool:
    return cell.kind == "code" and (cell.role is Role.PLAIN or cell.role.is_answer)


def _is_untouched(cell: Cell) -> bool:
    """Whether a cell has no code but what was released in it. Comments don't count."""
    return indented_code_lines(cell.source) in ([], indented_code_lines(cell.released))


def _ran(cell: Cell, outcomes: Outcomes | None) -> RanCell:
    """A cell with its outputs. A test's are for graders, and come from wherever its hidden part ran."""
    if outcomes is None:
        return RanCell(cell)
    parts = [outcomes.judged or outcomes.ordinary] if cell.role is Role.TEST else [outcomes.shown]
    if cell.role is Role.TEST and outcomes.checked:
        parts.append(outcomes.checked)
    outputs = [output for part in parts for output in msgspec.to_builtins(part.report.outputs)]
    unfinished = next((part for part in parts if part.ending != "finished"), None)
    if unfinished is None:
        return RanCell(cell, outputs)
    stopped = f"This cell {how_it_stopped(unfinished)[1] if unfinished.ending in STOPPED else 'was not run.'}"
    return RanCell(cell, [*outputs, {"output_type": "stream", "name": "stderr", "text": f"{stopped}\n"}], stopped)
