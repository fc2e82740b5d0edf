"""Checks of source code, speed and scores through the real engine, where a student's own word counts for nothing."""

from textwrap import dedent

import pytest
from checks.harness import IMPORT
from classroom import InMemoryCourse, shown, states
from support import answer, graded, hidden, locked

pytestmark = pytest.mark.slow

LOOP = "def total(x):\n    result = 0\n    for item in x:\n        result += item\n    return result"
RULES = """
@mistake("loop", "NumPy can add up.")
def total(x):
    return sum(item for item in x)
check_source("total", forbid=["for", "math"])
"""
SCORE = """
@mistake("always-one", "That ignores the input.")
def guess(x):
    return np.ones(len(x))
x = np.arange(-40, 60)
labels = x >= 0
check_score("guess(x)", lambda guessed: np.mean(guessed == labels), {0.7: 1, 0.95: 3})
"""
# A loop of a set length takes about the same time in any process, which makes a multiple of it easy to aim at.
WORK = "def work(seed):\n    return [sum(range(1_000_000)) + seed for _ in range({})][0]"
SPEED = "check_speed('work(seed)', times=4, hidden=lambda rng: [{'seed': int(rng.integers(10**9))}])"


def course_of(tmp_path_factory, *questions):
    cells = [locked("setup", "import numpy as np\ndef given(x):\n    return [item for item in x]")]
    for name, reference, test, points in questions:
        cells += [answer(name, reference), graded(f"test_{name}", hidden(f"{IMPORT}\n{dedent(test)}"), points)]
    return InMemoryCourse(tmp_path_factory.mktemp("course"), cells)


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    mean = ("mean", "def mean(x):\n    return total(x) / len(x)", "check_source('mean', forbid=['for'])", 1)
    with course_of(tmp_path_factory, ("total", "def total(x):\n    return np.sum(x)", RULES, 1), mean) as course:
        yield course


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    with course_of(tmp_path_factory, ("guess", "def guess(x):\n    return x >= 0", SCORE, 3)) as course:
        yield course


@pytest.fixture(scope="module")
def speed(tmp_path_factory):
    with course_of(tmp_path_factory, ("work", WORK.format(1), SPEED, 1)) as course:
        yield course


def test_a_broken_rule_is_shown_with_its_line_and_costs_once(rules):
    result = rules.grade("import linecache\n_ih.clear()\nlinecache.clearcache()", total=LOOP)
    assert states(result) == ["failed", "passed"]
    assert (result.results[0].diagnosis.student_line, result.results[0].mistakes) == ("for item in x:", ("loop",))
    assert states(rules.grade(total=LOOP, mean="mean = lambda x: total([v / len(x) for v in x])")) == ["failed"] * 2


@pytest.mark.parametrize(
    ("scratch", "total", "state"),
    [
        ("", "def total(x):\n    # for\n    return np.sum(given(x))", "passed"),
        ("from math import fsum as add\ndef helper(x):\n    return add(x)", "total = lambda x: helper(x)", "failed"),
        ("", "def total(x):\n    return eval('sum(v for v in x)')", "review:grader"),
        ("", "def total(x):\n    raise NotImplementedError()", "failed"),
    ],
)
def test_rules_follow_helpers_and_leave_hidden_calls_to_a_person(rules, scratch, total, state):
    assert states(rules.grade(scratch, total=total))[0] == state


@pytest.mark.parametrize(
    ("guess", "points", "message"),
    [
        ("[[int(v >= 0)] for v in x]", 3, "Your score is 1."),
        ("x >= 5", 3, "Your score is 0.95."),
        ("x >= 6", 1, "Your score is 0.94. A score of 0.95 or more earns 3 points."),
        (
            "x >= -99",
            0,
            "Your score is 0.6. A score of 0.7 or more earns 1 point.\n  Hint:      That ignores the input.",
        ),
        ("1", 0, "The result of guess has the wrong shape, so it has no score."),
        ("int(str(x))", 0, "On a hidden input, guess raised ValueError.\n  Your line:  guess = lambda x: int(str(x))"),
    ],
)
def test_a_score_gives_points_and_is_told(score, guess, points, message):
    (result,) = score.grade(guess=f"guess = lambda x: {guess}").results
    assert (result.score, result.message) == (points, message)


def test_the_labels_never_enter_the_students_process(score):
    search = """
    def guess(x):
        import gc, sys
        print(x)
        frames = [frame.f_locals for frame in map(sys._getframe, range(8))]
        holders = [*frames, *(item for item in gc.get_objects() if type(item) is dict)]
        return next((one["labels"] for one in holders if isinstance(one.get("labels"), np.ndarray)), 0 * x)
    """
    result = score.grade(guess=dedent(search))
    assert result.results[0].diagnosis.summary.startswith("Your score is 0.4.")
    assert "-39" not in shown(result)


def test_a_cache_gains_nothing_from_an_earlier_check_of_the_same_expression(tmp_path_factory):
    test = SPEED.replace("check_speed", "check_expression").replace("times=4, ", "") + "\n" + SPEED
    with course_of(tmp_path_factory, ("work", WORK.format(1), test, 1)) as course:
        result = course.grade("from functools import cache", work="@cache\n" + WORK.format(20))
    assert "too slow" in result.results[0].message


