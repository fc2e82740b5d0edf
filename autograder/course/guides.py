"""Reads a marking guide: the list items in an instructor's text that start with their points.

A list in a model answer can start with numbers too. So if the text has a mark scheme region, or a heading such as
"Marking guide", only the items there count. Otherwise only `- 1: text` does, and only where students never see it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import RubricItem
from autograder.course.points import UNIT, read_points
from autograder.course.setting_types import Markers

USUAL_MARKERS = Markers()

_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
_COMMENT = re.compile(r"\s*#+(?!#| \d+[.)] [^\d(*+−-])")  # Not a numbered heading, such as "## 2. Results".
_FENCE = re.compile(r"\s*(?:```|~~~)")
_RULE = re.compile(r"[-=*_]{3,}$|\"\"\"|'''")

_FRACTION = r"(?:[¼-¾⅐-⅞]|\d+/\d+)"
_NUMBER = rf"(?P<sign>[-+−–] ?)?(?:(?:\d+ ?)?{_FRACTION}|\d*[.,٫]?\d+)"
_POINTS = rf"[*_`$(\[]*(?P<number>{_NUMBER})[*_`$]*(?: ?(?P<unit>{UNIT})\b\.?)?[*_`$)\]]*"
_POINTS_FIRST = re.compile(
    rf"{_POINTS}(?:(?P<colon> ?:(?!\d)[*_]*| ?：)\s*|(?:[,.]| ?[-–—=→])?\s+|[–—](?!\d))(?P<text>\S.*)", re.IGNORECASE
)
_POINTS_LAST = re.compile(
    rf"(?P<text>.*\S) [*_]*[(\[](?P<number>{_NUMBER}) ?{UNIT}\.?[)\]][*_]*(?P<after>(?:[.:]| ).*|)", re.IGNORECASE
)

# The ways to write a heading. One of a lower rank holds those of a higher rank, and `#` to `######` are 1 to 6.
_BOLD_RANK, _PLAIN_RANK = 7, 8
_HASH_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BOLD_HEADING = re.compile(r"([*_]{1,3})([^*_]{1,60})\1[:.]?(.*)")
_PLAIN_HEADING = re.compile(r"([^:.]{1,60}):(.*)")
_GUIDE_WORD = r"marking|mark(?:ing)?[ -]?scheme|rubrics?|grading"
_NAMES_A_GUIDE = re.compile(
    rf"\b(?:{_GUIDE_WORD}|(?:scoring|grade|marks?|points?) (?:guide|breakdown))\b|^(?:scoring|marks)\W*$", re.IGNORECASE
)
_BARE_TITLE = re.compile(
    rf"\W*(?:{_GUIDE_WORD})(?: (?:guide|guidelines?|criteria|notes|rubric|scheme))?(?: \(.*\))?\W*", re.IGNORECASE
)
_NAMES_PART_OF_A_GUIDE = re.compile(r"\b(?:deductions?|penalt(?:y|ies)|bonus|credit)\b", re.IGNORECASE)
_NAMES_OTHER_TEXT = re.compile(
    r"\W*(?:(?:model|sample|example|reference|expected) )?(?:answer|solution|hints?|instructions|example)\W*", re.I
)

# Each match is either a stretch that no sentence ends in, or a possible end.
_SENTENCE_PART = re.compile(
    r"(?P<ticks>`+).+?(?P=ticks)|\$\$.+?\$\$|\$(?!\s)[^$]+(?<!\s)\$(?!\d)|\$ [^$]+ \$|\\\(.+?\\\)|\\\[.+?\\\]"
    r"|\([^()]*\)|\"[^\"]*\"(?<![.!?]\")|“[^”]*”(?<![.!?]”)"
    r"|(?i:\b(?:(?:[^\W\d_]\.){2,}|(?:vs|cf|eg|ie|approx|resp|incl|esp|et al)\.|(?:no|fig|eq|sec|ch|p)\.(?= \d)))"
    r"|(?P<unsure>(?:\"[^\"]*\"|“[^”]*”|\betc\.|\.{3}|[!?؟])[*_]*(?= ))"
    r"|(?P<end>[.।۔][*_'’]*(?= )|[。！？])"
)


class Guide(Struct, frozen=True):
    """An instructor's text, split into its rubric and all else."""

    items: tuple[RubricItem, ...]
    rest: str  # Without the items, and without a heading or a mark scheme region that held nothing else.


class _Heading(Struct, frozen=True):
    """A heading, or the words that lead into a paragraph, such as `**Marking guide.**`."""

    title: str
    rank: int
    stands_alone: bool = True


