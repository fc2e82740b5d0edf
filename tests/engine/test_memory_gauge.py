"""The gauge catches forks that outgrow their limit together, and leaves alone those that only share."""

import sys
from subprocess import PIPE, Popen

import pytest

from autograder.disk import MB
from autograder.engine import memory_gauge, usage
from autograder.engine.memory_gauge import MemoryGauge

LIMIT = 100 * MB
# It holds 60 MB, as a server holds libraries. For each line that it reads, a new fork runs that line and then waits.
SERVER = """
import os, sys
shared = bytearray(b"x") * (60 * 2**20)
alive, held = os.pipe()
for line in sys.stdin:
    if os.fork() == 0:
        os.close(held)
        exec(line)
        os.write(1, b"%d\\n" % os.getpid())
        os.read(alive, 1)
        os._exit(0)
"""
ALLOCATE, OVERWRITE = "own = b'y' * (40 * 2**20)", "shared[::4096] = bytes(len(shared) // 4096)"


class Server:
    def __init__(self, process):
        self.process, self.gauge = process, MemoryGauge(process.pid)

    def fork(self, line="pass"):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(memory_gauge, "RECOUNT_SECONDS", 3600)
    with Popen([sys.executable, "-c", SERVER], stdin=PIPE, stdout=PIPE, text=True) as process:
        yield Server(process)


@pytest.fixture
def counted(monkeypatch):
    pids, count = [], usage.proportional_bytes
    monkeypatch.setattr(usage, "proportional_bytes", lambda pid: pids.append(pid) or count(pid))
    return pids


def test_forks_that_only_share_are_not_counted_page_by_page(server, counted):
    forks = [server.fork() for _ in range(8)]
    assert sum(map(usage.resident_bytes, forks)) > 4 * LIMIT
    assert not server.gauge.exceeds(LIMIT, forks)
    assert not counted


def test_new_memory_is_caught_at_once(server):
    forks = [server.fork(ALLOCATE)]
    assert not server.gauge.exceeds(LIMIT, forks)
    forks += [server.fork(ALLOCATE) for _ in range(3)]
    assert server.gauge.exceeds(LIMIT, forks)


def test_overwritten_pages_are_caught_by_the_next_count(server, monkeypatch):
    forks = [server.fork(OVERWRITE) for _ in range(4)]
    monkeypatch.setattr(memory_gauge, "RECOUNT_SECONDS", 0)
    assert server.gauge.exceeds(LIMIT, forks)


def test_data_that_forks_share_is_counted_once_and_is_no_overrun(server, counted):
    forks = [server.fork(f"{ALLOCATE}; os.fork(); os.fork()")]
    forks += [int(server.process.stdout.readline()) for _ in range(3)]
    assert not any(server.gauge.exceeds(LIMIT, forks) for _ in range(5))
    assert counted == forks
