"""Grades submissions to one assignment. It needs no gradebook and writes nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from typing import Self

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Template
from autograder.course.modules import module_of
from autograder.course.private import may_hold_private
from autograder.course.results import GradedNotebook, GradedSubmission
from autograder.course.setting_types import RunSettings
from autograder.engine.dispatch import Dispatch
from autograder.engine.folders import overlay
from autograder.engine.job import Job, Outcomes, Program, Run
from autograder.engine.pictures import fill_in_pictures
from autograder.engine.pool import LocalPool, Pool, cores
from autograder.engine.server import NoSandbox
from autograder.errors import InputError
from autograder.grading import jobs as job_parts
from autograder.grading.baselines import Baseline, CellDenial, ReferenceRun
from autograder.grading.full_credit import with_full_credit
from autograder.grading.reference import baselines_of, more_trust
from autograder.grading.scoring import SheetScorer, every_outcome
from autograder.grading.steps import Steps
from autograder.intake.model import PreparedSubmission, Sheet, Submission
from autograder.intake.prepare import prepare

Positions = dict[str, list[int]]  # By notebook that was run: the cell that each step stands for.
ByCell = dict[str, dict[int, Outcomes]]  # By notebook that was run, then by the position of the cell.
_Label = tuple[int, PreparedSubmission, Positions]  # What a job is for. The number is its place in the stream.


def with_answers(assignment: Assignment, student: str, answers: Mapping[str, Mapping[str, str]]) -> PreparedSubmission:
    """A submission with these answers, by notebook and grade_id. A notebook that is left out is not run.

    Its modules are the reference's. An answer with the id "metrics.py" or "metrics.py:precision" replaces that file.
    """
    changed = {module_of(answer): text for sources in answers.values() for answer, text in sources.items()}
    modules = {path: changed.get(path, text).encode() for path, text in assignment.modules.items()}
    sheets = []
    for template in assignment.notebooks:
        sources = answers.get(template.name, {})
        cells = (
            replace(cell, source=sources[cell.grade_id]) if cell.grade_id in sources else cell
            for cell in template.cells
        )
        sheets.append(Sheet(name=template.name, cells=tuple(cells), missing=template.name not in answers))
    return PreparedSubmission(student=student, sheets=tuple(sheets), files=assignment.files | modules)


def blank_answers(assignment: Assignment, template: Template) -> dict[str, str]:
    """A notebook's answers and the modules as they were released, in the form that `with_answers` takes."""
    stubs = {path: bytes(assignment.files[path]).decode() for path in assignment.modules}
    return {cell.grade_id: cell.source for cell in template.cells if cell.role.is_answer} | stubs


