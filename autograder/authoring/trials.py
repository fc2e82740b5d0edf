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

from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.results import CellResult, GradedNotebook, State
from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader, with_answers
from autograder.intake.model import PreparedSubmission

_DRAWS = re.compile(r"\b(plt|sns|px)\.|\.(plot|show|imshow|scatter)\(|\bdisplay\(|\b(plot|draw|show|animate)_?\w*\(")
_FEWEST_SECONDS, _TIMES_THE_REFERENCE = 2, 3

Plan = tuple[Cell, ...]  # The part of a notebook to run.
Results = list[CellResult]  # Of the tests that were run.


@dataclass(frozen=True)
class Trial:
    """One notebook with the reference's answers, but for those given here."""

    template: Template
    answers: Mapping[str, str]
    plan: Plan | None = None  # None runs all of it.


def lost_points(results: Results) -> Results:
    return [result for result in results if result.max_score and result.state is not State.PASSED]


def gives_points(template: Template) -> bool:
    return any(cell.role is Role.TEST and cell.points for cell in template.cells)


class TrialRunner:
    """It runs only the instructor's own code, so it uses the sandbox where there is one and manages without."""

    def __init__(self, assignment: Assignment, running: RunSettings, stack: contextlib.ExitStack) -> None:
        self.assignment, self._running, self._stack = assignment, running, stack
        self.grader = stack.enter_context(Grader(assignment, running, sandbox=None))
        self.advance: Callable[[], object] = lambda: None  # Called as each variant is settled.

    def run(self, trials: Sequence[Trial], *, hasty: bool = False) -> Iterator[tuple[int, Results]]:
        """Each trial's number and results, as it finishes. `hasty` gives up early on a cell that hangs."""
        grader = self._hasty_grader if hasty and trials else self.grader
        prepared = (self._prepared(trial) for trial in trials)
        for graded in grader.run(prepared, lenient=False):
            yield graded.position, _test_results(graded.notebooks, trials[graded.position].template)

    def results(self, trials: Sequence[Trial]) -> list[Results]:
        return [results for _, results in sorted(self.run(trials), key=lambda pair: pair[0])]

    def survivors(self, trials: Sequence[Trial]) -> list[int]:
        """Which of these, each a change to one answer, keep full marks in the whole notebook.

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
        """For each set of tests, the fewest cells with which the reference is seen to pass them."""
        found: list[Plan | None] = [None] * len(wanted)
        for quietly in (True, False):
            open_ = [number for number, cells in enumerate(found) if cells is None]
            trials = [Trial(wanted[n][0], {}, _plan(*wanted[n], quietly=quietly)) for n in open_]
            for number, results in self.run(trials):
                if not lost_points(results):
                    found[open_[number]] = trials[number].plan
        return found

    @cached_property
    def _hasty_grader(self) -> Grader:
        known = self.grader.known
        seconds = max(_FEWEST_SECONDS, math.ceil(_TIMES_THE_REFERENCE * max(known.seconds.values(), default=0)))
        hasty = replace(self._running, cell_seconds=min(seconds, self._running.cell_seconds or seconds))
        grader = self._stack.enter_context(Grader(self.assignment, hasty, sandbox=self.grader.policy.sandbox))
        grader.known = known
        return grader

    @cached_property
    def _is_independent(self) -> bool:
        """Whether each notebook can run alone. One that writes a file may be preparing the next one's input."""
        return self.grader.reference.files == self.assignment.files

    def _prepared(self, trial: Trial) -> PreparedSubmission:
        earlier = takewhile(lambda other: other is not trial.template, self.assignment.notebooks)
        answers = {} if self._is_independent else {other.name: other.reference for other in earlier}
        answers[trial.template.name] = {**trial.template.reference, **trial.answers}
        notebooks = tuple(
            replace(one, cells=trial.plan) if one is trial.template and trial.plan is not None else one
            for one in self.assignment.notebooks
        )
        # One name, so that every variant draws the reference's random numbers.
        return with_answers(replace(self.assignment, notebooks=notebooks), "reference", answers)


def _test_results(notebooks: Sequence[GradedNotebook], template: Template) -> Results:
    tests = {cell.grade_id for cell in template.cells if cell.role is Role.TEST}
    notebook = next(notebook for notebook in notebooks if notebook.name == template.name)
    return [result for result in notebook.results if result.grade_id in tests]


def _own_tests(trial: Trial) -> set[int]:
    own = {test for answer in trial.answers for test in trial.template.question(answer).tests}
    return {n for n, cell in enumerate(trial.template.cells) if cell.grade_id in own and cell.points}


def _plan(template: Template, tests: set[int], *, quietly: bool) -> Plan:
    """These tests and the cells above them, less other sealed tests and perhaps less what is only for show."""
    plan = {n: template.cells[n] for n in tests}
    for n, cell in enumerate(template.cells[: max(tests, default=0)]):
        if cell.kind == "code" and not cell.sealed:
            is_given = cell.role in (Role.PLAIN, Role.LOCKED)
            plan[n] = replace(cell, source=_quiet(cell.source)) if quietly and is_given else cell
    return tuple(plan[n] for n in sorted(plan))


def _quiet(source: str) -> str:
    """A given cell less its bare calls and its drawing, which take most of a notebook's time."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):  # It has a magic.
        return source
    kept = (
        ast.unparse(node)
        for node in statements
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
        or not (isinstance(node, ast.Expr) or _DRAWS.search(ast.unparse(node)))
        or "seed" in ast.unparse(node)
    )
    return "\n".join(kept)
