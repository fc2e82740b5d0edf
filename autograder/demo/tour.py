"""`autograder demo`: the bundled course, from its source to the class report."""

import hashlib
import json
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.commands.init import bundled_files, ignore_grades
from autograder.course.layout import shown
from autograder.course.settings import Course, load_course
from autograder.disk.folders import write_folder
from autograder.errors import InputError
from autograder.words import listing

ASSIGNMENT = "week01"
STUDENTS = 30
_MANIFEST = ".autograder-demo.json"  # Marks the folder as ours, and holds a digest of each file as it was copied.


def run_demo(folder: Path) -> Iterator[str]:
    """Copy the bundled course to a folder, build it, and grade a simulated class. Yields a message after each step."""
    kept = _copy_course(folder)
    yield f"Copied the bundled course to {folder}." + (f" Kept your edits to {listing(kept)}." if kept else "")
    course = load_course(folder)

    # These imports are slow, so they wait until the folder is accepted and the first message is shown.
    from autograder.commands import build
    from autograder.commands import grade_summary as summary
    from autograder.commands.feedback import write_feedback
    from autograder.commands.grade import grade_class
    from autograder.commands.report import write_report
    from autograder.demo.simulate import DUE, simulate_class
    from autograder.gradebook.register import set_due_date

    yield "\n" + build.describe(course, *build.build(course, [ASSIGNMENT]))
    set_due_date(course.gradebook, ASSIGNMENT, DUE)
    accident_of = simulate_class(course, ASSIGNMENT, STUDENTS)
    accidents = [f"  {student} {accident}" for student, accident in accident_of.items() if accident]
    yield "\n".join([f"\nSimulated {STUDENTS} students. Some made mistakes, and these had an accident:", *accidents])
    graded = grade_class(course, ASSIGNMENT, force=True, sandbox=None)
    yield "\n" + summary.describe(graded)
    if not graded.sandboxed:
        yield "This machine has no sandbox. That is safe for the demo's own code, but not for real submissions."
    pages = write_feedback(course, ASSIGNMENT)
    report = write_report(course, ASSIGNMENT)
    yield (
        f"\nWrote {len(pages)} feedback pages and the class report. Open these in a browser:\n"
        f"  {shown(report)}\n      what the class got wrong, and what to teach again\n"
        f"  {shown(_page_with_most_mistakes(course, pages))}\n      what one student is told\n"
        f"Then do the assignment yourself:\n"
        f"  cd {shlex.quote(str(folder))} && {_command_to_type('jupyter')} lab\n"
        f"Or mark the written answers, and give partial credit to whole groups of wrong code:\n"
        f"  cd {shlex.quote(str(folder))} && {_command_to_type('autograder')} mark {ASSIGNMENT}"
    )


def _command_to_type(name: str) -> str:
    """What the user must type to run a program of this Python environment, which may not be the active one."""
    program = Path(sys.executable).parent / name
    is_on_path = shutil.which(name) == str(program)
    if is_on_path or not program.exists():
        return name
    return shlex.quote(str(program))


def _copy_course(folder: Path) -> list[str]:
    """Write the bundled course into a folder. Returns the files that were edited since an earlier demo, and so kept."""
    manifest = folder / _MANIFEST
    is_earlier_demo = manifest.is_file()
    if not is_earlier_demo and not _is_new_or_empty(folder):
        cause = "This already exists and is not an earlier demo, so it was left as it is."
        raise InputError(folder, cause, "Name a new or empty folder: `autograder demo DIR`.")
    try:
        earlier_digests = dict(json.loads(manifest.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        earlier_digests = {}
    files = bundled_files()
    kept = []
    for name, content in files.items():
        path = folder / name
        unedited_digests = (earlier_digests.get(name), _digest(content))
        if path.exists() and _digest(path.read_bytes()) not in unedited_digests:
            kept.append(name)
    fresh = {name: content for name, content in files.items() if name not in kept}
    digests = json.dumps({name: _digest(content) for name, content in files.items()}, indent=1)
    write_folder(folder, {_MANIFEST: digests.encode()} | fresh)
    ignore_grades(folder)
    return kept


def _is_new_or_empty(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _page_with_most_mistakes(course: Course, pages: list[Path]) -> Path:
    """The feedback page that names the most mistakes, and so shows best what a student is told."""
    from autograder.gradebook.reader import read_results

    mistakes_on: dict[Path, set[str]] = {page: set() for page in pages}
    for result in read_results(course.gradebook, ASSIGNMENT):
        for cell in result.cells:
            page = course.layout.folder("feedback", ASSIGNMENT, result.student) / f"{cell.notebook}.html"
            if page in mistakes_on:
                mistakes_on[page].update(cell.mistakes)
    return max(pages, key=lambda page: len(mistakes_on[page]))
