import pytest
from classroom import Classroom
from support import save

from autograder.commands import grade_batch
from autograder.commands.grade import grade_class

pytestmark = pytest.mark.slow

DATA = "1,2\n" * 50_000


def copies(room, content):
    """How many files under autograded/ have this content, and how many times the disk holds it."""
    found = [path for path in (room.root / "autograded").rglob("*.csv") if path.read_text() == content]
    return len(found), len({path.stat().st_ino for path in found})


@pytest.fixture
def room(tmp_path, monkeypatch):
    monkeypatch.setattr(grade_batch, "BATCH_STUDENTS", 2)
    save(tmp_path / "source/hw/data/big.csv", DATA)
    save(tmp_path / "source/hw/data/small.csv", "3,4")
    room = Classroom(tmp_path, config="c.Autograde.exclude_overwriting = {'hw': ['data/big.csv']}")
    room.submit_many(5)
    return room


def grade(room, **options):
    grade_class(room.course, "hw", jobs=1, sandbox=None, **options)


def test_batches_reruns_and_single_students_share_one_copy(room):
    grade(room)
    assert (copies(room, DATA), copies(room, "3,4")) == ((5, 1), (5, 1))
    room.submit("late")
    grade(room)
    grade(room, student="s002", force=True)
    assert copies(room, DATA) == (6, 1)
    grade(room, force=True)
    assert copies(room, DATA) == (6, 1)


def test_a_file_that_is_handed_back_is_shared_under_any_name_and_a_changed_one_is_not(room):
    changed = DATA.replace("1", "7")
    save(room.root / "submitted/s000/hw/data/big.csv", changed)
    save(room.root / "submitted/s001/hw/data/big.csv", DATA)
    save(room.root / "submitted/s002/hw/big (1).csv", DATA)
    grade(room)
    grade(room, student="s004", force=True)
    assert (copies(room, DATA), copies(room, changed)) == ((5, 1), (1, 1))


def test_a_new_version_of_the_file_is_not_taken_for_the_old(room):
    grade(room)
    changed = DATA.replace("1", "7")
    save(room.root / "source/hw/data/big.csv", changed)
    room.build()
    grade(room, student="s003")
    assert (copies(room, DATA), copies(room, changed)) == ((4, 1), (1, 1))
