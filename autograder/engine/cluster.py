"""Runs jobs on a Dask cluster.

A Dask worker has threads, so it must never fork. Each has a `LocalPool`, with fork servers, as this machine would.
A worker that lacks a job's files hands the job back. It is sent those files, and then the job again.
"""

import asyncio
import hashlib
import os
import pickle
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

import distributed
import msgspec

from autograder import __version__
from autograder.disk.contents import Files
from autograder.disk.folders import remove
from autograder.engine.job import Job, Policy, Run
from autograder.engine.parcels import Parcel, Ticket, has_arrived, receive, unpack_parcel
from autograder.engine.pool import LocalPool
from autograder.engine.runner import faulty_run
from autograder.errors import InputError

CONNECT_SECONDS = 10
EMPTY_SECONDS = 60  # How long a cluster may be without workers.
DELIVERY_TRIES = 3  # For one job.
SAME_EVERYWHERE = "Install the same versions, and the same data folders, on every worker as here."


@cache
def _our_version() -> str:
    """This package's version with a digest of the code that workers run, since two checkouts may share a number."""
    package = Path(__file__).parent.parent
    folders = "engine", "checks", "code", "disk"
    sources = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    return f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:8]}"


def _versions(libraries: list[str]) -> dict[str, str]:
    """The versions on this machine of Python, of this package, and of those of `libraries` that are installed."""
    versions = {}
    for library in libraries:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions | {"ml-autograder": _our_version(), "Python": f"{sys.version_info.major}.{sys.version_info.minor}"}


class WorkerSetup:
    """What a run's jobs share. Dask sends it to each worker once, and drops it when the grader has gone."""

    def __init__(self, versions: dict[str, str], policy: bytes, files: Ticket) -> None:
        self.versions, self.policy, self.files = versions, policy, files


class _HandedBack(msgspec.Struct, frozen=True):
    """A worker's reply to a job whose parcels it lacks."""

    worker: str  # Its address.
    inbox: str  # The folder in which it takes them.


class _Station:
    """What one worker keeps for one run: an inbox for parcels, and a pool once the assignment's files are there."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._worker = distributed.get_worker()
        self._policy, self._files = _checked_policy(setup, self._worker), setup.files
        self._inbox = tempfile.mkdtemp(prefix="autograder-inbox-", dir=self._worker.local_directory)
        self._pool: LocalPool | None = None
        self._lock = Lock()

    def run(self, job: Ticket) -> bytes | _HandedBack:
        """Run a job, and return its pickled run."""
        if not (has_arrived(self._inbox, self._files) and has_arrived(self._inbox, job)):
            return _HandedBack(self._worker.address, self._inbox)
        with self._lock:
            if self._pool is None:
                files = unpack_parcel(self._inbox, self._files)
                self._pool = LocalPool(self._policy, self._worker.state.nthreads, ())
                self._pool.hold(*files)
        try:
            return pickle.dumps(self._pool.submit(unpack_parcel(self._inbox, job)).result())
        finally:
            remove(f"{self._inbox}/{job.name}")

    def close(self) -> None:
        """End the pool's processes, and remove all that was delivered."""
        if self._pool:
            self._pool.close()
        remove(self._inbox)


_stations: weakref.WeakKeyDictionary[WorkerSetup, _Station] = weakref.WeakKeyDictionary()
_stations_lock = Lock()


def _checked_policy(setup: WorkerSetup, worker: distributed.Worker) -> Policy:
    """The policy for this worker, after checking that it has the grader's versions and data folders."""
    here = _versions(list(setup.versions))
    for name, version in setup.versions.items():
        if here.get(name) != version:
            cause = f"It has {name} {here.get(name, 'not at all')}, and this machine has {version}."
            raise InputError(f"the worker {worker.address}", cause, SAME_EVERYWHERE)
    policy = msgspec.msgpack.decode(setup.policy, type=Policy)
    for path in policy.readable:
        if not os.path.exists(path):
            raise InputError(f"the worker {worker.address}", f"It lacks {path}.", SAME_EVERYWHERE)
    return msgspec.structs.replace(policy, private=(*policy.private, worker.local_directory))


def _run_on_worker(setup: WorkerSetup, job: Ticket) -> bytes | _HandedBack:
    """Run a job at this worker's station for the run, which is made on first use."""
    with _stations_lock:
        if setup not in _stations:
            _stations[setup] = _Station(setup)
            weakref.finalize(setup, _stations[setup].close)
        station = _stations[setup]
    return station.run(job)


@dataclass
class _SentJob:
    """A job that the cluster has not finished yet."""

    job: Job
    parcel: Parcel
    result: Future[Run]
    failed_deliveries: int = 0


