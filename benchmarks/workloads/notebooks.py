"""Writes a course of one notebook, and hands in a student's answers to it."""

import json
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

Notebook = dict[str, Any]
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def marked_cell(source: str, grade_id: str, *, solution: bool = False, points: int = 0) -> nbformat.NotebookNode:
    """A code cell with nbgrader's metadata: an answer, a test if it has points, and otherwise given code."""
    marks = {"schema_version": 3, "grade_id": grade_id, "grade": points > 0, "solution": solution}
    marks |= {"locked": not solution, "task": False}
    if points:
        marks["points"] = points
    return new_code_cell(source, id=grade_id, metadata={"nbgrader": marks})


def hidden(source: str) -> str:
    """Code as the hidden region of a test."""
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def write_course(root: Path, name: str, cells: list[nbformat.NotebookNode]) -> Path:
    """Write a course with default settings and one assignment of these cells. Returns the assignment's folder."""
    folder = root / "source" / name
    folder.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / f"{name}.ipynb")
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    return folder


def read_notebook(path: Path) -> Notebook:
    """Read a notebook without validating it, which would take longer than all the rest."""
    return json.loads(path.read_bytes())


def save_notebook(path: Path, notebook: Notebook) -> None:
    """Write a notebook in Jupyter's layout, with each source as a list of lines."""
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1))


def student_id(number: int) -> str:
    """The id of the simulated student with this number. Ids sort as their numbers do."""
    return f"sim-{number:05}"


def hand_in(root: Path, name: str, number: int, sources: dict[str, str]) -> None:
    """Submit the released notebook for a student, with these sources by cell id."""
    notebook = read_notebook(root / "release" / name / f"{name}.ipynb")
    for cell in notebook["cells"]:
        cell["source"] = sources.get(cell["id"], cell["source"])
    save_notebook(root / "submitted" / student_id(number) / name / f"{name}.ipynb", notebook)
