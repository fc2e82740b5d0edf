"""Reads the work of the class, and of people outside it, into parts that are each compared with their like."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from autograder.code.lines import blocks_of
from autograder.course.model import Assignment, Files, Role
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.folders import read_inside
from autograder.intake.model import Submission
from autograder.intake.prepare import prepare
from autograder.similarity.features import Given

ADDED_CELLS, OWN_FILES = "added cells", "own files"


class Part(NamedTuple):
    """A place in an assignment at which students write."""

    notebook: str  # Empty for a file.
    id: str  # An answer's grade_id, a module's path, ADDED_CELLS or OWN_FILES.
    is_code: bool


class AuthorWork(Struct, frozen=True, kw_only=True):
    """One student's work, or that of someone from `--against`."""

    name: str
    texts: dict[Part, str]
    is_outside: bool = False
    group: str = ""  # Members of one group are no pair.
    is_unreadable: bool = False


def given_by(assignment: Assignment) -> Given:
    """All that students were given."""
    cells = [cell for template in assignment.notebooks for cell in template.cells]
    code = [cell.released for cell in cells if cell.kind == "code"]
    code += [
        bytes(content).decode(errors="replace") for path, content in assignment.files.items() if path.endswith(".py")
    ]
    return Given.of(code, [cell.released for cell in cells if cell.kind != "code"])


def read_author(assignment: Assignment, submission: Submission, options: Options) -> AuthorWork:
    """What one submission holds that was not given, after the repairs that grading would make."""
    prepared = prepare(assignment, submission, options)
    texts: dict[Part, list[str]] = defaultdict(list)
    for template, sheet in zip(assignment.notebooks, prepared.sheets, strict=True):
        released = {cell.released.strip() for cell in template.cells}
        for cell in sheet.cells:
            if (cell.role.is_answer or cell.role is Role.PLAIN) and cell.source.strip() not in (*released, ""):
                texts[Part(sheet.name, cell.grade_id or ADDED_CELLS, cell.kind == "code")].append(cell.source)
    for path, content in prepared.files.items():
        if path.endswith(".py") and content != assignment.files.get(path):
            texts[Part("", path if path in assignment.files else OWN_FILES, True)].append(
                bytes(content).decode(errors="replace")
            )
    joined = {part: "\n\n".join(pieces) for part, pieces in texts.items()}
    return AuthorWork(
        name=submission.student, texts=joined, is_unreadable=any(sheet.problem for sheet in prepared.sheets)
    )


def outside_work(folder: Path, assignment: Assignment) -> Iterator[list[Path]]:
    """The files of each author under a folder of earlier submissions or published solutions.

    A folder is one author's, unless it has more notebooks than the assignment. Then each is by itself, as each `.py`
    file is in a folder that has no notebook.
    """
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
        is_hidden = any(name.startswith(".") for name in path.relative_to(folder).parts)
        if path.suffix.lower() in (".ipynb", ".py", ".zip") and path.is_file() and not is_hidden:
            by_folder[path.parent].append(path)
    for paths in by_folder.values():
        notebooks = [path for path in paths if path.suffix.lower() == ".ipynb"]
        yield from [paths] if 0 < len(notebooks) <= len(assignment.notebooks) else ([path] for path in paths)


def outside_submission(name: str, paths: list[Path], assignment: Assignment, options: Options) -> Submission:
    """Some files from outside as a submission. A script alone stands for each notebook, with a cell for each block."""
    files: Files = {path.name: read_inside(path.parent, path.name, options.max_notebook_mb * MB) for path in paths}
    if len(paths) == 1 and paths[0].suffix.lower() == ".py" and paths[0].name not in assignment.files:
        blocks = blocks_of(bytes(files.pop(paths[0].name)).decode(errors="replace"))
        notebook = json.dumps({"cells": [{"cell_type": "code", "source": block} for block in blocks]}).encode()
        files = {f"{template.name}.ipynb": notebook for template in assignment.notebooks}
    return Submission(student=name, files=files)
