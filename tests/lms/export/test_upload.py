import zipfile

import pytest
from lms_samples import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, Sample, book, table
from support import save

from autograder.course.results import StudentResult
from autograder.errors import InputError
from autograder.gradebook.automatic import UNGRADED
from autograder.lms.export.feedback import pack_feedback
from autograder.lms.export.upload import prepare_upload

SUMS = book("sums", 1)
ROSTERS = {"canvas": CANVAS, "moodle": MOODLE, "blackboard": BLACKBOARD, "brightspace": BRIGHTSPACE}


@pytest.fixture
def sample(tmp_path_factory):
    return Sample(tmp_path_factory)


def result(student, score=6.5, status="graded", **more):
    return StudentResult(student=student, status=status, score=score, max_score=10.0, **more)


def export(sample, system, results, roster=None, name="hw1", **options):
    roster = roster and sample.file("roster.csv", roster)
    return prepare_upload(sample.course.layout, name, results, system, roster=roster, **options)


def account(upload):
    return "\n".join(upload.account)


CLASS = [result("mquill"), result("zbrandt", 0.0, "review"), result("hyamada", 0.0), result("aabsent", None, "missing")]
FILES = {
    "canvas": """Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (5531)
Points Possible,,,,,10
"Quill, Mara",4821,00731,mquill,Sample A,6.5
"山田, 花子",4823,00733,hyamada,Sample B,0
""",
    "blackboard": '"Username","Homework 1 [Total Pts: 10 Score] |204816"\n"mquill","6.5"\n"hyamada","0"\n',
    "brightspace": """OrgDefinedId,Username,HW1 Points Grade,End-of-Line Indicator
00731,mquill,6.5,#
00733,hyamada,0,#
""",
}


@pytest.mark.parametrize("system", FILES)
def test_only_finished_grades_get_a_row(sample, system):
    upload = export(sample, system, CLASS, ROSTERS[system], column="homework 1" if system == "blackboard" else None)
    assert upload.content.decode().replace("\r", "") == FILES[system]
    assert "Under review (1):\n  zbrandt (Zoë Brandt)" in account(upload)
    assert "Nothing handed in (1):\n  aabsent" in account(upload)


def test_moodles_worksheet_gets_its_grades_and_loses_its_comments(sample):
    header, mara, _, hanako, _ = table(MOODLE.lstrip("\ufeff"))
    mara[5], hanako[5] = "6.5", "0"
    assert table(export(sample, "moodle", CLASS, MOODLE).content) == [header[:-1], mara[:-1], hanako[:-1]]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Last modified (grade),Feedback comments,Marker 1 comment", '-,"See the notes.\n\nThen retry.",Agreed'),
        ("Feedback comments,Last modified (grade)", "- see me,-"),
        ("Last modified (grade),Feedback comments", "-,"),
        ("Last modified (grade)", "-"),
    ],
    ids=["several kinds", "moved", "blank", "none"],
)
def test_no_feedback_is_written_back_to_moodle(sample, header, row):
    roster = f"Identifier,Email address,Grade,{header}\nParticipant 7,mquill@example.org,,{row}\n"
    assert table(export(sample, "moodle", CLASS, roster).content) == [
        ["Identifier", "Email address", "Grade", "Last modified (grade)"],
        ["Participant 7", "mquill@example.org", "6.5", "-"],
    ]


def test_only_a_worksheet_comes_with_advice_on_a_second_upload(sample):
    gradebook = "Username,Assignment: HW 1 (Real)\nmquill,-\n"
    assert "download a fresh worksheet" in account(export(sample, "moodle", CLASS, MOODLE))
    assert "worksheet" not in account(export(sample, "moodle", CLASS, gradebook))


def test_moodles_gradebook_is_matched_by_address(sample):
    roster = "First name,Last name,Email address,Assignment: HW 1 (Real),Course total (Real)\nM,Q,mq@example.org,-,-\n"
    upload = export(sample, "moodle", [result("s1", email="MQ@example.org")], roster)
    assert table(upload.content) == [["Email address", "Assignment: HW 1 (Real)"], ["mq@example.org", "6.5"]]


@pytest.mark.parametrize(("score", "scale", "written"), [(6.5, True, "65"), (6.5, False, "6.5"), (11.0, True, "100")])
def test_another_maximum_gets_the_same_share(sample, score, scale, written):
    upload = export(sample, "moodle", [result("mquill", score)], MOODLE.replace("10.00", "100.00"), scale=scale)
    assert table(upload.content)[1][5] == written
    assert ("Scaled" in account(upload), "Capped" in account(upload)) == (scale, score > 10)


@pytest.mark.parametrize(
    ("system", "roster", "reason"),
    [("canvas", CANVAS.replace("4.00,,", "4.00,EX,"), "Excused"), ("moodle", MOODLE.replace("Yes", "No", 1), "locked")],
    ids=["excused", "locked"],
)
def test_a_decision_made_in_the_lms_stands(sample, system, roster, reason):
    upload = export(sample, system, CLASS, roster)
    assert (b"mquill" in upload.content, reason in account(upload)) == (False, True)


