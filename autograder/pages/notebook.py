"""An autograded notebook, cut down to what its student may see."""

import mimetypes
from base64 import b64encode
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup
from msgspec import Struct, field

from autograder.course.model import Role
from autograder.course.notebook import grade_id_of, role_of
from autograder.course.setting_types import Markers
from autograder.disk.folders import read_inside
from autograder.gradebook.autograded.defuse import defuse, text_of
from autograder.gradebook.autograded.markup import IMAGE_TYPES
from autograder.gradebook.autograded.notebook import JsonCell
from autograder.pages import safe_html
from autograder.pages.questions import Outline, released

MAX_PICTURE_BYTES = 10_000_000
MAX_TYPESET = 500_000  # Characters of a notebook. The rest is shown plain, so that one notebook can't hold up a class.
_TYPESET = ("text/html", "text/markdown", "text/latex")


class Block(Struct, kw_only=True):
    """One cell, ready to show."""

    grade_id: str
    role: Role
    is_code: bool
    body: Markup
    outputs: list[Markup] = field(default_factory=list)
    only_comments: bool = False
    withheld: bool = False  # Some output is left out.

    @property
    def has_picture(self) -> bool:
        """Whether any of its outputs shows a picture."""
        return any("<img" in output for output in self.outputs)


class Pictures:
    """Finds the pictures that a notebook's text names in some folders, at most MAX_PICTURE_BYTES in all."""

    def __init__(self, *folders: Path) -> None:
        self._folders, self._room = folders, MAX_PICTURE_BYTES

    def find(self, source: str, attachments: dict[str, dict[str, str]]) -> str:
        """The data address of the picture that a cell's text names. It is empty if there is none, or no room for it."""
        name = unquote(source)
        if name.startswith("attachment:"):
            address = _picture_in(attachments.get(name.removeprefix("attachment:"), {}))
        elif (kind := mimetypes.guess_type(name)[0]) in IMAGE_TYPES:
            found = next(filter(None, (read_inside(folder, name, self._room) for folder in self._folders)), b"")
            address = f"data:{kind};base64,{b64encode(found).decode()}" if found else ""
        else:
            return ""
        self._room -= len(address)
        return address if self._room >= 0 else ""


def block_of(cell: JsonCell, outline: Outline, pictures: Pictures, *, is_plain: bool = False) -> Block:
    """One cell as harmless HTML, with its whole source and all its outputs. For a student, use `blocks_of`.

    With `is_plain` nothing is typeset, which is much quicker.
    """
    safe = defuse({"outputs": [], **cell})
    is_code = cell["cell_type"] == "code"
    body = _body(safe, outline, pictures, is_plain=is_plain)
    block = Block(grade_id=grade_id_of(cell), role=_role(cell, outline), is_code=is_code, body=body)
    if is_code:
        outputs = list(map(_without_typeset_forms, safe["outputs"])) if is_plain else safe["outputs"]
        block.outputs = [_output(output, outline) for output in _joined(outputs)]
        block.only_comments = all(line.strip()[:1] in ("", "#") for line in cell["source"].split("\n"))
    return block


def blocks_of(markers: Markers, cells: list[JsonCell], outline: Outline, pictures: Pictures) -> Iterator[Block]:
    """The cells of a graded notebook as blocks for its student's page, with nothing hidden left in them."""
    may_print_hidden_text = False
    room = MAX_TYPESET
    for cell in cells:
        metadata, grade_id = cell["metadata"], grade_id_of(cell)
        ours = metadata.get("autograder", {})
        role = _role(cell, outline)
        is_students_text = not grade_id or (role.is_answer and grade_id in outline.roles)
        source = cell["source"] if is_students_text else released(markers, cell["source"])
        has_hidden_text = source != cell["source"]
        # Stock nbgrader records when it ran a cell. It runs hidden tests in the student's own kernel, from where any
        # later cell can print them.
        was_run_by_nbgrader = not ours or "execution" in metadata
        if has_hidden_text and cell["cell_type"] == "code" and was_run_by_nbgrader:
            may_print_hidden_text = True
        if role in (Role.TEST, Role.TASK):
            source = released(markers, ours.get("released", source))

        outputs = cell.get("outputs", [])
        hides_outputs = has_hidden_text or role is Role.TEST
        visible = {**cell, "source": source, "outputs": [] if hides_outputs else outputs}
        if may_print_hidden_text:
            visible["outputs"] = [one for one in defuse(visible)["outputs"] if _picture_in(one.get("data", {}))]
        room -= _typeset_length(visible)
        block = block_of(visible, outline, pictures, is_plain=room < 0)
        block.withheld = block.is_code and len(visible["outputs"]) < len(outputs)
        if grade_id or source.strip() or block.outputs:
            yield block


def _role(cell: JsonCell, outline: Outline) -> Role:
    # Stock nbgrader restores a cell's text by its id alone, and keeps whatever flags the student gave it.
    return outline.roles.get(grade_id_of(cell)) or role_of(cell["metadata"].get("nbgrader", {}))


def _typeset_length(cell: dict[str, Any]) -> int:
    """How many characters of a cell need typesetting, which is the slow part of a page."""
    texts = [text_of(output.get("data", {}).get(kind)) for output in cell["outputs"] for kind in _TYPESET]
    return sum(min(len(text), safe_html.MAX_MARKDOWN) for text in (cell["source"], *texts))


def _without_typeset_forms(output: dict[str, Any]) -> dict[str, Any]:
    return {**output, "data": {kind: value for kind, value in output.get("data", {}).items() if kind not in _TYPESET}}


def _body(cell: dict[str, Any], outline: Outline, pictures: Pictures, *, is_plain: bool) -> Markup:
    if is_plain or cell["cell_type"] == "raw":
        return Markup('<span class="verbatim">{}</span>').format(safe_html.plain(cell["source"]))
    if cell["cell_type"] == "code":
        return safe_html.code(cell["source"])
    text = safe_html.markdown(cell["source"], outline.macros)
    return safe_html.with_pictures(text, lambda source: pictures.find(source, cell.get("attachments") or {}))


def _picture_in(bundle: dict[str, Any]) -> str:
    """The data address of the first picture among the forms of an output or an attachment, if any."""
    return next((f"data:{kind};base64,{bundle[kind]}" for kind in IMAGE_TYPES if kind in bundle), "")


def _joined(outputs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The outputs, with the consecutive pieces of each stream joined into one."""
    for name, run in groupby(outputs, lambda output: output.get("name")):
        if name:
            yield {"output_type": "stream", "name": name, "text": "".join(text_of(piece["text"]) for piece in run)}
        else:
            yield from run


def _output(output: dict[str, Any], outline: Outline) -> Markup:
    """The richest form of an output, as HTML."""
    data = output.get("data", {})
    if "image/svg+xml" in data:
        data = {**data, "image/svg+xml": b64encode(data["image/svg+xml"].encode(errors="replace")).decode()}
    if picture := _picture_in(data):
        return Markup('<img class="figure" alt="A figure that this cell drew" src="{}">').format(picture)
    if "text/html" in data:
        return safe_html.with_pictures(safe_html.html(data["text/html"]))
    if text := data.get("text/markdown") or data.get("text/latex"):
        return safe_html.with_pictures(safe_html.markdown(text, outline.macros))
    if output["output_type"] == "error":
        text = "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
        return Markup('<pre class="error">{}</pre>').format(safe_html.plain(text))
    return Markup("<pre>{}</pre>").format(safe_html.plain(text_of(output.get("text") or data.get("text/plain"))))
