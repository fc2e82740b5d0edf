"""A mark or a comment belongs to one answer as it stood, and a grade to the tests as they stood."""

import json
import os
import shutil

import pytest
from classroom import Classroom, two_questions
from msgspec.structs import replace
from nbgrader.api import Gradebook
from support import cell_named, code, markdown, notebook, run, save, task, written

from autograder.commands.feedback import write_feedback
from autograder.commands.grade import grade_class
from autograder.course.model import Cell, Role
from autograder.course.notebook import cells_of, make_template
from autograder.course.setting_types import Markers
from autograder.errors import InputError
from autograder.gradebook.reader import read_results
from autograder.grading.bases import bases_of

WRONG = "def square(x):\n    return x + x"


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def hand_in(room, **answers):
    room.submit("ada", **{"why": "Because."} | answers)
    grade_class(room.course, "hw")
    return result(room)


def result(room):
    return read_results(room.course.gradebook, "hw")[0]


def scores(student):
    return [cell.score for cell in student.cells]


def enter(room, grade_id, **values):
    with Gradebook(room.course.gradebook.url) as book:
        find = book.find_comment if "manual_comment" in values else book.find_grade
        row = find(grade_id, "hw", "hw", "ada")
        for name, value in (values if "manual_comment" in values else values | {"needs_manual_grade": False}).items():
            setattr(row, name, value)
        book.db.commit()


def page(room):
    return write_feedback(room.course, "hw")[0].read_text()


@pytest.mark.slow
def test_new_work_reopens_only_the_marks_on_what_changed(room):
    hand_in(room, square=WRONG)
    enter(room, "why", manual_score=2.5)
    enter(room, "test_square", manual_score=1, extra_credit=0.25)
    shutil.rmtree(room.root / "autograded")
    ada = hand_in(room, square=WRONG, double="double = lambda x: x + x")
    assert (ada.status, scores(ada), ada.score) == ("graded", [1, 1, 2.5], 4.75)

    ada = hand_in(room)
    assert (ada.status, scores(ada), ada.score) == ("review", [1, None, 2.5], 3.5)
    assert "<dd>3.5 <small>/ 7" in page(room) and "Extra credit" not in page(room)

    ada = hand_in(room, square=WRONG)  # The answer that was marked is back.
    assert (ada.status, ada.score) == ("graded", 4.75)


@pytest.mark.slow
def test_a_mark_on_a_test_is_reopened_when_new_work_changes_its_verdict_from_afar(room):
    hand_in(room, square=WRONG)
    enter(room, "test_square", manual_score=1)
    ada = hand_in(room, square=WRONG, double="double = lambda x: 2 * x\nimport builtins")
    assert scores(ada)[1] == 1
    book = json.loads((path := room.root / "submitted/ada/hw/hw.ipynb").read_text())
    book["cells"].insert(4, code("exec('square = lambda x: x * x')"))
    save(path, book)
    grade_class(room.course, "hw")
    assert scores(result(room))[1] is None


@pytest.mark.slow
def test_a_reopened_mark_stays_reopened_on_the_shelf(room):
    hand_in(room)
    enter(room, "why", manual_score=2.5)
    hand_in(room, why="Otherwise.")
    original = room.source.read_text()
    for text in (original.replace('"grade_id": "why"', '"grade_id": "how"'), original):
        save(room.source, text)
        room.build()
    assert (result(room).cells[2].review_reason, result(room).score) == ("submission", 3)


@pytest.mark.slow
@pytest.mark.parametrize(("meanwhile", "score"), [("Because.", 2.5), ("Otherwise.", None)])
def test_a_mark_and_a_comment_from_the_shelf_stand_if_the_work_is_the_same(room, meanwhile, score):
    hand_in(room)
    enter(room, "why", manual_score=2.5)
    enter(room, "why", manual_comment="Fair.")
    original, path = room.source.read_text(), room.root / "submitted/ada/hw/hw.ipynb"
    for text in (original.replace('"grade_id": "why"', '"grade_id": "how"'), original):
        save(room.source, text)
        room.build()
        grade_class(room.course, "hw")
        save(path, path.read_text().replace("Because.", meanwhile))
        grade_class(room.course, "hw")
    assert (scores(result(room))[2], bool(result(room).comments)) == (score, score is not None)


@pytest.mark.slow
def test_a_comment_on_an_answer_that_was_then_corrected_is_shown_as_earlier(room):
    hand_in(room, square=WRONG)
    enter(room, "square", manual_comment="This adds.")
    enter(room, "double", manual_comment="Neat.")
    ada = hand_in(room)
    assert (ada.comments, ada.earlier_comments) == ({("hw", "double"): "Neat."}, {("hw", "square"): "This adds."})
    grade_class(room.course, "hw", force=True)
    assert page(room).count("on an earlier version of this answer") == 1
    assert page(room).index("Neat.") < page(room).index("on an earlier version") < page(room).index("This adds.")
    enter(room, "square", manual_comment="Right now.")
    assert "on an earlier version" not in page(room)


