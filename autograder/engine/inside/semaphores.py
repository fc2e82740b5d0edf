"""Lets `multiprocessing` work without /dev/shm, which every sandbox on the machine would share."""

import _multiprocessing
import ctypes
import mmap
from typing import Any

_NamedSemLock: Any = _multiprocessing.SemLock
_libc = ctypes.CDLL(None)
_pages: list[mmap.mmap] = []  # Kept, since a semaphore holds only the address of its page.


class _UnnamedSemLock:
    """Stands for `SemLock`, and makes each semaphore in shared memory that forked processes inherit."""

    SEM_VALUE_MAX = _NamedSemLock.SEM_VALUE_MAX
    _rebuild = _NamedSemLock._rebuild

    def __new__(cls, kind: int, value: int, maxvalue: int, *_: Any) -> Any:
        page = mmap.mmap(-1, mmap.PAGESIZE)
        _pages.append(page)
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        _libc.sem_init(ctypes.c_void_p(address), 1, value)
        return _NamedSemLock._rebuild(address, kind, maxvalue, None)


def install() -> None:
    """Make `multiprocessing` keep its semaphores in inherited shared memory, instead of in /dev/shm."""
    vars(_multiprocessing)["SemLock"] = _UnnamedSemLock
