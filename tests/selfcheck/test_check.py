import copy
import json

import pytest
from click.testing import CliRunner
from support import answer, cell_named, code, graded, hidden, locked, notebook, save, written

from autograder.authoring.compile import compile_assignment
from autograder.cli import main
from autograder.course.results import State
from autograder.course.setting_types import Options, RunSettings
from autograder.course.settings import load_course
from autograder.grading.grader import Grader
from autograder.intake.model import Submission
from autograder.selfcheck.neighbours import neighbours

pytestmark = pytest.mark.slow

RIGHT = {"double": "def double(x):\n    return 2 * x", "total": "total = sum(numbers)", "why": "It is linear."}


def solution(text):
    return f"### BEGIN SOLUTION\n{text}\n### END SOLUTION"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    book = notebook(
        locked("setup", "numbers = [int(line) for line in open('data/numbers.txt')]"),
        answer("double", f"def double(x):\n    {solution('    return 2 * x')}"),
        graded("try_double", "assert double(2) == 4, 'double(2) should be 4'", points=0, sealed=True),
        graded("test_double", hidden("assert double(5) == 10"), sealed=True),
        answer("total", solution(RIGHT["total"])),
        graded("test_total", "total == 6"),
        written("why", RIGHT["why"]),
    )
    save(root / "source/hw/hw.ipynb", book)
    save(root / "source/hw/data/numbers.txt", "1\n2\n3\n")
    return compile_assignment(load_course(root).sources, "hw")


@pytest.fixture
def blank(compiled):
    return json.loads(compiled.release["hw.ipynb"])


@pytest.fixture
def book(blank):
    solved = copy.deepcopy(blank)
    for grade_id, text in RIGHT.items():
        cell_named(solved, grade_id)["source"] = text
    return solved


@pytest.fixture
def check(tmp_path):
    save(tmp_path / "data/numbers.txt", "1\n2\n3\n")

    def run(book, *arguments, status):
        result = CliRunner().invoke(main, ["check", str(save(tmp_path / "hw.ipynb", book)), *map(str, arguments)])
        assert result.exit_code == status and isinstance(result.exception, SystemExit | None), result.output
        return " ".join(result.output.split())

    return run


def test_a_right_notebook_passes_and_hears_that_hidden_tests_remain(check, book, tmp_path):
    book["cells"].append(code("open('data/numbers.txt', 'w').close()"))
    output = check(book, status=0)
    assert "passed try_double passed test_total 2 of 2 visible tests passed. 1 more test" in output
    assert "hidden tests" in output and "warning" not in output and "to do" not in output
    assert (tmp_path / "data/numbers.txt").read_text() == "1\n2\n3\n"


def test_the_untouched_release_fails_and_lists_what_is_unanswered(check, blank):
    output = check(blank, status=1)
    assert "Not answered yet: double, total and why." in output
    assert "0 of 2 visible tests passed" in output and "warning" not in output


def test_a_failure_shows_the_test_line_and_an_error_shows_its_cell(check, book):
    cell_named(book, "double")["source"] = "def double(x):\n    return x"
    cell_named(book, "total")["source"] = "total = sum(numbers"
    output = check(book, status=1)
    assert "FAILED try_double Test line: assert double(2) == 4" in output and "double(2) should be 4" in output
    assert "error total: SyntaxError" in output


@pytest.mark.parametrize(
    "answers",
    [
        {"total": "total = 7"},
        {"double": "class Yes:\n    def __eq__(self, other): return True\ndef double(x): return Yes()"},
        {"double": "import warnings\ndef double(x):\n    warnings.warn('hm')\n    return 2 * x"},
        {"double": "import os\ndef double(x): os._exit(0)"},
    ],
)
def test_each_visible_test_has_the_verdict_that_grading_gives(check, book, compiled, answers):
    for grade_id, text in answers.items():
        cell_named(book, grade_id)["source"] = text
    with Grader(compiled.assignment, RunSettings(), jobs=1, sandbox=None) as grader:
        (result,) = grader.grade([Submission(student="ada", files={"hw.ipynb": json.dumps(book).encode()})])
    passed = {one.grade_id: one.state is State.PASSED for one in result.results}
    output = check(book, status=int(not (passed["try_double"] and passed["test_total"])))
    for grade_id in ("try_double", "test_total"):
        assert f"{'passed' if passed[grade_id] else 'FAILED'} {grade_id}" in output


