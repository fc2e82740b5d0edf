"""How much one submission may hold. The assignment's own files, handed back, are not held against the student."""

import io
import zipfile
from collections.abc import Iterable
from functools import lru_cache

from autograder.course.model import Files
from autograder.course.setting_types import Options
from autograder.disk import MB

MAX_DEPTH = 20
MAX_PATH_BYTES = 1000
GIVEN_COPIES = 2  # The files as they were released, and a backup, a zip or an edited copy of them.


class PastLimit(Exception):
    """The text names the limit and the setting that raises it."""


class Budget:
    """The entries and bytes that one submission may still hold.

    The room for the `given` files is added to the limits, so it doesn't matter how they were renamed, moved or packed.
    """

    def __init__(self, options: Options, given: Files | None = None) -> None:
        self.options, self.entries, self.size = options, options.max_files, options.max_submission_mb * MB
        sizes = {path: len(content) for path, content in (given or {}).items()}
        for path, content in (given or {}).items():
            if path.lower().endswith(".zip"):  # The notebook may have unpacked it.
                sizes |= {f"{path}/{name}": size for name, size in _member_sizes(content).items()}
        folders = {folder for path in sizes for folder in parents(path)}
        self.entries += GIVEN_COPIES * len(folders.union(sizes))
        self.size += GIVEN_COPIES * sum(sizes.values())

    def admit(self, path: str) -> None:
        self.entries -= 1
        if self.entries < 0:
            raise PastLimit(f"more than {self.options.max_files} files and folders (c.Autograder.max_files)")
        if path.count("/") > MAX_DEPTH or len(path.encode()) > MAX_PATH_BYTES:
            raise PastLimit(f"a path more than {MAX_DEPTH} folders deep or {MAX_PATH_BYTES} bytes long")

    def spend(self, size: int) -> None:
        self.size -= size
        if self.size < 0:
            raise PastLimit(f"more than {self.options.max_submission_mb} MB (c.Autograder.max_submission_mb)")


def parents(path: str) -> Iterable[str]:
    """The folders that a relative path lies in, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


@lru_cache(maxsize=16)
def _member_sizes(archive: bytes) -> dict[str, int]:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            return {member.filename: member.file_size for member in opened.infolist() if not member.is_dir()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return {}
