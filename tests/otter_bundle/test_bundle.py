import json
import subprocess
import sys
import zipfile

import pytest
from otter_bundle.real_otter import answered, assert_alike, otter_results, our_results
from support import answer, code, graded, hidden, locked, notebook, run, save, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.bundle import bundle, describe
from autograder.course.settings import load_course
from autograder.errors import InputError
from autograder.grading.grader import Grader
from autograder.intake.model import Submission

pytestmark = pytest.mark.slow

SECRET = "held_back"
CONFIG = "c = get_config()\nc.ExecutePreprocessor.timeout = 3\n"


IMPORT = "from autograder.checks import check_score"


def function(name, body):
    return answer(name, f"def {name}(x):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION")


def course_of(root, *cells):
    save(root / "nbgrader_config.py", CONFIG)
    save(root / "source/hw/hw.ipynb", notebook(*cells))
    return load_course(root)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    save(root / "source/hw/data/n.txt", "41")
    save(root / "source/hw/essay.ipynb", notebook(written("why", "Because.", points=5)))
    read = f"{SECRET} = int(open('data/n.txt').read())\n"
    made = course_of(
        root,
        locked("setup", "import numpy as np\nscale = 2"),
        function("double", "return scale * x"),
        graded("try_double", "assert double(1) == 2", points=0),
        graded("test_double", "assert double(2) == 4\n" + hidden(f"{read}assert double({SECRET}) == 82"), 1.5),
        graded("test_worthless", hidden("factor = 3\nassert callable(double)"), points=0, sealed=True),
        function("half", "return x / scale"),
        graded("test_half", "import numpy as np\n" + hidden(f"np.isclose(half({SECRET} + 1), 21)"), 2),
        function("same", "return x"),
        graded("test_same", hidden("assert same(7) == 7"), 4, sealed=True),
        function("zero", "return 0"),
        graded("test_zero", hidden("assert zero(7) == 0"), 8),
    )
    output = run(root, "autograder", "bundle", "hw").stdout
    assert "Wrote bundles/hw/hw.zip: 6 tests, 15.5 points." in output
    assert "essay.ipynb has no test with points" in output and "5 points marked by hand" in output
    return made


def test_the_otter_command_gives_the_reference_full_marks_in_gradescopes_form(course, tmp_path):
    save(tmp_path / "work.ipynb", compile_assignment(course.sources, "hw").solutions["hw.ipynb"].decode())
    run(tmp_path, "otter", "run", "-a", course.layout.root / "bundles/hw/hw.zip", "work.ipynb")
    public, *tests = json.loads((tmp_path / "results.json").read_text())["tests"]
    assert (public["visibility"], public["status"]) == ("visible", "passed")
    assert [(test["score"], test["max_score"]) for test in tests] == [(n, n) for n in (0, 1.5, 0, 2, 4, 8)]
    assert {test["visibility"] for test in tests} == {"hidden"}


def test_wrong_answers_get_our_scores_and_no_hidden_line_or_input_is_quoted(course, tmp_path):
    compiled = compile_assignment(course.sources, "hw")
    answers = {
        "double": "def double(x):\n    return {1: 3, 2: 4}[x]",
        "half": "def half(x):\n    return x",
        "same": "def same(x):\n    raise SystemExit",
        "zero": "def zero(x):\n    while True: pass",
    }
    book = answered(compiled, "hw", answers)
    results = otter_results(course.layout.root / "bundles/hw/hw.zip", book, tmp_path)
    with Grader(compiled.assignment, course.running, jobs=1, sandbox=None) as grader:
        assert_alike(results, our_results(grader, compiled.assignment, "hw", book))
    public, everything = results["tests"][0]["output"], json.dumps(results)
    assert "Test line:  assert double(1) == 2" in public and "KeyError" not in public
    assert "A hidden test failed with KeyError" in everything and "return {1: 3, 2: 4}[x]" in everything
    assert "ran out of time" in everything
    assert not any(text in everything for text in (SECRET, "41", "82", "same(7)"))


