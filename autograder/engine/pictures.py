"""Turns the figures that a notebook has frozen into pictures, drawing only those that the reference has not.

A kernel must not learn which of its figures are the reference's, or it could try answers out. Nor may it draw once it
has seen a hidden input. So the drawing is left to the *painter*: a fresh kernel, after the job's last verdict.
"""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from autograder.disk import MB
from autograder.engine.job import FROZEN, Display, Job, Output, Painted, Policy, Program, Report, Run, Stream
from autograder.engine.running_kernel import RunnerContext, RunningKernel

PNG = "image/png"
NOT_DRAWN = Painted(complaints="This figure could not be drawn within the limits on time and output.\n")


def paint(context: RunnerContext, job: Job, reports: Iterable[Report]) -> dict[str, Painted]:
    """Take the frozen figures out of these reports, and draw those that the job does not know."""
    tables: dict[str, bytes] = {}
    for report in reports:
        tables |= {digest: table for digest, table in report.frozen.items() if digest not in job.known_pictures}
        report.frozen = {}
    if not tables:
        return {}
    deadline = context.messenger.seconds + max(program.seconds for program in job.programs)
    painter = RunningKernel(context, Program((), 0, 0), context.given)
    try:
        return {
            digest: (painter.paint(table) if context.messenger.seconds < deadline else None) or NOT_DRAWN
            for digest, table in tables.items()
        }
    finally:
        painter.end()


def fill_in_pictures(run: Run, known: Mapping[str, Painted], policy: Policy) -> None:
    """Put a picture in the place of each placeholder in a run's outputs: the run's own, or else a known one."""
    pictures = {**known, **run.pictures}
    room = 0  # What is left of the current notebook's allowance of output.

    def filled(output: Output) -> Iterator[Output]:
        nonlocal room
        if not (isinstance(output, Display) and output.data.get(PNG, "").startswith(FROZEN)):
            yield output
            return
        painted = pictures.get(output.data[PNG].removeprefix(FROZEN), NOT_DRAWN)
        room -= len(painted.png) + len(painted.complaints)
        if room < 0:
            painted = NOT_DRAWN
        if painted.complaints:
            yield Stream("stderr", painted.complaints)
        data = {kind: text for kind, text in output.data.items() if kind != PNG}
        yield replace(output, data=data | {PNG: painted.png} if painted.png else data)

    for steps in run.outcomes:
        room = policy.output_mb * MB
        for report in (step.shown.report for step in steps):
            report.outputs = [new for output in report.outputs for new in filled(output)]
