import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from intake.lesson import (
    ASSIGNMENT,
    RIGHT,
    TEMPLATE,
    blank,
    failing,
    hand_in,
    release_of,
    right,
    solve,
    submission,
    template_of,
    text_of,
)
from msgspec import msgpack
from msgspec.structs import replace
from support import answer, cell_named, code, graded, locked, markdown, notebook

from autograder.course.setting_types import Options
from autograder.intake.prepare import prepare

WRONG = right(spread="def spread(values):\n    return 0")
SECOND = notebook(
    markdown("# Squares"),
    locked("data", "side = 3"),
    answer("square", "def square(x):\n    raise NotImplementedError()"),
    graded("test_square", "assert square(side) == 9"),
)
SQUARE = {"square": "def square(x):\n    return x * x"}
TWO = replace(ASSIGNMENT, notebooks=(TEMPLATE, template_of("hw2", SECOND, SQUARE)))
RIGHT_SECOND = solve(release_of(SECOND, TWO.notebooks[1]), SQUARE)
WITH_DATA = replace(
    ASSIGNMENT,
    files={"data/a.csv": b"given", "b.csv": b"given", "own.py": b"given"},
    student_owned=frozenset({"own.py"}),
)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in submission(files).files.items():
            archive.writestr(path, data)
    return stream.getvalue()


def sheet_of(files, **limits):
    return hand_in(files, **limits).sheets[0]


@pytest.mark.parametrize(
    "path",
    [
        "hw1 (1).ipynb",
        "HW1.IPYNB",
        "a/b/hw1.ipynb",
        "hw1",
        "hw1.ipynb.ipynb",
        "hw1.ipynb.txt",
        "Untitled.ipynb",
        "x.json",
    ],
)
def test_a_notebook_is_found_under_any_name(path):
    prepared = hand_in({path: right()})
    assert failing(prepared.sheets[0]) == []
    assert (prepared.notes, prepared.files) == ((f"Graded {path!r} as hw1.ipynb.",), {})


def test_content_outweighs_a_wrong_name():
    first, second = hand_in({"hw1.ipynb": RIGHT_SECOND, "hw2.ipynb": right()}, TWO).sheets
    assert (failing(first), text_of(second, "square")) == ([], SQUARE["square"])


def test_a_notebook_written_from_scratch_is_known_by_what_it_defines():
    book = notebook(code("import math"), *(code(RIGHT[name]) for name in ("mean", "spread", "summary")))
    assert failing(sheet_of({"mine.ipynb": book})) == []


@pytest.mark.parametrize(
    "files",
    [
        {"hw1.ipynb": blank(), "hw1-Copy1.ipynb": right()},
        {"hw1 (1).ipynb": right(), "hw1 (2).ipynb": right() | {"nbformat_minor": 4}, "hw1 (3).ipynb": blank()},
        {"hw1.ipynb": right(), "hw1 (1).ipynb": WRONG, "old/hw1.ipynb": WRONG},
        {"work/hw1.ipynb": right(), "work/hw1-Copy1.ipynb": WRONG},
        {"hw1 (1).ipynb": right(), "scratch.ipynb": notebook(code("1 + 1")), "._hw1.ipynb": b"\0\5"},
        {"hw1.ipynb": blank(), "work.zip": zipped({"hw1.ipynb": right()})},
    ],
)
def test_blanks_copies_and_misnamed_drafts_are_no_rivals(files):
    sheet = sheet_of(files)
    assert (failing(sheet), sheet.doubts) == ([], {})


@pytest.mark.parametrize("paths", [("hw1 (1).ipynb", "hw1 (2).ipynb"), ("old/hw1.ipynb", "final.ipynb")])
def test_rival_versions_go_to_a_person(paths):
    sheet = sheet_of(dict(zip(paths, (right(), WRONG), strict=True)))
    assert all(repr(path) in sheet.problem for path in paths)
    assert (sheet.cells, sheet.missing) == (TEMPLATE.cells, False)


def test_an_answer_that_only_another_version_has_is_in_doubt():
    begun = solve(blank(), {"mean": RIGHT["mean"], "why": "Signs."})
    assert set(sheet_of({"hw1.ipynb": begun, "hw1 (1).ipynb": right()}).doubts) == {
        "test_spread",
        "test_summary",
        "when",
    }


