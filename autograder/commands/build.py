"""`autograder build`: checks each assignment, then writes its release and solutions and registers its tests."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tqdm import tqdm

from autograder.authoring.compile import WORKED, Compiled, compile_assignment
from autograder.authoring.faults import Refusal, faults_of, refuse
from autograder.authoring.leaks import leaks
from autograder.authoring.practice import with_practice_hints
from autograder.authoring.private import private_faults
from autograder.authoring.verify import verify
from autograder.commands.head_start import head_start
from autograder.course.config import CONFIG_FILE, read_setting
from autograder.course.jupytext import is_text_notebook
from autograder.course.layout import Layout, shown
from autograder.course.locks import assignment_lock
from autograder.course.model import Assignment, Role
from autograder.course.private import PRIVATE, is_private
from autograder.course.settings import Course
from autograder.course.sharing import make_folder
from autograder.disk.folders import has_files
from autograder.disk.replacing import replacing_folders
from autograder.engine.pool import LocalPool
from autograder.errors import InputError
from autograder.gradebook.migration import migrate
from autograder.gradebook.register import BuiltAssignment, Registration, StudentCell, register
from autograder.grading import fingerprints
from autograder.grading.jobs import given_files, judges_files
from autograder.stock.release import Pipeline
from autograder.words import count, listing


@dataclass(frozen=True)
class Built:
    """One assignment that has been built, with what to tell the instructor about it."""

    assignment: Assignment
    changes: Registration
    warnings: list[str]


def build(course: Course, names: Sequence[str] = (), warm: LocalPool | None = None) -> list[Built]:
    """Build the named assignments, or all. On any fault this raises InputError and changes nothing.

    `warm` is the caller's `head_start` for the first of them.
    """
    ready, faults = [], []
    names = course.layout.require_assignments(names)
    for name in tqdm(names, desc="Checking", unit=" assignments", disable=None, leave=False):
        try:
            with contextlib.nullcontext(warm) if warm and name == names[0] else head_start(course, name) as pool:
                ready.append(_checked(course, name, pool))
        except InputError as error:
            faults += faults_of(error)
    if faults:
        raise Refusal(faults, "Nothing was released.")
    registrations = publish(course, [compiled for compiled, _ in ready])
    for compiled, _ in ready:
        Pipeline(course.sources, compiled.assignment.name).run_hook("post")
    return [
        Built(compiled.assignment, registration, warnings)
        for (compiled, warnings), registration in zip(ready, registrations, strict=True)
    ]


def _checked(course: Course, name: str, pool: LocalPool) -> tuple[Compiled, list[str]]:
    """One assignment, compiled and tried, with its warnings. Raises InputError for its faults."""
    refuse(_unsafe_folders(course, name))
    Pipeline(course.sources, name).run_hook("pre")
    compiled = compile_assignment(course.sources, name)
    warnings: list[str] = []
    leaked = leaks(compiled, course.sources, warnings)
    refuse([*leaked, *private_faults(compiled, course.layout, course.running.readable)])
    pool.hold(given_files(compiled.assignment), judges_files(compiled.assignment))
    arguments = compiled, course.markers, course.running, pool
    if not course.options.practice_hints:
        return compiled, warnings + verify(*arguments)
    aside = ThreadPoolExecutor(1)
    practice = aside.submit(with_practice_hints, *arguments)
    aside.shutdown(wait=False)  # After a refusal, closing the pool ends that work.
    warnings += verify(*arguments)
    compiled, left_out = practice.result()
    return compiled, warnings + left_out


def publish(course: Course, assignments: Sequence[Compiled]) -> list[Registration]:
    """Write the release, the solutions and the gradebook, all or none. Nothing here checks what they hold."""
    with contextlib.ExitStack() as stack:
        for name in sorted(compiled.assignment.name for compiled in assignments):
            stack.enter_context(assignment_lock(course.layout, name))  # A grading run must not see its cells change.
            if course.gradebook.file is None or course.gradebook.file.exists():
                migrate(course.gradebook, name)
        # The folders come first, so that the gradebook is locked only for a moment. They are undone if it fails.
        for compiled in assignments:
            folders = {
                course.layout.folder("release", compiled.assignment.name): compiled.release,
                course.layout.folder("solution", compiled.assignment.name): compiled.solutions,
            }
            if course.layout.is_shared:
                for folder in folders:
                    make_folder(course.layout, folder.parent)
            stack.enter_context(replacing_folders(folders, compiled.file_mode))
        return register(course.gradebook, [_for_the_gradebook(compiled) for compiled in assignments])


def _for_the_gradebook(compiled: Compiled) -> BuiltAssignment:
    return BuiltAssignment(
        name=compiled.assignment.name,
        notebooks={stem: converted.registered for stem, converted in compiled.converted.items()},
        materials=fingerprints.materials_of(compiled.assignment),
        sources={
            stem: fingerprints.of_source_cells(source.cells, compiled.assignment.modules)
            for stem, source in compiled.sources.items()
        },
    )


def _unsafe_folders(course: Course, name: str) -> Iterator[InputError]:
    """An error for each folder that a build would replace although it may hold a person's own work."""
    folders = {step: course.layout.folder(step, name).resolve() for step in ("source", "release", "solution")}
    for step, other in (("release", "source"), ("solution", "source"), ("solution", "release")):
        if folders[step].is_relative_to(folders[other]) or folders[other].is_relative_to(folders[step]):
            cause = f"The {step} folder and the {other} folder of {name} overlap."
            yield InputError(CONFIG_FILE, cause, f"Set c.CourseDirectory.{step}_directory to a folder of its own.")
            return
    if not read_setting(course.config, "CourseDirectory", "solution_directory", ""):
        notebooks = (path.read_bytes() for path in folders["solution"].rglob("*.ipynb") if path.is_file())
        if has_files(folders["solution"]) and not any(f'"{WORKED}"'.encode() in content for content in notebooks):
            cause = "This folder is where the worked solutions go, but it holds files that no build wrote."
            fix = "Move them away, or choose another folder with c.CourseDirectory.solution_directory."
            yield InputError(shown(folders["solution"]), cause, fix)


