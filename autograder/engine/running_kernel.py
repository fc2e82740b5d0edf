"""Runs single steps on one kernel, by itself or with the judge, and says how each one ended."""

import socket
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from autograder.disk import MB
from autograder.disk.contents import Files
from autograder.engine import usage
from autograder.engine.cpu_clock import CpuClock
from autograder.engine.imprints.planning import TrackRecord
from autograder.engine.job import (
    FROZEN_ROOM,
    Denial,
    Denied,
    Ending,
    Outcome,
    Painted,
    Policy,
    Program,
    Report,
    cell_filename,
)
from autograder.engine.judges import Judges
from autograder.engine.lookout import Lookout, Stalls, Task
from autograder.engine.messenger import Messenger, Peer
from autograder.engine.server import ForkServerClient
from autograder.engine.watchdog import GRACE_SECONDS
from autograder.engine.wire import (
    AskCpuTime,
    Broken,
    Execute,
    Imprint,
    Introduce,
    JudgeChecks,
    JudgeTest,
    Modules,
    Paint,
    Seed,
    Serve,
    TakeImprint,
    WatchLoops,
)

OUTPUT_MARGIN_MB = 4  # What a notebook may send on top of the policy's `output_mb`, which the kernel itself applies.
REPORT_ROOM = MB  # For a report's own fields, once a notebook has used up its allowance of output.
MEMORY_KILLS_AT_START = usage.machine_memory_kills()


@dataclass(frozen=True)
class RunnerContext:
    """What a runner keeps from one job to the next, and lends to each pass."""

    policy: Policy
    given: Files  # The instructor's files.
    server: ForkServerClient
    messenger: Messenger
    judges: Judges
    imprints: TrackRecord = field(default_factory=TrackRecord)
    stalls: Stalls = field(default_factory=Stalls)  # Unlike the rest, it is new for each job.


class KernelState(Enum):
    """Whether a kernel, or a fork of one, can go on to another step."""

    USABLE = auto()
    LOST = auto()


class StepEnd(NamedTuple):
    """How a step ended, and the state in which it left the process that held the notebook."""

    outcome: Outcome
    state: KernelState


