"""Rules about source code, such as "for" or "numpy.linalg", and where a student's code meets them."""

import keyword
from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from .constructs import CONSTRUCTS, full_name
from .program import StudentCode, Use
from .reach import Reach

__all__ = ["ReachedCode", "Use", "describe_rule", "reached_code", "rule_fault"]


def rule_fault(rule: str) -> str:
    """A sentence on how to write the rule, or "" if it is valid."""
    plain = _plain(rule)
    parts = plain.removeprefix(".").split(".")
    are_names = all(part.isidentifier() and not keyword.iskeyword(part) for part in parts)
    if plain in CONSTRUCTS or (are_names and not (plain.startswith(".") and len(parts) > 1)):
        return ""
    return (
        f'{rule!r} is not a rule. Write a name such as "sorted" or "numpy.linalg", a method such as ".sort", '
        f"or one of: {' '.join(CONSTRUCTS)}"
    )


def describe_rule(rule: str) -> str:
    """What a rule names, in words for a student."""
    plain = _plain(rule)
    if plain in CONSTRUCTS:
        return CONSTRUCTS[plain].description
    return f"the method {plain}" if plain.startswith(".") else plain


def _plain(rule: str) -> str:
    return rule.strip().removesuffix("()")


class ReachedCode:
    """The code of one name and of the student's helpers that it reaches."""

    def __init__(self, reach: Reach, rebound: Use | None) -> None:
        self.is_defined = reach.is_defined
        self.unclear = rebound or reach.unclear  # Where the code hides what it calls, so that a person must look.
        self._reach = reach

    def first_use(self, rule: str) -> Use | None:
        """The first line found that uses what the rule names."""
        plain = _plain(rule)
        if plain == "recursion":
            return self._recursive_call()
        return self._reach.uses.get(plain) or self._reach.uses.get(full_name(plain))

    def _recursive_call(self) -> Use | None:
        try:
            TopologicalSorter(self._reach.calls).prepare()
        except CycleError as error:
            callee, caller = error.args[1][:2]
            return self._reach.calls[caller][callee]
        return None


def reached_code(
    name: str, cells: Sequence[str], *, modules: Mapping[str, str] = {}, given: Collection[str] = ()
) -> ReachedCode:
    """Read the code of a function, class, "Class.method", variable or "module.function".

    `modules` holds the student's files by path. A statement equal to one in `given` is the instructor's: its loops and
    calls don't count, though its imports and aliases still say what names mean.
    """
    program = StudentCode(name.partition(".")[0], cells, modules, given)
    reach = Reach(program)
    reach.start(name)
    return ReachedCode(reach, program.rebound)
