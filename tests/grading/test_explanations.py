"""What a student is told about a plain test, and that nothing hidden is part of it."""

import pytest
from classroom import InMemoryCourse, shown, states
from support import answer, cell_named, graded, hidden, locked, markdown, notebook, run, save

from autograder.grading.instructor_messages import messages_of

both_ways = pytest.mark.parametrize("sealed", [False, True])
pytestmark = pytest.mark.slow
SCALE = "import numpy as np\ndef scale(x):\n    return np.array(x) * 2"


def scale(body):
    return f"import numpy as np\ndef scale(x):\n    {body}"


def course(folder, *tests, sealed=False):
    cells = [graded(f"t{number}", test, sealed=sealed) for number, test in enumerate(tests)]
    return InMemoryCourse(folder, [answer("scale", SCALE), *cells])


@both_ways
def test_the_form_of_a_wrong_result_is_told_without_any_size(tmp_path, sealed):
    test = hidden("for x in ([31], [31, 41, 59]):\n    got = scale(x)\n    assert (got - 2 * np.array(x) == 0).all()")
    told = {
        "print(x)": "`scale` returned None. Check that it ends with `return`",
        "return 'x'": "`scale` returned a string, where the instructor's solution has a NumPy array.",
        "return np.array([x]) * 3": "`scale` returned a NumPy array with more dimensions than",
        "return np.array(x[:2]) * 2": "`scale` returned a NumPy array of another length than",
        "return np.array(x)": "A hidden test of `scale` got a result that it did not expect.",
        "return x[7]": "A hidden test called `scale`, which raised IndexError.\n  Your line:  return x[7]",
    }
    with course(tmp_path, test, sealed=sealed) as bench:
        for body, sentence in told.items():
            result = bench.grade(scale=scale(body))
            assert states(result) == ["failed"]
            assert result.results[0].message.startswith(sentence)
            assert not any(digit in result.results[0].message for digit in "1234569")


@both_ways
def test_the_instructors_literal_message_is_shown(tmp_path, sealed):
    told = {
        "assert scale([7])[0] == 14, 'Double each item.'": "Double each item.",
        "r = scale([7])\nassert r[0] == 14, f'Your result {r} is too small'": "Your result … is too small",
        "assert scale([7])[0] == 14, 'It fails on %s, sadly' % [7]": "It fails on …, sadly",
        "np.testing.assert_allclose(scale([7]), [14], err_msg='Not doubled.')": "Not doubled.",
        "import unittest\nunittest.TestCase().assertEqual(scale([7])[0], 14, 'Look again.')": "Look again.",
        "if scale([7])[0] != 14:\n    raise AssertionError('Twice, please.')": "Twice, please.",
        "def check():\n    assert scale([7])[0] == 14, 'From a helper.'\ncheck()": "From a helper.",
    }
    with course(tmp_path, *map(hidden, told), sealed=sealed) as bench:
        results = bench.grade(scale=scale("return np.array(x)")).results
    assert [one.message for one in results] == [f"A hidden test of `scale` failed: {text}" for text in told.values()]


@pytest.mark.parametrize(
    ("condition", "message", "is_withheld"),
    [
        ("f(977) == 5", "Try 977.", True),
        ("f(1000000) == 5", "Try 1,000,000.", True),
        ("abs(f(9) - 0.33333) < 1e-9", "It is about 33%.", True),
        ("f(9) == 9**3", "It should be 729.", True),
        ("f([4, 2, 3])", "It fails on (4 2 3).", True),
        ("f(9) == 7", "It should be seven.", True),
        ("f('Hello, World')", "It fails on hello world.", True),
        ("f('abc') == 'abc'[::-1]", "It should be 'cba'.", True),
        ("choice.lower() == 'ridge'", "It is Ridge.", True),
        ("choice == 3", "It is 3.", True),
        ("choice is True", "The claim is true.", True),
        ("len(f(9)) == 3", "Return 3 columns.", False),
        ("f(9).ndim == 2", "Question 8 asks for a 2D array.", False),
        ("'price' in f(9)", "Keep the column 'price'.", False),
        ("f([]) is None", "Mind the empty list.", False),
    ],
)
def test_a_message_that_repeats_a_hidden_value_is_withheld(tmp_path, condition, message, is_withheld):
    task = markdown("Return 3 columns, one of them price. Choose lasso or ridge, or else 2, 3 or 4.")
    cells = [task, answer("f", "def f(x): ...\nchoice = ..."), graded("t", hidden(f"assert {condition}, {message!r}"))]
    (template,) = InMemoryCourse(tmp_path, cells).assignment.notebooks
    (found,) = messages_of(template, template.cells[-1]).values()
    assert bool(found.repeats) == is_withheld


