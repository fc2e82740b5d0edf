"""The two kinds of pass that give the verdicts on plain tests.

- `JudgedPass` runs plain sealed tests in the judge.
- `OrdinaryPass` runs every plain test in the kernel.

`shown_pass` has the kinds that run checks.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from autograder.code.stateless import StatelessProof
from autograder.engine.folders import Listing
from autograder.engine.job import Outcome, Report, Step, Stream, lines_of
from autograder.engine.notebook_pass import NotebookPass
from autograder.engine.running_kernel import StepEnd
from autograder.engine.wire import JudgeTest, Serve

_SHOWS_SOMETHING = re.compile(r"^(?:print\(|display\(|plt\.)", re.MULTILINE)


class JudgedPass(NotebookPass):
    """Runs each plain sealed test in the judge, against the kernel as it stands there. Its outputs are dropped."""

    def begin(self) -> None:
        """Draw no figures, and have the kernel watch the names that given cells set."""
        self.draws = False
        self.watches_given = True

    def run_test(self, index: int, step: Step) -> StepEnd:
        """Run a sealed test in the judge, and any other in the kernel. Returns how it ended."""
        order = self.test_order(index, step, whole=True)
        if not step.seal:
            return self.execute(order)
        history = step.source if step.released is None else step.released
        before = replace(order, source=step.seal.definitions, history=history, builtins=None, watch=None)
        test = JudgeTest(index + 1, step.source, step.visible_lines, step.seal, self.seed_of(index), order.watch)
        return self.kernel.judge(self.kernel.peer, Serve(before, step.seal.watched), test)


class OrdinaryPass(NotebookPass):
    """Runs every plain test in the kernel, as nbgrader does.

    From the first hidden line on, the notebook could repeat that line, so nothing that it says or writes may be shown.
    The exception is the failure of a visible line that is proved to be out of the reach of hidden ones.
    """

    may_stop_early = False  # No later notebook needs its files, so a shown pass may take over after the last test.

    def begin(self) -> None:
        """Start with no hidden line seen."""
        self._has_stopped_early = False
        self.draws = True
        self._first_hidden: int | None = None
        self._files_before_hidden: Listing = set()
        self.wrote_after_hidden = False  # Whether a file has changed since the first hidden line.

    def run_test(self, index: int, step: Step) -> StepEnd:
        """Run the whole test in the kernel. Returns how it ended."""
        self._note_if_first_hidden(index, step)
        order = self.test_order(index, step, whole=True)
        # Graders see an unsealed test's own figures, and students those of a test that hides nothing.
        order.draws = step.seal is None or self.draws
        return self.execute(order)

    def skip_test(self, index: int, step: Step) -> None:
        """Count the test's hidden lines as seen, since an earlier kernel ran them."""
        self._note_if_first_hidden(index, step)

    def _note_if_first_hidden(self, index: int, step: Step) -> None:
        if step.released is not None and self._first_hidden is None:
            self._first_hidden = index
            self._files_before_hidden = self.kernel.workspace.listing(folders=True)
            self.draws = False

    def can_stop_at(self, index: int) -> bool:
        """Whether every test has run, and a shown pass will very likely have to run the rest in any case."""
        steps = self.program.steps
        follows_last_test = index > 0 and steps[index - 1].is_test and not any(one.is_test for one in steps[index:])
        if self.may_stop_early and follows_last_test and self._first_hidden is not None:
            will_show = any(_SHOWS_SOMETHING.search(step.source) for step in steps[index:])
            self._has_stopped_early = will_show or self.withholds_something()
        return self._has_stopped_early

    def finish(self) -> None:
        """Note whether a file has changed since the first hidden line."""
        if self._first_hidden is not None:
            self.wrote_after_hidden = self.kernel.workspace.listing(folders=True) != self._files_before_hidden

    def withholds_something(self) -> bool:
        """Whether the notebook said or wrote anything since the first hidden line that a student would have seen."""
        if self._first_hidden is None:
            return False
        return (
            self._has_stopped_early
            or self.wrote_after_hidden
            or any(
                _says_something(self.program.steps[index], self.outcomes[index])
                and not self._failed_out_of_reach(index)
                for index in range(self._first_hidden, len(self.outcomes))
            )
        )

    def _failed_out_of_reach(self, index: int) -> bool:
        """Whether all that a test said is the failure of a visible line which no hidden line can have affected."""
        step, report = self.program.steps[index], self.outcomes[index].report
        if not (report.failure and 0 < report.failure.line <= step.visible_lines):
            return False
        # The proof reads only the cells. A student's file could stand in for a module, and limits outlast a cell.
        hit_a_limit = any(one.ending != "finished" or one.report.denials for one in self.outcomes[: index + 1])
        if self.files != self.context.given or hit_a_limit or report.said:
            return False
        return _is_out_of_reach(self.program.steps[: index + 1])

    def safe_outcomes(self) -> list[Outcome]:
        """The outcomes that a student may see. From the first hidden line on, each keeps only what is no news."""
        first = len(self.outcomes) if self._first_hidden is None else self._first_hidden
        safe = self.outcomes[:first]
        for index, outcome in enumerate(self.outcomes[first:], first):
            outputs = outcome.report.said if _prints_as_ever(self.program.steps[index], outcome) else []
            failure = outcome.report.failure if self._failed_out_of_reach(index) else None
            safe.append(replace(outcome, report=Report(outputs=outputs, failure=failure)))
        return safe

    def scoring_outcomes(self) -> list[Outcome]:
        """The outcomes, cut down to what a grade needs. A grader also gets all that an unsealed test said."""
        students_lines = lines_of(step.source for step in self.program.steps if not step.is_test)
        outcomes = []
        for step, outcome in zip(self.program.steps, self.outcomes, strict=True):
            report = replace(outcome.report, frozen={})
            # A quoted line that is not in the submission could spell out a hidden input.
            if report.failure and report.failure.student_line not in students_lines:
                report.failure = replace(report.failure, student_line="")
            is_unsealed_test = step.is_test and not step.seal
            if not (self.learn or is_unsealed_test):
                report.outputs = []
                report.stderr = ""
                if report.failure:
                    report.failure = replace(report.failure, text="", sides={}, diagnosis=None)
            outcomes.append(replace(outcome, report=report))
        return outcomes


def _is_out_of_reach(steps: Sequence[Step]) -> bool:
    """Whether the code of these steps proves that no hidden line can affect the visible lines of the last."""
    proof, hidden = StatelessProof(), ""
    for step in steps:
        lines = step.source.split("\n")
        visible = len(lines) if step.released is None else step.visible_lines
        proof.add(hidden, is_hidden=True)
        proof.add("\n".join(lines[:visible]))
        hidden = "\n".join(lines[visible:])
    return proof.holds


def _says_something(step: Step, outcome: Outcome) -> bool:
    """Whether a step gave something to show: outputs that hide nothing, or the words of a failed visible line."""
    if not step.is_test:
        return bool(outcome.report.outputs)
    failure = outcome.report.failure
    if failure and (failure.text or failure.sides) and 0 < failure.line <= step.visible_lines:
        return True
    return step.released is None and bool(outcome.report.said) and not _prints_as_ever(step, outcome)


def _prints_as_ever(step: Step, outcome: Outcome) -> bool:
    """Whether a test's output is just its own constant text, which is safe to show without another run."""
    return outcome.report.said == [Stream("stdout", step.prints)]
