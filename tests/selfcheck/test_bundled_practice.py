"""Practice hints on the committed release of the bundled course."""

import json
import shutil

import pytest
from support import REPOSITORY
from week01.right_answers import RIGHT as WEEK01
from week01_digits.right_answers import RIGHT as DIGITS
from week01_evidence.right_answers import RIGHT as EVIDENCE

from autograder.commands.check import check
from autograder.selfcheck.practice import practised

pytestmark = pytest.mark.slow

STYLES = {
    "week01": [{name: sources[style] for name, sources in WEEK01.items()} for style in range(3)],
    "week01_evidence": list(EVIDENCE.values()),
    "week01_digits": list(DIGITS.values()),
}


@pytest.mark.parametrize("style", range(3))
@pytest.mark.parametrize("name", STYLES)
def test_no_right_answer_is_called_wrong(tmp_path, name, style):
    folder = shutil.copytree(REPOSITORY / "release" / name, tmp_path / name)
    for path in folder.glob("*.ipynb"):
        book = json.loads(path.read_text(encoding="utf-8"))
        for cell in book["cells"]:
            cell["source"] = STYLES[name][style].get(
                cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"]
            )
        path.write_text(json.dumps(book))
    for checked in check([folder], cell_seconds=60):
        answers = practised(checked.handout, checked.graded)
        assert {one.answer for one in answers} == {one.answer for one in checked.handout.practice} != set()
        for answer in answers:
            assert answer.verdict == "right" or "accepts others too" in answer.diagnosis.summary, answer
