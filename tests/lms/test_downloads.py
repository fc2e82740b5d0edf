import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms_samples import receipt, zipped

from autograder.errors import InputError
from autograder.lms.archive import Archive
from autograder.lms.downloads import read_download
from autograder.lms.downloads.plain import CourseNames


def read(files):
    data = files if isinstance(files, bytes) else zipped(files)
    return read_download(Archive(io.BytesIO(data), "sample.zip"), CourseNames(assignment="hw"))


def brief(download):
    return [
        (author.id, author.name, upload.name, attempt.time and f"{attempt.time.local:%m-%d %H:%M}")
        for attempt in download.attempts
        for author in attempt.authors
        for upload in attempt.uploads
    ]


NAMES = {
    "canvas": [
        ("quillmara_4821_990317_1_2_hw.ipynb", "4821", "quillmara", "1_2_hw.ipynb", None),
        ("quill--mara_late_4821_990317_my hw.ipynb", "4821", "quill--mara", "my hw.ipynb", None),
        ("शर्माप्रिया_4821_990317_hw.ipynb", "4821", "शर्माप्रिया", "hw.ipynb", None),
        ("_4821_990317_hw.ipynb", "4821", "", "hw.ipynb", None),
        ("LATE_anon_x7KqP_990317_hw.ipynb", "anon_x7KqP", "", "hw.ipynb", None),
        ("submissions/quillmara_4821_text.html", "4821", "quillmara", "text.html", None),
        ("a_4821_990317_b_7_assignsubmission_file_c", "4821", "a", "b_7_assignsubmission_file_c", None),
    ],
    "moodle": [
        ("Mara Quill_70412_assignsubmission_file/data/a.csv", "70412", "Mara Quill", "data/a.csv", None),
        ("Mara Quill_70412_assignsubmission_file_/hw.ipynb", "70412", "Mara Quill", "hw.ipynb", None),
        ("山田_70412_assignsubmission_file_1_2_hw.ipynb", "70412", "山田", "1_2_hw.ipynb", None),
        ("Zoe\u0308 B_70413_assignsubmission_onlinetext\\a.html", "70413", "Zoë B", "a.html", None),
        ("Default group_assignsubmission_file/hw.ipynb", "Default group", "Default group", "hw.ipynb", None),
        ("A_7_assignsubmission_file/submission_1/hw.ipynb", "7", "A", "submission_1/hw.ipynb", None),
    ],
    "blackboard": [
        ("Homework 1_mquill_attempt_2026-03-04-21-07-55_hw_1.ipynb", "mquill", "", "hw_1.ipynb", "03-04 21:07"),
        ("Lab_2_m.quill_poging_2026-03-04-21-07-55_notes.txt", "m.quill", "", "notes.txt", "03-04 21:07"),
        ("HW_1_20260731_attempt_2026-03-04-21-07-55_hw.ipynb", "20260731", "", "hw.ipynb", "03-04 21:07"),
    ],
    "brightspace": [
        ("51207-88341 - Mara Quill - Mar 4, 2026 105 PM/hw.ipynb", "51207", "Mara Quill", "hw.ipynb", "03-04 13:05"),
        ("51207-88341 - A B - Mar 4, 2026 1205 AM - a - b.ipynb", "51207", "A B", "a - b.ipynb", "03-04 00:05"),
        ("HW/51207-88341 - ab A-B C- Mar 4, 2026 1107 PM/hw.ipynb", "51207", "ab A-B C", "hw.ipynb", "03-04 23:07"),
        ("51207-88341 - ab - A B - 4 March 2026 2026/hw.ipynb", "51207", "ab - A B", "hw.ipynb", "03-04 20:26"),
        ("51207-88341 - A B - Mar 4, 2026 9_07\u202fPM/hw.ipynb", "51207", "A B", "hw.ipynb", "03-04 21:07"),
        ("51207-88341 - A B - 4 mars 2026 21 h 07/hw.ipynb", "51207", "A B", "hw.ipynb", "03-04 21:07"),
        ("51207-88341 - A B - 2026-03-04 0907/hw.ipynb", "51207", "A B", "hw.ipynb", "03-04 09:07"),
        ("51207-88341 - A B - 04-03-2026 0907/hw.ipynb", "51207", "A B", "hw.ipynb", None),
        ("51207-88341 - A B - 2026-03-04/hw.ipynb", "51207", "A B", "hw.ipynb", None),
    ],
}