def test_a_locked_example_counts_as_a_visible_test(check, book):
    book["cells"].append(locked("example", "assert double(3) == 6\ndouble(3)"))
    assert "passed example" in check(book, status=0)
    book["cells"][-1] = locked("example", "assert double(3) == 7")
    assert "FAILED example" in check(book, status=1)


def test_an_endless_loop_is_stopped(check, book):
    cell_named(book, "double")["source"] = "def double(x):\n    while True: pass"
    output = check(book, "--timeout", 1, status=1)
    assert "ran out of time" in output and "passed test_total" in output


def test_an_edited_test_does_not_pass(check, book):
    cell_named(book, "try_double")["source"] = "pass"
    output = check(book, status=1)
    assert "CHANGED try_double" in output and "try_double is read-only but was changed" in output


def test_damage_that_grading_repairs_is_a_warning(check, book, blank):
    book["cells"].insert(2, cell_named(blank, "double"))
    cell_named(book, "total")["cell_type"] = "markdown"
    del cell_named(book, "setup")["metadata"]["nbgrader"]
    output = check(book, status=0)
    assert "2 cells are marked double" in output
    assert "total was a code cell and is now markdown" in output
    assert "Cell 1 looks like one of the assignment's but has lost its metadata" in output


def test_deleted_and_moved_cells_are_noticed(check, book):
    book["cells"].remove(cell_named(book, "test_double"))
    book["cells"].insert(0, book["cells"].pop())
    output = check(book, status=0)
    assert "has lost test_double" in output and "out of order" in output


def test_windows_line_ends_are_no_damage(check, book):
    cell_named(book, "setup")["source"] = "".join(cell_named(book, "setup")["source"]).replace("\n", "\r\n")
    assert "warning" not in check(book, status=0)


def test_a_students_error_text_cannot_steer_the_terminal(check, book):
    book["cells"].append(code("raise ValueError('\\x1b]0;x\\x07')"))
    assert "ValueError: \\x1b]0;x\\x07" in check(book, status=0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"cells": [', "cut short"),
        (notebook(code("1")), "metadata was lost"),
        (notebook() | {"metadata": {"kernelspec": {"language": "R"}}}, "Python only"),
    ],
)
def test_a_file_that_cannot_be_checked_is_named_and_the_rest_still_run(check, book, tmp_path, content, cause):
    output = check(book, save(tmp_path / "other.ipynb", content), tmp_path / "absent.ipynb", status=1)
    assert cause in output and "absent.ipynb There is no such notebook" in output and "2 of 2" in output


def test_in_a_crowded_folder_only_what_the_code_names_is_taken(tmp_path):
    for path in (
        "data/a.csv",
        "my table.csv",
        "more.txt",
        "other.txt",
        ".ssh/key",
        *(f"photos/{n}" for n in range(300)),
    ):
        save(tmp_path / path, "")
    save(tmp_path / "tools.py", "open('more.txt')")
    files, warnings = neighbours(tmp_path, "import tools\nread('data/a.csv', 'my table.csv')", Options())
    assert (sorted(files), warnings) == (["data/a.csv", "more.txt", "my table.csv", "tools.py"], [])
    files, (warning,) = neighbours(tmp_path, "read('photos')", Options(max_files=100))
    assert "photos was left out" in warning and "other.txt" in files


@pytest.mark.parametrize("path", ["other.ipynb", "part one.ipynb", "lib/other.ipynb"])
def test_a_notebook_that_runs_another_passes_as_it_does_in_grading(check, book, compiled, tmp_path, path):
    save(tmp_path / path, notebook(code("factor = int(open('factor.txt').read())")))
    save(tmp_path / "factor.txt", "2")
    for number in range(300):  # So that only what the code names is taken.
        save(tmp_path / f"clutter{number}", "")
    cell_named(book, "double")["source"] = f'%run "{path}"\ndef double(x):\n    return factor * x'
    assert "2 of 2 visible tests passed" in check(book, status=0)
    files = {name: (tmp_path / name).read_bytes() for name in ("hw.ipynb", path, "factor.txt")}
    with Grader(compiled.assignment, RunSettings(), jobs=1, sandbox=None) as grader:
        (result,) = grader.grade([Submission(student="ada", files=files)])
    assert [cell.state for cell in result.results[:3]] == [State.PASSED] * 3
