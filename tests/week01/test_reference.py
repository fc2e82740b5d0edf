"""The reference answers against values worked out in exact arithmetic."""

import numpy as np
import pytest
from pytest import approx

from autograder.course.model import Role

X, Y = np.array([[0.0], [1.0], [2.0]]), np.array([[1.0], [2.0], [2.0]])


@pytest.fixture(scope="module")
def names(week01):
    """Of each notebook, by its number, after its set-up and its reference answers."""
    spaces = {}
    for number, book in enumerate(week01.notebooks, 1):
        spaces[number] = {}
        for cell in book.cells:
            if cell.role is Role.ANSWER or cell.grade_id == "setup":
                exec(book.reference.get(cell.grade_id, cell.source), spaces[number])
    return spaces


def column(*values):
    return np.array(values, dtype=float)[:, None]


@pytest.mark.parametrize(
    ("w", "b", "loss"), [(0, 0, 3), (1, 0, 2 / 3), (0, 1, 2 / 3), (0.5, 0.5, 1 / 2), (1 / 2, 7 / 6, 1 / 18)]
)
def test_each_line_has_its_mse(names, w, b, loss):
    book = names[1]
    assert book["mse"](book["residuals"](book["predict"](book["X"], column(w), b), book["y"])) == approx(loss)
    assert names[2]["table_loss"](w, b) == approx(loss)


def test_the_new_candidate(names):
    assert names[1]["candidate_predictions"] == approx(column(0.5, 1, 1.5))
    assert names[1]["candidate_residuals"] == approx(column(-0.5, -1, -0.5))
    assert names[1]["candidate_mse"] == approx(1 / 2)


def test_quadratic_features_fit_exactly(names):
    assert names[1]["predict"](np.hstack([X, X**2]), column(3 / 2, -1 / 2), 1) == approx(Y)


@pytest.mark.parametrize(
    ("start", "eta", "slopes", "end", "loss"),
    [
        ((1, 0), 0.05, (-2 / 3, -4 / 3), (31 / 30, 1 / 15), 1529 / 2700),
        ((0, 0), 0.1, (-4, -10 / 3), (0.4, 1 / 3), 14 / 15),
        ((0, 0), 0.6, (-4, -10 / 3), (2.4, 2), 149 / 15),
    ],
)
def test_one_step(names, start, eta, slopes, end, loss):
    book, w, b = names[2], column(start[0]), start[1]
    assert np.append(*book["gradients"](X, Y, w, b)) == approx(slopes)
    assert np.append(*book["numerical_gradients"](lambda w, b: book["table_loss"](w[0, 0], b), w, b)) == approx(slopes)
    assert np.append(*book["step"](X, Y, w, b, eta)) == approx(end)
    assert book["descend"](X, Y, w, b, eta, 1)[2][1] == approx(loss)


def test_the_step_by_hand(names):
    assert [names[2][name] for name in ("grad_w0", "grad_b0", "w1", "b1")] == approx([-2 / 3, -4 / 3, 31 / 30, 1 / 15])


def test_descent_after_120_updates(names):
    w, b, losses = names[2]["descend"](X, Y, column(0), 0, 0.1, 120)
    assert (w.item(), b, losses[-1]) == approx((0.500387, 1.166130, 0.055556), abs=5e-7)
    assert (len(losses), losses[0]) == (121, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("eta", "diverges"), [(0.4188, False), (0.4189, True)])
def test_descent_diverges_above_the_critical_rate(names, eta, diverges):
    losses = names[2]["descend"](X, Y, column(0), 0, eta, 200)[2]
    assert (losses[-1] > losses[-2]) == diverges


def test_the_shapes_are_those_that_the_functions_give(names):
    data, w, y = np.ones((4, 2)), np.ones((2, 1)), np.ones((4, 1))
    y_hat = names[1]["predict"](data, w, 0)
    arrays = {"X": data, "w": w, "y": y, "y_hat": y_hat, "r": names[1]["residuals"](y_hat, y)}
    arrays["grad_w"] = names[2]["gradients"](data, y, w, 0)[0]
    assert names[3]["shapes"] == {name: array.shape for name, array in arrays.items()}
    assert names[3]["broadcast_shape"] == (y - y.ravel()).shape


def test_the_matching_rate_gives_the_same_step_on_the_summed_loss(names):
    summed = names[2]["numerical_gradients"](lambda w, b: np.sum((X @ w + b - Y) ** 2), column(0), 0)
    assert -names[3]["matching_rate"](0.1, 3) * np.append(*summed) == approx([0.4, 1 / 3])
