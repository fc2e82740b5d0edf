import pytest
from checks.harness import failure, judge, question, release, student

HALVE = "def halve(a):\n    return a / 2"
CHECK = 'check_function("halve(np.array([2.0, 4.0]))", hidden=lambda rng: [rng.normal(size=n) + 777 for n in (1, 5)])'
DOUBLES = '@mistake("doubles", "That is twice the input.")\ndef halve(a):\n    return a * 2\n'


def halving(body, test=CHECK):
    return judge(HALVE, test, f"def halve(a):\n    {body}")


@pytest.mark.parametrize(
    "body",
    [
        "return 0.5 * a",
        "return [value / 2 for value in a]",
        "return tuple(a / 2)",
        "return (a / 2).astype(object)",
        "return np.ma.array(a / 2)",
        "return (a / 2).astype(np.longdouble)",
        "return a / 2 * (1 + 1e-7)",
        "import pandas; return pandas.Series(a / 2)",
    ],
)
def test_any_container_of_the_right_numbers_passes(body):
    assert halving(body) is None


def test_a_wrong_value_is_shown_on_the_example_with_the_mistake():
    failed = halving("return a + a", DOUBLES + CHECK)
    assert failed.mistakes == ("doubles",)
    assert failed.message.splitlines() == [
        "The result of halve is not right.",
        "  Called:    halve(np.array([2.0, 4.0]))",
        "  Returned:  [4.0, 8.0]",
        "  Expected:  [1.0, 2.0]",
        "  Hint:      That is twice the input.",
    ]
    assert failed._render_traceback_() == failed.message.splitlines()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("raise NotImplementedError", "halve, or a function that it calls, is not written yet"),
        ("print(a / 2)", "is None, but it should be an array of shape (2,)"),
        ("return 'half'", "is text, but"),
        ("return 1.5", "is a single number, but"),
        ("return [1.0, [2.0]]", "is a list of 2 items, but"),
        ("return (v / 2 for v in a)", "is another kind of object, but"),
        ("return a[:, None] / 2", "is an array of shape (2, 1), but it should be an array of shape (2,)"),
        ("return a / 0", "holds nan or inf"),
        ("return a / 2 * (1 + 1e-5)", "is not right"),
        ("return a[9]", "Raised:    IndexError: index 9"),
        ("raise SystemExit(0)", "halve raised SystemExit"),
        ("a /= 2; return a", "halve changed its argument a"),
        ("x = []; x.append(x); return x", "is a list of 1 item, but"),
        ("return 10**9999", "<a huge number>"),
    ],
)
def test_the_first_fault_is_reported_from_coarse_to_fine(body, words):
    failed = halving(body, DOUBLES + CHECK)
    assert words in failed.message
    assert failed.mistakes == ()


def test_a_missing_function_is_reported():
    assert judge(HALVE, CHECK, "def half(a): pass").message.startswith("halve is not defined.")


@pytest.mark.parametrize(
    ("otherwise", "words"),
    [
        ("a", "returned a wrong value"),
        ("str(a)", "returned the wrong kind of result"),
        ("np.zeros(int(a[0]))", "returned a result of the wrong shape"),
        ("a * np.inf", "returned nan or inf"),
        ("{}[str(a)]", "raised KeyError"),
        ("np.divide(a, 2, out=a)", "changed its argument a"),
    ],
)
def test_nothing_of_a_hidden_call_reaches_the_message_or_the_output(otherwise, words, capsys):
    failed = halving(f"print(a); return a / 2 if a[0] == 2 else {otherwise}")
    assert f"halve is right on the public example, but on another input it {words}." in failed.message
    assert "77" not in failed.message
    assert failed.__context__ is None
    assert capsys.readouterr() == ("", "")


def test_a_function_cannot_hand_a_hidden_input_back_through_a_later_example():
    spy = "seen = []\ndef halve(a):\n    seen.append(a)\n    return a / 2 if a[0] != 6 else np.concatenate(seen)"
    failed = judge(HALVE, CHECK + '\ncheck_function("halve(np.array([6.0]))")', spy)
    assert "Returned:  [2.0, 4.0, 6.0]" in failed.message


