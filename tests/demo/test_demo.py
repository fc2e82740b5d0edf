import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from support import run, save

from autograder.course.settings import load_course
from autograder.demo import tour
from autograder.demo.simulate import ACCIDENTS, simulate_class
from autograder.disk.folders import read_folder

pytestmark = pytest.mark.slow


def exported(folder):
    return json.loads(run(folder, "autograder", "export", "week01", "--format", "json").stdout)["submissions"]


def test_the_demo_grades_a_believable_class_that_its_seed_decides(tmp_path):
    said, demo = run(tmp_path, "autograder", "demo").stdout, tmp_path / "demo"
    to_open = re.findall(r"(?m)^  (demo/\S+\.html)$", said)
    assert len(to_open) == 2
    assert all((tmp_path / page).stat().st_size > 1000 for page in to_open)

    rows = {row["student"]: row for row in exported(demo)}
    assert list(rows) == [f"sim-{number:02}" for number in range(1, 31)]
    cells = [cell for row in rows.values() for cell in row["cells"]]
    states = Counter(cell["state"] for cell in cells)
    assert states["passed"] > 2 * states["failed"] > 60
    assert states["timed_out"] == 0
    assert len({name for cell in cells for name in cell["mistakes"]}) >= 8
    assert {cell["review_reason"] for cell in cells} == {None, "written", "submission"}
    unlucky = {fate: rows[re.search(rf"(sim-\d+) {fate}", said)[1]] for fate in ACCIDENTS}
    assert unlucky["handed in nothing"]["status"] == "missing"
    assert "(1).ipynb" in " ".join(unlucky["renamed a notebook"]["notes"])
    assert "submission" in {cell["review_reason"] for cell in unlucky["uploaded half a file"]["cells"]}
    for fate in ("renamed a notebook", "crashed the kernel in a scratch cell", "lost all cell metadata"):
        assert not [cell for cell in unlucky[fate]["cells"] if cell["state"] == "crashed"]
        assert "submission" not in {cell["review_reason"] for cell in unlucky[fate]["cells"]}

    course, before = load_course(demo), read_folder(demo / "submitted")
    assert set(simulate_class(course, "week01", 30, seed=1, accidents=False).values()) == {""}
    assert len(course.layout.students("submitted", "week01")) == 30
    assert read_folder(demo / "submitted") != before
    simulate_class(course, "week01", 30)
    assert read_folder(demo / "submitted") == before


def test_the_demo_runs_again_on_its_own_folder_and_keeps_what_a_person_did_there(tmp_path, monkeypatch):
    monkeypatch.setattr(tour, "STUDENTS", 1)
    list(tour.run_demo(tmp_path))
    config = (tmp_path / "nbgrader_config.py").read_text() + "\n# Mine.\n"
    mine = {save(tmp_path / "notes.txt", "Mine."): "Mine.", save(tmp_path / "nbgrader_config.py", config): config}
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as db, db:
        db.execute("update grade set manual_score = 0.5, needs_manual_grade = 0 where auto_score is null")
    marked = exported(tmp_path)
    assert marked[0]["status"] == "graded"
    assert "Kept your edits to nbgrader_config.py" in "".join(tour.run_demo(tmp_path))
    assert {path: path.read_text() for path in mine} == mine
    assert exported(tmp_path) == marked


@pytest.mark.parametrize("command", ["demo", "init"])
@pytest.mark.parametrize("taken", ["there", "there/source/mine/one.ipynb", "there/nbgrader_config.py"])
def test_what_is_already_there_is_refused_and_left_alone(tmp_path, command, taken):
    save(tmp_path / taken, "Mine.")
    assert run(tmp_path, "autograder", command, "there", status=1).stderr.startswith("error: there\n")
    assert read_folder(tmp_path) == {taken: b"Mine."}


def test_init_starts_a_course_in_a_fresh_repository_and_keeps_grades_out_of_it(tmp_path):
    save(tmp_path / "README.md", "Mine.")
    save(tmp_path / ".gitignore", "*.log")
    assert "autograder build" in run(tmp_path, "autograder", "init", ".").stdout
    assert load_course(tmp_path).layout.assignments() == ["week01", "week01_digits", "week01_evidence"]
    assert (tmp_path / "README.md").read_text() == "Mine."
    ignored = (tmp_path / ".gitignore").read_text().split("\n")
    assert {"*.log", "/gradebook.db*", "/submitted/", "/autograded/", "/feedback/", "/reports/"} <= set(ignored)
