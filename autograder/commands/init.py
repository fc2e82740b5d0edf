"""`autograder init`: a new course, copied from the bundled one."""

from pathlib import Path

from autograder.course.config import CONFIG_FILE
from autograder.disk.contents import FilesInMemory
from autograder.disk.folders import read_folder, write_folder
from autograder.errors import InputError

# Named one by one: in a checkout, source/ may also hold an instructor's own.
BUNDLED = ("week01", "week01_evidence", "week01_digits")
_IGNORED = """\
# Student work and grades never belong in a repository.
/submitted/
/autograded/
/feedback/
/reports/
/bundles/
/exchange/
/gradebook.db*
/.autograder/
.ipynb_checkpoints/
__pycache__/
"""


def bundled_files() -> FilesInMemory:
    """The files of the bundled course, which lie inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    root = package / "bundled" if (package / "bundled").is_dir() else package.parent
    files = {CONFIG_FILE: (root / CONFIG_FILE).read_bytes()}
    for name in BUNDLED:
        for path, content in sorted(read_folder(root / "source" / name).items()):
            if not any(part.startswith((".", "__pycache__")) for part in path.split("/")):
                files[f"source/{name}/{path}"] = bytes(content)
    return files


def start_course(folder: Path) -> None:
    """Copy the bundled course into a folder. The folder may exist, as a fresh repository's does, but hold no course."""
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, "This is a file, not a folder.", "Choose another name.")
    for taken in (CONFIG_FILE, "source", "gradebook.db"):
        if (folder / taken).exists():
            cause = f"This folder already holds a course ({taken}), which was left as it is."
            raise InputError(folder, cause, "Choose a new or empty folder.")
    write_folder(folder, bundled_files())
    ignore_grades(folder)


def start_empty_course(folder: Path) -> None:
    """Make a folder a course with the bundled settings, and no assignments."""
    write_folder(folder, {CONFIG_FILE: bundled_files()[CONFIG_FILE]})
    ignore_grades(folder)


def ignore_grades(folder: Path) -> None:
    """Keep student work out of git, adding to any .gitignore that is there."""
    path = folder / ".gitignore"
    before = path.read_bytes() if path.exists() else b""
    if _IGNORED.encode() not in before:
        path.write_bytes(before + (b"\n" if before else b"") + _IGNORED.encode())
