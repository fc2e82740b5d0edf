import os

import pytest
from lms_samples import CANVAS, book, zipped
from support import save

from autograder.commands.import_ import import_download
from autograder.errors import InputError

SUMS, WRONG = book("sums", 1), book("sums", 2)


def take_folder(sample, files, **options):
    for name, text in files.items():
        save(sample.outside / "in" / name, text)
    return import_download(sample.course, "hw1", sample.outside / "in", **options)


@pytest.mark.parametrize(
    "shape",
    [
        "{}.ipynb",
        "{}/sums.ipynb",
        "{}/hw1/sums.ipynb",
        "{}_sums.ipynb",
        "HW 1 - {}_final (1).ipynb",
        "hw1-{}/sums.ipynb",
        "term/week 1/{}/sums.ipynb",
    ],
)
@pytest.mark.parametrize("as_folder", [False, True])
def test_each_student_has_a_folder_or_a_notebook(sample, shape, as_folder):
    files = {shape.format("ada"): SUMS, shape.format("bo_li"): WRONG, "__MACOSX/._ada.ipynb": "", "README.md": ""}
    imported = take_folder(sample, files) if as_folder else sample.take(files)
    work = {student: list(sample.work(student).values()) for student in sample.students()}
    assert work == {"ada": [SUMS], "bo_li": [WRONG]}
    assert [line.split(":")[0] for line in imported.download.unplaced] == ["README.md"]


def test_zips_modules_and_the_blank_notebook_may_lie_among_the_students(sample):
    files = {"4821.zip": zipped({"hw1/sums.ipynb": SUMS}), "ZBrandt.ipynb": WRONG, "ZBrandt_h.py": "", "sums.ipynb": ""}
    sample.take(files, CANVAS)
    assert sample.students() == ["mquill", "zbrandt"]
    assert (sample.work("mquill"), sorted(sample.work("zbrandt"))) == ({"sums.ipynb": SUMS}, ["ZBrandt.ipynb", "h.py"])


def test_a_student_brings_no_time_no_link_and_no_other_assignment(sample):
    save(sample.root / "source/hw2/other.ipynb", SUMS)
    (sample.outside / "in/ada/hw1").mkdir(parents=True)
    os.symlink(sample.root / "source/hw1/squares.ipynb", sample.outside / "in/ada/hw1/squares.ipynb")
    files = {"sums.ipynb": SUMS, "timestamp.txt": "2020-01-01 00:00:00 UTC", "data_2026_03_04.csv": ""}
    take_folder(sample, {f"ada/hw1/{name}": text for name, text in files.items()} | {"ada/hw2/other.ipynb": ""})
    assert sorted(sample.work("ada")) == ["data_2026_03_04.csv", "squares.ipynb", "student_timestamp.txt", "sums.ipynb"]
    assert sample.time("ada") == ""
    assert "was a link" in sample.work("ada")["squares.ipynb"]


@pytest.mark.parametrize(
    "names",
    [
        "sums.ipynb squares.ipynb",
        "hw1/sums.ipynb hw1/experiments.ipynb hw1/data.zip",
        "first/sums.ipynb second/squares.ipynb",
        "sums_v1.ipynb sums_final.ipynb Untitled3.ipynb",
        "sums.ipynb old/sums.ipynb",
        "monday/ada/sums.ipynb monday/bo/sums.ipynb friday/cy/sums.ipynb friday/di/sums.ipynb",
    ],
)
def test_one_students_own_zip_or_one_of_sections_is_refused(sample, names):
    with pytest.raises(InputError, match="one student's work"):
        sample.take(dict.fromkeys(names.split(), SUMS))


def test_an_unzipped_download_is_the_same_as_its_zip(sample):
    files = {"q_LATE_4821_900_sums.ipynb": SUMS}
    take_folder(sample, files)
    assert [(placed.student.id, placed.change) for placed in sample.take(files).placed] == [("4821", "unchanged")]


def test_the_courses_own_submissions_are_not_imported(sample):
    sample.take({"ada.ipynb": SUMS})
    with pytest.raises(InputError, match="need no import"):
        import_download(sample.course, "hw1", sample.root / "submitted")


def test_new_work_replaces_the_old_unless_its_time_is_earlier(sample):
    def take(text, day):
        sample.take({"ada/sums.ipynb": text}, times=sample.file("times.csv", f"student,time\nada,2026-03-{day} 10:00"))

    take(WRONG, "02")
    take(SUMS, "04")
    take(book("sums", 3), "03")
    assert (sample.work("ada"), sample.earlier("ada")) == ({"sums.ipynb": SUMS}, [WRONG, book("sums", 3)])
