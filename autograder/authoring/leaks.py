"""Searches a compiled release for the text that its source hides.

An instructor chooses what a cell or a support file says, and a hint or a helper may well share a line with an
answer, so there only a copy of a region counts. Nobody chooses what outputs and metadata hold, so there one
telling line is enough.
"""

import base64
import html
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from autograder.authoring.compile import Compiled
from autograder.authoring.faults import Place
from autograder.authoring.markers import HIDDEN_TESTS, SOLUTION, Region, first_marker, pairs, regions
from autograder.authoring.sources import Source
from autograder.course.layout import shown
from autograder.course.model import Cell, Role
from autograder.course.notebook import cells_of
from autograder.course.setting_types import Markers, SourceSettings
from autograder.errors import InputError

PUBLIC = "public"  # The tag of a cell whose hidden text may also stand in the release.
_TELLING = 20  # Characters, less spaces and quotes. Shorter lines coincide all the time.
_LARGEST_SEARCHED = 20_000_000  # Bytes. A larger file is data.
_ROUTINE = re.compile(r"\s*(#|@|%|import |from \S+ import |(async )?def |class |(pass|else:|try:)\s*$|$)")
_DOCSTRING = re.compile(r"(?ms)^[ \t]*[rR]?(\"{3}|'{3}).*?\1")
_NOISE = re.compile(r"\x1b\[[\d;]*m|\\u001b\[[\d;]*m|\\+[nt]")
_SPACING = str.maketrans("", "", " \t\r\n\xa0\"'\\,")


def _squeezed(text: str) -> str:
    """Text less all that reformatting, colouring or quoting it in JSON would change."""
    return _NOISE.sub("", text).translate(_SPACING)


@dataclass(frozen=True)
class _Secret:
    place: Place
    kind: str
    lines: dict[str, int]  # The number of each squeezed line that says something.
    heading: str  # The squeezed `def` line above it, if any.

    def __str__(self) -> str:
        return f"the {self.kind} of {self.place.line(min(self.lines.values()))}"

    def copied_in(self, text: str, *, is_program: bool = False, nearly: bool = False) -> bool:
        found = [line for line in self.lines if line in text]
        size, whole = sum(map(len, found)), "".join(self.lines)
        if len(found) < len(self.lines):
            return nearly and sum(len(line) >= _TELLING for line in found) >= 3 and size >= 0.75 * len(whole)
        if self.heading and self.heading + whole in text:
            return True
        if whole.startswith("return"):
            # A formula is a whole answer, however short.
            if whole in text and len(re.findall(r"\w+|\W", whole.removeprefix("return"))) >= 5:
                return True
        elif is_program and self.kind == SOLUTION and size < min(4 * _TELLING, 0.4 * len(text)):
            return False  # One step of a longer program, which needs that step too.
        # Short lines are found anywhere, one by one, so they must stand together.
        apart = sum(len(line) for line in found if len(line) >= 12) >= 2 * _TELLING
        return apart or (whole in text and size >= _TELLING)

    def quoted_in(self, text: str, given: str) -> bool:
        quoted = any(len(line) >= _TELLING and line in text and line not in given for line in self.lines)
        return quoted or (self.copied_in(text) and not self.copied_in(given))


def leaks(compiled: Compiled, settings: SourceSettings) -> Iterator[InputError]:
    released = {name: cells_of(converted.released) for name, converted in compiled.converted.items()}
    cells = [cell for notebook in released.values() for cell in notebook]
    given = _squeezed("".join(cell.source for cell in cells))
    # Hidden tests often repeat visible ones, and an answer may be left as its stub.
    visible_tests = _squeezed("".join(cell.source for cell in cells if cell.role is Role.TEST))
    no_secret = {HIDDEN_TESTS: visible_tests, SOLUTION: _squeezed("".join(compiled.stubs))}
    secrets = [
        secret
        for source in compiled.sources.values()
        for cell in source.cells
        for secret in _secrets(cell, source.places[cell.cell_id], settings.markers, no_secret)
    ]
    search = _Search(secrets, given, settings.markers, clears_answers=bool(compiled.stubs))
    for name, source in compiled.sources.items():
        yield from search.notebook(source, compiled.converted[name].released)
        original = re.sub(r"(?i)(-Copy\d+|-checkpoint| copy( \d+)?| \(\d+\))$", "", name)
        if original != name and original in released:
            cause = f"This looks like a stray copy of {original}.ipynb, and would be released and graded as well."
            yield InputError(source.path, cause, "Move it out of the source folder, or give it a name of its own.")
    folder = shown(settings.layout.folder("source", compiled.assignment.name))
    for path, content in compiled.assignment.files.items():
        if what := search.file(path, content):
            fix = "Move it out of the source folder, or add its name to c.CourseDirectory.ignore."
            yield InputError(folder / path, f"This file would be released, and it holds {what}.", fix)


def _hides(cell: Cell, markers: Markers) -> bool:
    return PUBLIC not in cell.tags and (cell.role.is_answer or bool(regions(cell.source, markers)))


def _secrets(cell: Cell, place: Place, markers: Markers, no_secret: dict[str, str]) -> Iterator[_Secret]:
    if PUBLIC in cell.tags:
        return
    text = _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), cell.source)
    lines, found = text.split("\n"), regions(cell.source, markers)
    if cell.role.is_answer and not any(region.kind == SOLUTION for region in found):
        found.append(Region(SOLUTION, range(len(lines))))
    for region in found:
        telling = {}
        for index in region.lines:
            line = lines[index]
            if first_marker(line, markers) or (cell.kind == "code" and _ROUTINE.match(line)):
                continue
            line = _squeezed(re.sub(r"\s#\s.*", "", line) if cell.kind == "code" else line)
            if line not in no_secret.get(region.kind, ""):
                telling[line] = index + 1
        if telling:
            above = [line for line in lines[: min(telling.values()) - 1] if line.lstrip().startswith("def ")]
            yield _Secret(place, region.kind, telling, _squeezed("".join(above[-1:])))


