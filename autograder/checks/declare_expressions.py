"""The checks that an instructor declares on an expression or on source code: `check_expression` and its kin.

Only a build knows which of an expression's names are the student's. It writes that into the released test, as
`SUBJECTS`. In the source notebook every name is the instructor's, and the check is tried on the reference at once.
"""

import builtins
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..code.check_calls import free_names, tidied
from .answer_key import SUBJECTS, Subject
from .check import FaultyTest
from .compare import Tolerance
from .declare import as_tuple, declare, generator_for
from .display import show
from .expression_check import ExpressionCheck
from .observe import Call
from .plain_data import Opaque, plain
from .score_check import ScoreCheck
from .speed_check import SpeedCheck

_SPEEDS_OWN_SEED = 1000  # So that no cache has met the cases in another check of the same expression.

Case = Mapping[str, Any]
Examples = Case | Sequence[Case] | None
Hidden = Callable[[np.random.Generator], Iterable[Case]] | None


def check_expression(
    expression: str,
    *,
    example: Examples = None,
    hidden: Hidden = None,
    parts: Sequence[str] = (),
    raises: type[Exception] | tuple[type[Exception], ...] = (),
    view: Callable[..., Any] | None = None,
    valid: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    any_shape: bool = False,
    any_order: bool = False,
    same_type: bool = False,
    may_change_arguments: bool = False,
    forgive: str | Sequence[str] = (),
    hint: str = "",
    seed: int = 0,
) -> None:
    """Compare an expression over the student's names with the reference's. Statements may come before it.

    `example`, and each case that `hidden(rng)` gives, is a dict of the other names. Only an example is ever shown.
    """
    scope = sys._getframe(1).f_globals
    check = ExpressionCheck(
        **_common(expression, scope, example, hidden, seed),
        parts=tuple(parts),
        raises=raises,
        view=view,
        valid=valid,
        tolerance=Tolerance.chosen(rtol, atol, any_shape=any_shape, any_order=any_order, same_type=same_type),
        may_change_arguments=may_change_arguments,
        forgive=as_tuple(forgive),
        hint=hint,
    )
    declare(check, scope)


def check_plot(
    expression: str,
    *,
    example: Examples = None,
    hidden: Hidden = None,
    rtol: float | None = None,
    atol: float | None = None,
    may_change_arguments: bool = False,
    forgive: str | Sequence[str] = (),
    hint: str = "",
    seed: int = 0,
) -> None:
    """Check that the figure which a call leaves shows the reference's data, and labels the axes that it labels."""
    from .plot_check import PlotCheck

    scope = sys._getframe(1).f_globals
    subject = _subject(expression, scope)
    if example is None and subject.is_pasteable and free_names(expression) <= scope.keys() | vars(builtins).keys():
        example = {}  # The student can run the call as it stands.
    check = PlotCheck(
        **_common(expression, scope, example, hidden, seed),
        tolerance=Tolerance.chosen(rtol, atol),
        may_change_arguments=may_change_arguments,
        forgive=as_tuple(forgive),
        hint=hint,
    )
    declare(check, scope)


def check_speed(
    expression: str,
    *,
    times: float = 20,
    example: Examples = None,
    hidden: Hidden = None,
    view: Callable[..., Any] | None = None,
    valid: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    any_shape: bool = False,
    any_order: bool = False,
    may_change_arguments: bool = False,
    forgive: str | Sequence[str] = (),
    hint: str = "",
    seed: int = 0,
) -> None:
    """Check that an expression gives the reference's result in at most `times` the reference's CPU time."""
    scope = sys._getframe(1).f_globals
    seed += _SPEEDS_OWN_SEED
    check = SpeedCheck(
        **_common(expression, scope, example, hidden, seed),
        times=times,
        fresh_cases=lambda number: _hidden_cases(expression, example, hidden, seed + number),
        own_mistakes=_subject(expression, scope).mistakes,
        view=view,
        valid=valid,
        tolerance=Tolerance.chosen(rtol, atol, any_shape=any_shape, any_order=any_order),
        may_change_arguments=may_change_arguments,
        forgive=as_tuple(forgive),
        hint=hint,
    )
    declare(check, scope)


