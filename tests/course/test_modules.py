"""`.py` files with solution markers: released as stubs, handed in by students, and graded."""

import io
import json
import py_compile
import zipfile

import pytest
from classroom import states
from nbformat.v4 import new_code_cell
from nbgrader.preprocessors import ClearSolutions
from support import answer, code, graded, hidden, locked, notebook, run, save

from autograder.authoring.compile import compile_assignment
from autograder.commands.audit import audit, describe
from autograder.commands.build import build, publish
from autograder.commands.bundle import bundle
from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.course.settings import load_course
from autograder.demo.simulate import simulate_class
from autograder.errors import InputError
from autograder.grading.grader import Grader
from autograder.intake.model import Submission

pytestmark = pytest.mark.slow

METRICS = """\
def precision(hits, alarms):
    ### BEGIN SOLUTION
    raised_in_all = hits + alarms
    return hits / raised_in_all if raised_in_all else 0.0
    ### END SOLUTION


class Tally:
    def double(self, n):
        ### BEGIN SOLUTION
        return n * 2
        ### END SOLUTION
"""
RIGHT = "def precision(h, a):\n    return h / (h + a)\n\nclass Tally:\n    def double(self, n):\n        return n + n\n"
WRONG = RIGHT.replace("(h + a)", "a")
CELLS = [
    locked("setup", "from metrics import precision"),
    graded("test_precision", hidden("assert precision(1, 3) == 0.25"), 1, sealed=True),
    graded("test_tally", "import metrics\nassert metrics.Tally().double(2) == 4", 2),
]


def course_in(root, *cells, files=None, config=""):
    save(root / "nbgrader_config.py", f"c = get_config()\n{config}")
    save(root / "source/hw/hw.ipynb", notebook(*(cells or CELLS)))
    for path, text in (files or {"metrics.py": METRICS}).items():
        save(root / "source/hw" / path, text)
    return load_course(root)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return stream.getvalue()


@pytest.fixture(scope="module")
def hand_in(tmp_path_factory):
    course = course_in(tmp_path_factory.mktemp("course"))
    compiled = compile_assignment(course.sources, "hw")
    with Grader(compiled.assignment, course.running, jobs=1) as grader:

        def graded_with(files, at="hw.ipynb"):
            files = {path: compiled.release["metrics.py"] if text is None else text for path, text in files.items()}
            files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
            book = {at: compiled.release["hw.ipynb"]} if at else {}
            (result,) = grader.grade([Submission(student="ada", files=files | book)])
            assert "raised_in_all" not in repr(result)
            return result

        yield graded_with


def test_the_release_has_nbgraders_stub_and_the_solutions_have_no_markers(tmp_path):
    config = (
        "c.ClearSolutions.code_stub = {'python': '...  # TODO'}\nc.ClearSolutions.begin_solution_delimeter = '>>>>'"
    )
    text = METRICS.replace("BEGIN SOLUTION", ">>>>")
    course = course_in(tmp_path, files={"metrics.py": text}, config=config)
    assert build(course)[0].warnings == []
    cell = new_code_cell(text)
    ClearSolutions(config=course.config)._replace_solution_region(cell, "python")
    assert (tmp_path / "release/hw/metrics.py").read_text() == cell.source != text
    worked = [line for line in METRICS.split("\n") if "###" not in line]
    assert (tmp_path / "solutions/hw/metrics.py").read_text().split("\n") == worked


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"metrics.py": RIGHT}, ["passed", "passed"]),
        ({"metrics.py": WRONG}, ["failed", "passed"]),
        ({"metrics.py": None}, ["failed", "failed"]),
        ({"metrics.py": WRONG, "test_metrics.py": "def test_it():\n    pass"}, ["failed", "passed"]),
        ({"metrics.py": WRONG, "metrics (1).py": RIGHT}, ["review:submission", "passed"]),
        ({"metrics (1).py": RIGHT, "metrics (2).py": WRONG}, ["review:submission"] * 2),
    ],
)
def test_the_students_version_is_graded(hand_in, files, expected):
    assert states(hand_in(files)) == expected


@pytest.mark.parametrize(
    "name", ["metrics (1).py", "Metrics.py", "metrics_ada.py", "metrics.py.txt", "code/metrics.py", "ada.py"]
)
def test_it_is_found_under_another_name_even_beside_the_stub(hand_in, name):
    result = hand_in({name: RIGHT, "metrics.py": None})
    assert states(result) == ["passed", "passed"] and result.notes == (f"Graded {name!r} as metrics.py.",)


