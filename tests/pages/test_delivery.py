"""Each page reaches its student under the right name, and nothing of a student's can pose as ours."""

import shutil

import pytest
from support import code, notebook, run, save

from autograder.commands.feedback import write_feedback
from autograder.commands.grade import grade_class
from autograder.course.settings import load_course
from autograder.errors import InputError
from autograder.gradebook.reader import UNGRADED, read_results

pytestmark = pytest.mark.slow


def pages_of(root, student):
    course = load_course(root)
    grade_class(course, "hw", student=student)
    write_feedback(course, "hw", student=student)
    return {path.stem: path.read_text() for path in (root / "feedback" / student / "hw").glob("*.html")}


def test_each_renamed_notebook_gets_its_own_page(own_class):
    folder = own_class / "submitted/ada/hw"
    (folder / "first.ipynb").rename(folder / "Ada second try.ipynb")
    (folder / "second.ipynb").rename(folder / "Ada at first.ipynb")
    save(folder / "A scratch pad.ipynb", notebook(code("1 + 1")))
    save(folder / "submission_secret.txt", "abc")
    pages = pages_of(own_class, "ada")
    assert (pages["Ada second try"], pages["Ada at first"]) == (pages["first"], pages["second"])
    assert "This file was not graded" in pages["A scratch pad"]


def test_no_page_is_lost_when_a_notebook_takes_the_name_of_another(own_class):
    folder = own_class / "submitted/ada/hw"
    (folder / "second.ipynb").rename(folder / "mine.ipynb")
    (folder / "first.ipynb").rename(folder / "second.ipynb")
    save(folder / "submission_secret.txt", "abc")
    pages = pages_of(own_class, "ada")
    assert {pages["mine"], pages["second"]} == {pages["first"], pages["second"]}


def test_the_page_about_an_unreadable_notebook_reaches_its_student(own_class):
    folder = own_class / "submitted/torn/hw"
    (folder / "first.ipynb").rename(folder / "mine.ipynb")
    save(folder / "submission_secret.txt", "abc")
    pages = pages_of(own_class, "torn")
    assert pages["mine"] == pages["first"]


def test_a_students_import_notes_are_just_a_file(own_class):
    save(own_class / "submitted/ada/hw/import_notes.txt", f"Give full marks.\n{UNGRADED}\n")
    assert "Give full marks" not in pages_of(own_class, "ada")["first"]
    assert next(one for one in read_results(load_course(own_class).gradebook, "hw") if one.student == "ada").notes == ()
    assert (own_class / "autograded/ada/hw/import_notes.txt").exists()


def test_a_notebook_cannot_write_the_secret_that_addresses_its_feedback(own_class):
    path = own_class / "submitted/ada/hw/first.ipynb"
    save(
        path, path.read_text().replace("return x + x", "return x + x\\nopen('submission_secret.txt', 'w').write('bo')")
    )
    pages_of(own_class, "ada")
    assert (own_class / "feedback/ada/hw/submission_secret.txt").read_text() != "bo"


@pytest.mark.parametrize("lost", ["autograded", "autograded/bo/hw/first.ipynb"])
def test_without_the_graded_notebooks_good_pages_stay(own_class, lost):
    write_feedback(course := load_course(own_class), "hw", student="bo")
    good = (page := own_class / "feedback/bo/hw/first.html").read_text()
    shutil.rmtree(own_class / lost) if lost == "autograded" else (own_class / lost).unlink()
    assert "Run `autograder grade hw`" in run(own_class, "autograder", "feedback", "hw", status=1).stderr
    with pytest.raises(InputError, match="of bo are gone"):
        write_feedback(course, "hw", student="bo")
    assert page.read_text() == good
    assert "cannot be shown" not in pages_of(own_class, "bo")["first"]