def test_a_grade_for_an_earlier_submission_is_left_out(sample):
    upload = export(sample, "canvas", [result("mquill", notes=(UNGRADED,)), result("hyamada")], CANVAS)
    assert (b"mquill" in upload.content, "not graded yet (1)" in account(upload)) == (False, True)


@pytest.mark.parametrize("system", ROSTERS)
def test_no_cell_is_a_formula(sample, system):
    student = result("=1+1", last_name="@SUM(A1)", email="+x@example.org")
    cells = [cell for row in table(export(sample, system, [student], column="=A1").content) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_a_brightspace_id_is_not_taken_for_a_student_number(sample):
    sample.take({"731-9 - Zoë Brandt - Mar 4, 2026 907 PM/sums.ipynb": SUMS})
    assert table(export(sample, "brightspace", [result("731")], BRIGHTSPACE).content)[1:] == [
        ["00732", "zbrandt", "6.5", "#"]
    ]
    with pytest.raises(InputError, match="--roster"):
        export(sample, "brightspace", [result("731")])


def test_two_submissions_for_one_row_are_both_left_out(sample):
    upload = export(sample, "canvas", [result("mquill"), result("4821"), result("zbrandt")], CANVAS)
    assert [row[1] for row in table(upload.content)[2:]] == ["4822"]
    assert "More than one submission" in account(upload)


def test_a_moodle_group_imported_as_one_is_exported_for_each_member(sample):
    sample.take({"Team Heron_12_assignsubmission_file/sums.ipynb": SUMS})
    rows = table(export(sample, "moodle", [result("12")], MOODLE).content)
    assert [(row[0], row[5]) for row in rows[1:]] == [("Participant 70412", "6.5"), ("Participant 70413", "6.5")]


def test_anonymous_work_is_exported_once_the_names_are_known(sample):
    sample.take({"anon_x7KqP_900_sums.ipynb": SUMS})
    assert "Anonymous" in account(export(sample, "canvas", [result("anon_x7KqP")], CANVAS))
    sample.take({"quillmara_4821_900_sums.ipynb": SUMS})
    assert table(export(sample, "canvas", [result("anon_x7KqP")], CANVAS).content)[2][1] == "4821"


def canvas_with(*titles):
    columns = "".join(f",{title} ({number})" for number, title in enumerate(titles))
    return f"Student,ID,SIS Login ID,Section{columns}\nQuill,4821,mquill,A\n"


@pytest.mark.parametrize(
    "titles", [("Week 1", "Week 10"), ("Week 01: lines", "Week 1 digits", "Quiz"), ("Homework 1",), ("Regression",)]
)
def test_the_assignments_column_is_found(sample, titles):
    save(sample.root / "source/week01_digits/a.ipynb", SUMS)
    upload = export(sample, "canvas", CLASS, canvas_with(*titles), name="week01")
    assert table(upload.content)[0][-1] == f"{titles[0]} (0)"


@pytest.mark.parametrize(
    ("system", "roster", "cause"),
    [
        ("canvas", canvas_with("Homework 2"), "No column.*\n.*--column.*'Homework 2'"),
        ("canvas", canvas_with("Quiz", "Essay"), "No column"),
        ("canvas", canvas_with("HW 1", "hw1"), "More than one column"),
        ("canvas", MOODLE, "comes from Moodle"),
        ("canvas", BLACKBOARD.replace("mquill", "x").replace("zbrandt", "y").replace("hyamada", "z"), "none of"),
        ("moodle", MOODLE.replace("Last modified (grade)", "Other"), "lacks one"),
        ("moodle", MOODLE.replace("Maximum grade", "Scale"), "on a scale"),
        ("moodle", MOODLE.replace("10.00", "#REF!"), "should be a number"),
        ("canvas", CANVAS.replace("10.00", '"1,000"'), "should be a number"),
    ],
    ids=range(9),
)
def test_a_roster_that_could_misplace_grades_is_refused(sample, system, roster, cause):
    with pytest.raises(InputError, match=cause):
        export(sample, system, CLASS, roster)


def test_feedback_is_packed_only_where_it_is_current_and_can_be_delivered(sample):
    sample.take({"q_4821_900_sums.ipynb": SUMS, "q_4821_901_squares.ipynb": SUMS, "b_4822_902_sums.ipynb": SUMS})
    upload = export(sample, "canvas", [result("4821"), result("4822"), result("walkin")])
    arguments = sample.course.layout, "hw1", "canvas", upload.recipients, sample.outside / "pages.zip"
    with pytest.raises(InputError, match="autograder feedback hw1"):
        pack_feedback(*arguments)
    for page in ("4821/hw1/sums", "4821/hw1/squares", "4821/hw1/sums-1", "4822/hw1/sums", "walkin/hw1/sums"):
        save(sample.root / f"feedback/{page}.html", page)
    save(sample.root / "feedback/4822/hw1/submission_secret.txt", "old")
    lines = pack_feedback(*arguments)
    with zipfile.ZipFile(sample.outside / "pages.zip") as packed:
        pages = {name: packed.read(name).decode() for name in packed.namelist()}
    assert pages == {"q_4821_900_sums.html": "4821/hw1/sums", "q_4821_901_squares.html": "4821/hw1/squares"}
    assert "".join(lines).count("Not packed") == 2
