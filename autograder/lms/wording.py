"""Lists for the terminal."""

from collections.abc import Iterable

from autograder.words import printable


def section(title: str, lines: Iterable[str]) -> list[str]:
    """A title with a count, and the lines indented beneath it. Nothing if there are no lines."""
    items = [f"  {printable(line)}" for line in lines]
    return [f"{title} ({len(items)}):", *items] if items else []
