"""Prompts: lines in a solution region that say what students get in its place, instead of nbgrader's stub.

    ### BEGIN SOLUTION
    ### PROMPT: area = ...
    area = pi * r**2
    ### END SOLUTION

`### NO PROMPT` leaves nothing there. In Markdown, `===` stands for `###`.
"""

import re

from autograder.course.setting_types import Markers

_PROMPT = re.compile(r"(?P<indent>[ \t]*)(?:###|===) (?:PROMPT: ?(?P<text>.*)|NO PROMPT\s*)")


def is_prompt(line: str) -> bool:
    """Whether a line of a solution region is a prompt, and so no part of the solution."""
    return bool(_PROMPT.fullmatch(line))


def with_prompts(text: str, markers: Markers) -> str:
    """The text with each solution region that has a prompt replaced by it. Other regions stay as they are."""
    begin, end = markers.solution
    lines: list[str] = []
    start = None  # Of the open region, in `lines`.
    for line in text.split("\n"):
        if begin in line:
            start = len(lines)
        lines.append(line)
        if start is not None and end in line and begin not in line:
            if prompts := list(filter(None, map(_PROMPT.fullmatch, lines[start:]))):
                lines[start:] = [(one["indent"] + one["text"]).rstrip() for one in prompts if one["text"] is not None]
            start = None
    return "\n".join(lines)
