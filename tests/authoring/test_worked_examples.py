"""A lesson may show a step and then ask for it. A copy that does the student's work is still refused."""

import pytest
from support import answer, code, markdown

from autograder.authoring.compile import compile_assignment
from autograder.authoring.leaks import leaks

SPLIT = "X_train, X_test, y_train, y_test = train_test_split(\n    table, y, test_size=0.3, random_state=42\n)"
FIT = "scaler = StandardScaler().fit(X_train)\nX_scaled = scaler.transform(X_train)"
FORMULA = "w = np.linalg.solve(X.T @ X, X.T @ y)"
QUERY = "best = table.groupby('town').price.mean().idxmax()"
WHOLE = f"{SPLIT}\n{FIT}\nmodel = Ridge(alpha=3).fit(X_scaled, y_train)"


def asks(text):
    return answer("asked", f"### BEGIN SOLUTION\n{text}\n### END SOLUTION")


def search(draft, cells):
    draft.write(cells=cells)
    warnings = []
    errors = list(leaks(compile_assignment(draft.course.sources, "hw"), draft.course.sources, warnings))
    return errors, warnings


@pytest.mark.parametrize(
    "cells",
    [
        [code(SPLIT), markdown("Your turn."), asks(SPLIT)],
        [code("\n".join(f"# {line}" for line in SPLIT.split("\n"))), asks(SPLIT)],
        [markdown(f"```\n{FIT}\n```"), code("pass"), asks(FIT)],
        [asks(SPLIT), code(f"{SPLIT}\nmodel = Ridge().fit(X_train, y_train)")],
        [code(FORMULA), code("X, y = load_houses()"), asks(FORMULA)],
        [markdown("Now call `describe_all(my_tables)`."), asks("describe_all(my_tables)")],
    ],
)
def test_a_worked_example_gets_a_warning(draft, cells):
    errors, (warning,) = search(draft, cells)
    assert errors == []
    assert "(asked), line 2. It was taken for a worked example." in warning


@pytest.mark.parametrize(
    "cells",
    [
        [code(FORMULA), asks(FORMULA)],
        [code(FORMULA), code("import numpy as np\nother = 1"), asks(FORMULA)],
        [code(QUERY), asks(QUERY)],
        [code(WHOLE), asks(WHOLE)],
        [asks(SPLIT), code(f"{SPLIT}\nX_train.shape")],
        [markdown(f"Hint: `{FORMULA}`"), asks(FORMULA)],
        [markdown(f"Hint: `{QUERY}`"), asks(QUERY)],
        [markdown("`best_degrees = [3, 5, 7, 11, 13]`"), asks("best_degrees = [3, 5, 7, 11, 13]")],
        [code(f"{SPLIT}\n{QUERY}\n{FORMULA}"), asks(SPLIT), answer("more", f"{QUERY}\n{FORMULA}")],
    ],
)
def test_a_copy_that_does_the_work_is_refused(draft, cells):
    (error,), _ = search(draft, cells)
    assert "This cell would be released, and it repeats the solution" in str(error)
