"""Stops stock nbgrader from releasing or grading an assignment with private files or modules."""

import glob
from pathlib import Path

from nbgrader.converters import Autograde, BaseConverter, GenerateAssignment, NbGraderException

from autograder.course.config import read_markers
from autograder.course.files import source_files
from autograder.course.modules import modules_among
from autograder.course.private import PRIVATE, is_nearly_private, is_private
from autograder.errors import InputError
from autograder.words import listing


def guard(converter: object) -> None:
    """Have a converter refuse such an assignment before it deletes or copies anything.

    One whose work has been replaced or guarded already is left as it is.
    """
    if not isinstance(converter, GenerateAssignment | Autograde) or "convert_notebooks" in vars(converter):
        return
    convert = converter.convert_notebooks

    def convert_if_safe() -> None:
        try:
            _refuse_unsafe(converter)
        except InputError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None
        convert()

    converter.convert_notebooks = convert_if_safe


def _refuse_unsafe(converter: BaseConverter) -> None:
    """Raise InputError if any assignment that the converter is about to work on needs our own commands."""
    course = converter.coursedir
    for source in map(Path, glob.glob(course.format_path(course.source_directory, ".", course.assignment_id))):
        files = source_files(source, tuple(course.ignore))
        public = {path: content for path, content in files.items() if not is_private(path)}
        hidden = list(modules_among(public, source, read_markers(converter.config)))
        if any(is_private(path) or is_nearly_private(path) for path in files):
            hidden.insert(0, f"{PRIVATE}/")
        if not hidden:
            continue
        name = source.name if glob.has_magic(course.assignment_id) else course.assignment_id
        if isinstance(converter, Autograde):
            cause = f"nbgrader would copy the source's {listing(hidden)} into each student's folder, over their own."
            raise InputError(source, cause, f"Run `autograder grade {name}` instead. Nothing was graded.")
        cause = f"nbgrader would release {listing(hidden)} with all that students must not see."
        raise InputError(source, cause, f"Run `autograder build {name}` instead. Nothing was released.")
