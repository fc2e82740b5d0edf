"""Any sequence of harmless edits to a right notebook keeps its full score."""

import copy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from intake.lesson import ASSIGNMENT, RIGHT, TEMPLATE, blank, failing, hand_in, right, text_of
from support import cell_named, code, graded, markdown

from autograder.course.model import Role
from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader

pytestmark = pytest.mark.slow

ROLES = {cell.grade_id: cell.role for cell in TEMPLATE.cells}
READ_ONLY = [name for name, role in ROLES.items() if name and not role.is_answer]
CODE_ANSWERS = [name for name, role in ROLES.items() if role is Role.ANSWER]


class Editor:
    """Edits cells by the name they had at first, so that it can follow a cell that lost its metadata."""

    def __init__(self, random):
        self.random, self.book, self.path = random, right(), "hw1.ipynb"
        self.cells = self.book["cells"]
        self.named = {name: cell_named(self.book, name) for name in ROLES if name}

    def pick(self, names):
        present = [name for name in names if name in self.named]
        return self.random.choice(present) if present else None

    def place(self, name):
        return next(number for number, cell in enumerate(self.cells) if cell is self.named[name])

    def anywhere(self, cell):
        """Any place but between the two halves of a split cell."""
        places = [n for n, other in enumerate(self.cells) if other.get("id") != "second-half"]
        self.cells.insert(self.random.choice([*places, len(self.cells)]), cell)

    def add_scratch(self):
        self.anywhere(
            code(self.random.choice(["", "len(readings)", "1 / 0", "scratch = 3", "mean([1])", "def (", "# hm"]))
        )

    def add_foreign_cell(self):
        self.anywhere(graded("test_other", "assert False", points=50))

    def delete_read_only(self):
        if name := self.pick(READ_ONLY):
            del self.cells[self.place(name)], self.named[name]

    def delete_given(self):
        texts = {cell.released for cell in TEMPLATE.cells if cell.role is Role.PLAIN}
        if places := [number for number, cell in enumerate(self.cells) if cell["source"] in texts]:
            del self.cells[self.random.choice(places)]

    def copy_cell(self):
        if name := self.pick(ROLES):
            self.anywhere(copy.deepcopy(self.named[name]) | {"id": "copy"})

    def paste_blank(self):
        self.anywhere(cell_named(blank(), self.random.choice(CODE_ANSWERS)) | {"id": "pasted"})

    def move(self):
        if name := self.pick(READ_ONLY + CODE_ANSWERS):
            self.anywhere(self.cells.pop(self.place(name)))

    def retype(self):
        if name := self.pick(ROLES):
            self.named[name].update(metadata={}, id=f"retyped-{name}")

    def change_type(self):
        if (name := self.pick(ROLES)) and self.named[name]["metadata"].get("nbgrader"):
            self.named[name]["cell_type"] = self.random.choice(["markdown", "raw"])
            self.named.pop(name)

    def split(self):
        if name := self.pick(CODE_ANSWERS):
            cell, lines = self.named[name], self.named[name]["source"].split("\n")
            cut = self.random.randrange(1, len(lines))
            cell["source"] = "\n".join(lines[:cut])
            second = code("\n".join(lines[cut:]).strip("\n"), **self.random.choice([{}, cell["metadata"]]))
            self.cells.insert(self.place(name) + 1, second | {"id": "second-half"})
            del self.named[name]

    def add_remark(self):
        self.anywhere(markdown("Note to self: ask about this."))

    def rename(self):
        self.path = self.random.choice(["HW1.ipynb", "hw1 (2).ipynb", "mine/final.ipynb", "hw1", "hw1.ipynb.txt"])

    def lose_metadata(self):
        if all(cell["cell_type"] == "code" for cell in self.cells if self._is_code(cell)):
            for cell in self.cells:
                cell["metadata"] = {}

    def lose_ids(self):
        for cell in self.cells:
            cell["id"] = cell.get("id") if cell.get("id") == "second-half" else None

    @staticmethod
    def _is_code(cell):
        return "outputs" in cell


EDITS = sorted(set(vars(Editor)) - {"pick", "place", "anywhere"} - {name for name in vars(Editor) if name[0] == "_"})
edited = st.tuples(st.lists(st.sampled_from(EDITS), max_size=8), st.randoms(use_true_random=True))


def apply(edits, random):
    editor = Editor(random)
    for edit in edits:
        getattr(editor, edit)()
    return hand_in({editor.path: editor.book})


@settings(max_examples=1000)
@given(edited)
def test_harmless_edits_keep_every_test_passing_and_every_written_answer_in_sight(case):
    (sheet,) = apply(*case).sheets
    assert failing(sheet) == []
    for name in ("why", "when"):
        assert text_of(sheet, name) != "YOUR ANSWER HERE" or name in sheet.doubts
        assert RIGHT[name] in [cell.source for cell in sheet.cells]


def test_harmless_edits_keep_the_full_score_in_the_real_grader():
    randoms = [Random(seed) for seed in range(25)]
    with Grader(ASSIGNMENT, RunSettings(), jobs=1, sandbox=None) as grader:
        results = list(grader.run(apply(random.choices(EDITS, k=8), random) for random in randoms))
    assert [[result.score for result in one.results] for one in results] == [[0, 1, 2, 4, None, None, None]] * 25


@settings(max_examples=300)
@given(edited)
def test_harmful_edits_still_give_each_marked_cell_once_and_the_instructors_tests(case):
    edits, random = case
    editor = Editor(random)
    for edit in edits:
        getattr(editor, edit)()
    for _ in range(6):
        one, other = random.sample(editor.cells, 2)
        harm = random.choice(["source", "metadata", "cell_type", "id", "merge", "blank"])
        if harm in ("merge", "blank"):
            one["source"] = f"{one['source']}\n{other['source']}" if harm == "merge" else ""
        else:
            one[harm] = other.get(harm)
    (sheet,) = hand_in({"hw1.ipynb": editor.book}).sheets
    assert not sheet.problem
    assert sorted(c.grade_id for c in sheet.cells if c.grade_id) == sorted(filter(None, ROLES))
    assert all(cell in TEMPLATE.cells for cell in sheet.cells if cell.grade_id in READ_ONLY)
