"""How rules and scores go together with alternatives, with other mistakes and with pandas."""

import pytest
from checks.harness import failure, judge, question, release, student

TOTAL = "def total(x):\n    return np.sum(x)"
LOOP = "def total(x):\n    return sum(item for item in x){}"
CHECKS = "\ncheck_function('total([1, 2])')\ncheck_source('total', forbid=['for'])"


def test_an_alternative_gives_no_leave_to_break_a_rule():
    assert "uses a for loop" in judge(TOTAL, f"@alternative\n{LOOP.format(' + 1')}{CHECKS}", LOOP.format("")).message


def test_a_mistake_that_breaks_a_rule_by_chance_is_not_named_for_it():
    test = f"@mistake('one-more', 'Why.')\n{LOOP.format(' + 1')}{CHECKS}"
    assert [judge(TOTAL, test, LOOP.format(ending)).mistakes for ending in ("", " + 1")] == [(), ("one-more",)]


def test_a_broken_rule_excuses_no_wrong_result_later():
    twice = "def twice(x):\n    return 2 * total(x)"
    rule = f"@mistake('loop', 'Why.')\n{LOOP.format('')}\ncheck_source('total', forbid=['for'])"
    cells = release(*question("total", TOTAL, rule), *question("twice", twice, "check_function('twice([1, 2])')"))
    assert failure(cells[-1], student(LOOP.format(" + 42"), twice))


@pytest.mark.parametrize(
    ("guess", "passes"),
    [
        ("y.to_numpy()", True),
        ("y.reset_index(drop=True)", True),
        ("y.sort_index()", True),
        ("y.where(y < 2)", False),
        ("y.sort_index().to_numpy()", False),
    ],
)
def test_predictions_reach_the_metric_with_the_references_labels(guess, passes):
    data = "import pandas as pd\ny = pd.Series([1.0, 5.0, 9.0], [7, 3, 5])\n"
    test = (
        f"{data.replace('y =', 'truth =')}check_score('guess()', lambda g: (g - truth).abs().mean(), {{0.1: 2, 1: 1}})"
    )
    assert (judge(f"{data}guess = lambda: y", test, f"{data}guess = lambda: {guess}") is None) == passes