@pytest.mark.parametrize(("system", "case"), [(system, case) for system, cases in NAMES.items() for case in cases])
def test_names(system, case):
    download = read({case[0]: ""})
    assert (download.system, brief(download)) == (system, [case[1:]])


def test_names_in_utf8_that_the_zip_does_not_flag():
    data = zipped({"ZoXX_7_assignsubmission_file/a": ""}).replace(b"XX", "ë".encode())
    assert brief(read(data)) == [("7", "Zoë", "a", None)]


def test_a_receipt_gives_the_username_the_zone_and_original_names():
    start = "Homework_1_m_quill_attempt_2026-03-04-21-07-55"
    slip = receipt("Mara (M) Quill (m_quill)", "March 4, 2026 4:07:55 PM EST", ("größe.py", f"{start}_gr3f.py"))
    download = read({f"{start}.txt": slip, f"{start}_gr3f.py": "", "Homework_1_z_b_attempt_2026-03-04-21-07-55_a": ""})
    assert brief(download) == [
        ("m_quill", "Mara (M) Quill", "größe.py", "03-04 16:07"),
        ("z_b", "", "a", "03-04 21:07"),
    ]
    assert (download.title, download.attempts[0].time.zone) == ("Homework_1", "EST")


GRADESCOPE = """---
submission_11:
  :submitters:
  - :name: Mara Quill
    :sid: 00731
  - :name: Zoë Brandt
    :sid:
    :email: zbrandt@example.org
  :created_at: &1 2026-03-04 21:07:55.000000000 -08:00
  :results: !ruby/hash:Sample
    when: *1
submission_12:
  :submitters: []
"""


def test_gradescope_believes_only_its_own_metadata():
    forged = "submission_11:\n  :submitters:\n  - :sid: forged\n"
    files = {"x/submission_11/submission_metadata.yml": forged, "x/submission_metadata.yml": GRADESCOPE}
    download = read(files | {"x/submission_12/hw.ipynb": ""})
    assert [line[0] for line in brief(download)] == ["00731", "zbrandt@example.org"]
    assert download.attempts[0].time.zone == "-08:00"
    assert download.unplaced == ["submission_12/: submission_metadata.yml names no student for it"]


def test_one_students_many_files_cannot_change_the_system():
    forged = {f"A_7_assignsubmission_file/b_4821_{number}_hw.ipynb": "" for number in range(20)}
    assert {line[0] for line in brief(read(forged | {"B_8_assignsubmission_file/hw.ipynb": ""}))} == {"7", "8"}


def test_a_canvas_student_cannot_pass_for_a_blackboard_one():
    assert read({"a_1_9_b_attempt_2026-03-04-21-07-55_c": "", "z_2_8_hw.ipynb": ""}).system == "canvas"


def test_stray_files_are_reported_and_clutter_is_not():
    files = {"a_1_2_hw.ipynb": "", "stray.pdf": "", "index.html": "", "__MACOSX/._a_1_2_hw.ipynb": "", ".DS_Store": ""}
    assert read(files).unplaced == ["stray.pdf: its name shows no student"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (b"<html>Log in</html>", "not a zip"),
        (zipped({"a_1_2_hw.ipynb": "x"})[:-30], "cut short"),
        ({}, "no submission"),
        ({"hw.ipynb": "", "b.ipynb": "", "c.py": "", "data_2026_03_04.csv": ""}, "not a download from"),
        ({"submission_1/a": ""}, "is missing"),
        ({"submission_1/a": "", "submission_metadata.yml": "a: [b"}, "not valid YAML"),
        ({"submission_1/a": "", "submission_metadata.yml": "[" * 500}, "nested more than"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(files, cause):
    with pytest.raises(InputError, match=cause):
        read(files)


@settings(max_examples=300)
@given(st.dictionaries(st.integers(0, 10_000), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_zip_gives_a_message_or_the_true_bytes(damage):
    data = bytearray(zipped({"ë_1_2_a": "work", "b_3_4_a": "work"}))
    for place, value in damage.items():
        data[place % len(data)] = value
    with suppress(InputError):
        archive = Archive(io.BytesIO(data), "sample.zip")
        for attempt in read_download(archive, CourseNames()).attempts:
            assert [archive.read(upload.entry) for upload in attempt.uploads] == [b"work"] * len(attempt.uploads)
