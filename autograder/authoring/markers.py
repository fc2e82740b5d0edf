"""Finds the regions that markers enclose, and the markers that nbgrader would silently miss."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from autograder.authoring.faults import Place
from autograder.course.prompts import is_prompt
from autograder.course.regions import without_regions
from autograder.course.setting_types import Markers
from autograder.errors import InputError

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "solution", "hidden tests", "mark scheme"
_SYNONYMS = {"begin": ("start", "open", "beginning"), "end": ("stop", "finish", "close", "ending")}
_SHORT_FORMS = {
    "solution": ("sol", "soln"),
    "hiddentests": ("hidden", "hidetests", "hiddentestcases", "secrettests"),
    "markscheme": ("markingscheme", "markingguide", "markguide"),
}


@dataclass(frozen=True)
class Region:
    """The part of a cell that a pair of markers encloses."""

    kind: str
    lines: range  # The indices of the lines between its two markers.


def pairs(markers: Markers) -> dict[str, tuple[str, str]]:
    """The begin and the end marker of each kind of region."""
    return {SOLUTION: markers.solution, HIDDEN_TESTS: markers.hidden_tests, MARK_SCHEME: markers.mark_scheme}


def _markers_in(text: str, markers: Markers) -> Iterator[tuple[int, str, bool]]:
    """Each marker's line index, its kind, and whether it begins a region. Like nbgrader, this reads `begin` first."""
    for index, line in enumerate(text.split("\n")):
        for kind, (begin, end) in pairs(markers).items():
            if begin in line or end in line:
                yield index, kind, begin in line


def regions(text: str, markers: Markers) -> list[Region]:
    """The regions of a cell that are both opened and closed."""
    closed = []
    opened = {}
    for index, kind, begins in _markers_in(text, markers):
        if begins:
            opened[kind] = index
        elif kind in opened:
            closed.append(Region(kind, range(opened.pop(kind) + 1, index)))
    return closed


def first_marker(text: str, markers: Markers, kind: str | None = None) -> int | None:
    """The number, from 1, of the first line with a marker of this kind, or of any kind."""
    return next((index + 1 for index, its_kind, _ in _markers_in(text, markers) if kind in (None, its_kind)), None)


def unmarked(answer: str, markers: Markers) -> str:
    """An answer as a student would have written it: no markers, and no marking guide."""
    text = without_regions(answer, markers.hidden_tests, markers.mark_scheme)
    marked = {index for index, kind, _ in _markers_in(text, markers) if kind == SOLUTION}
    lines = []
    for index, line in enumerate(text.split("\n")):
        if index not in marked:
            lines += [] if is_prompt(line) else [line]
            continue
        code = line.partition("#")[0].rstrip()
        if code and not first_marker(code, markers):  # The marker was a comment at the end of a line of code.
            lines.append(code)
    return "\n".join(lines)


def marker_fault(text: str, markers: Markers, place: Place) -> InputError | None:
    """The first thing wrong with a cell's markers. Regions of different kinds may lie one inside another."""
    exact = list(_markers_in(text, markers))
    marked = {index for index, _, _ in exact}
    for index, line in enumerate(text.split("\n")):
        if index not in marked and (meant := _meant_marker(line, markers)):
            return _near_miss(line, meant, place.line(index + 1))
    opened: list[tuple[int, str]] = []
    for index, kind, begins in exact:
        begin, end = pairs(markers)[kind]
        where = place.line(index + 1)
        earlier = next((line for line, other in opened if other == kind), None)
        if begins and earlier is not None:
            cause = f"This {kind} region begins inside the one that begins on line {earlier + 1}."
            return InputError(where, cause, f'Close that one first with "{end}", or remove one "{begin}".')
        if begins:
            opened.append((index, kind))
        elif earlier is None:
            cause = f"This line ends a {kind} region that never began, so the lines above it would be released."
            return InputError(where, cause, f'Add "{begin}" above the first line to hide.')
        elif (inner := opened.pop()[1]) != kind:
            cause = f"This line ends the {kind} region while the {inner} region inside it is still open."
            return InputError(where, cause, f'Put "{pairs(markers)[inner][1]}" above it.')
    if not opened:
        return None
    index, kind = opened[-1]
    cause = f"This {kind} region is never closed, so we cannot tell which lines to hide."
    return InputError(place.line(index + 1), cause, f'Add "{pairs(markers)[kind][1]}" on a line after its last one.')


