"""The check of an expression over the student's names, such as `Model().fit(X, y).predict(Z)`."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..code.syntax import all_nodes, parse
from ..diagnosis import Diagnosis
from .answer_key import is_answer_code
from .check import CaseOutcome, FaultyTest
from .function_check import FunctionCheck
from .observe import Call, Notebook, Observation, Repairs, Watch

_NO_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")


@dataclass(kw_only=True)
class ExpressionCheck(FunctionCheck):
    """What `check_expression` declares. The keywords of each case are the names that it gives to the expression."""

    watch: ClassVar[Watch] = "value"

    text: str
    inputs: frozenset[str]  # The expression's names that come from the test, and not from the student's notebook.
    constants: Mapping[str, Any]  # The instructor's value for each of those, where a case gives none.

    def _observe(self, notebook: Notebook, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        return notebook.evaluate(self.text, self.sent(cases), repairs, self.watch)

    def sent(self, cases: Sequence[Call]) -> list[Call]:
        """The cases as a notebook gets them. A name that the expression lacks stays here, for `view` and the like."""
        used = ({name: value for name, value in case.keywords.items() if name in self.inputs} for case in cases)
        return [Call((), {**self.constants, **values}) for values in used]

    def _argument_names(self, case: Call, changed: Sequence[int | str]) -> tuple[str, ...]:
        return tuple(sorted(name for name in self.inputs if name in changed))

    def apply(self, function: Callable[..., Any], value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call `view`, `valid` or `metric` on a value, and on whichever of the case's names its parameters ask for.

        A required parameter with another name gets the case's next value, as it would under `check_function`.
        """
        try:
            parameters = list(inspect.signature(function).parameters.values())[1:]
        except ValueError:  # A builtin such as `max` has no signature.
            return function(value)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            return function(value, **keywords)
        available = {**self.constants, **keywords}
        required = [one.name for one in parameters if one.default is one.empty and one.kind is not one.VAR_POSITIONAL]
        by_name = {name: available[name] for name in required if name in available}
        by_name |= {one.name: keywords[one.name] for one in parameters if one.name in keywords}
        spare = (item for name, item in keywords.items() if name not in by_name)
        unnamed = [name for name in required if name not in by_name]
        return function(value, **by_name, **dict(zip(unnamed, spare, strict=False)))

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if a case leaves one of the expression's names without a value, or the reference fails."""
        for case in self.sent([*self.example_cases, *self.cases]):
            if unknown := self.inputs - case.keywords.keys():
                name = min(unknown)
                cause = f"`{self.text}` uses {name}, which neither the notebook nor every case sets."
                raise FaultyTest(cause, f'Give it a value, as in example={{"{name}": ...}}.')
            for name, value in case.keywords.items():
                kind = type(value).__name__
                if kind in self.uses and is_answer_code(type(value)):
                    cause = f"{name} is an object of your own {kind}, and not of the student's."
                    raise FaultyTest(cause, f'Make it in the expression, as in "{name} = {kind}(...); ...".')
        super().require_sound(expected)

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain the first case that went wrong. A method that is missing, or returns nothing, is named."""
        diagnosis = super().explain(actual, expected, wrong)
        first = actual[self.first_fault(actual, wrong)]
        return replace(diagnosis, summary=self._broken_chain(first) or diagnosis.summary)

    def _broken_chain(self, outcome: CaseOutcome) -> str:
        """Say why the expression could not follow one of its own dots, if that is what stopped it.

        Only names that stand in the expression are repeated, since an error's text could hold a hidden input.
        """
        found = _NO_ATTRIBUTE.match(outcome.error_text)
        if outcome.error is not AttributeError or outcome.line or not found:
            return ""
        kind, wanted = found.groups()
        nodes = all_nodes(*parse(self.text).body)
        assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        for dot in (node for node in nodes if isinstance(node, ast.Attribute) and node.attr == wanted):
            match kind, assigned.get(ast.unparse(dot.value), dot.value):
                case "NoneType", ast.Call(ast.Attribute(attr=method)):
                    return f"{method} returned None, so .{wanted} cannot follow it. Should it end with `return self`?"
                case "NoneType", ast.Call(ast.Name(function)):
                    return f"{function} returned None, so .{wanted} cannot follow it. Does it return its result?"
            if kind in self.names:
                return f"Your {kind} has no method or attribute called {wanted}. Is the name spelt as given?"
        return ""