@pytest.mark.parametrize(
    "files",
    [
        {"hw1.ipynb": b'{"cells": [', "backup.ipynb": WRONG},
        {"hw1.ipynb": blank(), "final.ipynb": b'{"cells": ['},
        {"hw1.ipynb": blank(), "hw1.pdf": b"%PDF"},
    ],
)
def test_a_file_that_may_hold_better_work_casts_doubt(files):
    assert "test_spread" in sheet_of(files).doubts


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (json.dumps(right()).encode()[:900], "cut short"),
        (b"<!DOCTYPE html>", "a web page"),
        (b"%PDF-1.7", "a PDF"),
        (b"import numpy", "does not hold JSON"),
        (b'{"cells": [\n<<<<<<< HEAD\n', "Git conflict"),
        ('{"cells": ["é"]}'.encode("cp1252"), "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" + b"[]," * 2_000_000, "lists and objects"),
        (b'["\\\\", "\\"", ' + b"{}," * 2_000_000, "lists and objects"),
        (('["\u2200",' + "[]," * 2_000_000).encode("utf-16"), "lists and objects"),
        (b"[1]", "no list of cells"),
        (b'{"cells": [{"source": [1]}]}', "cell 1 holds no text"),
        (b'{"cells": []}', "none of the assignment's work"),
        (notebook(code("x = 1\n" * 1_000_000)), "5 MB of code"),
        (notebook(*[code("")] * 2001), "max_cells"),
        (b"PK\3\4", "damaged or encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_goes_to_a_person_with_the_cause(data, cause):
    prepared = hand_in({"hw1.ipynb": data})
    assert cause in prepared.sheets[0].problem
    assert [note for note in prepared.notes if "that survive" not in note] == [prepared.sheets[0].problem]


def test_a_notebook_past_the_size_limit_is_refused_under_any_name():
    assert "max_notebook_mb" in sheet_of({"hw1": notebook(markdown("x" * 2**20))}, max_notebook_mb=1).problem


def test_only_an_absence_of_work_is_missing():
    assert sheet_of({}).missing
    assert hand_in({"timestamp.txt": b"", ".DS_Store": b"", "b.csv": b"given"}, WITH_DATA).sheets[0].missing
    assert "'essay.pdf'" in sheet_of({"essay.pdf": b"%PDF"}).problem
    assert "'hw1.ipynb'" in prepare(ASSIGNMENT, submission({}, skipped=("hw1.ipynb",)), Options()).sheets[0].problem
    assert prepare(ASSIGNMENT, submission({}, refusal="Too big."), Options()).sheets[0].problem == "Too big."


def test_one_notebooks_files_do_not_hide_that_another_is_missing():
    files = {"hw1.ipynb": right(), "hw1.pdf": b"%PDF", "helpers.py": b"", "hw1 (1).ipynb": b"{"}
    assert hand_in(files, TWO).sheets[1].missing
    assert "'hw2.py'" in hand_in(files | {"hw2.py": b""}, TWO).sheets[1].problem


def test_a_skipped_file_casts_doubt_only_if_the_code_names_it():
    def doubts(book):
        return prepare(ASSIGNMENT, submission({"hw1.ipynb": book}, skipped=("tools.py",)), Options()).sheets[0].doubts

    assert not doubts(right())
    assert "test_mean" in doubts(right(mean="from tools import mean"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_notebook_in_another_unicode_encoding_is_read(encoding):
    data = json.dumps(right(why="Größe"), ensure_ascii=False).encode(encoding)
    assert text_of(sheet_of({"hw1.ipynb": data}), "why") == "Größe"


def test_nuls_and_lone_surrogates_are_cleaned():
    sheet = sheet_of({"hw1.ipynb": right(mean=RIGHT["mean"] + "\0 # \ud83d")})
    assert (failing(sheet), text_of(sheet, "mean")[-4:]) == ([], " # \ufffd")


def test_a_version_3_notebook_is_read():
    cells = right()["cells"]
    for cell in cells:
        if cell["cell_type"] == "code":
            cell["input"] = cell.pop("source")
    assert failing(sheet_of({"hw1.ipynb": {"nbformat": 3, "worksheets": [{"cells": cells}]}})) == []


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters(), max_size=5) | st.sampled_from(list(RIGHT)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.data())
def test_no_wrong_json_type_raises_or_yields_a_sheet_that_cannot_be_stored(data):
    book = right()
    cell = cell_named(book, data.draw(st.sampled_from(["mean", "why", "test_mean"])))
    cell["metadata"]["nbgrader"]["checksum"], cell["attachments"] = "0", {"a.png": {"image/png": ""}}
    cell["source"] += "\nx = 1"
    holder = data.draw(
        st.sampled_from([book, cell, cell["metadata"], cell["metadata"]["nbgrader"], cell["attachments"]])
    )
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(json_values)
    prepared = hand_in({"hw1.ipynb": book})
    (sheet,) = prepared.sheets
    assert msgpack.decode(msgpack.encode((sheet, prepared.notes)), type=tuple[type(sheet), tuple[str, ...]]) == (
        sheet,
        prepared.notes,
    )


def test_the_instructors_files_win_except_those_that_students_own():
    own = {"hw1.ipynb": right(), "b.csv": b"mine", "own.py": b"mine", "new.py": b"mine", "timestamp.txt": b"now"}
    expected = WITH_DATA.files | {"own.py": b"mine", "new.py": b"mine", "timestamp.txt": b"now"}
    assert hand_in(own, WITH_DATA).files == expected


def test_a_file_and_a_folder_never_share_a_name():
    prepared = hand_in({"x.ipynb": right(), "data": b"", "b.csv/c": b"", "hw1.ipynb/d": b""}, WITH_DATA)
    assert prepared.files == WITH_DATA.files
    assert sum("cannot share a name" in note for note in prepared.notes) == 3


@pytest.mark.parametrize("pack", [dict, lambda files: {"work.zip": zipped(files)}])
def test_a_nested_notebook_brings_its_helpers_but_not_a_timestamp(pack):
    nested = {"w/hw1.ipynb": right(), "w/lib/tools.py": b"mine", "w/timestamp.txt": b"early"}
    prepared = hand_in(pack(nested) | {"timestamp.txt": b"late"})
    assert (failing(prepared.sheets[0]), prepared.files) == ([], {"lib/tools.py": b"mine", "timestamp.txt": b"late"})


def test_a_zip_cannot_escape_or_explode():
    assert hand_in({"w.zip": zipped({"hw1.ipynb": right(), "../x": b"", "a/../../y": b"", "/z": b""})}).files == {
        "z": b""
    }
    assert "max_submission_mb" in sheet_of({"w.zip": zipped({"a": bytes(2**21)})}, max_submission_mb=1).problem
    assert "max_files" in sheet_of({"w.zip": zipped(dict.fromkeys("abc", b""))}, max_files=2).problem


def test_a_zip_of_data_stays_a_zip():
    archive = zipped({"a.csv": b"1"})
    assert hand_in({"hw1.ipynb": right(), "a.zip": archive}, TWO).files == {"a.zip": archive}


def test_a_chain_of_two_thousand_helpers_is_put_in_order():
    book = right(spread="def spread(values):\n    return f1900(values)")
    book["cells"] += [code("from statistics import pstdev as f0")] + [code(f"f{n + 1} = f{n}") for n in range(1900)]
    book["cells"].append(book["cells"].pop(8))
    assert failing(sheet_of({"hw1.ipynb": book})) == []


def test_brackets_in_a_long_log_are_only_text():
    book = right()
    log = ['[1/9] "loss" [[0.5], [0.25]] {lr} \\\n'] * 450_000
    cell_named(book, "mean")["outputs"] = [{"output_type": "stream", "name": "stdout", "text": log}]
    assert failing(sheet_of({"hw1.ipynb": book})) == []


@pytest.mark.parametrize(
    "cells",
    [
        [],
        [code("")],
        [code("1+1")],
        [code("print('hello world')"), code("!pip list")],
        [code("import math\nk = math.e")],
    ],
)
def test_a_scratch_notebook_casts_no_doubt_on_untouched_or_absent_work(cells):
    first, second = hand_in({"hw1.ipynb": blank(), "Untitled.ipynb": notebook(*cells)}, TWO).sheets
    assert (first.doubts, first.problem, second.missing) == ({}, "", True)


@pytest.mark.parametrize(
    "cell",
    [
        markdown("Outliers."),
        code("# the signs would cancel"),
        code("the signs would cancel"),
        code("def average(v):\n    return sum(v) / len(v)"),
        code("sum(readings) / 8"),
        code("k = 1\n" * 100),
    ],
)
def test_a_stray_notebook_that_may_hold_the_work_goes_to_a_person(cell):
    first, second = hand_in({"hw1.ipynb": blank(), "Untitled.ipynb": notebook(cell)}, TWO).sheets
    assert "'Untitled.ipynb'" in first.doubts["test_mean"]
    assert "'Untitled.ipynb'" in second.problem


def test_a_scratch_notebook_sent_in_place_of_the_work_goes_to_a_person():
    assert "'Untitled.ipynb'" in sheet_of({"Untitled.ipynb": notebook(code("1+1"))}).problem
    assert "'hw2.ipynb'" in hand_in({"hw1.ipynb": right(), "hw2.ipynb": notebook(code("1+1"))}, TWO).sheets[1].problem


def test_a_students_other_notebooks_are_there_for_code_that_opens_one():
    tools = notebook(code("def total(values):\n    return sum(values)"))
    assert hand_in({"hw1.ipynb": right(), "tools.ipynb": tools}).files == {}
    opening = right(mean="%run tools.ipynb\ndef mean(values):\n    return total(values) / len(values)")
    assert list(hand_in({"hw1.ipynb": opening, "tools.ipynb": tools}).files) == ["tools.ipynb"]


def test_a_zip_has_room_for_the_instructors_files():
    given = {"big.bin": bytes(2**21)} | {f"images/{number}.png": b"" for number in range(30)}
    archive = zipped({"hw1.ipynb": right()} | given)
    prepared = hand_in({"w.zip": archive}, replace(ASSIGNMENT, files=given), max_submission_mb=1, max_files=2)
    assert (failing(prepared.sheets[0]), prepared.files) == ([], given)
