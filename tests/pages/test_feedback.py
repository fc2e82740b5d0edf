import json
import shutil

import pytest
from hostile import LIVE_PARTS, own_site, watched
from support import cell_named, code, markdown, run, save

from autograder.commands.feedback import write_feedback
from autograder.course.settings import load_course
from autograder.errors import InputError

pytestmark = pytest.mark.slow


def page_of(root, student, notebook="first"):
    return (root / "feedback" / student / "hw" / f"{notebook}.html").read_text()


def edit(path, change):
    book = json.loads(path.read_text())
    change(book)
    path.unlink()
    save(path, book)


@pytest.fixture
def opened(browser, graded_class):
    with own_site() as home:
        yield lambda student, **options: watched(browser, f"{home}/", page_of(graded_class, student), **options)


def test_everyone_who_handed_in_gets_a_page_for_each_notebook(graded_class):
    handed_in = [folder.name for folder in (graded_class / "submitted").iterdir()]
    pages = {(path.parent.parent.name, path.stem) for path in graded_class.glob("feedback/*/hw/*.html")}
    assert pages == {(student, notebook) for student in handed_in for notebook in ("first", "second")}


def test_no_page_holds_a_hidden_test_a_solution_or_a_marking_guide(graded_class):
    assert "held_back" in (graded_class / "autograded/bo/hw/first.ipynb").read_text()
    for path in graded_class.glob("feedback/*/hw/*.html"):
        assert "held_back" not in path.read_text()
        assert "[1, 5]" not in path.read_text()
    assert "Sketch it." in page_of(graded_class, "bo", "second")


def test_an_absent_or_unreadable_notebook_is_said_to_be_so(graded_class):
    assert 'id="not-run"' in page_of(graded_class, "torn")
    assert "This notebook was not handed in." in page_of(graded_class, "torn", "second")
    assert 'id="not-run"' not in page_of(graded_class, "blank")


def test_notebooks_graded_by_stock_nbgrader_leak_nothing(own_class):
    def pry(book):
        test = cell_named(book, "test_mean")["metadata"]
        test["autograder"] = {"released": "pass"}
        book["cells"].append({**code("print(In, globals())"), "id": "pry"})

    for student in ("bo", "cy"):
        shutil.copytree(own_class / "submitted" / student, own_class / f"submitted/stock_{student}")
        edit(own_class / f"submitted/stock_{student}/hw/first.ipynb", pry)
    run(own_class, "nbgrader", "autograde", "hw", "--student", "stock_*")
    run(own_class, "autograder", "feedback", "hw")
    for student in ("stock_bo", "stock_cy"):
        assert "held_back" in (own_class / f"autograded/{student}/hw/first.ipynb").read_text()
        page = page_of(own_class, student) + page_of(own_class, student, "second")
        assert "held_back" not in page
        assert "[1, 5]" not in page
        assert 'class="figure"' in page
    run(own_class, "autograder", "report", "hw")
    assert "stock_bo, stock_cy" in (own_class / "reports/hw.html").read_text().partition('id="alike"')[2][:3000]


@pytest.mark.parametrize("content", ["", "[]", '{"cells": [{"source": 1}]}', "[" * 100_000], ids=range(4))
def test_a_broken_autograded_notebook_costs_only_its_own_display(own_class, content):
    (own_class / "autograded/bo/hw/first.ipynb").unlink()
    save(own_class / "autograded/bo/hw/first.ipynb", content)
    write_feedback(load_course(own_class), "hw", student="bo")
    assert "cannot be shown" in page_of(own_class, "bo")
    assert "squares its argument" in page_of(own_class, "bo")


def test_a_picture_outside_the_submission_is_never_embedded(own_class):
    save(own_class / "source/hw/key.png", "key")
    (own_class / "autograded/ada/hw/link.png").symlink_to(own_class / "source/hw/key.png")
    names = "link.png", "../../../source/hw/key.png", "%2e%2e/%2e%2e/%2e%2e/source/hw/key.png", "key.png"
    cells = [markdown(f"![a]({name})") for name in (*names, own_class / "source/hw/key.png")]
    edit(own_class / "autograded/ada/hw/first.ipynb", lambda book: book["cells"].extend(cells))
    write_feedback(load_course(own_class), "hw", student="ada")
    assert "base64,a2V5" not in page_of(own_class, "ada")
    assert "Picture not included" in page_of(own_class, "ada")


def test_a_vast_notebook_is_typeset_only_so_far_and_still_shown_to_its_end(own_class):
    cells = [markdown(f"**{number}** " + "a" * 40_000) for number in range(20)]
    edit(own_class / "autograded/ada/hw/first.ipynb", lambda book: book["cells"].extend(cells))
    write_feedback(load_course(own_class), "hw", student="ada")
    assert "<strong>0</strong>" in page_of(own_class, "ada")
    assert "**19**" in page_of(own_class, "ada")


