"""Grades submissions to one assignment. It needs no gradebook and writes nothing."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from functools import cached_property
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Self

from msgspec.structs import replace

from autograder.course.model import Assignment, Files
from autograder.course.results import GradedSubmission
from autograder.course.setting_types import RunSettings
from autograder.engine.folders import overlay
from autograder.engine.job import Job, Outcomes, Program, Run
from autograder.engine.pool import LocalPool, Pool, cores
from autograder.engine.server import NoSandbox
from autograder.errors import InputError
from autograder.grading import jobs as job_parts
from autograder.grading.baselines import Baseline, CellDenial, ReferenceRun
from autograder.grading.reference import baselines_of, more_trust
from autograder.grading.scoring import SheetScorer, every_outcome
from autograder.grading.steps import Steps
from autograder.intake.model import PreparedSubmission, Sheet, Submission
from autograder.intake.prepare import prepare

Positions = dict[str, list[int]]  # By notebook that was run: the cell that each step stands for.
ByCell = dict[str, dict[int, Outcomes]]  # By notebook that was run, then by the position of the cell.
QUEUED_FOR_EACH_CORE = 3


def with_answers(assignment: Assignment, student: str, answers: Mapping[str, Mapping[str, str]]) -> PreparedSubmission:
    """A submission with these answers, by notebook and grade_id. A notebook that is left out is not run."""
    sheets = []
    for template in assignment.notebooks:
        given = answers.get(template.name, {})
        cells = (replace(c, source=given[c.grade_id]) if c.grade_id in given else c for c in template.cells)
        sheets.append(Sheet(name=template.name, cells=tuple(cells), missing=template.name not in answers))
    return PreparedSubmission(student=student, sheets=tuple(sheets), files=assignment.files)


class Grader:
    """Its processes start on first use and end with the `with` block.

    `sandbox=None` means "where this machine has one", for code that is the user's own.
    """

    def __init__(
        self,
        assignment: Assignment,
        running: RunSettings,
        *,
        jobs: int | None = None,
        sandbox: bool | None = True,
        cluster: str | None = None,
    ) -> None:
        if not hasattr(os, "fork"):
            raise InputError(sys.platform, "Running notebooks needs Linux or macOS.", "On Windows, use WSL 2.")
        self._assignment, self._running, self._jobs, self._cluster = assignment, running, jobs or cores(), cluster
        self._optional_sandbox = sandbox is None
        self._known: ReferenceRun | None = None
        self.policy = job_parts.make_policy(running, sandbox=sandbox is not False)
        self._given = job_parts.given_files(assignment)
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    @cached_property
    def _imports(self) -> tuple[str, ...]:
        return job_parts.imported_modules(self._assignment)

    @cached_property
    def _steps(self) -> dict[str, Steps]:
        return {template.name: Steps(template) for template in self._assignment.notebooks}

    def _preload(self) -> tuple[str, ...]:
        return self._imports + (self._known.modules if self._known else ())

    def start(self) -> Pool:
        """Start the processes, so that they warm up during other work."""
        if self._pool is None and self._cluster:
            if not find_spec("distributed"):
                fix = "Install this package with its `cluster` extra, as in `pip install '.[cluster]'`."
                raise InputError("--cluster", "Dask is not installed.", fix)
            from autograder.engine.cluster import ClusterPool

            self._pool = ClusterPool(self._cluster, self.policy, self._given, self._imports)
        elif self._pool is None:
            self._pool = LocalPool(self.policy, self._given, self._jobs, self._preload())
        return self._pool

    @cached_property
    def _checked_pool(self) -> Pool:
        """A pool that has shown, on an empty notebook, that it can provide what the policy asks."""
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
        """The source's own answers, graded without leniency."""
        answers = {template.name: template.reference for template in self._assignment.notebooks}
        prepared = with_answers(self._assignment, "reference", answers)
        tried: dict[str, dict[str, Baseline]] = {sheet.name: {} for sheet in prepared.sheets}
        run, outcomes, seconds = self._run_reference(prepared, tried)
        modules = list(run.modules)
        while more := {
            s.name: found for s in prepared.sheets if (found := more_trust(s, outcomes[s.name], tried[s.name]))
        }:
            tried |= {name: tried[name] | found for name, found in more.items()}
            # A notebook can run alone unless another writes a file that it may need.
            sheets = tuple(sheet for sheet in prepared.sheets if run.files or sheet.name in more)
            again, changed, _ = self._run_reference(replace(prepared, sheets=sheets), tried)
            outcomes, modules = outcomes | changed, modules + list(again.modules)
        self._known = ReferenceRun(
            baselines={one.name: baselines_of(one, outcomes[one.name], tried[one.name]) for one in prepared.sheets},
            seconds=seconds,
            modules=job_parts.installed_only(self._assignment, modules),
        )
        return self._score(prepared, outcomes, run.files, lenient=False)

    def _run_reference(
        self, prepared: PreparedSubmission, tried: dict[str, dict[str, Baseline]]
    ) -> tuple[Run, ByCell, dict[str, float]]:
        """The run, its outcomes, and the seconds that each notebook took."""
        job, positions = self._job(prepared, ReferenceRun(baselines=tried))
        job = replace(job, learn=True, programs=tuple(replace(p, seconds=float("inf")) for p in job.programs))
        run = self._checked_pool.submit(job).result()
        return run, _by_cell(positions, run), dict(zip(positions, run.seconds, strict=True))

    @property
    def known(self) -> ReferenceRun:
        """What the reference taught, from this run or an earlier one."""
        if self._known is None:
            _ = self.reference
        assert self._known is not None
        return self._known

    @known.setter
    def known(self, kept: ReferenceRun) -> None:
        self._known = kept

    def grade(self, submissions: Iterable[Submission]) -> Iterator[GradedSubmission]:
        options = self._running.options
        return self.run(prepare(self._assignment, submission, options) for submission in submissions)

    def run(self, prepared: Iterable[PreparedSubmission], *, lenient: bool = True) -> Iterator[GradedSubmission]:
        """Results come as they finish. Only a few submissions are in memory at once."""
        finished: SimpleQueue[Future[Run]] = SimpleQueue()
        running: dict[Future[Run], tuple[int, PreparedSubmission, Positions]] = {}

        def collect() -> GradedSubmission:
            future = finished.get()
            (position, item, positions), run = running.pop(future), future.result()
            return replace(self._score(item, _by_cell(positions, run), run.files, lenient=lenient), position=position)

        for position, item in enumerate(prepared):
            job, positions = self._job(item, self.known if lenient else self._known)
            future = self._checked_pool.submit(job)
            running[future] = position, item, positions
            future.add_done_callback(finished.put)
            while len(running) >= self._checked_pool.size * QUEUED_FOR_EACH_CORE:
                yield collect()
        while running:
            yield collect()

    def _job(self, prepared: PreparedSubmission, known: ReferenceRun | None) -> tuple[Job, Positions]:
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
        return Job(tuple(programs), files, self._preload(), judges_plain_tests=known is not None), positions

    def _score(
        self, prepared: PreparedSubmission, outcomes: ByCell, written: Files, *, lenient: bool
    ) -> GradedSubmission:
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
            notebooks.append(scorer.score(outcomes.get(sheet.name, {})))
            denied = denied + scorer.denials
        faulty = any(
            one.ending == "fault"
            for cells in outcomes.values()
            for step in cells.values()
            for one in every_outcome(step)
        )
        # What a notebook wrote is kept for the grader, but never in place of what was handed in.
        files = overlay({name: data for name, data in written.items() if not name.endswith("/")}, prepared.files)
        return GradedSubmission(
            student=prepared.student, notebooks=tuple(notebooks), files=files, notes=prepared.notes, faulty=faulty
        )


def _by_cell(positions: Positions, run: Run) -> ByCell:
    return {
        name: dict(zip(cells, outcomes, strict=True))
        for (name, cells), outcomes in zip(positions.items(), run.outcomes, strict=True)
    }
