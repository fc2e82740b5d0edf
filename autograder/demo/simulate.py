"""Hands in the work of a simulated class, with the accidents that real classes have."""

import json
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec

from autograder.course.model import Files
from autograder.course.settings import Course
from autograder.demo.answers import Paper
from autograder.disk.folders import write_folder
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import Person, enrol
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP

DUE = datetime(2026, 1, 16, 17)  # In UTC. Simulated work arrives in the days before it, unless it is late.


@dataclass
class _Work:
    notebooks: dict[str, Any]  # By file name: a notebook, or the bytes that are left of one.
    time: datetime


def _rename(work: _Work, name: str) -> None:
    work.notebooks[name.replace(".ipynb", " (1).ipynb")] = work.notebooks.pop(name)


def _crash(work: _Work, name: str) -> None:
    cells = work.notebooks[name]["cells"]
    source = "# A scratch cell that takes the kernel down.\nimport os\nos._exit(1)"
    scratch: dict[str, Any] = {"id": "scratch"} if "id" in cells[0] else {}
    scratch |= {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
    cells.insert(len(cells) // 2, scratch)


def _lose_metadata(work: _Work, name: str) -> None:
    for cell in work.notebooks[name]["cells"]:
        cell["metadata"] = {}


def _truncate(work: _Work, name: str) -> None:
    whole = _saved(work.notebooks[name])
    work.notebooks[name] = whole[: len(whole) // 2]


def _delay(work: _Work, name: str) -> None:
    work.time = DUE + timedelta(hours=5, minutes=12)


def _forget(work: _Work, name: str) -> None:
    work.notebooks.clear()


ACCIDENTS: dict[str, Callable[[_Work, str], None]] = {
    "renamed a notebook": _rename,
    "crashed the kernel in a scratch cell": _crash,
    "lost all cell metadata": _lose_metadata,
    "uploaded half a file": _truncate,
    "was late": _delay,
    "handed in nothing": _forget,
}


def simulate_class(
    course: Course, name: str, students: int, *, seed: int = 0, accidents: bool = True
) -> dict[str, str]:
    """Enrol sim-01, sim-02 and so on, and write their work on a built assignment into submitted/.

    The same seed gives the same files. One student in five has an accident. Returns each student's, or "".
    """
    assignment, rng = load_assignment(course.gradebook, course.sources, name), random.Random(seed)
    papers = {f"{one.name}.ipynb": Paper(one, course.markers, rng) for one in assignment.notebooks}
    release = course.layout.folder("release", assignment.name)
    try:
        blanks = {file: (release / file).read_bytes() for file in papers}
    except FileNotFoundError as error:
        raise InputError(error.filename, "This notebook has not been released.", "Run `autograder build`.") from None
    owned: Files = {path: content for path, content in assignment.files.items() if path in assignment.student_owned}
    ids = [f"sim-{number:0{max(2, len(str(students)))}}" for number in range(1, students + 1)]
    unlucky = rng.sample(ids, students // 5 if accidents else 0)
    fates = dict.fromkeys(ids, "") | {one: list(ACCIDENTS)[n % len(ACCIDENTS)] for n, one in enumerate(unlucky)}
    for student, fate in fates.items():
        weakness, habits = rng.betavariate(1.1, 3.6), set[str]()
        work = _Work({}, DUE - timedelta(seconds=round(60 + rng.expovariate(1 / 50_000))))
        for file, paper in papers.items():
            work.notebooks[file] = _filled(blanks[file], paper.answer(weakness, habits, rng))
        if fate:
            ACCIDENTS[fate](work, rng.choice(list(papers)))
        folder = course.layout.folder("submitted", assignment.name, student)
        shutil.rmtree(folder, ignore_errors=True)
        if work.notebooks:
            receipts = {
                TIMESTAMP: f"{work.time:%Y-%m-%d %H:%M:%S.%f} UTC".encode(),
                SECRET: rng.randbytes(64).hex().encode(),
            }
            write_folder(folder, {file: _saved(book) for file, book in work.notebooks.items()} | owned | receipts)
    enrol(course.gradebook, map(Person, ids))
    return fates


def _filled(blank: bytes, answers: dict[str, str]) -> dict[str, Any]:
    notebook: dict[str, Any] = json.loads(blank)
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
    return notebook


def _saved(notebook: Any) -> bytes:
    return notebook if isinstance(notebook, bytes) else msgspec.json.format(msgspec.json.encode(notebook), indent=1)
