import pytest
from checks.harness import judge

BY_HAND = (
    "slope = 31 / 30\nheight = slope * 3",
    """
    mistake("upside-down", "Rise over run.", slope=30 / 31)
    check_values("slope", "height", atol=1e-4)
    """,
)


@pytest.mark.parametrize("slope", ["1.0333", "np.float32(31 / 30)", "np.array(1.03333)", "Fraction(31, 30)"])
def test_a_value_passes_within_its_tolerance(slope):
    assert judge(*BY_HAND, f"from fractions import Fraction\nslope, height = {slope}, 3.1") is None


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("height = 3.1", "slope is not set."),
        ("slope = height = ...", "slope is not set."),
        ("slope, height = 1.04, 3.1", "slope is not right.\n  You gave:  1.04"),
        ("slope, height = '1', 3.1", "slope is text, but it should be a single number."),
        ("slope, height = True, [3]", "slope is not right."),
        ("slope, height = 1.0333, np.ones((1, 1))", "height is an array of shape (1, 1), but it should be a single"),
        ("slope, height = np.nan, 3", "slope holds nan or inf."),
    ],
)
def test_a_wrong_value_is_described_without_the_right_one(cell, words):
    failed = judge(*BY_HAND, cell)
    assert words in failed.message
    assert "1.03" not in failed.message
    assert failed.mistakes == ()


def test_a_mistaken_value_carries_through_the_rest_of_its_cell():
    assert judge(*BY_HAND, "slope, height = 0.9677, 2.9032").mistakes == ("upside-down",)
    assert judge(*BY_HAND, "slope, height = 0.9677, 5").mistakes == ()


@pytest.mark.parametrize(
    ("value", "headline"),
    [
        ("{'X': (4,)}", "shapes['X'] is not right."),
        ("{'X': (4, 9)}", "shapes['X'] is not right."),
        ("{'X': '4x2'}", "shapes['X'] should be a tuple."),
        ("{'x': (4, 2)}", "shapes doesn't have the right keys."),
    ],
)
def test_a_wrong_shape_tuple_gives_away_neither_its_length_nor_which_axis(value, headline):
    assert judge("shapes = {'X': (4, 2)}", 'check_values("shapes")', f"shapes = {value}").message.startswith(headline)


@pytest.mark.parametrize(
    ("right", "given", "headline"),
    [
        ("{'secret': 7}", "{}", "x doesn't have the right keys."),
        ("{'a': {'secret': 7}}", "{'a': {'b': 1}}", "x['a'] doesn't have the right keys."),
        ("dict.fromkeys(range(7), 1)", "1", "x is a single number, but it should be a dict."),
        ("np.ones((2, 1))", "np.ones(2)", "x is an array of shape (2,), but it should be an array of shape (2, 1)."),
        ("np.ones(7)", "np.ones(2)", "x is an array of shape (2,), which is not the right shape."),
        ("np.ones(7)", "None", "x is None, but it should be an array of numbers."),
        ("None", "1", "x is not right."),
        ("[{'secret': 7}, 'a']", "[{}, 'a']", "x is not right."),
        ("pd.DataFrame({'secret': [7]})", "pd.DataFrame({'a': [1]})", "x has the wrong labels"),
        ("pd.DataFrame({'a': [7]})", "pd.DataFrame({'a': [1]})", "x['a'] is not right."),
        ("pd.Series(range(7))", "[1]", "x is a list of 1 item, but it should be a Series."),
    ],
)
def test_no_key_label_or_size_of_the_right_value_is_shown(right, given, headline):
    cell = "import pandas as pd\nx = "
    message = judge(cell + right, "check_values('x')", cell + given).message
    assert message.startswith(headline)
    assert "secret" not in message
    assert "7" not in message


@pytest.mark.parametrize(
    ("right", "given", "passes"),
    [
        ("[10**9, 0.5]", "[10**9 + 1, 0.5]", False),
        ("[[10**18], [0.5]]", "[[10**18 + 1], [0.5]]", False),
        ("[10**9, 0.5]", "np.array([1e9, 0.5])", True),
        ("[1, 0.5]", "[0.9999999, 0.5]", True),
        ("{0.1 * 3, 'a'}", "{0.3, 'a'}", True),
        ("{(0.1 * 3, 1)}", "{(0.3, 1)}", True),
        ("{0.1 * 3, 0.4}", "{0.3, 0.3000000001}", False),
        ("{10**9}", "{10**9 + 1}", False),
        ("{0.1 * 3: 'a'}", "{0.3: 'a'}", True),
        ("{0.1 * 3: 'a'}", "{0.3: 'b'}", False),
    ],
)
def test_the_tolerance_holds_for_each_number_in_a_container(right, given, passes):
    assert (judge(f"x = {right}", "check_values('x')", f"x = {given}") is None) == passes


def test_a_view_can_pick_some_keys():
    question = "d = {'a': 1, 'b': 2}", "check_values('d', view=lambda d: {'b': d['b']})"
    assert judge(*question, "d = {'a': 9, 'b': 2}") is None
    assert judge(*question, "d = {'a': 9, 'b': 9}").message.startswith("d['b'] is not right.")
    assert judge(*question, "d = {'a': 1}").message.startswith("d doesn't have the right keys.")


def test_an_alternative_value_passes():
    assert judge("x = 2", "alternative(x=-x)\ncheck_values('x')", "x = -2") is None


