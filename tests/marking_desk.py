"""A graded class, and graders who use its marking desk without HTTP."""

import shutil
from uuid import uuid4

from classroom import Classroom
from msgspec.structs import asdict
from support import answer, graded, hidden, markdown, notebook, save, task, written

from autograder.commands.current_results import current_results
from autograder.commands.feedback import write_feedback
from autograder.commands.grade import grade_class
from autograder.gradebook.students import Person, enrol
from autograder.marking import messages
from autograder.marking.site import Site
from autograder.marking.state import MarkingState

GUIDE = """Because of the model's reason.

**Marking guide**
- 2: names the cause. Be lenient.
- 1: gives a case
- 1: concludes"""
CHECK = "from autograder.checks import check_function\ncheck_function('square(3)', hidden=lambda rng: [-7, 5])"
CELLS = [
    markdown("# Homework\nAn introduction."),
    markdown("## Doubling\nWrite `double`."),
    answer("double", "def double(x):\n    return 2 * x"),
    graded("test_double", f"assert double(1) == 2\n{hidden('assert double(-4021) == -8042')}", 1),
    answer("square", "def square(x):\n    return x * x"),
    graded("try_square", "assert square(2) == 4", 0),
    graded("test_square", hidden(CHECK), 2),
    markdown("## Reasons\nWhy is that so?"),
    written("why", GUIDE, 4),
    task("style", "Keep it tidy.\n=== BEGIN MARK SCHEME ===\n- -1: untidy\n=== END MARK SCHEME ===", 2),
]
WORK = {
    "ada": {"why": "It overfits.", "square": "def square(x):\n    return 2 * x"},
    "ben": {"why": "It  overfits.\n", "square": "def square(x):\n    return x + x"},
    "cleo": {"why": "It overfits!", "square": "def square(n):\n    return n * 2  # mine"},
    "dev": {"why": "Because $n < p$.", "square": "def square(x):\n    return x ** 3"},
    "eve": {},
}


class MarkedClass(Classroom):
    """Five students' work on two functions, an essay with a guide, and a task."""

    def __init__(self, root, *, copy_of=None):
        self.root, self.source = root, root / "source/hw/hw.ipynb"
        if copy_of:
            shutil.copytree(copy_of.root, root, dirs_exist_ok=True)
            return
        save(root / "nbgrader_config.py", "c = get_config()\n")
        save(self.source, notebook(*CELLS))
        self.build()
        enrol(self.course.gradebook, [Person("ada", "Adaline", "Simulated")])
        for student, answers in WORK.items():
            self.submit(student, at="2026-01-01 10:00:00", **answers)
        self.regrade()

    def regrade(self, **options):
        grade_class(self.course, "hw", jobs=1, **options)

    def edit_source(self, old, new):
        text = self.source.read_text()
        assert old in text
        self.source.write_text(text.replace(old, new))
        self.build()

    def start(self):
        course = self.course
        self.state = MarkingState(course.gradebook, course.sources, "hw")
        self.site = Site(self.state, course.options, self.root / "holds.json", ["ta1", "ta2"])

    def grader(self, name="ta1"):
        if not hasattr(self, "site"):
            self.start()
        return Tab(self, name)

    def results(self):
        return {result.student: result for result in current_results(self.course, "hw")}

    def scores(self, grade_id):
        cells = ((student, cell) for student, result in self.results().items() for cell in result.cells)
        return {student: cell.score for student, cell in cells if cell.grade_id == grade_id}

    def page(self, student):
        (path,) = write_feedback(self.course, "hw", student=student)
        return path.read_text()

    def in_formgrader(self, student, grade_id, **columns):
        """Set a grade's columns as the formgrader does."""
        assignments = ", ".join(f"{name} = {value}" for name, value in columns.items())
        self.query(
            f"update grade set {assignments}, needs_manual_grade = 0 "
            f"where cell_id in (select id from base_cell where name = '{grade_id}') and notebook_id = (select n.id "
            "from submitted_notebook n join submitted_assignment a on a.id = n.assignment_id "
            f"where student_id = '{student}')"
        )


class Tab:
    """One grader's tab. `screen` is what it shows."""

    def __init__(self, room, grader):
        self.room, self.name, self.tab = room, grader, uuid4().hex

    def _board(self, question):
        return next(board for board in self.room.state.boards.values() if board.brief.cells.id == question)

    def _do(self, action, kind=messages.TabRequest, **values):
        place = {"question": self.screen.question, "answer": self.screen.answer, "cause": self.screen.cause}
        self.screen = getattr(self.room.site.desk, action)(self.name, kind(tab=self.tab, **place | values))
        return self

    def open(self, question="", student="", **values):
        if question:
            board = self._board(question)
            ids = {answer.standing.student: key for key, answer in board.answers.items()}
            values |= {"question": board.brief.id, "answer": ids.get(student, "")}
        self.screen = self.room.site.desk.open(self.name, messages.TabRequest(tab=self.tab, **values))
        return self

    @property
    def students(self):
        answers = self.room.state.boards[self.screen.question].answers if self.screen.answer else {}
        return {answers[key].standing.student for key in self.screen.seen}

    @property
    def html(self):
        return "".join(self.screen.parts.values())

    def move(self, move):
        return self._do("open", move=move)

    def save(self, *items, move="stay", change="", **fields):
        draft = messages.DraftMark(**asdict(self.screen.saved) | ({"items": items} if items else {}) | fields)
        values = {"draft": draft, "seen": self.screen.seen, "move": move, "change": change or uuid4().hex}
        return self._do("save", messages.MarkRequest, **values)

    def take_out(self, student):
        answers = self.room.state.boards[self.screen.question].answers
        seen = {key: view for key, view in self.screen.seen.items() if answers[key].standing.student == student}
        return self._do("apart", messages.ApartRequest, change=uuid4().hex, seen=seen, is_apart=True)

    def change_rubric(self, from_full=False, **points):
        """Give items other points by their id, remove those set to None, and add those that are new."""
        rows = {item.id: (item.points, item.text) for item in self.screen.rubric.items}
        rows |= {key: (value, rows.get(key, (0, key))[1]) for key, value in points.items()}
        items = [
            messages.DraftItem(id=key, points=str(value), text=text)
            for key, (value, text) in rows.items()
            if value is not None
        ]
        rubric = messages.DraftRubric(items=tuple(items), from_full=from_full)
        return self._do("rubric", messages.RubricRequest, change=uuid4().hex, rubric=rubric, seen=self.screen.rubric)

    def undo(self, undoes="", change=""):
        return self._do("undo", messages.UndoRequest, change=change or uuid4().hex, undoes=undoes)
