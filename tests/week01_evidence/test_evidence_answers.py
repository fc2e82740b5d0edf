"""Right answers pass however they are written, each mistake gets its name and costs once, and choices explain."""

import re
from collections import Counter

import pytest
from support import REPOSITORY
from week01_evidence.right_answers import RIGHT
from week01_evidence.wrong_answers import SLIPS

from autograder.course.model import Role
from autograder.course.notebook import read_notebook
from autograder.course.questions import find_questions
from autograder.inlining.keys import named_mistakes

pytestmark = pytest.mark.slow

SOURCES = (REPOSITORY / "source/week01_evidence").glob("*.ipynb")
QUESTIONS = [question for path in SOURCES for question in find_questions(read_notebook(path)[0])]


def lost(graded):
    """The failed tests with points, by the answer that they judge."""
    judged = {test: question.id for question in QUESTIONS for test in question.tests}
    failed = {}
    for result in graded.results:
        if result.max_score and result.state == "failed":
            failed.setdefault(judged[result.grade_id], []).append(result)
    return failed


def slipped(answer, style, meant, typed):
    assert meant in RIGHT[style][answer]
    return RIGHT[style][answer].replace(meant, typed)


def keys_of(assignment, check):
    """The reference's value for each answer that this kind of check judges."""
    keys = {}
    for book in assignment.notebooks:
        for name in re.findall(rf'{check}\(\s*"(\w+)"', "".join(cell.source for cell in book.cells)):
            exec(book.reference[name], {}, keys)
    return keys


def options_of(assignment):
    """The text of each option, by question and letter."""
    cells = (cell for book in assignment.notebooks for cell in book.cells if cell.kind == "markdown")
    found = {c.grade_id.removeprefix("about_"): re.findall(r"(?m)^- \*\*(\w)\.\*\* (.*)", c.source) for c in cells}
    return {name: dict(options) for name, options in found.items() if options}


@pytest.mark.parametrize("style", RIGHT)
def test_right_answers_earn_every_point_and_draw_every_picture(grade, style):
    graded = grade(RIGHT[style])

    assert [
        (r.grade_id, r.message) for r in graded.results if r.state != "passed" and r.review_reason != "written"
    ] == []
    outputs = [output for book in graded.notebooks for ran in book.cells for output in ran.outputs]
    assert [output for output in outputs if output["output_type"] == "error"] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
    assert not any("For now:" in output.get("text", "") for output in outputs)


def test_given_experiments_say_what_they_wait_for(grade):
    graded = grade(dict.fromkeys(RIGHT["roundabout"], "raise NotImplementedError()"))

    given = [ran for book in graded.notebooks for ran in book.cells if ran.cell.role not in (Role.ANSWER, Role.TEST)]
    outputs = [output for ran in given for output in ran.outputs]
    assert [output for output in outputs if output["output_type"] == "error"] == []
    assert sum("For now:" in output.get("text", "") for output in outputs) == 6
    # The question about the four runs needs their picture, but none of the functions.
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1


@pytest.mark.parametrize("turn", range(max(map(len, SLIPS.values()))))
def test_each_mistake_gets_its_name_and_no_other_answer_pays(grade, turn):
    slips = {answer: forms[turn] for answer, forms in SLIPS.items() if turn < len(forms)}

    graded = grade({answer: slipped(answer, *slip) for answer, (_, *slip) in slips.items()})

    named = {answer: {result.mistakes for result in results} for answer, results in lost(graded).items()}
    assert named == {answer: {(mistake,)} for answer, (mistake, *_) in slips.items()}


def test_the_answers_above_cover_every_code_question_and_mistake(assignment):
    declared = {(mistake.answer, mistake.id) for book in assignment.notebooks for mistake in named_mistakes(book)}
    assert declared == {(answer, mistake) for answer, forms in SLIPS.items() for mistake, *_ in forms}
    answers = {cell.grade_id for book in assignment.notebooks for cell in book.cells if cell.role is Role.ANSWER}
    code = answers - keys_of(assignment, "check_(?:choice|matching)").keys()
    assert all(style.keys() == code for style in RIGHT.values())


def test_a_mistake_in_a_helper_costs_once(grade):
    helpers = {"rmse": 0, "powers": 1, "best_degree": 0, "with_ones": 0, "batch_gradient": 3}
    callers = {name: RIGHT["roundabout"][name] for name in ("error_shares", "best_checkpoint")}

    # The reference's degree_errors, normal_equations and descent_path call the other three.
    graded = grade(callers | {name: slipped(name, *SLIPS[name][form][1:]) for name, form in helpers.items()})

    assert lost(graded).keys() == helpers.keys()


def test_an_answer_fitted_to_the_examples_fails(grade):
    fitted = {
        "best_degree": "def best_degree(errors):\n    return sorted(errors)[len(errors) // 2]",
        "winner_scores": "def winner_scores(v, f, tried):\n    return v[tried - 1], f[tried - 1]",
        "best_checkpoint": "def best_checkpoint(updates, t, v):\n    return 20",
    }
    assert lost(grade(fitted)).keys() == fitted.keys()


@pytest.mark.parametrize("turn", range(3))
def test_every_wrong_option_is_explained(assignment, grade, turn):
    keys = keys_of(assignment, "check_choice")
    wrong = {name: sorted(options.keys() - set(keys[name])) for name, options in options_of(assignment).items()}
    chosen = {name: letters[turn % len(letters)] for name, letters in wrong.items()}

    failed = lost(grade({name: f"{name} = {letter!r}" for name, letter in chosen.items()}))

    assert failed.keys() == keys.keys()
    assert [name for name, letter in chosen.items() if f"About {letter}:" not in failed[name][0].message] == []


def test_every_misplaced_item_is_explained(assignment, grade):
    keys = keys_of(assignment, "check_matching")
    wrong = {name: {item: min(set(key.values()) - {key[item]}) for item in key} for name, key in keys.items()}

    failed = lost(grade({name: f"{name} = {labels}" for name, labels in wrong.items()}))

    assert failed.keys() == keys.keys() and len(keys) == 7
    for name, key in keys.items():
        reasons = re.findall(r"About \d: +(.*)", failed[name][0].message)
        assert len(set(reasons)) == len(key), failed[name][0].message


def test_a_slip_in_one_aspect_keeps_the_points_for_the_others(grade):
    forms = {"convert_line": 1, "degree_errors": 0, "normal_equations": 2, "batch_gradient": 0, "descent_path": 2}

    failed = lost(grade({name: slipped(name, *SLIPS[name][form][1:]) for name, form in forms.items()}))

    assert {result.grade_id for results in failed.values() for result in results} == {
        "test_convert_line_intercept",
        "test_degree_errors_validation",
        "test_degree_errors_table",
        "test_normal_equations_layout",
        "test_batch_gradient_minibatch",
        "test_descent_path_steps",
    }


def test_no_letter_or_length_gives_the_right_option_away(assignment):
    options = options_of(assignment)
    single = {name: key for name, key in keys_of(assignment, "check_choice").items() if isinstance(key, str)}
    by_length = {name: sorted(options[name], key=lambda letter: len(options[name][letter])) for name in single}

    letters = Counter(single.values())
    ranks = Counter(by_length[name].index(key) for name, key in single.items())

    assert len(letters) == len(ranks) == 4
    assert max(*letters.values(), *ranks.values()) <= len(single) / 3
