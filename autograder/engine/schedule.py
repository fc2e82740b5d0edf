"""Decides which passes through its notebooks a job needs, and gathers what they found.

A notebook with nothing hidden and nothing sealed runs once. Plain sealed tests add a judged pass, which comes before
the ordinary one: that puts expected values in the student's process. A shown pass is added for checks, or else when
the ordinary pass had something to show after its first hidden line.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from autograder.engine.folders import STORED, overlay
from autograder.engine.job import Files, Job, Outcome, Outcomes, Program, Run
from autograder.engine.notebook_pass import NotebookPass
from autograder.engine.passes import JudgedPass, OrdinaryPass, ShownPass
from autograder.engine.station import Station

P = TypeVar("P", bound=NotebookPass)


def run_job(station: Station, job: Job) -> Run:
    try:
        station.prepare(step.checks for program in job.programs for step in program.steps if step.checks)
        return _Schedule(station, job).run()
    finally:
        station.end_judge()
        if job.learn:  # A judge that starts later has what this job imported.
            station.dismiss_judge()


class _Schedule:
    """Passes are kept by the position of their notebook in the job."""

    def __init__(self, station: Station, job: Job) -> None:
        self._station, self._job = station, job
        self._everything = set(range(len(job.programs)))
        self._passes: list[list[NotebookPass]] = [[] for _ in job.programs]

    def run(self) -> Run:
        has_checks = any(step.checks for program in self._job.programs for step in program.steps)
        sealed, hiding = self._where(_last_seal), self._where(_hides)
        shown = self._run_all(ShownPass, self._everything if has_checks else set())
        judged = self._run_all(JudgedPass, sealed if self._job.judges_plain_tests else set())
        ordinary = self._run_all(OrdinaryPass, hiding if has_checks else self._everything)
        if not has_checks:
            writers = [position for position, one in ordinary.items() if one.wrote_since]
            withheld = {position for position, one in ordinary.items() if one.withholds_something()}
            # A file that may hold hidden text is within the reach of every later notebook.
            withheld |= {position for position in self._everything if writers and position > writers[0]}
            shown = self._run_all(ShownPass, withheld)
        run = Run(outcomes=[], seconds=[])
        for position, passes in enumerate(self._passes):
            run.outcomes.append(_gathered(shown.get(position), judged.get(position), ordinary.get(position)))
            run.seconds.append(max(one.seconds for one in passes))
            run.files = overlay(run.files, (shown.get(position) or ordinary[position]).written)
            run.modules += tuple(name for one in passes for name in one.modules)
        run.files = {name: content for name, content in run.files.items() if not name.startswith(STORED)}
        return run

    def _where(self, holds: Callable[[Program], object]) -> set[int]:
        return {position for position, program in enumerate(self._job.programs) if holds(program)}

    def _run_all(self, kind: type[P], wanted: set[int]) -> dict[int, P]:
        """One kind of pass through these notebooks, each on the files that those before it wrote."""
        done: dict[int, P] = {}
        written: Files = {}
        for position in range(max(wanted, default=-1) + 1):
            earlier = self._passes[position]
            if position in wanted or not earlier:
                program, files = self._job.programs[position], self._station.given | self._job.files
                done[position] = one = kind(self._station, program, overlay(files, written), learn=self._job.learn)
                _adjust(one, earlier, is_last=position == max(wanted))
                one.run()
                earlier.append(one)
            written = overlay(written, earlier[-1].written)
        return done


def _adjust(one: NotebookPass, earlier: Sequence[NotebookPass], *, is_last: bool) -> None:
    """Spare a pass the work that nothing depends on."""
    if earlier:
        one.learn_from(earlier[-1])
    if isinstance(one, JudgedPass) and is_last:
        one.end = _last_seal(one.program)
    if isinstance(one, ShownPass) and earlier:  # Every verdict is in.
        one.hurried = {number for number, outcome in enumerate(earlier[-1].outcomes) if outcome.ending == "timed_out"}


def _last_seal(program: Program) -> int:
    """How many steps there are up to the last plain sealed test."""
    return max((number for number, step in enumerate(program.steps, 1) if step.seal), default=0)


def _hides(program: Program) -> bool:
    return any(step.released is not None for step in program.steps)


def _gathered(shown: ShownPass | None, judged: JudgedPass | None, ordinary: OrdinaryPass | None) -> list[Outcomes]:
    """Each step's outcomes. Where one of the two passes in the kernel was not needed, the other stands for it."""
    any_pass = shown or ordinary
    assert any_pass
    safe = shown.outcomes if shown else ordinary.safe_outcomes() if ordinary else []
    scores = ordinary.scores() if ordinary else safe
    checked = shown.checked if shown else {}
    return [
        Outcomes(
            shown=safe[number],
            ordinary=scores[number],
            judged=judged.outcomes[number] if judged and step.seal else None,
            checked=checked.get(number, Outcome(ending="unreached")) if step.checks else None,
            finished_in_judged_pass=bool(judged and not step.seal and judged.outcomes[number].ending == "finished"),
        )
        for number, step in enumerate(any_pass.program.steps)
    ]
