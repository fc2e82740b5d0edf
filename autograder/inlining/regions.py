"""A hidden region with checks, in its place in the notebook."""

import builtins
import dataclasses
from collections.abc import Sequence

from autograder.checks.answer_key import Subject
from autograder.code.statements import Statement
from autograder.inlining.declarations import Declarations


@dataclasses.dataclass
class CheckedRegion:
    """What one region declares, with the code above it and the answers that it judges."""

    cell: int  # The position of its cell.
    lines: slice  # Of the cell, between the markers.
    declared: Declarations
    notebook: list[Statement]  # All the code above it that is not a test's.
    helpers: list[Statement]  # Its own and those of earlier regions.
    answers: dict[str, str]  # The answer cell that sets each name that it judges.
    subjects: dict[str, Subject]  # By the text of each check of an expression or of source code.


def first_undefined(names: frozenset[str] | set[str], statements: Sequence[Statement]) -> str:
    """One of these names that is no builtin and that no statement sets. Empty if there is none."""
    known = set(dir(builtins)).union(*(statement.binds for statement in statements))
    return "" if "*" in known else min(names - known, default="")
