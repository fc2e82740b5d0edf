"""Rewrites Otter's solution markers as solution regions with prompts, so that students get the same text as before."""

import re
from itertools import groupby
from typing import Literal, NamedTuple

from otter.assign.solutions import begin_solution_regex, replace_solutions

from autograder.course.setting_types import Markers

DEFAULT_PROMPT = "_Type your answer here, replacing this text._"
_LINE_MARKER = re.compile(r"\s*# ?SOLUTION.*")
_MARKERS = re.compile(r"# ?SOLUTION|# BEGIN (?:SOLUTION|PROMPT)|# SEED\s*$", re.MULTILINE)


class _Line(NamedTuple):
    """A line of an answer cell, and who gets it."""

    reader: Literal["both", "student", "instructor"]
    text: str


def has_markers(code: str) -> bool:
    """Whether Otter would give students other code than this."""
    return bool(_MARKERS.search(code)) and replace_solutions(code.split("\n"), "python") != code.split("\n")


def code_answer(code: str, markers: Markers) -> str:
    """A code cell with each run of Otter's markers as one region. With nothing to hide, it has no region."""
    lines = []
    for is_shared, run in groupby(_lines_of(code), lambda line: line.reader == "both"):
        own = list(run)
        if is_shared:
            lines += [line.text for line in own]
            continue
        prompt, solution = ([line.text for line in own if line.reader == who] for who in ("student", "instructor"))
        indents = (text[: len(text) - len(text.lstrip())] for text in (*prompt, *solution) if text.strip())
        lines += _region(min(indents, key=len, default=""), "###", prompt, solution, markers)
    return "\n".join(lines)


def written_answer(prompt: str, solution: str, markers: Markers) -> str:
    """A Markdown cell that is released as the prompt, and holds the model answer."""
    return "\n".join(_region("", "===", prompt.split("\n"), ["", *solution.split("\n"), ""], markers))


def _region(indent: str, sign: str, prompt: list[str], solution: list[str], markers: Markers) -> list[str]:
    prompts = [f"PROMPT: {text.removeprefix(indent)}".rstrip() for text in prompt] or ["NO PROMPT"]
    begin, end = (marker.lstrip("#= ") if marker.startswith(sign) else marker for marker in markers.solution)
    return [*(f"{indent}{sign} {text}" for text in (begin, *prompts)), *solution, f"{indent}{sign} {end}"]


def _lines_of(code: str) -> list[_Line]:
    """Sort a cell's lines as Otter does. A line with a marker at its end gives one line to each reader."""
    lines: list[_Line] = []
    in_solution = in_quoted_prompt = False
    for text in code.split("\n"):
        bare = text.rstrip()
        if bare.endswith(("# BEGIN PROMPT", "# END PROMPT")):
            # Without quotes around it, a prompt is code that the instructor's notebook runs too.
            in_quoted_prompt = bare.endswith("# BEGIN PROMPT") and ('"""' in bare or "'''" in bare)
        elif bare.endswith("# SEED"):  # The grader's seed takes its place.
            continue
        elif bare.endswith("# END SOLUTION"):
            in_solution = False
            before = bare.removesuffix("# END SOLUTION").rstrip()
            lines += [_Line("instructor", before)] if before.strip("# \t") else []
        elif in_solution:
            lines.append(_Line("instructor", _LINE_MARKER.sub("", text)))
        elif begin_solution_regex.match(text):
            in_solution = True
            lines += [_Line("student", line) for line in replace_solutions([text, "# END SOLUTION"], "python")]
        elif in_quoted_prompt:
            lines += [_Line("student", line) for line in replace_solutions([text], "python")]
        elif (released := replace_solutions([text], "python")) != [text]:
            lines += [*(_Line("student", line) for line in released), _Line("instructor", _LINE_MARKER.sub("", text))]
        else:
            lines.append(_Line("both", text))
    return lines
