"""Runs jobs on a Dask cluster.

A Dask worker has threads, so it must never fork. Each has a `LocalPool`, with fork servers, as this machine would.
"""

import hashlib
import os
import sys
import time
import weakref
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

import distributed
import msgspec

from autograder import __version__
from autograder.disk.contents import Files
from autograder.engine.job import Job, Policy, Run
from autograder.engine.pool import LocalPool
from autograder.engine.runner import faulty_run
from autograder.errors import InputError

CONNECT_SECONDS = 10
EMPTY_SECONDS = 60  # How long a cluster may be without workers.
SAME_EVERYWHERE = "Install the same versions, and the same data folders, on every worker as here."


@cache
def _our_version() -> str:
    """This package's version with a digest of the code that workers run, since two checkouts may share a number."""
    package = Path(__file__).parent.parent
    sources = sorted(path for folder in ("engine", "checks", "code") for path in (package / folder).rglob("*.py"))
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

    def __init__(self, versions: dict[str, str], policy: bytes, given: Files, judges_files: Files) -> None:
        self.versions, self.policy, self.given, self.judges_files = versions, policy, given, judges_files


_pools: weakref.WeakKeyDictionary[WorkerSetup, LocalPool] = weakref.WeakKeyDictionary()
_pools_lock = Lock()


def _worker_pool(setup: WorkerSetup) -> LocalPool:
    """Start a pool on this worker, after checking that it has the grader's versions and data folders."""
    worker = distributed.get_worker()
    here = _versions(list(setup.versions))
    for name, version in setup.versions.items():
        if here.get(name) != version:
            cause = f"It has {name} {here.get(name, 'not at all')}, and this machine has {version}."
            raise InputError(f"the worker {worker.address}", cause, SAME_EVERYWHERE)
    policy = msgspec.msgpack.decode(setup.policy, type=Policy)
    for path in policy.readable:
        if not os.path.exists(path):
            raise InputError(f"the worker {worker.address}", f"It lacks {path}.", SAME_EVERYWHERE)
    policy = msgspec.structs.replace(policy, private=(*policy.private, worker.local_directory))
    pool = LocalPool(policy, setup.given, setup.judges_files, worker.state.nthreads, ())
    weakref.finalize(setup, pool.close)
    return pool


def _run_on_worker(setup: WorkerSetup, job: bytes) -> bytes:
    """Run an encoded job in this worker's pool, and return its encoded run."""
    with _pools_lock:
        if setup not in _pools:
            _pools[setup] = _worker_pool(setup)
        pool = _pools[setup]
    return msgspec.msgpack.encode(pool.submit(msgspec.msgpack.decode(job, type=Job)).result())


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
        self._setup = self._client.submit(
            WorkerSetup, versions, msgspec.msgpack.encode(policy), given, judges_files, pure=False
        )
        self._executor = self._client.get_executor(pure=False)
        self.size = max(1, sum(self._client.nthreads().values()))
        self._pending: set[Future[Run]] = set()
        self._closed = Event()
        Thread(target=self._track_workers, daemon=True).start()

    def submit(self, job: Job) -> Future[Run]:
        """Send a job to the cluster. If the cluster fails, the future raises an `InputError`."""
        result: Future[Run] = Future()

        def settle(remote: Any) -> None:
            self._pending.discard(result)
            with suppress(InvalidStateError):  # The job was cancelled or given up meanwhile.
                try:
                    result.set_result(msgspec.msgpack.decode(remote.result(), type=Run))
                except distributed.KilledWorker:
                    result.set_result(faulty_run(job, "every worker that tried it died"))
                except BaseException as error:
                    result.set_exception(error if isinstance(error, InputError) else self._failure(repr(error)))

        self._pending.add(result)
        try:
            self._executor.submit(_run_on_worker, self._setup, msgspec.msgpack.encode(job)).add_done_callback(settle)
        except Exception as error:
            raise self._failure(repr(error)) from None
        return result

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
        self._client.close()
