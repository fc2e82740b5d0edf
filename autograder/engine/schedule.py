"""Decides which passes through its notebooks a job needs, and gathers what they found.

A notebook with nothing hidden and nothing sealed runs once. Plain sealed tests add a judged pass. That pass comes
before the ordinary one, which puts expected values in the student's process. A shown pass is added for checks, or else
when the ordinary pass had something to show after its first hidden line.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from autograder.disk.contents import Files
from autograder.engine.folders import STORED, overlay
from autograder.engine.job import Job, Outcome, Outcomes, Program, Run
from autograder.engine.lookout import Stalls
from autograder.engine.notebook_pass import NotebookPass
from autograder.engine.pass_kinds import JudgedPass, OrdinaryPass
from autograder.engine.pictures import paint
from autograder.engine.running_kernel import RunnerContext
from autograder.engine.shown_pass import ShownPass
from autograder.engine.watchdog import OutOfPatience

P = TypeVar("P", bound=NotebookPass)


def run_job(context: RunnerContext, job: Job) -> Run:
    """Make every pass that a submission needs, with a judge of its own."""
    watchdog = context.messenger.watchdog
    watchdog.cell_seconds, watchdog.patience = job.cell_seconds or context.policy.cell_seconds, job.patience
    try:
        context.judges.prepare(step.checks for program in job.programs for step in program.steps if step.checks)
        return _Schedule(replace(context, stalls=Stalls()), job).run()
    except OutOfPatience:
        return Run(outcomes=[], seconds=[], is_handed_back=True)
    finally:
        context.judges.end_current()
        if job.learn:  # A parent judge that starts later inherits the modules that this job imported.
            context.judges.end_all()


class _Schedule:
    """The passes of one job. A notebook is known by its position in the job."""

    def __init__(self, context: RunnerContext, job: Job) -> None:
        self._context, self._job = context, job
        self._all_notebooks = set(range(len(job.programs)))
        self._passes: list[list[NotebookPass]] = [[] for _ in job.programs]  # For each notebook, in the order made.

    def run(self) -> Run:
        """Make the passes in their order, and put their findings together."""
        sealed = self._notebooks_where(_has_plain_sealed_test) if self._job.judges_plain_tests else set()
        if self._notebooks_where(_has_checks):
            shown = self._run_passes(ShownPass, self._all_notebooks)
            judged = self._run_passes(JudgedPass, sealed)
            ordinary = self._run_passes(OrdinaryPass, self._notebooks_where(_has_hidden_lines))
        else:
            judged = self._run_passes(JudgedPass, sealed)
            ordinary = self._run_passes(OrdinaryPass, self._all_notebooks)
            shown = self._run_passes(ShownPass, self._unsafe_to_show(ordinary))

        run = Run(outcomes=[], seconds=[])
        for position, passes in enumerate(self._passes):
            run.outcomes.append(_outcomes_by_step(shown.get(position), judged.get(position), ordinary.get(position)))
            run.seconds.append(max(made.seconds for made in passes))
            run.files = overlay(run.files, (shown.get(position) or ordinary[position]).written)
            run.modules += tuple(name for made in passes for name in made.modules)
        run.files = {name: content for name, content in run.files.items() if not name.startswith(STORED)}
        run.pictures = paint(self._context, self._job, (step.shown.report for steps in run.outcomes for step in steps))
        return run

    def _notebooks_where(self, condition: Callable[[Program], bool]) -> set[int]:
        return {position for position, program in enumerate(self._job.programs) if condition(program)}

    def _unsafe_to_show(self, ordinary: dict[int, OrdinaryPass]) -> set[int]:
        """The notebooks whose ordinary pass may have said or written hidden text."""
        unsafe = {position for position, made in ordinary.items() if made.withholds_something()}
        writers = [position for position, made in ordinary.items() if made.wrote_after_hidden]
        if writers:  # A file that may hold hidden text is within the reach of every later notebook.
            unsafe |= {position for position in self._all_notebooks if position > writers[0]}
        return unsafe

    def _run_passes(self, kind: type[P], wanted: set[int]) -> dict[int, P]:
        """Make one kind of pass through the wanted notebooks, each on the files that those before it wrote.

        An earlier notebook that has had no pass yet gets one too, for the sake of its files.
        """
        made: dict[int, P] = {}
        written: Files = {}
        last = max(wanted, default=-1)
        for position in range(last + 1):
            passes = self._passes[position]
            if position in wanted or not passes:
                files = overlay(self._context.given | self._job.files, written)
                new = kind(self._context, self._job.programs[position], files, learn=self._job.learn)
                _spare_needless_work(new, passes[-1] if passes else None, is_last_notebook=position == last)
                new.draws_only_tests = not self._job.draws
                new.run()
                passes.append(new)
                made[position] = new
            written = overlay(written, passes[-1].written)
        return made


def _spare_needless_work(new: NotebookPass, previous: NotebookPass | None, *, is_last_notebook: bool) -> None:
    """Set a pass up to leave out the work that nothing depends on."""
    if previous:
        new.avoid_accidents_of(previous)
    if isinstance(new, JudgedPass) and is_last_notebook:
        new.steps_needed = max((number for number, step in enumerate(new.program.steps, 1) if step.seal), default=0)
    if isinstance(new, OrdinaryPass):
        new.may_stop_early = is_last_notebook and not new.learn
    if isinstance(new, ShownPass) and previous:  # Every verdict is in, so haste can change no grade.
        new.hurried = {index for index, outcome in enumerate(previous.outcomes) if outcome.ending == "timed_out"}


def _has_checks(program: Program) -> bool:
    return any(step.checks for step in program.steps)


def _has_plain_sealed_test(program: Program) -> bool:
    return any(step.seal for step in program.steps)


def _has_hidden_lines(program: Program) -> bool:
    return any(step.released is not None for step in program.steps)


def _outcomes_by_step(
    shown: ShownPass | None, judged: JudgedPass | None, ordinary: OrdinaryPass | None
) -> list[Outcomes]:
    """Each step's outcomes in one notebook's passes. The shown and the ordinary one stand in for each other."""
    if shown:
        steps, safe = shown.program.steps, shown.outcomes
    else:
        assert ordinary
        steps, safe = ordinary.program.steps, ordinary.safe_outcomes()
    scoring = ordinary.scoring_outcomes() if ordinary else safe
    checked = shown.checked if shown else {}
    by_step = []
    for index, step in enumerate(steps):
        outcomes = Outcomes(shown=safe[index], ordinary=scoring[index])
        if judged and step.seal:
            outcomes.judged = judged.outcomes[index]
        elif judged:
            outcomes.finished_in_judged_pass = judged.outcomes[index].ending == "finished"
        if step.checks:
            outcomes.checked = checked.get(index, Outcome(ending="unreached"))
        by_step.append(outcomes)
    return by_step