def test_it_is_found_in_a_zip_with_its_helper_and_without_the_notebook(hand_in):
    archive = zipped(
        {"w/metrics.py": "from mine import *", "w/mine.py": RIGHT.replace("class Tally", "class T") + "Tally = T"}
    )
    assert states(hand_in({"work.zip": archive})) == ["passed", "passed"]
    assert states(hand_in({"metrics.py": RIGHT}, at="")) == ["passed", "passed"]
    assert states(hand_in({"metrics.py": RIGHT, "w/metrics.py": None}, at="w/hw.ipynb")) == ["passed", "passed"]


def test_a_missing_one_is_said_to_be_missing(hand_in):
    result = hand_in({})
    assert states(result) == ["review:submission"] * 2
    assert all("metrics.py is missing" in text for text in (*result.notes, *(one.message for one in result.results)))
    assert states(hand_in({}, at="")) == ["missing"] * 2


@pytest.mark.parametrize(
    "imports",
    [
        "from kit.metrics import precision",
        "from kit import metrics\nprecision = metrics.precision",
        "from uses import precision",
    ],
)
def test_a_sealed_test_gets_the_students_through_a_package_or_a_given_file(tmp_path, imports):
    files = {"kit/__init__.py": "", "kit/metrics.py": METRICS, "uses.py": "from kit.metrics import precision"}
    test = graded("test_it", hidden(f"{imports}\nassert precision(1, 3) == 0.25"), sealed=True)
    course = course_in(tmp_path, test, files=files)
    compiled = compile_assignment(course.sources, "hw")
    book = {"hw.ipynb": compiled.release["hw.ipynb"]}
    work = [Submission(student=text, files=book | {"kit/metrics.py": text.encode()}) for text in (RIGHT, WRONG)]
    with Grader(compiled.assignment, course.running, jobs=1) as grader:
        assert {one.student: states(one) for one in grader.grade(work)} == {RIGHT: ["passed"], WRONG: ["failed"]}


@pytest.mark.parametrize(
    ("cells", "files", "said"),
    [
        ([], {"metrics.py": METRICS.replace("    ### END SOLUTION\n\n", "")}, r"metrics.py, line 8\n.*begins inside"),
        ([], {"metrics.py": METRICS.replace("SOLUTION", "SOLUTON")}, r"metrics.py, line 2\n.*looks like a marker"),
        (
            [code(METRICS.replace("###", "#").replace("SOLUTION", "").replace("# BEGIN", "").replace("# END", ""))],
            {},
            r"cell 4.*\n.*repeats the solution of .*metrics.py, line 3",
        ),
        ([], {"notes.txt": METRICS.replace("SOLUTION", "")}, r"notes.txt\n.*holds the solution of .*metrics.py"),
        ([], {"hw.py": f"# %%\n{METRICS}"}, r"hw.py\n  This file would be released"),
        ([graded("test_name", "import metrics\nassert metrics.Tally")], {}, "This test cannot fail"),
    ],
)
def test_build_refuses(tmp_path, cells, files, said):
    with pytest.raises(InputError, match=said):
        build(course_in(tmp_path, *CELLS, *cells, files={"metrics.py": METRICS} | files))


def test_a_compiled_copy_is_refused(tmp_path):
    course = course_in(tmp_path, config="c.CourseDirectory.ignore = []")
    py_compile.compile(str(tmp_path / "source/hw/metrics.py"))
    with pytest.raises(InputError, match="in compiled form"):
        build(course)


@pytest.mark.parametrize(("marker", "said"), [("### BEGIN SOLUTION", "never began"), ("SOLUTION", "lost its solution")])
def test_grade_refuses_a_module_whose_markers_were_damaged_after_the_build(tmp_path, marker, said):
    course = course_in(tmp_path)
    publish(course, [compile_assignment(course.sources, "hw")])
    save(tmp_path / "source/hw/metrics.py", METRICS.replace(marker, ""))
    with pytest.raises(InputError, match=said):
        grade_class(course, "hw")


def test_audit_lists_survivors_with_file_and_line(tmp_path):
    report = audit(course_in(tmp_path), "hw")
    assert "metrics.py (precision)\n    line 4:" in describe(report) and "else 1.0" in describe(report)
    assert 0 < len(report.survivors) < report.mutants / 2 and report.blank_points == 0


