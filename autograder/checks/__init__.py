"""Hidden tests that compare a student's answer with the reference and name the mistake.

    from autograder.checks import check_function, mistake

    @mistake("sum-not-mean", "This is the total. What turns a total into a mean?")
    def mse(r):
        return np.sum(r**2)

    check_function("mse(np.array([1.0, -3.0]))", hidden=lambda rng: [rng.normal(size=n) for n in (1, 4, 9)])

docs/checks.md describes them for instructors. This folder needs only NumPy and Python 3.10, so that an Otter zip can
carry it.

A build turns each hidden region into a call of `run_test` that holds the region's text, the reference answers and
their variants (see `autograder.inlining`). That text is stored in gradebooks, so `run_test` keeps its arguments.
Grading it takes these steps:

1. `runner.py` unpacks the call, and leads the other steps.
2. `answer_key.py` runs the reference answers (with `own_modules.py`), and then the region. Its `check_*` calls
   (`declare.py`, `declare_expressions.py`) each make a `Check` (`check.py`). Each kind has a file: `function_check.py`,
   `value_checks.py`, `expression_check.py`, `plot_check.py`, `speed_check.py`, `score_check.py`, `source_check.py`.
3. `observe.py` calls the functions or reads the variables, with the random generators seeded alike (`generators.py`),
   and copies the results as plain data (`plain_data.py`, `tables.py`, `figure_data.py`).
4. `verdict.py` compares the student's results with the reference's and with each variant's (`compare.py`,
   `table_differences.py`, `panels.py`).
5. `earlier_mistakes.py` tries a failed check again with the student's earlier mistakes put right, so that a mistake
   costs once. `code/history.py` tells which answers rest on which.
6. The check explains a failure, with values written out by `display.py`, and `runner.py` raises it as `Failed`.

Under our engine, only the observing of the student's answers (step 3) happens in the student's process, and all the
rest in the judge (see `autograder.engine.sealed`). Under nbgrader or Otter, every step runs in the notebook's kernel.
"""

from .declare import alternative, check_choice, check_function, check_matching, check_order, check_values, mistake
from .declare_expressions import check_expression, check_plot, check_score, check_source, check_speed
from .function_check import call
from .runner import Failed, run_test

__all__ = [
    "Failed",
    "alternative",
    "call",
    "check_choice",
    "check_expression",
    "check_function",
    "check_matching",
    "check_order",
    "check_plot",
    "check_score",
    "check_source",
    "check_speed",
    "check_values",
    "mistake",
    "run_test",
]
