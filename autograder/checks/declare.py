"""The functions that an instructor calls in a hidden region: `check_function`, `mistake` and the others.

In a released test these calls only declare checks, which the runner then makes. In the source notebook there is no
student, so they try the test on the reference at once.
"""

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from .answer_key import DECLARED
from .check import Check, FaultyTest
from .compare import Tolerance
from .function_check import FunctionCheck, call
from .observe import Call, Namespace, look_up
from .plain_data import plain
from .value_checks import ChoiceCheck, MatchingCheck, ValueCheck, labels


def check_function(
    *examples: str,
    hidden: Callable[[np.random.Generator], Iterable[Any]] | None = None,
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
    """Compare a function with the reference on public examples, such as `"mse(r)"`, and on hidden cases.

    `hidden(rng)` gives the cases, each a tuple of arguments, a lone argument or a `call(...)`. With those, the
    function's name alone may stand in place of an example.
    """
    scope = sys._getframe(1).f_globals
    name = examples[0].partition("(")[0].strip()
    public_cases = [(text, _call_in(text, scope)) for text in examples if "(" in text]
    hidden_cases = hidden(generator_for(name, seed)) if hidden else ()
    check = FunctionCheck(
        names=(name,),
        reference=look_up(scope, name),
        examples=public_cases,
        cases=[_as_call(case) for case in hidden_cases],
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


def check_values(
    *names: str,
    view: Callable[[Any], Any] | None = None,
    valid: Callable[[Any], Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    any_shape: bool = False,
    any_order: bool = False,
    same_type: bool = False,
    forgive: str | Sequence[str] = (),
    hint: str = "",
) -> None:
    """Compare the variables of these names with the reference's. No message shows a right value."""
    tolerance = Tolerance.chosen(rtol, atol, any_shape=any_shape, any_order=any_order, same_type=same_type)
    check = ValueCheck(names=names, view=view, valid=valid, tolerance=tolerance, forgive=as_tuple(forgive), hint=hint)
    declare(check, sys._getframe(1).f_globals)


def check_choice(name: str, *, why: Mapping[Any, str] | None = None, hint: str = "") -> None:
    """Check one chosen label or, where the reference is a collection, several. `why` explains each wrong option."""
    scope = sys._getframe(1).f_globals
    reference = plain(scope[name])
    right = labels(reference)
    several = isinstance(reference, (set, list, tuple))
    wrong = {labels(label)[0]: text for label, text in (why or {}).items()}
    if both := wrong.keys() & set(right):
        raise FaultyTest(f"why= explains {min(both)!r}, which the reference {name} chooses.", "Take it out of why=.")
    check = ChoiceCheck(names=(name,), right=right, several=several, why=wrong, tolerance=Tolerance(), hint=hint)
    declare(check, scope)


def check_matching(
    name: str, *, why: Mapping[Any, str] | None = None, options: Iterable[Any] = (), hint: str = ""
) -> None:
    """Check a dict that gives each item a label. `why` explains an item, or an `(item, wrong label)` pair."""
    scope = sys._getframe(1).f_globals
    check = MatchingCheck(
        names=(name,),
        items=labels(plain(list(scope[name]))),
        options=labels(list(options)),
        why={tuple(labels(key)): text for key, text in (why or {}).items()},
        tolerance=Tolerance(),
        hint=hint,
    )
    declare(check, scope)


def check_order(name: str, *, rules: Iterable[tuple[Any, Any, str]], hint: str = "") -> None:
    """Accept any order of the reference's labels that obeys each rule `(first, later, explanation)`."""
    scope = sys._getframe(1).f_globals
    steps = labels(plain(scope[name]))
    pairs = [(labels(first)[0], labels(later)[0], explanation) for first, later, explanation in rules]

    def complaint(value: Any) -> str:
        order = labels(value, steps)
        if sorted(order) != sorted(steps):
            return f"It should list each of the {len(steps)} steps once."
        return next((text for first, later, text in pairs if order.index(first) > order.index(later)), "")

    declare(ValueCheck(names=(name,), valid=complaint, tolerance=Tolerance(), hint=hint), scope)


def mistake(id: str, explanation: str = "", /, **values: Any) -> Callable[[Any], Any]:
    """Name a wrong answer: decorate its function or its class, or give its variables as keywords.

    Another form of the same mistake repeats the id and may leave out the explanation. The release reads these from
    the test's text, so the call itself does nothing.
    """
    return alternative  # As a decorator, it keeps the wrong function from replacing the reference.


def alternative(function: Any = None, /, **values: Any) -> Any:
    """Accept another right answer, written like a mistake. Decorating leaves the reference's name as it was."""
    if not function:
        return function
    return sys._getframe(1).f_globals.get(function.__name__, function)


def as_tuple(texts: str | Sequence[str]) -> tuple[str, ...]:
    """The value of an option that may be given as one text or as several."""
    return (texts,) if isinstance(texts, str) else tuple(texts)


def generator_for(text: str, seed: int) -> np.random.Generator:
    """The generator for the hidden cases of the check of this function or expression."""
    return np.random.default_rng([seed, zlib.crc32(text.encode())])


def _call_in(example: str, scope: dict[str, Any]) -> Call:
    """Evaluate the arguments of an example such as `"mse(r, axis=0)"`, without calling its function."""
    after_bracket = example.partition("(")[2]
    case: Call = eval(f"__call__({after_bracket}", {**scope, "__call__": call})
    return case


def _as_call(case: Any) -> Call:
    """Read a hidden case: a `call(...)`, a tuple of arguments or a lone argument."""
    if isinstance(case, Call):
        return case
    return Call(case if type(case) is tuple else (case,))


def declare(check: Check, scope: dict[str, Any]) -> None:
    """Hand a check to the released test that is running, or else try it on the source notebook's own answers."""
    if DECLARED in scope:
        scope[DECLARED].append(check)
    elif os.environ.get("NBGRADER_EXECUTION") == "autograde":
        _refuse_to_grade()
    else:
        check.require_sound(check.observe_reference(Namespace(scope)))


def _refuse_to_grade() -> NoReturn:
    """Stop a test that lacks its reference answers. It would compare the student with themselves, and pass everyone."""
    fault = "This test was released without its reference answers. Release the assignment with `autograder build`."
    if "ipykernel_launcher" in sys.orig_argv:  # nbgrader scores an error as 0, and a dead kernel not at all.
        # ipykernel captures descriptor 2, and keeps a copy of the one that leads to the instructor's terminal.
        terminal = getattr(sys.stderr, "_original_stdstream_copy", None) or 2
        os.write(terminal, f"{fault}\n".encode())
        os._exit(1)
    raise RuntimeError(fault)
