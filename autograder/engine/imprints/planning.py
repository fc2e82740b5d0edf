"""Reads a notebook's code to say which names a test's imprint must cover, and whether it is likely to last."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from autograder.code.history import History
from autograder.code.names import altered_names, names_in
from autograder.code.syntax import LONGEST_PARSED, outside_functions, try_parse
from autograder.engine.job import Step
from autograder.engine.wire import Needs

COST_OF_A_MISS = 4  # In forks.


def roots_of(needs: Needs, above: Sequence[Step]) -> frozenset[str]:
    """The names that checks may use. A check of a value may run cells above it again, with a mistake put right."""
    if not needs.values:
        return needs.names
    history = History([step.source for step in above if not step.is_test])
    return needs.names | history.words_between(needs.names, needs.values)


def seems_to_change(names: Iterable[str], below: Sequence[Step]) -> bool:
    """Whether one of these steps visibly sets or alters one of these names. A miss costs only time."""
    reached = set(names)
    return any(reached & _changed_by(step.source if step.released is None else step.released) for step in below)


class TrackRecord:
    """How one runner's imprints have fared, test by test. One that does not last costs a further pass."""

    def __init__(self) -> None:
        self._lead: Counter[Hashable] = Counter()

    def note(self, test: Hashable, *, has_lasted: bool) -> None:
        """Count one imprint of a test."""
        self._lead[test] += 1 if has_lasted else -COST_OF_A_MISS

    def is_poor(self, test: Hashable) -> bool:
        """Whether this test's imprints have cost more than they have saved, and not just by one accident."""
        return self._lead[test] <= -2 * COST_OF_A_MISS


@lru_cache(maxsize=1024)
def _changed_by(source: str) -> frozenset[str]:
    """The names that a cell sets or alters. A plain import is left out, since tests often repeat one."""
    parsed = try_parse(source) if len(source) <= LONGEST_PARSED else None
    body = [node for node in parsed.body if not isinstance(node, ast.Import | ast.ImportFrom)] if parsed else []
    return names_in(body).binds | altered_names(outside_functions(*body))
