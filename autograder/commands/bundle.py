"""`autograder bundle`: makes an Otter zip for each notebook, from the source alone and the same every time."""

import stat
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import autograder
from autograder.authoring.compile import Compiled, compile_assignment
from autograder.authoring.faults import Refusal
from autograder.course.layout import shown
from autograder.course.model import Assignment, Cell, Files, Role
from autograder.course.private import is_nearly_private, is_private
from autograder.course.settings import Course
from autograder.course.sharing import share
from autograder.disk.contents import pieces_of
from autograder.disk.replacing import replacing_file
from autograder.errors import InputError
from autograder.grading.jobs import UNTIMED_SECONDS
from autograder.otter import startup
from autograder.otter.cases import otter_test
from autograder.otter.differences import Key, OtterFault, otter_faults
from autograder.otter.gradescope import EXECUTABLE, setup_files
from autograder.words import count, listing

_CARRIED = ("__init__.py", "diagnosis.py", "checks/*.py", "code/*.py", "otter/__init__.py", "otter/runtime.py")


@dataclass(frozen=True)
class Bundles:
    """The zips that were written, and what the instructor should know about them."""

    zips: dict[Path, list[Cell]]  # With the tests in each.
    notes: list[str]


def bundle(course: Course, name: str, output: Path | None = None, *, show_hidden: bool = False) -> Bundles:
    """Write the zips, by default to bundles/ASSIGNMENT/.

    If any test with points would be scored differently, raise InputError and write nothing.
    """
    folder = output or shown(course.layout.root / "bundles" / name)
    for step in ("source", "release"):
        if folder.resolve().is_relative_to(course.layout.folder(step, name).resolve()):
            cause = "A zip holds the hidden tests and the answers, and what lies here is handed out to students."
            raise InputError(folder, cause, "Choose another --output.")
    compiled = compile_assignment(course.sources, name)
    assignment = compiled.assignment
    if private := [
        path for path in (*assignment.private, *assignment.files) if is_private(path) or is_nearly_private(path)
    ]:
        where = shown(course.layout.folder("source", name)) / private[0].partition("/")[0]
        cause = "Otter runs tests in the student's process, so a submission could read these private files."
        raise InputError(
            where, cause, f"Grade with `autograder grade {name}`, or do without them. Nothing was written."
        )
    seconds = course.running.cell_seconds or UNTIMED_SECONDS
    cells = [(template.name, cell) for template in assignment.notebooks for cell in template.cells]
    tests = {(notebook, cell.grade_id): cell for notebook, cell in cells if cell.role is Role.TEST}
    if not any(test.points for test in tests.values()):
        where = shown(course.layout.folder("source", name))
        raise InputError(where, "This assignment has no test with points.", "Add one: Otter grades nothing else.")
    faults = otter_faults(assignment, course.running, seconds)
    if refused := list(_refusals(compiled, {key: fault for key, fault in faults.items() if tests[key].points})):
        raise Refusal(refused, "Nothing was written.")
    shared = setup_files(assignment, show_hidden=show_hidden) | _carried_code()
    shared |= _support_files(assignment, seconds)
    zips, notes = {}, []
    folder.mkdir(parents=True, exist_ok=True)
    for template in assignment.notebooks:
        kept = [test for key, test in tests.items() if key[0] == template.name and key not in faults]
        if not any(test.points for test in kept):
            notes.append(f"{template.name}.ipynb has no test with points, so it has no zip.")
            continue
        # Otter runs the files in the order of their names.
        files = {f"tests/{n:04}_{test.grade_id}.py": otter_test(test, seconds).encode() for n, test in enumerate(kept)}
        path = folder / f"{template.name}.zip"
        _write_zip(path, shared | files)
        zips[path] = kept
    if not output:
        for path in (folder.parent, folder, *zips):
            share(course.layout, path)
    return Bundles(zips, [*notes, *_left_out(assignment, faults)])


def _left_out(assignment: Assignment, faults: dict[Key, OtterFault]) -> Iterator[str]:
    """A note on each thing that the zips don't hold: faulty tests without points, marks by hand, students' files."""
    for (notebook, grade_id), fault in faults.items():
        yield f"Left out {grade_id} of {notebook}, which is worth nothing. {fault.cause}"
    cells = (cell for template in assignment.notebooks for cell in template.cells)
    if by_hand := sum(cell.points for cell in cells if cell.role is not Role.TEST):
        yield f"The zips leave out {count(by_hand, 'point')} marked by hand. Add those as manual questions."
    if assignment.student_owned:
        yield f"Students must hand in their own {listing(sorted(assignment.student_owned))}."


def describe(bundles: Bundles) -> str:
    """Word the result for the instructor."""
    lines = [
        f"Wrote {path}: {count(len(tests), 'test')}, {count(sum(test.points for test in tests), 'point')}."
        for path, tests in bundles.zips.items()
    ]
    closing = "Keep the zips private. Otter runs their tests unsealed, where a submission could read them."
    return "\n".join([*lines, *bundles.notes, closing])


def _refusals(compiled: Compiled, faults: dict[Key, OtterFault]) -> Iterator[InputError]:
    """An error for each of these faulty tests, and for a support folder whose name Otter takes for itself."""
    for (notebook, grade_id), fault in faults.items():
        yield InputError(compiled.sources[notebook].place_of(grade_id), *fault)
    if any(path.partition("/")[0] == "tests" for path in compiled.assignment.files):
        where = next(iter(compiled.sources.values())).path.with_name("tests")
        yield InputError(where, "Otter puts its own tests in place of a folder with this name.", "Rename it.")


def _support_files(assignment: Assignment, seconds: int) -> Files:
    """The assignment's files, and the module that puts them beside the student's notebook."""
    files: Files = {"files/otter.py": Path(startup.__file__).read_bytes() + f"\n\nstart({seconds})\n".encode()}
    for path, content in assignment.files.items():
        folder = startup.STUBS if path in assignment.student_owned else startup.GIVEN
        files[f"{folder}/{path}"] = content
    return files


def _carried_code() -> Files:
    """What the tests import of this package, which Gradescope could not install."""
    package = Path(autograder.__file__).parent
    paths = (path for pattern in _CARRIED for path in package.glob(pattern))
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _write_zip(target: Path, files: Files) -> None:
    """Write a zip of these files, whose bytes depend on nothing else."""
    with replacing_file(target) as file, zipfile.ZipFile(file, "w") as archive:
        for path, content in sorted(files.items()):
            member = zipfile.ZipInfo(path)  # Dated 1980, whenever it is made.
            member.external_attr = (stat.S_IFREG | (0o755 if path in EXECUTABLE else 0o644)) << 16
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, len(content)
            with archive.open(member, "w") as packed:
                packed.writelines(pieces_of(content))
