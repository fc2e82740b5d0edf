"""Searches a compiled release for the text that its source hides.

In a cell or a support file, only a copy of a region counts as a leak: the instructor chose that text, and a hint or
a helper may well share a line with an answer. In outputs and metadata, which nobody chooses, one *telling* line is
enough: a line too long to match by chance.
"""

import base64
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from autograder.authoring.compile import Compiled
from autograder.authoring.faults import Place
from autograder.authoring.hidden_text import PUBLIC, Secret, secrets_of, squeezed
from autograder.authoring.markers import HIDDEN_TESTS, SOLUTION, first_marker, pairs, regions
from autograder.authoring.sources import Source
from autograder.authoring.worked_examples import is_worked_example
from autograder.course.layout import shown
from autograder.course.model import Cell, Role
from autograder.course.modules import import_name
from autograder.course.notebook import cells_of
from autograder.course.setting_types import Markers, SourceSettings
from autograder.disk.contents import Content, opened, start_of
from autograder.disk.zips import ZIP_SIGNATURE, UnreadableZip, ZipReader
from autograder.errors import InputError

_LARGEST_SEARCHED = 20_000_000  # Bytes. A larger file is data.


def leaks(compiled: Compiled, settings: SourceSettings, warnings: list[str] | None = None) -> Iterator[InputError]:
    """An error for each released cell, file or stray notebook that would give hidden text away.

    A worked example that repeats a step of an answer is no error. It is added to `warnings`.
    """
    released = {name: cells_of(converted.released) for name, converted in compiled.converted.items()}
    cells = [cell for notebook in released.values() for cell in notebook]
    given = squeezed("".join(cell.source for cell in cells))
    # Hidden tests often repeat visible ones, and an answer may be left as its stub.
    visible_tests = squeezed("".join(cell.source for cell in cells if cell.role is Role.TEST))
    no_secret = {HIDDEN_TESTS: visible_tests, SOLUTION: squeezed("".join(compiled.stubs))}
    secrets = [
        secret
        for source in compiled.sources.values()
        for cell in source.cells
        for secret in secrets_of(cell, source.places[cell.cell_id], settings.markers, no_secret)
    ]
    folder = shown(settings.layout.folder("source", compiled.assignment.name))
    for path, text in compiled.assignment.modules.items():
        secrets += secrets_of(Cell(kind="code", source=text), Place(folder / path), settings.markers, no_secret)
    search = _Search(secrets, given, settings.markers, clears_answers=bool(compiled.stubs))
    for name, source in compiled.sources.items():
        yield from search.notebook(source, compiled.converted[name].released)
        original = re.sub(r"(?i)(-Copy\d+|-checkpoint| copy( \d+)?| \(\d+\))$", "", name)
        if original != name and original in released:
            cause = f"This looks like a stray copy of {original}.ipynb, and would be released and graded as well."
            yield InputError(source.path, cause, "Move it out of the source folder, or give it a name of its own.")
    if warnings is not None:
        warnings += search.examples.values()
    for path, content in compiled.assignment.files.items():
        fix = "Move it out of the source folder, or add its name to c.CourseDirectory.ignore."
        if path in compiled.assignment.modules and not _is_named(path, compiled):
            cause = "This file has solution markers, but no notebook imports or names it, so it looks like a stray key."
            yield InputError(folder / path, cause, f"{fix} If students are to complete it, import it in a cell.")
        elif what := search.file(path, content):
            if path in compiled.assignment.modules:
                fix = "Remove that text, or put it inside a solution region."
            yield InputError(folder / path, f"This file would be released, and it holds {what}.", fix)


def _is_named(module: str, compiled: Compiled) -> bool:
    """Whether a notebook or another `.py` file names a module."""
    files = compiled.assignment.files
    texts = [cell.source for source in compiled.sources.values() for cell in source.cells]
    texts += [bytes(files[path]).decode(errors="replace") for path in files if path.endswith(".py") and path != module]
    return bool(re.search(rf"\b{re.escape(import_name(module))}\b", "\n".join(texts)))


