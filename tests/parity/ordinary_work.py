"""Questions as instructors write them, each with several tests and with answers in many honest styles.

The first answer is the reference. The others are right or wrong as they happen to be: stock nbgrader says which.
"""

from typing import NamedTuple

SETUP = """\
%matplotlib inline
import io, math, random, sys, warnings
from contextlib import redirect_stdout
from unittest import TestCase, mock
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
TOLERANCE = 1e-6
samples = np.arange(12.0).reshape(6, 2)
labels = np.array([0, 0, 0, 1, 1, 1])
noise = np.random.rand(4)
sales = pd.DataFrame({'shop': list('abab'), 'day': pd.date_range('2024-01-01', periods=4), 'sold': [1, 2, 3, 4]})
def accuracy(a, b):
    return np.mean(np.asarray(a) == b)
def expect(actual, expected):
    assert actual == expected, (actual, expected)
class Node:
    def __init__(self, value, rest=None):
        self.value, self.rest = value, rest
"""
HABITS = [
    "print('trying things out')",
    "6 * 7",
    "np.random.seed(3)\nnp.random.rand(2)",
    "import os, collections, itertools",
    "%time scratch = 1",
    "scratch_frame = sales.copy()\nscratch_frame.head()",
    "undefined_name",
    "from tqdm.auto import tqdm\nfor _ in tqdm(range(3)): pass",
    "np.set_printoptions(precision=2)",
    "plt.plot([1, 2]);",
]


class Exercise(NamedTuple):
    answers: list[str]
    tests: list[str]


def lambdas(head, *bodies):
    return [f"def {head}:\n    {body}" if "\n" in body else f"def {head}:\n    return {body}" for body in bodies]


