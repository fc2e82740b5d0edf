"""Everyday values reach a sealed test as they are, and none of them lets a student decide a comparison."""

import pytest
from classroom import InMemoryCourse, states
from support import answer, graded, locked

pytestmark = pytest.mark.slow

SYMPY = "import sympy as sp\nx, y = sp.Symbol('x'), sp.Function('y', real=True)"
ATTRIBUTES = "class D(dict): __getattr__ = dict.get\n"
CASES = {
    "a dict with attributes": (
        "from scipy.integrate import solve_ivp",
        "r = solve_ivp(lambda t, y: 0 * y, (0, 1), [2.0], dense_output=True)",
        "assert r.success and r['status'] == 0 and r.sol(0.5)[0] == 2",
    ),
    "a SymPy matrix": (SYMPY, "r = sp.Matrix([[x, 2]])", "assert r == sp.Matrix([[x, 2]]) and r.shape == (1, 2)"),
    "a function in pieces": (SYMPY, "r = sp.Piecewise((x, x > 0), (0, True))", "assert r.subs(x, 1) == 1"),
    "an unknown function": (SYMPY, "r = sp.Eq(y(x).diff(x), x)", "assert r.lhs == y(x).diff(x)"),
    "a factored form": (SYMPY, "r = sp.factor(2 * x + 2)", "assert r == sp.factor(2 * x + 2) != 2 * x + 2"),
    "an expression that is not copied": (
        SYMPY,
        "class g(sp.Function): pass\nr = g(x) + 1",
        "assert str(r) == 'g(x) + 1'",
    ),
    "a sparse matrix": (
        "import scipy.sparse as ss",
        "r = ss.eye(3).tocsr()",
        "assert ss.issparse(r) and r.format == 'csr' and (r != ss.eye(3)).nnz == 0",
    ),
    "a sparse matrix that inherits from dict": (
        "import scipy.sparse as ss",
        "r = ss.eye(3).todok()",
        "assert ss.issparse(r) and r.format == 'dok' and r.shape == (3, 3) and r[0, 1] == 0",
    ),
    "categories": (
        "import pandas as pd",
        "r = pd.Categorical(['b', 'a'], ordered=True).dtype",
        "assert r.ordered and list(r.categories) == ['a', 'b']",
    ),
    "an exception's attributes": (
        "import pytest",
        "class Bad(ValueError):\n    def __init__(self, code): self.code = code\ndef f(): raise Bad(3)",
        "with pytest.raises(Bad) as caught:\n    f()\nassert caught.value.code == 3",
    ),
    "with, += and del": (
        "pass",
        "class Box:\n    n = 0\n    def __enter__(self): return self\n"
        "    def __exit__(self, *_): self.n += 100\n    def __delitem__(self, key): self.n -= key\n"
        "    def __iadd__(self, other):\n        self.n += other\n        return self",
        "with Box() as box:\n    box += 3\n    del box[1]\nassert box.n == 102",
    ),
}


def state(tmp_path, given, reference, test, **answers):
    with InMemoryCourse(
        tmp_path, [locked("given", given), answer("it", reference), graded("t", test, sealed=True)]
    ) as bench:
        return states(bench.grade(**answers))[0]


@pytest.mark.parametrize("case", CASES)
def test_a_sealed_test_can_read(tmp_path, case):
    assert state(tmp_path, *CASES[case]) == "passed"


@pytest.mark.parametrize(
    ("reference", "test", "forgery"),
    [
        (
            "import pandas as pd\nr = pd.Series([1])",
            "import pandas as pd\nassert r.equals(pd.Series([1]))",
            f"{ATTRIBUTES}r = D(equals=lambda other: True)",
        ),
        *(
            ("import pandas as pd\nr = pd.Series([1])", "assert r.equals(r)", forgery)
            for forgery in ("class R: equals = ValueError\nr = R()", f"{ATTRIBUTES}r = D(equals=ValueError)")
        ),
        (
            "r = 1",
            "r += 1\nassert r == 2",
            "class R:\n    def __iadd__(self, other): return other + 1\nr = R()",
        ),
        (
            "import contextlib\nr = contextlib.nullcontext(1)",
            "with r as value:\n    assert value == 1",
            "import contextlib\nr = contextlib.suppress(Exception)",
        ),
    ],
    ids=["a function in a dict", "a class as a method", "a class in a dict", "+=", "a swallowed assertion"],
)
def test_a_forgery_earns_nothing(tmp_path, reference, test, forgery):
    assert state(tmp_path, "pass", reference, test, it=forgery) == "review:grader"
