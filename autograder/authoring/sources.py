"""Reads a source notebook with its header and footer, and finds what is wrong with its cells."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rapidfuzz.distance import OSA

from autograder.authoring.faults import Place, refuse
from autograder.authoring.markers import marker_fault
from autograder.course.layout import shown
from autograder.course.model import RANDOM_ID, Cell, Role, Template
from autograder.course.notebook import cells_of, grade_id_of, read_notebook
from autograder.course.questions import find_questions
from autograder.course.setting_types import Markers, SourceSettings
from autograder.errors import InputError
from autograder.stock.release import Notebook, metadata_checker


@dataclass(frozen=True)
class Source:
    """One source notebook, joined with its header and footer."""

    name: str
    path: Path  # As messages give it.
    notebook: Notebook  # Each cell has an id of its own, and its text as one string.
    cells: tuple[Cell, ...]
    places: dict[str, Place]  # By cell id.

    def place_of(self, grade_id: str) -> Place:
        """Where the cell with this grade_id is."""
        places = (self.places[cell.cell_id] for cell in self.cells if cell.grade_id == grade_id)
        return next(places, Place(self.path, 0, grade_id))


def read_source(
    settings: SourceSettings, path: Path, *, header: Sequence[Path] = (), footer: Sequence[Path] = ()
) -> Source:
    """Read and check a source notebook. Raises a Refusal that lists each faulty cell."""
    books = {part: _read(shown(part)) for part in (*header, path, *footer)}
    cells: list[dict[str, Any]] = []
    places: dict[str, Place] = {}
    for part in (*header, path, *footer):
        for number, cell in enumerate(books[part]["cells"], 1):
            cell_id = cell.get("id")
            if not isinstance(cell_id, str) or not re.fullmatch(r"[\w-]{1,64}", cell_id, re.ASCII):
                cell_id = f"cell-{len(cells) + 1}"
            while cell_id in places:  # nbformat would draw a random one.
                cell_id = f"{cell_id[:50]}-{len(cells) + 1}"
            # Editors and git change line endings, and a checksum would change with them.
            cells.append({**cell, "id": cell_id, "source": "".join(cell["source"]).replace("\r\n", "\n")})
            places[cell_id] = Place(shown(part), number, grade_id_of(cell))
    notebook = {**books[path], "cells": cells}
    check = metadata_checker()
    refuse(InputError(places[cell["id"]], *fault) for cell in cells if (fault := check(cell)))
    parsed = cells_of(notebook)
    source = Source(path.stem, shown(path), notebook, parsed, _named(places, parsed, settings.markers))
    refuse(_cell_faults(source, settings))
    return source


def _named(places: dict[str, Place], cells: tuple[Cell, ...], markers: Markers) -> dict[str, Place]:
    """The places, each with a name that people know where its id is random."""
    if not any(RANDOM_ID.fullmatch(cell.grade_id) for cell in cells):
        return places
    template = Template(name="", cells=cells, reference={}, questions=find_questions(cells, markers=markers))
    return {cell_id: replace(place, name=template.name_of(place.grade_id)) for cell_id, place in places.items()}


def _read(path: Path) -> Notebook:
    """The JSON of one file, which must be a Python notebook of format 4."""
    try:
        read_notebook(path)
    except FileNotFoundError:
        fix = "Restore it. The path of a header or a footer starts at the course folder."
        raise InputError(path, "This notebook does not exist.", fix) from None
    except InputError:
        # Points that aren't a number make the file unreadable, and their cell is the better place to name.
        refuse(_bad_metadata(path))
        raise
    notebook: Notebook = json.loads(path.read_bytes())
    if notebook.get("nbformat") != 4 or not isinstance(notebook.get("nbformat_minor"), int):
        raise InputError(path, "This is not a version 4 notebook.", "Open it in Jupyter and save it again.")
    return notebook


def _bad_metadata(path: Path) -> list[InputError]:
    """An error for each cell whose nbgrader metadata is invalid, as far as the file can be read."""
    check = metadata_checker()
    try:
        cells = enumerate(json.loads(path.read_bytes())["cells"], 1)
        return [InputError(Place(path, n, grade_id_of(cell)), *fault) for n, cell in cells if (fault := check(cell))]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _cell_faults(source: Source, settings: SourceSettings) -> Iterator[InputError]:
    """The faults of single cells: bad markers, a repeated id, a marked raw cell, a misspelt "sealed" tag."""
    first: dict[str, Place] = {}  # Where each grade_id is first used.
    for cell in source.cells:
        place = source.places[cell.cell_id]
        if fault := marker_fault(cell.source, settings.markers, place):
            yield fault
        if cell.grade_id and first.setdefault(cell.grade_id, place) is not place:
            cause = f"The id {cell.grade_id} is also that of {first[cell.grade_id]}. Copying a cell copies its id."
            yield InputError(place, cause, "Give one of them another id, or delete the copy.")
        if cell.kind == "raw" and cell.role is not Role.PLAIN:
            cause = "nbgrader's gradebook cannot hold a raw cell."
            yield InputError(place, cause, "Make it a code or Markdown cell, or take away its nbgrader type.")
        if cell.sealed or cell.role is not Role.TEST:
            continue
        for tag in cell.tags:
            if OSA.distance(tag.strip().casefold(), "sealed") <= 1 or tag.casefold() == "seal":
                cause = f'The tag "{tag}" looks like "sealed" but is not, so this test would run unsealed.'
                yield InputError(place, cause, 'Write "sealed" exactly, or choose another tag.')
