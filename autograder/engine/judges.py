"""Starts and ends the judges of one runner. A judge is the process that runs sealed tests and checks."""

from collections.abc import Iterable

from autograder.disk.contents import Files
from autograder.engine.folders import Listing
from autograder.engine.messenger import Messenger, Peer
from autograder.engine.server import ForkServerClient, ProcessGroup
from autograder.engine.wire import Needs, Prepare, Prepared

TestChecks = tuple[str, ...]  # One test's `Step.checks`.
Traces = tuple[Listing, int]


class Judges:
    """A parent judge that lasts from job to job, and the fork of it that judges the current job.

    The parent only prepares checks, so nothing of one submission reaches the next. Each starts when first needed.
    """

    def __init__(self, server: ForkServerClient, messenger: Messenger, files: Files) -> None:
        self._server, self._messenger, self._files = server, messenger, files
        self._parent: Peer | None = None
        self._current: Peer | None = None
        self._traces_at_fork: Traces | None = None
        self._prepared: dict[TestChecks, Needs | None] = {}
        self._unpreparable: set[TestChecks] = set()

    def prepare(self, tests: Iterable[TestChecks]) -> None:
        """Have the parent observe the reference and the mistakes of these tests' checks, unless it has already."""
        wanted = list(tests)
        # A failure costs the parent all that it had prepared, so each search starts again from the first test.
        while checks := self._first_untried(wanted):
            reply: Prepared | None = self._messenger.ask(self._running_parent(), Prepare(checks), Prepared)
            if reply and reply.has_worked:
                self._prepared[checks] = reply.needs
            else:  # Such as a mistake that never ends. These checks then run only for a student who needs them.
                self._unpreparable.add(checks)
                self.end_all()

    def needs_of(self, checks: TestChecks) -> Needs | None:
        """The names that these checks may ask for. None if they are not prepared, or no imprint can cover them."""
        return self._prepared.get(checks)

    def _first_untried(self, tests: list[TestChecks]) -> TestChecks | None:
        for checks in tests:
            if checks not in self._prepared and checks not in self._unpreparable:
                return checks
        return None

    def _running_parent(self) -> Peer:
        if not self._parent:
            self._server.workspaces["judge"].restore(self._files)
            self._parent = Peer.leading(self._server.fork("judge", self._messenger.watchdog))
        return self._parent

    def current(self) -> Peer | None:
        """The current job's judge, forked now if need be. None if two parents in a row could not fork."""
        for _ in range(2):
            if self._current:
                break
            parent = self._running_parent()
            self._current = self._messenger.fork(parent)
            self._traces_at_fork = _traces(parent.group)
            if not self._current:
                self.end_all()
        return self._current

    def end_current(self) -> None:
        """End the current job's judge. If it left files or processes behind, the parent goes too."""
        judge, self._current = self._current, None
        if judge:
            judge.end()
            if _traces(judge.group) != self._traces_at_fork:
                self.end_all()

    def end_all(self) -> None:
        """End the current job's judge and the parent, with all that the parent had prepared."""
        parent, judge = self._parent, self._current
        self._parent = self._current = None
        self._prepared = {}
        if judge:
            judge.end()
        if parent:
            self._server.end(parent.group, self._messenger.watchdog)


def _traces(group: ProcessGroup) -> Traces:
    """What a judge could leave for the next one: its files, and the count of processes and threads ever started."""
    tasks_started = group.supervisor.tasks_started if group.supervisor else 0
    return group.workspace.listing(folders=True), tasks_started
