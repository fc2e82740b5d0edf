"""The command `python -m benchmarks.similarity`, which looks for planted copies with our command and copydetect."""

import json
import random
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import click

from autograder.engine.pool import cores
from benchmarks.similarity_class import (
    ASSIGNMENT,
    PARTIAL_COPIES,
    PLANTED,
    WHOLE_COPIES,
    Answers,
    Exercise,
    Pair,
    PlantedClass,
    honest_class,
    large_class,
    plant_copies,
    read_exercise,
    write_course,
)
from benchmarks.similarity_copydetect import copydetect_rankings
from benchmarks.tables import print_heading, print_row
from benchmarks.timing import BIN, compile_everything, timed_with_memory

COMMAND = (BIN / "autograder", "similar", ASSIGNMENT, "--format", "json")
TOP = int(2.5 * PLANTED)
STANDS_OUT = 0.5
LARGE_CLASSES = (1_000, 10_000)
NO_COPYDETECT = (
    "copydetect is not installed, so its column is empty. Run `pip install --no-deps --target FOLDER copydetect`, "
    "and put FOLDER on PYTHONPATH.\n"
)


def _our_scores(exercises: list[Exercise], answers: Answers) -> dict[Pair, float]:
    """The pairs that `autograder similar` lists, in its order."""
    with tempfile.TemporaryDirectory() as root:
        write_course(Path(root), exercises, answers)
        done = subprocess.run(COMMAND, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise click.ClickException(f"`autograder similar` failed:\n{done.stderr}")
    return {frozenset(pair["students"]): pair["score"] for pair in json.loads(done.stdout)["pairs"]}


def _found(ranking: list[Pair], planted: PlantedClass) -> tuple[int, int]:
    """How many whole copies, and how many partial ones, are at the top of a ranking."""
    return len(planted.whole.intersection(ranking[:TOP])), len(planted.partial.intersection(ranking[:TOP]))


def _best_of_copydetect(exercises: list[Exercise], planted: PlantedClass) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rankings = copydetect_rankings(Path(folder), exercises, planted.answers)
    best = max(rankings, key=lambda way: sum(_found(rankings[way], planted)))
    whole, partial = _found(rankings[best], planted)
    return f"{whole} + {partial} ({best})"


def _standing_out(scores: dict[Pair, float]) -> set[Pair]:
    return {pair for pair, score in scores.items() if score >= STANDS_OUT}


def _print_detection(exercises: list[Exercise], students: int, seeds: int) -> None:
    has_copydetect = find_spec("copydetect") is not None
    if not has_copydetect:
        click.echo(NO_COPYDETECT)
    click.echo(f"{students} students. Found: of {WHOLE_COPIES} whole + {PARTIAL_COPIES} partial, in the top {TOP}.\n")
    print_heading(
        "Seed",
        "Found by us",
        "Found by copydetect, at its best",
        "Planted pairs that stand out",
        "Other pairs that stand out",
        "The same, with nothing planted",
    )
    for seed in range(1, seeds + 1):
        rng = random.Random(seed)
        honest = honest_class(exercises, students, rng)
        planted = plant_copies(honest, rng)
        scores = _our_scores(exercises, planted.answers)
        whole, partial = _found(list(scores), planted)
        alarms, copies = _standing_out(scores), planted.whole | planted.partial
        theirs = _best_of_copydetect(exercises, planted) if has_copydetect else ""
        false_alarms = _standing_out(_our_scores(exercises, honest))
        print_row(seed, f"{whole} + {partial}", theirs, len(alarms & copies), len(alarms - copies), len(false_alarms))


def _print_scale(exercises: list[Exercise]) -> None:
    compile_everything()
    click.echo(f"\nThe whole command, on {cores()} cores.\n")
    print_heading("Students", "Seconds", "Peak memory, MB")
    for students in LARGE_CLASSES:
        with tempfile.TemporaryDirectory() as root:
            write_course(Path(root), exercises, large_class(exercises, students, random.Random(students)))
            seconds, megabytes = timed_with_memory(Path(root), *COMMAND)
        print_row(f"{students:,}", f"{seconds:.1f}", f"{megabytes:,.0f}")


@click.command()
@click.option(
    "--refactory",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The unzipped data of github.com/githubhuyang/refactory.",
)
@click.option("--students", default=300, type=click.IntRange(2 * PLANTED, 350), show_default=True)
@click.option("--seeds", default=3, type=click.IntRange(0), show_default=True, help="How many classes to draw.")
@click.option("--scale", is_flag=True, help="Also time 1,000 and 10,000 students. Use a quiet machine.")
def main(refactory: Path, students: int, seeds: int, scale: bool) -> None:
    """Plant disguised copies among real solutions, search for them, and print Markdown tables."""
    exercises = [read_exercise(folder) for folder in sorted(refactory.glob("question_*")) if folder.is_dir()]
    if not exercises:
        raise click.UsageError(f"{refactory} has no folder question_1. Unzip data.zip, and give its folder `data`.")
    counts = ", ".join(str(len(exercise.solutions)) for exercise in exercises)
    click.echo(f"Distinct solutions to each question: {counts}. Where they run out, students leave it blank.\n")
    if seeds:
        _print_detection(exercises, students, seeds)
    if scale:
        _print_scale(exercises)


if __name__ == "__main__":
    main()