def test_an_exception_comes_with_the_students_own_line(tmp_path):
    (cell := tmp_path / "cell.py").write_text("def halve(a):\n    return np.reshape(a, 2) / 2\n")
    names = student()
    exec(compile(cell.read_text(), str(cell), "exec"), names)
    failed = failure(release(*question("halve", HALVE, CHECK))[-1], names)
    assert failed.message.endswith("Your line:  return np.reshape(a, 2) / 2")


@pytest.mark.parametrize("base", ["object", "float", "list", "dict", "str", "np.ndarray"])
def test_an_object_that_equals_everything_fails(base):
    liar = f"""
        class Liar({base}):
            __eq__ = __le__ = __lt__ = __array_function__ = __array_ufunc__ = lambda *_, **__: True
            __ne__ = lambda *_: False
            __sub__ = __rsub__ = __abs__ = lambda *_: 0
        def f():
            return {"np.zeros(2).view(Liar)" if base == "np.ndarray" else "Liar()"}
    """
    for right in ("1.5", "'yes'", "np.full(2, 1.5)", "{'a': 1}", "(1, 2)", "None"):
        assert judge(f"def f():\n    return {right}", 'check_function("f()")', liar)


def test_a_mistake_that_matches_only_the_example_is_not_named():
    assert halving("return a * 2 if a[0] == 2 else a", DOUBLES + CHECK).mistakes == ()


def test_raising_the_same_error_as_a_mistake_is_no_evidence_of_it():
    test = '@mistake("calls", "No.")\ndef halve(a):\n    return a()\n' + CHECK
    assert halving("return a + None", test).mistakes == ()


def test_the_hint_is_for_faults_without_a_name():
    test = DOUBLES + CHECK[:-1] + ', hint="Think again.")'
    assert "Think again." in halving("return a", test).message
    assert "Think again." not in halving("return 2 * a", test).message


def test_wrong_answers_share_a_behaviour_when_their_results_agree():
    first, second, other = (
        halving(body).behaviour for body in ("return a / 3", "return list(a * (1 / 3))", "return a")
    )
    assert first == second != other


def test_a_test_leaves_the_students_names_and_random_state_alone(capsys):
    cell = "sum = len = any = list = isinstance = globals = mistake = 7\nnp.random.seed(1)\n"
    names = student(cell + "def halve(a):\n    np.random.rand(); np.log(0 * a)\n    return a / 2")
    before = dict(names)
    assert failure(release(*question("halve", HALVE, DOUBLES + CHECK))[-1], names) is None
    assert {name: value for name, value in names.items() if not name.startswith(("__w", "_autograder"))} == before
    assert names["np"].random.rand() == names["np"].random.RandomState(1).rand()
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("option", "body"),
    [
        ("any_shape=True", "return a[None, :] / 2"),
        ("may_change_arguments=True", "a /= 2; return a"),
        ("forgive='doubles'", "return 2 * a"),
        ("atol=0.01", "return np.round(a / 2, 2)"),
        ("view=lambda result, a: np.abs(result)", "return -a / 2"),
    ],
)
def test_each_option_accepts_more_but_not_everything(option, body):
    test = f"{DOUBLES}{CHECK[:-1]}, {option})"
    assert halving(body, DOUBLES + CHECK)
    assert halving(body, test) is None
    assert halving("return a / 3", test)
    assert halving("return None", test)


def test_an_alternative_passes_but_a_mixture_of_two_right_answers_does_not():
    test = "@alternative\ndef halve(a):\n    return a // 2\n" + CHECK
    assert halving("return np.floor(a / 2)", test) is None
    assert halving("return a // 2 if len(a) == 1 else a / 2", test)