@pytest.mark.parametrize(("reference", "option"), [("x = len", ""), ("x = 1", "valid=lambda x: x > 1")])
def test_a_reference_value_that_cannot_pass_is_the_tests_fault(reference, option):
    with pytest.raises(RuntimeError, match="This test is at fault"):
        judge(reference, f"check_values('x', {option})", reference)


ONE = "pick = 'b'", "check_choice('pick', why={'a': 'Too early.', 'c': 'Too late.'})"
SEVERAL = "pick = {'a', 'c'}", "check_choice('pick', why={'b': 'Harmless.', 'd': 'Normal.'})"


@pytest.mark.parametrize(
    ("question", "pick"),
    [(ONE, pick) for pick in ("'B'", "' (b) '", "['b']", "'b.'", "np.str_('b')")]
    + [(SEVERAL, pick) for pick in ("['C', 'a']", "'a, c'", "'ca'", "'A and C'", "np.array(['a', 'c'])")]
    + [(("pick = 2", "check_choice('pick')"), pick) for pick in ("'2'", "2.0")],
)
def test_a_right_choice_passes_however_it_is_written(question, pick):
    assert judge(*question, f"pick = {pick}") is None


@pytest.mark.parametrize(
    ("question", "pick", "headline", "reasons"),
    [
        (ONE, "'A'", "pick is not right.", ["Too early."]),
        (ONE, "'z'", "pick is not right.", []),
        (ONE, "None", "pick holds no choice.", []),
        (ONE, "'abc'", "pick should hold one option only.", []),
        (SEVERAL, "'a'", "pick is incomplete", []),
        (SEVERAL, "'ad'", "pick is not right.", ["Normal."]),
        (SEVERAL, "'abcd'", "pick is not right.", ["Harmless."]),
    ],
)
def test_a_wrong_choice_is_explained_without_leaving_only_the_right_one(question, pick, headline, reasons):
    first, _, *rest = judge(*question, f"pick = {pick}").message.splitlines()
    assert first.startswith(headline)
    assert [line.partition(":")[2].strip() for line in rest] == reasons


def test_a_wrong_choice_can_be_a_named_mistake():
    test = "mistake('peeks', 'That is the test set.', pick='c')\n" + ONE[1]
    assert judge(ONE[0], test, "pick = 'C'").mistakes == ("peeks",)
    assert judge(ONE[0], test, "pick = 'a'").mistakes == ()


def test_explaining_the_right_option_as_wrong_is_the_tests_fault():
    with pytest.raises(RuntimeError, match="why= explains 'b'"):
        judge(ONE[0], "check_choice('pick', why={'b': 'No.'})", ONE[0])


ROLES = (
    "roles = {1: 'input', 2: 'target'}",
    """
    check_matching("roles", why={1: "When is it known?", (1, "id"): "It varies."}, options=["input", "target", "id"])
    """,
)


@pytest.mark.parametrize("roles", ["{'2': 'Target ', 1: 'INPUT'}", "['input', 'target']"])
def test_a_right_matching_passes_as_a_dict_or_a_list(roles):
    assert judge(*ROLES, f"roles = {roles}") is None


@pytest.mark.parametrize(
    ("roles", "words"),
    [
        ("{1: 'target', 2: 'target'}", "About 1:   When is it known?"),
        ("{1: 'id', 2: 'target'}", "About 1:   It varies."),
        ("{1: 'input', 2: 'id'}", "About 2:   Look at this one again."),
        ("{1: 'inptu', 2: 'target'}", "'inptu' is not one of the labels on offer."),
        ("{1: 'input', 2: None}", "roles has no label for 2."),
        ("'input'", "roles should be a dict"),
    ],
)
def test_a_wrong_matching_is_explained_item_by_item(roles, words):
    assert words in judge(*ROLES, f"roles = {roles}").message


PLAN = (
    "plan = ['split', 'list', 'fit']",
    """
    mistake("fits-first", "The fit has seen every row.", plan=["list", "fit", "split"])
    check_order("plan", rules=[("split", "fit", "Fit to which rows?"), ("list", "fit", "Fit what?")])
    """,
)


@pytest.mark.parametrize("plan", ["('list', 'split', 'fit')", "'Split -> List -> Fit'"])
def test_every_valid_order_passes(plan):
    assert judge(*PLAN, f"plan = {plan}") is None


@pytest.mark.parametrize(
    ("plan", "words", "mistakes"),
    [
        ("'fit, list, split'", "Fit to which rows?", ("fits-first",)),
        ("'split, fit, list'", "Fit what?", ()),
        ("'split, fit'", "each of the 3 steps once", ()),
        ("'split, list, fit, fit'", "each of the 3 steps once", ()),
        ("None", "It doesn't have the form", ()),
    ],
)
def test_an_invalid_order_is_told_the_first_rule_that_it_breaks(plan, words, mistakes):
    failed = judge(*PLAN, f"plan = {plan}")
    assert words in failed.message
    assert failed.mistakes == mistakes


@pytest.mark.parametrize(("given", "is_right"), [("1234567.0", True), ("'1234567'", True), ("1234568.0", False)])
def test_a_long_number_as_a_label_keeps_every_digit(given, is_right):
    assert (judge("count = 1234567", "check_choice('count')", f"count = {given}") is None) == is_right
