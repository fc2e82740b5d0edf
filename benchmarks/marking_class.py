"""The class that the marking benchmark marks: one bundled notebook, with essays whose deserved marks are known."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from autograder.course.settings import load_course
from autograder.demo.simulate import simulate_class
from autograder.marking.answers import Board
from autograder.marking.state import MarkingState
from benchmarks.timing import timed

ASSIGNMENT, NOTEBOOK, ESSAY = "week01", "1_new_candidate", "ranking"
Items = frozenset[int]  # Positions in the essay's rubric, from 0.
Scores = dict[tuple[str, str], float]  # By student and grade_id.

# For each rubric item, the sentences that earn it and those that don't. Each {a|b} stands for one of its choices.
EARNING = (
    (
        "The new line {is best|wins|has the lowest MSE} at {0.5|1/2}, B and C {tie|are level} at 2/3, and A is "
        "{worst|last}. It {lies|sits} outside the {innermost|smallest} contour, so {a better line exists|we can "
        "do better}.",
        "{From best to worst|In order of MSE|My ranking}: new, then B = C, then A. The {contour plot|picture} has "
        "{lower rings|a deeper spot} {near|beside} my point, {so it is not|which means it can't be} the minimum.",
    ),
    (
        "B {misses|is 1 mm low at} S1 and S2 {while|but|and} C {misses|is 1 mm low at} S2 and S3, so {equal|the "
        "same} MSE {does not mean|needn't give} the same predictions.",
        "The {average|score} {forgets|hides} where the {errors|misses} fall: B is {exact|right} only at S3 and C "
        "only at S1, {so they are|which makes them} different lines.",
    ),
    (
        "{All|These} scores come from the {three|same} readings that {picked|chose} the winner, so we need "
        "{fresh|held-out|unseen} readings {to say anything about|before we trust it} tomorrow.",
        "This {only measures|is just} {training fit|fit to the table}. I would {test|check} it on {new|separate} "
        "reference measurements that {played no part in|were not used for} the choice.",
    ),
)
MISSING = (
    (
        "The new line {is best|wins|has the lowest MSE}, and {I think|it seems} no other line {could beat it|is "
        "better}.",
        "{From best to worst|In order of MSE|My ranking}: {new, B, C, A|new, C, B, A|B, new, C, A}.",
    ),
    (
        "B and C have {equal|the same} MSE, {so|which means} they {make the same predictions|are equally good}.",
        "B and C {tie|are level} {because of rounding|by chance|since their errors cancel}.",
    ),
    (
        "The {score|MSE} is {low|small}, so the line {will|should} {work|predict well} tomorrow {too|as well}.",
        "{Tomorrow|Later} the sensor {ought to|will probably} {behave|read} the same, {so I would use it|I believe}.",
    ),
)
ASIDES = (
    "I {computed|worked out|checked} the {residuals|predictions|squares} {by hand|with my function|in a new cell} "
    "{first|twice|to be sure}.",
    "The {MSE|loss|score} {squares|averages} the {errors|residuals}, so {large|big} misses {count for|cost} more.",
    "{In the plot|In the figure|Above} {line A|line B|line C|the new line} {passes close to|runs below|is near} "
    "{S1|S2|S3}.",
    "{As in the lecture|As we saw in class|By definition}, {$\\hat y = wx + b$|$r = \\hat y - y$|the unit is mm²}.",
    "{At first|Before running it|To begin with} I {expected|guessed|thought} that {A|B|C} would {win|come last}.",
    "{Changing|Raising|Lowering} {the slope|the intercept|w|b} {moves|shifts|alters} {every prediction|the loss}.",
)


def _worded(pattern: str, rng: random.Random) -> str:
    """A sentence, with one choice taken from each pair of braces."""
    first, *rest = pattern.split("{")
    parts = (part.partition("}") for part in rest)
    return first + "".join(rng.choice(choices.split("|")) + after for choices, _, after in parts)


def _essay(rng: random.Random) -> tuple[str, Items]:
    """An essay of about 30 to 200 words, and the items that it deserves. The average student earns 65%."""
    ability = rng.betavariate(2.6, 1.4)
    items = frozenset(item for item in range(len(EARNING)) if rng.random() < ability)
    attempted = [item for item in range(len(EARNING)) if item in items or item == 0 or rng.random() < 0.5]
    paragraphs = [[_worded(rng.choice((EARNING if item in items else MISSING)[item]), rng)] for item in attempted]
    words = rng.triangular(25, 200, 60)
    while sum(len(sentence.split()) for paragraph in paragraphs for sentence in paragraph) < words:
        paragraph = rng.choice(paragraphs)
        paragraph.insert(rng.randint(0, len(paragraph)), _worded(rng.choice(ASIDES), rng))
    return rng.choice(("\n\n", "\n\n", " ")).join(map(" ".join, paragraphs)), items


def essays(students: int) -> dict[str, Items]:
    """Essays that all differ, each with the items that it deserves. They are the same on every run."""
    rng = random.Random(0)
    written: dict[str, Items] = {}
    while len(written) < students:
        text, items = _essay(rng)
        written[text] = items
    return written


class GradedClass:
    """A graded course in a folder. It is made if the folder has none of this size."""

    def __init__(self, folder: Path, students: int) -> None:
        self.root = folder / f"class-{students}"
        self._gradebook, self._unmarked = self.root / "gradebook.db", folder / f"class-{students}-unmarked.db"
        self.essays = essays(students)
        if not self._unmarked.exists():
            self._make()
        self.deserved = dict(zip(self._students(), self.essays.values(), strict=True))

    def reset(self) -> None:
        """Take every mark away, with the rubric's changes and the site's memory of open answers."""
        shutil.copyfile(self._unmarked, self._gradebook)
        shutil.rmtree(self.root / ".autograder" / "marking", ignore_errors=True)

    def boards(self) -> dict[str, Board]:
        """The answers to each question as they stand now, by the grade_id of the question."""
        course = load_course(self.root)
        state = MarkingState(course.gradebook, course.sources, ASSIGNMENT)
        return {board.brief.cells.id: board for board in state.boards.values()}

    def notebook_ids(self) -> dict[str, str]:
        """The students, by the ids that the formgrader has for their notebooks."""
        query = """SELECT notebook.id, student_id FROM submitted_notebook notebook
            JOIN submitted_assignment submission ON submission.id = notebook.assignment_id"""
        with closing(sqlite3.connect(self._gradebook)) as connection:
            return dict(connection.execute(query))

    def require_scores(self, expected: Scores) -> None:
        """Exit unless nbgrader's own columns hold these manual scores, and no others."""
        query = """SELECT notebook_id, (SELECT name FROM base_cell WHERE id = cell_id), manual_score
            FROM grade WHERE manual_score IS NOT NULL"""
        students = self.notebook_ids()
        with closing(sqlite3.connect(self._gradebook)) as connection:
            found = {(students[notebook], cell): score for notebook, cell, score in connection.execute(query)}
        if found != expected:
            missing, extra = sorted(expected.items() - found.items()), sorted(found.items() - expected.items())
            raise SystemExit(f"The gradebook lacks {missing[:5]} and should not have {extra[:5]}.")

    def _students(self) -> list[str]:
        return sorted(path.name for path in (self.root / "submitted").iterdir())

    def _make(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.parent.mkdir(parents=True, exist_ok=True)
        timed(self.root.parent, "autograder", "init", self.root.name)
        for notebook in list(self.root.glob(f"*/{ASSIGNMENT}/*.ipynb")):
            if notebook.stem != NOTEBOOK:
                notebook.unlink()
        timed(self.root, "autograder", "build", ASSIGNMENT)
        simulate_class(load_course(self.root), ASSIGNMENT, len(self.essays), accidents=False)
        for student, text in zip(self._students(), self.essays, strict=True):
            path = self.root / "submitted" / student / ASSIGNMENT / f"{NOTEBOOK}.ipynb"
            notebook = json.loads(path.read_bytes())
            for cell in notebook["cells"]:
                if cell["metadata"].get("nbgrader", {}).get("grade_id") == ESSAY:
                    cell["source"] = text
            path.write_text(json.dumps(notebook))
        timed(self.root, "autograder", "grade", ASSIGNMENT)
        shutil.copyfile(self._gradebook, self._unmarked)
