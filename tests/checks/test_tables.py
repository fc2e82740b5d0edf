"""What a student is told of a wrong frame or array, and the options `any_order` and `same_type`."""

import pytest
from checks.harness import judge

FRAME = (
    "import pandas as pd\nDAYS = [20240002, 20240001, 20240003]\n"
    "frame = pd.DataFrame({'a': [1, 2, 3], 'b': [4.0, 6.0, 5.0]}, index=['x', 'y', 'z'])\n"
)
DATED = "frame.assign(d={}(['2026-01-05'] * 3))"
MONTHS = "frame.set_axis(pd.period_range('2026-01', periods=3, freq='M'))"


def verdict(right, given, options=""):
    return judge(f"{FRAME}f = lambda: {right}", f"check_function('f()'{options})", f"{FRAME}f = lambda: {given}")


@pytest.mark.parametrize(
    ("right", "given", "words"),
    [
        ("frame", "frame[['a']]", "lacks the column 'b'"),
        ("frame", "frame.assign(c=0)", "has the column 'c', which is not asked for"),
        ("frame", "frame.rename(columns={'b': 'B'})", "has the column label 'B' where it should have 'b'"),
        ("frame", "frame[['b', 'a']]", "has its columns in another order"),
        ("frame", "frame.rename(index={'y': 'w'})", "has the row label 'w' where it should have 'y'"),
        ("frame", "frame.iloc[:2]", "lacks the row 'z'"),
        ("frame", "frame.sort_values('b')", "has the right rows in another order"),
        (
            "frame.reset_index(drop=True)",
            "frame.sort_values('b', ignore_index=True)",
            "has the right rows in another order",
        ),
        ("frame.reset_index()", "frame.reset_index()[:1]", "has 1 row, but it should have 3"),
        ("frame", "frame.T", "has its rows and columns swapped"),
        ("frame", "frame.assign(b=0.0)", "is not right in the column 'b'"),
        ("frame", "frame.assign(b=np.nan)", "holds nan or inf in the column 'b'"),
        ("frame", "frame.astype({'a': str})", "holds text in the column 'a', but it should hold numbers"),
        (
            DATED.format("pd.to_datetime"),
            DATED.format("list"),
            "holds text in the column 'd', but it should hold dates",
        ),
        (MONTHS, MONTHS.replace("01", "02"), "has the row label '2026-04' where it should have '2026-01'"),
        (
            "frame.groupby(pd.cut(frame.a, [0, 2, 4]), observed=True).size()[:1]",
            "frame.a[:1]",
            "has the row label 'x' where it should have '(0, 2]'",
        ),
        ("frame", "frame['a']", "is a Series of length 3, but it should be a DataFrame of shape (3, 2)"),
        ("frame.to_numpy()", "frame.to_numpy().T", "has its rows and columns swapped"),
    ],
)
def test_the_difference_is_named(right, given, words):
    assert verdict(right, given).diagnosis.summary == f"The result of f {words}."


@pytest.mark.parametrize(
    ("right", "given", "agrees"),
    [
        ("frame", "frame.iloc[::-1, ::-1]", True),
        ("frame['b']", "frame['b'].sort_values()", True),
        ("frame.set_axis([1, 1, 2])", "frame.set_axis([1, 1, 2]).iloc[::-1]", True),
        ("frame.set_index('a', append=True)", "frame.set_index('a', append=True).iloc[::-1]", True),
        ("frame.set_axis(DAYS)", "frame.set_axis(DAYS).iloc[::-1]", True),
        ("frame.set_axis([1] * 3).assign(a=0.0)", "frame.set_axis([1] * 3).assign(a=[1e-12, 0, -1e-12])[::-1]", True),
        ("frame", "frame.set_axis(['z', 'y', 'x'])", False),
        ("frame", "frame.set_axis(['b', 'a'], axis=1)", False),
    ],
)
def test_any_order_matches_by_label(right, given, agrees):
    assert verdict(right, given)
    assert (verdict(right, given, ", any_order=True") is None) == agrees


@pytest.mark.parametrize(
    ("right", "given"),
    [
        ("(1, 2)", "[1, 2]"),
        ("[(1, 2)]", "[[1, 2]]"),
        ("[1.0]", "np.ones(1)"),
        ("np.arange(1, 4)", "frame['a']"),
        ("frame.astype('category')", "frame"),
    ],
)
def test_same_type_tells_containers_apart(right, given):
    assert verdict(right, given) is None
    assert verdict(right, right, ", same_type=True") is None
    assert "but it should" in verdict(right, given, ", same_type=True").message


@pytest.mark.parametrize(
    ("dtype", "options", "agrees"), [("f4", "", True), ("f8", "", False), ("f4", ", rtol=1e-6", False)]
)
def test_single_precision_gets_a_wider_default_tolerance(dtype, options, agrees):
    test = f"check_function(\"f(np.ones(2, '{dtype}'))\"{options})"
    assert (judge("f = lambda x: x.sum()", test, "f = lambda x: float(x.sum()) * 1.00001") is None) == agrees
    assert judge("f = lambda x: x.sum()", test, "f = lambda x: float(x.sum()) * 1.001")
