"""Finds the cells that survive in a notebook file whose JSON is broken. They are for a person to read, never to run.

Damage can leave quotes and brackets unpaired, so nothing here counts them. It goes by the keys of a cell instead,
which cannot occur inside a text, because a text's quotes are escaped.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from autograder.course.setting_types import Options
from autograder.intake.reader import SavedCell, Unreadable, has_too_many_containers, saved_cells, typed

# The gap between two objects in a list, or a key that matters.
_LANDMARK = re.compile(
    r'\}\s*+,\s*+\{(?=\s*+"\w++"\s*+:)'
    r'|"(?P<key>cell_type|source|input|grade_id|id|metadata|attachments|outputs)"\s*+:\s*+'
)
_STRING = re.compile(r'[\s,]*+"(?P<inside>(?:[^"\\\n]++|\\.)*+)"?(?P<colon>\s*+:)?')
_LIST_END = re.compile(r"[\s,]*+\]")
_NEXT_LINE = re.compile(r"\n[\s,]*+")
_ESCAPE = re.compile(r'(?P<whole>\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\(?:u[0-9a-fA-F]*+)?')
_CONFLICT_MARK = re.compile(r"^(<{7}|\|{7}|={7}|>{7})(?: .*)?\r?\n", re.MULTILINE)
_ONCE_IN_A_CELL = {"cell_type", "source", "grade_id"}
_MOST_FAILURES = 20  # Each attempt to parse a broken value can cost as much as reading the whole file.
_DECODER = json.JSONDecoder(strict=False)

_Fields = dict[str, Any]  # What was found of a cell, or of a stretch of one, by key.


def salvage(data: bytes, options: Options) -> list[list[SavedCell]]:
    """The surviving cells of a damaged file: one list, or one for each side of a Git conflict, or none."""
    is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = data.decode("utf-16" if is_utf16 else "utf-8", errors="replace")
    sides = []
    for side in _sides_of(text):
        found = islice((fields for fields in _cells_in(side) if "source" in fields), options.max_cells)
        try:
            sides.append(saved_cells({"cells": [_as_json(fields) for fields in found]}))
        except Unreadable:  # It holds too much code.
            continue
    return [cells for cells in sides if cells]


def merged(sides: list[list[SavedCell]]) -> list[SavedCell]:
    """The cells of the first side, each followed by what another side has in its place."""
    first, *others = sides
    by_text = {cell.source: position for position, cell in enumerate(first)}
    by_id = {cell.grade_id: position for position, cell in enumerate(first) if cell.grade_id}
    added = defaultdict(list)
    for side in others:
        position = 0
        for cell in side:
            position = by_id.get(cell.grade_id, by_text.get(cell.source, position))
            if cell.source != first[position].source:
                added[position].append(cell)
    return [one for position, cell in enumerate(first) for one in (cell, *added[position])]


def _sides_of(text: str) -> list[str]:
    """The text as each side of a Git conflict had it. With no conflict there is one side."""
    start, *parts = _CONFLICT_MARK.split(text)
    ours, theirs = [start], [start]
    for mark, part in zip(parts[::2], parts[1::2], strict=True):
        if mark[0] in "<>":
            ours.append(part)
        if mark[0] in "=>":
            theirs.append(part)
    return list(dict.fromkeys(["".join(ours), "".join(theirs)]))


def _cells_in(text: str) -> Iterator[_Fields]:
    """Join the stretches into cells. Editors order the keys differently, so a cell ends where one comes again."""
    cell: _Fields = {}
    for stretch in _stretches_in(text):
        if _ONCE_IN_A_CELL & cell.keys() & stretch.keys():
            yield cell
            cell = {}
        cell = stretch | cell
    yield cell


def _stretches_in(text: str) -> Iterator[_Fields]:
    """The fields between one gap and the next. A gap lies between two cells, or between two outputs of a broken one."""
    stretch: _Fields = {}
    for key, value in _fields_in(text):
        is_gap = not key
        if is_gap or (key in _ONCE_IN_A_CELL and key in stretch):
            yield stretch
            stretch = {}
        if not is_gap:
            stretch.setdefault(key, value)
    yield stretch


def _fields_in(text: str) -> Iterator[tuple[str, Any]]:
    """Each key of a cell with what is left of its value. A gap has an empty key."""
    position = 0
    is_in_broken_outputs = False
    failures = _MOST_FAILURES if has_too_many_containers(text) else 0
    while landmark := _LANDMARK.search(text, position):
        key, position = landmark["key"], landmark.end()
        is_in_broken_outputs = is_in_broken_outputs and key != "cell_type"
        if not key:
            yield "", None
        elif key in ("source", "input"):
            following = _LANDMARK.search(text, position)
            source = _text_in(text[position : following.start() if following else len(text)])
            # An output, such as a Plotly figure, can have this key too. A cell's own holds lines, or follows a list.
            follows_list = text[max(landmark.start() - 40, 0) : landmark.start()].rstrip(", \t\r\n").endswith("]")
            is_the_cells = not is_in_broken_outputs or follows_list or text.startswith("[", position)
            if source is not None and is_the_cells:
                yield "source", source
        elif key in ("cell_type", "grade_id", "id"):
            if string := _STRING.match(text, position):
                yield key, _unescaped(string["inside"])
        elif failures < _MOST_FAILURES:  # Where these are whole, the keys inside them are not taken for a cell's.
            try:
                value, position = _DECODER.raw_decode(text, position)
            except (ValueError, RecursionError):
                failures += 1
                is_in_broken_outputs = is_in_broken_outputs or key == "outputs"
                continue
            if key == "attachments":
                yield key, value
            elif grade_id := typed(typed(value, dict).get("nbgrader"), dict).get("grade_id"):
                yield "grade_id", grade_id


def _text_in(value: str) -> str | None:
    """What is left of the string, or of the list of lines, that `value` starts with. None if nothing is."""
    if not value.startswith("["):
        string = _STRING.match(value)
        return _unescaped(string["inside"]) if string else None
    lines, position = [], 1
    while not _LIST_END.match(value, position):
        string = _STRING.match(value, position)
        if string and not string["colon"]:
            lines.append(_unescaped(string["inside"]))
            position = string.end()
        elif not string and (line_break := _NEXT_LINE.search(value, position)):  # Damage: go on after it.
            position = line_break.end()
        else:
            return "".join(lines) or None
    return "".join(lines)


def _unescaped(inside: str) -> str:
    """The text of a JSON string, less any escape that is broken."""
    return str(_DECODER.decode('"' + _ESCAPE.sub(r"\g<whole>", inside) + '"'))


def _as_json(fields: _Fields) -> dict[str, Any]:
    """A cell in nbformat's form. One whose type was lost is shown as code, which keeps its text as it is."""
    return {"cell_type": "code", "metadata": {"nbgrader": {"grade_id": fields.get("grade_id")}}} | fields
