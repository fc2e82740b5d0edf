"""A converted master gives what real Otter gives, also for work that was done on Otter's release."""

import json
from zipfile import ZipFile

import pytest
from otter_convert.masters import case, master, question
from support import code, markdown, run, save

pytestmark = pytest.mark.slow

SQUARE = "def square(x):\n    return x * x  # SOLUTION"
TABLE = "table = pd.read_csv('data.csv')\nmeans = table.groupby('kind').mean()  # SOLUTION"
ANSWERS = {
    "solution": ["return x * x", "means = table.groupby('kind').mean()", "draw = np.random.rand(3)", "name = 'log'"],
    "blank": [],
    "wrong": ["return x + x", "means = table.groupby('kind').sum()", "draw = np.random.randn(3)", "name = 'lin'"],
}
BLANKS = ["    ...", "means = ...", "draw = ...", "name = ..."]
DRAWN = "array([0.07630829, 0.77991879, 0.43840923])"


def write_master(folder):
    save(folder / "data.csv", "kind,value\na,1\na,2\nb,5\n")
    save(folder / "key.txt", "log")
    return master(
        folder / "lab.ipynb",
        "files: [data.csv]\nautograder_files: [key.txt]\nexport_cell:\n  pdf: false\ngenerate:\n  seed: 7",
        code("import numpy as np\nimport pandas as pd"),
        question(
            "q1.a",
            SQUARE,
            settings="points: 4",
            tests=[
                case("square(2)", "4", points=1, success_message="Good."),
                case("square(-7)", "49", hidden="true", failure_message="Mind the sign."),
                case("# HIDDEN\nsquare(0.5)", "0.25"),
            ],
        ),
        question(
            "q2",
            TABLE,
            settings="points: 2\nall_or_nothing: true\ncheck_cell: false",
            tests=[
                case("len(table)", "3"),
                case("# HIDDEN\nmeans", "      value\nkind       \na       1.5\nb       5.0"),
            ],
        ),
        question(
            "q3",
            "draw = np.random.rand(3)  # SOLUTION",
            tests=[case("draw is not None", "True"), case("# HIDDEN\ndraw", DRAWN)],
        ),
        question("q4", "name = 'log'  # SOLUTION", tests=[case("# HIDDEN\nname == open('key.txt').read()", "True")]),
        question("why", markdown("Since the errors multiply."), settings="manual: true\npoints: 3"),
        question("how", markdown("By parts."), prompt=[markdown("*Your method:*")], settings="manual: true\npoints: 2"),
    )


def answered(path, kind):
    book = json.loads(path.read_text())
    for cell in book["cells"]:
        text = "".join(cell["source"])
        for blank, answer in zip(BLANKS, ANSWERS[kind], strict=False):
            text = text.replace(blank, f"    {answer}" if blank[0] == " " else answer)
        cell["source"] = (
            text.replace("_Type your answer here, replacing this text._", "Mine.") if ANSWERS[kind] else text
        )
    return json.dumps(book)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("otter")
    path = write_master(root / "masters")
    run(root / "masters", "otter", "assign", "--no-run-tests", "lab.ipynb", root / "dist")
    (root / "course").mkdir()
    save(root / "said.txt", run(root / "course", "autograder", "convert", path, "--name", "lab").stdout)
    run(root / "course", "autograder", "build", "lab")
    for kind in ANSWERS:
        on_otters = answered(root / "dist/student/lab.ipynb", kind)
        save(root / f"course/submitted/otter_{kind}/lab/lab.ipynb", on_otters)
        save(
            root / f"course/submitted/ours_{kind}/lab/lab.ipynb", answered(root / "course/release/lab/lab.ipynb", kind)
        )
        (root / f"course/submitted/zip_{kind}/lab").mkdir(parents=True)
        with ZipFile(root / f"course/submitted/zip_{kind}/lab/lab_2026_03_04T10_00_00.zip", "w") as exported:
            for name, content in {"lab.ipynb": on_otters, ".OTTER_LOG": "", "__zip_filename__": "lab.zip"}.items():
                exported.writestr(name, content)
    run(root / "course", "autograder", "grade", "lab")
    return root


@pytest.fixture(scope="module")
def exported(root):
    submissions = json.loads(run(root / "course", "autograder", "export", "lab", "--format", "json").stdout)
    return {one["student"]: one for one in submissions["submissions"]}


@pytest.mark.parametrize(("kind", "total"), [("solution", 8), ("blank", 0.5), ("wrong", 1.5)])
def test_each_question_scores_what_otter_run_gives(root, exported, kind, total):
    (autograder,) = (root / "dist/autograder").glob("*.zip")
    (root / kind).mkdir()
    run(root / kind, "otter", "run", "-a", autograder, root / f"course/submitted/otter_{kind}/lab/lab.ipynb")
    tests = json.loads((root / kind / "results.json").read_text())["tests"]
    expected = {test["name"].replace(".", "_"): test["score"] for test in tests if "score" in test}
    assert sum(expected.values()) == total
    for student in ("otter", "ours", "zip"):
        cells = exported[f"{student}_{kind}"]["cells"]
        scores = {name: sum(c["score"] for c in cells if c["grade_id"].startswith(f"{name}_test")) for name in expected}
        assert scores == expected, student


@pytest.mark.parametrize("student", ["otter", "ours"])
def test_written_answers_await_a_person_unless_they_are_blank(exported, student):
    states = {
        kind: [(c["state"], c["max_score"]) for c in exported[f"{student}_{kind}"]["cells"][-2:]] for kind in ANSWERS
    }
    assert states["solution"] == [("review", 3), ("missing", 2)] and states["blank"] == [("missing", 3), ("missing", 2)]
    assert exported[f"{student}_solution"]["notes"] == []


def test_the_release_hides_all_that_otters_does_and_the_tests_are_sealed(root):
    release = "".join(path.read_text() for path in (root / "course/release/lab").iterdir())
    for hidden in ("x * x", "square(-7)", "errors multiply", "By parts", "seed(7)", "0.0763", "key.txt", "otter"):
        assert hidden not in release.replace("Otter", "")
    cells = json.loads((root / "course/source/lab/lab.ipynb").read_text())["cells"]
    tests = {c["metadata"]["nbgrader"]["grade_id"]: c["metadata"].get("tags") for c in cells if "tags" in c["metadata"]}
    assert tests["q1_a_test_2"] == tests["q2_test_1"] == ["sealed"] and tests["q3_test_1"] == ["sealed", "free"]
    assert "writes nothing passes q3_test_1" in (root / "said.txt").read_text()


def test_an_assignment_is_never_replaced(root):
    done = run(root / "course", "autograder", "convert", root / "masters/lab.ipynb", "--name", "lab", status=1)
    assert "exists already" in done.stderr
