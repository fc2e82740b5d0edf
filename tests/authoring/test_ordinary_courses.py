"""Courses that were written for nbgrader alone build as they are, and people can read what is said of them."""

import json
import re
import socket
import time

import pytest
from support import REPOSITORY, answer, cell_named, code, graded, hidden, locked, markdown, run, save, task, written

from autograder.authoring.compile import compile_assignment
from autograder.commands import progress
from autograder.commands.build import build, describe
from autograder.errors import InputError

HEADER = "# ---\n# jupyter:\n#   jupytext:\n#     formats: ipynb,py:percent\n# ---\n"
SOLVED = "# %%\n### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n"
RANDOM = [f"cell-{number}f64edb60cc15b1a" for number in range(7)]
DOUBLE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"


def built(draft):
    return describe(draft.course, *build(draft.course, ["hw"]))


def refusal(draft, *names):
    with pytest.raises(InputError) as raised:
        build(draft.course, names)
    return str(raised.value)


@pytest.mark.parametrize("folder", ["solutions", "./solutions/", "solutions/python"])
def test_the_source_may_be_in_solutions(draft, folder):
    draft.write(cells=[written("why", "Because.")])
    (draft.root / folder).parent.mkdir(exist_ok=True)
    (draft.root / "source").rename(draft.root / folder)
    before = (draft.root / folder / "hw/one.ipynb").read_bytes()
    draft.configure(f"c.CourseDirectory.source_directory = {folder!r}")
    assert "solved in worked_solutions/hw/" in built(draft)
    assert (draft.root / folder / "hw/one.ipynb").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text", "formats"),
    [
        ("one.py", HEADER + SOLVED, None),
        ("scripts/one.pct.py", HEADER + SOLVED, None),
        ("one.md", HEADER.replace("# ", "") + SOLVED, None),
        ("one.py", SOLVED, "ipynb,py:percent"),
        ("one.py", SOLVED.replace("%%", '%% nbgrader={"solution": true}'), None),
    ],
)
def test_a_paired_jupytext_file_is_left_out(draft, name, text, formats):
    draft.write(cells=[written("why", "Because.")], metadata={"jupytext": {"formats": formats}} if formats else {})
    save(draft.source / name, text)
    assert "Warning" not in built(draft)
    assert [path.name for path in (draft.root / "release/hw").iterdir()] == ["one.ipynb"]


def test_a_module_that_only_shares_the_notebooks_name_is_released(draft):
    save(draft.source / "one.py", "# %%\nSIZE = 3\n")
    assert "one.py" in compile_assignment(draft.course.sources, "hw").release


def test_notebooks_in_the_wrong_place_or_form_are_named(draft):
    draft.write(cells=[written("why", "Because.")])
    for name in ("extra/two", ".ipynb_checkpoints/one", "../hw2/part/one"):
        draft.write(name=name)
    save(draft.root / "source/hw3/three.py", HEADER + SOLVED)
    assert "neither released nor graded: extra/two.ipynb. Move" in built(draft)
    assert refusal(draft, "hw2").startswith("source/hw2/part/one.ipynb\n  This notebook is in a subfolder")
    assert "`jupytext --to ipynb source/hw3/three.py`" in refusal(draft, "hw3")


@pytest.mark.slow
def test_building_everything_names_the_folder_that_it_passed_over(draft):
    draft.write(cells=[written("why", "Because.")])
    save(draft.root / "source/hw3/three.py", HEADER + SOLVED)
    assert "Warning: hw3 was not built. source/hw3/three.py" in run(draft.root, "autograder", "build").stdout


@pytest.mark.slow
def test_each_cause_of_a_failing_reference_is_given_with_its_cell(draft):
    with socket.create_server(("127.0.0.1", 0)) as server:
        draft.write(
            cells=[
                markdown("# Sums"),
                code(f"import socket\nsocket.create_connection({server.getsockname()})\ndata = [1]"),
                answer("total", "total = sum(data)"),
                graded("test_total", "assert total == 1"),
                answer("f", "def f(x)\n    return x"),
                answer("g", "def g(x):\nreturn x"),
                graded("test_f", "assert f(1) == 1"),
                graded("test_g", "assert g(1) == 1"),
            ]
        )
        said = refusal(draft)
    errors = {re.search(r"cell (\d+)", error)[1]: error for error in said.split("error: ")}
    assert sorted(errors) == ["2", "4", "5", "6", "7", "8"]
    assert [cell for cell in sorted(errors) if "use the network" in errors[cell]] == ["4"]
    assert all("SyntaxError: expected ':'" in errors[cell] for cell in "57")
    assert all("IndentationError" in errors[cell] for cell in "68")
    assert not re.search(r"<cell|cell-\d", said)


