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

ASSIGNMENT, STUDENTS = "week01", 30
_MANIFEST = ".autograder-demo.json"  # Marks the folder as ours, and holds a digest of each file as it was copied.


def run_demo(folder: Path) -> Iterator[str]:
    """Yields what to tell the user, step by step."""
    kept = _copy_course(folder)
    yield f"Copied the bundled course to {folder}." + (f" Kept your edits to {listing(kept)}." if kept else "")
    course = load_course(folder)

    from autograder.commands import build
    from autograder.commands import grade_summary as summary
    from autograder.commands.feedback import write_feedback
    from autograder.commands.grade import grade_class
    from autograder.commands.report import write_report
    from autograder.demo.simulate import DUE, simulate_class
    from autograder.gradebook.register import set_due_date

    yield "\n" + build.describe(course, *build.build(course, [ASSIGNMENT]))
    set_due_date(course.gradebook, ASSIGNMENT, DUE)
    fates = simulate_class(course, ASSIGNMENT, STUDENTS)
    accidents = [f"  {student} {fate}" for student, fate in fates.items() if fate]
    yield "\n".join([f"\nSimulated {STUDENTS} students. Some made mistakes, and these had an accident:", *accidents])
    graded = grade_class(course, ASSIGNMENT, force=True, sandbox=None)
    yield "\n" + summary.describe(graded)
    if not graded.sandboxed:
        yield "This machine has no sandbox. That is safe for the demo's own code, but not for real submissions."
    pages, report = write_feedback(course, ASSIGNMENT), write_report(course, ASSIGNMENT)
    yield (
        f"\nWrote {len(pages)} feedback pages and the class report. Open these in a browser:\n"
        f"  {shown(report)}\n      what the class got wrong, and what to teach again\n"
        f"  {shown(_most_telling(course, pages))}\n      what one student is told\n"
        f"Then do the assignment yourself, or mark the written answers (Nbgrader > Formgrader):\n"
        f"  cd {shlex.quote(str(folder))} && {_program('jupyter')} lab"
    )


def _program(name: str) -> str:
    """The command as it must be typed: this environment may not be the active one."""
    ours = Path(sys.executable).parent / name
    return name if shutil.which(name) == str(ours) or not ours.exists() else shlex.quote(str(ours))


def _copy_course(folder: Path) -> list[str]:
    """Write the bundled files, apart from any that were edited since an earlier demo. Returns those."""
    manifest = folder / _MANIFEST
    if folder.exists() and not manifest.is_file() and (not folder.is_dir() or any(folder.iterdir())):
        cause = "This already exists and is not an earlier demo, so it was left as it is."
        raise InputError(folder, cause, "Name a new or empty folder: `autograder demo DIR`.")
    try:
        copied = dict(json.loads(manifest.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        copied = {}
    files, kept = bundled_files(), []
    for name, content in files.items():
        if (folder / name).exists() and _digest((folder / name).read_bytes()) not in (
            copied.get(name),
            _digest(content),
        ):
            kept.append(name)
    fresh = {name: content for name, content in files.items() if name not in kept}
    digests = json.dumps({name: _digest(content) for name, content in files.items()}, indent=1)
    write_folder(folder, {_MANIFEST: digests.encode()} | fresh)
    ignore_grades(folder)
    return kept


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _most_telling(course: Course, pages: list[Path]) -> Path:
    """The page that names the most mistakes."""
    from autograder.gradebook.reader import read_results

    named: dict[Path, set[str]] = {page: set() for page in pages}
    for result in read_results(course.gradebook, ASSIGNMENT):
        for cell in result.cells:
            page = course.layout.folder("feedback", ASSIGNMENT, result.student) / f"{cell.notebook}.html"
            named.get(page, set()).update(cell.mistakes)
    return max(pages, key=lambda page: len(named[page]))
