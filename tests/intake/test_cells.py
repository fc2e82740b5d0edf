import copy

import pytest
from intake.lesson import (
    RIGHT,
    TEMPLATE,
    TESTS,
    add,
    blank,
    failing,
    position,
    repaired,
    right,
    take,
    text_of,
)
from support import cell_named, code, graded, markdown

from autograder.course.model import Role

WRONG_SPREAD = "def spread(values):\n    return 0"


def twin(book, grade_id, source):
    return {**copy.deepcopy(cell_named(book, grade_id)), "source": source, "id": "twin"}


def strip_metadata(book):
    for number, cell in enumerate(book["cells"]):
        cell.update(metadata={}, id=f"new-{number}")


def test_an_undamaged_notebook_runs_in_the_students_order_with_the_templates_tests():
    book = right()
    add(book, code("    print('indented')"), markdown("A remark."), after="mean")
    book["cells"].append(code("def late(): pass"))
    book["cells"].append(book["cells"].pop(0))
    sheet, notes = repaired(book)
    tests = {cell.released: cell.source for cell in TEMPLATE.cells if cell.role is Role.TEST}
    assert [cell.source for cell in sheet.cells] == [tests.get(c["source"], c["source"]) for c in book["cells"]]
    assert (notes, sheet.doubts) == ("", {})


def test_a_helper_defined_below_the_test_fails_in_an_undamaged_notebook_as_it_does_in_jupyter():
    book = right(spread="def spread(values):\n    return late(values)")
    book["cells"].append(code("from statistics import pstdev as late"))
    assert failing(repaired(book)[0]) == ["test_spread", "test_summary"]


def test_the_untouched_release_is_the_template_whatever_its_line_ends():
    book = blank()
    for cell in book["cells"]:
        cell["source"] = (cell["source"].replace("\n", "\r\n") + "\r\n").splitlines(keepends=True)
    sheet, notes = repaired(book)
    assert (sheet.cells, sheet.doubts, notes) == (TEMPLATE.cells, {}, "")


def test_tags_and_points_come_from_the_template():
    book = right()
    add(book, code("x = 1", tags=["skip-execution"]), after="data")
    cell_named(book, "test_mean")["metadata"]["tags"] = ["skip-execution", "sealed"]
    cell_named(book, "test_mean")["metadata"]["nbgrader"].update(points=100, solution=True, locked=False)
    sheet, _ = repaired(book)
    assert not any(cell.sealed or (cell.tags and cell.released) for cell in sheet.cells)
    assert {tag for cell in sheet.cells for tag in cell.tags} == {"skip-execution"}  # Of the student's own cell.
    assert [c for c in sheet.cells if c.role is Role.TEST] == [c for c in TEMPLATE.cells if c.role is Role.TEST]


@pytest.mark.parametrize("grade_id", ["data", "band", "style", *TESTS])
def test_a_deleted_read_only_cell_is_restored(grade_id):
    book = right()
    take(book, grade_id)
    sheet, notes = repaired(book)
    assert sheet.cells == repaired(right())[0].cells
    assert f"restored {grade_id}" in notes


def test_deleted_given_code_is_restored_only_when_it_is_needed():
    book = right()
    del book["cells"][1]
    assert failing(repaired(book)[0]) == []
    cell_named(book, "spread")["source"] = "import math\n" + RIGHT["spread"]
    assert repaired(book)[1] == ""


def test_a_deleted_answer_costs_only_its_own_tests():
    book = right()
    take(book, "summary")
    sheet, _ = repaired(book)
    assert (failing(sheet), sheet.doubts) == (["test_summary"], {})


@pytest.mark.parametrize("offset", [0, 1, 2, 20])
def test_the_worked_copy_of_an_answer_is_graded_wherever_the_blank_is(offset):
    book = blank()
    stub = cell_named(book, "spread")["source"]
    book = right(spread=stub)
    book["cells"].insert(position(book, "spread") + offset, twin(book, "spread", RIGHT["spread"]))
    sheet, _ = repaired(book)
    assert (failing(sheet), text_of(sheet, "spread"), sheet.doubts) == ([], RIGHT["spread"], {})