class RunningKernel:
    """A fresh kernel whose folder holds just these files. The caller must `end` it."""

    def __init__(self, context: RunnerContext, program: Program, files: Files) -> None:
        self._context, self._program, self._files = context, program, files
        self._messenger = context.messenger
        self._watchdog = context.messenger.watchdog
        self._forks: list[Peer] = []
        self._introduced_to: Peer | None = None  # The judge that has been given this notebook's cells.
        self.workspace = context.server.workspaces["kernel"]
        self.workspace.restore(files)
        forks_for_checks = sum(1 for step in program.steps if step.checks)
        self.peer = Peer.leading(context.server.fork("kernel", self._watchdog, spare_tasks=forks_for_checks))
        self._sightings, self._kernels_end = socket.socketpair(type=socket.SOCK_DGRAM)

    def begin(self) -> None:
        """Get ready for the notebook's first cell: seed the generators, and say where to report loops."""
        with self._kernels_end, suppress(Broken):  # The first cell finds out that the kernel has gone.
            self.peer.channel.send(WatchLoops(), [self._kernels_end.fileno()])
            self.peer.channel.send(Seed(self._program.seed))

    def end(self) -> None:
        """End the kernel, its forks and all that they started."""
        for fork in self._forks:
            fork.channel.link.close()
        self._sightings.close()
        self._context.server.end(self.peer.group, self._watchdog)

    def fork(self) -> Peer | None:
        """Copy the kernel as it stands. Returns the copy, or None if none was made, as when a thread is running."""
        fork = self._messenger.fork(self.peer)
        if fork:
            self._forks.append(fork)
        return fork

    def imprint(self, names: frozenset[str]) -> Imprint:
        """The imprint of these names as they are now. A kernel that gives no answer is ended."""
        return self._ask(TakeImprint(names), Imprint, limit=MB) or Imprint()

    def paint(self, table: bytes) -> Painted | None:
        """Have the kernel draw a frozen figure. None if it ended, took too long or has sent too much."""
        room = self._context.policy.output_mb * MB - self.peer.channel.received
        painted: Painted | None = self._ask(Paint(table), Painted, limit=room)
        return painted

    def _ask(self, order: object, reply_type: type, *, limit: int) -> Any:
        reply = None if self.peer.is_known_gone() else self._messenger.ask(self.peer, order, reply_type, limit=limit)
        if reply is None:
            self.peer.end()
        return reply

    def is_hoarding(self) -> bool:
        """Whether the kernel holds so much memory or disk that the next cell could fail for want of either."""
        return self._watchdog.is_hoarding(self.peer.group)

    def fatal_denials(self) -> tuple[Denial, ...]:
        """The limit over which the watchdog has killed this kernel, if it has."""
        denial = self.peer.group.killed_for
        return (denial,) if denial else ()

    def execute(self, order: Execute, *, seconds: float | None = None) -> StepEnd:
        """Run one cell in the kernel, within `seconds` or else a cell's time."""

        def exchange() -> Report:
            self.peer.channel.send(order)
            return self._receive_report(self.peer)

        lookout = self._lookout(self.peer, order)
        report = self._messenger.timed(exchange, interrupt=[self.peer.group], seconds=seconds, lookout=lookout)
        return StepEnd(self._outcome_of(report, lookout), KernelState.LOST if report is None else KernelState.USABLE)

    def judge(self, notebook: Peer, serve: Serve, order: JudgeTest | JudgeChecks) -> StepEnd:
        """Have the judge run a sealed test or some checks against `notebook`: the kernel, or a fork of it.

        The outcome is the judge's verdict. The state is the notebook's.
        """
        judge = self._context.judges.current()
        if not judge:
            return StepEnd(Outcome(ending="fault"), KernelState.USABLE)
        lookout = self._lookout(notebook, order)
        verdict = self._messenger.timed(
            lambda: self._ask_for_verdict(judge, order, notebook, serve, lookout),
            interrupt=[notebook.group, judge.group],
            lookout=lookout,
        )
        outcome = self._outcome_of(verdict, lookout)
        if verdict is None:
            self._context.judges.end_current()
            if outcome.ending == "crashed" and not outcome.report.denials:
                outcome.ending = "fault"  # The judge's own end is never a student's zero.

        # The notebook makes a report of its own once the judge has hung up on it.
        seconds = None if outcome.ending == "finished" else GRACE_SECONDS
        served = self._messenger.timed(lambda: self._receive_report(notebook), seconds=seconds)
        outcome.report.denials += tuple(self._watchdog.denials)
        if served is None:
            outcome.report.changed = serve.watched
            return StepEnd(outcome, KernelState.LOST)
        outcome.report.denials += served.denials
        outcome.report.changed = served.changed
        return StepEnd(outcome, KernelState.LOST if outcome.report.lost else KernelState.USABLE)

    def _lookout(self, notebook: Peer, order: Execute | JudgeTest | JudgeChecks) -> Lookout:
        """A lookout for the loops that `notebook` runs during this order."""
        task = Task(id(self._program), order.number, is_checks=isinstance(order, JudgeChecks))
        limit = self._watchdog.cell_seconds
        return Lookout(self._context.stalls, task, limit, notebook.ask_to_look, self._sightings)

    def _ask_for_verdict(
        self, judge: Peer, order: JudgeTest | JudgeChecks, notebook: Peer, serve: Serve, lookout: Lookout
    ) -> Report:
        """Join the judge and the notebook by a socket of their own, and wait for the judge's report."""
        if self._introduced_to is not judge:
            self._introduced_to = judge
            steps = enumerate(self._program.steps, 1)
            cells = {cell_filename(number): step.source for number, step in steps if not step.is_test}
            has_checks = any(step.checks for step in self._program.steps)  # Only a check may want to read a module.
            judge.channel.send(Introduce(cells, self._own_modules() if has_checks else {}))
        notebooks_end, judges_end = socket.socketpair()
        with notebooks_end, judges_end:
            with suppress(Broken):  # The judge finds out that the notebook has gone.
                notebook.channel.send(serve, [notebooks_end.fileno()])
            judge.channel.send(order, [judges_end.fileno()])
        clock = None
        while isinstance(message := judge.channel.receive(Report | AskCpuTime), AskCpuTime):
            lookout.keep_quiet(self._watchdog.clock.seconds)
            clock = clock or CpuClock(notebook.pid, notebook.group)
            judge.channel.send(clock.seconds())
        report: Report = message
        return report

    def _own_modules(self) -> dict[str, str]:
        """The text of each Python file that is the student's."""
        own = (path for path in self._files if path.endswith(".py") and path not in self._context.given)
        return {path: bytes(self._files[path])[:MB].decode("utf-8-sig", errors="replace") for path in own}

    def _receive_report(self, notebook: Peer) -> Report:
        """Read a notebook's next report. Its outputs are dropped if the notebook has sent too much already."""
        allowance = (self._context.policy.output_mb + OUTPUT_MARGIN_MB) * MB + FROZEN_ROOM
        room = max(0, allowance - notebook.channel.received)
        report: Report = notebook.channel.receive(Report, limit=room + REPORT_ROOM)
        if not room:
            report.outputs, report.frozen = [], {}
        return report

    def _outcome_of(self, report: Report | None, lookout: Lookout) -> Outcome:
        """Join a child's report, if one came, to what the watchdog and the lookout saw during the same exchange."""
        denials = tuple(self._watchdog.denials)
        # The watchdog may have killed the kernel in an earlier exchange that was no step, as while a judge started.
        denials += tuple(denial for denial in self.fatal_denials() if denial not in denials)
        ending: Ending
        loop = None
        if self._watchdog.timed_out:
            ending = "timed_out"
            cells = [step.source for step in self._program.steps if not step.is_test]
            loop = lookout.blame(self._watchdog.clock.seconds, [*cells, *self._own_modules().values()])
        elif report is not None and not report.lost:
            ending = "finished"
        else:
            ending = "crashed"
            if usage.machine_memory_kills() > MEMORY_KILLS_AT_START:  # The machine may be the cause.
                denials += (Denial(Denied.MEMORY),)
        report = report or Report()
        report.denials += denials
        return Outcome(ending=ending, report=report, loop=loop)

    def modules_of_kernel(self) -> list[str]:
        """The installed modules that the notebook has imported."""
        return self._modules_of(self.peer)

    def modules_of_judge(self) -> list[str]:
        """The installed modules that the judge has imported, if this notebook has needed one."""
        return self._modules_of(self._introduced_to) if self._introduced_to else []

    def _modules_of(self, peer: Peer) -> list[str]:
        if peer.is_known_gone():
            return []
        return self._messenger.ask(peer, Modules(), list[str], limit=MB) or []
