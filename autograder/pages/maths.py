"""Turns TeX into MathML, which a browser draws with no script and no network."""

import re
from functools import lru_cache
from html import escape, unescape
from itertools import accumulate
from xml.etree.ElementTree import tostring

MAX_LENGTH = 4000
MAX_DEPTH = 12  # Of braces. A macro that uses its argument twice doubles the work at each level.

_CHANGE_OF_DEPTH = {"{": 1, "}": -1}
_ACCENTS = "^~¯―˙¨ˇ→"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_DEFINITION = re.compile(
    rf"\\(?:(?:re)?newcommand|DeclareMathOperator\*?|def)\s*+(?:\{{\\\w++\}}|\\\w++)(?:\[\d\]|#\d)*+\s*+{_GROUP}"
)
_DEFINES = re.compile(r"\\(?:(?:re)?new(?:command|environment)|DeclareMathOperator|def|let)(?![A-Za-z])")
_UNDRAWN = re.compile(r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*+\}|\\no(?:number|tag)\b")
_ALIGNED = re.compile(r"(?<=\\begin\{|..\\end\{)(?:aligned|align|eqnarray\*?)\}")


def macros_in(text: str) -> str:
    """The macro definitions in an instructor's text."""
    return "".join(_DEFINITION.findall(text))


@lru_cache(maxsize=4096)
def mathml(tex: str, *, display: bool, macros: str = "") -> str:
    """A formula as MathML, or as its own TeX where it cannot be drawn.

    Only the instructor's `macros` are expanded, because a student's could expand for ever.
    """
    from latex2mathml.converter import convert_to_element

    as_written = f"<code>{escape(tex)}</code>"
    if len(tex) > MAX_LENGTH:
        return as_written
    body = _DEFINITION.sub(lambda found: "" if found[0] in macros else found[0], tex)
    body = _ALIGNED.sub("align*}", _UNDRAWN.sub("", body)).strip()
    if not body:
        return ""
    depth = max(accumulate(_CHANGE_OF_DEPTH.get(character, 0) for character in body))
    if _DEFINES.search(body) or depth > MAX_DEPTH:
        return as_written
    try:
        element = convert_to_element(macros + body, display="block" if display else "inline")
        for stack in element.iter("mover"):
            if unescape(stack[-1].text or "?") in _ACCENTS:  # Unmarked, a browser shrinks them into the letter.
                stack.set("accent", "true")
        # The converter keeps symbols as the text of character references.
        return tostring(element, encoding="unicode", short_empty_elements=False).replace("&amp;#x", "&#x")
    except Exception:  # Its errors have no common base, and bad TeX also ends in IndexError or StopIteration.
        return as_written
