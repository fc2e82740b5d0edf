"""What intake's decisions come to, through the real commands."""

import json
import shutil
import zipfile

import pytest
from classroom import Classroom
from support import cell_named, code, markdown, notebook, run, save

pytestmark = pytest.mark.slow


def grades(room):
    room.grade()
    exported = json.loads(run(room.root, "autograder", "export", "hw", "--format", "json").stdout)
    return {one["student"]: (one["status"], one["score"]) for one in exported["submissions"]}


def test_work_that_is_plainly_absent_gets_zero_without_review(tmp_path):
    room = Classroom(tmp_path)
    room.submit("cleared", why=" \n")
    book = json.loads((path := room.submit("beside", why="")).read_text())
    book["cells"].insert(book["cells"].index(cell_named(book, "why")) + 1, markdown("It is so.") | {"id": "own"})
    save(path, book)
    shutil.copytree(tmp_path / "release/hw", tmp_path / "submitted/idle/hw")
    save(tmp_path / "submitted/idle/hw/Untitled.ipynb", notebook(code("1+1")))
    assert grades(room) == {"beside": ("review", 3), "cleared": ("graded", 3), "idle": ("graded", 0)}


@pytest.mark.parametrize("route", ["folder", "import", "import of a zip"])
def test_a_student_who_hands_back_a_file_larger_than_the_limit_is_graded(tmp_path, route):
    data = "1,2\n" * 2**19
    save(tmp_path / "source/hw/data.csv", data)
    room = Classroom(tmp_path, config="c.Autograder.max_submission_mb = 1")
    folder = room.submit("ada").parent
    save(folder / "data.csv", data)
    if route == "import of a zip":
        packed = shutil.make_archive(tmp_path / "work", "zip", folder)
        shutil.rmtree(folder)
        folder.mkdir()
        shutil.move(packed, folder)
    if route != "folder":
        with zipfile.ZipFile(tmp_path / "download.zip", "w") as download:
            for path in folder.iterdir():
                download.write(path, f"Ada Lovelace_12_assignsubmission_file_/{path.name}")
        shutil.rmtree(tmp_path / "submitted")
        run(tmp_path, "autograder", "import", "hw", "download.zip")
    assert list(grades(room).values()) == [("graded", 3)]
