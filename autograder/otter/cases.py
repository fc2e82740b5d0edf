"""Writes a test cell as one of Otter's exception-based test files."""

from autograder.course.model import Cell
from autograder.inlining.test_parts import parts_of, test_text

# Otter runs in the submission's folder, beside the unpacked zip.
_HEAD = """\
import os
import sys

from otter.test_files import test_case

if os.path.abspath("../source") not in sys.path:
    sys.path.insert(0, os.path.abspath("../source"))

OK_FORMAT = False
name = {name!a}

{definition}
"""
# Otter quotes the line of this file that failed, so no such line may hold any of the test.
_CASE = """

@test_case(name={name!a}, points={points!r}, hidden={hidden}, success_message={success!a})
def {function}(env):
    test.require(env, visible_only={visible_only})
"""


def definition(test: Cell, seconds: int) -> str:
    """Code that binds `test` to this cell's runner."""
    source, visible = test_text(test.source), len(parts_of(test).visible)
    arguments = f"{source!a}, visible={visible}, seconds={seconds}"
    return f"from autograder.otter.runtime import CellTest\n\ntest = CellTest({arguments})"


def otter_test(test: Cell, seconds: int) -> str:
    """Write the text of one test file.

    The points go with the whole test. If some of it is hidden, its visible part is a public case worth nothing.
    """
    text = _HEAD.format(name=test.grade_id, definition=definition(test, seconds))
    hidden = test.source != test.released
    if hidden:
        remains = "Its hidden tests are not reported here."
        name = f"{test.grade_id} (visible part)"
        text += _CASE.format(name=name, points=0, hidden=False, success=remains, function="visible", visible_only=True)
    return text + _CASE.format(
        name=test.grade_id, points=test.points, hidden=hidden, success=None, function="whole", visible_only=False
    )
