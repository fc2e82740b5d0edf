import os
import stat
import zipfile

import pytest
from lms_samples import CANVAS, MOODLE, book, receipt, snapshot, zipped
from support import save

from autograder.commands import import_ as importer
from autograder.commands.import_summary import describe
from autograder.errors import InputError
from autograder.lms import archive

SUMS, SQUARES, WRONG = book("sums", 1), book("squares", 1), book("sums", 2)
FOLDER = "Mara Quill_70412_assignsubmission_file/"
BLACKBOARD = "Homework 1_mquill_attempt_2026-03-0"


def upload(when, name):
    return f"51207-88341 - Mara Quill - Mar 4, 2026 {when}/{name}"


def changes(imported):
    return [one.change for one in imported.placed]


def test_canvas_lateness_is_shown_and_never_becomes_a_time(sample):
    said = describe(sample.take({"quillmara_LATE_4821_900_sums.ipynb": SUMS}))
    folder = sample.folder("4821")
    assert "Marked LATE by Canvas (1):\n  4821 (quillmara)" in said
    assert (folder["timestamp.txt"], len(folder["submission_secret.txt"])) == ("", 128)
    assert "LATE" in folder["import_notes.txt"]

    assert changes(sample.take({"quillmara_4821_900_sums.ipynb": SUMS})) == ["updated"]
    assert sample.folder("4821") == folder | {"import_notes.txt": ""}


def test_canvas_copies_of_support_files_get_their_names_back(sample):
    save(sample.root / "source/hw1/data.csv", "")
    names = ["helper-1.py", "data-2.csv", "sums-1.ipynb", "fold-1.csv", "a-1.py", "a-2.py"]
    sample.take({f"q_4821_90{number}_{name}": name for number, name in enumerate(names)})
    assert sorted(sample.work("4821")) == ["a-1.py", "a-2.py", "data.csv", "fold-1.csv", "helper.py", "sums.ipynb"]


def test_the_latest_version_of_each_notebook_is_taken_and_the_rest_kept(sample):
    files = {upload("1005 AM", "sums.ipynb"): WRONG, upload("1005 AM", "squares.ipynb"): SQUARES}
    sample.take({upload("105 PM", "final (2).ipynb"): SUMS, upload("900 AM", "h.py"): "h"} | files, timezone="-05:00")
    assert sample.work("51207") == {"final (2).ipynb": SUMS, "squares.ipynb": SQUARES, "h.py": "h"}
    assert sample.time("51207") == "2026-03-04 18:05:00 UTC"
    assert "squares.ipynb" in sample.folder("51207")["import_notes.txt"]
    assert sample.earlier("51207") == sorted([WRONG, SQUARES])


@pytest.mark.slow
def test_a_resubmission_of_one_notebook_keeps_the_other(sample):
    sample.take({"q_4821_900_sums.ipynb": WRONG, "q_4821_901_squares.ipynb": SQUARES})
    assert changes(sample.take({"q_4821_950_mine.ipynb": SUMS})) == ["replaced"]
    assert sample.work("4821") == {"mine.ipynb": SUMS, "squares.ipynb": SQUARES}
    assert sample.earlier("4821") == sorted([WRONG, SQUARES])


def test_an_unreadable_resubmission_is_not_covered_up_by_the_earlier_one(sample):
    sample.take({"q_4821_900_sums.ipynb": SUMS})
    sample.take({"q_4821_950_final.ipynb": "{"})
    assert (sample.work("4821"), sample.earlier("4821")) == ({"final.ipynb": "{"}, [SUMS])


def test_a_file_deleted_in_moodle_stays_deleted(sample):
    both = {f"{FOLDER}sums.ipynb": SUMS, f"{FOLDER}squares.ipynb": SQUARES}
    sample.take(both | {f"{FOLDER}numpy.py": ""})
    sample.take(both)
    assert sorted(sample.work("70412")) == ["squares.ipynb", "sums.ipynb"]


def test_an_attempt_without_files_neither_replaces_work_nor_makes_it_late(sample):
    first, second = f"{BLACKBOARD}4-21-07-55", f"{BLACKBOARD}9-10-00-00"
    files = {f"{first}_sums.ipynb": SUMS, f"{first}.txt": receipt("Mara Quill (mquill)", "4 March 2026 21:07:55 GMT")}
    sample.take(files | {f"{second}.txt": receipt("Mara Quill (mquill)", "9 March 2026 10:00:00 GMT")})
    assert (sample.work("mquill"), sample.time("mquill")) == ({"sums.ipynb": SUMS}, "2026-03-04 21:07:55 UTC")
    sample.take({f"{second}.txt": receipt("Mara Quill (mquill)", "9 March 2026 10:00:00 GMT")})
    assert sample.time("mquill") == "2026-03-04 21:07:55 UTC"