def _hides(cell: Cell, markers: Markers) -> bool:
    """Whether a source cell holds anything that students must not see."""
    return PUBLIC not in cell.tags and (cell.role.is_answer or bool(regions(cell.source, markers)))


def _is_example(secret: Secret, cell: Cell, source: Source) -> bool:
    """Whether a source cell that repeats a secret is a worked example, given where the two stand."""
    places = [source.places[one.cell_id] for one in source.cells]
    if secret.place not in places:
        return is_worked_example(secret, cell, None, is_below=False)
    shown_at, hidden_at = source.cells.index(cell), places.index(secret.place)
    between = source.cells[shown_at + 1 : hidden_at] if shown_at < hidden_at else None
    return shown_at != hidden_at and is_worked_example(secret, cell, between, is_below=between is None)


@dataclass(frozen=True)
class _Search:
    """Searches the parts of one release for its secrets. A method that returns text describes what it found."""

    secrets: list[Secret]
    given: str  # The squeezed text of all released cells.
    markers: Markers
    clears_answers: bool  # Whether nbgrader's ClearSolutions ran.
    examples: dict[str, str] = field(default_factory=dict)  # One warning for each secret that a worked example shows.

    def notebook(self, source: Source, released: dict[str, Any]) -> Iterator[InputError]:
        """Search a released notebook's cells and metadata."""
        written = {cell.cell_id: cell for cell in source.cells}
        for number, cell in enumerate(released["cells"], 1):
            place = source.places.get(cell.get("id", ""), Place(source.path, number))
            yield from self._cell(cell, written.get(cell.get("id", "")), place, source)
        for key, value in released["metadata"].items():
            if what := self._quoted(json.dumps(value, ensure_ascii=False)):
                cause = f'The entry "{key}" of the notebook\'s metadata holds {what}, which students must not get.'
                yield InputError(source.path, cause, "Delete that entry under Notebook metadata in JupyterLab.")

    def _cell(self, cell: dict[str, Any], written: Cell | None, place: Place, source: Source) -> Iterator[InputError]:
        """Search every part of a released cell. `written` is the source cell that it was made from, if any."""
        if leak := self._cell_text(cell, written, place, source):
            yield leak
        hides = written is not None and _hides(written, self.markers)
        if outputs := cell.get("outputs"):
            what = self._quoted(json.dumps(outputs, ensure_ascii=False))
            if what or hides:
                what = what or "what its hidden code printed or returned"
                cause = f"This cell's outputs would be released, and they hold {what}."
                yield InputError(place, cause, "Clear them, or enable nbgrader's ClearOutput step.")
        for name, bundle in cell.get("attachments", {}).items():
            what = next(filter(None, (self._quoted(_attached(data)) for data in bundle.values())), None)
            unused = hides and f"attachment:{name}" not in cell["source"] + unquote(cell["source"])
            if what or unused:
                cause = f"The attachment {name} would be released, "
                cause += f"and it holds {what}." if what else "though only the hidden part of this cell can show it."
                fix = "Delete it under Cell metadata in JupyterLab, or embed it in the hidden part as a data: address."
                yield InputError(place, cause, fix)
        if what := self._quoted(json.dumps(cell["metadata"], ensure_ascii=False)):
            cause = f"This cell's metadata would be released, and it holds {what}."
            yield InputError(place, cause, "Delete that entry under Cell metadata in JupyterLab.")

    def _cell_text(self, cell: dict[str, Any], written: Cell | None, place: Place, source: Source) -> InputError | None:
        """The leak in a released cell's text: a region that was not cleared, or a copy of one."""
        text = cell["source"]
        original = written.source if written else text
        uncleared = not self.clears_answers and written and written.role.is_answer and original == text
        if uncleared or first_marker(text, self.markers):
            cause = "This hidden text would be released as it stands: no step of the release removes it."
            fix = "Enable ClearSolutions, ClearHiddenTests and ClearMarkScheme in c.GenerateAssignment.preprocessors."
            return InputError(place.line(first_marker(original, self.markers)), cause, fix)
        # An exercise may show nearly right code to be mended, so a near copy is a leak only in a plain code cell.
        is_program = cell["cell_type"] == "code"
        is_scratch = is_program and (written is None or written.role is Role.PLAIN)
        for secret in self._copied(text, is_program=is_program, nearly=is_scratch):
            if written is None or not _is_example(secret, written, source):
                break
            self.examples.setdefault(str(secret), f"{place} shows {secret}. It was taken for a worked example.")
        else:
            return None
        fix = f'Remove it here. If students are meant to see it, tag cell {secret.place.number} "{PUBLIC}".'
        if not secret.place.number:  # A module has no cell to tag.
            fix = "Remove it here. If students are meant to see it, move it out of the module's solution region."
        where = place.line(_line_of_copy(secret, original, place))
        return InputError(where, f"This cell would be released, and it repeats {secret}.", fix)

    def file(self, name: str, content: Content) -> str | None:
        """What a support file, or any file in a zip archive, gives away."""
        if not _is_zip(content):
            return self._text_file(name, content)
        for path, member_content in zipped_files(content):
            if what := self._text_file(path, member_content):
                return f"{what}, in {path}"
        return None

    def _text_file(self, name: str, content: Content) -> str | None:
        """What a file gives away when it is read as text."""
        if len(content) > _LARGEST_SEARCHED:
            return None
        text = bytes(content).decode(errors="ignore")
        if Path(name).suffix.lower() in (".html", ".htm"):
            text = html.unescape(re.sub(r"<[^<>]*>", "", text))
        secret = next(self._copied(text, is_program=name.endswith(".py"), nearly=True), None)
        return str(secret) if secret else self._marked(text)

    def _copied(self, text: str, *, is_program: bool, nearly: bool) -> Iterator[Secret]:
        """Each secret of which the text holds a copy."""
        text = squeezed(text)
        return (secret for secret in self.secrets if secret.copied_in(text, is_program=is_program, nearly=nearly))

    def _quoted(self, text: str) -> str | None:
        """What outputs or metadata give away, where one telling line is enough."""
        bare = squeezed(text)
        quoted = (f"part of {secret}" for secret in self.secrets if secret.quoted_in(bare, self.given))
        return next(quoted, None) or self._marked(text)

    def _marked(self, text: str) -> str | None:
        """Describe any marked region in the text, even from last year's notebook. Prose about markers doesn't count."""
        for kind, (begin, end) in pairs(self.markers).items():
            if end in text and re.search(rf"{re.escape(begin)}[ \t#=\r]*(\n|\\n)", text):
                return f"a {kind} region"
        return None


