"""The same jobs on a Dask cluster. Workers have threads and so never fork: each owns fork servers, as we do."""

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
from autograder.engine.job import Files, Job, Policy, Run
from autograder.engine.pool import LocalPool
from autograder.engine.runner import faulty_run
from autograder.errors import InputError

CONNECT_SECONDS, EMPTY_SECONDS = 10, 60
SAME_EVERYWHERE = "Install the same versions, and the same data folders, on every worker as here."


@cache
def _our_version() -> str:
    """With a digest of the code that workers run, since two checkouts may share a version number."""
    package = Path(__file__).parent.parent
    sources = sorted(path for folder in ("engine", "checks", "code") for path in (package / folder).rglob("*.py"))
    return f"{__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:8]}"


def _versions(libraries: list[str]) -> dict[str, str]:
    versions = {}
    for library in libraries:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions | {"ml-autograder": _our_version(), "Python": f"{sys.version_info.major}.{sys.version_info.minor}"}


class Setup:
    """What a run's jobs share. Dask sends it to each worker once, and drops it when the grader has gone."""

    def __init__(self, versions: dict[str, str], policy: bytes, given: Files) -> None:
        self.versions, self.policy, self.given = versions, policy, given


_pools: weakref.WeakKeyDictionary[Setup, LocalPool] = weakref.WeakKeyDictionary()
_pools_lock = Lock()


def _worker_pool(setup: Setup) -> LocalPool:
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
    pool = LocalPool(policy, setup.given, worker.state.nthreads, ())
    weakref.finalize(setup, pool.close)
    return pool


def _run_on_worker(setup: Setup, job: bytes) -> bytes:
    with _pools_lock:
        if setup not in _pools:
            _pools[setup] = _worker_pool(setup)
        pool = _pools[setup]
    return msgspec.msgpack.encode(pool.submit(msgspec.msgpack.decode(job, type=Job)).result())


class ClusterPool:
    """Dask runs a lost worker's jobs again elsewhere, and results come back here to the one writer."""

    def __init__(self, address: str, policy: Policy, given: Files, modules: tuple[str, ...]) -> None:
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            fix = "Start `dask scheduler` and its workers, and pass its address, such as tcp://127.0.0.1:8786."
            raise InputError(address, f"No Dask scheduler answers there ({str(error).splitlines()[0]}).", fix) from None
        owners = metadata.packages_distributions()
        packages = {name.partition(".")[0] for name in (*modules, "IPython")}
        versions = _versions(sorted({library for package in packages for library in owners.get(package, ())}))
        self._setup = self._client.submit(Setup, versions, msgspec.msgpack.encode(policy), given, pure=False)
        self._executor = self._client.get_executor(pure=False)
        self.size = max(1, sum(self._client.nthreads().values()))
        self._pending: set[Future[Run]] = set()
        self._closed = Event()
        Thread(target=self._mind_workers, daemon=True).start()

    def submit(self, job: Job) -> Future[Run]:
        result: Future[Run] = Future()

        def settle(remote: Any) -> None:
            self._pending.discard(result)
            with suppress(InvalidStateError):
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

    def _mind_workers(self) -> None:
        """Use workers that join, and give up on a cluster that has none left."""
        staffed = time.monotonic()
        while not self._closed.wait(1):
            with suppress(Exception):
                if threads := sum(self._client.nthreads().values()):
                    self.size, staffed = threads, time.monotonic()
            if time.monotonic() > staffed + EMPTY_SECONDS:
                for result in list(self._pending):
                    with suppress(InvalidStateError):
                        result.set_exception(self._failure(f"it has had no workers for {EMPTY_SECONDS} s."))

    def close(self) -> None:
        self._closed.set()
        self._client.close()
