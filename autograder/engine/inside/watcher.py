"""Notes the values that a plain test gets from the answers, so that a failure can be explained.

`assert f(1) == 2` runs as `assert note(f(1)) == 2`, where `note` hands back the very object. So each expression is
still evaluated once and in its order, and no frame of ours lies between the test and the student's code.
"""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from autograder.checks.display import digest
from autograder.engine.inside.recorder import clean
from autograder.engine.inside.snapshots import Copier, form_of
from autograder.engine.job import MOST_FORMS, Form, Report, Seen, Watch, span_of

T = TypeVar("T")
_NAME = "__test_watcher__"  # Among the builtins, where it stays: a test's functions may be called by later tests.
_LONGEST_SIDE = 400  # Characters.


class Watcher(ast.NodeTransformer):
    """Rewrites the test with this number as its `Watch` says, and takes the notes while it runs."""

    def __init__(self, number: int, watch: Watch) -> None:
        self._number, self._watch = number, watch
        self._values = {span: index for index, span in enumerate(watch.values)}
        self._sides = {span: index for index, span in enumerate(watch.sides)}
        self._is_rewritten = False
        self._copier = Copier()
        self._forms: list[list[Form]] = [[] for _ in watch.values]
        self._copies: list[list[Any]] = [[] for _ in watch.values]
        self._compared: dict[int, Any] = {}  # The sides of the assertion that is under way, by index.
        vars(builtins)[_NAME] = self

    @contextmanager
    def among(self, transformers: list[Any]) -> Iterator[None]:
        """Be the first of a shell's AST transformers within this block."""
        transformers.insert(0, self)
        try:
            yield
        finally:
            with suppress(ValueError):
                transformers.remove(self)

    def visit(self, node: ast.AST) -> Any:
        """Rewrite the test. The code that its magics run later has other positions, and is left alone."""
        if not self._is_rewritten:
            self._is_rewritten = True
            with suppress(RecursionError):  # Each single change is complete by itself.
                self._rewrite(node)
        return node

    def _rewrite(self, node: Any) -> Any:
        """The node, with each watched expression in it passed through a note."""
        if not isinstance(node, ast.AST) or isinstance(node, ast.Constant | ast.JoinedStr):
            return node
        for field in node._fields:
            child = getattr(node, field, None)
            setattr(node, field, list(map(self._rewrite, child)) if type(child) is list else self._rewrite(child))
        if isinstance(node, ast.Assert) and any(node.lineno <= side[0] <= span_of(node)[2] for side in self._sides):
            node.test = ast.copy_location(ast.BoolOp(ast.And(), [node.test, self._call("passed", node)]), node.test)
        if isinstance(node, ast.expr):
            span = span_of(node)
            for method, indexes in (("note_value", self._values), ("note_side", self._sides)):
                if span in indexes:
                    node = self._call(method, node, ast.Constant(self._number), ast.Constant(indexes[span]), node)
        return node

    def _call(self, method: str, place: ast.AST, *arguments: ast.expr) -> ast.expr:
        """A call of one of this object's methods, at a node's place. Any constant among the arguments is new too."""
        watcher = ast.Name(_NAME, ast.Load())
        call = ast.Call(ast.Attribute(watcher, method, ast.Load()), list(arguments), [])
        for node in (watcher, call.func, call, *(one for one in arguments if one is not place)):
            ast.copy_location(node, place)
        return call

    def note_value(self, number: int, index: int, value: T) -> T:
        """Note the form and a copy of what an answer gave, and return the value itself."""
        if number == self._number and len(self._forms[index]) < MOST_FORMS:
            form = Form("object", None)
            with suppress(Exception):
                form = form_of(value)
                self._copies[index].append(self._copier.copy(value))
            self._forms[index].append(form)
        return value

    def note_side(self, number: int, index: int, value: T) -> T:
        """Hold one side of a comparison until its assertion has passed, and return it."""
        if number == self._number:
            self._compared[index] = value
        return value

    def passed(self) -> bool:
        """Let go of the sides of an assertion that holds."""
        self._compared.clear()
        return True

    def complete(self, report: Report) -> Report:
        """The test's report, with the notes if it failed or is the reference's. They are then dropped."""
        if report.failure or self._watch.is_of_reference:
            report.seen = tuple(map(_seen, self._forms, self._copies))
        if report.failure:
            sides = {index: _written_out(value) for index, value in self._compared.items()}
            report.failure = replace(report.failure, sides=sides)
        self._number, self._copies, self._compared = -1, [], {}
        return report


def _seen(forms: list[Form], copies: list[Any]) -> Seen:
    """What one expression gave. It has a digest only if all of its values are known."""
    if len(copies) == len(forms) < MOST_FORMS:
        with suppress(Exception):
            return Seen(tuple(forms), digest([digest(copy) for copy in copies]))
    return Seen(tuple(forms), "")


def _written_out(value: Any) -> str:
    """A side of a comparison as text. A student's `__repr__` is never called: it might hang, or change something."""
    with suppress(Exception):
        text = repr(Copier().copy(value))
        return clean(text if len(text) <= _LONGEST_SIDE else f"{text[: _LONGEST_SIDE - 100]} ... {text[-95:]}")
    with suppress(Exception):
        if type(value) is type:
            return clean(f"<class {value.__name__}>", _LONGEST_SIDE)
        shape = form_of(value).shape
        return clean(f"<{type(value).__name__} {f'of shape {shape}' if shape else 'object'}>", _LONGEST_SIDE)
    return "<object>"
