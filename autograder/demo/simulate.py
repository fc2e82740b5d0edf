"""Hands in the work of a simulated class, with the accidents that real classes have."""

import json
import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

import msgspec

from autograder.course.model import Files
from autograder.course.settings import Course
from autograder.demo.answers import Paper, SimulatedStudent, modules_paper
from autograder.disk.folders import write_folder
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import Person, enrol
from autograder.inlining.keys import named_mistakes
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP

DUE = datetime(2026, 1, 16, 17)  # In UTC. Simulated work arrives in the days before it, unless it is late.


@dataclass
class _SimulatedWork:
    """What one simulated student is about to hand in, and when."""

    notebooks: dict[str, Any]  # By file name: a notebook, or the bytes that are left of one.
    modules: Files  # Those that the student worked on.
    time: datetime


def _rename_notebook(work: _SimulatedWork, name: str) -> None:
    work.notebooks[name.replace(".ipynb", " (1).ipynb")] = work.notebooks.pop(name)


def _add_crashing_cell(work: _SimulatedWork, name: str) -> None:
    cells = work.notebooks[name]["cells"]
    source = "# A scratch cell that takes the kernel down.\nimport os\nos._exit(1)"
    scratch: dict[str, Any] = {"id": "scratch"} if "id" in cells[0] else {}
    scratch |= {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
    cells.insert(len(cells) // 2, scratch)


def _lose_metadata(work: _SimulatedWork, name: str) -> None:
    for cell in work.notebooks[name]["cells"]:
        cell["metadata"] = {}


def _cut_file_in_half(work: _SimulatedWork, name: str) -> None:
    whole = _file_content(work.notebooks[name])
    work.notebooks[name] = whole[: len(whole) // 2]


def _hand_in_late(work: _SimulatedWork, name: str) -> None:
    work.time = DUE + timedelta(hours=5, minutes=12)


def _hand_in_nothing(work: _SimulatedWork, name: str) -> None:
    work.notebooks.clear()


# By the words that the demo prints. Each function changes the work, and is given the file name of one of its notebooks.
ACCIDENTS: dict[str, Callable[[_SimulatedWork, str], None]] = {
    "renamed a notebook": _rename_notebook,
    "crashed the kernel in a scratch cell": _add_crashing_cell,
    "lost all cell metadata": _lose_metadata,
    "uploaded half a file": _cut_file_in_half,
    "was late": _hand_in_late,
    "handed in nothing": _hand_in_nothing,
}


def simulate_class(
    course: Course, name: str, students: int, *, seed: int = 0, accidents: bool = True
) -> dict[str, str]:
    """Enrol sim-01, sim-02 and so on, and write their work on a built assignment into submitted/.

    The same seed gives the same files. One student in five has an accident, unless `accidents` is false. Returns each
    student's accident as a key of ACCIDENTS, or "" for none.
    """
    assignment = load_assignment(course.gradebook, course.sources, name)
    rng = random.Random(seed)
    papers = {
        f"{template.name}.ipynb": Paper(template, course.markers, rng, named_mistakes(template))
        for template in assignment.notebooks
    }
    modules = modules_paper(assignment, course.markers, rng) if assignment.modules else None
    blanks = _read_released(course.layout.folder("release", assignment.name), papers)
    student_files = {path: content for path, content in assignment.files.items() if path in assignment.student_owned}
    digits = max(2, len(str(students)))
    ids = [f"sim-{number:0{digits}}" for number in range(1, students + 1)]
    unlucky = rng.sample(ids, students // 5 if accidents else 0)
    accident_of = dict.fromkeys(ids, "") | dict(zip(unlucky, cycle(ACCIDENTS)))
    for student, accident in accident_of.items():
        work = _do_assignment(papers, modules, blanks, rng)
        if accident:
            ACCIDENTS[accident](work, rng.choice(list(papers)))
        folder = course.layout.folder("submitted", assignment.name, student)
        shutil.rmtree(folder, ignore_errors=True)
        if work.notebooks:
            notebooks = {file: _file_content(notebook) for file, notebook in work.notebooks.items()}
            write_folder(folder, notebooks | student_files | work.modules | _exchange_files(work.time, rng))
    enrol(course.gradebook, map(Person, ids))
    return accident_of


def _read_released(release: Path, file_names: Iterable[str]) -> Files:
    """Read the notebooks as students get them."""
    try:
        return {name: (release / name).read_bytes() for name in file_names}
    except FileNotFoundError as error:
        raise InputError(error.filename, "This notebook has not been released.", "Run `autograder build`.") from None


def _do_assignment(
    papers: dict[str, Paper], modules: Paper | None, blanks: Files, rng: random.Random
) -> _SimulatedWork:
    """Make up one student, and their work on every notebook. Most students are strong, and finish on the last day."""
    student = SimulatedStudent(weakness=rng.betavariate(1.1, 3.6))
    time_to_spare = timedelta(seconds=round(60 + rng.expovariate(1 / 50_000)))
    notebooks = {file: _fill_in(bytes(blanks[file]), paper.answer(student, rng)) for file, paper in papers.items()}
    written = modules.answer(student, rng) if modules else {}
    return _SimulatedWork(notebooks, {path: text.encode() for path, text in written.items()}, DUE - time_to_spare)


def _fill_in(blank: bytes, answers: dict[str, str]) -> dict[str, Any]:
    """Parse a released notebook, and put each answer in the cell that has its grade_id."""
    notebook: dict[str, Any] = json.loads(blank)
    for cell in notebook["cells"]:
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if grade_id in answers:
            cell["source"] = answers[grade_id]
    return notebook


def _exchange_files(time: datetime, rng: random.Random) -> Files:
    """The two files that `nbgrader submit` adds to a submission."""
    return {TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode(), SECRET: rng.randbytes(64).hex().encode()}


def _file_content(notebook: Any) -> bytes:
    """A notebook as JSON. One that an accident has already turned into bytes stays as it is."""
    if isinstance(notebook, bytes):
        return notebook
    return msgspec.json.format(msgspec.json.encode(notebook), indent=1)
