"""Measures how time and memory grow with the data and with the class."""

import random
from collections.abc import Iterator

from benchmarks.commands.bench import Bench, Row
from benchmarks.timing import timed_with_memory

CLASS_FACTOR = 10


def large_data(bench: Bench) -> Iterator[Row]:
    """Measure the peak memory of `build` and `grade` with a large file beside the notebook, and without.

    No cell loads the file, so all the memory that it costs is the grader's.
    """
    usual, large = (bench.course(min(bench.sizes), label) for label in ("usual", "large"))
    rng = random.Random(0)
    with (large / "source" / bench.name / "data.bin").open("wb") as file:
        for _ in range(bench.megabytes):
            file.write(rng.randbytes(2**20))
    for command in ("build", "grade"):
        _, peak_without = timed_with_memory(usual, "autograder", command, bench.name)
        seconds, peak = timed_with_memory(large, "autograder", command, bench.name)
        yield Row(f"`{command}` with {bench.megabytes:,} MB of data", seconds)
        yield Row("Its peak memory in MB", peak, "Without the file", peak_without)


def large_class(bench: Bench) -> Iterator[Row]:
    """Compare the time and the peak memory of `grade` for the largest class and for one ten times its size."""
    few, many = max(bench.sizes), CLASS_FACTOR * max(bench.sizes)
    seconds, peak = timed_with_memory(bench.course(many, "growth"), "autograder", "grade", bench.name)
    few_seconds, few_peak = timed_with_memory(bench.course(few, "growth"), "autograder", "grade", bench.name)
    yield Row(f"`grade`, {many:,} students", seconds, f"{few:,} students", few_seconds)
    yield Row("Its peak memory in MB", peak, f"{few:,} students", few_peak)
