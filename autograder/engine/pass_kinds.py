"""The kinds of pass through a notebook. They differ in what they do with its tests.

- `ShownPass` runs only what the student was given of each test, and then the checks.
- `InPlaceChecksPass` runs the checks that a shown pass could not.
- `JudgedPass` runs plain sealed tests in the judge.
- `OrdinaryPass` runs every plain test in the kernel.
"""

from typing import NamedTuple

from msgspec.structs import replace

from autograder.engine.folders import Listing
from autograder.engine.job import Outcome, Report, Step, Stream, lines_of
from autograder.engine.messenger import Peer
from autograder.engine.notebook_pass import NotebookPass
from autograder.engine.running_kernel import KernelState, StepEnd
from autograder.engine.wire import JudgeChecks, JudgeTest, Serve

# The values of `examples_only`, in order. Every test's public examples come before any test's hidden inputs, or an
# example, whose result the student sees, could repeat a hidden input.
CHECK_ROUNDS = (True, False)


class WaitingFork(NamedTuple):
    """A fork of the kernel that waits for a test's checks, and the files as they were when it was made."""

    peer: Peer
    files: Listing


class ShownPass(NotebookPass):
    """Runs the notebook as the student has it, so that all of its outputs can be shown to them. Then runs the checks.

    Each test with checks gets a fork of the kernel as its visible lines left it. The forks wait until the last cell
    has run. `checked` then holds the outcome of each test's checks, by the test's index.
    """

    def run(self) -> None:
        """Make the pass, and then further ones for the checks that no fork could serve."""
        super().run()
        for examples_only in CHECK_ROUNDS:
            waiting = [index for index in self._forks if not self._is_settled(index)]
            if waiting:
                again = InPlaceChecksPass(self, waiting, examples_only=examples_only)
                again.run()
                for index in waiting:
                    self._record_round(index, again.outcomes[index], examples_only=examples_only)

    def begin(self) -> None:
        """Forget the forks of any earlier kernel."""
        self.checked: dict[int, Outcome] = {}
        self._forks: dict[int, WaitingFork | None] = {}  # None where the kernel could not fork.

    def run_test(self, index: int, step: Step) -> StepEnd:
        """Run the test's visible lines, and fork for its checks. Returns how the visible lines ended."""
        end = self.execute(self.test_order(index, step, whole=False))
        if end.state is KernelState.USABLE:
            self._fork_for_checks(index, step)
        return end

    def skip_test(self, index: int, step: Step) -> None:
        """Fork for the test's checks, which can run without its visible lines."""
        self._fork_for_checks(index, step)

    def _fork_for_checks(self, index: int, step: Step) -> None:
        if step.checks:
            files = self.kernel.workspace.listing()
            peer = self.kernel.fork()
            self._forks[index] = WaitingFork(peer, files) if peer else None

    def finish(self) -> None:
        """Run both rounds of checks on the waiting forks, with the notebook's whole time again."""
        self.renew_time()
        files = self.kernel.workspace.listing() if self._forks else set()
        # A fork whose files a later cell has changed does not stand for the notebook at its test.
        usable = {index: fork.peer for index, fork in self._forks.items() if fork and fork.files <= files}
        for examples_only in CHECK_ROUNDS:
            for index, peer in usable.items():
                # An accident in another test's checks can kill every fork. This test is then run in place instead.
                if self.has_time and self.context.messenger.still_answers(peer):
                    self._run_round(index, peer, examples_only=examples_only)

    def _run_round(self, index: int, fork: Peer, *, examples_only: bool) -> None:
        """Run one round of a test's checks on its fork, and end the fork if it can be of no more use."""
        order = JudgeChecks(index, self.program.steps[index].checks, examples_only)
        outcome, state = self.kernel.judge(fork, Serve(), order)
        self._record_round(index, outcome, examples_only=examples_only)
        if self._is_settled(index) or state is KernelState.LOST:
            fork.end()

    def _record_round(self, index: int, outcome: Outcome, *, examples_only: bool) -> None:
        """Make this round's outcome the test's, with the denials of its earlier rounds."""
        if index in self.checked:
            outcome.report.denials = self.checked[index].report.denials + outcome.report.denials
        if examples_only and outcome.ending == "finished" and not outcome.report.failure:
            outcome = replace(outcome, ending="unreached")  # Until the hidden cases have had their turn.
        self.checked[index] = outcome

    def _is_settled(self, index: int) -> bool:
        """Whether a test's checks have their verdict."""
        return index in self.checked and self.checked[index].ending != "unreached"


class InPlaceChecksPass(NotebookPass):
    """Runs the notebook again, with one round of some tests' checks on the kernel itself. Its outputs are dropped.

    It is for the checks that no fork could serve, as when the notebook has a thread running.
    """

    def __init__(self, shown: ShownPass, waiting: list[int], *, examples_only: bool) -> None:
        super().__init__(shown.context, shown.program, shown.files, learn=False)
        self.avoid_accidents_of(shown)
        self._waiting, self._examples_only = waiting, examples_only
        self.steps_needed = waiting[-1] + 1
        self.draws = False

    def run_test(self, index: int, step: Step) -> StepEnd:
        """Run the test's visible lines, and its checks if they are waiting. Returns how the last of those ended."""
        visible = self.test_order(index, step, whole=False)
        if index not in self._waiting:
            return self.execute(visible)
        return self.kernel.judge(self.kernel.peer, Serve(visible), JudgeChecks(index, step.checks, self._examples_only))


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

    def begin(self) -> None:
        """Start with no hidden line seen."""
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

    def finish(self) -> None:
        """Note whether a file has changed since the first hidden line."""
        if self._first_hidden is not None:
            self.wrote_after_hidden = self.kernel.workspace.listing(folders=True) != self._files_before_hidden

    def withholds_something(self) -> bool:
        """Whether the notebook said or wrote anything since the first hidden line that a student would have seen."""
        if self._first_hidden is None:
            return False
        return self.wrote_after_hidden or any(
            _says_something(self.program.steps[index], self.outcomes[index]) and not self._failed_out_of_reach(index)
            for index in range(self._first_hidden, len(self.outcomes))
        )

    def _failed_out_of_reach(self, index: int) -> bool:
        """Whether all that a test said is the failure of a visible line which no hidden line can have affected."""
        step, report = self.program.steps[index], self.outcomes[index].report
        if not (step.is_out_of_reach and report.failure and 0 < report.failure.line <= step.visible_lines):
            return False
        # The proof reads only the cells. A student's file could stand in for a module, and limits outlast a cell.
        hit_a_limit = any(one.ending != "finished" or one.report.denials for one in self.outcomes[: index + 1])
        return self.files == self.context.given and not hit_a_limit and not report.said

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
            report = replace(outcome.report)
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
