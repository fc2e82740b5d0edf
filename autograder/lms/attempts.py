"""Makes one submission of several attempts, each of which may hold only some of the notebooks."""

from autograder.course.model import Assignment
from autograder.course.setting_types import Options
from autograder.disk.contents import FilesInMemory
from autograder.intake.versions import Pile, named_like
from autograder.lms.unpacking import DistinctFiles
from autograder.words import listing


def merge_attempts(
    attempts: list[FilesInMemory], assignment: Assignment, options: Options, *, additive: bool
) -> tuple[FilesInMemory, list[str]]:
    """The newest version of each notebook, from attempts given newest first, and a note of what the older ones gave.

    Where an LMS takes each upload by itself, attempts are `additive`: other files carry over too. Elsewhere the student
    can delete a file, so an older attempt counts only while a notebook is lacking.
    """
    if len(attempts) == 1:
        return attempts[0], []
    merged = DistinctFiles()
    lacking = {template.name for template in assignment.notebooks}
    carried_over = []
    for age, files in enumerate(attempts):
        if not lacking and not additive:
            break
        meant_as = _notebooks_meant(files, assignment, options)
        for path, data in files.items():
            if meant_as.get(path):
                is_wanted = meant_as[path] in lacking
            elif path in meant_as:  # An unrecognised notebook, which could be one that is lacking.
                is_wanted = bool(lacking) and not merged.has(path)
            else:
                is_wanted = not merged.has(path)
            if is_wanted:
                merged.add(path, data)
                if age > 0:
                    carried_over.append(repr(path))
        if meant_as and not any(meant_as.values()):
            # Nothing but unrecognised notebooks: they may have been meant to replace any, so a person decides.
            lacking.clear()
        else:
            lacking.difference_update(meant_as.values())
    if not carried_over:
        return merged.files, []
    return merged.files, [f"Not in the latest attempt, so kept from an earlier one: {listing(carried_over)}."]


def _notebooks_meant(files: FilesInMemory, assignment: Assignment, options: Options) -> dict[str, str | None]:
    """For each notebook file, the assignment's notebook that it is meant to be, or None if nothing tells."""
    pile = Pile(assignment, options)
    pile.add(dict(files))
    guesses = {path: named_like(path, assignment.notebooks) for path in pile.rejected}
    known = {version.path: name for name, versions in pile.versions.items() for version in versions}
    return {path: template.name if template else None for path, template in guesses.items()} | known
