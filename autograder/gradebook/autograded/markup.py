"""Rewrites Markdown, HTML and TeX so that no renderer finds script in them, or an address to fetch.

The formgrader, JupyterLab and MathJax disagree on where a code span or a formula ends, so safety never rests on
context. Whatever could be live anywhere is either on a short list of harmless forms, or is split by a filler that
nobody sees. Context only chooses the filler: a space in a formula, and a word joiner elsewhere.

Prose can look like a tag, as in `n<p or n>p`. A browser would swallow it, so it is split in the same way.
"""

import re
from collections.abc import Container
from html import unescape

JOINER = "\u2060"
_IN_PROSE, _IN_FORMULA, _IN_CODE = JOINER, " ", ""  # The fillers. Code gets a joiner only where nothing else is safe.

TAGS = frozenset(
    "a abbr b big blockquote br caption center cite code col colgroup dd del details div dl dt em figcaption figure "  # noqa: SIM905
    "font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strike strong sub summary sup table "
    "tbody td tfoot th thead tr tt u ul var".split()
)
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")

_DATA = r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]*+"
_PATH = r"(?:\./)?(?:(?:[\w-]|%20)(?:[\w.+-]|%20)*+/)*+(?:[\w-]|%20)(?:[\w.+-]|%20)*+"
_PICTURE = re.compile(rf"{_DATA}|{_PATH}")
# The formgrader serves a submission's files from its own origin, so a link may not lead to a page among them.
_LINK = re.compile(
    rf"(?:https?://|mailto:|#).*|{_DATA}|(?:[^:&%./]|\.\d)*+"
    rf"|{_PATH}(?:(?<=\.png|\.jpg|\.gif|\.csv|\.txt|\.pdf)|(?<=\.jpeg)|(?<=\.ipynb)|(?<=\.py))"
)
_STYLE = (
    r"(?: *+(?:color|background(?:-color)?|text-(?:align|decoration)|font-(?:weight|style|family)|vertical-align"
    r"|(?:max-)?width|border(?:-[a-z]++)*+|padding(?:-[a-z]++)?) *+:(?:rgba?\([\d ,.%]*+\)|[\w #%.,-])++;?)*+ *+"
)
_WORD = re.compile(r"[\w #%.-]*")
_TEXT = re.compile(r".*")
_ATTRIBUTES = {
    **dict.fromkeys(("align", "border", "color", "colspan", "rowspan", "height", "width", "open", "start"), _WORD),
    "alt": _TEXT,
    "title": _TEXT,
    "class": re.compile(r"(?: *+(?:dataframe|alert(?:-[a-z]++)?))*+"),
    "style": re.compile(_STYLE),
    "href": _LINK,
    "src": _PICTURE,
}