@pytest.fixture(scope="module")
def with_files(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for path, text in {"data/raw/n.txt": "1", "m.txt": "2", "tools.py": "extra = 0"}.items():
        save(root / "source/hw" / path, text)
    setup = "from tools import extra\nn, m = (int(open(path).read()) for path in ('data/raw/n.txt', 'm.txt'))"
    tests = graded("test_given", "assert add(0) == 3"), graded("test_stub", "assert extra == 0", 2)
    course_of(root, locked("setup", setup), function("add", "return x + n + m"), *tests)
    save(root / "nbgrader_config.py", CONFIG + "c.Autograde.exclude_overwriting = {'hw': ['tools.py']}")
    bundle(course := load_course(root), "hw", root / "bundles")
    return course


@pytest.mark.parametrize(
    ("own", "first", "scores"),
    [
        ({"data/mine.txt": "0", "data/raw/n.txt": "9", "m.txt": "9"}, "x = int(open('data/mine.txt').read())", [1, 2]),
        ({"data": "9", "m.txt/part.txt": "9", "tools.py": "extra = 1"}, "x = 0", [1, 0]),
        ({}, "x = 0\nwhile True: pass", [1, 2]),
    ],
    ids=["a folder of their own", "a file for a folder and the reverse", "a cell that hangs"],
)
def test_a_students_files_and_hangs_cost_what_they_do_in_grade(with_files, tmp_path, own, first, scores):
    compiled = compile_assignment(with_files.sources, "hw")
    book = answered(compiled, "hw", {"add": "def add(y):\n    return x + y + n + m"})
    book["cells"].insert(1, code(first) | {"id": "own"})
    files = {path: text.encode() for path, text in (own | {"hw.ipynb": json.dumps(book)}).items()}
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    run(tmp_path, "otter", "run", "-a", with_files.layout.root / "bundles/hw.zip", "work.zip")
    assert [test["score"] for test in json.loads((tmp_path / "results.json").read_text())["tests"][1:]] == scores
    with Grader(compiled.assignment, with_files.running, jobs=1, sandbox=None) as grader:
        (ours,) = grader.grade([Submission(student="ada", files=files)])
    assert [result.score for result in ours.results] == scores


def test_the_zip_is_the_same_every_time_and_ready_for_gradescope(course, tmp_path):
    bundle(course, "hw", tmp_path)
    assert (tmp_path / "hw.zip").read_bytes() == (course.layout.root / "bundles/hw/hw.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "hw.zip") as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.read(name).startswith(b"#!") and archive.getinfo(name).external_attr >> 16 & 0o111
        assert b"numpy==" in archive.read("environment.yml")
        archive.extractall(tmp_path / "source")
    script = (
        "import sys, autograder.checks, autograder.otter.runtime\n"
        "print(*(m.__file__ for name, m in sys.modules.items() if name.startswith('autograder')), sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "source", text=True).splitlines()
    assert len(loaded) > 3 and all(path.startswith(str(tmp_path)) for path in loaded)


def test_each_test_that_otter_would_score_differently_is_refused(tmp_path):
    credit = "def credit():\n    if double(1) != 2:\n        return 0.5\ncredit()"
    refused = {
        "number": ("(double(1) == 2) * 1.0", "partial credit"),
        "numpy_number": ("import numpy\nnumpy.mean([double(1) == 2])", "partial credit"),
        "credit_when_wrong": (credit, "partial credit"),
        "magic": ("%time assert double(1) == 2", "plain Python"),
        "rebound": ("assert double(size) == 2", "reads `size`, which cell 11 (later) binds again"),
        "changed": ("assert double(len(items)) == 2", "runs again after the last cell"),
        "tiers": (f"{IMPORT}\ncheck_score('double(1)', float, {{1: 0.5, 2: 1}})", "check_score gives partial credit"),
        "broken": ("assert double(1) == 3", "reference solution does not pass"),
    }
    course = course_of(
        tmp_path,
        locked("setup", "size, items = 1, [1]"),
        function("double", "return 2 * x"),
        *(graded(name, hidden(source)) for name, (source, _) in refused.items()),
        locked("later", "size = 1\nitems.append(2)"),
    )
    with pytest.raises(InputError) as refusal:
        bundle(course, "hw", tmp_path / "out")
    faults = {fault.args[0].rpartition("(")[2].rstrip(")"): fault.args[1] for fault in refusal.value.faults}
    assert faults.keys() == refused.keys()
    assert all(cause in faults[name] for name, (_, cause) in refused.items()), faults
    assert not (tmp_path / "out").exists()


def test_such_a_test_is_only_left_out_if_it_is_worth_nothing(tmp_path):
    tests = graded("try_it", "%time double(1)", points=0), graded("test_it", "assert double(1) == 2")
    course = course_of(tmp_path, function("double", "return 2 * x"), *tests)
    output = describe(bundle(course, "hw", tmp_path / "out", show_hidden=True))
    assert "1 test, 1 point" in output and "Left out try_it" in output
    assert json.loads(zipfile.Path(tmp_path / "out/hw.zip", "otter_config.json").read_text())["show_hidden"]


def test_no_zip_is_made_without_tests_or_where_students_would_get_it(tmp_path):
    course = course_of(tmp_path, written("why", "Because."))
    with pytest.raises(InputError, match="no test with points"):
        bundle(course, "hw", tmp_path / "out")
    with pytest.raises(InputError, match="handed out to students"):
        bundle(course, "hw", tmp_path / "release/hw/zips")
