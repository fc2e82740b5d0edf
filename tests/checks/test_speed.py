"""How `check_speed` decides near its limit. The clock is one that the answers themselves move on."""

import pytest
from checks.harness import judge

from autograder.checks import observe
from autograder.checks.runner import Undecided

WORK = """
from autograder.checks.observe import Namespace
costs = iter({})
def work(seed):
    Namespace.spent += next(costs)
    return seed
"""
TEST = "check_speed('work(seed)', times=10, hidden=lambda rng: [{'seed': int(rng.integers(10**9))}])"


@pytest.mark.parametrize(
    ("costs", "verdict"),
    [
        ([9], "passed"),
        ([15, 9], "passed"),
        ([15, 14, 9], "passed"),
        ([11, 12, 11], "review"),
        ([15, 15, 15], "failed"),
        ([30, 1], "failed"),
    ],
)
def test_a_near_miss_is_measured_again_and_may_stay_undecided(monkeypatch, costs, verdict):
    monkeypatch.setattr(observe.Namespace, "spent", 0, raising=False)
    monkeypatch.setattr(observe.Namespace, "cpu_seconds", lambda self: self.spent)
    failed = judge(WORK.format("[1] * 99"), TEST, WORK.format(costs))
    assert {type(None): "passed", Undecided: "review"}.get(type(failed), "failed") == verdict
