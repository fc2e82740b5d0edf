"""The passes that run only what the student was given of each test, and then the checks.

Checks need the notebook as it stood at their test, but run after its last cell, so that no output can hold a hidden
input. There are three ways to have both, each for the tests that the one before it could not serve:

1. The kernel itself, if an imprint shows that nothing which the checks use has changed (see `imprints`).
2. A fork that was made at the test.
3. A further pass, which runs the checks in their place.
"""

from typing import NamedTuple

from msgspec.structs import replace

from autograder.engine.folders import Listing
from autograder.engine.imprints.planning import roots_of, seems_to_change
from autograder.engine.job import Denied, Outcome, Step
from autograder.engine.messenger import Peer
from autograder.engine.notebook_pass import NotebookPass, overran
from autograder.engine.running_kernel import KernelState, StepEnd
from autograder.engine.wire import Imprint, JudgeChecks, Serve

# The values of `examples_only`, in order. Every test's public examples come before any test's hidden inputs, or an
# example, whose result the student sees, could repeat a hidden input.
CHECK_ROUNDS = (True, False)


class Imprinted(NamedTuple):
    """The names that a test's checks may use, and their imprint at that test."""

    names: frozenset[str]
    imprint: Imprint


class WaitingTest(NamedTuple):
    """How the notebook is kept for a test's checks, if it could be, and the files as they were then."""

    kept: Imprinted | Peer | None
    files: Listing


class ShownPass(NotebookPass):
    """Runs the notebook as the student has it, so that all of its outputs can be shown to them. Then runs the checks.

    `checked` then holds the outcome of each test's checks, by the test's index.
    """

    def run(self) -> None:
        """Make the pass, and then further ones for the checks that it could not serve."""
        super().run()
        for index in (index for index, test in self._waiting.items() if isinstance(test.kept, Imprinted)):
            self.context.imprints.note(self.program.steps[index].checks, has_lasted=index not in self._outdated)
        if self._outdated:
            forked = ForkedChecksPass(self, self._unsettled())
            forked.run()
            self.checked |= forked.checked
            return
        for examples_only in CHECK_ROUNDS:
            if waiting := self._unsettled():
                again = InPlaceChecksPass(self, waiting, examples_only=examples_only)
                again.run()
                for index in waiting:
                    self._record_round(index, again.outcomes[index])

    def begin(self) -> None:
        """Forget what was kept of any earlier kernel."""
        self.checked: dict[int, Outcome] = {}
        self._waiting: dict[int, WaitingTest] = {}
        self._outdated: set[int] = set()  # The tests whose imprints did not last.

    def run_test(self, index: int, step: Step) -> StepEnd:
        """Run the test's visible lines, and keep the notebook for its checks. Returns how the visible lines ended."""
        end = self.execute(self.test_order(index, step, whole=False))
        if end.state is KernelState.USABLE:
            self._keep_for_checks(index, step)
        return end

    def skip_test(self, index: int, step: Step) -> None:
        """Keep the notebook for the test's checks, which can run without its visible lines."""
        self._keep_for_checks(index, step)

    def _keep_for_checks(self, index: int, step: Step) -> None:
        if step.checks:
            files = self.kernel.workspace.listing()
            self._waiting[index] = WaitingTest(self._lasting_imprint(index, step) or self.kernel.fork(), files)

    def _lasting_imprint(self, index: int, step: Step) -> Imprinted | None:
        """An imprint for this test's checks, if there is one and no later cell looks like changing it."""
        needs, steps = self.context.judges.needs_of(step.checks), self.program.steps
        if needs is None or self.context.imprints.is_poor(step.checks):
            return None
        names = roots_of(needs, steps[:index])
        imprint = self.kernel.imprint(names)
        if not imprint.digest or seems_to_change(imprint.reached, steps[index + 1 :]):
            return None
        return Imprinted(names, imprint)

    def finish(self) -> None:
        """Run both rounds of checks on what was kept for them, with the notebook's whole time again."""
        self.renew_time()
        if not self._waiting:
            return
        files = self.kernel.workspace.listing()
        # What was kept does not stand for the notebook at its test if a later cell has changed the files.
        usable = {index: test.kept for index, test in self._waiting.items() if test.files <= files}
        self._kernel_is_fit = not self.kernel.is_hoarding()
        for examples_only in CHECK_ROUNDS:
            for index, kept in usable.items():
                if not self.has_time or self._is_settled(index) or index in self._outdated:
                    continue
                order = JudgeChecks(index, self.program.steps[index].checks, examples_only)
                if isinstance(kept, Imprinted):
                    self._run_on_kernel(kept, order)
                # An accident in another test's checks can kill every fork. This test is then run in place instead.
                elif kept and self.context.messenger.still_answers(kept):
                    self._run_on_fork(kept, order)

    def _run_on_kernel(self, kept: Imprinted, order: JudgeChecks) -> None:
        """Run one round of a test's checks on the kernel, unless a later cell or another check has changed it."""
        if not self._kernel_is_fit or self.kernel.imprint(kept.names).digest != kept.imprint.digest:
            self._outdated.add(order.number)
            return
        serve = Serve(cells=kept.imprint.cells)
        outcome, state = self.kernel.judge(self.kernel.peer, serve, replace(order, is_imprinted=True))
        if any(denial.kind is Denied.MEMORY for denial in outcome.report.denials):
            self._outdated.add(order.number)  # Later cells may hold memory that was still free at the test.
        else:
            self._record_round(order.number, outcome)
        if state is KernelState.LOST or overran(outcome):
            self._kernel_is_fit = False
            self.kernel.peer.end()

    def _run_on_fork(self, fork: Peer, order: JudgeChecks) -> None:
        """Run one round of a test's checks on its fork, and end the fork if it can be of no more use."""
        outcome, state = self.kernel.judge(fork, Serve(), order)
        self._record_round(order.number, outcome)
        if self._is_settled(order.number) or state is KernelState.LOST:
            fork.end()

    def _record_round(self, index: int, outcome: Outcome) -> None:
        """Make this round's outcome the test's, with the denials of its earlier rounds."""
        if index in self.checked:
            outcome.report.denials = self.checked[index].report.denials + outcome.report.denials
        if outcome.report.awaits_hidden_cases and outcome.ending == "finished" and not outcome.report.failure:
            outcome = replace(outcome, ending="unreached")
        self.checked[index] = outcome

    def _is_settled(self, index: int) -> bool:
        """Whether a test's checks have their verdict."""
        return index in self.checked and self.checked[index].ending != "unreached"

    def _unsettled(self) -> list[int]:
        return [index for index in self._waiting if not self._is_settled(index)]


class ForkedChecksPass(ShownPass):
    """Runs the notebook again, with a fork for the checks of each of some tests. Its outputs are dropped."""

    def __init__(self, shown: ShownPass, tests: list[int]) -> None:
        super().__init__(shown.context, shown.program, shown.files, learn=False)
        self.avoid_accidents_of(shown)
        self._tests = tests
        self.steps_needed = tests[-1] + 1
        self.draws = False

    def _keep_for_checks(self, index: int, step: Step) -> None:
        if index in self._tests:
            files = self.kernel.workspace.listing()
            self._waiting[index] = WaitingTest(self.kernel.fork(), files)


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
