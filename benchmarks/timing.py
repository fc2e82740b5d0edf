"""Runs whole commands, and measures their time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread

import psutil

BIN = Path(sys.executable).parent
COMPILE = """import autograder, compileall, sysconfig
for folder in (sysconfig.get_path("purelib"), autograder.__path__[0]):
    compileall.compile_dir(folder, quiet=2, workers=0)"""


def compile_everything(programs: Path = BIN) -> None:
    """Compile an installation's packages. Without bytecode the peers run several times slower, which flatters us."""
    timed(programs, "python", "-c", COMPILE, programs=programs)


def together(folder: Path, commands: Sequence[Sequence[object]], *, programs: Path = BIN) -> float:
    """Start these commands at once, and return the seconds until all have ended. Exits if one fails.

    They are looked for in the folder `programs` first.
    """
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        processes = [
            subprocess.Popen([*map(str, command)], cwd=folder, env=environment, stdout=log, stderr=log)
            for command in commands
        ]
        failed = [process.args for process in processes if process.wait() != 0]
        seconds = time.perf_counter() - started
        if failed:
            log.seek(0)
            sys.exit(f"{log.read()[-3000:]}\n{failed} failed in {folder}")
    return seconds


def timed(folder: Path, *command: object, programs: Path = BIN) -> float:
    """Run one command in a folder, and return its seconds."""
    return together(folder, [command], programs=programs)


def timed_with_memory(folder: Path, *command: object) -> tuple[float, float]:
    """Run one command, and return its seconds and its peak memory in MB.

    The memory is that of all its processes together, with shared pages counted once.
    """
    peak = 0
    done = Event()

    def bytes_used(process: psutil.Process) -> int:
        try:
            return process.memory_full_info().pss
        except psutil.Error:
            return 0

    def sample() -> None:
        nonlocal peak
        while not done.wait(0.1):
            peak = max(peak, sum(map(bytes_used, psutil.Process().children(recursive=True))))

    sampler = Thread(target=sample)
    sampler.start()
    try:
        seconds = timed(folder, *command)
    finally:
        done.set()
        sampler.join()
    return seconds, peak / 2**20
