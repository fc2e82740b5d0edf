import pytest

from autograder.disk.folders import read_folder, write_folder
from autograder.disk.replacing import Renames

BEFORE = {"file": b"old", "new_file": b"new", "folder/a": b"old", "new_folder/a": b"new"}


def replace_both(renames, root):
    for name in ("file", "folder"):
        renames.replace(root / name, new=root / f"new_{name}", keep_old_at=root / f"old_{name}")


def test_renames_stand_if_the_block_ends_well(tmp_path):
    write_folder(tmp_path, BEFORE)
    with Renames() as renames:
        replace_both(renames, tmp_path)
    assert read_folder(tmp_path) == {"file": b"new", "old_file": b"old", "folder/a": b"new", "old_folder/a": b"old"}


def test_renames_are_undone_if_the_block_raises(tmp_path):
    write_folder(tmp_path, BEFORE)
    with pytest.raises(KeyboardInterrupt), Renames() as renames:
        replace_both(renames, tmp_path)
        raise KeyboardInterrupt
    assert (tmp_path / "file").read_bytes() == (tmp_path / "folder/a").read_bytes() == b"old"


def test_one_rename_that_cannot_be_undone_does_not_stop_the_others(tmp_path):
    write_folder(tmp_path, {"a": b"", "b": b""})
    renames = Renames()
    renames.move(tmp_path / "a", tmp_path / "moved_a")
    renames.move(tmp_path / "b", tmp_path / "moved_b")
    (tmp_path / "moved_b").unlink()
    with pytest.raises(FileNotFoundError):
        renames.undo()
    assert read_folder(tmp_path) == {"a": b""}