VERSIONS = {
    "4821": ("q_4821_900_sums.ipynb", "q_4821_950_sums-1.ipynb"),
    "70412": (f"{FOLDER}sums.ipynb", f"{FOLDER}sums.ipynb"),
    "mquill": (f"{BLACKBOARD}3-21-07-55_sums.ipynb", f"{BLACKBOARD}4-09-00-00_sums.ipynb"),
    "51207": (upload("1105 AM", "sums.ipynb"), upload("105 PM", "sums.ipynb")),
}


@pytest.mark.parametrize("student", VERSIONS)
def test_repeats_and_older_zips_change_nothing(sample, student):
    old, new = {VERSIONS[student][0]: WRONG}, {VERSIONS[student][1]: SUMS}
    assert changes(sample.take(old)) + changes(sample.take(new)) == ["new", "replaced"]
    before = snapshot(sample.root)
    assert changes(sample.take(new)) + changes(sample.take(old)) == ["unchanged", "older"]
    assert snapshot(sample.root) == before
    assert (sample.work(student), sample.earlier(student)) == ({"sums.ipynb": SUMS}, [WRONG])


@pytest.mark.parametrize("student", VERSIONS)
def test_an_older_zip_that_comes_second_is_only_kept_unless_forced(sample, student):
    old = zipped({VERSIONS[student][0]: WRONG}, packed=(2026, 3, 5, 0, 0, 0))
    sample.take(zipped({VERSIONS[student][1]: SUMS}, packed=(2026, 3, 6, 0, 0, 0)))
    assert "holds newer work" in describe(sample.take(old))
    assert (sample.work(student), sample.earlier(student)) == ({"sums.ipynb": SUMS}, [WRONG])
    sample.take(old, force=True)
    assert sample.work(student) == {"sums.ipynb": WRONG}


@pytest.mark.parametrize(("held", "kept"), [("2026-03-05", WRONG), ("2026-03-03", SUMS)], ids=["newer", "older"])
def test_work_from_the_exchange_is_compared_by_time(sample, held, kept):
    save(sample.root / "submitted/51207/hw1/sums.ipynb", WRONG)
    save(sample.root / "submitted/51207/hw1/timestamp.txt", f"{held} 12:00:00.123456 UTC")
    sample.take({upload("105 PM", "sums.ipynb"): SUMS}, timezone="UTC")
    assert sample.work("51207") == {"sums.ipynb": kept}
    assert sample.earlier("51207") == [WRONG if kept == SUMS else SUMS]


def test_a_time_needs_its_zone_and_can_be_added_later(sample):
    download = {f"{FOLDER}sums.ipynb": SUMS}
    assert "worksheet" in describe(sample.take(download))
    assert "--timezone" in describe(sample.take(download, MOODLE))
    assert sample.time("70412") == ""
    sample.take(download, MOODLE, timezone="Europe/Berlin")
    sample.take(download)
    # A later worksheet's time belongs to files that this zip doesn't hold.
    sample.take(download, MOODLE.replace("4 March 2026, 1:05", "11 March 2026, 1:05"), timezone="Europe/Berlin")
    assert sample.time("70412") == "2026-03-04 12:05:00 UTC"


def test_a_graders_edits_survive_the_same_zip(sample):
    sample.take({"q_4821_900_sums.ipynb": "{"})
    save(sample.root / "submitted/4821/hw1/sums.ipynb", SUMS)
    save(sample.root / "submitted/4821/hw1/timestamp.txt", "2026-03-09 00:00:00 UTC")
    before = sample.folder("4821")
    sample.take({"q_4821_900_sums.ipynb": "{"})
    assert sample.folder("4821") == before


def test_a_students_control_files_are_not_believed(sample):
    names = ["timestamp.txt", "Submission_Secret.txt", "import_notes.txt", "timestamp.txt/a", "sums.ipynb"]
    inner = zipped({"timestamp.txt": "2020", "squares.ipynb": SQUARES})
    sample.take({FOLDER + name: "2020" for name in names} | {f"{FOLDER}all.zip": inner})
    folder = sample.folder("70412")
    assert (folder["timestamp.txt"], folder["import_notes.txt"]) == ("", "Unpacked 'all.zip'.\n")
    assert len(folder["submission_secret.txt"]) == 128


def test_a_students_zip_of_notebooks_is_unpacked_and_other_zips_are_not(sample):
    inner = zipped({"hw1/sums.ipynb": SUMS, "hw1/data/a.csv": "1", "../escape": "", "__MACOSX/._sums.ipynb": ""})
    sample.take({"q_4821_1_hw1.zip": inner, "q_4821_2_data.zip": zipped({"a.csv": ""}), "q_4821_3_bad.zip": "x"})
    assert sorted(sample.work("4821")) == ["bad.zip", "data.zip", "data/a.csv", "sums.ipynb"]


