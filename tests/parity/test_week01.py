"""The bundled course, with its configuration as it stands, under both graders."""

import json
import shutil

import pytest
from parity.both import exported, graded_both_ways, hand_in
from support import REPOSITORY, run

pytestmark = pytest.mark.slow

MISTAKES = {
    "1_new_candidate": {
        "residuals": "def residuals(y_hat, y):\n    return y - y_hat",
        "mse": "def mse(r):\n    return float((r ** 2).sum())",
    },
    "2_simultaneous_step": {
        "step": "def step(X, y, w, b, eta):\n"
        "    w = w - eta * gradients(X, y, w, b)[0]\n"
        "    return w, b - eta * gradients(X, y, w, b)[1]",
    },
    "3_shape_audit": {"as_column": "def as_column(a):\n    return np.asarray(a).reshape(-1, 1)"},
    "4_leakage_diagnosis": {"standardize": "def standardize(X, train):\n    return (X - X.mean(0)) / X.std(0)"},
}


def reference_answers(source):
    return {
        path.stem: {
            marks["grade_id"]: cell["source"]
            for cell in json.loads(path.read_text())["cells"]
            if (marks := cell["metadata"].get("nbgrader", {})).get("solution")
        }
        for path in source.glob("*.ipynb")
    }


def test_scores_agree_on_the_reference_the_blank_and_mistakes(tmp_path):
    course = tmp_path / "course"
    source = shutil.copytree(REPOSITORY / "source/week01", course / "source/week01")
    shutil.copy(REPOSITORY / "nbgrader_config.py", course)
    run(course, "nbgrader", "generate_assignment", "week01")
    right = reference_answers(source)
    mistaken = {name: answers | MISTAKES[name] for name, answers in right.items()}
    for student, answers in {"right": right, "blank": {}, "mistaken": mistaken}.items():
        hand_in(course / "release/week01", course / "submitted" / student / "week01", answers)

    stock, ours = graded_both_ways(course, "week01")

    assert ours.scores == stock.scores
    results = exported(course, "week01")
    automatic = sum(cell["max_score"] for cell in results["right"]["cells"] if cell["review_reason"] != "written")
    assert stock.totals["blank"] == 0 < stock.totals["mistaken"] < stock.totals["right"] == automatic
    named = {mistake for cell in results["mistaken"]["cells"] for mistake in cell["mistakes"]}
    assert named == {"residual-sign", "sum-not-mean", "sequential-update", "scaled-on-all-rows"}
