"""Makes one submission of several attempts, each of which may hold only some of the notebooks."""

from autograder.course.model import Assignment, Files
from autograder.course.setting_types import Options
from autograder.intake.versions import Pile, named_like
from autograder.lms.contents import Folder
from autograder.words import listing


def _notebooks(files: Files, assignment: Assignment, options: Options) -> dict[str, str | None]:
    """For each notebook file, the assignment's notebook that it is meant to be."""
    pile = Pile(assignment, options)
    pile.add(files)
    guesses = {path: named_like(path, assignment.notebooks) for path in pile.rejected}
    known = {version.path: name for name, versions in pile.versions.items() for version in versions}
    return {path: template.name if template else None for path, template in guesses.items()} | known


def overlay(
    layers: list[Files], assignment: Assignment, options: Options, *, additive: bool
) -> tuple[Files, list[str]]:
    """The newest version of each notebook, from layers given newest first, and a note of what the older ones gave.

    Where an LMS takes each upload by itself, layers are `additive`: other files carry over too. Elsewhere the student
    can delete a file, so an older layer counts only while a notebook is lacking.
    """
    if len(layers) == 1:
        return layers[0], []
    folder, lacking, carried = Folder(), {template.name for template in assignment.notebooks}, []
    for age, files in enumerate(layers):
        if not lacking and not additive:
            break
        notebooks = _notebooks(files, assignment, options)
        for path, data in files.items():
            name = notebooks.get(path)
            if name in lacking if name else not folder.has(path) and (lacking or path not in notebooks):
                folder.add(path, data)
                carried += [repr(path)] if age else []
        # An attempt of nothing but unrecognised notebooks may have been meant to replace any, so a person decides.
        lacking = lacking - set(notebooks.values()) if any(notebooks.values()) or not notebooks else set()
    note = f"Not in the latest attempt, so kept from an earlier one: {listing(carried)}."
    return folder.files, [note] if carried else []
