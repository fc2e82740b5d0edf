"""A zip or a folder that no LMS made: `ada/hw1.ipynb`, `ada.ipynb`, `ada_hw1.ipynb` or `ada.zip` for each student."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from posixpath import commonpath, dirname, splitext

from msgspec import Struct

from autograder.disk.tables import squash
from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

_SEPARATORS = " _-.+"
# What people call a version of their work, or a place for it.
_NO_NAME = re.compile(
    r"""(?:(?:^|[ _.-]+)(?:final|draft|old|new|backup|copy\ ?\d*|untitled\d*|scratch|v\d+|part\ ?\d+|solutions?|answers?
        |submissions?|submitted|homework|assignment|notebooks?|archive|work|code|src|data)|\ ?\(\d+\))+$""",
    re.VERBOSE | re.IGNORECASE,
)

Uploads = dict[str, list[UploadedFile]]  # By the name of their student.


class CourseNames(Struct, frozen=True, kw_only=True):
    """The names by which a student's can be told from the rest of a path."""

    assignment: str = ""
    notebooks: tuple[str, ...] = ()  # Without their ending.
    other_assignments: tuple[str, ...] = ()
    students: frozenset[str] = frozenset()  # Whatever the gradebook or the roster calls someone, squashed.

    def is_student(self, name: str) -> bool:
        """Whether the gradebook or the roster knows someone by this name."""
        return squash(name) in self.students

    def student_in(self, name: str) -> str:
        """The student in the name of a folder, or of a file less its ending. Empty if it names only the work."""
        if self.is_student(name):
            return name
        if name in self.other_assignments:
            return ""
        titles = sorted(filter(None, (self.assignment, *self.notebooks)), key=len, reverse=True)
        pieces = [name]
        for title in titles:
            words = r"[\W_]*".join(re.findall(r"\d+|[^\W\d_]+", title)) or re.escape(title)
            pattern = re.compile(rf"(?<![^\W_]){words}(?![^\W_])", re.IGNORECASE)
            pieces = [part for piece in pieces for part in pattern.split(piece)]
        names = (_NO_NAME.sub("", piece.strip(_SEPARATORS)) for piece in pieces)
        is_copy_number = re.compile(r"\d\d?").fullmatch  # As in hw1-2.
        return next((found for found in names if found and not (len(pieces) > 1 and is_copy_number(found))), "")


def is_work(path: str) -> bool:
    """Whether a file is a notebook, or could hold some."""
    return path.lower().endswith((".ipynb", ".zip"))


def read(archive: Archive, names: CourseNames) -> Download | None:
    """Make one attempt of each student's files. None if this is no class's work, but perhaps one student's own."""
    work = [entry.path for entry in archive.entries if is_work(entry.path)]
    if not work:
        return None
    wrappers = [folder for folder in commonpath([dirname(path) for path in work]).split("/") if folder]
    deepest = next((depth for depth, folder in enumerate(wrappers) if names.is_student(folder)), len(wrappers))
    # The students are below the folders that wrap all the work, unless one of those is the only student's.
    for depth in range(deepest, -1, -1):
        uploads = _by_student(archive.entries, wrappers[:depth], names)
        if _is_a_class(uploads, names):
            placed = {upload.entry.index for name, files in uploads.items() if name for upload in files}
            strays = [entry.path for entry in archive.entries if entry.index not in placed]
            attempts = [_attempt(name, files, names) for name, files in uploads.items() if name]
            unplaced = [f"{path}: it is not in a student's name, or not beside a notebook" for path in strays]
            return Download(system="plain", attempts=[one for one in attempts if one.uploads], unplaced=unplaced)
    return None


def _by_student(entries: list[ZipMember], wrappers: list[str], names: CourseNames) -> Uploads:
    """The files inside the wrappers, by student. A notebook that lies there in nobody's name is listed under ""."""
    uploads: defaultdict[str, list[UploadedFile]] = defaultdict(list)
    other_loose_files = []
    for entry in entries:
        if entry.parts[: len(wrappers)] != wrappers:
            continue
        top, *below = entry.parts[len(wrappers) :] or ["."]
        if top.startswith("."):
            continue
        if below:
            if student := names.student_in(top):
                uploads[student].append(UploadedFile("/".join(below), entry))
        elif is_work(top):
            uploads[names.student_in(splitext(top)[0])].append(UploadedFile(top, entry))
        else:
            other_loose_files.append(UploadedFile(top, entry))
    students = {
        name: files
        for name, files in uploads.items()
        if names.is_student(name) or any(is_work(upload.name) for upload in files)
    }
    for upload in other_loose_files:  # Such as ada_metrics.py.
        owners = [name for name in students if name and upload.name.startswith((f"{name}_", f"{name}-"))]
        if owner := max(owners, key=len, default=""):
            students[owner].append(UploadedFile(upload.name[len(owner) + 1 :], upload.entry))
    return students


def _is_a_class(uploads: Uploads, names: CourseNames) -> bool:
    """Whether the names are students', and not what one student called the parts and versions of their work."""
    students = [name for name in uploads if name]
    if 2 * sum(map(names.is_student, students)) >= len(students) > 0:
        return True
    notebooks = {f"{name}.ipynb" for name in names.notebooks}
    file_names = [Counter(upload.name.rpartition("/")[2] for upload in uploads[name]) for name in students]
    if all(any(held[name] > 1 for name in notebooks) for held in file_names):
        return False  # Each is a section or the like, with several students inside.
    holders = Counter(name for held in file_names for name in held.keys() & notebooks)
    if any(number > 1 for number in holders.values()):
        return True
    has_nameless_notebook = any(upload.name.lower().endswith(".ipynb") for upload in uploads.get("", []))
    is_one_work_in_parts = len(students) > 1 and holders.total() >= len(students)
    return not has_nameless_notebook and not is_one_work_in_parts


def _attempt(student: str, uploads: list[UploadedFile], names: CourseNames) -> Attempt:
    """A student's files, without the folders of other assignments, and without a folder that wraps them all."""
    if any(_top_folder(upload) == names.assignment for upload in uploads):
        uploads = [upload for upload in uploads if _top_folder(upload) not in names.other_assignments]
    if wrapper := _common_folder(upload.name for upload in uploads):
        uploads = [UploadedFile(upload.name.removeprefix(f"{wrapper}/"), upload.entry) for upload in uploads]
    author = Identity(id=student, username=student, name=student if " " in student else "")
    return Attempt(authors=(author,), uploads=uploads)


def _top_folder(upload: UploadedFile) -> str:
    return upload.name.partition("/")[0]


def _common_folder(paths: Iterable[str]) -> str:
    return commonpath([dirname(path) for path in paths])