class Grader:
    """Grades submissions to one assignment, in processes that start on first use and end with the `with` block.

    `sandbox=None` uses the sandbox only where this machine has one, which suits code that is the user's own.
    Unless `draws`, only tests draw their figures. A `lent` pool, which must have the sandbox and the same files as any
    other grader that uses it, is used in place of new processes and left running.
    """

    def __init__(
        self,
        assignment: Assignment,
        running: RunSettings,
        *,
        jobs: int | None = None,
        sandbox: bool | None = True,
        cluster: str | None = None,
        draws: bool = True,
        lent: LocalPool | None = None,
    ) -> None:
        self._draws, self._lent = draws, lent
        self._assignment, self._running, self._cluster = assignment, running, cluster
        self._jobs = jobs or cores()
        self._optional_sandbox = sandbox is None
        self._known: ReferenceRun | None = None
        self.policy = job_parts.make_policy(running, sandbox=sandbox is not False)
        self._given = job_parts.given_files(assignment)
        self._judges_files = job_parts.judges_files(assignment)
        self._pool: Pool | None = lent
        if lent:
            lent.hold(self._given, self._judges_files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool and pool is not self._lent:
            pool.close()

    @cached_property
    def _imports(self) -> tuple[str, ...]:
        return job_parts.imported_modules(self._assignment)

    @cached_property
    def _steps(self) -> dict[str, Steps]:
        return {template.name: Steps(template) for template in self._assignment.notebooks}

    @cached_property
    def _private_tests(self) -> dict[str, set[str]]:
        private = self._assignment.private
        return {template.name: may_hold_private(template.cells, private) for template in self._assignment.notebooks}

    def _preload(self) -> tuple[str, ...]:
        return self._imports + (self._known.modules if self._known else ())

    def start(self) -> Pool:
        """Start the processes if they are not running, so that they warm up during other work."""
        if self._pool is None and self._cluster:
            if not find_spec("distributed"):
                fix = "Install this package with its `cluster` extra, as in `pip install '.[cluster]'`."
                raise InputError("--cluster", "Dask is not installed.", fix)
            from autograder.engine.cluster import ClusterPool

            self._pool = ClusterPool(self._cluster, self.policy, self._given, self._judges_files, self._imports)
        elif self._pool is None:
            self._pool = pool = LocalPool(self.policy, self._jobs, self._preload())
            pool.hold(self._given, self._judges_files)
        return self._pool

    @cached_property
    def _checked_pool(self) -> Pool:
        """The pool, once an empty notebook has shown that it can provide the sandbox that the policy asks for."""
        try:
            self.start().submit(Job((Program((), 0, 1),), {})).result()
        except NoSandbox:
            if not self._optional_sandbox:
                raise
            self.__exit__()
            self.policy = replace(self.policy, sandbox=False)
        return self.start()

    @cached_property
    def reference(self) -> GradedSubmission:
        """The reference solution, graded without leniency. Running it also sets `known`.

        A sealed test that fails in the judge is run again with more trust, until it passes or no more can help.
        """
        answers = {template.name: template.reference for template in self._assignment.notebooks}
        prepared = with_answers(self._assignment, "reference", answers)
        tried: dict[str, dict[str, Baseline]] = {sheet.name: {} for sheet in prepared.sheets}
        run, outcomes, seconds = self._run_reference(prepared, tried)
        modules = list(run.modules)
        while to_retry := _raise_trust(prepared, outcomes, tried, self._assignment.private):
            # A notebook can run alone unless another writes a file that it may need.
            sheets = tuple(sheet for sheet in prepared.sheets if run.files or sheet.name in to_retry)
            again, new_outcomes, _ = self._run_reference(replace(prepared, sheets=sheets), tried)
            outcomes |= new_outcomes
            modules += again.modules
        baselines = {
            sheet.name: baselines_of(sheet, outcomes[sheet.name], tried[sheet.name], self._assignment.private)
            for sheet in prepared.sheets
        }
        installed = job_parts.installed_only([*self._assignment.files, *self._assignment.private], modules)
        self._known = ReferenceRun(baselines=baselines, seconds=seconds, modules=installed, pictures=run.pictures)
        return self._score(prepared, outcomes, run.files, lenient=False)

    def _run_reference(
        self, prepared: PreparedSubmission, tried: dict[str, dict[str, Baseline]]
    ) -> tuple[Run, ByCell, dict[str, float]]:
        """Run the reference with no limit on its total time. Returns the run, its outcomes and each notebook's time."""
        job, positions = self._job(prepared, ReferenceRun(baselines=tried))
        untimed = tuple(replace(program, seconds=float("inf")) for program in job.programs)
        job = replace(job, learn=True, programs=untimed)
        run = self._checked_pool.submit(job).result()
        fill_in_pictures(run, {}, self.policy)
        return run, _by_cell(positions, run), dict(zip(positions, run.seconds, strict=True))

    @property
    def known(self) -> ReferenceRun:
        """What the reference solution showed about the tests. It is run now, unless an earlier run has been set."""
        if self._known is None:
            _ = self.reference
        assert self._known is not None
        return self._known

    @known.setter
    def known(self, earlier_run: ReferenceRun) -> None:
        self._known = earlier_run

    def grade(
        self, submissions: Iterable[Submission], *, when_quiet: Callable[[], None] = lambda: None
    ) -> Iterator[GradedSubmission]:
        """Repair each submission and grade it. The results come as they finish."""
        options = self._running.options
        return self.run((prepare(self._assignment, one, options) for one in submissions), when_quiet=when_quiet)

    def run(
        self,
        prepared: Iterable[PreparedSubmission],
        *,
        lenient: bool = True,
        when_quiet: Callable[[], None] = lambda: None,
    ) -> Iterator[GradedSubmission]:
        """Grade submissions that need no repair, a few at a time. The results come as they finish.

        Unless `lenient`, a failure stays a failure even where the machine or the test may be to blame. `when_quiet` is
        called whenever no result has come for a while.
        """

        def jobs() -> Iterator[tuple[_Label, Job]]:
            for position, submission in enumerate(prepared):
                job, positions = self._job(submission, self.known if lenient else self._known)
                patience = job_parts.patience(self.known.seconds.values(), self.policy) if lenient else None
                yield (position, submission, positions), replace(job, patience=patience)

        for (position, submission, positions), run in Dispatch[_Label](lambda: self._checked_pool, when_quiet).run(
            jobs()
        ):
            fill_in_pictures(run, self._known.pictures if self._known else {}, self.policy)
            graded = self._score(submission, _by_cell(positions, run), run.files, lenient=lenient)
            yield replace(with_full_credit(self._assignment, graded) if lenient else graded, position=position)

    def _job(self, prepared: PreparedSubmission, known: ReferenceRun | None) -> tuple[Job, Positions]:
        """The engine's job for a submission, and the cell that each of its steps stands for."""
        programs, positions = [], {}
        for sheet in prepared.sheets:
            if sheet.missing or sheet.problem:
                continue
            baselines = known.baselines.get(sheet.name, {}) if known else {}
            steps = list(self._steps[sheet.name].of(sheet, baselines))
            seconds = job_parts.notebook_seconds(self._running, known.seconds.get(sheet.name, 0) if known else 0)
            programs.append(job_parts.make_program(prepared.student, sheet, [step for _, step in steps], seconds))
            positions[sheet.name] = [position for position, _ in steps]
        own = {name: content for name, content in prepared.files.items() if self._given.get(name) != content}
        files = overlay(job_parts.sibling_notebooks(prepared.sheets), own)
        # Only the reference can show what the judge needs to agree with ordinary Python.
        job = Job(tuple(programs), files, self._preload(), judges_plain_tests=known is not None, draws=self._draws)
        pictures = frozenset(known.pictures if known else ())
        return replace(job, known_pictures=pictures, cell_seconds=self.policy.cell_seconds), positions

    def _score(
        self, prepared: PreparedSubmission, outcomes: ByCell, written: Files, *, lenient: bool
    ) -> GradedSubmission:
        """Turn the outcomes of a job into grades. `written` holds the files that its notebooks wrote."""
        notebooks, denied = [], list[CellDenial]()
        for template, sheet in zip(self._assignment.notebooks, prepared.sheets, strict=True):
            baselines = self._known.baselines.get(sheet.name, {}) if self._known else {}
            scorer = SheetScorer(
                template,
                sheet,
                baselines,
                lenient=lenient,
                ignored_stderr=self._running.ignored_stderr,
                denied_earlier=denied,
            )
            notebook = scorer.score(outcomes.get(sheet.name, {}))
            if lenient:  # A student's results are stored and exported, unlike those of the instructor's own trials.
                notebook = _without_private_text(notebook, self._private_tests[sheet.name])
            notebooks.append(notebook)
            denied = denied + scorer.denials
        # What a notebook wrote is kept for the grader, but never in place of what was handed in.
        files = overlay({name: data for name, data in written.items() if not name.endswith("/")}, prepared.files)
        return GradedSubmission(
            student=prepared.student,
            notebooks=tuple(notebooks),
            files=files,
            notes=prepared.notes,
            faulty=_has_engine_fault(outcomes),
        )


def _raise_trust(
    prepared: PreparedSubmission, outcomes: ByCell, tried: dict[str, dict[str, Baseline]], private: Files
) -> set[str]:
    """In `tried`, raise the trust of each test that might then pass. Returns the notebooks that have such a test."""
    notebooks = set()
    for sheet in prepared.sheets:
        if raised := more_trust(sheet, outcomes[sheet.name], tried[sheet.name], private):
            tried[sheet.name] |= raised
            notebooks.add(sheet.name)
    return notebooks


def _without_private_text(notebook: GradedNotebook, tests: set[str]) -> GradedNotebook:
    """A graded notebook, less what these tests printed or raised, which could quote a private file."""
    if not tests:
        return notebook
    cells = (replace(ran, outputs=[]) if ran.cell.grade_id in tests else ran for ran in notebook.cells)
    results = (
        replace(one, detail=one.message) if one.grade_id in tests and one.detail else one for one in notebook.results
    )
    return replace(notebook, cells=tuple(cells), results=tuple(results))


def _has_engine_fault(outcomes: ByCell) -> bool:
    steps = (step for cells in outcomes.values() for step in cells.values())
    return any(outcome.ending == "fault" for step in steps for outcome in every_outcome(step))


def _by_cell(positions: Positions, run: Run) -> ByCell:
    """A run's outcomes, by notebook and by the position of the cell."""
    return {
        name: dict(zip(cells, outcomes, strict=True))
        for (name, cells), outcomes in zip(positions.items(), run.outcomes, strict=True)
    }
