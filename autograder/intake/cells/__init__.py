"""Matches a student's cells to the template's, and repairs what editors and accidents did to them.

The template is the instructor's notebook. Each of STEPS works on a `Draft`, in which a student's cell comes to stand
for one of the template's: that is the cell's `home`. Cells with no home are the student's additions.
"""

from autograder.course.model import Template
from autograder.intake.cells import answers, matching, order, otter_release, pieces
from autograder.intake.cells.draft import Draft
from autograder.intake.model import Sheet
from autograder.intake.reader import SavedCell

# Each step returns at once when its kind of damage is absent.
STEPS = (
    otter_release.take_otters_cells,
    pieces.rejoin_split_cells,
    pieces.part_merged_cells,
    matching.match_by_grade_id,
    matching.match_by_text,
    matching.match_by_likeness,
    pieces.rescue_typed_text,
    answers.find_code_answers,
    answers.find_answers_by_place,
    answers.drop_spare_blanks,
    order.restore_order,
    order.define_before_use,
)


def repair(template: Template, cells: list[SavedCell]) -> tuple[Sheet, list[str]]:
    """Repair a student's cells. Returns the notebook ready to run, and a note for each repair."""
    draft = Draft(template, cells)
    for step in STEPS:
        step(draft)
    return draft.sheet(), draft.notes()
