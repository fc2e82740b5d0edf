"""The cells that survive in a notebook file that cannot be read."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from intake.lesson import RIGHT, TEMPLATE, blank, hand_in, right, text_of
from support import cell_named

from autograder.course.setting_types import Options
from autograder.intake.salvage import salvage

ANSWERS = RIGHT | {"why": 'Not {"a": 1}, {"source": ["x"]}, C:\\new\nnor é or 😀.'}
OUTPUTS = [
    {"output_type": "stream", "name": "stdout", "text": ['"cell_type": "code"\n']},
    {"output_type": "display_data", "metadata": {}, "data": {"application/json": [{"source": "a"}, {"id": "b"}]}},
]
STYLES = {"jupyter": {"indent": 1, "sort_keys": True}, "colab": {"indent": 2, "ensure_ascii": False}, "one line": {}}


def saved(style="jupyter", **changes):
    book = right(**ANSWERS | changes)
    cell_named(book, "spread")["outputs"] = OUTPUTS
    for cell in book["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
    return json.dumps(book, **STYLES[style]).encode()


def answers(data):
    return {cell.grade_id: cell.source for side in salvage(data, Options()) for cell in side if cell.grade_id in RIGHT}


def conflicted():
    line = b'    "When one reading lies far from the rest."\n'
    sides = b'<<<<<<< HEAD\n%s||||||| base\n    "Once."\n=======\n    "With outliers."\n>>>>>>> main\n' % line
    return saved().replace(line, sides)


@pytest.mark.parametrize("style", STYLES)
def test_wherever_a_file_is_cut_each_answer_is_a_start_of_itself(style):
    data, lengths = saved(style), []
    for end in range(0, len(data), 11):
        found = answers(data[:end])
        assert all(ANSWERS[name].startswith(text.rstrip("\ufffd")) for name, text in found.items())
        lengths.append(len(found))
    assert lengths == sorted(lengths) and answers(data[:-1]) == ANSWERS


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("junk", [b"\0" * 40, b'"', b'\xff"]}{['])
def test_damage_in_the_middle_costs_only_its_own_cell(style, junk):
    found = answers(saved(style).replace(b"s = 0", junk))
    assert found.pop("mean").startswith("def mean(values):\n")
    assert found == {name: text for name, text in ANSWERS.items() if name != "mean"}


def test_the_lines_after_the_damage_survive():
    assert answers(saved().replace(b'"    s = 0', b"\0\0"))["mean"] == RIGHT["mean"].replace("    s = 0\n", "")


def test_the_sheet_holds_what_survives_and_is_not_run():
    data = saved()
    for beside in ({}, {"hw1 (1).ipynb": blank()}):
        prepared = hand_in({"hw1.ipynb": data[: data.index(b"nor ")]} | beside)
        (sheet,) = prepared.sheets
        assert "cut short" in sheet.problem and not sheet.missing
        assert text_of(sheet, "spread") == RIGHT["spread"] and text_of(sheet, "why").endswith("C:\\new\n")
        assert "were not run" in prepared.notes[-1] and prepared.notes[-1].endswith("No answer survives for when.")


def test_a_readable_copy_with_work_is_graded_instead():
    (sheet,) = hand_in({"hw1.ipynb": saved()[:-9], "copy.ipynb": right()}).sheets
    assert (sheet.problem, sheet.path) == ("", "copy.ipynb")


def test_both_sides_of_a_git_conflict_are_shown():
    (sheet,) = hand_in({"hw1.ipynb": conflicted()}).sheets
    texts = [cell.source for cell in sheet.cells]
    assert "Git conflict" in sheet.problem and len(texts) == len(TEMPLATE.cells) + 1
    assert RIGHT["when"] in texts and "With outliers." in texts


@pytest.mark.parametrize("piece", [b'"outputs": [', b'"source": [', b"\n", b"} ", b'"id": "\\', b'"source": "a",'])
def test_a_flood_of_one_piece_ends_within_the_limit_on_cells(piece):
    sides = salvage(b'{"source": [' + piece * 100_000, Options(max_cells=5))
    assert all(len(cells) <= 5 for cells in sides)


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 7000), st.integers(0, 900), st.binary(max_size=6), st.sampled_from(list(STYLES)))
def test_any_damage_leaves_each_marked_cell_once(start, length, junk, style):
    data = saved(style)
    (sheet,) = hand_in({"hw1.ipynb": data[:start] + junk + data[start + length : -1]}).sheets
    assert sheet.problem and "fault" not in sheet.problem
    assert sorted(c.grade_id for c in sheet.cells if c.grade_id) == sorted(
        c.grade_id for c in TEMPLATE.cells if c.grade_id
    )
