"""Right answers pass however they are written, and each mistake gets its name and costs once."""

from itertools import groupby, zip_longest

import pytest
from week01_digits.right_answers import RIGHT
from week01_digits.wrong_answers import WRONG

from autograder.grading.grader import with_answers
from autograder.inlining.keys import named_mistakes

pytestmark = pytest.mark.slow

# One run of the notebook tries a mistake in every answer.
BY_ANSWER = [list(forms) for _, forms in groupby(WRONG, key=lambda wrong: wrong.answer)]
ROUNDS = [list(filter(None, forms)) for forms in zip_longest(*BY_ANSWER)]


@pytest.fixture(scope="module")
def grade(assignment, grader):
    """Grades the reference with some answers replaced."""
    [template] = assignment.notebooks

    def grade(answers):
        prepared = with_answers(assignment, "ada", {template.name: template.reference | answers})
        [graded] = grader.run([prepared], lenient=False)
        return graded

    return grade


def lost(graded):
    """The names given by each test with points that failed."""
    return {result.grade_id: result.mistakes for result in graded.results if result.max_score and result.score == 0}


@pytest.mark.parametrize("style", RIGHT)
def test_right_answers_earn_every_point_and_run_every_given_cell_in_time(grade, style):
    graded = grade(RIGHT[style])

    assert [
        (r.grade_id, r.message) for r in graded.results if r.state != "passed" and r.review_reason != "written"
    ] == []
    outputs = [output for ran in graded.notebooks[0].cells for output in ran.outputs]
    assert [output for output in outputs if output["output_type"] == "error" or "For now:" in str(output)] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5


@pytest.mark.parametrize("forms", ROUNDS, ids=lambda forms: f"round{ROUNDS.index(forms)}")
def test_each_mistake_gets_its_name_and_no_other_answer_pays(assignment, grade, forms):
    named = {}
    for test, mistakes in lost(grade({wrong.answer: wrong.source for wrong in forms})).items():
        named.setdefault(assignment.notebooks[0].question(test).id, set()).update(mistakes)

    assert named == {wrong.answer: {wrong.mistake} for wrong in forms}


def test_every_named_mistake_is_tried_above(assignment):
    declared = {(mistake.answer, mistake.id) for mistake in named_mistakes(assignment.notebooks[0])}
    assert declared == {(wrong.answer, wrong.mistake) for wrong in WRONG}


def test_a_slip_in_one_aspect_keeps_the_points_for_the_others(grade):
    slips = {
        ("pixel_distance", "unsigned-wrap"): "test_pixel_distance_uint8",
        ("ink_features", "unsigned-wrap"): "test_ink_features_balance",
        ("standardize", "scaled-on-all-rows"): "test_standardize_held_out",
        ("leave_one_out", "changes-input"): "test_leave_one_out_unchanged",
        ("cosine_distances", "not-normalised"): "test_cosine_distances_any_length",
        ("pca_view", "pca-on-all-rows"): "test_pca_view_held_out",
        ("shift", "wraps-around"): "test_shift_edges",
    }
    answers = {wrong.answer: wrong.source for wrong in WRONG[::-1] if (wrong.answer, wrong.mistake) in slips}

    # The reference's pick_description calls the mistaken cosine_distances.
    assert lost(grade(answers)) == {test: (mistake,) for (_, mistake), test in slips.items()}


def test_a_mistake_in_a_helper_costs_once(grade):
    slips = {("pixel_distance", "signed-mean"), ("vote", "farthest-not-nearest"), ("unit_rows", "broadcast")}
    answers = {wrong.answer: wrong.source for wrong in WRONG if (wrong.answer, wrong.mistake) in slips}

    assert set(lost(grade(answers))) == {
        "test_pixel_distance",
        "test_pixel_distance_uint8",
        "test_vote",
        "test_unit_rows",
    }


def test_a_view_that_mirrors_only_the_held_out_rows_is_refused(grade):
    source = RIGHT["loops"]["pca_view"].replace("place(held_out)", "-place(held_out)")
    assert lost(grade({"pca_view": source})) == {"test_pca_view_held_out": ()}


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_each_wrong_choice_is_explained(grade, turn):
    right = {"learned": "C", "scaling": "A", "overlap": "D", "experience": "B", "controlled": "D"}
    wrong = {name: "ABCD"[("ABCD".index(letter) + turn) % 4] for name, letter in right.items()}

    graded = grade({name: f"{name} = {letter!r}" for name, letter in wrong.items()})

    assert set(lost(graded)) == {f"test_{name}" for name in right}
    messages = {result.grade_id: result.message.casefold() for result in graded.results}
    assert all(f"about {letter.lower()}" in messages[f"test_{name}"] for name, letter in wrong.items())
