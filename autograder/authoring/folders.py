"""Replaces generated folders whole, or not at all."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from autograder.course.model import Files
from autograder.temporary import remove_abandoned, temporary_folder


def read_folder(folder: Path) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_folder(folder: Path, files: Files, mode: int | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if mode is not None:
            path.chmod(mode)
    if mode is not None and mode & 0o020:  # In a course shared by a group, the others must be able to build too.
        for path in folder.glob("**/"):
            path.chmod(path.stat().st_mode | 0o2770)


@contextlib.contextmanager
def replacing(folders: Mapping[Path, Files], mode: int) -> Iterator[None]:
    """Give each folder exactly these files, and put the old ones back if the body fails."""
    stale = {path.resolve(): files for path, files in folders.items() if read_folder(path) != files}
    for path in folders:
        remove_abandoned(path.resolve().parent)
    with contextlib.ExitStack() as cleanup, contextlib.ExitStack() as undo:
        stages = {}
        for folder, files in stale.items():
            folder.parent.mkdir(parents=True, exist_ok=True)
            # Beside the folder, so that renaming is enough.
            stages[folder] = cleanup.enter_context(temporary_folder(folder.parent))
            write_folder(stages[folder] / "new", files, mode)
        for folder, stage in stages.items():
            for before, after in ((folder, stage / "old"), (stage / "new", folder)):
                if before.exists():
                    undo.callback(before.rename(after).rename, before)
        yield
        undo.pop_all()
