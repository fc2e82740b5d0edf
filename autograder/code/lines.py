"""Reads code as text, so that it also works on a cell that is broken, split or too long to parse."""

import re
from functools import lru_cache

IMPORT_STARTS = ("import ", "from ")

_CODE_LINE = re.compile(r"^[ \t]*([^\s#].*)", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t)\]}]|(?:else|elif|except|finally)\b")
_PROSE = re.compile(r'^[ \t]*#.*|(?<=:\n)[ \t]+"""[^"]*"""', re.MULTILINE)  # Comment lines and docstrings.
_WORD = re.compile(r"\w+")


def words_in(text: str) -> set[str]:
    """Every word of the text, which includes every name that its code could use."""
    return set(_WORD.findall(text))


@lru_cache(maxsize=1024)
def cached_words_in(text: str) -> frozenset[str]:
    """Every word of the text, cached for one that is asked about again and again, such as a given cell's."""
    return frozenset(words_in(text))


def without_prose(source: str) -> str:
    """The code less its comment lines and docstrings."""
    return _PROSE.sub("", source)


def code_lines(source: str) -> list[str]:
    """The lines that are neither empty nor comments, without their indentation."""
    return _CODE_LINE.findall(source)


def indented_code_lines(source: str) -> list[str]:
    """The lines that are neither empty nor comments, with their indentation."""
    return [line[0] for line in _CODE_LINE.finditer(source)]


def starts_mid_statement(source: str) -> bool:
    """Whether the code begins with an indented line, a closing bracket or a word such as `else`."""
    line = _CODE_LINE.search(source)
    return bool(line and _CONTINUATION.match(line[0]))


def blocks_of(source: str) -> list[str]:
    """Cut the text before each line that starts at the margin and doesn't continue the line above.

    A block is thus a top-level statement, a comment or a line of prose.
    """
    blocks: list[list[str]] = []
    in_long_string = after_decorator = False
    for line in source.split("\n"):
        if blocks and (in_long_string or after_decorator or not line or _CONTINUATION.match(line)):
            blocks[-1].append(line)
        else:
            blocks.append([line])
        after_decorator = line.startswith("@")
        if (line.count('"""') + line.count("'''")) % 2:
            in_long_string = not in_long_string
    texts = ("\n".join(block).rstrip() for block in blocks)
    return [text for text in texts if text]


def without_imports(source: str) -> str:
    """The code less its top-level imports."""
    return "\n".join(block for block in blocks_of(source) if not block.startswith(IMPORT_STARTS))
