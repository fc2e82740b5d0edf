"""The formgrader gives up on a locked gradebook, so nothing slow happens while we hold it."""

import pytest
from classroom import Classroom
from nbgrader.api import Gradebook
from support import run, save

pytestmark = pytest.mark.slow

WATCHED = """
import sys
import sqlalchemy
from autograder.cli import main

open_transactions, offences = set(), []
sqlalchemy.event.listen(sqlalchemy.Engine, "begin", open_transactions.add)
for ending in ("commit", "rollback"):
    sqlalchemy.event.listen(sqlalchemy.Engine, ending, open_transactions.discard)

def watch(event, arguments):
    is_slow_import = event == "import" and arguments[0].startswith(("nbgrader", "alembic"))
    is_course_file = event in ("open", "os.rename", "os.mkdir") and str(arguments[0]).startswith(sys.argv[1])
    if open_transactions and (is_slow_import or is_course_file):
        offences.append((event, arguments[0]))

sys.addaudithook(watch)
main(sys.argv[2:], standalone_mode=False)
assert not offences, offences
"""


def test_no_transaction_imports_nbgrader_or_touches_a_folder(tmp_path):
    room = Classroom(tmp_path, config="c.LateSubmissionPlugin.penalty_method = 'zero'")
    room.submit("ada", at="2027-01-05 10:00:00")
    with Gradebook(room.course.gradebook.url) as book:
        book.update_or_create_assignment("hw", duedate="2027-01-05 09:00:00 UTC")
    save(room.source, room.source.read_text().replace("square(2) == 4", "square(3) == 9"))
    for arguments in (["build"], ["grade", "hw", "--force"], ["export", "hw"]):
        run(tmp_path, "python", "-c", WATCHED, tmp_path, *arguments)
    assert room.query("select late_submission_penalty from submitted_notebook") == [(3,)]