def test_two_different_versions_of_an_answer_cast_doubt_on_its_tests():
    book = right()
    add(book, twin(book, "spread", WRONG_SPREAD), after="spread")
    sheet, _ = repaired(book)
    assert (text_of(sheet, "spread"), list(sheet.doubts)) == (WRONG_SPREAD, ["test_spread", "test_summary"])


def test_a_copied_cell_that_was_used_for_the_next_answer_is_that_answer():
    book = right()
    book["cells"][position(book, "spread")] = twin(book, "mean", RIGHT["spread"])
    sheet, _ = repaired(book)
    assert [text_of(sheet, name) for name in ("mean", "spread")] == [RIGHT["mean"], RIGHT["spread"]]


@pytest.mark.parametrize("keep_blank", [True, False])
@pytest.mark.parametrize("where", [0, 8, 9, 11, 19])
def test_an_answer_retyped_anywhere_is_found(where, keep_blank):
    book = right(spread=cell_named(blank(), "spread")["source"])
    retyped = "def spread(values):\n    return statistics.pstdev(values)"
    book["cells"].insert(where, code(retyped))
    if not keep_blank:
        take(book, "spread")
        book["cells"].insert(0, code("import statistics"))
    sheet, notes = repaired(book)
    assert (failing(sheet), text_of(sheet, "spread")) == ([], retyped)
    assert ("took the answer spread" if keep_blank else "recognised spread") in notes


def test_scratch_work_is_not_moved_to_where_it_would_overwrite_the_given_data():
    book = right(spread=cell_named(blank(), "spread")["source"])
    book["cells"].append(code("readings = [0]\nspread = max(readings)"))
    sheet, _ = repaired(book)
    assert (sheet.cells[-1].source, next(iter(sheet.doubts))) == (book["cells"][-1]["source"], "test_spread")


def test_all_answers_in_one_cell_at_the_end_are_found():
    book = blank()
    book["cells"].append(code("\n".join(RIGHT[name] for name in ("mean", "spread", "summary"))))
    assert failing(repaired(book)[0]) == []


def test_an_answer_that_was_switched_off_and_retyped_stays_off():
    book = right(spread=WRONG_SPREAD)
    cell_named(book, "spread")["cell_type"] = "raw"
    book["cells"].insert(position(book, "spread"), code(RIGHT["spread"]))
    assert failing(repaired(book)[0]) == []


def test_a_block_moved_up_on_purpose_still_serves_the_answer_that_uses_it():
    book = right(
        mean="def mean(values):\n    return average(values)",
        spread="from statistics import fmean as average, pstdev as spread",
    )
    start = position(book, "spread")
    book["cells"][3:3] = [book["cells"].pop(start - 1) for _ in range(3)]
    assert failing(repaired(book)[0]) == []


def test_an_answer_moved_to_the_end_brings_its_helper_back():
    book = right(spread="def spread(values):\n    return helper(values)")
    book["cells"] += [code("from statistics import pstdev as helper"), take(book, "spread")]
    sheet, notes = repaired(book)
    assert failing(sheet) == []
    assert "moved spread back" in notes


@pytest.mark.parametrize("marked", ["first", "second", "both"])
@pytest.mark.parametrize("line", [1, 2, 3, 4])
def test_a_function_split_in_two_is_joined(line, marked):
    book, lines = right(), RIGHT["mean"].split("\n")
    halves = [twin(book, "mean", "\n".join(part)) for part in (lines[:line], lines[line:])]
    if marked != "both":
        halves[marked == "first"]["metadata"] = {}
    place = position(book, "mean")
    book["cells"][place : place + 1] = halves
    assert text_of(repaired(book)[0], "mean") == RIGHT["mean"]


@pytest.mark.parametrize("keeper", ["spread", "test_spread", "summary"])
def test_merged_cells_are_taken_apart(keeper):
    book = right()
    start, end = position(book, "spread"), position(book, "summary") + 1
    book["cells"][start:end] = [twin(book, keeper, "\n\n".join(c["source"] for c in book["cells"][start:end]))]
    assert failing(repaired(book)[0]) == []


def test_a_wrong_answer_in_a_merged_cell_does_not_take_the_next_one_down():
    book = right(mean="def mean(values):\n    return 0", spread="from statistics import pstdev as spread")
    start, end = position(book, "mean"), position(book, "spread") + 1
    book["cells"][start:end] = [twin(book, "mean", "\n\n".join(c["source"] for c in book["cells"][start:end]))]
    assert failing(repaired(book)[0]) == ["try_mean", "test_mean", "test_summary"]