class _GuideLine(Struct):
    """One line of the text, with what has been found out about it."""

    raw: str
    body: str  # Without its indentation, and without the `#` of a comment.
    indent: int
    is_comment: bool
    is_fenced: bool
    is_marker: bool = False
    heading: _Heading | None = None
    is_in_scheme: bool = False  # The markers of the region are in it too.
    is_under_guide: bool = False
    is_hidden: bool = False
    is_taken: bool = False  # It is left out of `Guide.rest`.

    @property
    def is_in_guide(self) -> bool:
        return self.is_in_scheme or self.is_under_guide

    @property
    def is_prose(self) -> bool:
        return bool(self.body) and not (self.is_marker or self.is_fenced or _RULE.match(self.body))


def read_guide(text: str, *, is_released: bool = False, markers: Markers = USUAL_MARKERS) -> Guide:
    """The rubric in a cell's text, and the rest of that text.

    With `is_released`, students see all that is outside its hidden regions, as they do of a task or a test.
    """
    lines = _lines_of(text)
    _find_regions(lines, markers, is_released=is_released or markers.solution[0] in text)
    _find_guides(lines)
    items = numbered(_take_items(lines))
    if not items:
        return Guide((), text)
    _take_empty_headings(lines)
    _take_empty_schemes(lines)
    return Guide(items, _rest_of(lines))


def numbered(items: Iterable[RubricItem]) -> tuple[RubricItem, ...]:
    """The items with the ids g1, g2 and so on."""
    return tuple(replace(item, id=f"g{number}") for number, item in enumerate(items, 1))


def _lines_of(text: str) -> list[_GuideLine]:
    """The lines of Markdown or of code. Lines with a `#` are comments, and not headings, if they hold a list."""
    lines = []
    is_fenced = False
    for has_hash, group in groupby(text.split("\n"), key=lambda raw: bool(_COMMENT.match(raw))):
        raws = list(group)
        bare = [raw.lstrip().lstrip("#") for raw in raws] if has_hash else raws
        is_comment = has_hash and any(_BULLET.match(one.strip()) or _signed_item(one.strip()) for one in bare)
        for raw, content in zip(raws, bare if is_comment else raws, strict=True):
            is_fence = bool(_FENCE.match(raw)) and raw.count("```") < 2
            indent = len(content) - len(content.lstrip())
            lines.append(_GuideLine(raw, content.strip(), indent, is_comment, is_fenced or is_fence))
            if is_fence:
                is_fenced = not is_fenced
    return lines


def _find_regions(lines: list[_GuideLine], markers: Markers, *, is_released: bool) -> None:
    """Note which lines are markers, which are in a mark scheme, and which are kept from students."""
    regions = (markers.solution, markers.hidden_tests, markers.mark_scheme)
    inside: set[tuple[str, str]] = set()
    for line in lines:
        begun = {region for region in regions if region[0] in line.raw}
        ended = {region for region in regions if region[1] in line.raw}
        inside |= begun
        line.is_marker = bool(begun or ended)
        line.is_in_scheme = markers.mark_scheme in inside
        line.is_hidden = bool(inside) or not is_released
        inside -= ended


def _find_guides(lines: list[_GuideLine]) -> None:
    """Note the headings, and the lines that stand under one that names a guide."""
    guide: _Heading | None = None
    is_in_comments = False
    for line in lines:
        line.heading = _heading_of(line.body) if line.is_prose else None
        has_left_comments = is_in_comments and line.body and not line.is_comment
        has_left_region = line.is_marker and not line.is_in_scheme
        if guide and (has_left_comments or has_left_region or (line.heading and _ends(guide, line.heading))):
            guide = None
        if not guide and line.heading and _NAMES_A_GUIDE.search(line.heading.title):
            guide, is_in_comments = line.heading, False
        line.is_under_guide = guide is not None
        is_in_comments = is_in_comments or line.is_comment


def _heading_of(body: str) -> _Heading | None:
    if _BULLET.match(body) or _signed_item(body):
        return None
    if found := _HASH_HEADING.fullmatch(body):
        return _Heading(found[2], len(found[1]))
    if found := _BOLD_HEADING.fullmatch(body):
        return _Heading(found[2], _BOLD_RANK, stands_alone=not found[3])
    if found := _PLAIN_HEADING.fullmatch(body):
        return _Heading(found[1], _PLAIN_RANK, stands_alone=not found[2])
    return _Heading(body, _PLAIN_RANK) if _BARE_TITLE.fullmatch(body) else None


def _ends(guide: _Heading, heading: _Heading) -> bool:
    """Whether a later heading starts something else than the guide, as opposed to a part of it."""
    if _NAMES_OTHER_TEXT.fullmatch(heading.title):
        return True
    is_new_section = heading.rank <= guide.rank and heading.rank < _BOLD_RANK
    return is_new_section and not _NAMES_PART_OF_A_GUIDE.search(heading.title)