@both_ways
def test_a_students_process_cannot_put_words_on_the_page(tmp_path, sealed):
    smugglers = [
        "return type(f'n{x[0]}', (), {})()",
        "return np.zeros(x[0])",
        "assert False, x",
        "import builtins; E = type(f'n{x[0]}', (Exception,), {}); setattr(builtins, E.__name__, E); raise E",
        "return x\nexec('from autograder.checks import Failed\\ndef scale(x): raise Failed(str(x))')",
        "globals().setdefault('kept', []).append(x); print(kept); return kept",
    ]
    tests = hidden("assert list(scale([977])) == [1954], 'Not 1954.'"), "assert list(scale([1])) == [2]"
    with course(tmp_path, *tests, sealed=sealed) as bench:
        for body in smugglers:
            result = bench.grade(scale=scale(body))
            said = shown(result) + "".join(one.diagnosis.printed for one in result.results)
            assert "977" not in said
            assert "1954" not in said


@both_ways
def test_a_visible_comparison_shows_both_sides(tmp_path, sealed):
    sides = {
        "assert scale([2])[0] == 4\n" + hidden("assert scale([9])[0] == 18"): ("scale([2])[0] = 6", "4"),
        "want = [2]\nassert np.allclose(scale([1]), want)": ("scale([1]) = array([3])", "want = [2]"),
        "assert all(abs(scale(n) - 2 * n) < 1e-9 for n in (0, 5))": ("scale(n) = 15", "2 * n = 10"),
    }
    with course(tmp_path, *sides, sealed=sealed) as bench:
        results = bench.grade(scale=scale("return np.array(x) * 3")).results
    assert [(one.diagnosis.left, one.diagnosis.right) for one in results] == list(sides.values())


@both_ways
def test_equal_wrong_values_have_equal_digests(tmp_path, sealed):
    with course(tmp_path, hidden("assert list(scale([3, 4])) == [6, 8]"), sealed=sealed) as bench:
        bodies = ["return np.array(x) * 3", "return np.add(x, x) + x", "return np.array(x)", "return object()", "1 / 0"]
        thrice, also_thrice, once, *unknown = (
            bench.grade(scale=scale(body)).results[0].diagnosis.behaviour for body in bodies
        )
    assert thrice == also_thrice != once
    assert thrice
    assert unknown == ["", ""]


def test_a_function_that_works_in_place_is_not_blamed_for_returning_none(tmp_path):
    test = hidden("rows = [2, 1]\ndone = order(rows)\nassert done is None and rows == [1, 2]")
    with InMemoryCourse(tmp_path, [answer("order", "def order(x):\n    x.sort()"), graded("t", test)]) as bench:
        diagnosis = bench.grade(order="def order(x):\n    pass").results[0].diagnosis
    assert ("None" in diagnosis.summary, diagnosis.behaviour) == (False, "")


def test_watching_changes_nothing_that_a_test_can_see(tmp_path):
    given = (
        "import sys, weakref, numpy as np\nlog = []\n"
        "class Loud:\n    def __bool__(self): log.append('bool'); return True\n"
        "    def __eq__(self, other): log.append('eq'); return self\n"
        "    def __repr__(self): log.append('repr'); return ''"
    )
    solution = "def make(kind):\n    log.append(sys._getframe(1).f_code.co_name)\n    return kind()"
    tests = [
        "assert make(Loud) == make(int)\nassert log == ['<module>', '<module>', 'eq', 'bool']",
        "one = Loud()\nassert make(lambda: one) is one\nref = weakref.ref(one)\ndel one\nassert ref() is None",
        "a = make(lambda: np.zeros(2))\na.resize(5)",
        "def later():\n    assert make(int) == 0",
        "later()\nlog.clear()\nassert make(Loud) is None",
        "assert log == ['<module>']",
    ]
    cells = [locked("given", given), answer("make", solution), *(graded(f"t{n}", t) for n, t in enumerate(tests))]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grader.reference) == ["passed"] * 4 + ["failed", "passed"]


def test_from_build_to_the_page(tmp_path):
    draws = "import matplotlib.pyplot as plt\nplt.plot(scale([1, 2]));\nprint('It starts at', scale([1])[0])"
    source = notebook(
        answer("scale", scale("### BEGIN SOLUTION\n    return np.array(x) * 2\n    ### END SOLUTION")),
        graded("secret", hidden("assert scale([977])[0] == 1954, 'Try 977.'")),
        graded("open", hidden("assert scale([5])[0] == 10, 'Double <b>each</b> item.'")),
        graded("look", draws, 0),
        graded("praise", "scale([1]);\nprint('It runs.')", 0),
    )
    save(tmp_path / "nbgrader_config.py", "c = get_config()")
    save(tmp_path / "source/hw/hw.ipynb", source)
    built = run(tmp_path, "autograder", "build", "hw")
    said = " ".join((built.stdout + built.stderr).split())
    assert 'cell 2 (secret): students will not see the message "Try 977."' in said
    cell_named(source, "scale")["source"] = scale("return np.array(x) * 3")
    save(tmp_path / "submitted/ada/hw/hw.ipynb", source)
    run(tmp_path, "autograder", "grade", "hw")
    run(tmp_path, "autograder", "feedback", "hw")
    page = (tmp_path / "feedback/ada/hw/hw.html").read_text()
    for part in ("Double &lt;b&gt;each", "<pre>It starts at 3</pre>", "<pre>It runs.</pre>", 'alt="The test drew"'):
        assert part in page
    assert "Try 977" not in page