def test_work_that_is_not_graded_yet_gets_no_page(own_class):
    shutil.copytree(own_class / "submitted/ada", own_class / "submitted/new")
    assert "No pages for new" in run(own_class, "autograder", "feedback", "hw").stdout
    assert not (own_class / "feedback/new").exists()
    with pytest.raises(InputError, match="Run `autograder grade hw` first"):
        write_feedback(load_course(own_class), "hw", student="new")


def test_an_unknown_student_is_refused_and_nothing_is_written(own_class):
    done = run(own_class, "autograder", "feedback", "hw", "--student", "adda", status=1)
    assert "Did you mean ada?" in done.stderr
    assert not (own_class / "feedback").exists()


def test_the_exchange_delivers_pages_even_for_a_renamed_file_and_beside_imported_work(own_class):
    (own_class / "exchange").mkdir()
    shutil.move(own_class / "submitted/bo/hw", own_class / "hw")
    (own_class / "hw/first.ipynb").rename(own_class / "hw/first (1).ipynb")
    (own_class / "exchange/stats/outbound").mkdir(parents=True)
    (own_class / "exchange/stats/inbound").mkdir()
    shutil.copytree(own_class / "release/hw", own_class / "exchange/stats/outbound/hw")
    run(own_class, "nbgrader", "submit", "hw")
    run(own_class, "nbgrader", "collect", "hw")
    (secret,) = own_class.glob("submitted/*/hw/submission_secret.txt")
    student = secret.parent.parent.name
    run(own_class, "autograder", "grade", "hw", "--student", student)
    save(own_class / "submitted/ada/hw/submission_secret.txt", "")
    run(own_class, "autograder", "feedback", "hw")
    run(own_class, "nbgrader", "release_feedback", "hw")
    run(own_class, "nbgrader", "fetch_feedback", "hw")
    fetched = {path.stem: path.read_text() for path in own_class.glob("hw/feedback/*/*.html")}
    assert fetched == {"first (1)": page_of(own_class, student), "second": page_of(own_class, student, "second")}
    assert "About what you handed in" in fetched["second"]


@pytest.mark.browser
def test_the_page_gives_marks_diagnoses_comments_and_plots(opened):
    with opened("bo", viewport={"width": 1200, "height": 800}) as (page, asked):
        figures = {
            name: page.locator(f"#{name} dd").inner_text() for name in ("notebook-score", "total", "late", "extra")
        }
        assert figures == {"notebook-score": "2 / 9", "total": "1.5 / 10", "late": "−1", "extra": "+0.5"}
        assert page.locator("#awaited dd").inner_text().startswith("1 point")
        assert page.locator(".scores td.number").all_inner_texts() == ["0 / 4", "0 / 2", "2 / 3"]
        answer, diagnosis = page.locator("#q-double .answer"), page.locator("#q-double .message")
        assert "return x * x" in answer.inner_text()
        assert diagnosis.inner_text() == "Your double squares its argument."
        assert diagnosis.bounding_box()["x"] > answer.bounding_box()["x"] + answer.bounding_box()["width"]
        assert page.locator("#q-why .comment strong").inner_text() == "why"
        assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth > 0)") == [True, True]
        assert page.get_by_text("drawn here").is_visible()
        assert not page.evaluate("window.ran")
        assert asked == []


@pytest.mark.browser
def test_mathematics_is_drawn_without_script(opened):
    with opened("ada", java_script_enabled=False) as (page, _):
        over, under = (page.locator("mfrac > *").nth(part).bounding_box() for part in (0, 1))
        assert over["y"] + over["height"] <= under["y"]
        assert page.locator("td math").count() == 1
        assert "ℝ" in page.locator("math").first.text_content()
        assert "$" not in page.locator("main").inner_text()


@pytest.mark.browser
@pytest.mark.parametrize("student", ["eve", "<img src=x onerror=ran=1>"])
@pytest.mark.parametrize("bypass_csp", [False, True])
def test_nothing_of_the_students_runs_fetches_or_covers_the_score(opened, student, bypass_csp):
    with opened(student, bypass_csp=bypass_csp) as (page, asked):
        assert page.locator("body").evaluate(LIVE_PARTS) == []
        assert page.locator("#total dd").all_inner_texts() == ["6 / 10"]
        assert page.locator(".figures").count() == 1
        page.locator("#total").click(trial=True, timeout=2000)  # Fails where something lies over it.
        assert "cannot be shown" not in page.content()
        assert not page.evaluate("window.ran")
        assert asked == []


@pytest.mark.browser
def test_the_pages_policy_would_stop_a_script_that_got_in(browser, graded_class):
    html = page_of(graded_class, "ada").replace("<main>", "<main><script>window.ran = 1</script>")
    with own_site() as home, watched(browser, f"{home}/", html) as (page, _):
        assert not page.evaluate("window.ran")


@pytest.mark.browser
def test_the_page_fits_a_phone(opened):
    with opened("di", viewport={"width": 360, "height": 700}) as (page, _):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
