from lms_samples import BRIGHTSPACE, CANVAS, MOODLE, book

from autograder.commands.import_summary import describe
from autograder.gradebook.students import Person, enrol, read_students

SUMS = book("sums", 1)
MARA = {"quillmara_4821_900_sums.ipynb": SUMS}


def brightspace(*people):
    return {f"{number}-88341 - {name} - Mar 4, 2026 907 PM/sums.ipynb": SUMS for number, name in people}


def test_a_roster_gives_usernames_and_enrols_those_who_handed_in_nothing(sample):
    said = describe(sample.take(MARA | {"newcomer_4899_901_sums.ipynb": SUMS}, CANVAS))
    people = {person.id: person for person in read_students(sample.course.gradebook)}
    assert sample.students() == ["4899", "mquill"]
    assert people["mquill"] == Person(id="mquill", first_name="Mara", last_name="Quill", lms_user_id="4821")
    assert sorted(people) == ["4899", "aabsent", "hyamada", "mquill", "zbrandt"]
    assert "4899 (newcomer) is not on the roster" in said


def test_a_student_keeps_the_id_of_their_first_import(sample):
    sample.take(MARA)
    sample.take(MARA, CANVAS)
    sample.take({"brandtzoë_4822_901_sums.ipynb": SUMS})
    assert sample.students() == ["4821", "zbrandt"]
    assert "mquill" not in [person.id for person in read_students(sample.course.gradebook)]


def test_students_already_in_the_gradebook_are_recognised(sample):
    enrol(sample.course.gradebook, [Person(id="mara", first_name="M.", lms_user_id="4821"), Person(id="zbrandt")])
    sample.take(MARA)
    sample.take({"Zoë Brandt_70413_assignsubmission_file/sums.ipynb": SUMS}, MOODLE.replace("Mara", "Other"))
    assert sample.students() == ["mara", "zbrandt"]
    assert Person(id="mara", first_name="M.", lms_user_id="4821") in read_students(sample.course.gradebook)


def test_an_anonymous_student_is_the_same_once_named(sample):
    sample.take({"anon_x7KqP_900_sums.ipynb": SUMS}, CANVAS)
    [placed] = sample.take(MARA, CANVAS).placed
    assert (sample.students(), placed.change, placed.record.author.id) == (["anon_x7KqP"], "unchanged", "4821")


def test_each_member_of_a_moodle_group_gets_its_work(sample):
    # The group's number is also a participant's.
    download = {"Team Heron_70414_assignsubmission_file/sums.ipynb": SUMS}
    sample.take(download, MOODLE)
    sample.take(download)
    assert sample.students() == ["mquill@example.org", "zbrandt@example.org"]
    assert "Team Heron" in sample.folder("mquill@example.org")["import_notes.txt"]


def test_each_member_of_a_gradescope_group_gets_its_work(sample):
    metadata = "submission_1:\n  :submitters:\n  - :sid: '007'\n  - :name: ../../A\n  - :name: .._.._A\n"
    sample.take({"submission_metadata.yml": metadata, "submission_1/sums.ipynb": SUMS})
    assert len(sample.students()) == 3
    assert [sample.work(student) for student in sample.students()] == [{"sums.ipynb": SUMS}] * 3


def test_brightspace_names_are_matched_in_any_order_and_script(sample):
    sample.take(brightspace((731, "BRANDT, Zoe\u0308"), (2, "山田花子"), (3, "mquill Mara Quill")), BRIGHTSPACE)
    assert sample.students() == ["hyamada", "mquill", "zbrandt"]


def test_namesakes_are_never_guessed(sample):
    twins = BRIGHTSPACE + "#00735,#mquill2,Quill,Mara,,,#\n"
    said = describe(sample.take(brightspace((1, "Mara Quill"), (2, "Zoë Brandt"), (3, "Zoë Brandt")), twins))
    assert sample.students() == ["1", "2", "3"]
    assert said.count("shares a name") == 3


def test_a_download_id_column_tells_namesakes_apart(sample):
    roster = "Username,Name,Download ID\nmq1,Mara Quill,2\nmq2,Mara Quill,1\nzb,Zoë Brandt,\n"
    placed = sample.take(brightspace((1, "Mara Quill"), (2, "Mara Quill"), (3, "Zoë Brandt")), roster).placed
    assert {one.student.author.id: one.student.id for one in placed} == {"1": "mq2", "2": "mq1", "3": "zb"}


def test_two_people_never_share_a_folder(sample):
    sample.take(MARA | {"other_77_901_sums.ipynb": book("sums", 2)}, CANVAS.replace("mquill", "77"))
    assert sorted(sample.work(student)["sums.ipynb"] for student in sample.students()) == [SUMS, book("sums", 2)]