def test_titles_come_from_what_students_see(draft):
    helper = "### BEGIN SOLUTION\ndef trick(): pass\nx = 1\n### END SOLUTION"
    draft.write(
        cells=[
            written(RANDOM[0], "So."),
            markdown("## <b>Part</b> [one](#a):\n```\n# a comment\n```"),
            task("draw", "Draw.\n### BEGIN MARK SCHEME\n# Two peaks\n### END MARK SCHEME"),
            answer(RANDOM[1], helper),
            answer(RANDOM[2], "def f(): pass\ndef helper(): pass"),
            graded(RANDOM[3], "f()"),
            written(RANDOM[4], "So."),
        ]
    )
    (template,) = compile_assignment(draft.course.sources, "hw").assignment.notebooks
    names = ["Question 1", "Part one (1)", "f", "test of f", "Part one (2)"]
    assert list(map(template.name_of, RANDOM[:5])) == names


@pytest.mark.slow
def test_no_person_reads_a_random_id(draft):
    cells = [
        locked(RANDOM[0], "import math"),
        answer(RANDOM[1], DOUBLE),
        graded(RANDOM[2], "assert double(1) == 2"),
        graded(RANDOM[3], hidden("assert double(4) == 8")),
        markdown("## The total"),
        answer(RANDOM[4], "total = 6"),
        graded(RANDOM[5], "assert total == 6"),
    ]
    draft.write(cells=[*cells, graded(RANDOM[6], "assert total == 7")])
    assert "cell 8 (test 2 of The total)" in refusal(draft)
    draft.write(cells=cells)
    said = built(draft)
    book = json.loads((draft.root / "release/hw/one.ipynb").read_text())
    cell_named(book, RANDOM[1])["source"] = "def double(x):\n    return x"
    cell_named(book, RANDOM[0])["source"] = "import os"
    book["cells"].remove(cell_named(book, RANDOM[3]))
    for student in ("ada", "bob"):
        path = save(draft.root / f"submitted/{student}/hw/one.ipynb", book)
    checked = run(draft.root, "autograder", "check", path, status=1).stdout
    assert "FAILED    test of double" in checked
    assert "Not answered yet: The total." in checked
    for command in ("grade", "feedback", "report"):
        said += run(draft.root, "autograder", command, "hw").stdout
    for page in (draft.root / "feedback/ada/hw/one.html", *draft.root.glob("reports/**/*.html")):
        text = re.sub(r"<[^<>]*>", "", page.read_text())
        assert "test 2 of double" in text
        said += text
    assert "f64edb" not in said + checked
    assert RANDOM[3] in run(draft.root, "autograder", "export", "hw", "--format", "json").stdout


def test_a_log_gets_a_line_of_progress_even_while_nothing_finishes(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0.01)
    said, deadline = "", time.monotonic() + 30
    with progress.showing_progress("hw", 3) as shown:
        shown.update()
        while "hw: 1 of 3 students done\n" not in said:
            assert time.monotonic() < deadline
            time.sleep(0.01)
            said += capsys.readouterr().err


@pytest.mark.slow
def test_the_students_commands_need_only_the_exchange(draft):
    exchange = f"c.Exchange.root = '{draft.root}/exchange'\nc.Exchange.cache = '{draft.root}/cache'"
    (draft.root / "exchange").mkdir()
    draft.configure(exchange, "c.CourseDirectory.course_id = 'ml-week01'")
    draft.write(name="../week01/one", cells=[written("why", "Because.")])
    build(draft.course, ["week01"])
    run(draft.root, "nbgrader", "release_assignment", "week01")
    (draft.root / "exchange/ml-week01/feedback").mkdir()  # As `nbgrader release_feedback` makes it.
    desk = save(draft.root / "desk/nbgrader_config.py", exchange).parent
    commands = re.findall(r"`nbgrader ((?:fetch|submit|list)[^`]*)`", (REPOSITORY / "docs/students.md").read_text())
    said = [run(desk, "nbgrader", *command.split()).stderr for command in commands]
    assert len(said) == 4
    assert "ml-week01 week01" in said[-1]
    assert list(draft.root.glob("exchange/ml-week01/inbound/*/one.ipynb"))


def test_each_bundled_notebook_says_what_validate_means():
    books = list(REPOSITORY.glob("release/week01*/*.ipynb"))
    assert books
    assert all("not that your answers are" in book.read_text() for book in books)
