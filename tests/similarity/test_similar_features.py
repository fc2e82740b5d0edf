"""Which differences between two answers count, and which don't."""

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from autograder.similarity.features import Aspect, Given, features_of

GIVEN = Given.of(["def spread(values):\n    # YOUR CODE HERE\n    raise NotImplementedError()"], ["Say why it is so."])
ORIGINAL = """def spread(values):
    low = values[0]
    steps = 0
    for value in values:
        if value < low:
            low = value
        else:
            steps += 1
    return max(values) - low + steps
"""
BRANCHES = "if value < low:\n            low = value\n        else:\n            steps += 1"
SWAPPED = "if value >= low:\n            steps += 1\n        else:\n            low = value"
DEAD = (
    "steps = 0\n    spare = [1]\n    other = spare + [2]\n    len(values)\n    if False:\n        low = 9\n    print(1)"
)


def features(text, aspect=Aspect.STRUCTURE, *, is_code=True):
    return {feature for feature, _ in features_of(text, GIVEN, is_code=is_code)[aspect]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("low", "least"),
        ("    ", "\t"),
        ("values[0]", "(\n  values [ 0 ]  # first\n)"),
        ("low = values[0]\n    steps = 0", "steps = 0\n    low = values[0]"),
        ("steps = 0", DEAD),
        ("value < low", "low > value"),
        (BRANCHES, SWAPPED),
        ("steps += 1", "steps = 1 + steps"),
        ("steps = 0", "steps: int = 0"),
        ("return max(values) - low + steps", "result = max(values) - low + steps\n    return result"),
        ("for value in values:", "for value in values"),
        ("max(values) - low + steps", "(max(values) - low + steps"),
    ],
)
def test_a_disguise_leaves_the_structure_as_it_was(old, new):
    assert old in ORIGINAL
    assert features(ORIGINAL.replace(old, new)) == features(ORIGINAL) != set()


@pytest.mark.parametrize(("old", "new"), [("<", "=="), ("max", "min"), ("[0]", "[-1]"), ("- low", "- steps")])
def test_another_meaning_is_another_structure(old, new):
    assert features(ORIGINAL.replace(old, new)) != features(ORIGINAL)


def test_printing_counts_where_it_is_the_answer():
    assert features("def show(n):\n    print(n * 2)") != features("def show(n):\n    print(n + 2)")


def test_a_function_that_forgets_to_return_is_not_dead_code():
    forgetful = ORIGINAL.replace("return", "result =")
    assert features(forgetful) != features(forgetful.replace("max", "min"))


def test_code_past_mending_is_compared_line_by_line():
    broken = "\n".join(f"total = = item {sign} {number} ?" for number in range(20) for sign in "+-")
    assert len(features(broken)) == 40
    assert features(broken.replace("item", "thing")) == features(broken)


def test_what_was_given_has_no_features():
    stub = "def spread(values):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert [features(stub, aspect) for aspect in (Aspect.STRUCTURE, Aspect.NAMES, Aspect.WORDS)] == [set()] * 3
    assert features("SAY why, it is so!", Aspect.WORDS, is_code=False) == set()


def test_a_misspelt_word_is_shared_by_a_comment_and_a_docstring():
    assert features("x = 1  # the gradiant", Aspect.WORDS) & features('"""Gradiant here."""', Aspect.WORDS)


def test_a_shared_statement_is_marked_without_its_comment():
    text = "  # first\nshow('a # b')  # mine"
    marked = {text[start:end] for _, (start, end) in features_of(text, GIVEN, is_code=True)[Aspect.STRUCTURE]}
    assert marked == {"", "show('a # b')"}


def test_prose_without_spaces_is_compared_in_pieces():
    one, other = (features(text, Aspect.WORDS, is_code=False) for text in ("因为学习率太大", "所以学习率太大了"))
    assert len(one & other) == 3


@for_any(st.text("ab1 \n\t:()[]'\"#=+.\\%!\0é", max_size=80), st.booleans())
def test_any_text_has_features_that_lie_inside_it(text, is_code):
    located = [span for found in features_of(text, GIVEN, is_code=is_code).values() for _, span in found]
    assert all(0 <= start <= end <= len(text) for start, end in located)


@pytest.mark.parametrize("text", ["x = " + "1 + " * 9000 + "1", "x = " + "[" * 9000, "x = " + "-" * 9000 + "1"])
def test_deep_nesting_does_not_hide_the_rest(text):
    assert features(f"{text}\nshow(x)")
