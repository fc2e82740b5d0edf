"""Who gets which page of a Moodle feedback zip."""

import zipfile

import pytest
from lms_samples import book, table
from support import run, save

from autograder.course.results import StudentResult
from autograder.lms.export.feedback import pack_feedback
from autograder.lms.export.upload import prepare_upload

SUMS = book("sums", 1)
# Groups and participants are numbered apart: Ana is participant 13, and group 13 is not hers.
PEOPLE = {"ana": (13, "Ana Núñez"), "bo": (14, "Bo van_Dam"), "cy": (12, "Cy 山田"), "di": (15, "Di Ng")}
GROUPS = {"ana": "Team A", "bo": "Team A", "cy": "Team_B", "di": "Default group"}
TEAM_A, TEAM_B = "Team A_12_assignsubmission_file", "Team B_13_assignsubmission_file"


def worksheet(groups=None):
    lines = [f"Identifier,Full name,Username,{'Group' if groups else 'Status'},Grade,Last modified (grade)"]
    for student, (number, name) in PEOPLE.items():
        lines.append(f"Participant {number},{name},{student},{groups[student] if groups else 'Submitted'},,-")
    return "\n".join(lines)


def result(student, score=6.0, **more):
    return StudentResult(student=student, status="graded", score=score, max_score=10.0, **more)


def pack(sample, results, roster):
    """Whose page each name in the zip holds, and what the grader is told."""
    layout, path = sample.course.layout, sample.outside / "pages.zip"
    for one in results:
        save(sample.root / f"feedback/{one.student}/hw1/sums.html", one.student)
    upload = prepare_upload(layout, "hw1", results, "moodle", roster=roster and sample.file("sheet.csv", roster))
    lines = pack_feedback(layout, "hw1", "moodle", upload.recipients, path)
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name).decode() for name in packed.namelist()}, "\n".join(lines)


@pytest.mark.parametrize("separator", ["/", "_"], ids=["folders", "flat"])
@pytest.mark.parametrize("roster", [worksheet(GROUPS), None], ids=["with the worksheet", "without"])
def test_a_group_gets_one_page_under_the_groups_id(sample, separator, roster):
    sample.take({f"{team}{separator}sums.ipynb": SUMS for team in (TEAM_A, TEAM_B)}, worksheet(GROUPS))
    pages, _ = pack(sample, [result("ana"), result("bo"), result("cy", 0.0)], roster)
    assert pages == {f"{TEAM_A}_/sums.html": "bo", f"{TEAM_B}_/sums.html": "cy"}


def test_a_group_imported_as_one_gets_its_page(sample):
    sample.take({f"{TEAM_A}/sums.ipynb": SUMS})
    assert pack(sample, [result("12")], worksheet(GROUPS))[0] == {f"{TEAM_A}_/sums.html": "12"}


@pytest.mark.parametrize(
    "difference", [{"score": 3.0}, {"comments": {("sums", "sums"): "Get well soon."}}, {"notes": ("Two days more.",)}]
)
def test_a_members_own_marks_do_not_reach_the_group(sample, difference):
    sample.take({f"{team}/sums.ipynb": SUMS for team in (TEAM_A, TEAM_B)}, worksheet(GROUPS))
    pages, said = pack(sample, [result("ana"), result("bo", **difference), result("cy")], worksheet(GROUPS))
    assert list(pages.values()) == ["cy"]
    assert "upload each one's by hand (2):\n  ana\n  bo" in said


def test_a_participants_id_is_never_given_where_moodle_expects_a_groups(sample):
    folders = (TEAM_A, "Default group_assignsubmission_file")
    sample.take({f"{folder}/sums.ipynb": SUMS for folder in folders}, worksheet(GROUPS))
    pages, said = pack(sample, [result(student) for student in PEOPLE], worksheet(GROUPS))
    assert pages == {f"{TEAM_A}_/sums.html": "bo"}
    assert "Not imported from Moodle with a file (1):\n  cy" in said
    assert "default group: upload their pages by hand (1):\n  di" in said


def test_a_single_student_is_named_by_participant_id_even_if_not_imported(sample):
    sample.take({"Ana Núñez_13_assignsubmission_file/sums.ipynb": SUMS}, worksheet())
    assert pack(sample, [result("ana"), result("bo")], worksheet())[0] == {
        "Ana Núñez_13_assignsubmission_file_/sums.html": "ana",
        "Bo van Dam_14_assignsubmission_file_/sums.html": "bo",
    }


def test_members_of_a_rosters_group_each_get_their_own_page(sample):
    roster = "Username,Name,Group\nana,Ana Núñez,red\nbo,Bo van_Dam,red\n"
    sample.take({"Ana Núñez_13_assignsubmission_file/sums.ipynb": SUMS}, roster)
    assert pack(sample, [result("ana"), result("bo")], worksheet())[0] == {
        "Ana Núñez_13_assignsubmission_file_/sums.html": "ana",
        "Bo van Dam_14_assignsubmission_file_/sums.html": "bo",
    }


@pytest.mark.slow
def test_groups_get_their_grades_and_pages_through_the_commands(sample):
    groups = {"ana": "Lab 1-11", "bo": "Lab 1-11", "cy": "Lab 11-1", "di": "Default group"}
    folders = {"Lab 1-11_12_assignsubmission_file": 1, "Lab 11-1_13_assignsubmission_file": 2}
    (sample.root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "sample"\n')
    work = {
        f"{folder}/{name}.ipynb": book(name, value) for folder, value in folders.items() for name in ("sums", "squares")
    }
    sample.take(work, worksheet(groups))
    run(sample.root, "autograder", "grade", "hw1")
    run(sample.root, "autograder", "feedback", "hw1")
    arguments = ["--format", "moodle", "--roster", sample.outside / "roster.csv", "--feedback-zip", "pages.zip"]
    rows = table(run(sample.root, "autograder", "export", "hw1", *arguments).stdout)
    assert {row[2]: row[4] for row in rows[1:]} == {"ana": "10", "bo": "10", "cy": "0"}
    with zipfile.ZipFile(sample.root / "pages.zip") as packed:
        assert sorted(packed.namelist()) == sorted(name.replace("/", "_/").replace("ipynb", "html") for name in work)
        assert "Cy 山田" in packed.read("Lab 11-1_13_assignsubmission_file_/sums.html").decode()
