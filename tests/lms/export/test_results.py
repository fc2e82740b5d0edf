import csv
import io
import json

import pytest
from msgspec.structs import replace

from autograder.course.results import CellResult, Reason, State, StudentResult
from autograder.diagnosis import Diagnosis, Mistake
from autograder.lms.export.results import as_csv, as_json
from autograder.lms.export.spreadsheet import plain_decimal, write_csv


def cell(grade_id, state, score, **more):
    return CellResult(notebook="hw", grade_id=grade_id, state=state, score=score, max_score=2.0, **more)


def student(name, status, score, *cells):
    return StudentResult(student=name, status=status, score=score, max_score=4.0, cells=cells)


WRONG = cell(
    "q1",
    State.FAILED,
    0.0,
    diagnosis=Diagnosis("Look.", mistakes=(Mistake("sign"),), behaviour="ab12"),
    detail="assert secret",
)
ESSAY = cell("essay", State.REVIEW, None, review_reason=Reason.WRITTEN)
CLASS = [
    student("done", "graded", 1.5, WRONG, cell("essay", State.PARTIAL, 1.5)),
    student("halfway", "review", 2.0, cell("q1", State.PASSED, 2.0), ESSAY),
    student("waiting", "review", 0.0, WRONG, ESSAY),
    student("absent", "missing", None),
]


def table(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_json_has_the_documented_keys_and_nothing_for_graders_only():
    document = json.loads(b"".join(as_json("hw1", CLASS)))
    common = {"notebook": "hw", "max_score": 2.0}
    wrong = {"grade_id": "q1", "state": "failed", "score": 0.0, "mistakes": ["sign"], "message": "Look."}
    essay = {"grade_id": "essay", "state": "review", "score": None, "mistakes": [], "message": ""}
    assert list(document) == ["assignment", "submissions"]
    assert document["submissions"][2] == {
        "student": "waiting",
        "status": "review",
        "score": 0.0,
        "max_score": 4.0,
        "late_penalty": 0.0,
        "notes": [],
        "cells": [common | wrong | {"review_reason": None}, common | essay | {"review_reason": "written"}],
    }


def test_json_of_an_empty_class_is_valid():
    assert json.loads(b"".join(as_json("hw1", []))) == {"assignment": "hw1", "submissions": []}


def test_csv_writes_zero_only_where_it_was_earned():
    assert [[row[0], *row[4:6], *row[8:]] for row in table(as_csv(CLASS))] == [
        ["student", "status", "score", "hw/q1", "hw/essay"],
        ["done", "graded", "1.5", "0", "1.5"],
        ["halfway", "review", "2", "2", "review"],
        ["waiting", "review", "", "0", "review"],
        ["absent", "missing", "", "", ""],
    ]


def test_extra_credit_has_a_last_column_so_that_each_row_adds_up():
    done = CLASS[0]
    credited = [replace(done, score=2.0, extra_credit=1.0, late_penalty=0.5), replace(done, score=1, extra_credit=-0.5)]
    header, *rows, absent = table(as_csv([*credited, done, CLASS[3]]))
    assert header == [*table(as_csv(CLASS))[0], "extra_credit"]
    assert [row[-1] for row in (*rows, absent)] == ["1", "-0.5", "0", ""]
    assert [sum(map(float, row[8:])) - float(row[7]) for row in rows] == [float(row[5]) for row in rows]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "＝A1", '"=A1"'])
def test_text_cannot_start_a_formula(text):
    assert table(write_csv([[text]]))[0][0].startswith("'")


def test_text_cannot_start_a_formula_under_another_separator():
    assert table(write_csv([["a;=A1", "b\n=A1"]])) == [["a;'=A1", "b\n'=A1"]]


def test_numbers_and_ordinary_text_are_left_alone():
    assert table(write_csv([[-1.5, "-2", "-", "Ann-Marie", "a@example.org"]])) == [
        ["-1.5", "-2", "-", "Ann-Marie", "a@example.org"]
    ]


@pytest.mark.parametrize(("value", "text"), [(0.1 + 0.2, "0.3"), (-0.0, "0"), (1000.0, "1000"), (1e-5, "0.00001")])
def test_numbers_are_plain_decimals(value, text):
    assert plain_decimal(value) == text
