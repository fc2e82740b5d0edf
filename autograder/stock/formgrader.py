"""Hands the formgrader's Generate, Autograde and Generate Feedback buttons over to our commands.

No setting replaces one of nbgrader's converters, and its hooks can't stop one: they run after the old output is
deleted, and their errors are ignored. But a converter builds its exporter first, from a class that the
configuration names, so the exporter is where we step in.
"""

import os
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde, BaseConverter, GenerateAssignment, GenerateFeedback, NbGraderException

from autograder.course.config import CONFIG_FILE
from autograder.course.locks import NEVER_WAIT
from autograder.stock.refusal import guard


class Handover(NotebookExporter):
    """Makes the converter that builds it run our command in place of its own work, where we have a safer one."""

    def __init__(self, *, parent: BaseConverter, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        if arguments := _our_arguments(parent):
            root = Path(parent.coursedir.root)
            folder = root if (root / CONFIG_FILE).exists() else Path.cwd()
            parent.convert_notebooks = partial(_run, parent, arguments, folder)
        else:
            guard(parent)


def _our_arguments(converter: BaseConverter) -> list[str] | None:
    """The arguments of our command that replaces this converter's work, or None to leave the work to nbgrader.

    Whoever types `nbgrader autograde` has asked for nbgrader by name. Its feedback is always replaced, since it
    would show the hidden tests.
    """
    student, assignment = converter.coursedir.student_id, converter.coursedir.assignment_id
    whose = [] if student == "*" else [f"--student={student}"]
    from_button = isinstance(converter.parent, NbGraderAPI)
    if isinstance(converter, GenerateFeedback):
        return ["feedback", *whose, "--", assignment]
    if from_button and isinstance(converter, Autograde):
        return ["grade", *whose, *(["--force"] if converter.force else []), "--", assignment]
    if from_button and isinstance(converter, GenerateAssignment):
        return ["build", "--", assignment]
    return None


def _run(converter: BaseConverter, arguments: list[str], folder: Path) -> None:
    """Run our command, and pass its output and its failure on in nbgrader's own way."""
    # A process of its own, because the grader forks and handles signals, and Jupyter's server has threads.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "autograder", *arguments],
        cwd=folder,
        env=os.environ | {NEVER_WAIT: "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    command = shlex.join(["autograder", *(word for word in arguments if word != "--")])
    if done.returncode:
        converter.log.error("%s\n%s", command, done.stdout.rstrip())
        raise NbGraderException(f"`{command}` stopped. {_cause(done.stdout)}")
    converter.log.info("%s\n%s", command, done.stdout.rstrip())


def _cause(output: str) -> str:
    """The line after the first `error: WHERE`, for the dialog's headline."""
    found = re.search(r"^error: .*\n +(.*)", output, re.MULTILINE)
    return f"{found[1]} The log says more." if found else "The log says why."
