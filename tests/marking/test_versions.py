"""The other versions of a notebook, and the other files, that a grader is offered."""

import json

import nbformat
import pytest
from classroom import Classroom
from intake.lesson import ASSIGNMENT, RIGHT, blank, right, submission
from intake.test_prepare import RIGHT_SECOND, TWO, WITH_DATA, zipped
from intake.test_salvage import conflicted, saved
from msgspec.structs import replace
from support import cell_named, markdown, notebook

from autograder.commands.grade import grade_class
from autograder.course.layout import Layout
from autograder.course.setting_types import Options
from autograder.disk.folders import write_folder
from autograder.gradebook.autograded.marked_copies import MarkedCopy, keep_copies
from autograder.gradebook.autograded.notebook import read_graded_cells
from autograder.marking.versions import handed_in_files, handed_in_versions, marked_version


@pytest.fixture
def layout(tmp_path):
    steps = {step: step for step in ("submitted", "autograded")}
    return Layout(root=tmp_path, structure="{nbgrader_step}/{student_id}/{assignment_id}", steps=steps, ignore=())


def put(layout, files, step="submitted"):
    write_folder(layout.folder(step, "hw", "ada"), submission(files).files)


def versions(layout, assignment=ASSIGNMENT):
    found = handed_in_versions(layout, Options(), assignment, "ada", "hw1", layout.folder("submitted", "hw", "ada"))
    for version in found:
        nbformat.validate({"cells": version.cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    return {version.label: version.cells for version in found}


def text(cells, grade_id):
    return cell_named({"cells": cells}, grade_id)["source"]


def test_each_distinct_version_is_listed_once(layout):
    bare = right(why="Bare.")
    for cell in bare["cells"]:
        cell["metadata"] = None
    archive = zipped({"a.ipynb": right(why="Zipped."), "b.ipynb": right()})
    put(layout, {"hw1.ipynb": right(), "a.ipynb": right(), "bare.ipynb": bare, "z.zip": archive, "new.ipynb": blank()})
    put(layout, {"hw2.ipynb": RIGHT_SECOND, "second.ipynb": json.dumps(RIGHT_SECOND).encode()[:-9]})
    assert {label: text(cells, "why") for label, cells in versions(layout, TWO).items()} == {
        "hw1.ipynb": RIGHT["why"],
        "new.ipynb has no answers": "YOUR ANSWER HERE",
        "bare.ipynb": "Bare.",
        "z.zip/a.ipynb": "Zipped.",
    }


def test_damaged_and_unrecognised_files_say_what_is_wrong(layout):
    essay = notebook(markdown("All of my reasons."))
    put(layout, {"a.ipynb": saved(when="Cut.")[:-9], "b.ipynb": conflicted(), "c.ipynb": essay, "d.ipynb": b"%PDF"})
    (cut, first, second, other, pdf) = versions(layout).items()
    assert cut[0].startswith("a.ipynb is cut short") and text(cut[1], "when") == "Cut."
    assert [text(first[1], "when"), text(second[1], "when")] == [RIGHT["when"], "With outliers."]
    assert "c.ipynb holds none" in other[0] and "All of my reasons." in [cell["source"] for cell in other[1]]
    assert pdf == ("d.ipynb is a PDF, not a notebook", [])


def test_a_link_is_named_and_not_followed(layout, tmp_path):
    assert versions(layout) == {}
    put(layout, {})
    (tmp_path / "other").write_text(json.dumps(right()))
    (tmp_path / "submitted/ada/hw/hw1.ipynb").symlink_to(tmp_path / "other")
    assert versions(layout) == {"hw1.ipynb was left out: it is a link, and links are never followed": []}
    assert handed_in_files(layout, Options(), ASSIGNMENT, "ada", layout.folder("submitted", "hw", "ada")) == {}


def test_only_the_students_own_other_files_are_offered(layout):
    own = {"report.pdf": b"%PDF", "own.py": b"mine", "cut.ipynb": b"{"}
    rest = {"hw1.ipynb": right(), "b.csv": b"given", "submission_secret.txt": b"s", ".DS_Store": b"x"}
    put(layout, own | rest)
    assert handed_in_files(layout, Options(), WITH_DATA, "ada", layout.folder("submitted", "hw", "ada")) == own


def test_a_marked_version_comes_with_its_modules(layout):
    put(layout, {"hw1.ipynb": right(), "lib/m.py": b"x = 1"}, "autograded")
    keep_copies(layout, replace(ASSIGNMENT, modules={"lib/m.py": ""}), "ada", [MarkedCopy("hw1", "ab12")], 0o644)
    assert marked_version(layout, "hw", "ada", "hw1", "ab12").modules == {"lib/m.py": "x = 1"}
    assert [marked_version(layout, "hw", "ada", "hw1", basis) for basis in ("", "cd34", "ab12/.")] == [None] * 3


@pytest.mark.slow
def test_the_marked_version_outlasts_later_ones_until_no_mark_needs_it(tmp_path):
    room = Classroom(tmp_path)

    def hand_in(why):
        """Returns the answer in each copy that is kept."""
        room.submit("ada", why=why)
        grade_class(room.course, "hw")
        bases = [path.name for path in tmp_path.glob(".autograder/marked/hw/ada/hw/*")]
        return [text(marked_version(room.course.layout, "hw", "ada", "hw", basis).cells, "why") for basis in bases]

    def mark(points):
        room.query(f"update grade set manual_score = {points}, needs_manual_grade = 0 where auto_score is null")

    assert hand_in("Draft.") == hand_in("First.") == [] and not (tmp_path / ".autograder/marked").exists()
    mark(2)
    assert hand_in("Second.") == hand_in("Third.") == ["First."]
    mark(3)
    assert hand_in("Fourth.") == ["Third."]
    assert hand_in("Third.") == [] and not (tmp_path / ".autograder/marked/hw/ada").exists()


@pytest.mark.slow
def test_the_graded_notebook_of_a_cut_file_holds_its_answers_and_no_score(tmp_path):
    room = Classroom(tmp_path)
    path = room.submit("ada", why="It survives.")
    path.write_bytes(path.read_bytes()[:-5])
    grade_class(room.course, "hw")
    assert text(read_graded_cells(room.course.layout, "hw", "ada", "hw"), "why") == "It survives."
    assert "cells that survive" in (tmp_path / "autograded/ada/hw/hw.ipynb").read_text()
    assert room.totals() == {"ada": None}
