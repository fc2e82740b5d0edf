"""Shows the ranked pairs: as one page for staff, or as JSON."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
from markupsafe import Markup

from autograder.course.model import Assignment
from autograder.pages.rendering import templates
from autograder.similarity.features import LONGEST_COMPARED, Given, features_of
from autograder.similarity.ranking import Pair, Ranking
from autograder.similarity.work import Part

MOST_IN_FULL, OTHERS_IN_FULL = 150, 50  # Pairs whose answers are shown: those that stand out, and the next.
_MARKS = {1: Markup('<mark class="common">{}</mark>'), 2: Markup("<mark>{}</mark>")}


def as_json(ranking: Ranking) -> Iterator[bytes]:
    """One JSON document in pieces, a line for each pair."""
    yield b'{"pairs": ['
    for position, pair in enumerate(ranking.pairs):
        entry = {
            "students": [ranking.authors[pair.first].name, ranking.authors[pair.second].name],
            "score": round(pair.score, 4),
            "questions": list(dict.fromkeys(part.id for part in pair.shared)),
        }
        yield (b",\n  " if position else b"\n  ") + msgspec.json.format(msgspec.json.encode(entry), indent=0)
    yield b"\n]}\n"


def few(authors: int) -> int:
    """How many authors besides a pair may have something, for it to be marked as rare."""
    return max(1, authors // 50)


def as_html(ranking: Ranking, assignment: Assignment, given: Given, **values: Any) -> bytes:
    """The page. `values` are the course's id and the students' names."""
    standing_out = [pair for pair in ranking.pairs if pair.stands_out]
    others = [pair for pair in ranking.pairs if not pair.stands_out and pair.shared][:OTHERS_IN_FULL]
    notebooks = {template.name: template for template in assignment.notebooks}

    def title(part: Part) -> str:
        if not part.notebook:
            return part.id
        name = notebooks[part.notebook].name_of(part.id)
        return f"{name} in {part.notebook}" if len(notebooks) > 1 else name

    page = templates(__package__).get_template("similar.html")
    return page.render(
        values,
        assignment=assignment.name,
        authors=ranking.authors,
        standing_out=standing_out,
        most_in_full=MOST_IN_FULL,
        others=others,
        clusters=ranking.clusters(),
        few=few(len(ranking.authors)),
        title=title,
        marked=lambda pair, part, author: _marked(ranking, given, pair, part, author),
    ).encode(errors="replace")


def _marked(ranking: Ranking, given: Given, pair: Pair, part: Part, author: int) -> Markup:
    """One author's text with what the pair shares marked: strongly where few others have it."""
    text = ranking.authors[author].texts.get(part, "")[:LONGEST_COMPARED]
    levels = np.zeros(len(text), int)
    for aspect, located in features_of(text, given, is_code=part.is_code).items():
        if index := ranking.index.get((part, aspect)):
            common = index.in_common(pair.first, pair.second)
            counts = dict(zip(index.hashes[common].tolist(), index.counts[common].tolist(), strict=True))
            for feature, (start, end) in located:
                if feature in counts:
                    level = 2 if counts[feature] - 2 <= few(len(ranking.authors)) else 1
                    levels[start:end] = np.maximum(levels[start:end], level)
    runs = groupby(zip(levels.tolist(), text, strict=True), lambda one: one[0])
    pieces = ((level, "".join(letter for _, letter in run)) for level, run in runs)
    return Markup("").join(_MARKS[level].format(piece) if level else piece for level, piece in pieces)