def _is_zip(content: Content) -> bool:
    return start_of(content, len(ZIP_SIGNATURE)) == ZIP_SIGNATURE


def zipped_files(content: Content, *, arrays: bool = False) -> Iterator[tuple[str, bytes]]:
    """The path and the bytes of each file in a zip that isn't huge. What is broken or encrypted shows nothing.

    NumPy's files, which hold no text, are left out unless `arrays`.
    """
    if not _is_zip(content):
        return
    with opened(content) as file, suppress(UnreadableZip):
        archive = ZipReader(file)
        for member in archive.members:
            if member.size <= _LARGEST_SEARCHED and (arrays or not member.path.endswith(".npy")):
                with suppress(UnreadableZip):
                    yield member.path, archive.read(member, any_compression=True)  # The zip is the instructor's own.


def _line_of_copy(secret: Secret, text: str, place: Place) -> int | None:
    """The number of the line of a source cell that repeats the secret's longest line, outside the secret itself."""
    longest = max(secret.lines, key=len)
    hidden = secret.lines.values() if secret.place == place else ()
    lines = enumerate(text.split("\n"), 1)
    return next((number for number, line in lines if number not in hidden and longest in squeezed(line)), None)


def _attached(data: Any) -> str:
    """An attachment's data as text, decoded if it is in base64."""
    text = "".join(data) if isinstance(data, str | list) else json.dumps(data)
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="ignore")
    except ValueError:
        return text