class ClusterPool:
    """A pool whose jobs run on a Dask cluster's workers.

    Dask runs a lost worker's jobs again elsewhere. Results come back here, so only this machine writes grades.
    """

    def __init__(
        self, address: str, policy: Policy, given: Files, judges_files: Files, modules: tuple[str, ...]
    ) -> None:
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            fix = "Start `dask scheduler` and its workers, and pass its address, such as tcp://127.0.0.1:8786."
            raise InputError(address, f"No Dask scheduler answers there ({str(error).splitlines()[0]}).", fix) from None
        owners = metadata.packages_distributions()
        packages = {name.partition(".")[0] for name in (*modules, "IPython")}
        versions = _versions(sorted({library for package in packages for library in owners.get(package, ())}))
        self._files = Parcel((given, judges_files))
        self._setup: Any = self._client.submit(
            WorkerSetup, versions, msgspec.msgpack.encode(policy), self._files.ticket, pure=False
        )
        self._executor = self._client.get_executor(pure=False)
        self._deliveries = ThreadPoolExecutor(1)  # One at a time, so that nothing is sent to a worker twice.
        self.size = max(1, sum(self._client.nthreads().values()))
        self._pending: set[Future[Run]] = set()
        self._closed = Event()
        Thread(target=self._track_workers, daemon=True).start()

    def submit(self, job: Job) -> Future[Run]:
        """Send a job to the cluster. If the cluster fails, the future raises an `InputError`."""
        sent = _SentJob(job, Parcel(job), Future())
        self._pending.add(sent.result)
        sent.result.add_done_callback(self._pending.discard)
        with self._failing(sent):
            self._send(sent, self._executor)
        return sent.result

    def _send(self, sent: _SentJob, executor: Executor) -> None:
        remote = executor.submit(_run_on_worker, self._setup, sent.parcel.ticket)
        remote.add_done_callback(partial(self._take_reply, sent))

    def _take_reply(self, sent: _SentJob, remote: Future[Any]) -> None:
        with self._failing(sent):
            reply = remote.result()
            if isinstance(reply, _HandedBack):
                self._deliveries.submit(self._send_again, sent, reply)
            else:  # The worker pickled this itself, from the typed messages of its kernels.
                sent.result.set_result(pickle.loads(reply))

    def _send_again(self, sent: _SentJob, place: _HandedBack) -> None:
        """Deliver a job's parcels to the worker that handed it back, and offer the job to that worker first."""
        with self._failing(sent):
            try:
                if place.worker in self._client.nthreads():
                    self._deliver(self._files, place)
                    self._deliver(sent.parcel, place)
            except OSError:  # The worker may have died meanwhile, and then another takes the job.
                sent.failed_deliveries += 1
                if sent.failed_deliveries == DELIVERY_TRIES:
                    raise
            self._send(sent, self._client.get_executor(pure=False, workers=[place.worker], allow_other_workers=True))

    def _deliver(self, parcel: Parcel, place: _HandedBack) -> None:
        """Write a parcel to a worker's inbox, unless it is there. Each batch is written before the next is read."""

        def on_worker(function: Callable[..., Any], *arguments: object) -> Any:
            if self._closed.is_set():
                raise InterruptedError("The run was stopped")
            return self._client.run(function, place.inbox, *arguments, workers=[place.worker])[place.worker]

        if parcel.ticket.pickled is None and not on_worker(has_arrived, parcel.ticket):
            for batch in parcel.batches():
                on_worker(receive, parcel.ticket.name, batch)

    @contextmanager
    def _failing(self, sent: _SentJob) -> Iterator[None]:
        """Make any error in the `with` block the job's result."""
        with suppress(InvalidStateError):  # The job was cancelled or given up meanwhile.
            try:
                yield
            except distributed.KilledWorker:
                sent.result.set_result(faulty_run(sent.job, "every worker that tried it died"))
            except (Exception, asyncio.CancelledError) as error:
                sent.result.set_exception(error if isinstance(error, InputError) else self._failure(repr(error)))

    def _failure(self, cause: str) -> InputError:
        fix = "Check that it is up and that each worker has ml-autograder. Grading again finishes the rest."
        return InputError(self._address, f"The cluster could not run a job: {cause[:300]}", fix)

    def _track_workers(self) -> None:
        """Use workers that join, and give up on a cluster that has none left."""
        last_had_workers = time.monotonic()
        while not self._closed.wait(1):
            with suppress(Exception):
                if threads := sum(self._client.nthreads().values()):
                    self.size = threads
                    last_had_workers = time.monotonic()
            if time.monotonic() > last_had_workers + EMPTY_SECONDS:
                for result in list(self._pending):
                    with suppress(InvalidStateError):
                        result.set_exception(self._failure(f"it has had no workers for {EMPTY_SECONDS} s."))

    def close(self) -> None:
        """Disconnect, which makes Dask drop the setup and each worker close its pool."""
        self._closed.set()
        self._deliveries.shutdown(wait=False, cancel_futures=True)
        self._client.close()
