"""A workspace undoes every change to the given files, and does not read those that nothing has touched."""

import mmap
import os
import tempfile
from pathlib import Path

import pytest
from classroom import until

from autograder.disk import MB
from autograder.engine import folders
from autograder.engine.folders import Workspace

FILES = {"a/data": b"1234", "b/data": b"5678"}


@pytest.fixture(params=["the usual disk", "/dev/shm"])
def workspace(request):
    with tempfile.TemporaryDirectory(dir=request.param if os.path.isdir(request.param) else None) as folder:
        yield Workspace(f"{folder}/kernel")


def restore_after_a_tick(workspace):
    workspace.restore(FILES)
    marker = Path(workspace.root).with_name("marker")
    marker.touch()
    first = marker.stat().st_ctime_ns
    until(lambda: marker.touch() or marker.stat().st_ctime_ns > first)
    workspace.restore(FILES)


def overwrite(work):
    before = (work / "a/data").stat()
    (work / "a/data").write_bytes(b"2234")
    os.utime(work / "a/data", ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_map(work):
    with open(work / "a/data", "r+b") as file, mmap.mmap(file.fileno(), 4) as mapped:
        mapped[0] += 1


def swap_folders(work):
    for old, new in ("ac", "ba", "cb"):
        (work / old).rename(work / new)


@pytest.mark.parametrize("change", [overwrite, write_through_a_map, swap_folders])
@pytest.mark.parametrize("at_once", [True, False])
def test_a_change_that_keeps_the_size_is_seen_and_undone(workspace, change, at_once):
    work = Path(workspace.root, "work")
    workspace.restore(FILES) if at_once else restore_after_a_tick(workspace)
    for _ in range(20):
        change(work)
        assert workspace.written(FILES)["a/data"] == (work / "a/data").read_bytes() != FILES["a/data"]
        workspace.restore(FILES)
        assert {name: (work / name).read_bytes() for name in FILES} == FILES


def test_an_untouched_file_gives_way_to_the_next_students_own(workspace):
    restore_after_a_tick(workspace)
    workspace.restore(FILES | {"a/data": b"mine"})
    assert Path(workspace.root, "work/a/data").read_bytes() == b"mine"


def test_untouched_files_are_not_read_again(tmp_path, monkeypatch):
    workspace = Workspace(str(tmp_path / "kernel"))
    if not workspace._stamps_every_write:
        pytest.skip("This disk does not note every write.")
    restore_after_a_tick(workspace)
    monkeypatch.setattr(folders, "_open", lambda name, _: pytest.fail(f"{name} was read"))
    workspace.restore(FILES)
    assert workspace.written(FILES) == {"a/": b"", "b/": b""}


def test_given_files_do_not_count_against_the_limit_on_entries(workspace, monkeypatch):
    monkeypatch.setattr(folders, "MOST_ENTRIES", 10)
    monkeypatch.setattr(folders, "_MOST_REUSE_SECONDS", 0)
    files = {f"images/{number}": b"." for number in range(300)}
    workspace.restore(files)
    Path(workspace.root, "work/images/new").write_bytes(b"new")
    assert workspace.written(files) == {"images/": b"", "images/new": b"new"}
    assert (workspace.exceeds(MB // 2), len(workspace.listing())) == (False, 301)
    for number in range(10):
        Path(workspace.root, f"work/{number}").touch()
    assert workspace.exceeds(MB // 2)
