"""Runs an assignment before it is released: the reference must pass each test, and each test must be able to fail."""

import ast
import contextlib
from collections.abc import Iterator

from autograder.authoring.compile import Compiled
from autograder.authoring.faults import refuse
from autograder.authoring.modules import module_mutants
from autograder.authoring.mutants import mutants
from autograder.authoring.stopped_cells import stopped_cells
from autograder.authoring.trials import Trial, TrialRunner, gives_points, lost_points
from autograder.authoring.withheld_messages import withheld_messages
from autograder.code.calls import callee
from autograder.code.magics import has_cell_magic
from autograder.code.syntax import all_nodes, try_parse
from autograder.course.model import Cell, Role, Template
from autograder.course.modules import module_of
from autograder.course.private import may_hold_private
from autograder.course.results import State
from autograder.course.setting_types import Markers, RunSettings
from autograder.engine.pool import LocalPool
from autograder.errors import InputError
from autograder.grading.baselines import Baseline
from autograder.grading.grader import blank_answers
from autograder.inlining.keys import named_mistakes
from autograder.words import count

FREE = "free"  # The tag of a test whose points are meant to be a gift, such as one for a working installation.
UNEARNED_FIX = f'Make it check a result of the answer, give it 0 points, or tag it "{FREE}" if its points are a gift.'
_AT_A_TIME = 16  # How many wrong answers to run before checking whether any has failed the test.


def verify(compiled: Compiled, markers: Markers, running: RunSettings, pool: LocalPool) -> list[str]:
    """Try the tests on the reference and on the blank release. Raises a Refusal, or returns warnings."""
    if not any(cell.role is Role.TEST for template in compiled.assignment.notebooks for cell in template.cells):
        return []
    with contextlib.ExitStack() as stack:
        runner = TrialRunner(compiled.assignment, running, stack, pool)
        refuse([*idle_assertions(compiled), *reference_faults(runner, compiled)])
        faults = []
        warnings = [*_without_second_opinion(runner, compiled), *withheld_messages(compiled)]
        for template, test, earned in earned_by_the_blank(runner):
            place = compiled.sources[template.name].place_of(test.grade_id)
            if earned < test.points or _can_fail(runner, template, test, markers):
                warnings.append(f"{place} gives {count(earned, 'point')} to a student who writes nothing.")
            else:
                cause = "This test cannot fail: the blank release passes it, and so does every wrong answer we tried."
                faults.append(InputError(place, cause, UNEARNED_FIX))
        refuse(faults)
    return warnings


def idle_assertions(compiled: Compiled) -> Iterator[InputError]:
    """An error for each line of a test that looks like a check but decides nothing.

    Running the blank doesn't show them, since it raises before it is judged.
    """
    for template in compiled.assignment.notebooks:
        source = compiled.sources[template.name]
        for cell in (one for one in source.cells if one.role is Role.TEST and one.grade_id not in template.full_credit):
            parsed = None if has_cell_magic(cell.source) else try_parse(cell.source)
            if parsed is None:  # Perhaps another language, or else a fault that the reference will meet.
                continue
            place = source.places[cell.cell_id]
            for line in parsed.body[:-1]:  # A last line that comes out False does fail the test.
                if isinstance(line, ast.Expr) and _is_check(line.value):
                    cause = "This check cannot fail: its result is thrown away."
                    yield InputError(place.line(line.lineno), cause, "Put `assert` before it.")
            for node in all_nodes(*parsed.body):
                if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and node.test.elts:
                    cause = "This assertion cannot fail: its brackets make a tuple, which is always true."
                    fix = 'Write it as: assert check, "message".'
                    yield InputError(place.line(node.lineno), cause, fix)


def _is_check(value: ast.expr) -> bool:
    """Whether an expression is a comparison, or a call that is good only for its truth value."""
    if isinstance(value, ast.Call):
        return callee(value) in ("allclose", "isclose", "array_equal", "isinstance")
    return isinstance(value, ast.Compare)


