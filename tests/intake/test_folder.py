import io
import os
import zipfile

import pytest
from support import save

from autograder.course.setting_types import Options
from autograder.intake.folder import read_submission


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "submitted/ada/hw/hw1.ipynb", "{}").parent


def read(folder, ignore=(), given=None, **limits):
    return read_submission(folder, "ada", ignore=ignore, options=Options(**limits), given=given)


def test_files_are_read_by_relative_path_less_the_ignored(folder):
    for path in ("a/b.py", "a/b.pyc", ".ipynb_checkpoints/x.ipynb", "a/feedback/x.html", "big/x.bin"):
        save(folder / path, "1")
    found = read(folder, ignore=(".ipynb_checkpoints", "*.pyc", "feedback", "big/*.bin"))
    assert (found.files, found.notes) == ({"a/b.py": b"1", "hw1.ipynb": b"{}"}, ())


def test_links_and_special_files_are_named_but_not_read(folder, tmp_path):
    secret = save(tmp_path / "source/key.txt", "secret")
    (folder / "file").symlink_to(secret)
    (folder / "folder").symlink_to(secret.parent)
    os.mkfifo(folder / "pipe")
    found = read(folder)
    assert (list(found.files), found.skipped) == (["hw1.ipynb"], ("file", "folder", "pipe"))
    assert "it is a link" in found.notes[0] and "not an ordinary file" in found.notes[2]


@pytest.mark.parametrize("make", [lambda path, secret: path.symlink_to(secret), lambda path, secret: os.mkfifo(path)])
def test_a_file_swapped_after_it_was_listed_is_not_followed(folder, tmp_path, monkeypatch, make):
    secret, real_open = save(tmp_path / "key.txt", "secret"), os.open

    def swap_then_open(name, *arguments, **options):
        if name == "hw1.ipynb":
            (folder / name).unlink()
            make(folder / name, secret)
        return real_open(name, *arguments, **options)

    monkeypatch.setattr(os, "open", swap_then_open)
    found = read(folder)
    assert (found.files, found.skipped) == ({}, ("hw1.ipynb",))


@pytest.mark.parametrize(
    ("path", "link"),
    [("submitted/ada/hw", "submitted/ada/hw"), ("submitted/ada/hw", "submitted/ada"), ("ada/submitted/hw", "ada")],
)
def test_a_folder_of_the_students_that_is_a_link_is_refused(tmp_path, path, link):
    save(tmp_path / path / "hw1.ipynb", "{}")
    (tmp_path / link).rename(tmp_path / "elsewhere")
    (tmp_path / link).symlink_to(tmp_path / "elsewhere")
    found = read(tmp_path / path)
    assert found.files == {} and "is a link" in found.refusal


def test_the_instructors_own_link_above_the_students_is_followed(folder, tmp_path):
    (tmp_path / "linked").symlink_to(tmp_path / "submitted")
    assert list(read(tmp_path / "linked/ada/hw").files) == ["hw1.ipynb"]


def test_a_folder_that_is_gone_is_refused(tmp_path):
    assert "cannot be read" in read(tmp_path / "ada/hw").refusal


def test_a_name_that_is_not_utf_8_is_read(folder):
    (folder / os.fsdecode(b"caf\xe9.py")).write_text("1")
    assert read(folder).files["caf?.py"] == b"1"


def test_each_limit_refuses_and_names_its_setting(folder):
    with (folder / "huge.ipynb").open("wb") as sparse:
        sparse.truncate(2**40)
    assert "max_notebook_mb" in read(folder).notes[0]
    assert "max_files" in read(folder, max_files=1).refusal
    (folder / "huge.ipynb").rename(folder / "huge.bin")
    assert "max_submission_mb" in read(folder).refusal
    (folder / "huge.bin").unlink()
    save(folder / ("a/" * 21) / "b", "")
    assert "20 folders deep" in read(folder).refusal


@pytest.mark.parametrize("places", [[""], ["moved/deeper/"], ["", "backup/"]])
def test_the_instructors_files_do_not_count_wherever_they_lie(folder, places):
    given = {"big.csv": b"1" * 2**21} | {f"images/{number}/a.png": b"1" for number in range(20)}
    for place in places:
        for path, content in given.items():
            save(folder / place / path, content.decode())
    found = read(folder, given=given, max_submission_mb=1, max_files=3)
    assert (found.refusal, len(found.files)) == ("", 1 + len(given) * len(places))
    save(folder / "own.bin", "1" * 2**22)
    assert "max_submission_mb" in read(folder, given=given, max_submission_mb=1).refusal


def test_nor_does_what_the_instructors_zip_unpacks_to(folder):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(20):
            archive.writestr(f"data/{number}.csv", "1" * 2**17)
        archive.extractall(folder)
    found = read(folder, given={"data.zip": packed.getvalue()}, max_submission_mb=1, max_files=3)
    assert (found.refusal, len(found.files)) == ("", 21)
