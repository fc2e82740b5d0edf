"""An import may be killed between any two of its renames, and loses nothing."""

import signal

import pytest
from lms_samples import book, zipped
from support import run

from autograder.commands.grade import grade_class
from autograder.gradebook.reader import read_results

KILLED = """
import os, signal, sys
from autograder.cli import main

left = int(sys.argv[1])

def count_renames(event, arguments):
    global left
    if event == "os.rename" and ".autograder" in str(arguments):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count_renames)
main(sys.argv[2:])
"""
BOTH = {"sums.ipynb": book("sums", 1), "squares.ipynb": book("squares", 1)}
SECOND = {"quillmara_4821_12_squares.ipynb": BOTH["squares.ipynb"]}


def import_until_killed(sample, renames):
    sample.take({"quillmara_4821_11_sums.ipynb": BOTH["sums.ipynb"]})
    download = sample.file("second.zip", zipped(SECOND))
    run(sample.root, "python", "-c", KILLED, renames, "import", "hw1", download, status=-signal.SIGKILL)


@pytest.mark.parametrize("renames", range(4))  # The journal, the old folder, the new one and the ledger.
def test_importing_again_keeps_the_notebook_of_the_first_import(sample, renames):
    import_until_killed(sample, renames)
    sample.take(SECOND)
    assert (sample.work("4821"), sample.earlier("4821")) == (BOTH, [BOTH["sums.ipynb"]])
    assert not (sample.root / ".autograder/imports/hw1/staging").exists()


def test_grading_finishes_the_import_first(sample):
    import_until_killed(sample, 2)
    assert sample.students() == []
    grade_class(sample.course, "hw1")
    (result,) = read_results(sample.course.gradebook, "hw1")
    assert (result.score, "kept from an earlier one" in result.notes[0]) == (10, True)
