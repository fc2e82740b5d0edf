import pytest

from autograder.authoring.mutants import mutants
from autograder.course.setting_types import Markers


def changed(source):
    return [(mutant.kind, mutant.after) for mutant in mutants(source, Markers())]


@pytest.mark.parametrize(
    ("source", "kind", "after"),
    [
        ("y = a - b", "sign", "y = a + b"),
        ("y = a - b", "sign", "y = b - a"),
        ("y = -a", "sign", "y = a"),
        ("w -= g", "sign", "w += g"),
        ("y = a @ b", "operator", "y = a * b"),
        ("y = c / a**b", "operator", "y = c / (a * b)"),
        ("y = a and b", "operator", "y = a or b"),
        ("y = a < b", "comparison", "y = a <= b"),
        ("y = 2 * a", "constant", "y = 3 * a"),
        ("y = 0.05", "constant", "y = 0.1"),
        ("y = f(keepdims=True)", "constant", "y = f(keepdims=False)"),
        ("choice = 'c'", "constant", "choice = 'b'"),
        ("η = X.T @ r  # the gradient", "transpose", "η = X @ r"),
        ("y = np.transpose(X)", "transpose", "y = X"),
        ("y = X @ w + b", "dropped term", "y = X @ w"),
        ("y = 2 * np.abs(a + b)", "dropped term", "y = 2 * (a + b)"),
        ("y = r.mean()", "function", "y = r.sum()"),
        ("y = min(r)", "function", "y = max(r)"),
        ("%matplotlib inline\ny = (a\n    + b)", "sign", "y = (a - b)"),
    ],
)
def test_each_kind_of_change_is_made(source, kind, after):
    assert (kind, after) in changed(source)


def test_only_solution_regions_change_and_each_mutant_is_new_and_runs():
    source = "def f(a, n=2):\n    m = n + 1\n    ### BEGIN SOLUTION\n    return a + a\n    ### END SOLUTION"
    found = mutants(source, Markers())
    assert [(mutant.line, mutant.after) for mutant in found] == [(4, "return a - a"), (4, "return a")]
    for mutant, expected in zip(found, (0, 5), strict=True):
        exec(mutant.source, names := {})
        assert names["f"](5) == expected


@pytest.mark.parametrize(
    "source",
    ["print(a + 1)", "plt.plot(a - 1)", "raise ValueError(a + 1)", "assert a > 0", "s = f'{a + 1}'", "%%bash\nls -l /"],
)
def test_what_reaches_no_result_is_left_alone(source):
    assert changed(source) == []
