"""Reads, writes and removes whole folders."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from autograder.disk.contents import Content, ContentReader, Files, pieces_of


def parents(path: str) -> list[str]:
    """The folders above a relative path: "a/b/c" gives "a" and "a/b"."""
    return list(accumulate(path.split("/")[:-1], "{}/{}".format)) if "/" in path else []


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that lies above one of these relative paths."""
    innermost = {path[: path.rfind("/") + 1] for path in paths}
    return {folder for path in innermost for folder in parents(path)}


def read_folder(folder: Path) -> Files:
    """Every file under a folder, by its relative path."""
    reader = ContentReader()
    return {path.relative_to(folder).as_posix(): reader.read(path) for path in folder.rglob("*") if path.is_file()}


def has_files(folder: Path) -> bool:
    """Whether there is any file under a folder."""
    return any(path.is_file() for path in folder.rglob("*"))


def read_ordinary_files(folder: Path) -> dict[str, bytes]:
    """Every file under a student's folder, by its relative path. Links are left out, and never followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in sorted(names))
    ordinary = (path for path in paths if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in ordinary}


def read_inside(folder: Path, name: str, max_bytes: int) -> bytes:
    """The bytes of an ordinary file in this folder. A link, a pipe or too large a file gives empty bytes."""
    try:
        path = folder.resolve() / name
        inside = path.is_relative_to(folder.resolve()) and path.resolve() == path
        return path.read_bytes() if inside and path.is_file() and path.stat().st_size <= max_bytes else b""
    except (OSError, ValueError, RuntimeError):
        return b""


def first_bytes(folder: Path, name: str) -> bytes | None:
    """The start of an ordinary file, or None. A student may have put a link or a pipe in its place."""
    path = f"{folder}/{name}"
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                return os.read(descriptor, 256)
            finally:
                os.close(descriptor)
    return None


def write_folder(folder: Path, files: Mapping[str, Content], mode: int | None = None) -> None:
    """Write files under a folder, by their relative paths. If `mode` lets the group write, so do the folders."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(folders_of(files)):
        (folder / name).mkdir(exist_ok=True)
    for name, content in files.items():
        path = folder / name
        with path.open("wb") as file:
            file.writelines(pieces_of(content))
        if mode is not None:
            path.chmod(mode)
    if mode is not None and mode & stat.S_IWGRP:
        for path in folder.glob("**/"):
            open_to_group(path)


def open_to_group(path: Path) -> None:
    """Let the group change a file or a folder. Someone else's is left as it is."""
    mode = path.stat().st_mode
    with suppress(PermissionError):
        path.chmod(stat.S_IMODE(mode) | (0o2770 if stat.S_ISDIR(mode) else 0o660))


def remove(path: str | Path) -> None:
    """Delete a file, a link or a folder if it is there, whatever a notebook has done to it."""
    try:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    except FileNotFoundError:
        return
    except (OSError, RecursionError):  # Folders without permissions, or nested past Python's reach.
        subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", path], capture_output=True, check=False)
