"""The files beside an assignment's source notebooks: support files, modules and private files."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from autograder.course.jupytext import is_paired
from autograder.course.layout import Layout
from autograder.course.model import Assignment, Files
from autograder.course.modules import code_stub, modules_among, stub_of
from autograder.course.private import is_private
from autograder.course.setting_types import SourceSettings
from autograder.disk.contents import ContentReader


def source_files(source: Path, ignore: tuple[str, ...]) -> Files:
    """Every file that nbgrader would release beside the notebooks. The instructor's own links are followed."""
    files, reader = {}, ContentReader()

    def wanted(entry: str) -> bool:
        return not any(fnmatchcase(entry, pattern) for pattern in (*ignore, "*.ipynb"))

    for folder, folders, names in os.walk(source, followlinks=True):
        folders[:] = sorted(filter(wanted, folders))
        for path in (Path(folder, entry) for entry in sorted(filter(wanted, names))):
            files[path.relative_to(source).as_posix()] = reader.read(path)
    return files


def _without_pairs(source: Path, ignore: tuple[str, ...]) -> Files:
    """The source's files, less Jupytext's copies of its notebooks, which hold all the answers."""
    files = source_files(source, ignore)
    return {path: content for path, content in files.items() if not is_paired(source / path, source)}


def support_files(layout: Layout, name: str) -> Files:
    """The source's files that are not private, as they stand there."""
    files = _without_pairs(layout.folder("source", name), layout.ignore)
    return {path: content for path, content in files.items() if not is_private(path)}


def read_assignment(sources: SourceSettings, name: str) -> Assignment:
    """An assignment without its notebooks: the other files of its source folder, sorted by who may have them."""
    folder = sources.layout.folder("source", name)
    everything = _without_pairs(folder, sources.layout.ignore)
    files = {path: content for path, content in everything.items() if not is_private(path)}
    modules = modules_among(files, folder, sources.markers)
    for path, text in modules.items():
        files[path] = stub_of(text, sources.markers, code_stub(sources.nbgrader_config)).encode()
    return Assignment(
        name=name,
        notebooks=(),
        files=files,
        student_owned=frozenset(map(os.path.normpath, [*sources.student_owned.get(name, ()), *modules])),
        modules=modules,
        private={path: content for path, content in everything.items() if is_private(path)},
    )
