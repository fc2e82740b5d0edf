"""From each LMS's zip to its gradebook file, through the real commands."""

import json
import zipfile

import pytest
from lms_samples import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, book, receipt, table, zipped
from support import run

pytestmark = pytest.mark.slow

SUMS, SQUARES, WRONG = book("sums", 1), book("squares", 1), book("sums", 2)


def blackboard(username, name, when, stated, files):
    start = f"Homework 1_{username}_attempt_2026-03-{when}"
    return {f"{start}.txt": receipt(f"{name} ({username})", stated)} | named(f"{start}_", files)


def named(start, files):
    return {start + name: content for name, content in files.items()}


# Mara earns 4 of 10 in time. Zoë is right but, in New York's zone, late. Hanako sent only a PDF. Abe sent nothing.
MARA = {"sums (1).ipynb": WRONG, "squares.ipynb": SQUARES}
ZOE = {"sums.ipynb": SUMS, "squares.ipynb": SQUARES, "timestamp.txt": "2026-03-01 00:00:00 UTC"}
HANAKO = {"work.pdf": "%PDF"}
METADATA = "".join(
    f"submission_{number}:\n  :submitters:\n  - :sid: '0073{number}'\n  :created_at: 2026-03-04 {time}.0 -05:00\n"
    for number, time in ((1, "13:05:00"), (2, "21:07:00"), (3, "00:30:00"))
)
DOWNLOADS = {
    "canvas": named("quillmara_4821_900_", MARA)
    | named("brandtzoë_LATE_4822_901_", ZOE)
    | named("山田花子_4823_902_", HANAKO),
    "moodle": named("Mara Quill_70412_assignsubmission_file/", MARA)
    | named("Zoë Brandt_70413_assignsubmission_file/", ZOE)
    | named("花子 山田_70414_assignsubmission_file/", HANAKO),
    "blackboard": blackboard("mquill", "Mara Quill", "03-09-00-00", "3 March 2026 09:00:00 EST", {"sums.ipynb": SUMS})
    | blackboard("mquill", "Mara Quill", "04-13-05-00", "4 March 2026 13:05:00 EST", MARA)
    | blackboard("zbrandt", "Zoë Brandt", "04-21-07-00", "4 March 2026 21:07:00 EST", ZOE)
    | blackboard("hyamada", "花子 山田", "03-00-30-00", "3 March 2026 00:30:00 EST", HANAKO),
    "brightspace": named("51207-88341 - Mara Quill - Mar 4, 2026 105 PM/", MARA)
    | named("51208-88341 - Zoë Brandt - Mar 4, 2026 907 PM/", ZOE)
    | named("51209-88341 - 花子 山田 - Mar 3, 2026 1230 AM/", HANAKO)
    | {"index.html": ""},
    "gradescope": named("export/submission_1/", MARA)
    | named("export/submission_2/", ZOE)
    | named("export/submission_3/", HANAKO)
    | {"export/submission_metadata.yml": METADATA},
}
# The format, the roster, the columns of the id and the grade, the grades, and the name of one of Mara's pages.
EXPECTED = {
    "canvas": ("canvas", CANVAS, 1, 5, {"": "10", "4821": "4"}, "quillmara_4821_900_sums.html"),
    "moodle": (
        *("moodle", MOODLE, 0, 5),
        {"Participant 70412": "4", "Participant 70413": "0"},
        "Mara Quill_70412_assignsubmission_file_/sums.html",
    ),
    "blackboard": ("blackboard", BLACKBOARD, 0, 1, {"mquill": "4", "zbrandt": "0"}, "mquill/sums.html"),
    "brightspace": (
        *("brightspace", BRIGHTSPACE, 1, 2),
        {"mquill": "4", "zbrandt": "0"},
        "51207-88341 - Mara Quill - Mar 4, 2026 105 PM/sums.html",
    ),
    "gradescope": ("blackboard", BLACKBOARD, 0, 1, {"mquill": "4", "zbrandt": "0"}, "mquill/sums.html"),
}


