"""One pass through a notebook's cells, which gets to the end whatever they do.

Here and in the subclasses, a step's `index` counts from 0. The `number` in an order to run a cell counts from 1.
"""

from collections import Counter

from msgspec.structs import replace

from autograder.disk.contents import Files
from autograder.engine.job import Denied, Outcome, Program, Report, Step, Watch
from autograder.engine.running_kernel import KernelState, RunnerContext, RunningKernel, StepEnd
from autograder.engine.watchdog import GRACE_SECONDS
from autograder.engine.wire import Execute


class NotebookPass:
    """Runs a notebook's steps in a fresh kernel, and records how each ended. Subclasses say how a test is run.

    If a step ends the kernel, or overruns a limit and leaves it holding too much memory or disk, the pass starts again
    in a new kernel. A test that did so is left out. Any other cell is cut down to its definitions, and left out if it
    does the same again.
    """

    def __init__(self, context: RunnerContext, program: Program, files: Files, *, learn: bool) -> None:
        self.context, self.program, self.files, self.learn = context, program, files, learn

        # What the pass found.
        self.outcomes = [Outcome(ending="unreached") for _ in program.steps]
        self.written: Files = {}
        self.modules: list[str] = []  # Only with `learn`.
        self.seconds = 0.0

        # How it runs. Subclasses and the schedule may change these.
        self.steps_needed = len(program.steps)
        self.draws = True  # Whether anyone may see the figures.
        self.draws_only_tests = False
        self.watches_given = False  # Whether a test will ask which given names have changed.
        self.hurried: set[int] = set()  # Steps that are known to run out of time, and needn't be waited for.

        self._kernels_lost: Counter[int] = Counter()  # How many kernels each step has cost.
        self._last_run: int | None = None  # The last step that ran in the current kernel.

    def avoid_accidents_of(self, earlier: "NotebookPass") -> None:
        """Take over the outcomes of the cells that cost an earlier pass its kernel, so as not to wait for them again.

        Tests are tried afresh, since each kind of pass runs them in its own way.
        """
        for index, count in earlier._kernels_lost.items():
            if not self.program.steps[index].is_test:
                self._kernels_lost[index] = count
                self.outcomes[index] = earlier.outcomes[index]

    def run(self) -> None:
        """Make the pass, in as many kernels as it takes."""
        started = self.context.messenger.seconds
        self.renew_time()
        is_over = False
        while not is_over:
            self.kernel = RunningKernel(self.context, self.program, self.files)
            try:
                is_over = self._run_steps()
            finally:
                self.kernel.end()
        self.seconds = self.context.messenger.seconds - started

    def renew_time(self) -> None:
        """Allow the notebook its whole time, from this moment."""
        self._deadline = self.context.messenger.seconds + self.program.seconds
        self._repeated_before = self.context.stalls.repeated_seconds

    @property
    def has_time(self) -> bool:
        """Whether any of the notebook's time is left. A loop is charged once, though that at most doubles the time."""
        refund = min(self.context.stalls.repeated_seconds - self._repeated_before, self.program.seconds)
        return self.context.messenger.seconds < self._deadline + refund

    def begin(self) -> None:
        """For subclasses: get ready for a new kernel, before its first step."""

    def run_test(self, index: int, step: Step) -> StepEnd:
        """For subclasses: run one test. Returns how it ended."""
        raise NotImplementedError

    def skip_test(self, index: int, step: Step) -> None:
        """For subclasses: do what is still needed for a test that is left out because it has cost a kernel."""

    def can_stop_at(self, index: int) -> bool:
        """For subclasses: whether this step and those below it would tell nothing that is still needed."""
        return False

    def finish(self) -> None:
        """For subclasses: do what is left after the last step, while the kernel is still there."""

    def _run_steps(self) -> bool:
        """Run the steps in the current kernel. Returns whether the pass is over, or else needs a new kernel."""
        self._last_run = None
        self.kernel.begin()
        self.begin()
        for index, step in enumerate(self.program.steps[: self.steps_needed]):
            if not self.has_time or self.can_stop_at(index):
                break
            state = self._run_step(index, step)
            if state is KernelState.LOST and self.has_time:
                return False
        self.written = self.kernel.workspace.written(self.files)
        if self.learn:
            self.modules += self.kernel.modules_of_kernel()
        self.finish()
        if self.learn:
            self.modules += self.kernel.modules_of_judge()
        return True

    def _run_step(self, index: int, step: Step) -> KernelState:
        """Run one step and record its outcome. Returns whether the kernel can go on to the next."""
        kernels_lost = self._kernels_lost[index]
        if step.is_test and kernels_lost:
            self.skip_test(index, step)
            return KernelState.USABLE
        if kernels_lost >= 2:  # Whole, and then as its definitions alone.
            return KernelState.USABLE

        was_gone = self.kernel.peer.is_known_gone()
        if step.is_test:
            outcome, state = self.run_test(index, step)
        else:
            outcome, state = self._run_cell(index, step, definitions_only=kernels_lost > 0)

        # A step that could not even start is not to blame: the one before it reported, and left the kernel broken.
        shell_was_broken = outcome.report.lost and state is KernelState.USABLE
        if (was_gone or shell_was_broken) and self._last_run is not None:
            crash = Outcome(ending="crashed", report=Report(denials=self.kernel.fatal_denials()))
            return self._record(self._last_run, crash, KernelState.LOST)

        if state is KernelState.USABLE and overran(outcome) and self.kernel.is_hoarding():
            state = KernelState.LOST
        return self._record(index, outcome, state)

    def _run_cell(self, index: int, step: Step, *, definitions_only: bool) -> StepEnd:
        """Run a cell that is not a test. Returns how it ended."""
        draws = self.draws and not self.draws_only_tests
        order = Execute(index + 1, step.source, definitions_only=definitions_only, draws=draws, freezes=step.is_given)
        if self.watches_given:
            order.sets_given = step.sets_given
        return self.execute(order)

    def _record(self, index: int, outcome: Outcome, state: KernelState) -> KernelState:
        """Note how a step ended, and return `state`. Once a step has cost a kernel, no rerun replaces its outcome."""
        if not self._kernels_lost[index]:
            self.outcomes[index] = outcome
        if state is KernelState.LOST:
            self._kernels_lost[index] += 1
        self._last_run = index
        return state

    def execute(self, order: Execute) -> StepEnd:
        """Run a cell or a test in the kernel. Returns how it ended."""
        is_hurried = order.number - 1 in self.hurried
        return self.kernel.execute(order, seconds=GRACE_SECONDS if is_hurried else None)

    def test_order(self, index: int, step: Step, *, whole: bool) -> Execute:
        """The order to run a test in the kernel: all of it, or only what the student was given."""
        order = Execute(index + 1, step.source, is_test=True, draws=self.draws)
        if step.released is not None and whole:
            order.history = step.released
        elif step.released is not None:
            order.source = step.released
        if step.watch:
            order.watch = replace(step.watch, is_of_reference=self.learn)
        if step.watch and order.source != step.source:  # Even the places of hidden expressions are kept from this run.
            visible = tuple(span for span in step.watch.values if span[2] <= step.visible_lines)
            order.watch = Watch(visible, step.watch.sides)
        if step.seal:
            order.builtins = step.seal.builtins
            order.seed = None if step.seal.follows_generators else self.seed_of(index)
        return order

    def seed_of(self, index: int) -> int:
        """The seed of a sealed test, the same in every pass. The judge also uses the number that follows it."""
        return self.program.seed + 2 * (index + 1)


def overran(outcome: Outcome) -> bool:
    """Whether a step ran out of time, memory or disk."""
    hit_a_limit = any(denial.kind in (Denied.MEMORY, Denied.DISK) for denial in outcome.report.denials)
    return outcome.ending == "timed_out" or hit_a_limit