def _take_items(lines: list[_GuideLine]) -> Iterator[RubricItem]:
    """Yield the rubric's items, and mark their lines as taken."""
    has_guide = any(line.is_in_guide for line in lines)
    for position, line in enumerate(lines):
        may_count = line.is_in_guide if has_guide else line.is_hidden
        if line.is_taken or not line.is_prose or not may_count:
            continue
        if not _BULLET.match(line.body) and not _signed_item(line.body):
            continue
        wrapped, beneath = _lines_of_item(lines, position)
        if item := _item_of(" ".join(one.body for one in wrapped), is_in_guide=has_guide):
            for one in (*wrapped, *beneath):
                one.is_taken = True
            yield replace(item, note=" ".join(filter(None, [item.note, *(one.body for one in beneath)])))


def _lines_of_item(lines: list[_GuideLine], position: int) -> tuple[list[_GuideLine], list[_GuideLine]]:
    """The lines over which a list item wraps, and the remarks beneath it, such as a list of its own."""
    first = lines[position]
    wrapped, beneath = [first], list[_GuideLine]()
    follows_gap = False
    for line in (lines[below] for below in range(position + 1, len(lines))):
        if not line.body:
            follows_gap = True
            continue
        is_indented, is_listed = line.indent > first.indent, bool(_BULLET.match(line.body))
        if not line.is_prose or line.is_comment != first.is_comment or _item_of(line.body, is_in_guide=True):
            break
        if not is_indented and (follows_gap or is_listed or line.heading):
            break
        starts_a_sentence = not is_indented and line.body[:2].istitle()
        is_remark = bool(beneath) or follows_gap or is_listed or starts_a_sentence
        (beneath if is_remark else wrapped).append(line)
    return wrapped, beneath


def _signed_item(text: str) -> re.Match[str] | None:
    """Match a line that is an item even without a bullet, such as `-0.5: no units` or `2 marks: names the tie`."""
    found = _POINTS_FIRST.fullmatch(text)
    return found if found and found["colon"] and (found["sign"] or found["unit"]) else None


def _item_of(text: str, *, is_in_guide: bool) -> RubricItem | None:
    """The rubric item that a list item is, if it is one."""
    if bullet := _BULLET.match(text):
        found = _POINTS_FIRST.fullmatch(text, bullet.end())
    else:
        found = _signed_item(text)
    is_unmistakable = bool(found and found["colon"] and bullet and not text[0].isdigit())
    if not is_in_guide and not is_unmistakable:
        return None
    if found:
        words = found["text"]
    elif bullet and (found := _POINTS_LAST.fullmatch(text, bullet.end())):
        words = found["text"] + found["after"]
    else:
        return None
    try:
        return RubricItem(read_points(found["number"]), *_first_sentence(words))
    except ValueError:
        return None


def _first_sentence(text: str) -> tuple[str, str]:
    """A text's first sentence, and the others."""
    for part in _SENTENCE_PART.finditer(text):
        others = text[part.end() :].strip()
        if part["end"] or (part["unsure"] and not others[:1].islower()):
            return text[: part.end()], others
    return text, ""


def _take_empty_headings(lines: list[_GuideLine]) -> None:
    """Mark as taken each heading from under which everything has been taken."""
    below: _GuideLine | None = None  # The nearest line that stays.
    has_lost_lines = False
    for line in (line for line in reversed(lines) if line.body):
        if has_lost_lines and line.heading and line.heading.stands_alone and not _is_under(line, below):
            line.is_taken = True
        has_lost_lines = line.is_taken
        if not line.is_taken:
            below = line


def _is_under(head: _GuideLine, line: _GuideLine | None) -> bool:
    """Whether a line belongs to the heading above it."""
    if line is None or not line.is_prose or line.is_in_guide != head.is_in_guide:
        return False
    return not (line.heading and head.heading and line.heading.rank <= head.heading.rank)


def _take_empty_schemes(lines: list[_GuideLine]) -> None:
    """Mark as taken the markers of each mark scheme that has nothing left in it."""
    for is_scheme, group in groupby(lines, key=lambda line: line.is_in_scheme):
        region = list(group)
        if is_scheme and all(line.is_taken or line.is_marker or not line.body for line in region):
            for line in region:
                line.is_taken = True


def _rest_of(lines: list[_GuideLine]) -> str:
    """The lines that were not taken, with no more than one blank line where the others were."""
    kept: list[_GuideLine] = []
    follows_taken = False
    for line in lines:
        is_spare_blank = not line.body and follows_taken and (not kept or not kept[-1].body)
        follows_taken = line.is_taken or is_spare_blank
        if not follows_taken:
            kept.append(line)
    return "\n".join(line.raw for line in kept).rstrip()
