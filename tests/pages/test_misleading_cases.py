"""Work and marks that a page could easily misrepresent."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from hostile import own_site, watched
from support import answer, cell_named, code, graded, hidden, markdown, notebook, run, save, written

pytestmark = pytest.mark.slow

CHECKS = "from autograder.checks import check_expression, check_function, check_values, mistake\n"
SIZE = """check_function("size(2)", hidden=lambda rng: [-3, -4], hint="Think of the sign.")"""
EXPRESSION = """check_expression("size(n) + 1", example={"n": 2}, hidden=lambda rng: [{"n": -5}])"""
FIRST = notebook(
    markdown("# Homework"),
    answer("size", "def size(x):\n    ### BEGIN SOLUTION\n    return abs(x)\n    ### END SOLUTION"),
    graded("test_size", hidden(CHECKS + SIZE), 2, sealed=True),
    graded("test_size_more", hidden(CHECKS + EXPRESSION), 1, sealed=True),
    answer("slope", "slope = 0\n### BEGIN SOLUTION\nslope = 7\n### END SOLUTION"),
    graded("test_slope", hidden(CHECKS + 'check_values("slope")'), 1, sealed=True),
    graded("test_partly", "{7: 4.0, 5: 2.0}.get(slope, 0.0)", 4),
    graded("example", "import sys\nprint('careful', file=sys.stderr) if size(0) is None else None", 0),
    written("why", "### BEGIN SOLUTION\nSo.\n### END SOLUTION", 3),
)
SECOND = notebook(
    markdown("# Homework"),
    answer("slope", "slope = 0\n### BEGIN SOLUTION\nslope = 3\n### END SOLUTION"),
    graded("test_slope", hidden("assert slope == 3"), 1),
)
RIGHT = "def size(x):\n    return abs(x)"
FLOOD = "def size(x):\n    return x\nfor n in range(3000):\n    print(n)\nfor n in range(200):\n    display(n)"
ESSAY = "Overfitting يحدث عندما يحفظ النموذج، لذلك نستخدم `fit(X, y)` مع $a < b$.\n\n- אחד, ואז שניים.\n- Three."
CLASS = {
    "idle": {},
    "idle_too": {"slope": "# No idea.\nslope = 0\npass  # Your code."},
    "flood": {"size": FLOOD, "slope": "slope = 5", "why": ESSAY},
    "marked": {"size": RIGHT, "slope": "slope = 5"},
    "example": {"size": "def size(x):\n    return abs(x) or None", "slope": "slope = 7"},
    "aside": {},
    "torn": {"size": RIGHT},
    "torn_marked": {"size": RIGHT},
}


def enter(root, student, grade_id, values):
    theirs = f"""select n.id from submitted_notebook n join submitted_assignment a on a.id = n.assignment_id
        join notebook b on b.id = n.notebook_id where a.student_id = '{student}' and b.name = 'first'"""
    where = f"notebook_id in ({theirs}) and cell_id in (select id from base_cell where name like '{grade_id}')"
    with closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        database.execute(f"update grade set {values}, needs_manual_grade = 0 where {where}")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("truth")
    save(
        root / "nbgrader_config.py", "c = get_config()\nc.ClearSolutions.code_stub = {'python': 'pass  # Your code.'}\n"
    )
    save(root / "source/hw/first.ipynb", FIRST)
    save(root / "source/hw/second.ipynb", SECOND)
    run(root, "autograder", "build", "hw")
    for student, answers in CLASS.items():
        book = json.loads((root / "release/hw/first.ipynb").read_text())
        for name, source in answers.items():
            cell_named(book, name)["source"] = source
        if student == "aside":
            book["cells"].insert(book["cells"].index(cell_named(book, "test_slope")), code("slope += 2"))
        text = json.dumps(book)
        save(root / f"submitted/{student}/hw/first.ipynb", text[: len(text) // 2] if "torn" in student else text)
        save(root / f"submitted/{student}/hw/second.ipynb", (root / "release/hw/second.ipynb").read_text())
    run(root, "autograder", "grade", "hw")
    enter(root, "marked", "test_partly", "manual_score = 3.5")
    enter(root, "marked", "test_size", "manual_score = 0, extra_credit = -0.5")
    enter(root, "torn_marked", "test_%", "manual_score = 1")
    enter(root, "torn_marked", "why", "manual_score = 0")
    run(root, "autograder", "feedback", "hw")
    run(root, "autograder", "report", "hw")
    return root


@pytest.fixture(scope="module")
def exported(root):
    document = json.loads(run(root, "autograder", "export", "hw", "--format", "json").stdout)
    return {one["student"]: one for one in document["submissions"]}


def page(root, student, name="first"):
    return (root / f"feedback/{student}/hw/{name}.html").read_text()


def words(html):
    return " ".join(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", html).split())


def card(root, student, question, name="first"):
    return words(re.search(rf'(?s)id="q-{question}">(.*?)</section>', page(root, student, name))[1])


def report(root, section):
    return words(re.search(rf'(?s)id="{section}">(.*?)</section>', (root / "reports/hw.html").read_text())[1])


@pytest.mark.parametrize("student", ["torn", "torn_marked"])
def test_a_notebook_cut_short_is_asked_for_again_and_the_handout_is_not_shown_as_theirs(root, student):
    shown = words(page(root, student))
    assert "cut short" in shown and "Please send it again." in shown
    assert "Your code." not in shown and "as it was graded" not in shown
    assert ("A grader gave the marks below by hand." in shown) == (student == "torn_marked")
    assert "send it again" not in words(page(root, student, "second"))


def test_a_test_worth_nothing_awaits_nobody(root, exported):
    statuses = [exported[student]["status"] for student in ("example", "torn_marked", "torn")]
    assert statuses == ["graded", "graded", "review"]
    assert "No verdict example" in card(root, "example", "size")
    assert "grader" not in words(page(root, "example"))
    assert "queue-grader" not in (root / "reports/hw.html").read_text()


def test_a_score_that_a_grader_changed_says_so(root):
    assert "3.5 / 4 A grader set this score. The automatic score was 2." in card(root, "marked", "slope")
    assert "0 / 2 A grader set this score. The automatic score was 2." in card(root, "marked", "size")
    assert "A grader set" not in page(root, "flood")


def test_negative_extra_credit_has_a_line(root, exported):
    assert "Negative extra credit, included −0.5" in words(page(root, "marked"))
    assert "Taken off by a grader −0.5" in card(root, "marked", "size")
    assert exported["marked"]["score"] == 4


def test_an_untouched_value_is_not_answered_and_is_no_shared_mistake(root):
    for student in ("idle", "idle_too"):
        assert "Not answered test_slope 0 / 1" in card(root, student, "slope")
        assert card(root, student, "slope", "second").startswith("slope Not answered")
    assert "You gave 2" in card(root, "aside", "slope")
    assert "flood, marked" in report(root, "alike")
    assert "in second" not in report(root, "alike") and "on size" not in report(root, "alike")


def test_questions_that_share_an_id_are_told_apart(root):
    assert "slope in first" in report(root, "hardest") and "slope in second" in report(root, "hardest")
    assert "Homework in first" in report(root, "questions") and "Homework in second" in report(root, "questions")


def test_an_example_that_was_right_is_not_shown_as_called(root):
    shown = card(root, "flood", "size")
    assert shown.count("is right on the public example") == 2
    assert "Called" not in shown


@pytest.mark.browser
def test_on_a_phone_a_flood_of_output_hides_no_hint_and_prose_runs_its_own_way(browser, root):
    phone = {"width": 360, "height": 700}
    with own_site() as home, watched(browser, f"{home}/", page(root, "flood"), viewport=phone) as (shown, _):
        top = lambda selector: shown.locator(selector).first.bounding_box()["y"]  # noqa: E731
        assert shown.locator(".scores td.hint").first.is_visible()
        assert top("#q-size .advice") - top("#q-size") < 350
        assert top("#q-slope") - top("#q-size") < 2 * 700
        assert shown.evaluate("document.documentElement.scrollWidth") == 360
        ways = shown.locator("#q-why .answer :is(p, code, li)").evaluate_all(
            "all => all.map(one => getComputedStyle(one).direction)"
        )
        assert ways == ["rtl", "ltr", "rtl", "ltr"]