def test_a_simulated_class_works_on_it(tmp_path):
    course = course_in(tmp_path, *CELLS, answer("own", "own = 1"))
    publish(course, [compile_assignment(course.sources, "hw")])
    simulate_class(course, "hw", 12, accidents=False)
    grade_class(course, "hw")
    totals = [sum(cell.score for cell in result.cells) for result in current_results(course, "hw")]
    assert max(totals) == 3 > min(totals)


def test_check_and_otter_use_the_students_version(tmp_path):
    course = course_in(tmp_path)
    bundle(course, "hw")
    book = compile_assignment(course.sources, "hw").release["hw.ipynb"].decode()
    (tmp_path / "work.zip").write_bytes(zipped({"hw.ipynb": book, "metrics.py": WRONG}))
    run(tmp_path, "otter", "run", "-a", "bundles/hw/hw.zip", "work.zip")
    assert [test["score"] for test in json.loads((tmp_path / "results.json").read_text())["tests"][1:]] == [0, 2]
    save(tmp_path / "home/hw.ipynb", book)
    save(tmp_path / "home/metrics.py", RIGHT)
    run(tmp_path / "home", "autograder", "check", "hw.ipynb")
    save(tmp_path / "home/metrics.py", RIGHT.replace("n + n", "n"))
    run(tmp_path / "home", "autograder", "check", "hw.ipynb", status=1)


CHECKED = [
    locked("setup", "from metrics import precision, Tally\nfrom uses import percent"),
    graded(
        "test_precision",
        hidden(
            "from autograder.checks import *\n@mistake('odds', 'Count the hits too.')\n"
            "def precision(hits, alarms):\n    return hits / alarms\n"
            "check_function('precision(1, 3)', hidden=lambda rng: [(2, 5), (4, 1)])"
        ),
        sealed=True,
    ),
    graded("test_plain", hidden("import uses\nassert uses.metrics.Tally().double(4) == 8"), 2, sealed=True),
    answer("own", "def own(x):\n    return -x"),
    graded("test_own", "assert own(1) == -1", 4),
]
USES = "import metrics\n\ndef percent(a, b):\n    return 100 * metrics.precision(a, b)\n"


def test_checks_and_named_mistakes_reach_a_module_from_build_to_grade(tmp_path):
    course = course_in(tmp_path, *CHECKED, files={"metrics.py": METRICS, "uses.py": USES})
    assert build(course)[0].warnings == []
    report = audit(course, "hw")
    assert (report.faults, report.sound_mistakes) == ([], 1)
    book = (tmp_path / "release/hw/hw.ipynb").read_text()
    for student, text in {"right": RIGHT, "odds": WRONG, "triple": RIGHT.replace("n + n", "3 * n"), "none": ""}.items():
        save(tmp_path / f"submitted/{student}/hw/hw.ipynb", book)
        if text:
            save(tmp_path / f"submitted/{student}/hw/metrics.py", text)
    assert grade_class(course, "hw").warnings == []
    results = {result.student: result.cells for result in current_results(course, "hw")}
    assert {student: [cell.score for cell in cells[:2]] for student, cells in results.items()} == {
        "right": [1, 2],
        "odds": [0, 2],
        "triple": [1, 0],
        "none": [None, None],
    }
    assert results["odds"][0].mistakes == ("odds",)
    run(tmp_path, "autograder", "feedback", "hw")
    given_out = [path for step in ("release", "autograded", "feedback") for path in (tmp_path / step).rglob("*")]
    assert [path for path in given_out if path.is_file() and b"raised_in_all" in path.read_bytes()] == []

    save(tmp_path / "source/hw/metrics.py", METRICS.replace("else 0.0", "else 1.0"))
    assert "autograder build" in " ".join(grade_class(course, "hw").warnings)


def test_an_otter_zip_checks_a_modules_function(tmp_path):
    course = course_in(tmp_path, *CHECKED, files={"metrics.py": METRICS, "uses.py": USES})
    bundle(course, "hw")
    book = compile_assignment(course.sources, "hw").release["hw.ipynb"].decode()
    for text, scores in ((RIGHT, [1, 2, 0]), (WRONG, [0, 2, 0])):
        (tmp_path / "work.zip").write_bytes(zipped({"hw.ipynb": book, "metrics.py": text}))
        run(tmp_path, "otter", "run", "-a", "bundles/hw/hw.zip", "work.zip")
        assert [test["score"] for test in json.loads((tmp_path / "results.json").read_text())["tests"][1:]] == scores


