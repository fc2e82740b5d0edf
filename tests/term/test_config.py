"""The bundled nbgrader_config.py: cheap to load, and right about where the exchange lies."""

import os

import pytest
from support import REPOSITORY, run, save
from term.lab import MACHINE_HAS_EXCHANGE

from autograder.course.config import read_setting
from autograder.course.settings import load_course


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    return save(tmp_path / "course/nbgrader_config.py", (REPOSITORY / "nbgrader_config.py").read_text()).parent


def unless_shared(exchange):
    return "" if MACHINE_HAS_EXCHANGE else str(exchange)


def exchange_of(folder):
    return read_setting(load_course(folder).config, "Exchange", "root", "")


def test_loading_it_imports_nothing_heavy_and_writes_nothing(course):
    program = "import sys, pathlib, autograder.course.settings as s; s.load_course(pathlib.Path()); print(*sys.modules)"
    modules = run(course, "python", "-c", program).stdout.split()
    assert not {"nbgrader", "nbformat", "nbconvert", "jsonschema", "numpy"} & set(modules)
    assert os.listdir(course) == ["nbgrader_config.py"]


def test_on_one_machine_a_link_to_it_finds_the_same_exchange(course, tmp_path):
    for place in ("student", "jupyter"):
        (tmp_path / place).mkdir()
        (tmp_path / place / "nbgrader_config.py").symlink_to(course / "nbgrader_config.py")
    assert exchange_of(course) == exchange_of(tmp_path / "student") == unless_shared(course / "exchange")


def test_an_exchange_that_the_hub_names_is_kept(course, tmp_path):
    save(tmp_path / "jupyter/nbgrader_config.py", f"c.Exchange.root = '{tmp_path}/shared'")
    assert exchange_of(course) == f"{tmp_path}/shared"


def test_a_generated_file_of_comments_names_no_exchange(course, tmp_path):
    save(tmp_path / "jupyter/nbgrader_config.py", "# c.Exchange.root = '/srv/exchange'")
    assert exchange_of(course) == unless_shared(course / "exchange")
