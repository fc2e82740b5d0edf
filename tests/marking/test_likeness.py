"""Like answers are put side by side."""

import json
import os
import random
import subprocess
import sys
from itertools import pairwise

import pytest

from autograder.marking import likeness
from autograder.marking.likeness import side_by_side

SCRIPTS = {
    "latin": ("etaoinshrdlucm", 6, " "),
    "arabic": ("ابتثجحخدذرزسشص", 5, " "),
    "chinese": ("".join(map(chr, range(0x4E00, 0x4F00))), 2, ""),
    "code": ("abcxyz_[]().=+*", 7, "\n    "),
}


def simulated(count, script="latin", words=40):
    """Texts of eight kinds, with their labels. About three words in ten tell the kind, and the others are common."""
    letters, length, space = SCRIPTS[script]
    chance = random.Random(1)
    common, *kinds = [["".join(chance.choices(letters, k=length)) for _ in range(size)] for size in [200] + [15] * 8]
    labels = chance.choices(range(8), k=count)
    texts = [
        space.join(chance.choice(kinds[label] if chance.random() < 0.3 else common) for _ in range(words))
        for label in labels
    ]
    return texts, labels


def changes(labels):
    return sum(one != other for one, other in pairwise(labels))


@pytest.mark.parametrize("script", SCRIPTS)
def test_neighbours_seldom_differ_in_kind(script):
    texts, labels = simulated(600, script)
    order = side_by_side(texts)
    assert order[0] == 0 and sorted(order) == list(range(600))
    assert changes([labels[index] for index in order]) < changes(labels) / 5


def test_copies_are_neighbours_and_ties_go_by_index():
    assert side_by_side(["the rate", "zz", "qq", "The  rate\n", "the rates", "zz"]) == [0, 3, 4, 1, 5, 2]


@pytest.mark.parametrize("texts", [[], [""], ["", " ", "a"], ["\ud800", "\0", "😀"], ["ab " * 2_000_000, "ab"]])
def test_odd_texts_are_all_placed(texts):
    assert side_by_side(texts) == list(range(len(texts)))


def test_more_texts_than_fit_at_once_are_all_placed(monkeypatch):
    monkeypatch.setattr(likeness, "_MOST_AT_ONCE", 7)
    assert sorted(side_by_side(simulated(22)[0])) == list(range(22))


@pytest.mark.slow
def test_another_process_finds_the_same_order():
    texts, _ = simulated(300)
    script = f"import json, {likeness.__name__} as module; print(module.side_by_side(json.loads(input())))"
    environment = os.environ | {"PYTHONHASHSEED": "7", "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], input=json.dumps(texts).encode(), env=environment)
    assert json.loads(printed) == side_by_side(texts)
