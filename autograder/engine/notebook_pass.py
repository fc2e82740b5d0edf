"""One pass through a notebook's cells, which gets to the end whatever they do."""

import select
import socket
from collections import Counter
from contextlib import ExitStack, suppress
from typing import Literal

from autograder.disk import MB
from autograder.engine import usage
from autograder.engine.job import Denial, Denied, Files, Outcome, Program, Report, Step, cell_filename
from autograder.engine.station import Peer, Station
from autograder.engine.watch import GRACE
from autograder.engine.wire import Broken, Execute, Introduce, JudgeChecks, JudgeTest, Modules, Seed, Serve

REPORT_ROOM = MB  # For a report's own fields, once a notebook has used up its allowance of output.
MEMORY_KILLS = usage.machine_memory_kills()


class NotebookPass:
    """Runs the steps in a fresh kernel. Subclasses say what is done for a test.

    If a step ends the kernel, or overruns and keeps what it took, the pass starts again. A test is then left out.
    Any other cell is cut down to its definitions, and left out if it does the same again.
    """

    def __init__(self, station: Station, program: Program, files: Files, *, learn: bool) -> None:
        self.station, self.program, self.files, self.learn = station, program, files, learn
        self.outcomes = [Outcome(ending="unreached") for _ in program.steps]
        self.written: Files = {}
        self.modules: list[str] = []
        self.seconds = 0.0
        self.end = len(program.steps)  # How many steps it needs.
        self.draws = True
        self.watches_given = False  # Whether a test will ask which given names have changed.
        self.hurried: set[int] = set()  # Steps that are known to run out of time, and needn't be waited for.
        self._deaths: Counter[int] = Counter()  # How often each step has ended the kernel.

    def learn_from(self, earlier: "NotebookPass") -> None:
        """Don't wait again for the cells that ended the kernel in an earlier pass."""
        for number, deaths in earlier._deaths.items():
            if deaths and not self.program.steps[number].is_test:
                self._deaths[number], self.outcomes[number] = deaths, earlier.outcomes[number]

    def run(self) -> None:
        started = self.station.seconds
        self.renew_time()
        while not self._attempt():
            pass
        self.seconds = self.station.seconds - started

    def renew_time(self) -> None:
        self._deadline = self.station.seconds + self.program.seconds

    @property
    def has_time(self) -> bool:
        return self.station.seconds < self._deadline

    def _attempt(self) -> bool:
        """False if a step ended the kernel, and there is time to try again."""
        server, watch = self.station.server, self.station.watch
        server.workspaces["kernel"].restore(self.files)
        process = server.fork("kernel", watch, spare_tasks=sum(1 for step in self.program.steps if step.checks))
        self.kernel = Peer(process.channel, process.pid, process)
        self._previous: int | None = None  # The last step that ran.
        self._introduced: Peer | None = None
        with ExitStack() as self.cleanup:
            self.cleanup.callback(server.end, process, watch)
            with suppress(Broken):
                process.channel.send(Seed(self.program.seed))
            self.begin()
            for number, step in enumerate(self.program.steps[: self.end]):
                if self.has_time and not self._take(number, step) and self.has_time:
                    return False
            self.written = process.workspace.written(self.files)
            self._collect_modules(self.kernel)
            self.finish()
            self._collect_modules(self._introduced)
        return True

    def begin(self) -> None:
        """Called at the start of each attempt."""

    def finish(self) -> None:
        """Called after the last step, while the kernel is still there."""

    def run_test(self, number: int, step: Step) -> tuple[Outcome, bool]:
        """How a test ended, and whether the kernel still answers."""
        raise NotImplementedError

    def skip_test(self, number: int, step: Step) -> None:
        """Called in place of `run_test` for a test that has ended the kernel before."""

    def _take(self, number: int, step: Step) -> bool:
        """Run one step and record its outcome. Returns whether the kernel can go on to the next."""
        deaths = self._deaths[number]
        if step.is_test and deaths:
            self.skip_test(number, step)
        if deaths >= (1 if step.is_test else 2):
            return True
        was_gone = has_closed(self.kernel)
        if step.is_test:
            outcome, alive = self.run_test(number, step)
        else:
            order = Execute(number + 1, step.source, definitions_only=deaths > 0, draws=self.draws)
            order.sets_given = step.sets_given if self.watches_given else ()
            outcome, alive = self.execute(order)
        never_started = was_gone or (outcome.report.lost and alive)
        if never_started and self._previous is not None:  # The step before it broke the kernel.
            number, alive, outcome = self._previous, False, Outcome(ending="crashed")
        is_over_a_limit = any(denial.kind in (Denied.MEMORY, Denied.DISK) for denial in outcome.report.denials)
        overran = outcome.ending == "timed_out" or is_over_a_limit
        if alive and overran and self.station.watch.is_hoarding(self.kernel.group):
            alive = False
        if not self._deaths[number]:
            self.outcomes[number] = outcome
        if not alive:
            self._deaths[number] += 1
        self._previous = number
        return alive

    def test_order(self, number: int, step: Step, *, whole: bool) -> Execute:
        """The order to run a test in the kernel: all of it, or only what the student was given."""
        order = Execute(number + 1, step.source, is_test=True, draws=self.draws)
        if step.released is not None and whole:
            order.history = step.released
        elif step.released is not None:
            order.source = step.released
        if step.seal:
            order.builtins = step.seal.builtins
            order.seed = None if step.seal.follows_generators else self.seed_of(number)
        return order

    def seed_of(self, number: int) -> int:
        return self.program.seed + 2 * (number + 1)

    def execute(self, order: Execute) -> tuple[Outcome, bool]:
        """How a cell ended in the kernel, and whether the kernel still answers."""

        def ask() -> Report:
            self.kernel.channel.send(order)
            return self._receive_report(self.kernel)

        seconds = GRACE if order.number - 1 in self.hurried else 0
        report = self.station.timed(ask, interrupt=[self.kernel.group], seconds=seconds)
        return self._outcome(report), report is not None

    def _receive_report(self, notebook: Peer) -> Report:
        room = max(0, (self.station.policy.output_mb + 4) * MB - notebook.channel.received)
        report: Report = notebook.channel.receive(Report, limit=room + REPORT_ROOM)
        if not room:
            report.outputs = []
        return report

    def judge(self, notebook: Peer, serve: Serve, order: JudgeTest | JudgeChecks) -> tuple[Outcome, bool]:
        """The judge's verdict on the kernel or on a fork of it, and whether that process still answers."""
        station = self.station
        if not (judge := station.judge()):
            return Outcome(ending="fault"), True

        def ask() -> Report:
            if self._introduced is not judge:
                self._introduced = judge
                judge.channel.send(Introduce(self._own_cells()))
            notebooks_end, judges_end = socket.socketpair()
            with notebooks_end, judges_end:
                with suppress(Broken):  # The judge finds that out.
                    notebook.channel.send(serve, [notebooks_end.fileno()])
                judge.channel.send(order, [judges_end.fileno()])
            report: Report = judge.channel.receive(Report)
            return report

        verdict = station.timed(ask, interrupt=[notebook.group, judge.group])
        outcome = self._outcome(verdict)
        if verdict is None:
            station.end_judge()
            if outcome.ending == "crashed" and not outcome.report.denials:
                outcome.ending = "fault"  # The judge's own end is never a student's zero.
        patience = 0 if outcome.ending == "finished" else GRACE
        served = station.timed(lambda: self._receive_report(notebook), seconds=patience)
        outcome.report.denials += (*station.watch.denials, *(served.denials if served else ()))
        outcome.report.changed = served.changed if served else serve.watched
        return outcome, served is not None and not outcome.report.lost

    def _own_cells(self) -> dict[str, str]:
        steps = enumerate(self.program.steps, 1)
        return {cell_filename(number): step.source for number, step in steps if not step.is_test}

    def _outcome(self, report: Report | None) -> Outcome:
        ending: Literal["finished", "timed_out", "crashed"] = "finished" if report and not report.lost else "crashed"
        report, denials = report or Report(), self.station.watch.denials
        if self.station.watch.timed_out:
            ending = "timed_out"
        elif ending == "crashed" and usage.machine_memory_kills() > MEMORY_KILLS:
            denials.append(Denial(Denied.MEMORY))
        report.denials += tuple(denials)
        return Outcome(ending=ending, report=report)

    def _collect_modules(self, child: Peer | None) -> None:
        def ask(peer: Peer) -> list[str]:
            peer.channel.send(Modules())
            names: list[str] = peer.channel.receive(list[str], limit=MB)
            return names

        if self.learn and child and not has_closed(child):
            self.modules += self.station.timed(lambda: ask(child)) or ()


def has_closed(peer: Peer) -> bool:
    if peer.channel.link.fileno() < 0:
        return True
    poller = select.poll()
    poller.register(peer.channel.link, select.POLLHUP)
    return bool(poller.poll(0))
