import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from classroom import Classroom
from support import run, save

from autograder.disk.replacing import replacing_file, write_whole
from autograder.disk.temporary import temporary_folder

# The real command, killed just before it moves its first file into place, or just before it clears up after that.
KILLED = """
import os, signal, sys
from autograder.cli import main

def die(event, arguments):
    if event == {event!r} and {place!r} in os.path.abspath(str(arguments[0])):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
main()
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    room.submit("ada")
    room.grade()
    return room


def hidden_under(root):
    return {path for path in root.rglob(".*") if path.name != ".autograder"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "event"),
    [
        ("feedback hw", "os.rename"),
        ("export hw --output grades.csv", "os.rename"),
        ("report hw", "os.rename"),
        ("bundle hw", "os.rename"),
        ("build hw", "os.rename"),
        ("build hw", "shutil.rmtree"),
    ],
)
def test_the_next_run_tidies_up_after_a_kill(room, command, event):
    save(room.root / "release/hw/stale.txt", "")
    before = hidden_under(room.root)
    script = KILLED.format(event=event, place=str(room.root))
    killed = subprocess.run([sys.executable, "-c", script, *command.split()], cwd=room.root, capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert hidden_under(room.root) > before
    run(room.root, "autograder", *command.split())
    assert hidden_under(room.root) == before


def test_a_run_that_is_alive_is_not_disturbed(tmp_path):
    with replacing_file(tmp_path / "grades.csv") as slow:
        slow.write(b"slow")
        write_whole(tmp_path / "grades.csv", [b"quick"])
    assert (os.listdir(tmp_path), (tmp_path / "grades.csv").read_bytes()) == (["grades.csv"], b"slow")


def test_runs_that_start_together_never_lose_their_folders(tmp_path):
    def work(number):
        with temporary_folder(tmp_path) as folder:
            return save(folder / "mine", str(number)).read_text()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1000))) == [str(number) for number in range(1000)]
    assert os.listdir(tmp_path) == []
