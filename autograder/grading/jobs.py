"""Makes the engine's policy and jobs out of a course's settings and prepared submissions."""

import json
import re
import zlib
from collections.abc import Iterable

from autograder.code.imports import possible_modules
from autograder.course.model import Assignment, Files, Role
from autograder.course.setting_types import RunSettings
from autograder.engine.job import Policy, Program, Step
from autograder.engine.students_modules import placeholders
from autograder.intake.model import Sheet, opens_notebooks

UNTIMED_SECONDS = 1800  # For a cell and for a notebook, where the course has turned nbgrader's time-out off.
# A notebook's time limit is CELLS_A_NOTEBOOK times a cell's, plus TIMES_THE_REFERENCE times what the reference took.
CELLS_A_NOTEBOOK = 6
TIMES_THE_REFERENCE = 3
LEAST_PATIENCE = 2.0  # Seconds, in which most endless loops are proved.
# Importing such a module starts a program, or switches a feature on.
ACTS_ON_IMPORT = re.compile(r"__main__|\.enable_")
NEVER_PRELOADED = ("autograder", "this", "antigravity")


def make_policy(running: RunSettings, *, sandbox: bool) -> Policy:
    """The limits and the sandbox under which every job of a course runs."""
    options = running.options
    return Policy(
        sandbox=sandbox,
        readable=running.readable,
        private=running.private,
        network=options.network,
        environment=options.environment,
        cell_seconds=running.cell_seconds or options.notebook_seconds or UNTIMED_SECONDS,
        memory_mb=options.memory_mb,
        processes=options.processes,
        disk_mb=options.disk_mb,
        output_mb=options.output_mb,
    )


def notebook_seconds(running: RunSettings, reference_seconds: float) -> float:
    """The time that a notebook's cells may take together."""
    if running.options.notebook_seconds:
        return running.options.notebook_seconds
    allowance = running.cell_seconds * CELLS_A_NOTEBOOK if running.cell_seconds else UNTIMED_SECONDS
    return allowance + TIMES_THE_REFERENCE * round(reference_seconds)


def patience(reference_seconds: Iterable[float], policy: Policy) -> float | None:
    """How long one cell of a student's may hold up the class. None if that is not much less than its whole time."""
    seconds = LEAST_PATIENCE + TIMES_THE_REFERENCE * max(reference_seconds, default=0)
    return seconds if seconds <= policy.cell_seconds / 4 else None


def given_files(assignment: Assignment) -> Files:
    """The assignment's files that are the same for every student."""
    return {name: content for name, content in assignment.files.items() if name not in assignment.student_owned}


def judges_files(assignment: Assignment) -> Files:
    """What the judge has besides the given files: the private ones, and a placeholder for each module."""
    return assignment.private | placeholders(assignment.modules)


def imported_modules(assignment: Assignment) -> tuple[str, ...]:
    """What the source imports, less its own modules. Names that turn out not to be modules do no harm."""
    sources = [cell.source for notebook in assignment.notebooks for cell in notebook.cells if cell.kind == "code"]
    sources += [source for notebook in assignment.notebooks for source in notebook.reference.values()]
    sources += [
        bytes(content).decode(errors="replace") for name, content in assignment.files.items() if name.endswith(".py")
    ]
    sources += assignment.modules.values()
    modules = [module for source in sources for module in possible_modules(source)]
    return installed_only([*assignment.files, *assignment.private], modules)


def installed_only(own_files: Iterable[str], modules: list[str]) -> tuple[str, ...]:
    """The modules to preload: `numpy.random`, and those of these that aren't local and don't act on import."""
    local = {re.split(r"[/.]", name)[0] for name in own_files}.union(NEVER_PRELOADED)
    names = dict.fromkeys(
        name for name in modules if name.partition(".")[0] not in local and not ACTS_ON_IMPORT.search(name)
    )
    return ("numpy.random", *names)


def make_program(student: str, sheet: Sheet, steps: list[Step], seconds: float) -> Program:
    """One notebook's steps as a program, with a seed that depends only on the student and the notebook's name."""
    return Program(tuple(steps), zlib.crc32(f"{student}/{sheet.name}".encode(errors="replace")), seconds)


def sibling_notebooks(sheets: tuple[Sheet, ...]) -> Files:
    """The notebooks as the student has them, for `%run` and the like. Empty if no cell may want them."""
    if not opens_notebooks(sheets):
        return {}
    files: Files = {}
    for sheet in (sheet for sheet in sheets if not sheet.missing and not sheet.problem):
        texts = (
            cell.released if cell.role is Role.TEST else cell.source for cell in sheet.cells if cell.kind == "code"
        )
        blank: dict[str, object] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {"cells": [blank | {"source": text} for text in texts], "nbformat": 4, "nbformat_minor": 4}
        files[f"{sheet.name}.ipynb"] = json.dumps(notebook | {"metadata": {}}).encode()
    return files
