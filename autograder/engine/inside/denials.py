"""Notices what a notebook asked for and did not get, so that the failures which follow go to a person.

A denial is something that the sandbox refused, or that this machine lacks. Noticing guards nothing: a student who fakes
a denial gains a review, never a point.
"""

import errno
import mmap
import os
import re
import sys
import traceback
from contextlib import suppress
from typing import Any

import msgspec
from IPython.core.error import StdinNotImplementedError, UsageError

from autograder.engine.inside.failures import text_of
from autograder.engine.inside.recorder import clean
from autograder.engine.job import CODE, Denial, Denied, Output, Stream

MOST_DENIALS = 9  # For one cell, plus one from a forked worker. `Report.denials` has room for twice that.
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
AUDIT_EVENTS = frozenset(("open", "sqlite3.connect", "os.listdir", "os.scandir"))
PROBED = ("/proc/", "/sys/", "/dev/", "/etc/")  # Libraries look here and carry on without.
BY_ERRNO = {
    errno.ENOMEM: Denied.MEMORY,
    errno.EFBIG: Denied.DISK,
    errno.ENOSPC: Denied.DISK,
    errno.EDQUOT: Denied.DISK,
    errno.EMFILE: Denied.PROCESSES,
}
# Before Linux 5.19, Landlock refuses any move between folders as if they were on two disks.
REFUSED = (errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EXDEV, errno.EROFS, errno.ENOTSUP)
REFUSED_PATH = re.compile(r"(/[^\s:'\"’]+)['\"’]?: Permission denied")
# What commands and compiled libraries say, in their output or in an exception of their own.
BY_WORDS = {
    Denied.FILE: re.compile("|".join([*map(os.strerror, REFUSED), "unable to open shared memory"])),
    Denied.MEMORY: re.compile("Cannot allocate memory|can't allocate memory|std::bad_alloc"),
    Denied.PROCESSES: re.compile("can't start new thread|Cannot fork"),
    Denied.PROGRAM: re.compile(r"sh: (?:line )?\d+: \S+: (?:command )?not found|was not found in PATH"),
    Denied.GPU: re.compile(
        "not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|support for mps devices|on a CUDA device"
    ),
    Denied.SCREEN: re.compile("no display name|connect to display|which requires the '\\w+' interactive framework"),
}
OTHER_MACHINE = re.compile(r"[/~]|[A-Za-z]:[\\/]")  # How a path begins that does not start in the notebook's folder.


