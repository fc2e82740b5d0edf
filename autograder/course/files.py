"""The instructor's support files of an assignment."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.model import Files
from autograder.course.setting_types import SourceSettings


def support_files(layout: Layout, name: str) -> Files:
    """Every file that nbgrader would release beside the notebooks. The instructor's own links are followed."""
    source, files = layout.folder("source", name), {}

    def wanted(entry: str) -> bool:
        return not any(fnmatchcase(entry, pattern) for pattern in (*layout.ignore, "*.ipynb"))

    for folder, folders, names in os.walk(source, followlinks=True):
        folders[:] = sorted(filter(wanted, folders))
        for path in (Path(folder, entry) for entry in sorted(filter(wanted, names))):
            files[path.relative_to(source).as_posix()] = path.read_bytes()
    return files


def student_owned(sources: SourceSettings, name: str) -> frozenset[str]:
    """The support files that students edit and hand in."""
    return frozenset(os.path.normpath(path) for path in sources.student_owned.get(name, ()))
