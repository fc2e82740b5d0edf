"""Makes a cell safe to open: nothing in it runs, or fetches from the network, in the formgrader or JupyterLab."""

import re
import string
from typing import Any
from urllib.parse import quote

from autograder.gradebook.autograded.markup import IMAGE_TYPES, safe_html, safe_markdown, safe_tex

NOT_SHOWN = "[Interactive output is not shown here. Run the notebook to see it.]"

_BASE64 = (string.ascii_letters + string.digits + "+/=\r\n").encode()
_STYLE_SHEET = re.compile(r"<style\b[^<]*+</style>", re.IGNORECASE)
_ACTIVE_HTML = re.compile(r"<(?:script|iframe|object|embed|video|audio|canvas|svg|form)\b", re.IGNORECASE)
# Both viewers put an SVG in an <img>, where it is inert. This is for whoever opens the picture by itself.
_ACTIVE_SVG = re.compile(r"[<:](?:script|foreignObject)\b|<!ENTITY|\son[a-z]++\s*+=|javascript:", re.IGNORECASE)
_ANIMATION_FRAME = re.compile(r'frames\[\d++\] = "data:(image/(?:png|jpeg));base64,([^"]*+)"')
_TAG = re.compile(r"[\w.:/=+-]+")


def defuse(cell: dict[str, Any]) -> dict[str, Any]:
    """A safe copy of an nbformat cell whose source is one string. What was harmless is unchanged."""
    cell = dict(cell)
    if tags := cell["metadata"].get("tags"):  # The formgrader makes CSS classes of them.
        cell["metadata"] = {**cell["metadata"], "tags": [tag for tag in tags if _TAG.fullmatch(tag)]}
    if cell.get("attachments"):
        cell["attachments"] = _safe_attachments(cell["attachments"])
    if cell["cell_type"] == "code":
        cell["outputs"] = [_safe_output(output) for output in cell["outputs"]]
    elif cell["cell_type"] == "markdown":
        cell["source"] = safe_markdown(cell["source"], cell.get("attachments") or ())
    else:
        cell["source"] = safe_html(cell["source"])
    return cell


def text_of(value: object) -> str:
    """A notebook's text as one string. nbformat stores it either whole or as a list of lines."""
    if isinstance(value, list):
        return "".join(line for line in value if isinstance(line, str))
    return value if isinstance(value, str) else ""


def _is_base64(text: str) -> bool:
    return bool(text) and text.isascii() and not text.encode().translate(None, _BASE64)


def _safe_attachments(attachments: dict[str, Any]) -> dict[str, Any]:
    """The attachments that are pictures and have harmless names."""
    kept = {}
    for name, bundle in attachments.items():
        kinds = [kind for kind in IMAGE_TYPES if isinstance(bundle, dict) and _is_base64(text_of(bundle.get(kind)))]
        if kinds:
            # The formgrader looks a name up in its URL form, and JupyterLab as it is.
            kept[name] = kept[quote(name, errors="replace")] = {kind: text_of(bundle[kind]) for kind in kinds}
    return {name: bundle for name, bundle in kept.items() if re.fullmatch(r"(?:[\w .-]|%[0-9A-F]{2})+", name)}


def _safe_output(output: dict[str, Any]) -> dict[str, Any]:
    if "data" not in output:
        return output  # Streams and errors are shown as plain text.
    data: dict[str, Any] = {}
    for kind, value in output["data"].items():
        data |= _safe_data(kind, value)
    has_lost_its_rich_forms = data.keys() <= {"text/plain"} and data.keys() != output["data"].keys()
    if has_lost_its_rich_forms:
        plain = text_of(data.get("text/plain"))
        data["text/plain"] = NOT_SHOWN if not plain or plain.startswith("<") else plain
    sizes = {
        kind: {side: size[side] for side in ("width", "height") if type(size.get(side)) in (int, float)}
        for kind, size in output.get("metadata", {}).items()
        if kind in IMAGE_TYPES and isinstance(size, dict)
    }
    return {**output, "data": data, "metadata": sizes}


def _safe_data(kind: str, value: Any) -> dict[str, Any]:
    """The safe part of one form of an output, by MIME type. Scripts, widgets and the forms of extensions have none."""
    text = text_of(value)
    if kind in ("text/plain", "application/json"):
        return {kind: value}
    if kind == "image/svg+xml":
        return {} if _ACTIVE_SVG.search(text) else {kind: text}
    if kind in IMAGE_TYPES:
        return {kind: text} if _is_base64(text) else {}
    if kind == "text/markdown":
        return {kind: safe_markdown(text)}
    if kind == "text/latex":
        return {kind: safe_tex(text)}
    if kind != "text/html":
        return {}
    if not _ACTIVE_HTML.search(text):
        return {kind: safe_html(_STYLE_SHEET.sub("", text))}
    if frames := _ANIMATION_FRAME.findall(text):  # Of a Matplotlib animation, the last frame can stay.
        kind, picture = frames[-1]
        return _safe_data(kind, picture.replace("\\\n", ""))
    return {}
