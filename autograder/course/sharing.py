"""With `c.CourseDirectory.groupshared`, what one grader writes can be changed by the others, whatever the umask."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from autograder.course.settings import Course


def share(course: Course, path: Path) -> None:
    """Give a file or a folder of ours to the group of the folder that holds it."""
    if not course.is_shared:
        return
    status, group = path.lstat(), path.parent.stat().st_gid
    is_folder = stat.S_ISDIR(status.st_mode)
    if not is_folder and not stat.S_ISREG(status.st_mode):
        return
    if status.st_gid != group and status.st_gid == os.getegid():
        with suppress(PermissionError):  # We are not in that group.
            os.chown(path, -1, group)
    with suppress(PermissionError):  # It is another grader's.
        path.chmod(stat.S_IMODE(status.st_mode) | (0o2770 if is_folder else 0o660))


def make_folder(course: Course, folder: Path) -> list[Path]:
    """Make a folder, and share each one on the way to it. Returns those that are new, outermost first."""
    way = [*reversed(folder.parents), folder]
    added = [path for path in way if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for path in way if course.is_shared else ():
        if path in added or course.root in path.parents:
            share(course, path)
    return added
