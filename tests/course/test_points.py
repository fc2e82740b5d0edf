"""What a grader may type as a number of points."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.points import read_points

READABLE = {
    1.5: ["1.5", "1,5", "1 1/2", "1½", "1 ½", " 1.50\n", "١٫٥", "１．５", "१.५", "1.500", "3/2"],
    0.5: [",5", ".5", "1/2", "1 / 2", "½", "0,500"],
    2.0: ["+2", "2 points", "2pts", "2 Marks", "2.", "\u200f2"],
    -0.5: ["−0,5", "-½", "– 0.5"],
    -1.5: ["-1 1/2"],
    0.0: ["0", "-0"],
    10000.0: ["10000"],
}
REFUSED = {
    "No points": ["", "  "],
    "either 1.5 or 1500": ["1,500"],
    "more than one point or comma": ["1,5,2", "1.000,5"],
    "divides by zero": ["1/0"],
    "not a number": ["nan", "inf", "2²", "1_0", "--1", "points", "1-2"],
    "exponent": ["1e3"],
    "percentage": ["50%"],
    "more than one number": ["2 3"],
    "fraction of 1 or more": ["2 3/2"],
    "too long": ["9" * 5000],
    "too large": ["10001", "-10000.5"],
}


@pytest.mark.parametrize(("text", "points"), [(text, points) for points, texts in READABLE.items() for text in texts])
def test_a_number_is_read_however_it_is_written(text, points):
    assert repr(read_points(text)) == repr(points)


@pytest.mark.parametrize(("text", "cause"), [(text, cause) for cause, texts in REFUSED.items() for text in texts])
def test_a_refusal_names_the_cause_and_the_fix(text, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read_points(text)
    assert ", so " in str(refusal.value) and len(str(refusal.value)) < 120


@given(st.text("0159 ,./-+e½⅟٣²%\n\0", max_size=8))
def test_any_text_gives_a_number_in_range_or_our_own_sentence(text):
    try:
        assert abs(read_points(text)) <= 10_000
    except ValueError as refusal:
        assert ", so " in str(refusal)
