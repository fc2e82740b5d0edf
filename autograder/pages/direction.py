"""Gives each paragraph, list item and table cell of some HTML its own direction, for Arabic, Hebrew and the like.

A browser's `dir="auto"` goes by the first letter alone, and so misreads an answer that opens with a term in English.
"""

import re
from dataclasses import dataclass
from html import unescape
from unicodedata import bidirectional

SHARE_OF_WORDS = 0.4  # Text that opens left to right still runs right to left if this many of its words do.

_BLOCKS = {"blockquote", "caption", "dd", "div", "dl", "dt", "figcaption", "li", "ol", "p", "summary", "td", "th", "ul"}
_BLOCKS |= {"center", "details", "h1", "h2", "h3", "h4", "h5", "h6"}
_ALWAYS_LEFT_TO_RIGHT = {"code", "kbd", "math", "pre", "samp", "tt"}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_TAG = re.compile(r'(</?[a-z][a-z0-9]*+)((?: [^\s=>]++="[^"]*+")*+>)')
_FIRST_LETTER_OF_WORD = re.compile(r"([^\W\d_])\S*+")


@dataclass
class _Words:
    """The words of one element, counted by their direction."""

    total: int = 0
    right_to_left: int = 0
    opens_right_to_left: bool = False

    def add(self, other: "_Words") -> None:
        """Count the words that come next."""
        if not self.total:
            self.opens_right_to_left = other.opens_right_to_left
        self.total += other.total
        self.right_to_left += other.right_to_left

    @property
    def attribute(self) -> str:
        """The element's `dir` attribute. One without words has none, and so follows what is around it."""
        if not self.total:
            return ""
        is_right_to_left = self.opens_right_to_left or self.right_to_left >= SHARE_OF_WORDS * self.total
        return ' dir="rtl"' if is_right_to_left else ' dir="ltr"'


def with_directions(clean: str) -> str:
    """Balanced HTML, as the cleaner writes it, with `dir` on its blocks. Code and formulas stay left to right.

    HTML without a right-to-left letter is returned as it is.
    """
    if clean.isascii() or not _RIGHT_TO_LEFT.search(clean):
        return clean
    pieces = _TAG.split(clean)  # Text, and then for each tag its start, its end and the text after it.
    open_elements = [(0, _Words())]  # Each with the position of its tag. The first stands for the whole.
    for position in range(1, len(pieces), 3):
        name = pieces[position].lstrip("</")
        if name in _BLOCKS or name in _ALWAYS_LEFT_TO_RIGHT:
            if not pieces[position].startswith("</"):
                open_elements.append((position, _Words()))
            elif len(open_elements) > 1:
                start, words = open_elements.pop()
                pieces[start] += words.attribute if name in _BLOCKS else ' dir="ltr"'
                if name in _BLOCKS:
                    open_elements[-1][1].add(words)
        open_elements[-1][1].add(_words_in(pieces[position + 2]))
    return "".join(pieces)


def _words_in(text: str) -> _Words:
    is_right_to_left = [bidirectional(first) in ("R", "AL") for first in _FIRST_LETTER_OF_WORD.findall(unescape(text))]
    return _Words(len(is_right_to_left), sum(is_right_to_left), any(is_right_to_left[:1]))
