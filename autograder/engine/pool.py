"""Runs jobs side by side on this machine, with a runner for each core."""

import math
import os
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Protocol

from autograder.disk.contents import Files
from autograder.engine import usage
from autograder.engine.job import Job, Policy, Run
from autograder.engine.runner import Runner


def cores() -> int:
    """How many notebooks can run at once without waiting for each other."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(present, usage.cpu_quota()))


class Pool(Protocol):
    """Somewhere to run jobs: this machine, or a cluster."""

    size: int  # How many jobs it runs at once.

    def submit(self, job: Job) -> Future[Run]:
        """Queue a job, and return at once."""

    def close(self) -> None:
        """End every process, finished or not."""


class LocalPool:
    """A pool of runners on this machine.

    Its threads only wait on sockets. The work is done in the runners' children.
    """

    def __init__(self, policy: Policy, size: int, preload: tuple[str, ...]) -> None:
        self.size = size
        self._files: tuple[Files, Files] | None = None
        self._runners = [Runner(policy) for _ in range(size)]
        self._idle: LifoQueue[Runner] = LifoQueue()
        self._threads = ThreadPoolExecutor(size)
        for runner in self._runners:
            self._threads.submit(self._preload, runner, preload)

    def _preload(self, runner: Runner, modules: tuple[str, ...]) -> None:
        """Have a runner import these modules, and then offer it for jobs."""
        try:
            runner.preload(modules)
        finally:  # Any trouble shows again in the runner's first job.
            self._idle.put(runner)

    def hold(self, given: Files, judges_files: Files) -> None:
        """Take the assignment's files, before the first job: see `Runner.run`. Only the first call counts."""
        if self._files is None:
            self._files = given, judges_files

    def submit(self, job: Job) -> Future[Run]:
        """Queue a job for the next idle runner."""
        return self._threads.submit(self._run, job)

    def _run(self, job: Job) -> Run:
        runner = self._idle.get()
        try:
            assert self._files
            return runner.run(job, *self._files)
        finally:
            self._idle.put(runner)

    def close(self) -> None:
        """Drop the queued jobs, and end every process, finished or not."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for runner in self._runners:
            runner.stop()
            self._idle.put(runner)  # So that no thread is left waiting for an idle runner.
        self._threads.shutdown()
        for runner in self._runners:
            runner.close()
