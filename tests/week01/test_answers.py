"""What real answers earn, through the sandbox and the judge."""

import pytest
from week01.right_answers import RIGHT
from week01.wrong_answers import FITTED_TO_THE_EXAMPLE, NAMED, NEAR_MISSES, mse, step

from autograder.course.model import Role
from autograder.inlining.keys import named_mistakes

pytestmark = pytest.mark.slow

BLANK = "raise NotImplementedError()"
# For two notebooks, the styles of right answer that call the earlier ones. This residuals raises on a flat array.
USERS = [{"predict": 0, "residuals": 1, "mse": 0, "candidate": 1}, {"gradients": 0, "step": 1, "by_hand": 2}]
FORMS = [
    pytest.param(answer, name, source, id=f"{answer}-{name}-{number}")
    for (answer, name), sources in NAMED.items()
    for number, source in enumerate(sources)
]


def lost(results):
    """The names that each failed hidden test gives."""
    failed = {name: result for name, result in results.items() if result.max_score and result.state != "passed"}
    assert {result.state for result in failed.values()} <= {"failed"}
    return {name: result.mistakes for name, result in failed.items()}


def test_the_samples_cover_every_answer_and_every_mistake(week01):
    answers = {cell.grade_id for book in week01.notebooks for cell in book.cells if cell.role is Role.ANSWER}
    assert {name for name, sources in RIGHT.items() if len(set(sources)) >= 3} == answers
    mistakes = {(mistake.answer, mistake.id) for book in week01.notebooks for mistake in named_mistakes(book)}
    assert {name for name, sources in NAMED.items() if len(set(sources)) >= 2} == mistakes


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("style", range(3))
def test_every_right_method_passes_every_test_without_a_diagnosis(grade, style, sealed):
    results = grade({name: sources[style] for name, sources in RIGHT.items()}, sealed=sealed)
    assert {name: result.message for name, result in results.items() if result.state != "passed"} == {}
    assert not any(result.mistakes or result.message for result in results.values())
    assert sum(result.score for result in results.values()) == 38


@pytest.mark.parametrize(("answer", "name", "source"), FORMS)
def test_a_mistake_gets_its_name_and_costs_only_its_own_answer(grade, answer, name, source):
    users = next((group for group in USERS if answer in group), {})
    failed = lost(grade({name: RIGHT[name][style] for name, style in users.items()} | {answer: source}))
    assert all(test.startswith(f"test_{answer}") for test in failed)
    assert {found for names in failed.values() for found in names} == {name}


@pytest.mark.parametrize("form", range(2))
def test_a_class_of_mistakes_gets_the_same_verdicts_unsealed(grade, form):
    answers = {answer: sources[form] for (answer, _), sources in NAMED.items()}
    answers["split_by_session"] = NAMED["split_by_session", "split-by-row"][1]  # The one that isn't random.
    sealed, unsealed = (
        {name: (r.state, r.mistakes, r.message, r.diagnosis.behaviour) for name, r in results.items() if r.max_score}
        for results in (grade(answers), grade(answers, sealed=False))
    )
    assert sealed == unsealed
    assert sum(bool(mistakes) for _, mistakes, _, _ in sealed.values()) >= len(answers)


@pytest.mark.parametrize(("answer", "source"), NEAR_MISSES)
def test_a_near_miss_loses_points_and_gets_no_name(grade, answer, source):
    failed = lost(grade({answer: source}))
    assert any(test.startswith(f"test_{answer}") for test in failed)
    assert not any(failed.values())


def test_answers_fitted_to_the_visible_examples_earn_nothing(grade):
    results = grade(FITTED_TO_THE_EXAMPLE)
    assert all(results[f"try_{answer}"].state == "passed" for answer in FITTED_TO_THE_EXAMPLE)
    theirs = tuple(f"test_{answer}" for answer in FITTED_TO_THE_EXAMPLE)
    assert {name for name, result in results.items() if name.startswith(theirs) and result.score} == set()


def test_two_mistakes_in_one_function_are_both_named(grade):
    both = step("w -= k * X.T @ r(w, b)", "b -= k * r(w, b).sum()", "return w, b")
    assert lost(grade({"step": both})) == {
        "test_step_order": ("sequential-update",),
        "test_step_arguments": ("changes-input",),
    }


def test_a_later_mistake_is_named_behind_an_earlier_one(grade):
    ascent = NAMED["step", "ascent"][1]
    failed = lost(grade({"gradients": NAMED["gradients", "half-mse"][0], "step": ascent}))
    assert failed == {
        "test_gradients_values": ("half-mse",),
        "test_gradients_shape": ("half-mse",),
        "test_step_direction": ("ascent",),
        "test_step_order": ("ascent",),
    }


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize(
    "candidate",
    [BLANK, RIGHT["candidate"][1].replace("0.5), 0.5", "0.5), 5.0")],
    ids=["blank", "wrong"],
)
def test_an_earlier_mistake_excuses_no_other_fault(grade, candidate, sealed):
    answers = {"predict": NAMED["predict", "flat-output"][0], "residuals": RIGHT["residuals"][1]}
    failed = lost(grade(answers | {"candidate": candidate}, sealed=sealed))
    assert failed.keys() == {"test_predict_shape", "test_candidate_columns", "test_candidate_mse"}


def test_a_fault_without_a_name_is_pointed_out_where_it_spreads(grade):
    result = grade({"mse": mse("np.abs(r).mean()")})["test_candidate_mse"]
    assert "Your mse fails too" in result.message
