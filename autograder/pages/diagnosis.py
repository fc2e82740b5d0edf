"""A diagnosis as HTML: its summary, then its evidence set as code, then its advice."""

import re
from functools import lru_cache
from html import escape

from markupsafe import Markup

from autograder.diagnosis import Diagnosis, Picture
from autograder.pages.direction import with_directions
from autograder.pages.safe_html import plain


@lru_cache(maxsize=2048)
def as_html(diagnosis: Diagnosis) -> Markup:
    """A diagnosis as HTML, with all of its text escaped."""
    parts: list[str] = [paragraphs(diagnosis.summary)]
    for label, value in diagnosis.evidence:
        parts.append(f"<dl><dt>{label}</dt><dd><pre>{escape(plain(value))}</pre></dd></dl>")
    if diagnosis.pictures:
        parts += ['<div class="plots">', *map(_figure, diagnosis.pictures), "</div>"]
    for label, sentence in diagnosis.advice:
        kind = "advice" if label == "Hint" else "remark"
        parts.append(with_directions(f'<p class="{kind}"><b>{escape(label)}:</b> {_sentence(plain(sentence))}</p>'))
    if diagnosis.printed:
        parts.append(f"<dl><dt>It printed</dt><dd><pre>{escape(plain(diagnosis.printed))}</pre></dd></dl>")
    if diagnosis.drawn:
        parts += ['<div class="plots">', *map(_figure, diagnosis.drawn), "</div>"]
    return Markup("".join(parts))


def _figure(picture: Picture) -> str:
    caption = escape(picture.caption)
    image = f'<img alt="{caption}" src="data:image/png;base64,{escape(picture.png)}">'
    return f"<figure><figcaption>{caption}</figcaption>{image}</figure>"


def paragraphs(text: str) -> Markup:
    """Plain text as HTML, with a paragraph for each line. Indented lines and words in backticks are set as code."""
    lines = (line for line in plain(text).split("\n") if line.strip())
    parts = (f"<pre>{escape(line)}</pre>" if line[0] == " " else f"<p>{_sentence(line)}</p>" for line in lines)
    return Markup(with_directions("".join(parts)))


def _sentence(text: str) -> str:
    return re.sub(r"`([^`]++)`", r"<code>\1</code>", escape(text))
