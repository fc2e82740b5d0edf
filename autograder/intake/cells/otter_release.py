"""Recognises work that was done on Otter's release of an assignment that has since been converted.

Such a notebook has the same text and answer cells as ours. It has Otter's own cells where ours has tests.
"""

import re

from autograder.code.lines import code_lines
from autograder.course.model import SKIP, Role
from autograder.intake.cells.draft import Draft
from autograder.intake.reader import SavedCell, typed

_MAKES_GRADER = re.compile(r"^\s*(\w+)\s*=\s*otter\.Notebook\(", re.MULTILINE)
_CALL = r"\.(?:check|check_all|export|to_pdf|run_plugin|add_plugin_files)\((?P<arguments>.*)\);?"
_ADDED_TO_TEXT = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->\s*|\n+_Points:_ [\d.]+\s*\Z")
_INSTRUCTIONS = (
    "## Submission\n\nMake sure you have run all cells",
    "---\n\nTo double-check your work, the cell below",
)


def id_for(question: str) -> str:
    """The grade_id that `convert` gives the answer of an Otter question. Its tests are ID_test_1 and so on."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", question)


def take_otters_cells(draft: Draft) -> None:
    """Put the assignment's tests in the place of Otter's checks, and leave out all else that Otter added."""
    if not any(map(_is_otters, draft.cells)) or any("otter" in cell.source.split() for cell in draft.given):
        return
    draft.is_from_otter = True
    made = (_MAKES_GRADER.search(cell.source) for cell in draft.cells if cell.kind == "code")
    grader = next((match[1] for match in made if match), "grader")
    uses_otter = re.compile(
        rf"^(?P<indent>[ \t]*)(?:{grader}{_CALL}|import otter|{grader}\s*=\s*otter\.Notebook\(.*\)"
        r"|[%!]pip install .*otter-grader.*)[ \t]*(?:#.*)?$",
        re.MULTILINE,
    )
    draft.cells = [new for cell in draft.cells for new in _in_place_of(draft, cell, uses_otter)]


def _is_otters(cell: SavedCell) -> bool:
    """Whether a cell shows that its notebook is Otter's release."""
    if cell.kind == "code" and "otter.Notebook(" in cell.source:
        return bool(_MAKES_GRADER.search(cell.source))
    return cell.source.startswith("grader.check(") or "otter_answer_cell" in typed(cell.metadata.get("tags"), list)


def _in_place_of(draft: Draft, cell: SavedCell, uses_otter: re.Pattern[str]) -> list[SavedCell]:
    """What one of the notebook's cells becomes: itself less Otter's lines, if anything is left, and any tests."""
    if cell.kind != "code":
        text = _ADDED_TO_TEXT.sub("", cell.source)
        is_otters = text.startswith(_INSTRUCTIONS) or (text != cell.source and not text.strip())
        cell.source = text
        return [] if is_otters else [cell]
    if "otter_ignore" in typed(cell.metadata.get("tags"), list):
        cell.metadata = cell.metadata | {"tags": [SKIP]}
    checked = typed(typed(cell.metadata.get("otter"), dict).get("tests"), list)
    calls = list(uses_otter.finditer(cell.source))
    cell.source = uses_otter.sub(lambda line: f"{line['indent']}pass" if line["indent"] else "", cell.source)
    if calls and not code_lines(cell.source):
        names = ((call["arguments"] or "").strip("\"' ") for call in calls)
        return [test for name in (*names, *checked) for test in _tests_of(draft, name)]
    return [cell, *(test for name in checked for test in _tests_of(draft, name))]


def _tests_of(draft: Draft, question: object) -> list[SavedCell]:
    is_its_own = re.compile(rf"{re.escape(id_for(str(question)[:200]))}_test_\d+").fullmatch
    tests = (cell for cell in draft.given if cell.role is Role.TEST and is_its_own(cell.grade_id))
    return [SavedCell(kind="code", source=test.released, grade_id=test.grade_id) for test in tests]