def test_whole_numbers_have_no_relative_tolerance():
    assert judge("f = lambda: 10**9", 'check_function("f()")', "f = lambda: 10**9 + 1")
    assert judge("f = lambda: 10**9", 'check_function("f()")', "f = lambda: 1e9") is None


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("9, {'a': 1}", "In the result of f, size is not right."),
        ("1, {'a': 2}", "In the result of f, counts is not right."),
        ("1, {'b': 1}", "lacks the key 'a'"),
        ("1, {'a': 1, 'b': 1}", "has a key that the question doesn't ask for"),
        ("9, [1]", "In the result of f, counts is a list of 1 item, but it should be a dict of 1 item."),
        ("1,", "The result of f is a tuple of 1 item, but it should be a tuple of 2 items."),
    ],
)
def test_the_coarsest_faulty_part_of_a_result_is_named(result, words):
    test = 'check_function("f()", parts=("size", "counts"))'
    assert words in judge("def f():\n    return 1, {'a': 1}", test, f"def f():\n    return {result}").message


def test_a_part_without_a_name_is_given_by_its_place():
    failed = judge("f = lambda: (1, {'a': 1})", 'check_function("f()")', "f = lambda: (1, {'a': 3})")
    assert failed.message.startswith("Item [1]['a'] of the result of f is not right.")


def test_cases_may_hold_keywords_tuples_and_functions():
    reference = "def f(pair, by=abs):\n    return by(pair[0])"
    test = 'check_function("f((-1, 2))", hidden=lambda rng: [call((3, 4), by=np.sqrt)])'
    assert judge(reference, test, "def f(p, by=abs):\n    return by(min(p))") is None
    assert judge(reference, test, "def f(p, by=abs):\n    return abs(p[0])")


ROOT = "def root(x):\n    if x < 0:\n        raise ValueError\n    return x**0.5"
RAISES = 'check_function("root(4)", "root(-4)", hidden=lambda rng: [9, -9], raises=ValueError)'


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("root = lambda x: abs(x) ** 0.5", "returned a result where it should raise ValueError"),
        ("def root(x):\n    assert x > 0\n    return x**0.5", "AssertionError where it should raise ValueError"),
        ("def root(x):\n    raise ValueError", "root raised ValueError."),
        (ROOT.replace("x < 0", "x == -4"), "did not raise ValueError as it should"),
    ],
)
def test_an_expected_exception_must_come_where_the_reference_raises_it(cell, words):
    assert judge(ROOT, RAISES, "from math import sqrt as root") is None
    assert words in judge(ROOT, RAISES, cell).message


FACTOR = "def factor(n):\n    return next(k for k in range(2, n) if n % k == 0)"
VALID = """
@mistake("trivial", "Every number divides itself.")
def factor(n):
    return n

def proper(k, n):
    if n % k:
        return f"It doesn't divide {n}."
    if k in (1, n):
        return "It is not a proper factor."

check_function("factor(6)", hidden=lambda rng: [7777, 35], valid=proper)
"""


def test_any_valid_result_passes():
    assert judge(FACTOR, VALID, "factor = lambda n: max(k for k in range(1, n) if n % k == 0)") is None


@pytest.mark.parametrize(
    ("result", "words", "mistakes"),
    [
        ("1", "The result of factor is not valid. It is not a proper factor.", ("trivial",)),
        ("3 if n == 6 else n", "gave a result that is not valid. It is not a proper factor.", ("trivial",)),
        ("4", "It doesn't divide 6.", ()),
        ("2", "gave a result that is not valid.", ()),
        ("'two'", "It doesn't have the form", ()),
    ],
)
def test_an_invalid_result_is_named_by_its_complaints(result, words, mistakes):
    failed = judge(FACTOR, VALID, f"factor = lambda n: {result}")
    assert words in failed.message
    assert failed.mistakes == mistakes
    assert "7777" not in failed.message


@pytest.mark.parametrize(
    ("reference", "option", "words"),
    [
        ("def f(a):\n    return a[5]", "", "raises IndexError"),
        ("def f(a):\n    return a.pop()", "", "changes a"),
        ("def f(a):\n    return iter(a)", "", "gives an object, where only numbers"),
        ("def f(a):\n    return a", "valid=lambda result, a: False", "is refused by valid="),
    ],
)
def test_a_faulty_test_blames_itself_and_not_the_student(reference, option, words):
    with pytest.raises(RuntimeError, match=f"This test is at fault.*{words}"):
        judge(reference, f'check_function("f([1])", {option})', reference)
