"""Stock nbgrader releases and grades the assignment with no help from our commands."""

import shutil

import pytest
from parity.both import hand_in, in_gradebook
from support import REPOSITORY, run

from autograder.course.model import Role

pytestmark = pytest.mark.slow

NAME = "week01_evidence"


def test_the_reference_earns_every_automatic_point(assignment, tmp_path):
    shutil.copytree(REPOSITORY / "source" / NAME, tmp_path / "source" / NAME)
    shutil.copy(REPOSITORY / "nbgrader_config.py", tmp_path)
    run(tmp_path, "nbgrader", "generate_assignment", NAME)
    answers = {book.name: book.reference for book in assignment.notebooks}
    hand_in(tmp_path / "release" / NAME, tmp_path / "submitted" / "ada" / NAME, answers)

    run(tmp_path, "nbgrader", "autograde", NAME)

    automatic = sum(cell.points for book in assignment.notebooks for cell in book.cells if cell.role is Role.TEST)
    assert in_gradebook(tmp_path, NAME).totals == {"ada": automatic} != {"ada": 0}