def test_no_name_leads_out_of_a_students_folder(sample):
    link = zipfile.ZipInfo(f"{FOLDER}squares.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    escapes = [f"{FOLDER}../../../../escaped", f"{FOLDER}..\\..\\escaped", f"{sample.outside}/{FOLDER}escaped"]
    odd = [f"{FOLDER[:-1]}_../escaped", f"{FOLDER}{'é' * 300}.py", f"{FOLDER}a", f"{FOLDER}a/b", f"{FOLDER}A"]
    before = set(snapshot(sample.outside))
    imported = sample.take({name: name for name in escapes + odd} | {link: "../../../source/hw1/squares.ipynb"})
    added = {name for name in set(snapshot(sample.outside)) - before if ".autograder" not in name}
    outside = {name for name in added if not name.startswith("course/submitted/70412")}
    assert outside == {"download.zip", "course/submitted"}
    assert len(imported.download.unplaced) == len(escapes)
    assert len(sample.work("70412")) == len(odd) + 1
    assert "was a link" in sample.work("70412")["squares.ipynb"]


def test_names_cannot_steer_the_terminal(sample):
    said = describe(sample.take({"a\x1b[2J_LATE_4821_900_sums.ipynb": SUMS, "\x1b]0;x\x07": ""}))
    assert said.replace("\n", "").isprintable()


@pytest.mark.parametrize("setting", ["max_submission_mb", "max_files"])
def test_one_oversized_submission_waits_until_the_limit_is_raised(sample, setting):
    config = (sample.root / "nbgrader_config.py").read_text()
    save(sample.root / "nbgrader_config.py", f"{config}c.Autograder.{setting} = 1\n")
    download = {"q_1_900_sums.ipynb": SUMS, "q_1_901_big.csv": "0" * 2**21, "z_2_902_sums.ipynb": SUMS}
    assert setting in describe(sample.take(download))
    assert (sorted(sample.work("1")), sample.work("2")) == (["squares.ipynb", "sums.ipynb"], {"sums.ipynb": SUMS})
    save(sample.root / "nbgrader_config.py", config)
    sample.take(download)
    assert sorted(sample.work("1")) == ["big.csv", "sums.ipynb"]


def damaged():
    data = bytearray(zipped({"a_1_950_sums.ipynb": WRONG, "z_2_951_sums.ipynb": SUMS}))
    data[data.index(b"z_2_951") + 40] ^= 0xFF
    return bytes(data)


def understated():
    data = zipped({"a_1_950_sums.ipynb": "0" * 2**24})
    return data.replace((2**24).to_bytes(4, "little") + b"\x12\x00", (10).to_bytes(4, "little") + b"\x12\x00")


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (damaged(), {}, "z_2_951_sums.ipynb'\n.*damaged"),
        (understated(), {}, "damaged"),
        ({f"a_{number}_950_big": "0" * 2**20 for number in range(3)}, {}, "unpacks to 3 MB"),
        ({f"a_1_950_{number}": "" for number in range(11)}, {}, "11 entries"),
        ({"a_1_950_other.ipynb": ""}, {}, "those of hw2"),
        ({"a_1_950_sums.ipynb": ""}, {"roster": CANVAS}, "none of the students"),
        ({"a_1_950_sums.ipynb": ""}, {"timezone": "Mars"}, "time zone"),
    ],
    ids=range(7),
)
def test_bad_input_changes_nothing(sample, monkeypatch, files, options, cause):
    monkeypatch.setattr(archive, "ANY_RATIO_BYTES", 2**20)
    monkeypatch.setattr(archive, "MAX_ENTRIES", 10)
    save(sample.root / "source/hw2/other.ipynb", SUMS)
    sample.take({"a_1_900_sums.ipynb": SUMS})
    before = snapshot(sample.root)
    with pytest.raises(InputError, match=cause):
        sample.take(files, **options)
    assert snapshot(sample.root) == before


def test_an_interruption_at_the_last_step_is_undone(sample, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    sample.take({"a_1_900_sums.ipynb": WRONG, "b_2_901_sums.ipynb": SUMS})
    before = snapshot(sample.root)
    monkeypatch.setattr(importer, "enrol", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sample.take({"a_1_950_sums.ipynb": SUMS, "b_LATE_2_901_sums.ipynb": SUMS, "c_3_951_sums.ipynb": SUMS})
    assert snapshot(sample.root) == before


def test_a_link_in_an_earlier_submission_is_not_carried_over(sample):
    save(sample.root / "submitted/1/hw1/sums.ipynb", WRONG)
    os.symlink(sample.root / "source/hw1/squares.ipynb", sample.root / "submitted/1/hw1/squares.ipynb")
    sample.take({"a_1_950_sums.ipynb": SUMS})
    assert sample.work("1") == {"sums.ipynb": SUMS}


@pytest.mark.parametrize(("text", "cause"), [('{"format": 2, "students": []}', "format 2"), ("{", "damaged")])
def test_an_unreadable_ledger_is_named(sample, text, cause):
    save(sample.root / ".autograder/imports/hw1/ledger.json", text)
    with pytest.raises(InputError, match=cause):
        sample.take({"a_1_950_sums.ipynb": SUMS})