def grade_one(root, *cells, files, handed_in):
    course = course_in(root, *cells, files=files)
    compiled = compile_assignment(course.sources, "hw")
    work = {path: text.encode() for path, text in handed_in.items()} | {"hw.ipynb": compiled.solutions["hw.ipynb"]}
    with Grader(compiled.assignment, course.running, jobs=1) as grader:
        (result,) = grader.grade([Submission(student="ada", files=work)])
        assert grader.known.faults == {}
    return states(result)


def test_a_plain_test_never_gets_the_reference_that_a_check_imported(tmp_path):
    # With a private file the judge alone decides, so the run as ordinary Python cannot cover for it.
    plain = "import uses\nassert uses.percent(1, 3) == int(open('private/expected.txt').read())"
    cells = [
        locked("setup", "from uses import percent"),
        answer("rate", "def rate(a):\n    return percent(a, 1)"),
        graded("test_rate", hidden("from autograder.checks import *\ncheck_function('rate(3)')"), sealed=True),
        graded("test_plain", hidden(plain), sealed=True),
    ]
    files = {"metrics.py": METRICS, "uses.py": USES, "private/expected.txt": "25"}
    assert grade_one(tmp_path, *cells, files=files, handed_in={"metrics.py": WRONG}) == ["failed", "failed"]
    assert grade_one(tmp_path, *cells, files=files, handed_in={"metrics.py": RIGHT}) == ["passed", "passed"]


def test_a_sealed_test_reaches_a_module_as_an_attribute_of_its_package(tmp_path):
    test = graded("test_it", hidden("import kit\nassert kit.metrics.precision(1, 3) == 0.25"), sealed=True)
    files = {"kit/__init__.py": "", "kit/metrics.py": METRICS}
    cells = locked("setup", "import kit.metrics"), test
    assert grade_one(tmp_path, *cells, files=files, handed_in={"kit/metrics.py": RIGHT}) == ["passed"]


def test_a_missing_module_sends_only_its_own_tests_to_review(tmp_path):
    course = course_in(tmp_path, *CELLS, *CHECKED[-2:])
    compiled = compile_assignment(course.sources, "hw")
    with Grader(compiled.assignment, course.running, jobs=1) as grader:
        (result,) = grader.grade([Submission(student="ada", files={"hw.ipynb": compiled.release["hw.ipynb"]})])
    assert states(result) == ["review:submission", "review:submission", "failed"]


def test_a_syntax_error_in_it_gives_no_zero_for_other_work_that_its_import_stopped(tmp_path):
    cells = (
        locked("setup", "import metrics\nsize = 3"),
        graded("test_precision", "assert metrics.precision(1, 1) == 0.5"),
        answer("twice", "### BEGIN SOLUTION\ntwice = 2 * size\n### END SOLUTION"),
        graded("test_twice", "assert twice == 6"),
    )
    handed_in = {"metrics.py": "def precision(hits, alarms)\n    return 1"}
    found = grade_one(tmp_path, *cells, files={"metrics.py": METRICS}, handed_in=handed_in)
    assert found == ["failed", "review:submission"]


def test_a_module_sent_again_under_a_copys_name_is_graded_after_an_import(tmp_path):
    course = course_in(tmp_path / "course")
    run(course.layout.root, "autograder", "build", "hw")
    release = course.layout.root / "release/hw"
    book, stub = (release / "hw.ipynb").read_text(), (release / "metrics.py").read_text()
    first = {"a_1_900_hw.ipynb": book, "a_1_901_metrics.py": stub, "b_2_902_hw.ipynb": book}
    first |= {"b_2_903_metrics (1).py": RIGHT, "c_3_904_hw.ipynb": book, "c_3_905_metrics.py": WRONG}
    for download in (first, {"a_1_950_metrics (1).py": RIGHT, "c_3_951_metrics (1).py": RIGHT}):
        (tmp_path / "all.zip").write_bytes(zipped(download))
        run(course.layout.root, "autograder", "import", "hw", tmp_path / "all.zip")
    run(course.layout.root, "autograder", "grade", "hw")
    results = json.loads(run(course.layout.root, "autograder", "export", "hw", "--format", "json").stdout)
    assert [(one["status"], one["score"]) for one in results["submissions"]] == [("graded", 3)] * 3
