"""Finds the faults of an assignment's modules, and makes wrong versions of them."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from autograder.authoring.faults import Place
from autograder.authoring.markers import marker_fault, misspelt_solution_marker
from autograder.authoring.mutants import Mutant, mutants
from autograder.code.syntax import DEFINITIONS, try_parse
from autograder.course.model import Assignment
from autograder.course.modules import stub_of
from autograder.course.setting_types import Markers
from autograder.errors import InputError


def module_faults(assignment: Assignment, source: Path, markers: Markers) -> Iterator[InputError]:
    """An error for each module with bad markers, and for each compiled copy of one among the support files."""
    for path, text in assignment.modules.items():
        if fault := marker_fault(text, markers, Place(source / path)):
            yield fault
    stems = {PurePosixPath(path).stem: path for path in assignment.modules}
    for path in assignment.files:
        module = stems.get(PurePosixPath(path).name.partition(".")[0])
        if module and path.endswith((".pyc", ".pyo")):
            cause = f"Students get this file, and it is {module} in compiled form, with the solution."
            yield InputError(source / path, cause, 'Delete it, and add "*.pyc" to c.CourseDirectory.ignore.')


def would_be_modules(assignment: Assignment, source: Path, markers: Markers) -> Iterator[InputError]:
    """An error for each `.py` file that would be released whole because all of its solution markers are misspelt."""
    for path, content in assignment.files.items():
        if path.endswith(".py") and path not in assignment.modules:
            text = bytes(content).decode(errors="replace")
            if fault := misspelt_solution_marker(text, markers, Place(source / path)):
                yield fault


def module_mutants(path: str, text: str, markers: Markers, stub: str | None = None) -> Iterator[tuple[str, Mutant]]:
    """Each mutant of a module, after the id of the answer that it changes. Outside any definition, that is the path.

    With a `stub`, each function or class also comes once as a blank, ahead of its mutants.
    """
    parsed = try_parse(text)
    lines = text.split("\n")
    remaining = mutants(text, markers)
    statements = parsed.body if parsed else []
    for node, following in zip(statements, [*statements[1:], None], strict=False):
        if not isinstance(node, DEFINITIONS):
            continue
        answer = f"{path}:{node.name}"
        start, end = node.lineno - 1, _end_of(node, following, lines)
        solved = "\n".join(lines[start:end])
        if stub is not None and (blank := stub_of(solved, markers, stub)) != solved:
            yield (
                answer,
                Mutant("blank", 0, "the answer", "left blank", "\n".join([*lines[:start], blank, *lines[end:]])),
            )
        yield from ((answer, mutant) for mutant in remaining if start < mutant.line <= end)
        remaining = [mutant for mutant in remaining if not start < mutant.line <= end]
    yield from ((path, mutant) for mutant in remaining)


def _end_of(node: ast.stmt, following: ast.stmt | None, lines: list[str]) -> int:
    """The number of a definition's last line, counting the indented comments below it, such as an end marker."""
    end = node.end_lineno or node.lineno
    limit = following.lineno - 1 if following else len(lines)
    while end < limit and re.match(r"\s|$", lines[end]):
        end += 1
    return end
