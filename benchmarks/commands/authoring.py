"""Times the commands that need no class: `build`, `audit`, `demo` and `convert`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from benchmarks.commands.bench import Bench, Row, typical
from benchmarks.timing import BIN, timed
from benchmarks.workloads.notebooks import KERNEL

MASTER_QUESTIONS = 30


def _beside_other_installation(bench: Bench, what: str, measure: Callable[[Path], float]) -> Row:
    """Measure with our bin folder, and with the other one if there is one."""
    ours = typical(lambda: measure(BIN))
    if not bench.against:
        return Row(what, ours)
    return Row(what, ours, "The other installation", typical(lambda: measure(bench.against)))


def _on_week01(bench: Bench, command: str) -> Row:
    """Time a command on a fresh copy of an installation's own bundled course."""

    def measure(programs: Path) -> float:
        root = bench.new_folder()
        timed(root, "autograder", "init", ".", programs=programs)
        return timed(root, "autograder", command, "week01", programs=programs)

    return _beside_other_installation(bench, f"`{command} week01`", measure)


def build(bench: Bench) -> Iterator[Row]:
    """Time the first build of week01."""
    yield _on_week01(bench, "build")


def audit(bench: Bench) -> Iterator[Row]:
    """Time the audit of week01."""
    yield _on_week01(bench, "audit")


def demo(bench: Bench) -> Iterator[Row]:
    """Time the demo in a new folder."""
    yield _beside_other_installation(
        bench, "`demo`", lambda programs: timed(bench.new_folder(), "autograder", "demo", programs=programs)
    )


def convert(bench: Bench) -> Iterator[Row]:
    """Time the conversion of a long master notebook of Otter's, which does not depend on the class."""

    def measure() -> float:
        root = bench.new_folder()
        (root / "nbgrader_config.py").write_text("c = get_config()\n")
        master = bench.new_folder() / "lab.ipynb"
        nbformat.write(_master(), master)
        return timed(root, "autograder", "convert", master)

    yield Row(f"`convert`, {MASTER_QUESTIONS} questions", typical(measure))


def _master() -> nbformat.NotebookNode:
    """A notebook for Otter Assign, in which each question has a public and a hidden test."""
    cells = [new_raw_cell("# ASSIGNMENT CONFIG\nname: lab"), new_code_cell("import numpy as np")]
    for number in range(1, MASTER_QUESTIONS + 1):
        name = f"times_{number}"
        cells += [
            new_raw_cell(f"# BEGIN QUESTION\nname: {name}\npoints: 2"),
            new_markdown_cell(f"Write `{name}(x)`, which multiplies by {number}."),
            new_raw_cell("# BEGIN SOLUTION"),
            new_code_cell(f"def {name}(x):\n    return {number} * x  # SOLUTION"),
            new_raw_cell("# END SOLUTION"),
            new_raw_cell("# BEGIN TESTS"),
            _test_cell(f"{name}(2)", 2 * number),
            _test_cell(f"# HIDDEN\n{name}(-7)", -7 * number),
            new_raw_cell("# END TESTS"),
            new_raw_cell("# END QUESTION"),
        ]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _test_cell(source: str, value: int) -> nbformat.NotebookNode:
    output = new_output("execute_result", {"text/plain": str(value)}, execution_count=1)
    return new_code_cell(source, outputs=[output], execution_count=1)
