"""How much one submission may hold. The assignment's own files, handed back, are not held against the student."""

from autograder.course.model import Files
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.contents import Content, digest_of, opened
from autograder.disk.folders import folders_of
from autograder.disk.zips import DamagedZip, ZipReader
from autograder.intake.handed_back import GivenOnDisk

MAX_DEPTH = 20
MAX_PATH_BYTES = 1000
GIVEN_COPIES = 2  # The files as they were released, and a backup, a zip or an edited copy of them.

_sizes_in_zip: dict[bytes, dict[str, int]] = {}  # By the digest of a given zip, which is then listed only once.


class PastLimit(Exception):
    """A submission holds too much. The text names the limit, and the setting that raises it."""


class Budget:
    """The entries and bytes that one submission may still hold.

    The room for the `given` files is added to the limits, so it doesn't matter how they were renamed, moved or packed.
    """

    def __init__(self, options: Options, given: Files | None = None) -> None:
        sizes = _sizes_when_unpacked(given or {})
        folders = folders_of(sizes)
        self.options = options
        self.given = GivenOnDisk(given or {})
        self.entries = options.max_files + GIVEN_COPIES * len(folders.union(sizes))
        self.size = options.max_submission_mb * MB + GIVEN_COPIES * sum(sizes.values())

    def admit(self, path: str) -> None:
        """Count one more file or folder. Raises PastLimit if it is one too many, or its path is too long."""
        self.entries -= 1
        if self.entries < 0:
            raise PastLimit(f"more than {self.options.max_files} files and folders (c.Autograder.max_files)")
        if path.count("/") > MAX_DEPTH or len(path.encode()) > MAX_PATH_BYTES:
            raise PastLimit(f"a path more than {MAX_DEPTH} folders deep or {MAX_PATH_BYTES} bytes long")

    def spend(self, size: int) -> None:
        """Count this many more bytes. Raises PastLimit if they are too many."""
        self.size -= size
        if self.size < 0:
            raise PastLimit(f"more than {self.options.max_submission_mb} MB (c.Autograder.max_submission_mb)")


def _sizes_when_unpacked(files: Files) -> dict[str, int]:
    """The size of each file, and of each file in a zip among them, which the notebook may have unpacked."""
    sizes = {path: len(content) for path, content in files.items()}
    for path, content in files.items():
        if path.lower().endswith(".zip"):
            sizes |= {f"{path}/{name}": size for name, size in _member_sizes(content).items()}
    return sizes


def _member_sizes(archive: Content) -> dict[str, int]:
    digest = digest_of(archive)
    if digest not in _sizes_in_zip:
        try:
            with opened(archive) as file:
                _sizes_in_zip[digest] = {member.path: member.size for member in ZipReader(file).members}
        except DamagedZip:
            _sizes_in_zip[digest] = {}
    return _sizes_in_zip[digest]
