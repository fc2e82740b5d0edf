"""The error for faults that a user can fix, and help with wording the fix."""

from collections.abc import Iterable


class InputError(Exception):
    """A fault in the course or in the input. Its text names the file, the cause and the fix."""

    def __init__(self, where: object, cause: str, fix: str) -> None:
        super().__init__(str(where), cause, fix)

    def __str__(self) -> str:
        return "\n  ".join(self.args)


def suggest(name: str, known: Iterable[str]) -> str:
    """Write a sentence that offers the known name nearest to a misspelt one, or else lists the known names."""
    from difflib import get_close_matches

    names = sorted(known)
    if close := get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(names[:20])}." if names else "There are none yet."
