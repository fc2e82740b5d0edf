"""The folder private/ of a source: the judge reads it, and nothing else does."""

import shutil
import zipfile

import pytest
from classroom import states
from support import answer, cell_named, code, graded, hidden, notebook, run, save

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import build, publish
from autograder.commands.bundle import bundle
from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.course.settings import load_course
from autograder.errors import InputError
from autograder.grading.grader import Grader, with_answers

pytestmark = pytest.mark.slow

LABELS = "70411 -3\n90127 5\n"
READS = "rows = [[int(n) for n in line.split()] for line in open('private/labels.txt')]"
TEST = hidden(f"{READS}\nprint(rows)\nassert all(sign(y) * y > 0 for _, y in rows), rows")
SIGN = answer("sign", "def sign(x):\n    return 1 if x > 0 else -1")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "nbgrader_config.py", "c = get_config()\n")
    save(tmp_path / "source/hw/private/labels.txt", LABELS)
    write(tmp_path, SIGN, graded("test_sign", TEST, 2, sealed=True))
    return tmp_path


def write(root, *cells):
    save(root / "source/hw/hw.ipynb", notebook(*cells))


def submit(root, student, source):
    book = notebook(SIGN, graded("test_sign", "", 2, sealed=True))
    cell_named(book, "sign")["source"] = source
    save(root / f"submitted/{student}/hw/hw.ipynb", book)


def refusal(root):
    with pytest.raises(InputError) as error:
        build(load_course(root))
    assert not (root / "release").exists()
    return str(error.value)


def test_a_sealed_test_grades_with_it_and_nothing_that_is_written_quotes_it(root):
    assert build(load_course(root))[0].warnings == []
    submit(root, "right", SIGN["source"])
    submit(root, "wrong", "def sign(x):\n    return 1")
    save(root / "submitted/wrong/hw/private/labels.txt", "1 1\n")  # On which their answer would pass.
    submit(root, "reader", "import os\nprint(os.listdir())\nsign = open('private/labels.txt').read()")
    grade_class(load_course(root), "hw")
    exported = run(root, "autograder", "export", "hw").stdout
    run(root, "autograder", "feedback", "hw")
    run(root, "autograder", "report", "hw")
    assert totals(root) == {"right": 2, "wrong": 0, "reader": 0}
    written = [path for path in root.rglob("*") if path.is_file() and not path.is_relative_to(root / "source")]
    assert [path for path in written if b"70411" in path.read_bytes()] == []
    assert "70411" not in exported

    assert grade_class(load_course(root), "hw").graded == 0
    save(root / "source/hw/private/labels.txt", "1 4\n")
    assert grade_class(load_course(root), "hw").graded == 3
    assert totals(root)["wrong"] == 2


def totals(root):
    return {result.student: result.cells[0].score for result in current_results(load_course(root), "hw")}


def test_a_test_that_would_pass_without_the_files_is_decided_by_the_judge(root):
    loop = (
        "import glob\nfor name in glob.glob('private/*.txt'):\n    assert sign(int(open(name).read().split()[1])) < 0"
    )
    write(root, SIGN, graded("test_sign", hidden(loop), sealed=True))
    course = load_course(root)
    assignment = compile_assignment(course.sources, "hw").assignment
    with Grader(assignment, course.running, jobs=1) as grader:
        (result,) = grader.run([with_answers(assignment, "ada", {"hw": {"sign": "def sign(x):\n    return 1"}})])
    assert states(result) == ["failed"]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([SIGN, graded("test_sign", TEST)], "This unsealed test reads private/"),
        ([SIGN, graded("test_sign", READS, sealed=True)], "The visible part of this test reads private/"),
        ([answer("sign", READS)], "This answer reads private/"),
        ([code("import os\nopen(os.path.join('private', 'labels.txt'))"), SIGN], "cell 1\n  This given cell reads"),
        ([SIGN, graded("test_sign", "open('priv' + 'ate/labels.txt')")], "The reference solution fails"),
    ],
)
def test_code_outside_the_judge_that_reads_it_is_refused(root, cells, said):
    write(root, *cells)
    message = refusal(root)
    assert said in message and "Only the judge has private/" in message


def test_a_copy_a_link_a_zip_and_another_spelling_are_refused(root):
    source = root / "source/hw"
    save(source / "data/copy.txt", LABELS.replace("\n", "\r\n"))
    (source / "linked").symlink_to("private")
    with zipfile.ZipFile(source / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("y.txt", LABELS)
    save(source / "Private/more.txt", "1")
    message = refusal(root)
    for path in ("data/copy.txt", "linked/labels.txt", "all.zip"):
        assert f"{path}\n  Students get this file, and it is a link to private/labels.txt" in message
    assert "source/hw/Private\n  This folder would be released" in message


def test_a_link_into_a_readable_folder_is_refused(root):
    (root / "source/hw/private/more.txt").symlink_to(save(root / "datasets/more.txt", "8"))
    save(root / "nbgrader_config.py", "c = get_config()\nc.Autograder.readable_paths = ['datasets']")
    assert "private/more.txt\n  Students' code can read this file" in refusal(root)


def test_a_course_that_released_the_folder_is_told_so_and_not_graded(root):
    publish(load_course(root), [compile_assignment(load_course(root).sources, "hw")])
    shutil.copytree(root / "source/hw/private", root / "release/hw/private")
    submit(root, "ada", SIGN["source"])
    with pytest.raises(InputError, match="Students were given this folder"):
        grade_class(load_course(root), "hw")


@pytest.mark.parametrize("sealed", [True, False])
def test_a_check_reads_it_sealed_or_not(root, sealed):
    check = "check_function('sign(2)', hidden=lambda rng: [y for _, y in rows])"
    write(root, SIGN, graded("test_sign", hidden(f"from autograder.checks import *\n{READS}\n{check}"), sealed=sealed))
    assert build(load_course(root))[0].warnings == []
    submit(root, "right", SIGN["source"])
    submit(root, "wrong", "def sign(x):\n    return 1")
    grade_class(load_course(root), "hw")
    assert totals(root) == {"right": 1, "wrong": 0}


def test_bundle_refuses_it(root):
    with pytest.raises(InputError, match="could read these private files"):
        bundle(load_course(root), "hw")
    assert not (root / "bundles").exists()


@pytest.mark.parametrize(
    ("config", "command", "ours"),
    [
        ("c.GenerateAssignment.preprocessors = ['autograder.stock.inline.InlineKeys']", "generate_assignment", "build"),
        ("c.BaseConverter.exporter_class = 'autograder.stock.formgrader.Handover'", "generate_assignment", "build"),
        ("c.BaseConverter.exporter_class = 'autograder.stock.formgrader.Handover'", "autograde", "grade"),
    ],
)
def test_stock_nbgrader_refuses_it_and_changes_nothing(root, config, command, ours):
    save(root / "source/hw/tools.py", "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\n")
    save(root / "nbgrader_config.py", f"c = get_config()\n{config}")
    earlier = save(root / "release/hw/hw.ipynb", "an earlier release")
    submit(root, "ada", SIGN["source"])
    said = run(root, "nbgrader", command, "hw", "--force", status=1).stderr
    assert "private/ and tools.py" in said and f"`autograder {ours} hw`" in said and "Traceback" not in said
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "an earlier release"
    assert not (root / "autograded").exists()
