"""Writes the files that `nbgrader release_feedback` needs beside the pages, to get them to their student."""

import os
import secrets
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.results import StudentResult
from autograder.disk.folders import read_inside
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP
from autograder.pages.rendering import render, save

MAX_OTHER_NAMES = 20
MAX_NAME_BYTES = 240  # Leaves room for a draft's longer name.


def address_pages(layout: Layout, course_id: str, name: str, result: StudentResult, pages: dict[str, bytes]) -> None:
    """Write the exchange's secret and timestamp files, and a page for each notebook handed in under another name."""
    graded, folder = (layout.folder(step, name, result.student) for step in ("autograded", "feedback"))
    submitted = result.attempt.folder(layout, name, result.student)

    # The graded copy comes first: a later submission may have been collected, and these pages are not about it.
    secret = _first_text(SECRET, graded, submitted)
    # Release stops for the whole class at the first folder that lacks either file.
    save(layout, folder / SECRET, secret or _first_text(SECRET, folder) or secrets.token_hex(64).encode())
    save(layout, folder / TIMESTAMP, _first_text(TIMESTAMP, graded, submitted))
    if not secret or not pages:
        return
    # A student fetches by the names in their own copy, and JupyterLab offers feedback only if each name has a page.
    files = [path.name for path in submitted.glob("[!.]*.ipynb") if len(os.fsencode(path.name)) <= MAX_NAME_BYTES]
    for stem, page in _under_other_names(layout, course_id, name, result, pages, sorted(files)).items():
        save(layout, folder / f"{stem}.html", page)


def _under_other_names(
    layout: Layout, course_id: str, name: str, result: StudentResult, pages: dict[str, bytes], files: list[str]
) -> dict[str, bytes]:
    """A page for each of the student's files that has none under its own name."""
    graded_as = {path: notebook for notebook, path in result.paths.items() if path in files and notebook in pages}
    own_pages = {file.removesuffix(".ipynb") for file in files}.intersection(pages)
    others = [file for file in files if file.removesuffix(".ipynb") not in pages]
    chosen = {file: _page_for(file, graded_as) for file in others if file in graded_as}
    # Pages that no file of the student's would fetch, such as one that says why two rival versions were not graded.
    # Any free name will carry such a page to the student.
    unreachable = [notebook for notebook in pages if notebook not in own_pages and notebook not in chosen.values()]
    not_graded = [file for file in others if file not in chosen][:MAX_OTHER_NAMES]
    chosen |= dict(zip(not_graded, unreachable, strict=False))
    found = {file: pages[notebook] for file, notebook in chosen.items()}
    for file in not_graded[len(unreachable) :]:
        found[file] = render("feedback_other.html", course=course_id, assignment=name, file=file, student=result)
    return {file.removesuffix(".ipynb"): page for file, page in found.items()}


def _page_for(file: str, graded_as: dict[str, str]) -> str:
    """The notebook whose page a student's file should carry.

    That is the one that the file was graded as. But if another file has taken that notebook's name, and with it its
    page, the two files trade pages.
    """
    notebook = graded_as[file]
    return _page_for(f"{notebook}.ipynb", graded_as) if f"{notebook}.ipynb" in graded_as else notebook


def _first_text(name: str, *folders: Path) -> bytes:
    """The content of the first of these folders' files of this name that holds plain text."""
    found = (read_inside(folder, name, 1000) for folder in folders)
    return next((content for content in found if content.isascii() and content.strip()), b"")
