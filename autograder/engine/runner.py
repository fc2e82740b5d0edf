"""Runs jobs, one at a time, on a fork server of its own."""

from contextlib import suppress
from itertools import groupby
from threading import Lock

from autograder.engine.job import Failure, Files, Job, Outcome, Outcomes, Policy, Report, Run
from autograder.engine.schedule import run_job
from autograder.engine.server import Server, ServerFault
from autograder.engine.station import Station


def faulty_run(job: Job, cause: str) -> Run:
    fault = Outcome(ending="fault", report=Report(failure=Failure(kind="RuntimeError", text=cause)))
    outcomes = [[Outcomes(shown=fault, ordinary=fault) for _ in program.steps] for program in job.programs]
    return Run(outcomes=outcomes, seconds=[0.0] * len(job.programs))


class Runner:
    def __init__(self, policy: Policy, given: Files) -> None:
        """`given` holds the instructor's files, which lie beside every notebook and are all that the judge has."""
        self._policy, self._given = policy, given
        self._unforkable: set[str] = set()
        self._lock, self._stopped = Lock(), False
        self._start()

    def _start(self) -> None:
        self._server = Server(self._policy)
        self._station = Station(self._server, self._policy, self._given)

    def run(self, job: Job) -> Run:
        """A server that dies is replaced, and the job tried once more."""
        for _ in range(2):
            try:
                self.preload(job.preload)
                return run_job(self._station, job)
            except ServerFault as fault:
                cause = str(fault)
                self._restart()
        return faulty_run(job, cause)

    def preload(self, modules: tuple[str, ...]) -> None:
        """A library that starts a thread or ends the process on import is left for each child to import."""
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
                return self.preload(modules)
        return None

    def _restart(self) -> None:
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
        self.stop()
        self._close()

    def _close(self) -> None:
        with suppress(ServerFault):
            self._station.dismiss_judge()
        self._server.close()
