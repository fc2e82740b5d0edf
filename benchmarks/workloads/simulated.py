"""The workloads whose class is the demo's simulation: the bundled assignments, and the cookbook."""

import shutil
import sys
from pathlib import Path

from autograder.course.settings import load_course
from autograder.demo.simulate import simulate_class
from benchmarks.timing import timed
from benchmarks.workloads.notebooks import read_notebook, save_notebook

TESTS = Path(__file__).parents[2] / "tests"
# The tests make a course of docs/cookbook.md. They import each other from their own folder, so this runs there.
WRITE_COOKBOOK = """import pathlib, sys
from cookbook.cookbook import write_cookbook
write_cookbook(pathlib.Path(sys.argv[1]), sealed=False)"""
FIRST_BEYOND_NBGRADER = "classify"  # This question of the cookbook has a private file, and the next has a module.
TESTS_BEYOND_NBGRADER = ("test_classify", "test_precision", "test_f1")


def write_bundled(root: Path, _: str) -> None:
    """Write the bundled course."""
    timed(root.parent, "autograder", "init", root.name)


def write_cookbook(root: Path, _: str) -> None:
    """Write a course whose one assignment has the ten questions of docs/cookbook.md."""
    timed(TESTS, sys.executable, "-c", WRITE_COOKBOOK, root)


def submit(root: Path, name: str, students: int) -> None:
    """Hand in a class's work: right answers, the assignment's named mistakes, other slips and blanks."""
    simulate_class(load_course(root), name, students, accidents=False)


def cut_cookbook_for_nbgrader(root: Path) -> None:
    """Take out of the source and the submissions the last two questions, which nbgrader can't grade."""
    shutil.rmtree(root / "source/cookbook/private")
    for module in list(root.glob("**/metrics.py")):
        module.unlink()
    for path in root.glob("**/cookbook.ipynb"):
        notebook = read_notebook(path)
        grade_ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
        del notebook["cells"][grade_ids.index(FIRST_BEYOND_NBGRADER) :]
        save_notebook(path, notebook)
