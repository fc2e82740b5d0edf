from lms_samples import book, receipt, snapshot
from support import save

from autograder.lms.ledger import LATE_NOTE

SUMS, SQUARES, WRONG = book("sums", 1), book("squares", 1), book("sums", 2)


def blackboard(day, name):
    return f"Homework 1_mquill_attempt_2026-03-0{day}-10-00-00{name}"


def attempts(sample, student):
    """The files of each earlier attempt, in the order of their numbers."""
    folders = sorted((sample.root / ".autograder/imports/hw1/earlier" / student).glob("*"))
    return [{name: data.decode() for name, data in snapshot(folder).items()} for folder in folders]


def test_each_attempt_is_kept_once_as_the_whole_submission_stood(sample):
    download = {blackboard(2, "_squares.ipynb"): SQUARES}
    sample.take(download)
    download |= {blackboard(3, "_sums.ipynb"): WRONG, blackboard(4, "_sums.ipynb"): SUMS}
    download |= {blackboard(1, ".txt"): receipt("Mara Quill (mquill)", "")}
    sample.take(download)
    sample.take(download, timezone="UTC")
    sample.take(download, timezone="UTC", force=True)
    first, second = attempts(sample, "mquill")
    assert (first["squares.ipynb"], first["timestamp.txt"][:13]) == (SQUARES, "2026-03-02 10")
    assert (second["squares.ipynb"], second["sums.ipynb"]) == (SQUARES, WRONG)
    assert second["timestamp.txt"].startswith("2026-03-03 10")
    assert len({folder["submission_secret.txt"] for folder in (first, second, sample.folder("mquill"))}) == 3


def test_the_same_files_handed_in_again_late_leave_the_attempt_that_was_on_time(sample):
    sample.take({"q_4821_900_sums.ipynb": SUMS})
    sample.take({"q_LATE_4821_950_sums.ipynb": SUMS})
    sample.take({"q_LATE_4821_920_sums.ipynb": WRONG})
    kept = [(one["sums.ipynb"], one.get("import_notes.txt")) for one in attempts(sample, "4821")]
    assert kept == [(SUMS, None), (WRONG, f"{LATE_NOTE}\n")]


def test_an_attempt_that_is_forced_back_is_no_longer_among_the_earlier(sample):
    sample.take({"q_4821_900_sums.ipynb": WRONG})
    sample.take({"q_4821_950_sums.ipynb": SUMS})
    sample.take({"q_4821_900_sums.ipynb": WRONG}, force=True)
    assert (sample.work("4821"), sample.earlier("4821")) == ({"sums.ipynb": WRONG}, [SUMS])


def test_a_raised_limit_makes_no_second_attempt(sample):
    config = (sample.root / "nbgrader_config.py").read_text()
    download = {"ada/sums.ipynb": SUMS, "ada/big.csv": "0" * 2**21}
    for limit in (1, 3):
        save(sample.root / "nbgrader_config.py", f"{config}c.Autograder.max_submission_mb = {limit}\n")
        sample.take(download)
    assert (sample.work("ada")["sums.ipynb"], attempts(sample, "ada")) == (SUMS, [])


def test_gradescopes_history_gives_earlier_attempts(sample):
    metadata = "submission_1:\n  :submitters:\n  - :sid: ada\n"
    metadata += "  :history:\n  - :id: 2\n    :created_at: 2026-03-04 10:00:00 Z\n"
    sample.take(
        {"submission_metadata.yml": metadata, "submission_1/sums.ipynb": SUMS, "submission_2/sums.ipynb": WRONG}
    )
    [earlier] = attempts(sample, "ada")
    assert (sample.work("ada"), earlier["sums.ipynb"]) == ({"sums.ipynb": SUMS}, WRONG)
    assert earlier["timestamp.txt"].startswith("2026-03-04 10")


def test_an_older_zip_does_not_give_its_attempt_the_latest_ones_time(sample):
    old, new = {"q_4821_900_sums.ipynb": WRONG}, {"q_4821_950_sums.ipynb": SUMS}
    for download, day in ((old, 2), (new, 9), (old, 9)):
        sample.take(download, times=sample.file("times.csv", f"student,time\n4821,2026-03-0{day} 10:00"))
    assert [one["timestamp.txt"][:10] for one in attempts(sample, "4821")] == ["2026-03-02"]
