"""A term from start to finish: an instructor and a student, each in their own JupyterLab."""

import csv
import getpass
import io
import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import Expect
from support import cell_named, graded, hidden, run, save
from term.lab import MACHINE_HAS_EXCHANGE, PATIENCE_SECONDS, at_home, jupyter_lab, signed_in

pytestmark = [pytest.mark.slow, pytest.mark.browser]
expect = Expect()
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

NOTEBOOK = "1_new_candidate"
STUDENT = getpass.getuser()  # The exchange knows a student by their account.
FIXED_TEST = 'assert predict(np.eye(2), np.ones((2, 1)), 1.0).sum() == 4, "kept_from_students"'
UNFAIR_TEST = f'{FIXED_TEST}\nassert predict.__name__ == "predict"'
COMMENT = "Say more about readings that are still to come."


def set_extra_test(course, text):
    path = course / f"source/week01/{NOTEBOOK}.ipynb"
    book = json.loads(path.read_text())
    cells = book["cells"] = [cell for cell in book["cells"] if cell["id"] != "extra"]
    extra = {"id": "extra", **graded("test_predict_extra", hidden(text))}
    cells.insert(cells.index(cell_named(book, "predict")) + 1, extra)
    save(path, book)


def press(page, button, row="week01"):
    """Press a button in one of the formgrader's tables, and return the log that it shows."""
    page.locator("tbody tr", has=page.get_by_text(row, exact=True)).locator(f"td.{button} a").click()
    dialog = page.locator(".modal")
    dialog.wait_for()
    text = dialog.inner_text()
    assert dialog.get_attribute("id") == "success-modal", text
    page.reload()
    return text


def open_assignment_list(page):
    page.get_by_role("menuitem", name="Nbgrader").click()
    page.get_by_role("menuitem", name="Assignment List").click()


def type_answers(page, path, answers):
    book = json.loads(path.read_text())
    page.goto(f"/lab/tree/week01/{path.name}?reset")
    page.get_by_text(re.compile(r"\| Idle")).wait_for()
    for grade_id, text in answers.items():
        cell = page.locator(".jp-Notebook .jp-Cell").nth(book["cells"].index(cell_named(book, grade_id)))
        cell.scroll_into_view_if_needed()
        cell.locator(".jp-InputPrompt").click()
        page.keyboard.press("Enter")
        expect(cell.locator(".cm-content")).to_be_focused()
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(text)
    with page.expect_response(lambda response: response.request.method == "PUT" and "/contents/" in response.url):
        page.keyboard.press("Control+s")


def validate(page):
    page.locator("#fetched_assignments_list").get_by_text("week01", exact=True).click()
    page.locator(".nested_list_item", has_text=NOTEBOOK).get_by_role("button", name="Validate").click()
    dialog = page.locator(".jp-Dialog")
    text = dialog.inner_text()
    dialog.get_by_role("button", name="OK").click()
    return text


def open_submission(page):
    page.goto(f"/formgrader/gradebook/week01/{NOTEBOOK}")
    page.get_by_role("link", name="Submission #1").click()
    expect(page.locator("textarea.comment").first).to_have_attribute("placeholder", re.compile("."))
    page.locator("input.score[placeholder]").first.wait_for()


def enter(page, field, value):
    with page.expect_response(lambda response: response.request.method == "PUT") as saved:
        page.locator(f"[id='{field}']").fill(value)
        page.locator(f"[id='{field}']").blur()
    assert saved.value.ok


