"""Only a writer's transaction can change the gradebook, and the reader of results opens none."""

import pytest
import sqlalchemy as sql
from classroom import Classroom

from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.reader import read_results


def test_a_readers_transaction_refuses_a_change(tmp_path):
    room = Classroom(tmp_path)
    with pytest.raises(InputError, match="readonly"), db.transaction(room.course.gradebook) as connection:
        connection.execute(sql.delete(db.source_cell))


def test_a_penalty_is_brought_up_to_date_by_the_command_and_not_by_the_reader(tmp_path):
    room = Classroom(tmp_path, config="c.LateSubmissionPlugin.penalty_method = 'zero'")
    room.submit("ada", at="2027-01-05 10:00:00")
    grade_class(room.course, "hw", jobs=1, sandbox=None)
    room.query("update assignment set duedate = '2027-01-05 09:00:00.000000'")
    before = (tmp_path / "gradebook.db").read_bytes()
    assert [result.late_penalty for result in read_results(room.course.gradebook, "hw")] == [0]
    assert (tmp_path / "gradebook.db").read_bytes() == before
    assert [result.late_penalty for result in current_results(room.course, "hw")] == [3]
