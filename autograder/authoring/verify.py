"""Runs an assignment before it is released: the reference must pass each test, and each test must be able to fail."""

import ast
import contextlib
from collections.abc import Iterator

from autograder.authoring.compile import Compiled
from autograder.authoring.faults import refuse
from autograder.authoring.mutants import mutants
from autograder.authoring.trials import Trial, TrialRunner, gives_points, lost_points
from autograder.course.model import Cell, Role, Template
from autograder.course.results import State
from autograder.course.setting_types import Markers, RunSettings
from autograder.errors import InputError
from autograder.grading.baselines import Baseline
from autograder.inlining.keys import named_mistakes
from autograder.words import count

FREE = "free"  # The tag of a test whose points are meant to be a gift, such as one for a working installation.
_AT_A_TIME = 16


def verify(compiled: Compiled, markers: Markers, running: RunSettings) -> list[str]:
    """Raises a Refusal, or returns warnings."""
    if not any(cell.role is Role.TEST for template in compiled.assignment.notebooks for cell in template.cells):
        return []
    with contextlib.ExitStack() as stack:
        bench = TrialRunner(compiled.assignment, running, stack)
        refuse([*idle_assertions(compiled), *reference_faults(bench, compiled)])
        faults, warnings = [], list(_without_second_opinion(bench, compiled))
        for template, test, earned in earned_by_the_blank(bench):
            place = compiled.sources[template.name].place_of(test.grade_id)
            if earned < test.points or _can_fail(bench, template, test, markers):
                warnings.append(f"{place} gives {count(earned, 'point')} to a student who writes nothing.")
            else:
                cause = "This test cannot fail: the blank release passes it, and so does every wrong answer we tried."
                faults.append(InputError(place, cause, unearned_fix()))
        refuse(faults)
    return warnings


def unearned_fix() -> str:
    return f'Make it check a result of the answer, give it 0 points, or tag it "{FREE}" if its points are a gift.'


def idle_assertions(compiled: Compiled) -> Iterator[InputError]:
    """Checks that decide nothing. Running the blank doesn't show them, since it raises before it is judged."""
    for source in compiled.sources.values():
        for cell in (cell for cell in source.cells if cell.role is Role.TEST):
            try:
                tree = ast.parse(cell.source)
            except (SyntaxError, ValueError):  # A magic, or a fault that the reference will meet.
                continue
            place = source.places[cell.cell_id]
            for line in tree.body[:-1]:  # A last line that comes out False does fail the test.
                if isinstance(line, ast.Expr) and _is_check(line.value):
                    cause = "This check cannot fail: its result is thrown away."
                    yield InputError(place.line(line.lineno), cause, "Put `assert` before it.")
            for node in ast.walk(tree):
                if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and node.test.elts:
                    cause = "This assertion cannot fail: its brackets make a tuple, which is always true."
                    fix = 'Write it as: assert check, "message".'
                    yield InputError(place.line(node.lineno), cause, fix)


def _is_check(value: ast.expr) -> bool:
    called = ast.unparse(value.func).rpartition(".")[2] if isinstance(value, ast.Call) else ""
    return isinstance(value, ast.Compare) or called in ("allclose", "isclose", "array_equal", "isinstance")


def reference_faults(bench: TrialRunner, compiled: Compiled) -> Iterator[InputError]:
    notebooks = compiled.assignment.notebooks
    tests = {(one.name, cell.grade_id) for one in notebooks for cell in one.cells if cell.role is Role.TEST}
    for result in bench.grader.reference.results:
        if (result.notebook, result.grade_id) not in tests:
            continue
        place = compiled.sources[result.notebook].place_of(result.grade_id)
        baseline = bench.grader.known.baselines[result.notebook].get(result.grade_id, Baseline())
        why = " ".join((baseline.fault or result.detail or result.message).split())
        if baseline.fails_only_sealed:
            yield InputError(place, "This test passes unsealed but does not work sealed.", why)
        elif result.state is State.PARTIAL:
            cause = f"The reference solution earns only {result.score:g} of this test's {result.max_score:g} points."
            yield InputError(place, cause, "Correct the solution, the test or its points.")
        elif result.state is not State.PASSED:
            yield InputError(place, "The reference solution fails this test.", why)


def _without_second_opinion(bench: TrialRunner, compiled: Compiled) -> Iterator[str]:
    for notebook, baselines in bench.grader.known.baselines.items():
        for grade_id in (grade_id for grade_id, baseline in baselines.items() if baseline.fails_as_ordinary):
            place = compiled.sources[notebook].place_of(grade_id)
            yield f"{place} fails the reference as ordinary Python, as under nbgrader, so the judge alone decides it."


def earned_by_the_blank(bench: TrialRunner) -> Iterator[tuple[Template, Cell, float]]:
    """Each test that gives points for the untouched release, unless it is meant to."""
    notebooks = list(filter(gives_points, bench.assignment.notebooks))
    blanks = [
        Trial(one, {cell.grade_id: cell.source for cell in one.cells if cell.role.is_answer}) for one in notebooks
    ]
    for template, results in zip(notebooks, bench.results(blanks), strict=True):
        cells = {cell.grade_id: cell for cell in template.cells}
        for result in results:
            if result.score and FREE not in cells[result.grade_id].tags:
                yield template, cells[result.grade_id], result.score


def _can_fail(bench: TrialRunner, template: Template, test: Cell, markers: Markers) -> bool:
    """Whether a named mistake or a mutant fails it. The nearest answers are the likeliest, so they go first."""
    position = template.cells.index(test)
    named, (cells,) = named_mistakes(template), bench.confirmed([(template, {position})])
    trials = []
    for answer in (cell.grade_id for cell in reversed(template.cells[:position]) if cell.role.is_answer):
        wrong = [mistake.source for mistake in named if mistake.answer == answer]
        wrong += [mutant.source for mutant in mutants(template.reference.get(answer, ""), markers)]
        trials += [Trial(template, {answer: source}, cells) for source in wrong]
    for start in range(0, len(trials), _AT_A_TIME):
        for _, results in list(bench.run(trials[start : start + _AT_A_TIME], hasty=True)):
            # A variant that hangs fails any test.
            if any(one.grade_id == test.grade_id and one.state is not State.TIMED_OUT for one in lost_points(results)):
                return True
    return False