def check_score(
    expression: str,
    metric: Callable[..., float],
    thresholds: Mapping[float, float],
    *,
    example: Examples = None,
    hidden: Hidden = None,
    forgive: str | Sequence[str] = (),
    hint: str = "",
    seed: int = 0,
) -> None:
    """Give the points of the best threshold that `metric(value)` reaches, and tell the student their score.

    `{0.8: 1, 0.9: 3}` rewards a high score. Points that fall as the threshold rises reward a low one.
    """
    scope = sys._getframe(1).f_globals
    check = ScoreCheck(
        **_common(expression, scope, example, hidden, seed),
        metric=metric,
        thresholds=thresholds,
        tolerance=Tolerance(),
        may_change_arguments=True,
        forgive=as_tuple(forgive),
        hint=hint,
    )
    declare(check, scope)


def check_source(
    name: str,
    *,
    forbid: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    forgive: str | Sequence[str] = (),
    hint: str = "",
) -> None:
    """Check the code of a function or a class, and of the student's helpers that it calls, against rules.

    A rule is a keyword such as "for", a name such as "sorted" or "numpy.linalg", or a method such as ".sort".
    """
    from .source_check import SourceCheck

    scope = sys._getframe(1).f_globals
    subject = _subject(name, scope)
    check = SourceCheck(
        names=(name,),
        forbid=as_tuple(forbid),
        require=as_tuple(require),
        given=subject.given,
        own_mistakes=subject.mistakes,
        tolerance=Tolerance(),
        forgive=as_tuple(forgive),
        hint=hint,
    )
    if SUBJECTS in scope:  # The source notebook's history holds its mistakes too, so only a build can try the rules.
        declare(check, scope)


def _subject(text: str, scope: dict[str, Any]) -> Subject:
    """What the build found out about a check's text. In the source notebook, nothing is the student's."""
    if SUBJECTS in scope:
        return Subject(**scope[SUBJECTS][text])
    return Subject(judged=(text,), is_pasteable=True)


def _common(expression: str, scope: dict[str, Any], example: Examples, hidden: Hidden, seed: int) -> dict[str, Any]:
    """The fields that every check of an expression has. With no cases at all, the expression is one hidden case."""
    subject = _subject(expression, scope)
    examples = _as_cases(example, "example=")
    cases = _hidden_cases(expression, example, hidden, seed)
    supplied = {name for case in (*examples, *cases) for name in case.keywords}
    if taken := supplied.intersection(subject.judged):
        cause = f"A case sets {min(taken)}, which is also the name of the answer that `{expression}` should test."
        raise FaultyTest(cause, "Call that input something else.")
    inputs = free_names(expression) - (set(subject.students) - supplied)
    known = {**vars(builtins), **scope}
    return {
        "names": subject.judged,
        "uses": subject.students,
        "text": tidied(expression),
        "inputs": frozenset(inputs),
        "constants": {name: known[name] for name in inputs if name in known},
        "examples": [(_written(expression, case, inputs), case) for case in examples],
        "cases": cases if examples or cases else [Call(())],
    }


def _hidden_cases(expression: str, example: Examples, hidden: Hidden, seed: int) -> list[Call]:
    """The hidden cases. A name that one leaves out keeps its value from the first example."""
    if hidden is None:
        return []
    made = hidden(generator_for(expression, seed)) if callable(hidden) else hidden
    defaults = next((case.keywords for case in _as_cases(example, "example=")), {})
    return [Call((), {**defaults, **case.keywords}) for case in _as_cases(made, "hidden=")]


def _as_cases(given: Any, option: str) -> list[Call]:
    """Read no case, one or several."""
    if given is None:
        return []
    cases = [given] if isinstance(given, Mapping) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(case, Mapping) for case in cases):
        raise FaultyTest(f"{option} gives a case that is not a dict.", 'Name each input, as in {"X": X, "y": y}.')
    return [Call((), dict(case)) for case in cases]


def _written(expression: str, case: Call, inputs: set[str]) -> str:
    """An example as a message shows it: the expression, and below it the value of each name that the case gives."""
    lines = [tidied(expression)]
    for name, value in case.keywords.items():
        if name in inputs:
            data = plain(value)
            lines.append(f"with {name} = {f'a {type(value).__name__}' if isinstance(data, Opaque) else show(data)}")
    return "\n".join(lines)