SOURCE = cells_of(
    notebook(
        *two_questions(sealed=False),
        markdown("Why?"),
        written("why", "So."),
        markdown("Now draw."),
        task("draw", "Draw it."),
        task("style", "Be tidy."),
    )
)
TEMPLATE = make_template("hw", source=SOURCE, registered=SOURCE, markers=Markers(), kernelspec={})


def bases(helper="", scratch="", more="", drawing="", square="square = helper", files=()):
    """Of a notebook with an added cell in each of these places."""
    texts = {"square": square, "why": "See ![it](my%20plot.png)."}
    cells = [
        Cell(kind=c.kind, source=texts.get(c.grade_id, c.source), role=c.role, grade_id=c.grade_id) for c in SOURCE
    ]
    for position, kind, source in (
        (9, "code", f"plot({drawing})"),
        (7, "markdown", more),
        (5, "code", scratch),
        (1, "code", f"import tools\ndef helper(x): return {helper}"),
    ):
        cells.insert(position, Cell(kind=kind, source=source, role=Role.PLAIN))
    return bases_of(TEMPLATE, cells, dict.fromkeys(("my plot.png", "tools.py", "notes.txt"), b"") | dict(files))


@pytest.mark.parametrize(
    ("change", "reopened"),
    [
        ({"square": "square = helper\n\n"}, ""),
        ({"square": "square = abs"}, "square test_square style"),
        ({"helper": "x"}, "square test_square style"),
        ({"scratch": "print(1)"}, "style"),
        ({"more": "And another thing."}, "why style"),
        ({"drawing": "1"}, "draw style"),
        ({"files": {"my plot.png": b"new"}}, "why draw style"),
        ({"files": {"tools.py": b"new"}}, "square test_square draw style"),
        ({"files": {"notes.txt": b"new"}}, "draw style"),
    ],
)
def test_what_each_mark_rests_on(change, reopened):
    before, after = bases(), bases(**change)
    assert {grade_id for grade_id in before if before[grade_id] != after[grade_id]} == set(reopened.split())


@pytest.mark.parametrize(("drawing", "is_reopened"), [("plot()", False), ("", True)])
def test_a_task_with_work_of_its_own_does_not_rest_on_the_next_question(drawing, is_reopened):
    source = cells_of(notebook(task("draw", "Draw it."), markdown("Next."), *two_questions(sealed=False)))
    template = make_template("hw", source=source, registered=source, markers=Markers(), kernelspec={})

    def basis(double):
        cells = [replace(cell, source=double) if cell.grade_id == "double" else cell for cell in source]
        return bases_of(template, [cells[0], Cell(kind="code", source=drawing), *cells[1:]], {})["draw"]

    assert (basis("double = abs") != basis("double = int")) == is_reopened


def change_test(room):
    book = json.loads(room.source.read_text())
    cell_named(book, "test_square")["source"] = "assert square(3) == 9"
    save(room.source, book)


def change_data(room):
    save(room.source.with_name("data.csv"), "1")


def by_nbgrader(room):
    run(room.root, "nbgrader", "generate_assignment", "hw", "--force")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "build"), [(change_test, Classroom.build), (change_data, Classroom.build), (change_test, by_nbgrader)]
)
def test_a_grade_is_out_of_date_from_a_build_until_the_next_run(room, change, build):
    hand_in(room)
    enter(room, "why", manual_score=2.5)
    good_page = page(room)
    change(room)
    assert result(room).status == "graded"
    build(room)
    ada = result(room)
    assert (ada.status, scores(ada), "out of date" in ada.notes[0]) == ("review", [None, None, 2.5], True)
    with pytest.raises(InputError, match="out of date"):
        page(room)
    assert (room.root / "feedback/ada/hw/hw.html").read_text() == good_page
    grade_class(room.course, "hw")
    assert (result(room).status, result(room).score, result(room).notes) == ("graded", 5.5, ())


def test_a_rebuilt_source_and_release_that_are_copied_in_are_noticed(room, tmp_path_factory):
    elsewhere = Classroom(tmp_path_factory.mktemp("elsewhere"))
    change_test(elsewhere)
    elsewhere.build()
    for step in ("source", "release"):
        shutil.copytree(elsewhere.root / step, room.root / step, dirs_exist_ok=True)
    assert os.path.getmtime(room.root / "release/hw/hw.ipynb") >= os.path.getmtime(room.source)
    assert "Run `autograder build hw`" in grade_class(room.course, "hw", force=True).warnings[0]
