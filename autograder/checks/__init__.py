"""Hidden tests that compare a student's answer with the reference and name the mistake.

    from autograder.checks import check_function, mistake

    @mistake("sum-not-mean", "This is the total. What turns a total into a mean?")
    def mse(r):
        return np.sum(r**2)

    check_function("mse(np.array([1.0, -3.0]))", hidden=lambda rng: [rng.normal(size=n) for n in (1, 4, 9)])

docs/checks.md describes it all. This folder needs only NumPy and Python 3.10, so that an Otter zip can carry it.
"""

from .declare import alternative, check_choice, check_function, check_matching, check_order, check_values, mistake
from .failed import Failed
from .functions import call
from .runner import run_test

__all__ = [
    "Failed",
    "alternative",
    "call",
    "check_choice",
    "check_function",
    "check_matching",
    "check_order",
    "check_values",
    "mistake",
    "run_test",
]