@pytest.mark.parametrize(
    ("system", "early_roster"), [*((system, system == "moodle") for system in DOWNLOADS), ("canvas", True)]
)
def test_a_zip_becomes_the_gradebook_file(sample, system, early_roster):
    form, text, key, grade, expected, page = EXPECTED[system]
    download, roster = sample.file("all.zip", zipped(DOWNLOADS[system])), ["--roster", sample.file("class.csv", text)]
    zone = ["--timezone", "America/New_York"] if system in ("moodle", "brightspace") else []
    said = run(sample.root, "autograder", "import", "hw1", download, *zone, *roster * early_roster).stdout
    assert f"3 submissions from {system.title()} (3 new)" in said

    run(sample.root, "autograder", "grade", "hw1")
    run(sample.root, "autograder", "feedback", "hw1")
    column = ["--column", "Homework 1"] if system == "gradescope" else []
    arguments = ["--format", form, *roster, *column, "--output", "grades.csv", "--feedback-zip", "pages.zip"]
    done = run(sample.root, "autograder", "export", "hw1", *arguments)
    assert {row[key]: row[grade] for row in table((sample.root / "grades.csv").read_bytes())[1:]} == expected
    assert "Left out. Under review (1):" in done.stderr
    assert ("Left out. Their time is unclear" in done.stderr) == (system == "canvas")
    with zipfile.ZipFile(sample.root / "pages.zip") as pages:
        assert b"sums" in pages.read(page)


def test_canvas_lateness_reaches_the_results_and_feedback_can_be_released(sample):
    run(sample.root, "autograder", "import", "hw1", sample.file("all.zip", zipped(DOWNLOADS["canvas"])))
    run(sample.root, "autograder", "grade", "hw1")
    results = json.loads(run(sample.root, "autograder", "export", "hw1", "--format", "json").stdout)["submissions"]
    assert [(one["student"], one["status"], one["late_penalty"]) for one in results] == [
        ("4821", "graded", 0),
        ("4822", "review", 0),
        ("4823", "review", 0),
    ]
    assert [note[:34] for note in results[1]["notes"][1:]] == ["Canvas marked this submission LATE"]
    rows = table(run(sample.root, "autograder", "export", "hw1", "--format", "csv").stdout)
    assert [row[4:] for row in rows[1::2]] == [
        ["graded", "4", "10", "0", "4", "0"],
        ["review", "", "10", "0"] + ["review"] * 2,
    ]

    run(sample.root, "autograder", "feedback", "hw1")
    (sample.root / "exchange").mkdir()
    run(sample.root, "nbgrader", "release_feedback", "hw1")
    assert len(list((sample.root / "exchange/sample/feedback").glob("*.html"))) >= 4


def test_a_resubmission_is_exported_only_once_it_is_graded(sample):
    def grades():
        return [
            row[5] for row in table(run(sample.root, "autograder", "export", "hw1", "--format", "canvas").stdout)[2:]
        ]

    sample.take(named("quillmara_4821_900_", MARA))
    run(sample.root, "autograder", "grade", "hw1")
    sample.take({"quillmara_4821_950_sums-1.ipynb": SUMS})
    assert grades() == []
    run(sample.root, "autograder", "grade", "hw1")
    assert grades() == ["10"]

    # The same work under a new secret.
    (sample.root / ".autograder/imports/hw1/ledger.json").unlink()
    sample.take({"quillmara_4821_950_sums-1.ipynb": SUMS})
    run(sample.root, "autograder", "grade", "hw1")
    assert grades() == ["10"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["import", "hw1", "absent.zip"], 1, "absent.zip"),
        (["export", "hw1", "--output", "absent/grades.csv"], 1, "no folder called absent"),
        (["export", "hw1", "--format", "json", "--roster", "class.csv"], 2, "need the --format of an LMS"),
    ],
)
def test_a_wrong_command_gets_one_message(sample, arguments, status, message):
    said = run(sample.root, "autograder", *arguments, status=status).stderr
    assert (message in said, "Traceback" in said) == (True, False)
