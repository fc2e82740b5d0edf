"""A test that fails after the notebook was denied something, or asked for what is absent, goes to a person."""

import json

import pytest
from classroom import RIGHT, Classroom, InMemoryCourse, states, two_questions
from support import answer, graded, hidden, run

from autograder.engine import usage


@pytest.fixture(scope="module", params=[False, True], ids=["unsealed", "sealed"])
def bench(request, tmp_path_factory):
    with InMemoryCourse(tmp_path_factory.mktemp("course"), two_questions(sealed=request.param)) as bench:
        yield bench


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import some_library_we_lack", "imported some_library_we_lack, which is not installed"),
        ("from google.colab import drive", "imported google"),
        ("try: import absent_one\nexcept ImportError: 1 / 0", "imported absent_one"),
        ("%load_ext absent_extension", "imported absent_extension"),
        ("from numpy import name_of_another_version", "version of a library"),
        ("%tensorflow_version 2.x", "a magic"),
        ("name = input()", "someone to type"),
        ("!no_such_program\n1 / 0", "a program"),
        ("import subprocess\nsubprocess.run(['no_such_program'])", "a program"),
        ("open('/content/drive/MyDrive/data.csv')", "not on this machine"),
        ("raise OSError(18, 'Invalid cross-device link', 'a', None, 'out/a')", "was denied"),  # As Landlock 1 says.
        ("from multiprocessing import shared_memory as s\ns.SharedMemory(create=True, size=1)", "was denied"),
        (
            "import multiprocessing as m\nworker = m.Process(target=open, args=['/etc/shadow'])\n"
            "worker.start(), worker.join(), 1 / 0",
            "was denied",
        ),
    ],
)
def test_a_right_function_below_something_absent_gets_review(bench, line, cause):
    result = bench.grade(square=f"{line}\n{RIGHT['square']}")
    assert states(result) == ["passed", "review:limit"]
    assert cause in result.results[1].detail


def test_so_does_one_that_imports_it_when_called_and_a_hidden_input_is_not_named(bench):
    result = bench.grade(double="def double(x):\n    return 2 if x == 1 else __import__(f'm{-x}')")
    assert states(result)[0] == "review:limit"
    assert "4021" not in result.results[0].message


@pytest.mark.slow
def test_a_library_that_looks_for_an_optional_one_excuses_nothing(bench):
    assert states(bench.grade("import pandas, sklearn", square="square = abs")) == ["passed", "failed"]


def test_a_file_that_an_earlier_notebook_could_not_write_is_no_zero(tmp_path):
    first, second = [answer("save", "open('m', 'w').close()")], [answer("load", "x = open('m')"), graded("t", "x")]
    with InMemoryCourse(tmp_path, first, second) as bench:
        assert states(bench.grade(save="import absent_one\nopen('m', 'w')")) == ["review:limit"]
        assert states(bench.grade(save="import absent_one", load="x = False")) == ["failed"]


@pytest.mark.slow
def test_the_summary_groups_students_by_the_library_that_they_lack(tmp_path):
    room = Classroom(tmp_path)
    for student in ("ada", "bo"):
        room.submit(student, square=f"import seaborne\n{RIGHT['square']}")
    room.submit("cy", square=f"{RIGHT['square']}\nimport seaborne")
    assert "2 import seaborne: install it and grade again, or review ada and bo." in room.grade().stdout
    submissions = json.loads(run(tmp_path, "autograder", "export", "hw", "--format", "json").stdout)["submissions"]
    assert [one["cells"][1]["state"] for one in submissions] == ["review", "review", "passed"]


LOADER = """import torch
def total(n):
    return int(sum(batch.sum() for batch in torch.utils.data.DataLoader(torch.arange(n), num_workers=WORKERS)))"""


@pytest.mark.slow
def test_a_loader_with_workers_passes_or_gets_review(tmp_path):
    pytest.importorskip("torch")
    cells = [answer("total", LOADER.replace("WORKERS", "0")), graded("t", hidden("assert total(4) == 6"), sealed=True)]
    with InMemoryCourse(tmp_path, cells, config="c.Execute.timeout = 5") as bench:
        assert states(bench.grade()) == ["passed"]
        assert states(bench.grade(total=LOADER.replace("WORKERS", "2"))) == ["review:limit"]


@pytest.mark.slow
def test_numba_can_cache_a_cells_function(bench):
    pytest.importorskip("numba")
    assert states(bench.grade(square=f"import numba\n@numba.njit(cache=True)\n{RIGHT['square']}")) == ["passed"] * 2


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "100000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, float("inf")),
        ({"cpu/cpu.cfs_quota_us": "250000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2.5),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, float("inf")),
    ],
)
def test_a_containers_cpu_quota_is_read(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usage.cpu_quota(str(tmp_path)) == cores


UNDER_A_LISTENER = """
import os, subprocess, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.NOTIFY, "acct")
rules.load()
sys.exit(subprocess.run([sys.executable, "-m", "autograder", "grade", "hw"]).returncode)
"""


def test_a_seccomp_listener_that_is_already_there_is_named_as_the_cause(tmp_path):
    Classroom(tmp_path).submit("ada")
    said = run(tmp_path, "python", "-c", UNDER_A_LISTENER, status=1).stderr
    assert "mirrored networking" in said
    assert "5.13" not in said