def misspelt_solution_marker(text: str, markers: Markers, place: Place) -> InputError | None:
    """The fault of a file in which comments were meant to begin and to end a solution region, and do neither."""
    misses: dict[str | None, tuple[int, str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("#") and not first_marker(line, markers):
            misses.setdefault(_meant_marker(line, markers), (number, line))
    begin, end = markers.solution
    if begin not in misses or end not in misses:
        return None
    number, line = misses[begin]
    return _near_miss(line, begin, place.line(number))


def _near_miss(line: str, meant: str, where: str) -> InputError:
    cause = f'"{line.strip()}" looks like a marker but is not one, so it would hide nothing.'
    return InputError(where, cause, f'Write "{meant}" exactly, or reword the line.')


def _meant_marker(line: str, markers: Markers) -> str | None:
    """The marker that this line was meant to be. In a course with its own markers, nbgrader's are near misses."""
    is_comment = re.search(r"#.*\w", line)
    if not is_comment and re.search(r"\w\s*(=[^=]|,)|\w[(\[]", line):
        return None  # Code, such as `end = solution`.
    said = line.partition("#")[2] if is_comment else line
    is_banner = bool(re.search("###|===", line))
    words = re.findall(r"[^\W\d_]+", said)
    # Prose may go on after such words ("begin solution by sorting"). A marker in capitals may too, so for capitals
    # the first few words are enough.
    capitals = re.match(r"[\W_]*[A-Z]{2}[^a-z]*(?![a-z])", said)
    shouted = re.findall(r"[A-Z]+", capitals[0]) if capitals else []

    def resembles(marker: str) -> bool:
        if _reads_as(words, marker, loosely=is_banner):
            return True
        return any(_reads_as(shouted[:count], marker, loosely=True) for count in range(1, 6))

    bare_line = _squeezed(line).strip("#")
    for configured, stock in zip(pairs(markers).values(), pairs(Markers()).values(), strict=True):
        for meant, usual in zip(configured, stock, strict=True):
            differs_only_in_form = bare_line and bare_line == _squeezed(meant).strip("#")
            if differs_only_in_form or any(map(resembles, {meant, usual})):
                return meant
    return None


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _reads_as(words: list[str], marker: str, *, loosely: bool) -> bool:
    """Whether words spell a marker such as "BEGIN SOLUTION", give or take a slip.

    `loosely` also allows synonyms, short forms, filler words and the reverse order.
    """
    verb, *rest = re.findall(r"[^\W\d_]+", marker.casefold()) or [""]
    if not rest or not 0 < len(words) <= len(rest) + 3:
        return False
    noun = "".join(rest)
    words = [word.casefold() for word in words]
    if loosely:
        words = [word for word in words if word not in ("of", "the", "here")]
    if "".join(words) == verb + noun:
        return True

    def is_verb(word: str) -> bool:
        # "and" and "send" are one letter from "end", so a typo must keep the first letter, or only reorder letters.
        slip = (OSA.distance(word, verb) <= 1 and word[0] == verb[0]) or sorted(word) == sorted(verb)
        return slip or (loosely and word in _SYNONYMS.get(verb, ()))

    def is_noun(parts: list[str]) -> bool:
        joined = "".join(parts)
        slip = OSA.distance(joined, noun) <= (2 if loosely and joined[0] == noun[0] else 1)
        return slip or (loosely and joined in _SHORT_FORMS.get(noun, ()))

    if len(words) < 2:
        return loosely and OSA.distance("".join(words), verb + noun) <= 1
    return (is_verb(words[0]) and is_noun(words[1:])) or (loosely and is_verb(words[-1]) and is_noun(words[:-1]))
