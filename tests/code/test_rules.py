"""What counts as a use of a loop, a library or a method."""

import pytest

from autograder.code.rules import Use, describe_rule, reached_code, rule_fault

USES = [
    ("for", "def h(x): return [i for i in x]\ndef f(x): return h(x)"),
    ("for", "import numpy as np\ndef f(x): return [i for i in x]\nf = np.vectorize(f)"),
    ("for", "def h(x): return [i for i in x]\nT = {'a': h}\ndef f(x): return T['a'](x)"),
    ("for", "f = []\nfor i in range(3):\n    f.append(i)"),
    ("np.linalg", "import numpy.linalg as la\ninv = la.inv\ndef f(x): return inv(x)"),
    ("numpy.linalg", "from numpy.linalg import *\ndef f(x): return inv(x)"),
    ("numpy.sort", "import numpy as np\ndef f(x): return getattr(np, 'sort')(x)"),
    ("sorted()", "def f(x, sorted=sorted): return sorted(x)"),
    ("sorted", "import builtins\ndef f(x): return builtins.sorted(x)"),
    ("sorted", "f = sorted"),
    ("sorted", "a = sorted(x)\nf = a[0]"),
    (".sort", "class A:\n    def go(self, x): list.sort(x)\ndef f(x): A().go(x)"),
    ("sklearn", "from sklearn.svm import SVC\nm = SVC().fit(X, y)\ndef f(x): return m.predict(x)"),
    ("recursion", "def g(n): return f(n)\ndef f(n): return g(n)"),
    ("gradients", "def gradients(): pass\ndef f(): gradients()"),
    ("sorted", "def sorted(x): pass\ndel sorted\ndef f(x): return sorted(x)"),
    ("@", "def f(a): a @= a"),
]
NOT_USES = [
    ("for", "class B:\n    def a(self): return [i for i in self]\nclass f(B):\n    def a(self): pass"),
    ("for", "import numpy as np\nclass A:\n    def mean(self): return [i for i in self]\ndef f(): np.mean(A())"),
    ("for", "T = [i for i in range(3)]\ndef f(x): return T[x]"),
    ("for", "def f(x): return [i for i in x]\ndef f(x): return x"),
    ("for", "def f(x):\n    def g(): return [i for i in x]\n    if False: g()\n    return x\n    g()"),
    ("sorted", "def sorted(x): return x\ndef f(x): return sorted(x)"),
    ("sorted", "def f(x: sorted):\n    sorted = []  # sorted\n    return sorted, 'sorted'"),
    (".sort", "class f:\n    def sort(self): pass\n    def go(self): self.sort()"),
    ("sklearn", "from sklearn.datasets import load_iris\nX = load_iris().data\ndef f(): return X.mean()"),
    ("recursion", "def g(): pass\ndef f(): return g(), g()"),
]


@pytest.mark.parametrize(("rule", "cell"), USES + NOT_USES)
def test_only_real_uses_count(rule: str, cell: str) -> None:
    code = reached_code("f", [cell])
    assert code.is_defined and code.unclear is None
    assert (code.first_use(rule) is not None) == ((rule, cell) in USES)


def test_given_code_lends_only_its_names() -> None:
    given = ["s = sorted", "def h(x): return [i for i in x]"]
    code = reached_code("f", [*given, "def f(x):\n    return s(h(x))"], given=given)
    assert code.first_use("for") is None
    assert code.first_use("sorted") == Use("return s(h(x))", "f")


def test_methods_and_modules_are_found() -> None:
    modules = {"m.py": "class A:\n    def a(self): self.b()\n    def b(self): sorted([])\n    def c(self): min([])"}
    code = reached_code("m.A.a", [], modules=modules)
    assert code.first_use("sorted") == Use("def b(self): sorted([])", "A.b")
    assert code.is_defined and code.first_use("min") is None
    assert not reached_code("m.A.z", [], modules=modules).is_defined


@pytest.mark.parametrize("cell", ["def f(x): eval(x)", "def f(): pass\nglobals()['f'] = g", "f = 1\n%run a.py"])
def test_hidden_calls_are_unclear(cell: str) -> None:
    assert reached_code("f", [cell]).unclear


def test_a_long_chain_of_helpers_is_followed() -> None:
    cells = ["def f0(): sorted([])", *(f"def f{n + 1}(): f{n}()" for n in range(1500))]
    assert reached_code("f1500", cells).first_use("sorted")


def test_rules_are_vetted_and_described() -> None:
    assert [rule for rule in ("for", ".sort", "a b", "", "def") if rule_fault(rule)] == ["a b", "", "def"]
    assert describe_rule(".sort()") == "the method .sort"
