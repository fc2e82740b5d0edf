"""What the formgrader's buttons call, under the bundled configuration."""

import json
import shutil

import pytest
from nbgrader.apps.api import NbGraderAPI
from support import REPOSITORY, answer, cell_named, graded, hidden, notebook, run, save
from traitlets.config.loader import PyFileConfigLoader

from autograder.course.locks import assignment_lock
from autograder.course.settings import load_course
from autograder.gradebook.reader import read_results

pytestmark = pytest.mark.slow

SECRET = "held_back_input"
REFERENCE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
TEST = hidden(f"{SECRET} = 21\nassert double({SECRET}) == 42")


def start_course(course, test):
    save(course / "source/sums/book.ipynb", notebook(answer("double", REFERENCE), graded("test_double", test)))
    shutil.copy(REPOSITORY / "nbgrader_config.py", course)
    return buttons(course)


def buttons(course):
    config = PyFileConfigLoader("nbgrader_config.py", path=str(course)).load_config()
    config.CourseDirectory.root = str(course)
    return NbGraderAPI(config=config)


def succeeded(result):
    assert result["success"], result
    return result["log"]


@pytest.fixture(scope="module")
def graded_course(tmp_path_factory):
    course = tmp_path_factory.mktemp("buttons")
    api = start_course(course, TEST)
    succeeded(api.generate_assignment("sums"))
    book = json.loads((course / "release/sums/book.ipynb").read_text())
    cell_named(book, "double")["source"] = f"def double(x):\n    return x\nopen('{course}/trace.txt', 'w').close()"
    for student in ("ada", "-b en", "waiting"):
        save(course / "submitted" / student / "sums/book.ipynb", book)
    for student in ("ada", "-b en"):
        succeeded(api.autograde("sums", student))
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return shutil.copytree(graded_course, tmp_path / "course")


def test_generate_refuses_a_release_that_would_show_a_hidden_test(tmp_path):
    result = start_course(tmp_path, TEST.replace("HIDDEN TESTS", "HIDDEN TEST")).generate_assignment("sums")
    assert not result["success"]
    assert "autograder build sums" in result["error"]
    assert "test_double" in result["log"]
    assert not list(tmp_path.glob("release/**/*.ipynb"))


def test_autograde_grades_that_student_alone_in_the_sandbox(graded_course):
    assert {folder.name for folder in (graded_course / "autograded").iterdir()} == {"ada", "-b en"}
    assert not (graded_course / "trace.txt").exists()


def pages_without_the_hidden_test(course):
    return {page.parts[-3] for page in course.glob("feedback/*/sums/*.html") if SECRET not in page.read_text()}


@pytest.mark.parametrize(("student", "expected"), [(None, {"ada", "-b en"}), ("-b en", {"-b en"})])
def test_generate_feedback_hides_hidden_tests(course, student, expected):
    succeeded(start_course(course, TEST).generate_feedback("sums", student))
    assert pages_without_the_hidden_test(course) == expected


def test_grade_connects_the_buttons_for_sealed_tests_that_nbgrader_released(tmp_path):
    source = notebook(answer("double", REFERENCE), graded("test_double", TEST, sealed=True))
    save(tmp_path / "source/sums/book.ipynb", source)
    save(tmp_path / "nbgrader_config.py", "c.CourseDirectory.course_id = 'sums'")
    succeeded(buttons(tmp_path).generate_assignment("sums"))
    shutil.copytree(tmp_path / "release", tmp_path / "submitted/ada")
    run(tmp_path, "autograder", "grade", "sums")
    succeeded(buttons(tmp_path).generate_feedback("sums"))
    assert pages_without_the_hidden_test(tmp_path) == {"ada"}


def test_typed_generate_feedback_hides_them_too(course):
    run(course, "nbgrader", "generate_feedback", "sums")
    assert pages_without_the_hidden_test(course) == {"ada", "-b en"}


@pytest.mark.parametrize(
    "button", [lambda api: api.autograde("sums", "ada"), lambda api: api.generate_assignment("sums")]
)
def test_a_button_says_that_a_run_is_under_way_and_does_not_wait(course, button):
    api = start_course(course, TEST)
    with assignment_lock(load_course(course).layout, "sums"):
        result = button(api)
    assert not result["success"]
    assert "Another run is under way" in result["error"]


CHECKED = hidden(
    f"from autograder.checks import check_function\ncheck_function('double(1)', hidden=lambda {SECRET}: [3])"
)


@pytest.fixture
def unconnected(tmp_path):
    """A course that uses checks, with a right answer handed in and a configuration of one line."""
    save(tmp_path / "source/sums/book.ipynb", notebook(answer("double", REFERENCE), graded("test_double", CHECKED)))
    save(tmp_path / "nbgrader_config.py", 'c.CourseDirectory.course_id = "stats101"')
    succeeded(buttons(tmp_path).generate_assignment("sums"))
    book = json.loads((tmp_path / "release/sums/book.ipynb").read_text())
    cell_named(book, "double")["source"] = "def double(x):\n    return x + x"
    save(tmp_path / "submitted/ada/sums/book.ipynb", book)
    return tmp_path


def test_checks_that_nbgrader_released_by_itself_are_refused_by_both_graders(unconnected):
    assert "Run `autograder build sums`" in run(unconnected, "autograder", "grade", "sums", status=1).stderr
    assert not buttons(unconnected).autograde("sums", "ada")["success"]
    assert [cell.score for cell in read_results(load_course(unconnected).gradebook, "sums")[0].cells] == [None]
    assert not list(unconnected.glob("autograded/**/*.ipynb"))


def test_a_build_connects_the_buttons_once(unconnected):
    assert "added to nbgrader_config.py" in run(unconnected, "autograder", "build").stdout
    api = buttons(unconnected)
    for result in (api.generate_assignment("sums"), api.autograde("sums", "ada"), api.generate_feedback("sums")):
        succeeded(result)
    assert read_results(load_course(unconnected).gradebook, "sums")[0].score == 1
    assert pages_without_the_hidden_test(unconnected) == {"ada"}
    assert (unconnected / "nbgrader_config.py").read_text().count("Handover") == 3
