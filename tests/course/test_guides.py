"""Which list items are a rubric, what students see of each, and what is left as the model answer."""

import pytest
from support import REPOSITORY, answer, graded, hidden, notebook, task

from autograder.course.guides import read_guide
from autograder.course.model import Role, RubricItem
from autograder.course.notebook import cells_of, read_notebook
from autograder.course.questions import find_questions
from autograder.course.setting_types import Markers

NUMBERS = "- 3 points lie on the line\n- 0.5 is the rate"


def items(text, **options):
    return [(item.points, item.text) for item in read_guide(text, **options).items]


def scheme(text):
    return f"=== BEGIN MARK SCHEME ===\n{text}\n=== END MARK SCHEME ==="


@pytest.mark.parametrize(
    ("line", "points"),
    [
        *[(f"{bullet} 1: the tie", 1) for bullet in ("-", "*", "+", "1.", "2)", "   -")],
        *[(f"- {one} the tie", 1) for one in ("1", "**1 pt**", "**1:**", "**1**:", "[1]", "1 -", "1 pt.", "$1$:")],
        *[(f"- {half} the tie", 0.5) for half in ("0,5", "1/2", "½:", ".5:")],
        ("- -0.5: the tie", -0.5),
        ("-0.5: the tie", -0.5),
        ("- −1 the tie", -1),
        ("- +2 points the tie", 2),
        ("- (2 marks) the tie", 2),
        ("- the tie (2 marks)", 2),
        ("- 1 1/2: the tie", 1.5),
        ("- 1: the\n  tie", 1),
        ("- 1: the\ntie", 1),
    ],
)
def test_each_way_to_write_an_item(line, points):
    guide = read_guide(f"So.\n\n**Marking guide**\n{line}")
    assert (guide.items, guide.rest) == ((RubricItem(points, "the tie", id="g1"),), "So.")


@pytest.mark.parametrize("line", ["1. the tie", "- 50% of it", "- 1-2: vague", "- 3x faster", "- 1/0: no", "- 1:1 map"])
def test_what_has_no_points_stays_in_the_text(line):
    guide = read_guide(f"Rubric:\n- 2: right\n{line}")
    assert (len(guide.items), guide.rest) == (1, f"Rubric:\n{line}")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("held-out data.", '"More data" alone earns 0.5.'),
        ("a remedy, e.g. Ridge, i.e. L2 vs. L1, at 0.5 w.r.t. X.", "Be kind. Always."),
        ("has $a. B$ and `x. Y` (see p. 3. Or not) in it.", "accept either"),
        ("chooses B.", "Accept C."),
        ("costs $5.", "Accept $6."),
        ('says "it overfits."', "Nothing else."),
        ('says "why?" and counts n! ways, trees etc. as one', ""),
        ("指出并列。", "其他不得分。"),
    ],
)
def test_students_see_only_the_first_sentence(text, note):
    assert read_guide(f"- 1: {text} {note}").items == (RubricItem(1, text, note, "g1"),)


def test_remarks_beneath_an_item_are_for_staff():
    guide = read_guide("Rubric\n- 1: the tie\n  - accept B\n\n  Or C.\n- 1: why\nAccept any.\n\nBe kind.")
    assert [(one.text, one.note) for one in guide.items] == [("the tie", "- accept B Or C."), ("why", "Accept any.")]
    assert guide.rest == "Rubric\n\nBe kind."


@pytest.mark.parametrize("heading", ["## Rubric", "# Mark scheme", "Grading:", "**Marking guide**", "Marking guide"])
def test_only_the_items_under_the_heading_count(heading):
    before, after = f"{NUMBERS}\n- 0: setosa", f"# Model answer\n{NUMBERS}"
    guide = read_guide(f"{before}\n\n{heading}\n\n- 1 the tie\n\n**Deductions**\n- -1 no units\n\n{after}")
    assert [(item.id, item.points) for item in guide.items] == [("g1", 1), ("g2", -1)]
    assert guide.rest == f"{before}\n\n{after}"


def test_with_no_heading_only_the_unmistakable_form_counts_and_only_where_it_is_never_released():
    text = f"{NUMBERS}\n- 1: the tie\n```\n- 2: code\n```"
    assert items(text) == [(1, "the tie")]
    assert read_guide(text, is_released=True).rest == text
    assert items("- 2: given\n### BEGIN SOLUTION\n- 1: the tie\n### END SOLUTION") == [(1, "the tie")]


def test_a_mark_scheme_region_holds_the_rubric():
    guide = read_guide(f"- 2: plots\n\n{scheme('* 1 point for the axes')}\n\n{NUMBERS}", is_released=True)
    assert (guide.items, guide.rest) == ((RubricItem(1, "for the axes", id="g1"),), f"- 2: plots\n\n{NUMBERS}")
    assert items("<<\n- 1 axes\n>>\n- 2: plots", markers=Markers(mark_scheme=("<<", ">>"))) == [(1, "axes")]


def test_a_guide_in_comments_leaves_the_code():
    code = "    y = (x\n         - 1 * z)\n    # - 3 rows are left\n    return y"
    guide = read_guide(f"def f(x):\n    # Marking guide\n    # - 1: no\n    #   loop\n    # 2. 0.5: tidy\n{code}")
    assert [(item.points, item.text) for item in guide.items] == [(1, "no loop"), (0.5, "tidy")]
    assert guide.rest == f"def f(x):\n{code}"


def test_a_question_takes_items_from_its_answer_and_its_tests():
    cells = notebook(
        answer("f", "def f(): ...\n# - 1: tidy"),
        graded("test_f", "# - 5: shown\nassert f()\n" + hidden("# - 2: right")),
        task("plot", "- 1: first\n- 2: second"),
    )
    tested, plot = find_questions(cells_of(cells))
    assert tested.rubric == (RubricItem(1, "tidy", id="g1"), RubricItem(2, "right", id="g2"))
    assert plot.rubric == ()


def test_our_own_guides_add_up_and_keep_advice_from_students():
    cells = [cell for path in REPOSITORY.glob("source/*/*.ipynb") for cell in read_notebook(path)[0]]
    guided = [cell for cell in cells if cell.role is Role.WRITTEN and "Marking guide" in cell.source]
    assert guided
    for cell in guided:
        guide = read_guide(cell.source)
        assert sum(item.points for item in guide.items) == cell.points
        assert not any("earns" in item.text for item in guide.items)
        assert "- 1:" not in guide.rest and not guide.rest.endswith("**Marking guide**")
