"""Runs variants of the reference solution against an assignment's tests, leaving out what the tests don't need."""

import ast
import contextlib
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from autograder.code.syntax import try_parse
from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.results import CellResult, GradedNotebook, State
from autograder.course.setting_types import RunSettings
from autograder.engine.pool import LocalPool
from autograder.grading.grader import Grader, with_answers
from autograder.intake.model import PreparedSubmission

_DRAWS = re.compile(r"\b(plt|sns|px)\.|\.(plot|show|imshow|scatter)\(|\bdisplay\(|\b(plot|draw|show|animate)_?\w*\(")
# A hasty run gives a cell this multiple of the time of the reference's slowest notebook, and at least _FEWEST_SECONDS.
_TIMES_THE_REFERENCE = 3
_FEWEST_SECONDS = 2

Plan = tuple[Cell, ...]  # The part of a notebook to run.
Results = list[CellResult]  # Of the tests that were run.


@dataclass(frozen=True)
class Trial:
    """One run of a notebook with the reference's answers, but for those given here, which may be modules."""

    template: Template
    answers: Mapping[str, str]
    plan: Plan | None = None  # None runs all of it.


def lost_points(results: Results) -> Results:
    """The results of the tests with points that were not passed."""
    return [result for result in results if result.max_score and result.state is not State.PASSED]


def gives_points(template: Template) -> bool:
    """Whether a notebook has a test with points."""
    return any(cell.role is Role.TEST and cell.points for cell in template.cells)


class TrialRunner:
    """Grades trials of one assignment. Its graders are closed with `stack`.

    It runs only the instructor's own code, so it uses the sandbox where there is one and manages without.
    """

    def __init__(
        self, assignment: Assignment, running: RunSettings, stack: contextlib.ExitStack, pool: LocalPool | None = None
    ) -> None:
        self.assignment = assignment
        self._running = running
        self._stack, self._pool = stack, pool
        self.grader = stack.enter_context(Grader(assignment, running, sandbox=None, draws=False, lent=pool))
        self.advance: Callable[[], object] = lambda: None  # Called as each variant is settled.

    def run(self, trials: Sequence[Trial], *, hasty: bool = False) -> Iterator[tuple[int, Results]]:
        """Run trials, and yield each one's number and results as it finishes. `hasty` gives up early on a hang."""
        grader = self._hasty_grader if hasty and trials else self.grader
        prepared = (self._prepared(trial) for trial in trials)
        for graded in grader.run(prepared, lenient=False):
            yield graded.position, _test_results(graded.notebooks, trials[graded.position].template)

    def results(self, trials: Sequence[Trial]) -> list[Results]:
        """Run trials, and return their results in the same order."""
        return [results for _, results in sorted(self.run(trials), key=lambda pair: pair[0])]

    def survivors(self, trials: Sequence[Trial]) -> list[int]:
        """The indices of the trials that keep full marks in the whole notebook. Each trial changes one answer.

        Most are caught by their answer's own tests, so those run first, with as little else as will do.
        """
        alive = []
        for number, results in self.run(self.shortened(trials), hasty=True):
            if lost_points(results):
                self.advance()
            else:
                alive.append(number)
        survivors = []
        for number, results in self.run([trials[number] for number in alive], hasty=True):
            self.advance()
            if not lost_points(results):
                survivors.append(alive[number])
        return sorted(survivors)

    def shortened(self, trials: Sequence[Trial]) -> list[Trial]:
        """The trials, cut down to the tests of the answers that they change."""
        keys = [(trial.template.name, *trial.answers) for trial in trials]
        samples = dict(zip(keys, trials, strict=True))
        plans = self.confirmed([(trial.template, _own_tests(trial)) for trial in samples.values()])
        cells = dict(zip(samples, plans, strict=True))
        return [Trial(trial.template, trial.answers, cells[key]) for trial, key in zip(trials, keys, strict=True)]

    def confirmed(self, wanted: Sequence[tuple[Template, set[int]]]) -> list[Plan | None]:
        """For each set of tests, given by position, the fewest cells with which the reference is seen to pass.

        The plan is None, which stands for the whole notebook, where no shorter one passes.
        """
        plans: list[Plan | None] = [None] * len(wanted)
        for quietly in (True, False):
            unconfirmed = [(number, *wanted[number]) for number, plan in enumerate(plans) if plan is None]
            trials = [
                Trial(template, {}, _plan(template, tests, quietly=quietly)) for _, template, tests in unconfirmed
            ]
            for number, results in self.run(trials):
                if not lost_points(results):
                    plans[unconfirmed[number][0]] = trials[number].plan
        return plans

    @cached_property
    def _hasty_grader(self) -> Grader:
        """A second grader with a short time-out, which shares what the first knows of the reference."""
        known = self.grader.known
        seconds = max(_FEWEST_SECONDS, math.ceil(_TIMES_THE_REFERENCE * max(known.seconds.values(), default=0)))
        hasty = replace(self._running, cell_seconds=min(seconds, self._running.cell_seconds or seconds))
        grader = self._stack.enter_context(Grader(self.assignment, hasty, sandbox=None, draws=False, lent=self._pool))
        grader.known = known
        return grader

    @cached_property
    def _is_independent(self) -> bool:
        """Whether each notebook can run alone. One that writes a file may be preparing the next one's input."""
        return self.grader.reference.files == with_answers(self.assignment, "reference", {}).files

    def _prepared(self, trial: Trial) -> PreparedSubmission:
        """A trial as a submission. It holds the earlier notebooks too if they may be needed."""
        earlier = takewhile(lambda other: other is not trial.template, self.assignment.notebooks)
        answers = {} if self._is_independent else {other.name: other.reference for other in earlier}
        answers[trial.template.name] = {**trial.template.reference, **trial.answers}
        notebooks = tuple(
            replace(template, cells=trial.plan) if template is trial.template and trial.plan is not None else template
            for template in self.assignment.notebooks
        )
        # One name, so that every variant draws the reference's random numbers.
        return with_answers(replace(self.assignment, notebooks=notebooks), "reference", answers)


