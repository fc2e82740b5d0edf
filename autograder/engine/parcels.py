"""Carries values, with the files on disk that they refer to, to a machine that does not share our disk.

A small value travels inside its task. A large one is written to a folder of the worker's, a few MB at a time.
"""

import io
import os
import pickle
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.disk import MB
from autograder.disk.contents import Content, FileOnDisk, pieces_of

MOST_IN_A_TASK = MB // 2  # Dask warns of larger tasks, and keeps several copies of each.
BATCH_BYTES = 4 * MB
_VALUE = "value"  # The name of the file with the pickled value.
_COMPLETE = "complete"  # That of an empty file, which comes last.

Batch = list[tuple[str, int, bytes]]  # Pieces of files: each with its file's name, and its position there.


class Ticket(Struct, frozen=True):
    """What a task holds of a parcel."""

    name: str
    pickled: bytes | None  # None if the parcel has to be delivered to the worker.


class Parcel:
    """A value that is ready to be sent."""

    def __init__(self, value: object) -> None:
        pickled = io.BytesIO()
        pickler = _ParcelPickler(pickled)
        pickler.dump(value)
        self._files = pickler.files | {_VALUE: pickled.getvalue()}
        is_small = not pickler.files and pickled.tell() <= MOST_IN_A_TASK
        self.ticket = Ticket(uuid.uuid4().hex, pickled.getvalue() if is_small else None)

    def batches(self) -> Iterator[Batch]:
        """All that `receive` must be given, in order. Raises InputError if one of the files has changed."""
        batch: Batch = []
        size = 0
        for name, content in self._files.items():
            position = 0
            for piece in pieces_of(content):
                batch.append((name, position, piece))
                position += len(piece)
                size += len(piece)
                if size >= BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        yield [*batch, (_COMPLETE, 0, b"")]


def receive(inbox: str, name: str, batch: Batch) -> None:
    """On a worker, write one batch of the parcel with this name."""
    folder = Path(inbox, name)
    folder.mkdir(exist_ok=True)
    for file_name, position, piece in batch:
        with open(os.open(folder / file_name, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.seek(position)
            file.write(piece)


def has_arrived(inbox: str, ticket: Ticket) -> bool:
    """On a worker, whether a parcel can be unpacked."""
    return ticket.pickled is not None or Path(inbox, ticket.name, _COMPLETE).exists()


def unpack_parcel(inbox: str, ticket: Ticket) -> Any:
    """On a worker, the value of a parcel that has arrived. Its files on disk are the worker's own copies."""
    folder = Path(inbox, ticket.name)
    return _ParcelUnpickler(ticket.pickled or (folder / _VALUE).read_bytes(), folder).load()


class _ParcelPickler(pickle.Pickler):
    """Pickles each file on disk as its size and digest, and collects those files."""

    def __init__(self, target: io.BytesIO) -> None:
        super().__init__(target)
        self.files: dict[str, Content] = {}  # By the names that they get on the worker.

    def persistent_id(self, value: object) -> tuple[int, bytes] | None:
        if not isinstance(value, FileOnDisk):
            return None
        self.files[value.digest.hex()] = value
        return value.size, value.digest


class _ParcelUnpickler(pickle.Unpickler):
    """Reads what a `_ParcelPickler` wrote, whose files lie in this folder."""

    def __init__(self, pickled: bytes, folder: Path) -> None:
        super().__init__(io.BytesIO(pickled))
        self._folder = folder

    def persistent_load(self, reference: tuple[int, bytes]) -> FileOnDisk:
        size, digest = reference
        return FileOnDisk(f"{self._folder}/{digest.hex()}", size, digest)