class Denials:
    """Collects a child's denials, from its exceptions, its printed text, its imports and the files that it opens."""

    def __init__(self) -> None:
        self._seen: dict[Denial, None] = {}  # A set that keeps its order.
        self._folder = "/"
        self._readable: tuple[str, ...] = ("/",)
        self._latest: mmap.mmap | None = None

    def settle(self, folder: str) -> None:
        """Start collecting in a child that works in this folder, whose path ends in a slash."""
        self._folder = folder
        # The last denial, in memory shared with any workers that the notebook forks: they report to nobody.
        self._latest = mmap.mmap(-1, mmap.PAGESIZE)
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Note a library that the student's code imports and that is not installed, even if the code catches the error.

        The import system asks this object last, once every real finder has failed.
        """
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((file for file in files if "importlib" not in file), "")
        if path is None and importer.startswith((CODE, self._folder)):
            self.add(Denial(Denied.LIBRARY, name))

    def watch(self, readable: tuple[str, ...]) -> None:
        """Start watching file access, to notice the refusals that the student's code catches.

        `readable` is what the sandbox lets the child read. Each path ends in a slash.
        """
        self._readable = (self._folder, *readable, *PROBED)
        self._searched = frozenset(sys.path)
        opened, listed = self._notice_opening, self._notice_listing

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in AUDIT_EVENTS:
                return
            if event == "open":
                opened(arguments[0], arguments[2])
            elif event == "sqlite3.connect":
                opened(arguments[0], os.O_CREAT)
            else:
                listed(arguments[0])

        sys.addaudithook(hook)

    def _notice_opening(self, path: object, flags: int) -> None:
        """Note a file that is about to be opened, if only the sandbox stands in the way."""
        if not isinstance(path, str | bytes | os.PathLike):
            return
        allowed = (self._folder, "/dev/") if flags & WRITING else self._readable
        with suppress(OSError, ValueError):
            name = os.path.abspath(os.fsdecode(path))
            if f"{name}/".startswith(allowed) or f"{os.path.realpath(name)}/".startswith(allowed):
                return
            would_have_worked = os.path.isdir(os.path.dirname(name)) if flags & os.O_CREAT else os.path.isfile(name)
            if would_have_worked:
                self.add(Denial(Denied.FILE, name))

    def _notice_listing(self, path: object) -> None:
        """Note a folder that the sandbox will not let be listed. Imports and `glob` take it for an empty one."""
        if not isinstance(path, str | os.PathLike):
            return
        name = os.fspath(path)
        if name in self._searched:
            return
        try:
            if not f"{os.path.abspath(name)}/".startswith(self._readable):
                os.close(os.open(name, os.O_RDONLY | os.O_DIRECTORY))
        except PermissionError:
            self.add(Denial(Denied.FILE, str(name)))
        except (OSError, ValueError):
            return

    def add(self, denial: Denial) -> None:
        """Note one denial."""
        if len(self._seen) < MOST_DENIALS:
            denial = Denial(denial.kind, clean(denial.name, 300))
            self._seen[denial] = None
            if self._latest:
                text = msgspec.json.encode(denial) + b"\0"
                self._latest[: len(text)] = text

    def notice(self, error: BaseException | None) -> None:
        """Note the denials behind an exception and behind its causes."""
        for _ in range(10):  # Chains of causes may loop.
            if error is None:
                return
            if denial := self._denial_behind(error):
                self.add(denial)
            else:
                self._notice_words(text_of(error))
            error = error.__cause__ or error.__context__

    def _denial_behind(self, error: BaseException) -> Denial | None:
        """The denial that an exception's type and fields point to, if any."""
        match error:
            case MemoryError():
                return Denial(Denied.MEMORY)
            case ModuleNotFoundError(name=str(name)):
                return Denial(Denied.LIBRARY, name)
            case ImportError(path=path) if not str(path).startswith(self._folder):  # As when a library lacks a name.
                return Denial(Denied.IMPORT)
            case StdinNotImplementedError():
                return Denial(Denied.KEYBOARD)
            case UsageError() if "not found" in text_of(error):
                return Denial(Denied.MAGIC)
            case OSError(errno=int(number)) if number in BY_ERRNO:
                return Denial(BY_ERRNO[number])
            case OSError(errno=int(number)) if number in REFUSED:
                return Denial(Denied.FILE, str(error.filename or ""))
            case FileNotFoundError():
                return self._missing_file(error)
        return None

    def _missing_file(self, error: FileNotFoundError) -> Denial | None:
        """The denial behind a missing file, if it is a program or a path on the student's own machine."""
        if any(frame.f_code.co_name == "_execute_child" for frame, _ in traceback.walk_tb(error.__traceback__)):
            return Denial(Denied.PROGRAM)
        path = str(error.filename or text_of(error).removesuffix(" not found."))  # NumPy gives only a sentence.
        is_elsewhere = OTHER_MACHINE.match(path) and not path.startswith(f"{self._folder}work/")
        return Denial(Denied.ELSEWHERE, path) if is_elsewhere else None

    def notice_outputs(self, outputs: list[Output]) -> None:
        """Note the denials that a cell's printed text tells of, as when a command failed."""
        for output in outputs:
            if isinstance(output, Stream):
                self._notice_words(output.text[:4000] + output.text[4000:][-4000:])  # The start and the end.

    def _notice_words(self, text: str) -> None:
        for kind, words in BY_WORDS.items():
            if words.search(text):
                path = REFUSED_PATH.search(text) if kind is Denied.FILE else None
                self.add(Denial(kind, path[1] if path else ""))

    def take(self) -> tuple[Denial, ...]:
        """Return the denials since the last call, and forget them."""
        if self._latest and self._latest[0]:
            try:
                latest = msgspec.json.decode(self._latest[:].partition(b"\0")[0], type=Denial)
            except ValueError:  # Two workers wrote at once. Something was denied all the same.
                latest = Denial(Denied.FILE)
            self._seen[latest] = None
            self._latest[0] = 0
        seen = tuple(self._seen)
        self._seen = {}
        return seen
