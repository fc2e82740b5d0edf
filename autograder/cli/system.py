"""Which commands this operating system can run."""

import os
import sys

from autograder.errors import InputError


def require_unix() -> None:
    """Call it before importing anything that runs notebooks or takes a lock."""
    try:
        import fcntl  # noqa: F401
        import resource  # noqa: F401
    except ImportError:
        is_unix = False
    else:
        is_unix = hasattr(os, "fork")
    if not is_unix:
        fix = "On Windows, install WSL 2 (`wsl --install`), and install and run autograder inside it."
        raise InputError(sys.platform, "This command needs Linux or macOS.", fix)
