"""Writes a check's public examples down for a release, or says why one must stay behind. This runs in the engine."""

import ast
import builtins
from collections.abc import Sequence
from contextlib import suppress
from inspect import signature
from typing import Any

from autograder.checks.answer_key import Code
from autograder.checks.expression_check import ExpressionCheck
from autograder.checks.function_check import FunctionCheck
from autograder.checks.observe import Call, Namespace
from autograder.code.calls import bare_call, callee
from autograder.code.check_calls import CHECKS
from autograder.code.names import dotted_names, names_in
from autograder.code.statements import needed, statements_of
from autograder.code.syntax import parse_expression
from autograder.course.dependencies import Dependencies
from autograder.grading.practice.data import Example, is_data, state_of, value_bytes

_NOT_DATA = "has an input that is neither plain data of a moderate size nor a name in the notebook"


class LeftOut(Exception):
    """Why an example stays out of the release, as the rest of a sentence about it."""


class RegionNames:
    """Where the names of one hidden region come from: the region itself, an answer, or given code."""

    def __init__(self, test: str, code: Code) -> None:
        modules = {path: source for path, source in code if path.endswith(".py")}
        self._dependencies = Dependencies(modules)
        self._statements = [one for source in modules.values() for one in statements_of(source)]
        for answer, source in (*code, ("", test)):
            for statement in statements_of(source) if answer not in modules else ():
                self._dependencies.follow(statement, answer)
                self._statements.append(statement)
        own = statements_of(test)
        self.hidden = {name for one in own if not one.is_import for name in one.binds | one.alters}
        calls = (bare_call(one.node) for one in own if one.node)
        self.calls = [call for call in calls if call and callee(call) in CHECKS]  # One for each check, in order.

    def come_from_an_answer(self, nodes: Sequence[ast.AST]) -> bool:
        """Whether an answer has a part in the value of any of these expressions."""
        return bool(self._dependencies.origin_of(names_in(nodes).uses | dotted_names(nodes)).all)

    def behind(self, names: Sequence[str]) -> set[str]:
        """These names, and all that go into their values or that their functions read."""
        wanted = {part for name in names for part in name.split(".")}
        positions, _ = needed(self._statements, wanted)
        return wanted.union(*(self._statements[position].reads for position in positions))


def written_example(check: FunctionCheck, position: int, call: ast.Call, names: RegionNames) -> Example:
    """The example at this position of a check, which `call` declared. Raises LeftOut."""
    called, case = check.examples[position]
    if isinstance(check, ExpressionCheck):
        sources: list[ast.AST] = [keyword.value for keyword in call.keywords if keyword.arg == "example"]
        unstated = [ast.Name(name, ast.Load()) for name in check.inputs - case.keywords.keys()]
        _require_public(unstated, sources, names)
        text, values = check.text, dict(sorted(check.sent([case])[0].keywords.items()))
        labels = {name: name for name in values}
        inputs = {name: value for name, value in values.items() if is_data(value)}
        borrowed = {name: value for name, value in values.items() if name not in inputs}
        if borrowed.keys() & case.keywords.keys():
            raise LeftOut(_NOT_DATA)
    else:
        written = parse_expression(called.strip())
        assert isinstance(written, ast.Call)
        _require_public([*written.args, *(keyword.value for keyword in written.keywords)], [], names)
        text, inputs, labels, borrowed = _as_expression(check, case, written)
    return Example(
        called=called,
        text=text,
        position=position,
        inputs=value_bytes(inputs),
        labels={name: labels[name] for name in inputs},
        borrowed={name: _state(name, value) for name, value in borrowed.items()},
    )


def _require_public(unshown: Sequence[ast.AST], shown: Sequence[ast.AST], names: RegionNames) -> None:
    """Refuse inputs that are hidden, or come from the reference. Feedback gives the values of the `shown` ones."""
    if hidden := names_in(unshown).uses & names.hidden:
        raise LeftOut(f"uses {min(hidden)}, which only a hidden region sets")
    if names.come_from_an_answer([*unshown, *shown]):
        raise LeftOut("has an input that comes from your answers")


def _as_expression(
    check: FunctionCheck, case: Call, written: ast.Call
) -> tuple[str, dict[str, Any], dict[str, str], dict[str, Any]]:
    """A function's example as an expression. Returns its text, its inputs, their labels, and the names it borrows."""
    values: dict[int | str, Any] = {**dict(enumerate(case.arguments)), **case.keywords}  # type: ignore[dict-item]
    nodes: dict[Any, ast.expr] = {keyword.arg: keyword.value for keyword in written.keywords}
    if not any(isinstance(node, ast.Starred) for node in written.args):
        nodes |= dict(enumerate(written.args))
    parameters: dict[int | str, str] = {}
    with suppress(TypeError, ValueError):  # A builtin may have no signature.
        parameters |= enumerate(signature(check.reference).parameters)
    arguments, inputs, labels, borrowed = [], {}, {}, {}
    for number, (place, value) in enumerate(values.items()):
        if is_data(value):
            name = f"_input_{number:02}"
            inputs[name], labels[name] = value, parameters.get(place, str(place))
        else:
            name = ast.unparse(nodes[place]) if place in nodes else ""
            if not all(part.isidentifier() for part in name.split(".")):
                raise LeftOut(_NOT_DATA)
            borrowed[name] = value
        arguments.append(f"{place}={name}" if isinstance(place, str) else name)
    return f"{check.names[0]}({', '.join(arguments)})", inputs, labels, borrowed


def _state(name: str, value: Any) -> str:
    """What `state_of` says of a name that a notebook has left as it was given. A builtin is none of its own names."""
    is_builtin = getattr(builtins, name, ...) is value
    return state_of(Namespace({} if is_builtin else {"given": value}).values(["given"], {}, ())[0])
