"""Nothing about the whole class is written into a folder that students receive."""

import pytest
from classroom import Classroom

from autograder.commands.export import export_results, export_term, export_to_lms
from autograder.commands.report import write_report
from autograder.errors import InputError

pytestmark = pytest.mark.slow

COMMANDS = [
    lambda course, path: write_report(course, "hw", output=path),
    lambda course, path: export_results(course, "hw", "csv", output=path),
    lambda course, path: export_term(course, "json", output=path),
    lambda course, path: export_to_lms(course, "hw", "canvas", output=path),
    lambda course, path: export_to_lms(course, "hw", "canvas", feedback_zip=path),
]


def test_a_report_or_an_export_is_refused_there(tmp_path):
    course = Classroom(tmp_path).course
    for command in COMMANDS:
        for path in (tmp_path / "release/hw/class", tmp_path / "feedback/ada/hw/class"):
            with pytest.raises(InputError, match="Students receive"):
                command(course, path)
            assert not path.exists()