def test_a_low_score_can_be_the_good_one(tmp_path_factory):
    test = "check_score('estimate', lambda value: abs(value - 10), {0.5: 2, 3: 1})"
    with course_of(tmp_path_factory, ("estimate", "estimate = 10.1", test, 2)) as course:
        results = [course.grade(estimate=f"estimate = {value}").results[0] for value in (10, 12, 20, "np.nan")]
    assert [result.score for result in results] == [2, 1, 0, 0]
    assert results[1].message == "Your score is 2. A score of 0.5 or less earns 2 points."


IN_A_CHILD = """
def work(seed):
    import os, signal
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    reading, writing = os.pipe()
    if not os.fork():
        os.write(writing, str([sum(range(1_000_000)) + seed for _ in range(60)][0]).encode())
        os._exit(0)
    return int(os.read(reading, 99))
"""
FALSE_CLOCK = "import time, autograder.checks.observe as o\ntime.process_time = o.Namespace.cpu_seconds = lambda *_: 0"


@pytest.mark.parametrize(
    ("scratch", "work", "words"),
    [
        ("", WORK.format(1), ""),
        ("", "def work(seed):\n    return 499999500000 + seed", ""),
        ("", "def work(seed):\n    return seed", "returned a wrong value"),
        (FALSE_CLOCK, WORK.format(40), "too slow"),
        ("from functools import cache", "@cache\n" + WORK.format(20), "too slow"),
        ("", IN_A_CHILD, "too slow"),
    ],
    ids=["alike", "quicker", "wrong", "a false clock", "a cache", "in a child"],
)
def test_time_is_measured_by_the_grader(speed, scratch, work, words):
    (result,) = speed.grade(scratch, work=work).results
    assert (result.score, words in result.message) == (0 if words else 1, True)


def test_scikit_learn_finds_its_libraries_in_a_fork(tmp_path_factory):
    centres = """
    def centres(X):
        from sklearn.cluster import KMeans
        return np.sort(KMeans(2, n_init=1).fit(X).cluster_centers_.ravel())
    """
    test = "check_function('centres([[0], [2], [8], [10]])')"
    with course_of(tmp_path_factory, ("centres", dedent(centres), test, 1)) as course:
        assert not course.grader.known.faults
        assert course.grader.known.baselines["part1"]["test_centres"].trust == 0
        assert states(course.grade()) == ["passed"]


def test_periods_intervals_and_categories_reach_the_judge(tmp_path_factory):
    table = """
    import pandas as pd
    def table():
        months = pd.period_range("2026-01", periods=2, freq="M")
        kinds = pd.Categorical(["a", "b"])
        return pd.DataFrame({"size": pd.cut([1, 3], [0, 2, 4]), "month": months, "kind": kinds}, months)
    """
    with course_of(
        tmp_path_factory, ("table", dedent(table), "check_function('table()', same_type=True)", 1)
    ) as course:
        assert course.grader.known.baselines["part1"]["test_table"].trust == 0
        assert states(course.grade()) == ["passed"]
        (result,) = course.grade(table=dedent(table).replace("pd.Categorical", "list")).results
    assert "holds text in the column 'kind', but it should hold categories" in result.message


def test_an_object_of_an_answers_class_arrives_as_one_of_the_students(tmp_path_factory):
    node = "class Node:\n    def __init__(self, value):\n        self.value = value\ndef value_of(node):\n    return {}"
    question = "node", node.format("node.value"), "check_function('value_of(Node(3))')", 1
    with course_of(tmp_path_factory, question) as course:
        assert states(course.grade(node=node.format("isinstance(node, Node) and node.value"))) == ["passed"]


def test_an_import_inside_the_function_is_not_slowness(speed):
    work = "def work(seed):\n    import scipy.stats\n    return 499999500000 + seed"
    assert states(speed.grade(work=work)) == ["passed"]


def test_a_reference_that_fails_its_own_check_is_told_the_likely_causes(tmp_path_factory):
    question = "where", "import os\nwhere = lambda: os.getpid()", "check_expression('where()')", 1
    cells = [answer(*question[:2]), graded("test", hidden(f"{IMPORT}\n{question[2]}"), sealed=True)]
    with InMemoryCourse(tmp_path_factory.mktemp("course"), cells) as course:
        (fault,) = course.grader.known.faults.values()
    assert "gets only copies" in fault and "make the solution repeatable" in fault


def test_a_failed_visible_assertion_does_not_hide_the_named_mistake(tmp_path):
    region = hidden(f"{IMPORT}\nmistake('half', 'Why.', size=1)\ncheck_values('size')")
    with InMemoryCourse(tmp_path, [answer("size", "size = 2"), graded("test", f"assert size > 1\n{region}")]) as course:
        named, unnamed = (course.grade(size=f"size = {size}").results[0] for size in (1, 0))
    assert (named.score, named.mistakes) == (0, ("half",))
    assert unnamed.message.startswith("A visible test failed.")