def describe(course: Course, built: Built) -> str:
    """What a build did for one assignment, as text for a terminal."""
    assignment, changes = built.assignment, built.changes
    cells = [cell for notebook in assignment.notebooks for cell in notebook.cells]
    automatic = sum(cell.points for cell in cells if cell.role is Role.TEST)
    unsealed = sum(cell.points for cell in cells if cell.role is Role.TEST and not cell.sealed)
    total = sum(cell.points for cell in cells)
    release, solutions = (shown(course.layout.folder(step, assignment.name)) for step in ("release", "solution"))
    notebooks = count(len(assignment.notebooks), "notebook")
    lines = [
        f"Built {assignment.name}: {notebooks} in {release}/, solved in {solutions}/.",
        f"{count(total, 'point')}: {automatic:g} from tests and {total - automatic:g} marked by hand.",
    ]
    if unsealed:
        verb = "is" if unsealed == 1 else "are"
        lines.append(f"{count(unsealed, 'point')} {verb} not sealed: a student's code could fool those tests.")
    elif automatic:
        lines.append("Every test that counts is sealed.")
    if assignment.modules:
        lines.append(f"Students complete and hand in {listing(list(assignment.modules))}.")
    if assignment.private:
        lines.append(f"Kept from students: {count(len(assignment.private), 'file')} in {PRIVATE}/.")
    if nested := [path for path in assignment.files if f"/{PRIVATE}/" in path.casefold()]:
        lines.append(f"Warning: students get {listing(nested)}. Only the {PRIVATE}/ beside the notebooks is kept back.")
    lines += [f"Warning: {warning}" for warning in _left_out(course.layout, assignment)]
    lines += [f"Warning: {warning}" for warning in built.warnings]
    for entries, news in (
        (changes.shelved, "is gone. Its manual marks and comments no longer count, and return if it does"),
        (changes.restored, "is back, and so are its manual marks and comments"),
        (changes.above_maximum, "is now worth less than a manual mark, which was kept"),
    ):
        lines += [f"{cell} {news}: {listing(students)}." for cell, students in _by_cell(entries, assignment).items()]
    if changes.changed and changes.submissions:
        graded = count(changes.submissions, "submission")
        lines.append(
            f"The assignment changed after {graded} had been graded. Run `autograder grade {assignment.name}`."
        )
    return "\n  ".join(lines)


def _left_out(layout: Layout, assignment: Assignment) -> Iterator[str]:
    """A warning for the notebooks of the source that are no part of the assignment, because of their place or form."""
    source = layout.folder("source", assignment.name)
    nested = (path.relative_to(source).as_posix() for path in layout.nested_notebooks(assignment.name))
    if paths := [path for path in nested if not is_private(path)]:
        yield (
            f"notebooks in subfolders are neither released nor graded: {listing(paths)}. "
            f"Move them to {shown(source)}/, or add their folder to c.CourseDirectory.ignore."
        )
    if paths := [path for path in assignment.files if is_text_notebook(source / path)]:
        yield (
            f"Jupytext files with no .ipynb are released as plain files, and not graded: {listing(paths)}. "
            "Make notebooks of them with `jupytext --to ipynb`."
        )


def _by_cell(entries: set[StudentCell], assignment: Assignment) -> dict[str, list[str]]:
    """The students, under a phrase that names their cell."""
    cells: dict[str, list[str]] = {}
    templates = {template.name: template for template in assignment.notebooks}
    for notebook, grade_id, student in sorted(entries):
        name = templates[notebook].name_of(grade_id) if notebook in templates else grade_id
        cells.setdefault(f"{name} in {notebook}", []).append(student)
    return cells