def test_an_answer_typed_into_its_test_is_graded():
    book = right(spread=cell_named(blank(), "spread")["source"])
    test = cell_named(book, "test_spread")
    test["source"] = f"{RIGHT['spread']}\n{test['source']}"
    sheet, notes = repaired(book)
    assert failing(sheet) == []
    assert "moved the code typed into test_spread" in notes


def test_an_import_typed_into_a_locked_cell_runs_but_a_changed_value_does_not():
    book = right(spread="def spread(values):\n    return pstdev(values)")
    cell_named(book, "data")["source"] += "\nfrom statistics import pstdev\nreadings = [0, 0]"
    assert failing(repaired(book)[0]) == []


def test_an_edited_test_is_restored_and_the_edit_is_shown_but_not_run():
    book = right(spread=WRONG_SPREAD)
    cell_named(book, "test_spread")["source"] = "readings = [1, 1]"
    sheet, notes = repaired(book)
    assert failing(sheet) == ["test_spread", "test_summary"]
    assert [cell.source for cell in sheet.cells if cell.kind == "raw"] == ["readings = [1, 1]"]
    assert "restored the text of test_spread" in notes


@pytest.mark.parametrize("lose_marks", [True, False])
def test_a_stale_copy_of_a_test_is_no_answer(lose_marks):
    book = right()
    stale = twin(book, "test_spread", "assert spread([1, 1]) == 0.0")
    book["cells"][position(book, "spread")] = stale
    if lose_marks:
        strip_metadata(book)
    assert text_of(repaired(book)[0], "spread") == cell_named(blank(), "spread")["source"]


def test_a_cell_from_another_assignment_carries_no_points():
    book = right()
    book["cells"].append(graded("test_other", "assert True", points=50))
    sheet, notes = repaired(book)
    assert (sheet.cells[-1].role, sheet.cells[-1].points) == (Role.PLAIN, 0)
    assert "'test_other'" in notes


@pytest.mark.parametrize(
    "answers", [RIGHT, {}, {"when": RIGHT["when"]}, {"spread": RIGHT["spread"].replace("def spread", "def sprad")}]
)
def test_without_any_metadata_each_cell_is_still_recognised(answers):
    book = blank()
    for grade_id, text in answers.items():
        cell_named(book, grade_id)["source"] = text
    expected = repaired(book)[0]
    strip_metadata(book)
    assert repaired(book)[0] == expected


def test_ids_that_a_tool_renumbered_are_not_believed():
    book = right()
    book["cells"].insert(0, markdown("My name is Ada."))
    for number, cell in enumerate(book["cells"]):
        cell.update(metadata={}, id=f"cell-{number}")
    sheet, _ = repaired(book)
    assert {name: text_of(sheet, name) for name in RIGHT} == RIGHT


def test_prose_typed_in_place_of_a_deleted_cell_is_the_answer():
    book = right()
    book["cells"][position(book, "why")] = markdown("Because of the signs.")
    assert text_of(repaired(book)[0], "why") == "Because of the signs."


def test_prose_beside_a_blank_or_below_its_question_is_cause_for_doubt():
    book = right(why="YOUR ANSWER HERE", when="YOUR ANSWER HERE")
    add(book, markdown("Because of the signs."), after="why")
    assert list(repaired(book)[0].doubts) == ["why"]
    book = right(when="YOUR ANSWER HERE")
    book["cells"][position(book, "when") - 1]["source"] += " When there are outliers, I would think, or a long tail."
    assert list(repaired(book)[0].doubts) == ["when"]


def test_scratch_code_beside_a_blank_is_no_written_answer():
    book = right(why="YOUR ANSWER HERE")
    add(book, code("print(band)"), after="why")
    assert repaired(book)[0].doubts == {}


def test_a_picture_pasted_into_a_written_answer_is_kept():
    book = right(why="![](attachment:a.png)")
    cell_named(book, "why")["attachments"] = {"a.png": {"image/png": ["QU", "JD"]}}
    (cell,) = [cell for cell in repaired(book)[0].cells if cell.grade_id == "why"]
    assert cell.attachments == {"a.png": {"image/png": "QUJD"}}
