"""Group sharing: with `c.CourseDirectory.groupshared`, graders can change each other's files, whatever the umask."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from autograder.course.layout import Layout
from autograder.disk.folders import open_to_group


def share(layout: Layout, path: Path) -> None:
    """In a shared course, give a file or a folder of ours to the group of the folder that holds it."""
    if not layout.is_shared:
        return
    status, group = path.lstat(), path.parent.stat().st_gid
    if not stat.S_ISDIR(status.st_mode) and not stat.S_ISREG(status.st_mode):
        return
    if status.st_gid != group and status.st_gid == os.getegid():
        with suppress(PermissionError):  # We are not in that group.
            os.chown(path, -1, group)
    open_to_group(path)


def make_folder(layout: Layout, folder: Path) -> list[Path]:
    """Make a folder, and share each one on the way to it. Returns those that are new, outermost first."""
    way = [*reversed(folder.parents), folder]
    added = [path for path in way if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    if layout.is_shared:
        for path in way:
            if path in added or layout.root in path.parents:
                share(layout, path)
    return added