def _test_results(notebooks: Sequence[GradedNotebook], template: Template) -> Results:
    tests = {cell.grade_id for cell in template.cells if cell.role is Role.TEST}
    notebook = next(notebook for notebook in notebooks if notebook.name == template.name)
    return [result for result in notebook.results if result.grade_id in tests]


def _own_tests(trial: Trial) -> set[int]:
    """The positions of the tests with points that belong to the answers that a trial changes."""
    ids = {test for answer in trial.answers for test in trial.template.question(answer).tests}
    return {position for position, cell in enumerate(trial.template.cells) if cell.grade_id in ids and cell.points}


def _plan(template: Template, tests: set[int], *, quietly: bool) -> Plan:
    """These tests and the code above them, except other sealed tests. `quietly` applies `_quiet` to given cells."""
    plan = {position: template.cells[position] for position in tests}
    for position, cell in enumerate(template.cells[: max(tests, default=0)]):
        if cell.kind == "code" and not cell.sealed:
            is_given = cell.role in (Role.PLAIN, Role.LOCKED)
            plan[position] = replace(cell, source=_quiet(cell.source)) if quietly and is_given else cell
    return tuple(plan[position] for position in sorted(plan))


def _quiet(source: str) -> str:
    """A given cell less its bare calls and its drawing, which take most of a notebook's time."""
    parsed = try_parse(source)
    if parsed is None or parsed.python != source:  # Writing the cell out again would lose its magics.
        return source
    return "\n".join(ast.unparse(node) for node in parsed.body if not _is_for_show(node))


def _is_for_show(statement: ast.stmt) -> bool:
    """Whether a statement is a bare expression or draws something, and neither defines, imports nor seeds."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom):
        return False
    text = ast.unparse(statement)
    return "seed" not in text and (isinstance(statement, ast.Expr) or bool(_DRAWS.search(text)))
