import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.marks import BadMark, Mark, Rubric, ScoredCell, Scoring
from autograder.course.model import RubricItem

ITEMS = (RubricItem(2, "a", id="a"), RubricItem(1.5, "b", id="b"), RubricItem(-1, "c", id="c"))
ESSAY = [ScoredCell("essay", None, 3)]
TESTS = [ScoredCell("passed", 1, 1), ScoredCell("failed", 0, 2), ScoredCell("undecided", None, 1)]


def mark(items="", adjustment=0.0):
    return Mark(is_scored=True, items=tuple(items), adjustment=adjustment)


@pytest.mark.parametrize(
    ("items", "adjustment", "from_full", "total", "is_capped"),
    [
        ("", 0, False, 0, False),
        ("bc", 0, False, 0.5, False),
        ("ab", 0, False, 3, True),
        ("ab", -0.5, False, 2.5, True),
        ("c", 0, False, 0, True),
        ("c", 0.25, True, 2.25, False),
        ("az", 0, False, 2, False),
    ],
)
def test_items_add_and_subtract_within_the_points(items, adjustment, from_full, total, is_capped):
    scoring = Scoring(Rubric(ITEMS, from_full), ESSAY)
    assert scoring.manual_scores(mark(items, adjustment)) == {"essay": total}
    assert scoring.applied(mark(items, adjustment)).is_capped == is_capped


@pytest.mark.parametrize("adjustment", [15, -0.01, 3.01])
def test_an_adjustment_out_of_range_is_refused(adjustment):
    with pytest.raises(BadMark, match="between 0 and 3"):
        Scoring(Rubric(), ESSAY).require_in_range(mark(adjustment=adjustment))


@pytest.mark.parametrize(
    ("adjustment", "scores"),
    [(0, {"undecided": 0}), (1.5, {"undecided": 1, "failed": 0.5}), (-1, {"undecided": 0, "passed": 0})],
)
def test_a_mark_sets_only_the_cells_that_it_must(adjustment, scores):
    assert Scoring(Rubric(), TESTS).manual_scores(mark(adjustment=adjustment)) == scores


def test_full_marks_use_the_items_only_where_they_add_up():
    assert Scoring(Rubric(ITEMS), [ScoredCell("essay", None, 3.5)]).full_marks() == mark("ab")
    assert Scoring(Rubric(ITEMS), ESSAY).full_marks() == mark(adjustment=3)


@given(st.lists(st.tuples(st.integers(1, 50), st.none() | st.floats(0, 1)), min_size=1, max_size=6), st.floats(0, 1))
def test_the_cells_add_up_to_the_total_and_stay_within_their_points(shape, share):
    cells = [ScoredCell(str(n), part and round(part * top / 10, 4), top / 10) for n, (top, part) in enumerate(shape)]
    scoring = Scoring(Rubric(), cells)
    total = round(share * scoring.points, 3)
    manual = scoring.manual_scores(scoring.mark_for(total))
    scores = [manual.get(cell.grade_id, cell.automatic) for cell in cells]
    assert math.isclose(sum(scores), total, abs_tol=1e-8)
    assert all(0 <= score <= cell.points for score, cell in zip(scores, cells, strict=True))
