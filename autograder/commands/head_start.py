"""Starts an assignment's fork servers before it is compiled, so that they import its libraries meanwhile."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from autograder.code.imports import possible_modules
from autograder.course.settings import Course
from autograder.engine.pool import LocalPool, cores
from autograder.grading.jobs import installed_only, make_policy


@contextmanager
def head_start(course: Course, name: str) -> Iterator[LocalPool]:
    """A pool for any number of graders of one assignment. The first of them gives it the files."""
    modules: list[str] = []
    for path in course.layout.notebooks(name):
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):  # Compiling says what is wrong.
            cells = (cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code")
            modules += [module for cell in cells for module in possible_modules("".join(cell["source"]))]
    beside = (path.name for path in course.layout.folder("source", name).glob("*"))
    policy = make_policy(course.running, sandbox=True)
    with closing(LocalPool(policy, cores(), installed_only(beside, modules))) as pool:
        yield pool
