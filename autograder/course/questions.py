"""Works out a notebook's questions. nbgrader records only cells, and people think in questions."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from autograder.code.calls import bare_call, callee
from autograder.code.check_calls import CHECKS, subjects_of
from autograder.code.names import dotted_names
from autograder.code.statements import statements_of
from autograder.course.dependencies import Dependencies
from autograder.course.guides import USUAL_MARKERS, numbered, read_guide
from autograder.course.model import RANDOM_ID, Cell, Question, Role
from autograder.course.setting_types import Markers
from autograder.course.titles import last_heading, title_of

# Words of an id that say nothing about its subject.
_FILLER = {"answer", "ans", "solution", "sol", "code", "cell", "test", "tests", "try"}


def find_questions(
    cells: Sequence[Cell], modules: Mapping[str, str] = {}, markers: Markers = USUAL_MARKERS
) -> tuple[Question, ...]:
    """The questions of a notebook as its instructor wrote it, in order.

    A test belongs to the answer whose names it uses. Where that leaves several or none, the test's id decides, and
    then its position: the nearest answer above it. A name in one of the worked `modules` is a question if a test
    belongs to it, and stands where its first test does.
    """
    tests, affected = _link_tests(cells, modules)
    of_modules = {own[0].grade_id: answer for answer, own in tests.items() if ":" in answer}
    questions = []
    heading = ""
    for cell in cells:
        if answer := of_modules.get(cell.grade_id):
            in_module = Cell(kind="code", source="", grade_id=answer)
            questions.append(_question(in_module, tests[answer], affected[answer], answer.partition(":")[2], markers))
        if cell.kind == "markdown" and not cell.role.is_answer:
            heading = last_heading(cell.source, markers) or heading
        if cell.role.is_answer or cell.role is Role.TASK or cell.grade_id in tests:
            own, dependents = tests.get(cell.grade_id, []), affected.get(cell.grade_id, [])
            title = title_of(cell, own, markers) or heading or f"Question {len(questions) + 1}"
            questions.append(_question(cell, own, dependents, title, markers))
    return tuple(questions)


def _link_tests(
    cells: Sequence[Cell], modules: Mapping[str, str]
) -> tuple[dict[str, list[Cell]], dict[str, list[str]]]:
    """Link tests to questions. Returns, by a question's id, its own tests and the ids of all tests that it affects."""
    dependencies = Dependencies(modules)
    answers: list[str] = []
    tests: dict[str, list[Cell]] = defaultdict(list)
    dependents: dict[str, list[str]] = defaultdict(list)
    next_test: dict[str, list[str]] = {}
    has_checks = False  # One hidden region may import them for those below it.
    for cell in (cell for cell in cells if cell.kind == "code"):
        has_checks = has_checks or "autograder" in cell.source
        checked = _checked_names(cell.source) if has_checks else set()
        if cell.role is Role.TEST:
            if modules:  # A test may import a module for itself.
                for statement in (one for one in statements_of(cell.source) if one.is_import):
                    dependencies.follow(statement)
            origin = dependencies.origin_of(checked or _names_tested(cell.source, dotted=bool(modules)))
            used = [answer for answer in (*dependencies.module_answers, *answers) if answer in origin.nearest]
            home = _question_of(cell.grade_id, used or answers)
            tests[home].append(cell)
            for answer in {home, *origin.all}:
                dependents[answer].append(cell.grade_id)
            for answer in answers:
                next_test.setdefault(answer, [cell.grade_id])
        elif cell.role.is_answer:
            answers.append(cell.grade_id)
        if not checked:  # A hidden region with checks sets none of the notebook's names.
            for statement in statements_of(cell.source):
                dependencies.follow(statement, cell.grade_id if cell.role.is_answer else "")
    # An answer that no test names may still matter to the next one, such as through a file.
    return tests, next_test | dependents


def _question(cell: Cell, tests: list[Cell], dependents: list[str], title: str, markers: Markers) -> Question:
    """Make the question of an answer, a task, or a test that has no answer above it."""
    by_hand = [cell] if cell.role in (Role.WRITTEN, Role.TASK) else []
    parts = tests if cell.role is Role.TEST else [cell, *tests]
    guides = (read_guide(part.source, is_released=not part.role.is_answer, markers=markers) for part in parts)
    return Question(
        id=cell.grade_id,
        title=title,
        tests=tuple(test.grade_id for test in tests),
        affects=(*(marked.grade_id for marked in by_hand), *dependents),
        points=sum(scored.points for scored in by_hand + tests),
        rubric=numbered(item for guide in guides for item in guide.items),
    )


def _names_tested(source: str, *, dotted: bool) -> set[str]:
    """The notebook's names that a test uses. With `dotted`, that includes names like `metrics.recall`."""
    used: set[str] = set()
    set_by_test: set[str] = set()
    for statement in statements_of(source):
        used |= statement.reads - set_by_test
        if dotted and statement.node:
            used |= dotted_names([statement.node])
        if not (dotted and statement.is_import):
            set_by_test |= statement.replaces
    return used


def _checked_names(source: str) -> set[str]:
    """The functions and variables that a test names in its calls of `autograder.checks`."""
    nodes = [statement.node for statement in statements_of(source) if statement.node]
    checks = [call for call in map(bare_call, nodes) if call and callee(call) in CHECKS]
    helpers = [node for node in nodes if bare_call(node) not in checks]
    return {name for check in checks for name in subjects_of(check, helpers)}


def _question_of(test_id: str, candidates: list[str]) -> str:
    """Choose a test's question: the answer that it is named after, as `test_step_order` is after `step`.

    Failing that it is the last candidate, and with no candidate the test is a question of its own.
    """
    if not candidates:
        return test_id
    named = [answer for answer in candidates if _words(answer).strip() and _words(answer) in _words(test_id)]
    # The name that comes first is the subject: `test_step_uses_gradients` tests `step`.
    named.sort(key=lambda answer: (_words(test_id).index(_words(answer)), -len(_words(answer))))
    return named[0] if named else candidates[-1]


def _words(grade_id: str) -> str:
    """An id's telling words in lower case, each between spaces, so that `in` matches only whole words."""
    words = [] if RANDOM_ID.fullmatch(grade_id) else re.split(r"[\W_]+", grade_id.rpartition(":")[2].casefold())
    return f" {' '.join(word for word in words if word not in _FILLER)} "
