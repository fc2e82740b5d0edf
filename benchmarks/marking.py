"""The command `python -m benchmarks.marking`, which measures marking by hand in our site and in the formgrader."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, median

import click

from autograder.engine.pool import cores
from benchmarks.marking_browser import HEIGHT, WIDTH, MarkGiven
from benchmarks.marking_class import GradedClass
from benchmarks.marking_formgrader import FormgraderFigures, measure_formgrader
from benchmarks.marking_site import SiteFigures, fewest_keys, measure_site
from benchmarks.tables import print_heading, print_row
from benchmarks.timing import compile_everything

Row = tuple[str, str, str]  # What was measured, our figure, the formgrader's.


def _share(truths: Iterable[bool]) -> str:
    return f"{mean(truths):.0%}"


def _keys(marks: list[MarkGiven]) -> str:
    counts = [mark.keys for mark in marks]
    return f"{median(counts):g} / {mean(counts):.2f} / {_share(count <= 2 for count in counts)}"


def _in_view(marks: list[MarkGiven], *parts: str) -> str:
    return _share(all(mark.in_view[part] for part in parts) for mark in marks)


def _spread(milliseconds: Iterable[float | None]) -> str:
    """The median, the 95th percentile and the worst."""
    times = sorted(time for time in milliseconds if time is not None)
    return f"{median(times):,.0f} / {times[math.ceil(0.95 * len(times)) - 1]:,.0f} / {times[-1]:,.0f}"


def _waits(marks: list[MarkGiven]) -> str:
    return _spread(mark.milliseconds for mark in marks)


def _rows(graded: GradedClass, ours: SiteFigures, theirs: FormgraderFigures) -> Iterator[Row]:
    our_marks, their_marks = ours.alone + ours.together, theirs.by_keys + theirs.by_mouse
    yield "Essays measured, and found right in the gradebook", f"{len(our_marks):,}", f"{len(their_marks)}"
    yield "What a mark records", "rubric items", "a score"
    yield "Keys for a mark: median / mean / at most 2", _keys(ours.alone), _keys(theirs.by_keys)
    yield "The same, with a second grader", _keys(ours.together), ""
    # Essays made from parts may fall into order more neatly than real ones, and so flatter the key `s`.
    unaided = _share(len(fewest_keys(items, None)) == 1 for items in graded.deserved.values())
    yield "Marks that need at most 2 keys without `s`", unaided, ""
    clicks, keys = mean(mark.clicks for mark in theirs.by_mouse), mean(mark.keys for mark in theirs.by_mouse)
    yield "By mouse: mean clicks + keys", "", f"{clicks:.1f} + {keys:.1f}"
    by_keys, by_mouse = _in_view(theirs.by_keys, "answer"), _in_view(theirs.by_mouse, "answer")
    their_view = f"{by_keys} by keys, {by_mouse} by mouse (no rubric)"
    yield "Answer and rubric wholly in view", _in_view(our_marks, "answer", "rubric"), their_view
    yield "Question wholly in view", _in_view(our_marks, "question"), _in_view(theirs.by_keys, "question")
    yield "Model answer wholly in view", _in_view(our_marks, "model"), "not shown"
    yield "The student's plot wholly in view", _in_view(our_marks, "plot"), _in_view(theirs.by_keys, "plot")
    yield "Screens from the top to the answer", "", f"{theirs.screens_down:.1f}"
    yield "Next answer, ms: median / 95th percentile / worst", _waits(ours.alone), _waits(theirs.by_keys)
    yield "The same, by mouse", "", _waits(theirs.by_mouse)
    yield "The same, with a second grader", _waits(ours.together), ""
    yield f"The same, after a group of {ours.group_size:,} wrong code answers", _spread(ours.group_times), ""
    yield "The command prints its links, ms", f"{ours.links:,.0f}", ""
    yield "The home page, ms", f"{ours.home:,.0f}", ""
    yield "The first answer of a question, ms", f"{ours.first_answer:,.0f}", ""
    yield f"A rubric change that rescores {ours.rescored:,}, ms", f"{ours.rubric_change:,.0f}", ""
    yield "The server's peak memory, MB", f"{ours.megabytes:,.0f}", ""


@click.command()
@click.option("--students", default=1000, type=click.IntRange(8), show_default=True)
@click.option("--marks", type=click.IntRange(8), help="How many essays to mark in our site. [default: all]")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep the graded class here, for reuse.")
def main(students: int, marks: int | None, keep: Path | None) -> None:
    """Mark a simulated class in Chromium, and print a Markdown table. Run it on a quiet machine."""
    compile_everything()
    with tempfile.TemporaryDirectory() as temporary:
        graded = GradedClass((keep or Path(temporary)).resolve(), students)
        ours = measure_site(graded, min(marks or students, students))
        theirs = measure_formgrader(graded)
    words = [len(essay.split()) for essay in graded.essays]
    click.echo(f"{students:,} essays of {min(words)} to {max(words)} words, at {WIDTH}x{HEIGHT}, on {cores()} cores.\n")
    print_heading("", "`autograder mark`", "formgrader")
    for row in _rows(graded, ours, theirs):
        print_row(*row)


if __name__ == "__main__":
    main()
