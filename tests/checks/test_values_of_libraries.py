"""Frames count with their labels, and whatever is like a number or an array counts as its value.

Each case runs in the student's own process, as under nbgrader, and through the judge.
"""

import pytest
from checks.harness import IMPORT, judge
from classroom import InMemoryCourse, states
from support import answer, graded, hidden, locked

pytestmark = pytest.mark.slow

SETUP = "import numpy as np\nimport pandas as pd\nimport scipy.sparse, sympy"
TABLE = "pd.DataFrame({'k': ['b', 'a', None], 'v': [1, 2, 4]}, index=[7, 8, 9])"
QUESTIONS = {
    "frame": ("t.assign(w=t.v * 2)", f'check_function("f({TABLE})")'),
    "series": ("t.groupby('k').v.sum()", f'check_function("f({TABLE})")'),
    "view": ("t.assign(w=t.v * 2)", f"check_function(\"f({TABLE})\", view=lambda result, t: result['w'])"),
    "power": ("3**t", 'check_function("f(2)", hidden=lambda rng: [38])'),
    "powers": ("[3**t, 3**50]", 'check_function("f(38)")'),
    "array": ("np.eye(t)", 'check_function("f(2)", view=lambda result, t: result[:, 0])'),
    "number": ("t / 4", 'check_function("f(2)")'),
    "sparse": ("t.sum()", 'check_function("f(scipy.sparse.eye(2))")'),
    "dok": ("scipy.sparse.eye(t).todok()", 'check_function("f(2)")'),
    "draw": ("np.random.rand(t)", 'check_function("f(2)", hidden=lambda rng: [3])'),
}
CASES = [
    ("frame", "pd.concat([t, (t.v + t.v).rename('w')], axis=1)", ""),
    ("frame", "t.assign(w=t.v * 2.0).convert_dtypes()", ""),
    ("frame", "t.assign(w=t.v * 2).astype({'k': 'category'})", ""),
    ("frame", "t.assign(double=t.v * 2)", "'double' where it should have 'w'"),
    ("frame", "t.assign(w=t.v * 2).to_numpy()", "should be a DataFrame of shape (3, 3)"),
    ("frame", "t.assign(w=t.v * 2).set_axis(['k', 'w', 'v'], axis=1)", "columns in another order"),
    ("frame", "t.assign(w=t.v * 2).reset_index(drop=True)", "has the row label 0 where"),
    ("frame", "t.assign(w=t.v)", "is not right in the column 'w'"),
    ("frame", "t.insert(2, 'w', t.v * 2) or t", "changed its argument t"),
    ("series", "pd.Series({'a': 2, 'b': 1})", ""),
    ("series", "pd.Series({'b': 2, 'a': 1})", "pairs its row labels with the wrong values"),
    ("series", "np.array([2, 1])", "should be a Series of length 2"),
    ("view", "pd.DataFrame({'w': t.v * 2})", ""),
    ("power", "np.int64(3) ** t", ""),
    ("power", "int(float(3**t))", "a wrong value"),
    ("power", "float(3**t)", "a wrong value"),
    ("powers", "(3**t, sympy.Integer(3) ** 50)", ""),
    ("powers", "[3**t, 3**50 + 1]", "not right"),
    ("array", "pd.DataFrame(np.eye(t))", ""),
    ("array", "scipy.sparse.eye(t)", ""),
    ("array", "sympy.eye(t)", ""),
    ("number", "sympy.Rational(t, 4)", ""),
    ("number", "sympy.sqrt(t) ** 2 / 4.0", ""),
    ("number", "sympy.Symbol('x')", "another kind of object"),
    ("sparse", "t.tocsr().diagonal().sum()", ""),
    ("dok", "scipy.sparse.eye(t).tocsr()", ""),
    ("dok", "(2 * scipy.sparse.eye(t)).todok()", "not right"),
    ("dok", "{}", "should be an array"),
    ("draw", "[np.random.random() for _ in range(t)]", ""),
]


def function(body):
    return f"{SETUP}\ndef f(t):\n    return {body}"


@pytest.fixture(scope="module")
def benches(tmp_path_factory):
    """One notebook for each question."""
    books = [
        [locked("setup", SETUP), answer(name, function(body)), graded("t", hidden(f"{IMPORT}\n{test}"), sealed=True)]
        for name, (body, test) in QUESTIONS.items()
    ]
    with InMemoryCourse(tmp_path_factory.mktemp("course"), *books) as bench:
        assert set(states(bench.grade())) == {"passed"}
        yield bench


@pytest.mark.parametrize(("question", "body", "fault"), CASES)
def test_an_answer_gets_the_same_verdict_in_both_places(benches, question, body, fault):
    reference, test = QUESTIONS[question]
    failure = judge(function(reference), test, function(body))
    result = benches.grade(**{question: function(body)}).results[list(QUESTIONS).index(question)]
    assert result.message == (failure.message if failure else "")
    assert fault in result.message if fault else result.state == "passed"