def test_a_term(browser, tmp_path):
    course, desk, environment = tmp_path / "course", tmp_path / "student", at_home(tmp_path / "instructor")

    def autograder(*arguments):
        return run(course, "autograder", *arguments, env=environment).stdout

    def results():
        (submission,) = json.loads(autograder("export", "week01", "--format", "json"))["submissions"]
        return submission, {cell["grade_id"]: cell for cell in submission["cells"] if cell["notebook"] == NOTEBOOK}

    run(tmp_path, "autograder", "init", course, env=environment)
    if MACHINE_HAS_EXCHANGE:  # The bundled configuration would use it, and it may hold a real class.
        for home in (tmp_path / "instructor", desk):
            save(home / ".jupyter/nbgrader_config.py", f"c.Exchange.root = '{course}/exchange'")
        (course / "exchange").mkdir()
    set_extra_test(course, UNFAIR_TEST)
    source = json.loads((course / f"source/week01/{NOTEBOOK}.ipynb").read_text())
    marks = [cell["metadata"].get("nbgrader", {}) for cell in source["cells"]]
    essay = next(mark["grade_id"] for mark in marks if mark.get("grade") and mark.get("solution"))
    # The student's mse reads a file of theirs that they don't hand in, so a person must decide on it.
    power = save(desk / "power.txt", "2")
    (desk / "nbgrader_config.py").symlink_to(course / "nbgrader_config.py")
    answers = {
        "predict": "predict = lambda X, w, b: X @ w + b",
        "residuals": "def residuals(y_hat, y):\n    return y - y_hat",
        "mse": f"def mse(r):\n    return float(np.mean(r ** int(open('{power}').read())))",
        essay: "It fits these three readings best.",
    }

    with ExitStack() as stack:
        instructor, student = (
            stack.enter_context(signed_in(browser, *stack.enter_context(jupyter_lab(folder, home))))
            for folder, home in ((course, tmp_path / "instructor"), (desk, desk))
        )

        instructor.goto("/formgrader")
        assert "autograder build week01" in press(instructor, "assign")
        press(instructor, "release")

        student.goto("/lab")
        open_assignment_list(student)
        student.get_by_role("button", name="Fetch", exact=True).click()
        student.get_by_role("button", name="Submit").wait_for()
        fetched = desk / f"week01/{NOTEBOOK}.ipynb"
        assert "kept_from_students" not in fetched.read_text()
        type_answers(student, fetched, answers)
        open_assignment_list(student)
        validation = validate(student)
        assert "residuals(" in validation
        assert "predict(" not in validation.partition("residuals(")[0]
        student.get_by_role("button", name="Submit").click()
        student.get_by_role("button", name="Fetch Feedback").wait_for()

        instructor.reload()
        press(instructor, "collect")
        instructor.goto("/formgrader/manage_submissions/week01")
        assert "autograder grade" in press(instructor, "autograde", STUDENT)
        expect(instructor.locator("td.status")).to_have_text("needs manual grading")

        before, cells = results()
        diagnosis = next(cell["message"] for cell in cells.values() if cell["mistakes"] == ["residual-sign"])
        undecided = [name for name, cell in cells.items() if cell["review_reason"] == "limit"]
        assert undecided
        assert (before["status"], cells[essay]["review_reason"]) == ("review", "written")
        assert cells["test_predict_extra"]["state"] == "failed"

        open_submission(instructor)
        expect(instructor.locator(".output_area", has_text=diagnosis.splitlines()[0]).first).to_be_visible()
        given = {essay: 1.0} | dict.fromkeys(undecided, 0.5)
        for name, mark in given.items():
            expect(instructor.locator(f"[id='{name}']")).to_have_class(re.compile("needs_manual_grade"))
            enter(instructor, name, str(mark))
        enter(instructor, f"{essay}-comment", COMMENT)

        set_extra_test(course, FIXED_TEST)
        autograder("build", "week01")
        autograder("grade", "week01")
        after, cells = results()
        assert cells["test_predict_extra"]["state"] == "passed"
        assert {name: cells[name]["score"] for name in given} == given
        assert (after["status"], after["score"]) == ("graded", before["score"] + sum(given.values()) + 1)
        open_submission(instructor)
        expect(instructor.locator(f"[id='{essay}']")).to_have_value("1")
        expect(instructor.locator(".needs_manual_grade")).to_have_count(0)

        instructor.goto("/formgrader")
        assert "autograder feedback week01" in press(instructor, "generate-feedback")
        press(instructor, "release-feedback")

        student.get_by_role("button", name="Fetch Feedback").click()
        student.get_by_text("view feedback").click()
        student.locator(".jp-DirListing-item", has_text=f"{NOTEBOOK}.html").dblclick()
        feedback = student.frame_locator(".jp-HTMLViewer iframe").locator("body")
        expect(feedback).to_contain_text(COMMENT)
        expect(feedback).to_contain_text(diagnosis.splitlines()[0])

    pages = list(desk.glob("week01/feedback/*/*.html"))
    assert len(pages) == 4
    assert not any("kept_from_students" in page.read_text() for page in pages)

    (row,) = csv.DictReader(io.StringIO(autograder("export", "week01", "--format", "csv").lstrip("\ufeff")))
    assert (row["student"], row["status"], float(row["score"])) == (STUDENT, "graded", after["score"])
    autograder("report", "week01")
    (report,) = course.glob("reports/*.html")
    assert f"{after['score']:g}" in re.findall(
        r"[\d.]+", re.sub(r"(?s)<style.*?</style>|<.*?>", " ", report.read_text())
    )
