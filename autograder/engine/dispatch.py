"""Feeds a stream of jobs to a pool, a few at a time, and lets the quick ones overtake those that stall."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, pairwise
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from msgspec.structs import replace

from autograder.engine.job import Job, Run
from autograder.engine.pool import Pool

T = TypeVar("T")
QUEUED_FOR_EACH_CORE = 3
MOST_PUT_OFF = 50  # Each has wasted its patience and waits in memory. So many show a slow assignment, not accidents.
QUIET_SECONDS = 1.0


class Dispatch(Generic[T]):
    """One stream of jobs, each with a label of the caller's.

    A job that outlasts its `patience` is handed back, and runs again without one after all the others.
    `when_quiet` is called whenever no job has finished for a while.
    """

    def __init__(self, pool: Callable[[], Pool], when_quiet: Callable[[], None]) -> None:
        self._pool, self._when_quiet = pool, when_quiet
        self._finished: SimpleQueue[Future[Run]] = SimpleQueue()
        self._running: dict[Future[Run], tuple[T, Job]] = {}
        self._put_off: list[tuple[T, Job]] = []
        self._handed_back = self._completed = 0

    def run(self, jobs: Iterable[tuple[T, Job]]) -> Iterator[tuple[T, Run]]:
        """Run the jobs, and yield each one's label and run as it finishes."""
        for current, following in pairwise(chain(jobs, [None])):
            assert current
            label, job = current
            is_the_only_one = following is None and not self._running and not self._completed
            is_exception = self._handed_back < min(MOST_PUT_OFF, 4 + self._completed // 4)
            self._submit(label, job if is_exception and not is_the_only_one else replace(job, patience=None))
            yield from self._collect(leaving=self._pool().size * QUEUED_FOR_EACH_CORE - 1)
        while self._running or self._put_off:
            for label, job in self._put_off:
                self._submit(label, replace(job, patience=None))
            self._put_off = []
            yield from self._collect(leaving=len(self._running) - 1)

    def _submit(self, label: T, job: Job) -> None:
        future = self._pool().submit(job)
        self._running[future] = label, job
        future.add_done_callback(self._finished.put)

    def _collect(self, *, leaving: int) -> Iterator[tuple[T, Run]]:
        """Wait until only so many jobs are under way, and yield those that were completed meanwhile."""
        while len(self._running) > leaving:
            try:
                future = self._finished.get(timeout=QUIET_SECONDS)
            except Empty:
                self._when_quiet()
                continue
            label, job = self._running.pop(future)
            run = future.result()
            if run.is_handed_back:
                self._handed_back += 1
                self._put_off.append((label, job))
            else:
                self._completed += 1
                yield label, run
