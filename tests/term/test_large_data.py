"""No command holds an assignment's data in memory, and every student gets it as the instructor wrote it."""

import filecmp
import hashlib
import os
import shutil
import tracemalloc
import zipfile
from contextlib import contextmanager

import pytest
from classroom import RIGHT, Classroom

from autograder.commands.build import build
from autograder.commands.bundle import bundle
from autograder.commands.check import check
from autograder.commands.grade import grade_class
from autograder.disk import MB
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.grading.grader import Grader

pytestmark = pytest.mark.slow

DATA_MB = 60  # More than is kept of the files that a notebook changes.


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < DATA_MB * MB / 2
    finally:
        tracemalloc.stop()


def fill(folder, files):
    """Write DATA_MB in this many files."""
    folder.mkdir()
    for number in range(files):
        (folder / f"{number}.bin").write_bytes(os.urandom(DATA_MB * MB // files))


def right_if_intact(path):
    """An answer that is right only if it finds this file in data/, and that then spoils the file."""
    return (
        f"import hashlib\nfile = open('data/{path.name}', 'r+b')\n"
        f"assert hashlib.sha256(file.read()).hexdigest() == {hashlib.sha256(path.read_bytes()).hexdigest()!r}\n"
        f"file.seek(9); file.write(b'spoilt'); file.close()\n{RIGHT['double']}"
    )


@pytest.mark.parametrize("files", [1, 400])
def test_data_is_built_and_graded_from_the_disk(tmp_path, files):
    room = Classroom(tmp_path)
    data, last = room.source.with_name("data"), f"data/{min(files - 1, 99)}.bin"
    fill(data, files)
    fill(room.source.with_name("private"), files)
    with little_memory():
        build(room.course, ["hw"])
    for student in ("plain", "hands_back", "zips"):
        room.submit(student, double=right_if_intact(data.parent / last))
    for student in ("hands_back", "zips"):
        shutil.copytree(data, tmp_path / f"submitted/{student}/hw/data")
    zipped = tmp_path / "submitted/zips/hw"
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        for path in zipped.rglob("*"):
            archive.write(path, path.relative_to(zipped))
    shutil.rmtree(zipped)
    zipped.mkdir()
    shutil.move(tmp_path / "work.zip", zipped)
    with little_memory():
        grade_class(room.course, "hw", jobs=1)
    assert room.totals() == {"plain": 3, "hands_back": 3, "zips": 3}
    for folder in ("release/hw", "solutions/hw", "autograded/plain/hw", "autograded/zips/hw"):
        assert filecmp.cmp(data.parent / last, tmp_path / folder / last, shallow=False)
        assert not (tmp_path / folder / last).samefile(data.parent / last)


def test_data_is_bundled_and_checked_from_the_disk(tmp_path):
    room = Classroom(tmp_path)
    data = room.source.with_name("data")
    bundle(room.course, "hw")  # Importing Otter takes memory too.
    fill(data, 1)
    with little_memory():
        (path,) = bundle(room.course, "hw").zips
    with zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("data/0.bin"))
        assert archive.read(name) == (data / "0.bin").read_bytes()
    work = room.submit("ada", double=f"assert len(open('data/0.bin', 'rb').read()) > 0\n{RIGHT['double']}")
    shutil.copytree(data, work.with_name("data"))
    for number in range(2001):  # More than a submission may hold.
        (work.with_name("data") / f"{number}.txt").touch()
    with little_memory():
        (checked,) = check([work], cell_seconds=60)
    assert [result.state for result in checked.graded.results][:2] == ["passed", "passed"]


def test_a_source_file_that_changes_stops_the_run(tmp_path):
    room = Classroom(tmp_path)
    fill(room.source.with_name("data"), 1)
    assignment = load_assignment(room.course.gradebook, room.course.sources, "hw")
    with open(room.source.with_name("data") / "0.bin", "r+b") as file:
        file.write(b"edited")
    with Grader(assignment, room.course.running, jobs=1) as grader, pytest.raises(InputError, match=r"0\.bin"):
        _ = grader.reference
