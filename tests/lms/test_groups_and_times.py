import pytest
from lms_samples import CANVAS, MOODLE, book, snapshot, table, zipped
from support import run, save

from autograder.commands.import_summary import describe
from autograder.errors import InputError
from autograder.lms.ledger import read_ledger

SUMS, WRONG = book("sums", 1), book("sums", 2)
GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Quill, Mara",4821,00731,mquill,A,red_1,7,
"Brandt, Zoë",4822,00732,zbrandt,A,red_1,7,
"Yamada, Hana",4823,00733,hyamada,B,blue_1,8,
"Absent, Abe",4824,00734,aabsent,B,blue_1,8,
"Vale, Una",4825,00735,uvale,B,,,
"Wren, Wil",4826,00736,wwren,B,,,
"""
RED = {"red_1_4821_990317_sums.ipynb": SUMS}


def times(sample, *rows):
    return sample.file("times.csv", "\n".join(["student,time", *rows]))


def work(sample):
    return {student: sample.work(student)["sums.ipynb"] for student in sample.students()}


@pytest.mark.parametrize("name", ["mquill", "MQuill", "4821", "731"])
def test_a_time_is_found_by_any_of_a_students_ids(sample, name):
    given = times(sample, f"{name},2026-03-04 21:00", "zbrandt,2026-03-04 21:00", "nobody,2026-03-04 21:00")
    said = describe(sample.take({"q_4821_900_sums.ipynb": SUMS}, CANVAS, times=given, timezone="Europe/Berlin"))
    assert sample.time("mquill") == "2026-03-04 20:00:00 UTC"
    assert "Europe/Berlin (--timezone)" in said
    assert "row 3: zbrandt has no work" in said
    assert "row 4: nobody is not a student whom we know" in said


def test_times_are_added_and_corrected_in_the_courses_zone_and_then_stay(sample):
    config = sample.root / "nbgrader_config.py"
    save(config, f'{config.read_text()}c.Exchange.timezone = "America/Chicago"\n')
    download = {"Homework 1_mquill_attempt_2026-03-04-21-07-55_sums.ipynb": SUMS}
    sample.take(download)
    for hour in (10, 11):
        assert "c.Exchange.timezone" in describe(
            sample.take(download, times=times(sample, f"mquill,2026-03-04 {hour}:00"))
        )
    sample.take(download, timezone="UTC")
    assert (sample.time("mquill"), sample.earlier("mquill")) == ("2026-03-04 17:00:00 UTC", [])


def test_two_times_for_one_piece_of_work_are_refused(sample):
    before = snapshot(sample.root)
    with pytest.raises(InputError, match=r"(?s)row 3.*row 2"):
        sample.take(RED, GROUPS, times=times(sample, "mquill,2026-03-04 21:00", "zbrandt,2026-03-06 21:00"))
    assert [name for name in snapshot(sample.root) if name not in before and "submitted" in name] == []


def test_a_resubmission_does_not_take_the_time_of_the_attempt_before(sample):
    given = times(sample, "4821,2026-03-04 21:00")
    sample.take({"q_4821_900_sums.ipynb": WRONG}, times=given)
    for _ in range(2):
        assert "No time was given" in describe(sample.take({"q_LATE_4821_950_sums.ipynb": SUMS}, times=given))
        assert sample.time("4821") == ""


def test_members_share_the_work_and_the_time(sample):
    download = RED | {"blue_1_4824_990318_sums.ipynb": WRONG, "valeuna_4825_990319_sums.ipynb": SUMS}
    sample.take(download, GROUPS)
    sample.take(download, times=times(sample, "4822,2026-03-04 21:00"))
    assert work(sample) == {"mquill": SUMS, "zbrandt": SUMS, "hyamada": WRONG, "aabsent": WRONG, "uvale": SUMS}
    assert sample.time("mquill") == sample.time("zbrandt") == "2026-03-04 21:00:00 UTC"
    records = read_ledger(sample.course.layout, "hw1").students
    assert [records[student].group for student in ("mquill", "zbrandt", "uvale")] == ["red_1", "red_1", ""]


def test_any_member_may_hand_in_the_groups_next_attempt(sample):
    sample.take({"red_1_4821_990300_sums.ipynb": WRONG}, GROUPS)
    sample.take({"red_1_4822_990317_sums.ipynb": SUMS}, GROUPS)
    assert work(sample) == {"mquill": SUMS, "zbrandt": SUMS}
    assert sample.earlier("mquill") == sample.earlier("zbrandt") == [WRONG]


def test_nobody_loses_their_own_work_to_a_group(sample):
    roster = "Username,Group\nada,1\nbo,1\ncy,1\ndi,2\ned,2\nfay,none\ngus,none\n"
    save(sample.root / "submitted/ed/hw1/sums.ipynb", WRONG)
    sample.take({"ada/sums.ipynb": SUMS, "ada/h.py": "", "di/sums.ipynb": SUMS, "fay/sums.ipynb": SUMS}, roster)
    assert work(sample) == {"ada": SUMS, "bo": SUMS, "cy": SUMS, "di": SUMS, "ed": WRONG, "fay": SUMS}
    said = describe(sample.take({"ada/sums.ipynb": SUMS, "ada/h.py": "", "bo/sums.ipynb": WRONG}, roster))
    assert (sample.work("bo"), sample.earlier("bo")) == ({"sums.ipynb": WRONG}, [])
    assert "cy still has the work of ada" in said


def test_an_individual_assignment_is_not_shared(sample):
    roster = "Username,Group\nada,1\nbo,1\ncy,2\ndi,2\ned,3\nfay,3\n"
    files = {f"{name}/sums.ipynb": book("sums", name) for name in ("ada", "bo", "cy", "di", "ed")}
    assert "no work was shared" in describe(sample.take(files, roster))
    sample.take({"Mara Quill_70412_assignsubmission_file/sums.ipynb": SUMS}, MOODLE)
    assert sample.students() == ["ada", "bo", "cy", "di", "ed", "mquill@example.org"]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("red_1_4821_990317_a blue_1_4823_990318_a", ["4821", "4823"]),
        ("team_1_4821_990317_a team_2_LATE_4823_990318_a", ["4821", "4823"]),
        ("team_2026_4821_990317_a q_4823_990318_a", ["4821", "4823"]),
        ("red_1_4821_990317_a", ["4821"]),
        ("q_4821_990317_20261234_a z_4823_990318_01_a", ["4821", "4823"]),
        ("q_12_990317_2026_a z_13_990318_a", ["12", "13"]),
    ],
)
def test_a_number_in_a_canvas_groups_name_is_no_user_id(sample, names, students):
    sample.take({f"{name}.ipynb": SUMS for name in names.split()})
    assert sample.students() == students


def test_moodle_teams_that_differ_in_punctuation_are_two(sample):
    worksheet = MOODLE.replace("Team Heron", "Lab 1-11").replace("Team Wren", "Lab 11-1")
    files = {"Lab 1-11_5_assignsubmission_file/sums.ipynb": SUMS, "Lab 11-1_6_assignsubmission_file/sums.ipynb": WRONG}
    sample.take(files, worksheet)
    assert work(sample) == {"mquill@example.org": SUMS, "zbrandt@example.org": SUMS, "hyamada@example.org": WRONG}


def test_a_moodle_team_is_found_in_a_translated_worksheet_and_is_never_a_participant(sample):
    header = "ID,Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Zuletzt (Abgabe),Zuletzt (Note),Text"
    worksheet = "\n".join([header, *MOODLE.replace("Participant ", "Teilnehmer/in").splitlines()[1:]])
    files = {"Team Heron_70414_assignsubmission_file/sums.ipynb": SUMS}
    sample.take(files | {"Gone_70415_assignsubmission_file/sums.ipynb": WRONG}, worksheet)
    assert work(sample) == {"mquill@example.org": SUMS, "zbrandt@example.org": SUMS, "70415": WRONG}


@pytest.mark.slow
@pytest.mark.parametrize("start", ["red_1_4821_990317_", "class/mquill/"], ids=["canvas", "plain"])
def test_each_member_gets_their_grade_in_the_export(sample, start):
    download = {f"{start}{name}.ipynb": book(name, 1) for name in ("sums", "squares")}
    options = ["--roster", sample.file("groups.csv", GROUPS), "--times", times(sample, "zbrandt,2026-03-04 21:00")]
    run(sample.root, "autograder", "import", "hw1", sample.file("all.zip", zipped(download)), *options)
    run(sample.root, "autograder", "grade", "hw1")
    for roster in (CANVAS, GROUPS):
        arguments = ["--format", "canvas", "--roster", sample.file("class.csv", roster)]
        rows = table(run(sample.root, "autograder", "export", "hw1", *arguments).stdout)
        assert {row[1]: row[-1] for row in rows[2:]} == {"4821": "10", "4822": "10"}
