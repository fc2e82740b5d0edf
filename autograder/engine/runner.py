"""Runs jobs, one at a time, on a fork server of its own."""

from contextlib import suppress
from itertools import groupby
from threading import Lock

from autograder.disk.contents import Files
from autograder.engine.job import Failure, Job, Outcome, Outcomes, Policy, Report, Run
from autograder.engine.judges import Judges
from autograder.engine.messenger import Messenger
from autograder.engine.running_kernel import RunnerContext
from autograder.engine.schedule import run_job
from autograder.engine.server import ForkServerClient, ServerFault
from autograder.engine.watchdog import Watchdog


def faulty_run(job: Job, cause: str) -> Run:
    """The run of a job that the engine could not do: every step ends in a fault with this cause."""
    fault = Outcome(ending="fault", report=Report(failure=Failure(kind="RuntimeError", text=cause)))
    outcomes = [[Outcomes(shown=fault, ordinary=fault) for _ in program.steps] for program in job.programs]
    return Run(outcomes=outcomes, seconds=[0.0] * len(job.programs))


class Runner:
    """Runs one job at a time, and replaces its fork server when that dies."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._unforkable: set[str] = set()  # Packages that must not be preloaded.
        self._lock = Lock()  # Keeps `stop` from missing a server that is being replaced.
        self._stopped = False
        self._start()

    def _start(self) -> None:
        self._server = ForkServerClient(self._policy)
        self._context: RunnerContext | None = None  # Until the server's first job.

    def run(self, job: Job, given: Files, judges_files: Files) -> Run:
        """Run one job. If the server dies, the job is tried once more on a new one, and is then a fault.

        The files are the same for every job. `given` lie beside each notebook, and the judge has `judges_files` too.
        """
        for _ in range(2):
            try:
                self.preload(job.preload)
                if self._context is None:
                    messenger = Messenger(Watchdog(self._policy))
                    judges = Judges(self._server, messenger, given | judges_files)
                    self._context = RunnerContext(self._policy, given, self._server, messenger, judges)
                return run_job(self._context, job)
            except ServerFault as fault:
                cause = str(fault)
                self._restart()
        return faulty_run(job, cause)

    def preload(self, modules: tuple[str, ...]) -> None:
        """Import modules in the fork server, so that every child starts with them.

        A library that starts a thread or ends the process on import is left for each child to import.
        """
        missing = [name for name in modules if name not in self._server.loaded]
        for package, names in groupby(missing, key=lambda name: name.partition(".")[0]):
            if package in self._unforkable:
                continue
            try:
                forkable = self._server.preload(list(names))
            except ServerFault:
                forkable = False
            if not forkable:
                self._unforkable.add(package)
                self._restart()
                self.preload(modules)  # The new server has none of them.
                return

    def _restart(self) -> None:
        """Replace the fork server, unless the runner has been stopped."""
        with self._lock:
            if self._stopped:
                raise InterruptedError("The run was stopped")
            self._close()
            self._start()

    def stop(self) -> None:
        """Make a job that is running in another thread end soon."""
        with self._lock:
            self._stopped = True
            self._server.stop()

    def close(self) -> None:
        """End every process, and remove the runner's folder."""
        self.stop()
        self._close()

    def _close(self) -> None:
        with suppress(ServerFault):
            if self._context:
                self._context.judges.end_all()
        self._server.close()
