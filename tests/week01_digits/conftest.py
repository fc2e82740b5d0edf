import shutil

import pytest
from support import REPOSITORY

from autograder.authoring.compile import compile_assignment
from autograder.course.settings import load_course
from autograder.grading.grader import Grader


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("digits")
    shutil.copytree(REPOSITORY / "source/week01_digits", root / "source/week01_digits")
    shutil.copy(REPOSITORY / "nbgrader_config.py", root)
    return load_course(root)


@pytest.fixture(scope="module")
def assignment(course):
    return compile_assignment(course.sources, "week01_digits").assignment


@pytest.fixture(scope="module")
def grader(assignment, course):
    with Grader(assignment, course.running, jobs=1, sandbox=None) as grader:
        yield grader
