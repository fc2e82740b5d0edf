"""Finds the ways in which a private file would reach students, or be missed by code that needs it."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from autograder.authoring.compile import Compiled
from autograder.authoring.copies import SecretFiles
from autograder.authoring.leaks import zipped_files
from autograder.course.layout import Layout, shown
from autograder.course.model import Assignment, Cell, Role
from autograder.course.private import PRIVATE, WHO_READS_IT, is_nearly_private, reads_private
from autograder.disk.contents import Content
from autograder.errors import InputError
from autograder.inlining.test_parts import parts_of


def private_faults(compiled: Compiled, layout: Layout, readable: tuple[str, ...]) -> Iterator[InputError]:
    """An error for each thing about private files that must stop a build."""
    assignment = compiled.assignment
    source = shown(layout.folder("source", assignment.name))
    for folder in sorted({path.partition("/")[0] for path in assignment.files if is_nearly_private(path)}):
        cause = f"This folder would be released: only one that is spelt `{PRIVATE}` is kept from students."
        yield InputError(source / folder, cause, f"Rename it to `{PRIVATE}`, or to something else if it is for them.")
    if assignment.private:
        yield from exposures(assignment, source, readable)
        yield from _readers_outside_the_judge(compiled, source)


def exposures(assignment: Assignment, source: Path, readable: tuple[str, ...]) -> Iterator[InputError]:
    """An error for each private file that a student's code could read: as a copy, by a link or in an open folder."""
    private = SecretFiles(assignment.private if assignment.files else {})
    for path, content in assignment.files.items() if assignment.private else ():
        if original := _copied_from(content, private):
            cause = f"Students get this file, and it is a link to {original} or holds a copy of it."
            yield InputError(source / path, cause, f"Remove it, or take the file out of {PRIVATE}/ if it is no secret.")
    for path in assignment.private if readable else ():
        real = Path(os.path.realpath(source / path))
        is_linked_out = not real.is_relative_to(os.path.realpath(source))
        for folder in readable:
            if real.is_relative_to(folder) and (is_linked_out or Path(folder).is_relative_to(source.resolve())):
                cause = f"Students' code can read this file, since c.Autograder.readable_paths opens {folder}."
                yield InputError(source / path, cause, f"Keep the file itself in {PRIVATE}/, and that folder closed.")


def _copied_from(content: Content, private: SecretFiles) -> str | None:
    """The path of a private file that this file holds, itself or as a member of a zip."""
    parts = chain([content], (member for _, member in zipped_files(content, arrays=True)))
    return next(filter(None, map(private.copied_in, parts)), None)


def _readers_outside_the_judge(compiled: Compiled, source: Path) -> Iterator[InputError]:
    """An error for each cell or module that reads a private file where there is none: in a student's process."""
    assignment = compiled.assignment
    for template in assignment.notebooks:
        for cell in (cell for cell in template.cells if cell.kind == "code"):
            what, code = _run_by_students(cell, template.reference)
            if reads_private(code, assignment.private):
                notebook = compiled.sources[template.name]
                cause = f"{what} reads {PRIVATE}/, but it runs in the student's process, which has no such folder."
                yield InputError(notebook.places.get(cell.cell_id, notebook.path), cause, f"{WHO_READS_IT}.")
    for path, text in assignment.modules.items():
        if reads_private(text, assignment.private):
            cause = f"This module reads {PRIVATE}/, but it runs in the student's process, which has no such folder."
            yield InputError(source / path, cause, f"{WHO_READS_IT}.")


def _run_by_students(cell: Cell, reference: dict[str, str]) -> tuple[str, str]:
    """What a message calls the part of a cell that only a student's process can run, and that part's code."""
    if cell.role.is_answer:
        return "This answer", reference.get(cell.grade_id, cell.source)
    if cell.role is not Role.TEST:
        return "This given cell", cell.source
    if cell.sealed:
        return "The visible part of this test", cell.released
    return "This unsealed test", parts_of(cell).plain
