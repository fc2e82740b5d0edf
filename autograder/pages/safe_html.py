"""Turns anyone's Markdown, HTML, code and plain text into HTML that can neither run nor leave its box on the page."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape, unescape

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograder.gradebook.autograded.markup import JOINER, TAGS, safe_attribute, safe_markdown
from autograder.pages.direction import with_directions
from autograder.pages.maths import mathml

# Past these, which only a dump of data reaches, text is shown plain and cut short.
MAX_TEXT = 20_000
MAX_MARKDOWN = 50_000
MAX_TAGS = 10_000

_MATH_TAGS = {
    *("math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow"),
    *("mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_MATH_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop", "linethickness", "mathcolor"),
    *("mathvariant", "maxsize", "minsize", "movablelimits", "notation", "scriptlevel", "stretchy", "width"),
}
_ATTRIBUTES = {"align", "alt", "class", "color", "colspan", "open", "rowspan", "start", "style", "title", "width"}

# Formulas come out before the Markdown is read, as in Jupyter, so that their `|`, `_` and `- ` stay theirs.
_FORMULA = re.compile(
    r"(?s)(?P<code>```.*?(?:```|\Z)|`[^`\n]*+`|\\\$)"
    r"|\$\$(?P<display>[^$]++)\$\$|\$(?P<inline>(?:[^$\n\\]|\\.|\n(?!\n))++)\$"
    r"|\\\\\[(?P<bracketed>.{1,1000}?)\\\\\]|\\\\\((?P<rounded>.{1,1000}?)\\\\\)"
    r"|(?P<environment>\\begin\{(?P<name>[a-z]++\*?)\}.{1,4000}?\\end\{(?P=name)\})"
)
_STAND_IN = re.compile(r"\ue000(\d{1,6})\ue001")
_LITERAL_OR_STAND_IN = re.compile(rf"<code[^<>]*+>(?:[^<]++|</?span[^<>]*+>)*+|<[^<>]*+>|{_STAND_IN.pattern}")
_EMBEDDED = re.compile(r"data:image/[a-z]++;base64,[A-Za-z0-9+/=]++")
_IMAGE = re.compile(r'<img(?: [a-z]++="[^"]*+")*+>')
_CONTROL = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def _attribute(tag: str, name: str, value: str) -> str | None:
    """An attribute's value if the attribute may stay, or else None."""
    if tag in _MATH_TAGS:
        keep = name in _MATH_ATTRIBUTES and bool(re.fullmatch(r"[\w #.-]{1,40}", value))
    elif name == "class" and tag == "span":
        keep = len(value) <= 3  # Pygments' names. The page's own are all longer.
    elif name == "href":
        keep = value.startswith(("https://", "http://", "mailto:"))
    else:
        keep = name in ("src", "rel") or safe_attribute(tag, name, value)  # `with_pictures` settles each source.
    return value if keep else None


_CLEANER = nh3.Cleaner(
    tags={*TAGS, *_MATH_TAGS},
    attributes={"*": _ATTRIBUTES | _MATH_ATTRIBUTES, "a": {"href"}, "img": {"src"}},
    attribute_filter=_attribute,
    url_schemes={"https", "http", "mailto", "data", "attachment"},
)
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def _fenced(text: str, language: str, _options: str) -> str:
    return highlight(text, _LEXER, _FORMATTER) if language in ("python", "py") else ""


_MARKDOWN = MarkdownIt("commonmark", {"highlight": _fenced}).enable(["table", "strikethrough"])


def plain(text: str) -> str:
    """Text as a terminal leaves it: no colour codes, a progress bar's last state, and only both ends of a flood."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _CONTROL.sub("", text).split("\n"))
    text = "\n".join(lines).strip("\n")
    if (excess := len(text) - MAX_TEXT) > 0:
        return f"{text[: MAX_TEXT // 2]}\n[… {excess:,} characters left out …]\n{text[-MAX_TEXT // 2 :]}"
    return text


@lru_cache(maxsize=2048)
def code(source: str) -> Markup:
    """Python code as coloured HTML, to go in a <pre>."""
    if len(source) > MAX_TEXT:
        return Markup.escape(plain(source))
    return Markup(highlight(plain(source), _LEXER, _FORMATTER).rstrip("\n"))


def html(text: str) -> str:
    """The HTML, balanced and without scripts, style sheets or positioning. Pass the result to `with_pictures`."""
    if text.count("<") > MAX_TAGS:  # An HTML parser's time grows with the square of the nesting.
        return f"<pre>{escape(plain(text))}</pre>"
    return with_directions(_CLEANER.clean(text.encode(errors="replace").decode()).replace(JOINER, ""))


@lru_cache(maxsize=1024)
def markdown(text: str, macros: str = "") -> str:
    """Jupyter's Markdown as HTML, with its mathematics. Pass the result to `with_pictures`."""
    if len(_EMBEDDED.sub("", text)) > MAX_MARKDOWN:
        return f"<pre>{escape(plain(text))}</pre>"
    formulas: list[re.Match[str]] = []

    def take_out(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        formulas.append(found)
        return f"\ue000{len(formulas) - 1}\ue001"

    def put_back(found: re.Match[str]) -> str:
        if found[1] is None:
            return _STAND_IN.sub(lambda inner: escape(formulas[int(inner[1])][0]), found[0])
        formula = formulas[int(found[1])]
        kind = formula.lastgroup or 0
        tex = re.sub(r"\n *>", "\n", formula[kind]).replace(JOINER, "")  # Less the marks of a quotation.
        return mathml(tex, display=kind not in ("inline", "rounded"), macros=macros)

    rendered = _MARKDOWN.render(_FORMULA.sub(take_out, text.replace("\ue000", "").replace("\ue001", "")))
    return html(_LITERAL_OR_STAND_IN.sub(put_back, rendered))


def with_pictures(clean: str, find: Callable[[str], str] = lambda _: "") -> Markup:
    """Embed each picture for which `find` has a data address, and name the others: a page fetches nothing."""

    def embed(tag: re.Match[str]) -> str:
        attributes = {name: unescape(value) for name, value in re.findall(r' ([a-z]++)="([^"]*+)"', tag[0])}
        source = attributes.get("src", "")
        address = source if _EMBEDDED.fullmatch(source) else find(source)
        if not address:
            return f"<em>[Picture not included: {escape(attributes.get('alt') or source[:100])}]</em>"
        attributes = {"alt": "A picture", **attributes, "src": address}
        return "<img" + "".join(f' {name}="{escape(value)}"' for name, value in attributes.items()) + ">"

    return Markup(_IMAGE.sub(embed, clean))


def prose(text: str) -> Markup:
    """A grader's comment as HTML. It is Markdown in which every line break counts."""
    return with_pictures(markdown(safe_markdown(re.sub(r"(?<=\S)\n(?=\S)", "  \n", text))))
