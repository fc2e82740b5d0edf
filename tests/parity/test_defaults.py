"""We read nbgrader's settings without importing it, so our copy of its defaults must stay true."""

import os

import pytest
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from support import REPOSITORY, save
from traitlets.config.loader import PyFileConfigLoader
from traitlets.utils.importstring import import_item

from autograder.course.settings import load_course


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    save(tmp_path / "nbgrader_config.py", "")
    return load_course(tmp_path)


def test_folders_and_database_default_as_in_nbgrader(course):
    stock = CourseDirectory(root=str(course.layout.root))
    assert (course.course_id, course.gradebook.url, list(course.layout.ignore)) == (
        stock.course_id,
        stock.db_url,
        stock.ignore,
    )
    # Worked notebooks go to solutions/, where nbgrader has solution/.
    for step in course.layout.steps.keys() - {"solution"}:
        theirs = stock.format_path(getattr(stock, f"{step}_directory"), "ada", "week01")
        assert str(course.layout.folder(step, "week01", "ada")) == theirs


def test_markers_and_time_limit_default_as_in_nbgrader(course):
    def pair(preprocessor, word):
        return getattr(preprocessor, f"begin_{word}_delimeter"), getattr(preprocessor, f"end_{word}_delimeter")

    assert course.markers.solution == pair(preprocessors.ClearSolutions(), "solution")
    assert course.markers.hidden_tests == pair(preprocessors.ClearHiddenTests(), "test")
    assert course.markers.mark_scheme == pair(preprocessors.ClearMarkScheme(), "mark_scheme")
    assert course.running.cell_seconds == preprocessors.Execute().timeout


def test_nbgraders_default_exchange_and_cache_are_private(course):
    exchange = Exchange()
    assert {os.path.realpath(exchange.root), os.path.realpath(exchange.cache)} <= set(course.running.private)


def test_the_bundled_release_steps_are_nbgraders_own_and_one_more():
    config = PyFileConfigLoader("nbgrader_config.py", path=str(REPOSITORY)).load_config()
    names = config.GenerateAssignment.preprocessors
    ours = names.index("autograder.stock.inline.InlineKeys")
    assert names[ours + 1] == "nbgrader.preprocessors.ClearSolutions"
    assert [import_item(name) for name in names[:ours] + names[ours + 1 :]] == GenerateAssignment().preprocessors
