"""Files that appear whole or not at all."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from autograder.errors import InputError
from autograder.temporary import temporary_folder


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    if not path.parent.is_dir():
        raise InputError(path, f"There is no folder called {path.parent}.", "Make it, or choose another place.")
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    with temporary_folder(path.parent) as folder:
        aside = folder / "draft"
        with aside.open("wb") as file:
            yield file
        aside.replace(path)


def write_whole(path: Path | None, pieces: Iterable[bytes]) -> None:
    """To standard output where there is no path."""
    if path is None or str(path) == "-":
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as file:
        file.writelines(pieces)
