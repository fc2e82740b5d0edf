"""The child that runs sealed tests and checks. It never runs a student's code or reads a student's file."""

import ast
import linecache
import os
import re
import signal
import socket
from collections.abc import Callable
from types import CodeType
from typing import Any

from autograder.checks import Failed
from autograder.checks.base import Outcome
from autograder.checks.generators import seed_generators
from autograder.checks.runner import ReleasedTest
from autograder.code.statements import parse
from autograder.disk import MB
from autograder.engine import usage
from autograder.engine.inside.child import Child
from autograder.engine.inside.failures import score_value, traceback_of
from autograder.engine.inside.recorder import Recorder
from autograder.engine.job import Report, cell_filename, lines_of
from autograder.engine.sealed.judge_side import JudgeSide, RemoteNotebook
from autograder.engine.sealed.names import TYPE_OF, Names
from autograder.engine.wire import Channel, Introduce, JudgeChecks, JudgeTest, Prepare

_CLASS = re.compile(r"^\s*class\s+(\w+)", re.MULTILINE)


class Judge(Child):
    def __init__(self, recorder: Recorder, memory_mb: int) -> None:
        super().__init__(recorder)
        self._room = memory_mb * MB // 4  # For what is prepared. Past that, checks are made afresh for each job.
        self._prepared: dict[str, ReleasedTest] = {}
        self._references: dict[Any, Any] = {}
        self._examples: dict[tuple[int, str], list[list[Outcome]]] = {}

    def settle(self, folder: str) -> None:
        super().settle(folder)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for its forks.
        self._most_memory = self._room + _memory()

    def forked(self) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    def handle(self, order: Prepare | Introduce | JudgeTest | JudgeChecks, fds: list[int]) -> Report | None:
        self.recorder.forget()
        if isinstance(order, Introduce):
            self._introduce(order.cells)
            return None
        if isinstance(order, Prepare):
            return self._attempt(lambda: self._prepare(order.checks))
        with socket.socket(fileno=fds[0]) as link:
            if isinstance(order, JudgeTest):
                report = self._attempt(
                    lambda: self._test(order, Channel(link)), cell_filename(order.number, is_test=True)
                )
                report.methods, report.borrowed = tuple(sorted(self._side.methods)), tuple(sorted(self._names.borrowed))
                report.drew = not self._connected or self._side.drew or bool(self._side.generators_to_send())
            else:
                report = self._attempt(lambda: self._check(order, Channel(link)))
            report.lost, self._side.lost = self._side.lost and self._connected, True
        return report

    def _attempt(self, work: Callable[[], bool | float | None], filename: str = "") -> Report:
        error, value, self._connected = None, None, False
        try:
            with self.interruptible():
                value = work()
        except BaseException as raised:
            error = raised
            self.recorder.error(traceback_of(raised))
        return self.report(error, filename, value)

    def _introduce(self, cells: dict[str, str]) -> None:
        for filename, source in cells.items():  # For `inspect.getsource`, which thus reads the submission itself.
            _offer_source(filename, re.sub(r"\A\s*\n", "", source))
        lines = lines_of(cells.values())
        self._side = JudgeSide(self.denials, lines=lines, classes=frozenset(_CLASS.findall("\n".join(cells.values()))))
        self._side.test_names = self._names = Names(self._side)
        self._side.methods = set()

    def _prepare(self, checks: tuple[str, ...]) -> None:
        for arguments in checks if _memory() < self._most_memory else ():
            self._prepared[arguments] = test = _released_test(arguments, self._references)
            test.prepare()

    def _check(self, order: JudgeChecks, channel: Channel) -> None:
        self._side.begin_test(channel, None)
        self._connected = True
        notebook = RemoteNotebook(self._side)
        for arguments in order.checks:
            test = self._prepared.get(arguments) or _released_test(arguments, {})
            if order.examples_only:
                self._examples[order.number, arguments] = test.examples(notebook)
                continue
            examples = self._examples.pop((order.number, arguments), None)
            failure = test.failure(notebook, test.examples(notebook) if examples is None else examples)
            if failure and examples is None:  # They went with an earlier judge, and hidden inputs have come since.
                failure = Failed(failure.diagnosis.without_results())
            if failure:
                raise failure

    def _test(self, order: JudgeTest, channel: Channel) -> bool | float | None:
        filename, names = cell_filename(order.number, is_test=True), self._names
        _offer_source(filename, order.source)
        statements, last = _compile(order.source, filename)
        names.become_main()
        seed_generators(order.seed + 1)  # So that the test's own draws are not those of the given data.
        names.begin_test(order.seal, order.visible_lines)
        seed_generators(order.seed)
        self._side.begin_test(channel, order.seal)
        self._connected = True
        if order.seal.follows_generators:
            self._side.ask("generators")
        exec(statements, names)
        return score_value(eval(last, names))


def _memory() -> int:
    return usage.memory_bytes([os.getpid()], exact_above=2**62)


def _released_test(arguments: str, references: dict[Any, Any]) -> ReleasedTest:
    return ReleasedTest(references, **eval(f"dict({arguments})"))


def _offer_source(filename: str, source: str) -> None:
    linecache.cache[filename] = (len(source), None, [f"{line}\n" for line in source.split("\n")], filename)


class _TypeOf(ast.NodeTransformer):
    """Makes `type(x)` see through a handle, and leaves `type` itself as it is."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "type" and len(node.args) == 1:
            node.func.id = TYPE_OF
        return self.generic_visit(node)


def _compile(source: str, filename: str) -> tuple[CodeType, CodeType]:
    """The statements less any magics, and the last expression if a notebook would show it."""
    source, body = parse(source)
    module, last = _TypeOf().visit(ast.Module(body, [])), ast.parse("None", mode="eval")
    if body and isinstance(final := body[-1], ast.Expr):
        rest = source.split("\n")[(final.end_lineno or 1) - 1].encode()[final.end_col_offset :]
        if not rest.lstrip().startswith(b";"):
            last.body = final.value
            module.body.pop()
    return compile(module, filename, "exec"), compile(last, filename, "eval")