def reference_faults(runner: TrialRunner, compiled: Compiled) -> Iterator[InputError]:
    """An error for each test on which the reference does not get full points, after the cells that may explain it."""
    notebooks = compiled.assignment.notebooks
    tests = {(book.name, cell.grade_id) for book in notebooks for cell in book.cells if cell.role is Role.TEST}
    tests -= {
        (book.name, grade_id) for book in notebooks for grade_id in book.full_credit
    }  # Often because it is broken.
    results = runner.grader.reference.results
    failed = {(result.notebook, result.grade_id) for result in results if result.state is not State.PASSED}
    yield from stopped_cells(runner.grader.reference, compiled, failed & tests)
    for result in results:
        if (result.notebook, result.grade_id) not in tests:
            continue
        place = compiled.sources[result.notebook].place_of(result.grade_id)
        baseline = runner.grader.known.baselines[result.notebook].get(result.grade_id, Baseline())
        why = " ".join((baseline.fault or result.detail or result.message).split())
        if baseline.fails_only_sealed:
            yield InputError(place, "This test passes unsealed but does not work sealed.", why)
        elif result.state is State.PARTIAL:
            cause = f"The reference solution earns only {result.score:g} of this test's {result.max_score:g} points."
            yield InputError(place, cause, "Correct the solution, the test or its points.")
        elif result.state is not State.PASSED:
            yield InputError(place, "The reference solution fails this test.", why)


def _without_second_opinion(runner: TrialRunner, compiled: Compiled) -> Iterator[str]:
    """A warning for each sealed test that the reference passes only in the judge, unless private files explain it."""
    for template in runner.assignment.notebooks:
        baselines = runner.grader.known.baselines[template.name]
        explained = may_hold_private(template.cells, runner.assignment.private)
        for grade_id in (test for test in baselines if baselines[test].fails_as_ordinary and test not in explained):
            place = compiled.sources[template.name].place_of(grade_id)
            yield f"{place} fails the reference as ordinary Python, as under nbgrader, so the judge alone decides it."


def earned_by_the_blank(runner: TrialRunner) -> Iterator[tuple[Template, Cell, float]]:
    """Each test that gives points for the untouched release, with those points, unless it is meant to."""
    notebooks = list(filter(gives_points, runner.assignment.notebooks))
    blanks = [Trial(book, blank_answers(runner.assignment, book)) for book in notebooks]
    for template, results in zip(notebooks, runner.results(blanks), strict=True):
        cells = {cell.grade_id: cell for cell in template.cells}
        for result in results:
            if result.score and FREE not in cells[result.grade_id].tags and result.grade_id not in template.full_credit:
                yield template, cells[result.grade_id], result.score


def _can_fail(runner: TrialRunner, template: Template, test: Cell, markers: Markers) -> bool:
    """Whether a named mistake or a mutant fails a test. The nearest answers are likeliest to, so they go first."""
    position = template.cells.index(test)
    named = named_mistakes(template)
    (plan,) = runner.confirmed([(template, {position})])
    trials = []
    for answer in (cell.grade_id for cell in reversed(template.cells[:position]) if cell.role.is_answer):
        wrong = [mistake.source for mistake in named if mistake.answer == answer]
        wrong += [mutant.source for mutant in mutants(template.reference.get(answer, ""), markers)]
        trials += [Trial(template, {answer: source}, plan) for source in wrong]
    for path, text in runner.assignment.modules.items():
        wrong = [mistake.source for mistake in named if module_of(mistake.answer) == path]
        wrong += [mutant.source for _, mutant in module_mutants(path, text, markers)]
        trials += [Trial(template, {path: source}, plan) for source in wrong]
    for start in range(0, len(trials), _AT_A_TIME):
        for _, results in list(runner.run(trials[start : start + _AT_A_TIME], hasty=True)):
            # A variant that hangs fails any test, so that shows nothing.
            if test.grade_id in (lost.grade_id for lost in lost_points(results) if lost.state is not State.TIMED_OUT):
                return True
    return False
