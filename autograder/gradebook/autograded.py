"""A student's folder under autograded/: written aside first, then moved into place."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from autograder.course.layout import Layout
from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.results import CellResult, GradedNotebook, GradedSubmission, RanCell, State
from autograder.disk.folders import remove
from autograder.gradebook.copies import SharedCopies
from autograder.gradebook.defuse import defuse

CELL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def _marks(cell: Cell) -> dict[str, Any]:
    marks = {
        "schema_version": 3,
        "grade_id": cell.grade_id,
        "cell_type": cell.kind,
        "grade": cell.role in (Role.WRITTEN, Role.TEST),
        "solution": cell.role.is_answer,
        "locked": not cell.role.is_answer,
        "task": cell.role is Role.TASK,
    }
    return marks | {"points": cell.points} if cell.role.has_points else marks


def _for_grader(result: CellResult) -> list[dict[str, Any]]:
    """The verdict, as the first output of its test, where the formgrader shows it."""
    if result.state is State.PASSED:
        return []
    names = f" [{', '.join(result.mistakes)}]" if result.mistakes else ""
    reason = f" ({result.review_reason})" if result.review_reason else ""
    said = result.detail if result.state is State.REVIEW else result.message
    text = f"autograder: {result.state}{reason}{names}\n{said}\n"
    return [{"output_type": "stream", "name": "stdout", "text": text}]


def _cell(ran: RanCell, result: CellResult | None, count: int) -> dict[str, Any]:
    cell, metadata, ours = ran.cell, dict[str, Any](), dict[str, Any]()
    if cell.grade_id:
        metadata["nbgrader"] = _marks(cell)
    if cell.role in (Role.TEST, Role.TASK):
        ours["released"] = cell.released
    if ours:
        metadata["autograder"] = ours
    written: dict[str, Any] = {"cell_type": cell.kind, "metadata": metadata, "source": cell.authored or cell.source}
    if cell.kind == "code":
        verdict = _for_grader(result) if result and cell.role is Role.TEST else []
        written |= {"execution_count": count, "outputs": verdict + ran.outputs}
    elif cell.attachments:
        written["attachments"] = cell.attachments
    return defuse(written)


def notebook_json(template: Template, notebook: GradedNotebook, notes: tuple[str, ...]) -> bytes:
    results, cells, count = {result.grade_id: result for result in notebook.results}, [], 0
    if notes:
        # Indented, so that a file name in a note is shown and never read as Markdown.
        listed = "".join(f"\n    {line}" for note in notes for line in note.splitlines())
        source = f"**Notes from autograder**\n{listed}"
        heading = {"cell_type": "markdown", "metadata": {"autograder": {"notes": True}}, "source": source}
        cells.append(defuse(heading) | {"id": "autograder-notes"})
    taken = {"autograder-notes"}
    for position, ran in enumerate(notebook.cells):
        count += ran.cell.kind == "code"
        cell_id = ran.cell.cell_id if CELL_ID.fullmatch(ran.cell.cell_id) else f"cell-{position}"
        while cell_id in taken:
            cell_id = f"{position}-{cell_id}"[:64]
        taken.add(cell_id)
        cells.append(_cell(ran, results.get(ran.cell.grade_id), count) | {"id": cell_id})
    metadata: dict[str, Any] = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    if template.kernelspec:
        metadata["kernelspec"] = template.kernelspec
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return msgspec.json.format(msgspec.json.encode(whole), indent=1) + b"\n"


class Folders:
    def __init__(self, layout: Layout, assignment: Assignment, file_mode: int) -> None:
        self._layout, self._assignment, self._mode = layout, assignment, file_mode
        self._shared = layout.is_shared
        self._copies = SharedCopies(layout, assignment, file_mode)

    def _paths(self, student: str) -> tuple[Path, Path]:
        final = self._layout.folder("autograded", self._assignment.name, student)
        return final, final.with_name(f".{final.name}.new")

    def is_whole(self, student: str) -> bool:
        final, staged = self._paths(student)
        notebooks = (f"{final}/{template.name}.ipynb" for template in self._assignment.notebooks)
        return all(map(os.path.exists, notebooks)) and not os.path.exists(staged)

    def stage(self, graded: GradedSubmission) -> None:
        final, staged = self._paths(graded.student)
        remove(str(staged))
        files = {name: content for name, content in graded.files.items() if not name.endswith(".ipynb")}
        for template, notebook in zip(self._assignment.notebooks, graded.notebooks, strict=True):
            files[f"{template.name}.ipynb"] = notebook_json(template, notebook, graded.notes)
        files = {name: content for name, content in files.items() if ".ipynb/" not in name}
        for folder in sorted({staged, *((staged / name).parent for name in files if "/" in name)}):
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            original = self._copies.original(name, content)
            if not (original and self._copies.link(original, staged / name)):
                with open(f"{staged}/{name}", "xb") as file:
                    file.write(content)
                    os.fchmod(file.fileno(), self._mode)
            if original:
                self._copies.remember(original, staged / name, final / name)
        if self._shared:
            for folder in (final.parent.parent, final.parent, staged, *filter(Path.is_dir, staged.rglob("*"))):
                with suppress(PermissionError):
                    folder.chmod(folder.stat().st_mode | 0o2770)

    def publish(self, student: str) -> None:
        """The staged folder goes last: while it exists, the next run knows that this student is unfinished."""
        final, staged = self._paths(student)
        old = final.with_name(f".{final.name}.old")
        remove(str(old))
        with suppress(FileNotFoundError):
            final.rename(old)
            remove(str(old))
        staged.rename(final)

    def discard(self, student: str) -> None:
        remove(str(self._paths(student)[1]))
