"""The kinds of pass through a notebook. They differ in what they do with its tests."""

from typing import NamedTuple

from msgspec.structs import replace

from autograder.engine.job import Outcome, Step, lines_of
from autograder.engine.notebook_pass import NotebookPass, has_closed
from autograder.engine.station import Peer
from autograder.engine.wire import JudgeChecks, JudgeTest, Serve

Listing = set[tuple[str, int, int]]


class WaitingFork(NamedTuple):
    """A fork of the kernel that waits for a test's checks, and the files as they were at that point."""

    peer: Peer
    files: Listing


class ShownPass(NotebookPass):
    """The notebook as the student has it, so that all that comes of it can be shown to them.

    Each test with checks gets a fork of the kernel as its visible lines left it. The forks wait until the last cell
    has run, and all give their public examples before any is given a hidden input.
    """

    def begin(self) -> None:
        self.checked: dict[int, Outcome] = {}
        self._forks: dict[int, WaitingFork | None] = {}

    def run_test(self, number: int, step: Step) -> tuple[Outcome, bool]:
        outcome, alive = self.execute(self.test_order(number, step, whole=False))
        if alive:
            self.skip_test(number, step)
        return outcome, alive

    def skip_test(self, number: int, step: Step) -> None:
        if step.checks:
            files, peer = (
                self.kernel.group.workspace.listing(),
                self.station.fork(self.kernel.channel, self.kernel.group),
            )
            self._forks[number] = WaitingFork(peer, files) if peer else None
            if peer:
                self.cleanup.enter_context(peer.channel.link)

    def finish(self) -> None:
        self.renew_time()
        files = self.kernel.group.workspace.listing() if self._forks else set()
        # A fork whose files a later cell has changed no longer stands for the notebook at that point.
        usable = {number: one.peer for number, one in self._forks.items() if one and one.files <= files}
        for examples_only in (True, False):
            for number, peer in usable.items():
                if self.has_time and not has_closed(peer):
                    order = JudgeChecks(number, self.program.steps[number].checks, examples_only)
                    outcome, alive = self.judge(peer, Serve(), order)
                    if _note_checks(self.checked, number, outcome, examples_only=examples_only) or not alive:
                        peer.end()

    def run(self) -> None:
        super().run()
        for examples_only in (True, False):
            if waiting := [number for number in self._forks if not _is_settled(self.checked.get(number))]:
                again = InPlaceChecksPass(self, waiting, examples_only=examples_only)
                again.run()
                for number in waiting:
                    _note_checks(self.checked, number, again.outcomes[number], examples_only=examples_only)


def _note_checks(checked: dict[int, Outcome], number: int, outcome: Outcome, *, examples_only: bool) -> bool:
    """Record one round of a test's checks. Returns whether that settles them."""
    if number in checked:
        outcome.report.denials = checked[number].report.denials + outcome.report.denials
    if examples_only and outcome.ending == "finished" and not outcome.report.failure:
        outcome = replace(outcome, ending="unreached")  # Until the hidden cases have had their turn.
    checked[number] = outcome
    return _is_settled(outcome)


def _is_settled(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.ending != "unreached"


class InPlaceChecksPass(NotebookPass):
    """For the checks that no fork could serve, as when the notebook has a thread running. Its outputs are dropped."""

    def __init__(self, shown: ShownPass, waiting: list[int], *, examples_only: bool) -> None:
        super().__init__(shown.station, shown.program, shown.files, learn=False)
        self.learn_from(shown)
        self._waiting, self._examples_only = waiting, examples_only
        self.end, self.draws = waiting[-1] + 1, False

    def run_test(self, number: int, step: Step) -> tuple[Outcome, bool]:
        visible = self.test_order(number, step, whole=False)
        if number not in self._waiting:
            return self.execute(visible)
        return self.judge(self.kernel, Serve(visible), JudgeChecks(number, step.checks, self._examples_only))


class JudgedPass(NotebookPass):
    """Each plain sealed test runs in the judge, against the kernel as it stands there. Its outputs are dropped."""

    def begin(self) -> None:
        self.draws, self.watches_given = False, True

    def run_test(self, number: int, step: Step) -> tuple[Outcome, bool]:
        order = self.test_order(number, step, whole=True)
        if not step.seal:
            return self.execute(order)
        history = step.source if step.released is None else step.released
        before = replace(order, source=step.seal.definitions, history=history, builtins=None)
        test = JudgeTest(number + 1, step.source, step.visible_lines, step.seal, self.seed_of(number))
        return self.judge(self.kernel, Serve(before, step.seal.watched), test)


class OrdinaryPass(NotebookPass):
    """Every plain test runs in the kernel, as under nbgrader.

    From the first hidden line on, the notebook could repeat it, so nothing that it says or writes may be shown.
    """

    def begin(self) -> None:
        self.draws = True
        self._first_hidden: int | None = None
        self._files_before: Listing = set()
        self.wrote_since = False  # Whether a file has changed since the first hidden line.

    def run_test(self, number: int, step: Step) -> tuple[Outcome, bool]:
        self.skip_test(number, step)
        order = self.test_order(number, step, whole=True)
        order.draws = step.seal is None  # Graders see an unsealed test's own figures.
        return self.execute(order)

    def skip_test(self, number: int, step: Step) -> None:
        if step.released is not None and self._first_hidden is None:
            self._first_hidden, self.draws = number, False
            self._files_before = self.kernel.group.workspace.listing(folders=True)

    def finish(self) -> None:
        if self._first_hidden is not None:
            self.wrote_since = self.kernel.group.workspace.listing(folders=True) != self._files_before

    def withholds_something(self) -> bool:
        """Whether the student would have seen anything since the first hidden line."""
        if self._first_hidden is None:
            return False
        for step, outcome in list(zip(self.program.steps, self.outcomes, strict=True))[self._first_hidden :]:
            failure = outcome.report.failure
            if not step.is_test and outcome.report.outputs:
                return True
            if step.is_test and failure and 0 < failure.line <= step.visible_lines and failure.text:
                return True
        return self.wrote_since

    def safe_outcomes(self) -> list[Outcome]:
        """The outcomes with nothing that the notebook said since the first hidden line."""
        first = len(self.outcomes) if self._first_hidden is None else self._first_hidden
        return self.outcomes[:first] + [Outcome(ending=outcome.ending) for outcome in self.outcomes[first:]]

    def scores(self) -> list[Outcome]:
        """The outcomes, cut down to what a grade needs. A grader also gets all that an unsealed test said."""
        lines = lines_of(step.source for step in self.program.steps if not step.is_test)
        cut = []
        for step, outcome in zip(self.program.steps, self.outcomes, strict=True):
            report, failure = replace(outcome.report), outcome.report.failure
            if failure and failure.student_line not in lines:  # Or it could spell out a hidden input.
                report.failure = failure = replace(failure, student_line="")
            if not self.learn and (step.seal or not step.is_test):
                report.outputs, report.stderr = [], ""
                report.failure = failure and replace(failure, text="", diagnosis=None)
            cut.append(replace(outcome, report=report))
        return cut
