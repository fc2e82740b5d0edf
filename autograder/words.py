"""Small helpers for the text of messages: plurals, lists, and names that are not fit to print or store."""

import re
from collections.abc import Iterable, Sequence

_SURROGATE = re.compile("[\ud800-\udfff]")


def count(number: float, noun: str) -> str:
    """Write a number with its noun, such as "1 point" or "2.5 points"."""
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], most: int = 8) -> str:
    """Join names as in a sentence, such as "a, b and c". A long list is cut short: "a, b and 5 more"."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    all_but_last = ", ".join(shown[:-1])
    return " and ".join(part for part in (all_but_last, *shown[-1:]) if part)


def with_name(student: str, name: str) -> str:
    """A student's id, and their name if it adds anything: "mquill (Mara Quill)"."""
    return f"{student} ({name})" if name and name != student else student


def without_surrogates(text: str) -> str:
    """The text with the replacement character for each half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Put a text on one line, with its control characters spelt out, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def is_text(name: str) -> bool:
    """Whether a file name's bytes are valid UTF-8. No database takes a name whose bytes are not."""
    return not _SURROGATE.search(name)


def section(title: str, lines: Iterable[str]) -> list[str]:
    """A title with a count, and the lines indented beneath it. Nothing if there are no lines."""
    items = [f"  {printable(line)}" for line in lines]
    return [f"{title} ({len(items)}):", *items] if items else []