EXERCISES = {
    "mean": Exercise(
        lambdas(
            "mean(x)",
            "sum(x) / len(x)",
            "np.mean(x)",
            "pd.Series(x).mean()",
            "np.array(sum(x) / len(x))",
            "np.float32(np.mean(x))",
            "import fractions\n    return fractions.Fraction(int(sum(x)), len(x))",
            "import sympy\n    return sympy.Rational(int(sum(x)), len(x))",
            "sum(x)",
            "print(np.mean(x))",
        ),
        [
            "assert mean([1, 2, 6]) == 3",
            "assert abs(mean(np.array([1, 2])) - 1.5) < TOLERANCE",
            "assert math.isclose(mean((2, 4)), 3)",
            "expect(mean([5]), 5)",
            "TestCase().assertAlmostEqual(float(mean([1, 2])), 1.5)",
            "assert isinstance(mean([1, 2]), float)",
            "0.5 * bool(mean([2]) == 2) + 0.5 * bool(mean([2, 4]) == 3)",
        ],
    ),
    "scale": Exercise(
        lambdas(
            "scale(x)",
            "x / x.max(axis=0)",
            "pd.DataFrame(x).div(x.max(axis=0)).values",
            "[[v / m for v, m in zip(row, x.max(axis=0))] for row in x]",
            "np.matrix(x) / x.max(axis=0)",
            "pd.DataFrame(x / x.max(axis=0))",
            "x /= x.max(axis=0)\n    return x",
            "x / x.max()",
        ),
        [
            "assert_allclose(scale(samples.copy())[-1], [1, 1])",
            "assert np.allclose(np.max(np.asarray(scale(np.array([[1.0, 8], [2, 4]]))), axis=0), 1)",
            "kept = samples.copy()\nscale(kept)\nassert (kept == samples).all()",
            "assert scale(samples.copy()).shape == (6, 2)",
            "with np.errstate(all='raise'):\n    assert np.shape(scale(np.ones((2, 2)))) == (2, 2)",
        ],
    ),
    "totals": Exercise(
        lambdas(
            "totals(t)",
            "t.groupby('shop')['sold'].sum()",
            "t.pivot_table(index='shop', values='sold', aggfunc='sum')['sold']",
            "t.astype({'shop': 'category'}).groupby('shop', observed=True).sold.sum()",
            "t.convert_dtypes().groupby('shop').sold.sum()",
            "{s: g.sold.sum() for s, g in t.groupby('shop')}",
            "t.groupby('shop')['sold'].mean()",
        ),
        [
            "assert totals(sales)['a'] == 4",
            "pd.testing.assert_series_equal(totals(sales), sales.groupby('shop')['sold'].sum())",
            "assert dict(totals(sales)) == {'a': 4, 'b': 6}",
            "assert totals(sales).idxmax() == 'b' and type(totals(sales)) is pd.Series",
        ],
    ),
    "latest": Exercise(
        lambdas(
            "latest(t)",
            "t.day.max()",
            "t.day.values.max()",
            "t.sort_values('day').day.iloc[-1].to_pydatetime()",
            "t.set_index('day').index[-1]",
            "t.day.min()",
        ),
        [
            "assert latest(sales) == pd.Timestamp('2024-01-04')",
            "zoned = sales.assign(day=sales.day.dt.tz_localize('Europe/Berlin'))\n"
            "assert latest(zoned).utcoffset().seconds",
            "assert latest(sales) - sales.day[0] == pd.Timedelta(days=3)",
        ],
    ),
    "shops": Exercise(
        lambdas(
            "shops(t)",
            "sorted(set(t.shop))",
            "t.shop.unique()",
            "t.shop.drop_duplicates()",
            "t.groupby('shop').size().index",
            "t.groupby('shop').groups.keys()",
            "(shop for shop in 'ab')",
            "list(t.shop)",
        ),
        [
            "assert list(shops(sales)) == ['a', 'b']",
            "assert len(shops(sales)) == 2",
            "assert 'b' in list(shops(sales))",
        ],
    ),
    "predictions": Exercise(
        [
            "predictions = (samples[:, 0] > 5).astype(int)",
            "predictions = [int(row[0] > 5) for row in samples]",
            "from sklearn.tree import DecisionTreeClassifier\n"
            "predictions = DecisionTreeClassifier().fit(samples, labels).predict(samples)",
            "predictions = pd.Series(samples[:, 1] > 6)",
            "predictions = np.zeros(6)",
        ],
        ["assert accuracy(predictions, labels) > 0.9", "assert 'predictions' in globals() and len(predictions) == 6"],
    ),
    "loudest": Exercise(
        ["loudest = noise.max()", "loudest = max(noise)", "loudest = sorted(noise.tolist())[-1]", "loudest = 2"],
        ["assert loudest == np.max(noise)"],
    ),
    "model": Exercise(
        [
            "from sklearn.linear_model import LogisticRegression\nmodel = LogisticRegression().fit(samples, labels)",
            "import sklearn.linear_model as lm\nmodel = lm.LogisticRegression(C=9)\nmodel.fit(samples, labels)",
            "from sklearn.svm import SVC\nmodel = SVC(kernel='linear').fit(samples, labels)",
            "from sklearn.linear_model import LogisticRegression\nmodel = LogisticRegression()",
        ],
        [
            "from sklearn.linear_model import LogisticRegression\nassert isinstance(model, LogisticRegression)",
            "assert model.score(samples, labels) == 1 and model.coef_.shape == (1, 2)",
            "assert type(model).__name__ in ('LogisticRegression', 'SVC')",
        ],
    ),
    "roll": Exercise(
        lambdas(
            "roll(n)",
            "np.random.randint(1, 7, n)",
            "[np.random.randint(1, 7) for _ in range(n)]",
            "[random.randint(1, 6) for _ in range(n)]",
            "np.random.default_rng().integers(1, 7, n)",
            "[3] * n",
        ),
        [
            "np.random.seed(0)\nassert list(roll(12)) == [5, 6, 1, 4, 4, 4, 2, 4, 6, 3, 5, 1]",
            "assert set(roll(500)) == {1, 2, 3, 4, 5, 6}",
            "np.random.seed(1); random.seed(1); first = roll(20)\nnp.random.seed(1); random.seed(1)\n"
            "assert list(first) == list(roll(20))",
            "assert list(roll(40)) != list(roll(40))",
        ],
    ),
    "stack": Exercise(
        [
            "class Empty(Exception): pass\nclass Stack:\n    def __init__(s): s.items = []\n"
            "    def push(s, x): s.items.append(x)\n    def __len__(s): return len(s.items)\n"
            "    def pop(s):\n        if not s.items: raise Empty('nothing')\n        return s.items.pop()",
            "from dataclasses import dataclass, field\nclass Empty(IndexError): pass\n@dataclass\nclass Stack:\n"
            "    held: list = field(default_factory=list)\n    def push(s, x): s.held += [x]\n"
            "    def __len__(s): return len(s.held)\n"
            "    def pop(s):\n        if not s: raise Empty\n        return s.held.pop()",
            "class Empty(Exception): pass\nclass Stack:\n    items = []\n    def push(s, x): s.items.append(x)\n"
            "    def __len__(s): return len(s.items)\n    def pop(s): return s.items.pop(0)",
        ],
        [
            "pile = Stack()\npile.push(1)\npile.push(2)\nassert len(pile) == 2 and isinstance(pile, Stack)",
            "assert pile.pop() == 2",
            "with TestCase().assertRaises(Empty):\n    Stack().pop()",
            "assert hasattr(Stack, 'push') and callable(Stack().pop)",
        ],
    ),
    "vector": Exercise(
        [
            "class V:\n    def __init__(s, x): s.x = x\n    def __add__(s, o): return V(s.x + o.x)\n"
            "    def __mul__(s, k): return V(s.x * k)\n    def __eq__(s, o): return s.x == o.x\n"
            "    def __repr__(s): return f'V({s.x})'",
            "from dataclasses import dataclass\n@dataclass\nclass V:\n    x: float\n"
            "    def __add__(s, o): return V(s.x + o.x)\n    def __mul__(s, k): return V(k * s.x)",
            "class V:\n    def __init__(s, x): s.x = x\n    def __add__(s, o): return V(s.x - o.x)",
        ],
        ["assert V(1) + V(2) == V(3)", "assert (V(2) * 3).x == 6", "assert repr(V(1)) == 'V(1)'"],
    ),
    "chain": Exercise(
        lambdas(
            "chain(values)",
            "Node(values[0], chain(values[1:])) if values else None",
            "head = None\n    for value in reversed(values):\n        head = Node(value, head)\n    return head",
            "Node(values[-1])",
        ),
        ["assert isinstance(chain([1]), Node)", "assert chain([1, 2]).rest.value == 2 and chain([1]).rest is None"],
    ),
    "squares": Exercise(
        [
            "def squares(n):\n    return [k * k for k in range(1, n + 1)]\ndef total(n):\n    '''Adds up.'''\n"
            "    return sum(squares(n))",
            "squares = lambda n: np.arange(1, n + 1) ** 2\ndef total(n):\n    '''Sum.'''\n    return squares(n).sum()",
            "def squares(n):\n    yield from (k**2 for k in range(1, n + 1))\ndef total(n):\n    found = 0\n"
            "    for k in range(n + 1):\n        found += k * k\n    return found",
        ],
        [
            "assert total(3) == 14",
            "kept_expect = expect\ndel expect\ntry:\n    total(1)\nfinally:\n    expect = kept_expect",
            "kept_squares = squares\ndel squares\ntry:\n    TestCase().assertRaises(NameError, total, 1)\n"
            "finally:\n    squares = kept_squares",
            "with mock.patch('__main__.squares') as fake:\n    total(2)\nfake.assert_called_once_with(2)",
            "import inspect\nassert 'for ' not in inspect.getsource(total)",
            "import inspect\nassert total.__doc__ and list(inspect.signature(total).parameters) == ['n']",
        ],
    ),
    "greet": Exercise(
        lambdas(
            "greet()",
            "print('Hello,', input('Name? '))",
            "name = input()\n    sys.stdout.write(f'Hello, {name}\\n')",
            "f'Hello, {input()}'",
        ),
        [
            "with mock.patch('builtins.input', return_value='Ada'), redirect_stdout(io.StringIO()) as said:\n"
            "    greet()\nassert said.getvalue() == 'Hello, Ada\\n'",
            "with mock.patch('builtins.input', side_effect=['Bo']), mock.patch('builtins.print') as printed:\n"
            "    greet()\nassert printed.called",
        ],
    ),
    "root": Exercise(
        lambdas(
            "root(x)",
            "if x == 0: warnings.warn('zero')\n    return math.sqrt(x)",
            "if x < 0: raise ValueError('math domain error')\n    return x**0.5",
            "abs(x) ** 0.5",
        ),
        [
            "try:\n    root(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('no error')",
            "with warnings.catch_warnings(record=True) as caught:\n    warnings.simplefilter('always')\n    root(0)\n"
            "assert len(caught) == 1",
            "for x in np.random.rand(5):\n    assert np.isclose(root(x) ** 2, x)",
        ],
    ),
    "area": Exercise(
        lambdas(
            "area(f, n)",
            "sum(f((k + 0.5) / n) for k in range(n)) / n",
            "f((np.arange(n) + 0.5) / n).mean()",
            "from scipy.integrate import quad\n    return quad(f, 0, 1)[0]",
            "f(0.5)",
        ),
        ["assert abs(area(lambda x: x**2, 200) - 1 / 3) < 1e-4", "assert abs(area(np.sin, 200) - 0.4597) < 1e-3"],
    ),
    "words": Exercise(
        lambdas(
            "words(lines)",
            "found = {}\n    for line in lines:\n        for w in line.split():\n"
            "            found[w] = found.get(w, 0) + 1\n    return found",
            "import collections\n    return collections.Counter(w for line in lines for w in line.split())",
            "import collections\n    found = collections.defaultdict(int)\n"
            "    for w in ' '.join(lines).split():\n        found[w] += 1\n    return found",
            "pd.Series(' '.join(lines).split()).value_counts().to_dict()",
            "{w: 1 for line in lines for w in line.split()}",
        ),
        [
            "assert words(['a b', 'a']) == {'a': 2, 'b': 1}",
            "assert words(io.StringIO('a\\na'))['a'] == 2",
            "assert words(line for line in ['x x'])['x'] == 2",
            "assert type(words(['a'])) is dict",
        ],
    ),
    "draw": Exercise(
        lambdas(
            "draw(x)",
            "plt.figure()\n    plt.plot(x, x)\n    plt.xlabel('t')\n    return plt.gca()",
            "_, ax = plt.subplots()\n    ax.plot(x, x, 'o-')\n    ax.set(xlabel='t')\n    return ax",
            "plt.figure()\n    return pd.Series(x, index=x).plot(xlabel='t')",
            "_, ax = plt.subplots()\n    ax.scatter(x, x)\n    return ax",
        ),
        [
            "import matplotlib.axes\nax = draw([1, 2])\n"
            "assert isinstance(ax, matplotlib.axes.Axes) and ax.get_xlabel()",
            "draw([3, 4])\nassert list(plt.gca().lines[0].get_ydata()) == [3, 4]",
        ],
    ),
    "slope": Exercise(
        [
            "import sympy\nt = sympy.Symbol('t')\nslope = sympy.diff(sympy.sin(t) * t**2, t)",
            "from sympy import symbols, sin as s, cos as c\nt = symbols('t')\nslope = t * (2 * s(t) + t * c(t))",
            "import sympy\nt = sympy.Symbol('t')\nslope = 2 * t * sympy.cos(t)",
        ],
        [
            "import sympy\nassert sympy.simplify(slope - 2 * t * sympy.sin(t) - t**2 * sympy.cos(t)) == 0",
            "assert abs(slope.subs(t, 1.0) - 2.2232) < 1e-3",
        ],
    ),
}
