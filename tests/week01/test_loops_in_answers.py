"""Endless loops of the usual kinds in real answers."""

import pytest
from week01.right_answers import RIGHT

pytestmark = pytest.mark.slow

NO_STEP = """def mse(r):
    i = total = 0
    while i < len(r):
        total += r[i] ** 2
    return total / len(r)"""
NO_COUNT = """def descend(X, y, w, b, eta, updates):
    k, losses = 0, [np.mean((X @ w + b - y) ** 2)]
    while k < updates:
        new_w, new_b = step(X, y, w, b, eta)
        losses.append(np.mean((X @ new_w + new_b - y) ** 2))
    return w, b, losses"""


@pytest.mark.parametrize(
    ("name", "source", "told"),
    [("mse", NO_STEP, "`i` and `r` stay the same"), ("descend", NO_COUNT, "`k` and `updates` stay the same")],
    ids=["mse", "descend"],
)
def test_an_endless_loop_is_proved_and_costs_only_its_own_tests(grade, name, source, told):
    results = grade({name: source, "candidate": RIGHT["candidate"][0]})  # The reference's would call `mse`.
    lost = {test: result for test, result in results.items() if result.state != "passed"}
    assert any(result.max_score for result in lost.values())
    assert all(name in test and result.state == "timed_out" for test, result in lost.items())
    assert all(told in result.message for result in lost.values())
