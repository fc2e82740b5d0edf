"""Lets a child's forks read /proc/self, as scikit-learn does to find its libraries.

Landlock opens /proc for the child's own entry alone, and no later rule can widen that. So a fork is lent that entry.
"""

import builtins
import os
from functools import wraps
from typing import Any

_OWN_ENTRY = "/proc/self/"


def lend_entry_to_forks() -> None:
    """Make `open` in this process's forks read this process's entry wherever it is asked for their own."""
    entry, real_open = f"/proc/{os.getpid()}/", builtins.open

    @wraps(real_open)
    def open_in_fork(file: Any, *arguments: Any, **keywords: Any) -> Any:
        if type(file) is str and file.startswith(_OWN_ENTRY):
            file = entry + file.removeprefix(_OWN_ENTRY)
        return real_open(file, *arguments, **keywords)

    def install() -> None:
        if builtins.open is real_open:  # A test may have put its own there.
            builtins.open = open_in_fork

    os.register_at_fork(after_in_child=install)
