"""Courses in odd folders, shared by a group, configured in old ways, or opened on Windows."""

import os
import shutil
import stat

import pytest
from classroom import Classroom
from lms_samples import zipped
from nbgrader.api import Gradebook
from support import REPOSITORY, run, save

from autograder.cli import COMMANDS
from autograder.commands.grade import grade_class
from autograder.course.settings import load_course
from autograder.errors import InputError
from autograder.gradebook.reader import read_results


def totals(room):
    return {result.student: result.score for result in read_results(room.course.gradebook, "hw")}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["what? ML", "100%25 a%20b", "c# & d=e; @f:g+ [h]*"])
@pytest.mark.parametrize("config", ["", "c.CourseDirectory.db_url = f'sqlite:///{__file__[:-18]}gradebook.db'"])
def test_the_gradebook_is_in_the_course_whatever_its_folder_is_called(tmp_path, name, config):
    room = Classroom(tmp_path / name, config=config)
    room.submit("ada")
    grade_class(room.course, "hw")
    with Gradebook(room.course.gradebook.url) as book:
        assert book.find_submission("hw", "ada").score == 3
    assert (os.listdir(tmp_path), room.totals()) == ([name], {"ada": 3})
    assert str(room.root / "gradebook.db") in room.course.running.private


@pytest.mark.slow
@pytest.mark.parametrize("is_bundled", [True, False])
def test_nbgrader_finds_that_gradebook_too(tmp_path, is_bundled):
    room = Classroom(tmp_path / "what? ML")
    if is_bundled:
        shutil.copy(REPOSITORY / "nbgrader_config.py", room.root)
    else:
        run(room.root, "autograder", "build")
    run(room.root, "nbgrader", "db", "student", "add", "ada")
    assert (os.listdir(tmp_path), totals(room)) == (["what? ML"], {"ada": None})


def test_a_gradebook_that_went_astray_is_pointed_out_and_never_replaced(tmp_path):
    room = Classroom(tmp_path / "what? ML")
    (room.root / "gradebook.db").rename(tmp_path / "what")
    for command in (room.build, lambda: totals(room)):
        with pytest.raises(InputError, match=f"written to {tmp_path}/what,"):
            command()


def test_a_student_whose_id_starts_with_a_dot_is_graded(tmp_path):
    room = Classroom(tmp_path)
    room.submit(".ada")
    room.submit(".ipynb_checkpoints")
    grade_class(room.course, "hw")
    assert totals(room) == {".ada": 3}


@pytest.mark.slow
def test_all_that_one_grader_of_a_group_writes_is_writable_by_the_others(tmp_path):
    root = tmp_path / "course"
    room = Classroom(root, config="c.CourseDirectory.groupshared = True")
    work = room.submit("ada").read_text()
    for path in [path for path in root.iterdir() if path.name not in ("source", "nbgrader_config.py")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    before = set(root.rglob("*"))
    run(root, "autograder", "build", umask=0o022)
    for number in (1, 2):
        (tmp_path / "download.zip").write_bytes(zipped({f"ada_11_{number}_hw.ipynb": work + " " * number}))
        run(root, "autograder", "import", "hw", tmp_path / "download.zip", umask=0o022)
    for command in ("grade", "feedback", "report"):
        run(root, "autograder", command, "hw", umask=0o022)
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in set(root.rglob("*")) - before}
    assert {root / "gradebook.db", root / ".autograder/hw.lock", root / "feedback/11/hw/hw.html"} <= modes.keys()
    needed = {path: 0o2070 if path.is_dir() else 0o060 for path in modes}
    assert [path for path, mode in modes.items() if mode & needed[path] != needed[path]] == []


@pytest.fixture
def jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    return tmp_path / "jupyter"


def test_jupyters_own_configuration_counts_and_the_courses_wins(tmp_path, jupyter):
    save(jupyter / "jupyter_config.py", "c.ExecutePreprocessor.timeout = 77")
    config = save(tmp_path / "course/nbgrader_config.py", "")
    assert load_course(config.parent).running.cell_seconds == 77
    save(config, "c.ExecutePreprocessor.timeout = 5")
    assert load_course(config.parent).running.cell_seconds == 5


def test_a_fault_in_jupyters_own_configuration_stops_nothing(tmp_path, jupyter, capsys):
    save(jupyter / "jupyter_config.py", "import of_another_environment")
    assert load_course(save(tmp_path / "course/nbgrader_config.py", "").parent).running.cell_seconds == 30
    assert "jupyter_config.py, line 1 is left out" in capsys.readouterr().err


def test_old_names_of_settings_mean_what_they_do_to_nbgrader(tmp_path, jupyter):
    save(tmp_path / "course/nbgrader_config.py", "")
    lines = [f"c.NbGrader.course_directory = '{tmp_path}/course'", "c.BaseApp.submitted_directory = 'in'"]
    save(tmp_path / "nbgrader_config.py", "\n".join([*lines, "c.TransferApp.timezone = 'Asia/Tokyo'"]))
    course = load_course(tmp_path)
    assert course.layout.folder("submitted", "hw", "ada") == tmp_path / "course/in/ada/hw"
    assert (course.gradebook.file, course.config.Exchange.timezone) == (tmp_path / "course/gradebook.db", "Asia/Tokyo")


AS_ON_WINDOWS = """
import os, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
del os.fork, os.O_NOFOLLOW, os.O_NONBLOCK, os.O_DIRECTORY, os.pread, os.getuid, os.chown
from autograder.cli import main
main()
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_on_windows_each_command_advises_wsl(tmp_path, command):
    assert "WSL 2" in run(tmp_path, "python", "-c", AS_ON_WINDOWS, command, "hw", status=1).stderr


def test_on_windows_the_help_is_shown(tmp_path):
    assert "Grade the submissions" in run(tmp_path, "python", "-c", AS_ON_WINDOWS, "--help").stdout
