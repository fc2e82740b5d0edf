"""What a passing visible test printed."""

import pytest
from classroom import Classroom
from support import answer, graded, notebook, run, save


@pytest.mark.slow
def test_it_is_on_the_page_and_is_no_message_in_the_export(tmp_path):
    room = Classroom(tmp_path)
    test = graded("test_double", "print('twice:', double(4021))\nassert double(1) == 2")
    cells = [answer(name, f"def {name}(x):\n    return 2 * x") for name in ("double", "square")]
    save(room.source, notebook(*cells, test))
    room.build()
    room.submit("ada")
    room.grade()
    run(tmp_path, "autograder", "feedback", "hw")
    assert "twice: 8042" in (tmp_path / "feedback/ada/hw/hw.html").read_text()
    assert '"message": ""' in run(tmp_path, "autograder", "export", "hw", "--format", "json").stdout