@dataclass(frozen=True)
class _Search:
    secrets: list[_Secret]
    given: str
    markers: Markers
    clears_answers: bool

    def notebook(self, source: Source, released: dict[str, Any]) -> Iterator[InputError]:
        written = {cell.cell_id: cell for cell in source.cells}
        for number, cell in enumerate(released["cells"], 1):
            place = source.places.get(cell.get("id", ""), Place(source.path, number))
            yield from self._cell(cell, written.get(cell.get("id", "")), place)
        for key, value in released["metadata"].items():
            if what := self._quoted(json.dumps(value, ensure_ascii=False)):
                cause = f'The entry "{key}" of the notebook\'s metadata holds {what}, which students must not get.'
                yield InputError(source.path, cause, "Delete that entry under Notebook metadata in JupyterLab.")

    def _cell(self, cell: dict[str, Any], written: Cell | None, place: Place) -> Iterator[InputError]:
        text = cell["source"]
        uncleared = not self.clears_answers and written and written.role.is_answer and written.source == text
        # An exercise may show nearly right code to be mended, but not in a cell that nbgrader knows nothing of.
        is_program = cell["cell_type"] == "code"
        is_scratch = is_program and (written is None or written.role is Role.PLAIN)
        if uncleared or first_marker(text, self.markers):
            cause = "This hidden text would be released as it stands: no step of the release removes it."
            fix = "Enable ClearSolutions, ClearHiddenTests and ClearMarkScheme in c.GenerateAssignment.preprocessors."
            yield InputError(place.line(first_marker(written.source if written else text, self.markers)), cause, fix)
        elif secret := self._copied(text, is_program=is_program, nearly=is_scratch):
            lines = enumerate(map(_squeezed, (written.source if written else text).split("\n")), 1)
            shown = ((n, line) for n, line in lines if secret.place != place or n not in secret.lines.values())
            number = next((n for n, line in shown if max(secret.lines, key=len) in line), None)
            fix = f'Remove it here. If students are meant to see it, tag cell {secret.place.number} "{PUBLIC}".'
            yield InputError(place.line(number), f"This cell would be released, and it repeats {secret}.", fix)
        hides = written is not None and _hides(written, self.markers)
        if outputs := cell.get("outputs"):
            what = self._quoted(json.dumps(outputs, ensure_ascii=False))
            if what := what or ("what its hidden code printed or returned" if hides else None):
                cause = f"This cell's outputs would be released, and they hold {what}."
                yield InputError(place, cause, "Clear them, or enable nbgrader's ClearOutput step.")
        for name, bundle in cell.get("attachments", {}).items():
            what = next(filter(None, (self._quoted(_attached(data)) for data in bundle.values())), None)
            unused = hides and f"attachment:{name}" not in text + unquote(text)
            if what or unused:
                cause = f"The attachment {name} would be released, "
                cause += f"and it holds {what}." if what else "though only the hidden part of this cell can show it."
                fix = "Delete it under Cell metadata in JupyterLab, or embed it in the hidden part as a data: address."
                yield InputError(place, cause, fix)
        if what := self._quoted(json.dumps(cell["metadata"], ensure_ascii=False)):
            cause = f"This cell's metadata would be released, and it holds {what}."
            yield InputError(place, cause, "Delete that entry under Cell metadata in JupyterLab.")

    def file(self, name: str, content: bytes) -> str | None:
        """What a support file, or any file in a zip archive, gives away."""
        if not content.startswith(b"PK\x03\x04"):
            return self._text_file(name, content)
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for member in archive.infolist():
                    searched = member.file_size <= _LARGEST_SEARCHED and not member.filename.endswith(".npy")
                    if searched and (what := self._text_file(member.filename, archive.read(member))):
                        return f"{what}, in {member.filename}"
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):  # Broken or encrypted: it shows nothing.
            pass
        return None

    def _text_file(self, name: str, content: bytes) -> str | None:
        if len(content) > _LARGEST_SEARCHED:
            return None
        text = content.decode(errors="ignore")
        if Path(name).suffix.lower() in (".html", ".htm"):
            text = html.unescape(re.sub(r"<[^<>]*>", "", text))
        secret = self._copied(text, is_program=name.endswith(".py"), nearly=True)
        return str(secret) if secret else self._marked(text)

    def _copied(self, text: str, *, is_program: bool, nearly: bool) -> _Secret | None:
        squeezed = _squeezed(text)
        return next(
            (secret for secret in self.secrets if secret.copied_in(squeezed, is_program=is_program, nearly=nearly)),
            None,
        )

    def _quoted(self, text: str) -> str | None:
        squeezed = _squeezed(text)
        found = (f"part of {secret}" for secret in self.secrets if secret.quoted_in(squeezed, self.given))
        return next(found, None) or self._marked(text)

    def _marked(self, text: str) -> str | None:
        """A region of any notebook, such as last year's. A sentence that names both markers is none."""
        for kind, (begin, end) in pairs(self.markers).items():
            if end in text and re.search(rf"{re.escape(begin)}[ \t#=\r]*(\n|\\n)", text):
                return f"a {kind} region"
        return None


def _attached(data: Any) -> str:
    text = "".join(data) if isinstance(data, str | list) else json.dumps(data)
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="ignore")
    except ValueError:
        return text
