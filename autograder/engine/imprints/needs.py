"""Lists the names that a test's checks may ask of a notebook."""

from collections.abc import Iterable

from autograder.checks.check import Check
from autograder.checks.expression_check import ExpressionCheck
from autograder.checks.function_check import FunctionCheck
from autograder.checks.plot_check import PlotCheck
from autograder.checks.speed_check import SpeedCheck
from autograder.checks.value_checks import ValueCheck
from autograder.code.lines import words_in
from autograder.engine.imprints.taking import REACHING_FURTHER, Digester
from autograder.engine.wire import Needs


def needs_of(check: Check) -> Needs | None:
    """The names that one check asks for. None if its results can depend on more than those reach."""
    if isinstance(check, PlotCheck | SpeedCheck) or not _has_known_inputs(check):
        return None
    names = frozenset(name.partition(".")[0] for name in (*check.names, *check.uses))
    return Needs(names, names if isinstance(check, ValueCheck) else frozenset())


def joined(needs: Iterable[Needs | None]) -> Needs | None:
    """What several checks ask for together."""
    names, values = set[str](), set[str]()
    for one in needs:
        if one is None:
            return None
        names |= one.names
        values |= one.values
    return Needs(frozenset(names), frozenset(values))


def _has_known_inputs(check: Check) -> bool:
    """Whether all that a check sends is free of libraries with settings of their own, which a later cell may change."""
    if not isinstance(check, FunctionCheck):
        return True
    try:
        Digester(None).dump(
            [(case.arguments, case.keywords) for case in check.sent([*check.example_cases, *check.cases])]
        )
    except Exception:
        return False
    return not isinstance(check, ExpressionCheck) or REACHING_FURTHER.isdisjoint(words_in(check.text))