# In a block of HTML, <https://a/b=c> is a tag with an attribute, so an address may hold no equals sign.
_ANGLE = re.compile(
    r"<!--(?P<comment>[^<>]*)-->|(?P<address><https?://[\w./?&#%~+:-]*+>)"
    r"|<(?P<name>/?[A-Za-z][A-Za-z0-9]*+)(?P<rest>/|[ \t\r\n][^<>]*+)?>|<(?=[A-Za-z/!?])"
)
_ATTRIBUTE = re.compile(r"""([^\s="']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
_PLAIN_ATTRIBUTES = re.compile(r"""(?: ++[a-z]++(?:=(?:"[^"\r\n]*+"|'[^'\r\n]*+'|[\w.%]++(?![^ ])))?)*+ *+/?""")
# What follows a tag's name when its writer meant HTML. A loose word or an equation in that place is prose.
_MEANT_ATTRIBUTES = re.compile(
    r"""(?:\s*+(?:[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+')[,;]?"""
    rf"""|(?:{"|".join(_ATTRIBUTES)}|id|name|size|face|target|valign|bgcolor|cellpadding|cellspacing)=[^\s"']++"""
    r"|(?:open|border|nowrap|noshade)\b))*+\s*+/?",
    re.IGNORECASE,
)
_TAG_NAME = re.compile(r"<(/?[A-Za-z][A-Za-z0-9]*+)(?=[\s/>])")
# People leave these open, or close them in another cell.
_NEED_NO_PARTNER = frozenset(
    ("br", "center", "col", "dd", "details", "div", "dt", "font", "hr", "img", "li", "td", "th", "tr")
)
_OPEN_PARAGRAPH = re.compile(r"^<p>(?! *+[=<>] )", re.IGNORECASE | re.MULTILINE)
_UNQUOTABLE = re.compile(r"""["`$\\\x00-\x1f]""")
_LINE_START = r"(?<![^\r\n])[^A-Za-z\r\n\[<$`\\]*+"  # Past any marks of lists and quotations.
_HTML_BLOCK = re.compile(rf"{_LINE_START}<[A-Za-z/!?]")
_HTML_INLINE = re.compile(r"<(?:[!?/]|[A-Za-z][\w.+-]*+[\s/>:])")

_INLINE = re.compile(r"\]\((?=[\s>]*+(?P<target>[^ \n()]*+)(?P<nested>\()?)")
_LABEL_END = re.compile(r"\]:(?=[\s>]*+(?P<target>[^ \n\]]*+)(?P<nested>\])?)")
_DEFINITION = re.compile(rf"{_LINE_START}\[(?:[^\[\]\\]|\\[\s\S])*+{_LABEL_END.pattern}")
_PLAIN_IMAGE = re.compile(r"(?<![^ \n])!\[[\w ,.-]*+(?=\]\([^\s()]++\))")
_IMAGE = re.compile(r"""!(?=\[(?:[^\[\]`$<\\\r\n]*+\]\((?P<target>[^\s()]++)(?: "[\w ,.-]*+")?\))?)""")

# TeX that sets a link, a style or an attribute, CSS that fetches, diagrams, and JupyterLab's stand-in for a formula.
_COMMAND = re.compile(
    r"\\(?=href|style|class|cssId|mmlToken|bbox(?!\[[\w ,.]*+\])|unicode(?!\{\w++\})|require(?!\{\w++\}))"
    r"|\burl(?=\()|(?:```|~~~)[ \t]*+(?=mermaid)|@(?=@\d)"
)
_ENTITY = re.compile(r"&(?:#[xX]?[0-9a-fA-F]++;?|bsol;)")
_CODE_OR_FORMULA = re.compile(r"((?<!`)`++[^`]*+`++|\$\$[^$]*+\$\$|\$[^$\n]*+\$)")
_SUSPECT = re.compile(r"[<\\&@]|\][(:]|!\[|url\(|mermaid")


def safe_attribute(tag: str, name: str, value: str) -> bool:
    """Whether this attribute can neither run, fetch from elsewhere, nor lift its element out of its place."""
    if (name == "src" and tag != "img") or name not in _ATTRIBUTES:
        return False
    return bool(_ATTRIBUTES[name].fullmatch(value))


def safe_markdown(text: str, attachments: Container[str] = ()) -> str:
    """The Markdown made safe, so that it still reads the same. A picture from the network becomes a link to it."""
    if not _SUSPECT.search(text):
        return text
    if "<" in text and (_HTML_BLOCK.search(text) or _HTML_INLINE.search(text, 0, text.rfind(">") + 1)):
        text = _safe_tags_by_context(text)
    return safe_tex(_safe_links(text, attachments))


def safe_html(text: str) -> str:
    """HTML with harmless tags and attributes only. Any other tag shows as text."""
    return safe_tex(_safe_tags(text, _IN_PROSE, markdown=False))


def safe_tex(text: str) -> str:
    """Text in which MathJax finds no command that links or fetches, even one spelt with character references."""

    def set_apart(entity: re.Match[str]) -> str:
        letter = unescape(entity[0][:12])
        may_spell_a_command = len(entity[0]) > 12 or letter == "\\" or (letter.isascii() and letter.isalpha())
        return f"{JOINER}{entity[0]}{JOINER}" if may_spell_a_command else entity[0]

    return _COMMAND.sub(rf"\g<0>{JOINER}", _ENTITY.sub(set_apart, text))


def _safe_tags_by_context(text: str) -> str:
    """Markdown with its tags made safe, each with the filler that suits prose, a formula or code."""
    mentioned, safe = _mentioned_tags(text), []
    for number, part in enumerate(_CODE_OR_FORMULA.split(text)):
        if number % 2 == 0:  # `split` gives what lies between the matches at the even places.
            filler = _IN_PROSE
        else:
            filler = _IN_FORMULA if part.startswith("$") else _IN_CODE
        safe.append(_safe_tags(part, filler, mentioned))
    return "".join(safe)


def _mentioned_tags(text: str) -> set[str]:
    """The tags that this Markdown talks about, as in "the <b> tag": nothing closes them, or nothing opens them."""
    written = {name.lower() for name in _TAG_NAME.findall(text)}
    unpaired = {name for name in TAGS - _NEED_NO_PARTNER if name not in written or f"/{name}" not in written}
    if _OPEN_PARAGRAPH.search(text):
        unpaired.discard("p")
    return unpaired | {"s"}  # In a course on language, <s> and </s> are the ends of a sentence.


def _safe_tags(text: str, filler: str, mentioned: Container[str] = (), *, markdown: bool = True) -> str:
    """The text with each tag kept, stripped of its unsafe attributes, or split so that it shows as text.

    A tag in code is a quotation, so it is never stripped. The tags in `mentioned` are meant as text.
    """

    def rewrite(found: re.Match[str]) -> str:
        whole, name = found[0], (found["name"] or "").lower()
        if found["address"] and markdown:
            return whole
        if found["comment"] is not None and filler == _IN_PROSE:
            # MathJax reads across a comment, and a comment of several lines could be left open.
            glued = text[found.start() - 1 : found.start()].strip()
            return (JOINER if glued else "") + " ".join(whole.split())
        element, rest = name.lstrip("/"), found["rest"] or ""
        is_mention = filler == _IN_PROSE and element in mentioned and not rest.strip()
        if element in TAGS and filler != _IN_FORMULA and not is_mention and _MEANT_ATTRIBUTES.fullmatch(rest):
            given = [(key.lower(), "".join(value)) for key, *value in _ATTRIBUTE.findall(rest) if key != "/"]
            kept = [pair for pair in given if safe_attribute(name, *pair) and not _UNQUOTABLE.search(pair[1])]
            if kept == given and _PLAIN_ATTRIBUTES.fullmatch(rest):
                return whole
            if filler != _IN_CODE:
                return "<" + " ".join([name, *(f'{key}="{value}"' for key, value in kept)]) + ">"
        return f"<{filler or JOINER}{whole[1:]}"

    return _ANGLE.sub(rewrite, text)


def _safe_links(text: str, attachments: Container[str]) -> str:
    """The Markdown with each unsafe link split, and with each picture from the network made a link."""

    def is_picture(target: str | None) -> bool:
        if target and target.startswith("attachment:"):
            return target.removeprefix("attachment:") in attachments  # A missing one stops the formgrader.
        return bool(target and _PICTURE.fullmatch(target))

    def link(found: re.Match[str]) -> str:
        target = found["target"]
        if target.startswith(("http://", "https://")):
            return found[0]
        is_plain_image = found.re is _INLINE and found.start() in pictures
        embedded = is_picture(target) and (":" in target or is_plain_image)
        if not found["nested"] and (embedded or _LINK.fullmatch(target)):
            return found[0]
        return found[0][:-1] + JOINER + found[0][-1]

    if "![" in text:
        targets = [found for pattern in (_INLINE, _LABEL_END) for found in pattern.finditer(text)]
        if not all(is_picture(found["target"]) and not found["nested"] for found in targets):
            text = _IMAGE.sub(lambda found: "!" if is_picture(found["target"]) else f"!{JOINER}", text)
    # Only a plain `![words](file)` surely is a picture, and so may name a file that a link may not, such as an SVG.
    pictures = {found.end() for found in _PLAIN_IMAGE.finditer(text)}
    return _DEFINITION.sub(link, _INLINE.sub(link, text))
