"""The judge: the child process that runs sealed tests and checks.

It never runs a student's code or reads a student's file.
"""

import ast
import linecache
import os
import re
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any

from autograder.checks.answer_key import Reference
from autograder.checks.check import CaseOutcome
from autograder.checks.earlier_mistakes import Surveyed
from autograder.checks.generators import seed_generators
from autograder.checks.observe import Sources
from autograder.checks.runner import ReleasedTest
from autograder.code.syntax import all_nodes, parse, try_parse
from autograder.diagnosis import Diagnosis
from autograder.disk import MB
from autograder.engine import usage
from autograder.engine.imprints.needs import joined, needs_of
from autograder.engine.inside.child import Child, JudgesOrder
from autograder.engine.inside.failures import score_value, traceback_of
from autograder.engine.inside.recorder import Recorder
from autograder.engine.inside.watcher import Watcher
from autograder.engine.job import Report, cell_filename, lines_of
from autograder.engine.sealed.judge_globals import TYPE_OF, JudgeGlobals
from autograder.engine.sealed.judge_side import JudgeSide
from autograder.engine.sealed.remote_notebook import RemoteNotebook
from autograder.engine.wire import AskCpuTime, Channel, Introduce, JudgeChecks, JudgeTest, Needs, Prepare, Prepared

_LEADING_BLANK_LINES = re.compile(r"\A\s*\n")  # IPython drops them from a cell.


class Judge(Child):
    """Runs each sealed test against a notebook in another process, and reports how it ended.

    A parent judge prepares the checks once. Each job gets a new fork of that parent, so nothing that one submission
    does to a judge can reach the next.
    """

    def __init__(self, recorder: Recorder, memory_mb: int) -> None:
        super().__init__(recorder)
        self._room = memory_mb * MB // 4  # For prepared checks. Any more are made afresh for each job.
        self._prepared: dict[str, ReleasedTest] = {}  # By the text of their arguments.
        self._references: dict[Any, Any] = {}  # The cache that prepared checks share.
        self._needs_by_region: dict[Reference, Needs | None] = {}
        # The outcomes of public examples that await a verdict, by the cell's number and the text of the arguments.
        self._examples: dict[tuple[int, str], list[list[CaseOutcome]]] = {}

    def settle(self, folder: str) -> None:
        """Set the process up, and fix how far prepared checks may grow its memory."""
        super().settle(folder)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for the forks, so let the system reap them.
        self._most_memory = self._room + _memory()

    def forked(self) -> None:
        """Begin as a job's judge, whose tests may wait for processes of their own."""
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    def handle(self, order: JudgesOrder, fds: list[int]) -> Report | Prepared | None:
        """Carry out one of the runner's orders. With a test, `fds` holds the socket to the notebook."""
        self.recorder.forget()
        if isinstance(order, Introduce):
            self._introduce(order)
            return None
        if isinstance(order, Prepare):
            self._needs: Needs | None = None
            report = self._attempt(lambda: self._prepare(order.checks))
            return Prepared(report.failure is None, self._needs)
        with socket.socket(fileno=fds[0]) as link:
            if isinstance(order, JudgeTest):
                report = self._report_on_test(order, Channel(link))
            else:
                self._remark: Diagnosis | None = None
                self._is_unfinished = False
                report = self._attempt(lambda: self._run_checks(order, Channel(link)))
                report.diagnosis, report.awaits_hidden_cases = self._remark, self._is_unfinished
            report.lost = self._connected and self._side.lost
            self._side.lost = True  # The socket is about to close.
        return report

    def _report_on_test(self, order: JudgeTest, channel: Channel) -> Report:
        """Run a plain test, and report its outcome with what it used of the notebook."""
        watcher = Watcher(order.number, order.watch) if order.watch else None
        filename = cell_filename(order.number, is_test=True)
        report = self._attempt(lambda: self._run_test(order, channel, watcher), filename)
        report.methods = tuple(sorted(self._side.methods))
        report.borrowed = tuple(sorted(self._names.borrowed))
        report.drew = not self._connected or self._side.drew or bool(self._side.generators_to_send())
        return watcher.complete(report) if watcher else report

    def _attempt(self, work: Callable[[], bool | float | None], filename: str = "") -> Report:
        """Do some work that the runner may interrupt, and report its value or its exception."""
        error = None
        value = None
        self._connected = False  # Until the work has come as far as talking to the notebook.
        try:
            with self.interruptible():
                value = work()
        except BaseException as raised:
            error = raised
            self.recorder.error(traceback_of(raised))
        return self.report(error, filename, value)

    def _introduce(self, submitted: Introduce) -> None:
        """Begin a notebook that has this code. Its tests share one set of global names."""
        self._submitted, cells = submitted, submitted.cells
        self._surveyed: Surveyed = {}
        for filename, source in cells.items():  # For `inspect.getsource`, which thus reads the submission itself.
            _offer_source(filename, _LEADING_BLANK_LINES.sub("", source))
        classes = frozenset(name for source in cells.values() for name in _classes_in(source))
        self._side = JudgeSide(
            self.denials, lines=lines_of([*cells.values(), *submitted.modules.values()]), classes=classes
        )
        self._side.test_names = self._names = JudgeGlobals(self._side)
        self._side.methods = set()

    def _prepare(self, checks: tuple[str, ...]) -> None:
        """Observe the reference for these checks, for all later jobs, unless the memory for that is used up."""
        if _memory() >= self._most_memory:
            return
        for arguments in checks:
            self._prepared[arguments] = test = _released_test(arguments, self._references)
            test.prepare()
        references = [reference for arguments in checks for reference in self._prepared[arguments].references]
        self._needs = joined(map(self._needs_of, references))

    def _needs_of(self, reference: Reference) -> Needs | None:
        """The needs of one hidden region, which every later test may carry."""
        if reference not in self._needs_by_region:
            self._needs_by_region[reference] = None
            with suppress(Exception):  # A region that fails here has failed in its own test.
                self._needs_by_region[reference] = joined(map(needs_of, reference.checks))
        return self._needs_by_region[reference]

    def _run_checks(self, order: JudgeChecks, channel: Channel) -> float | None:
        """Observe a test's public examples for later, or else give its verdict.

        That is `Failed` if it fails, or else the points of its `check_score`, if it has one.
        """
        self._side.begin_test(channel, None)
        self._connected = True
        notebook = RemoteNotebook(self._side, self._sources_above(order.number), self._notebooks_cpu_seconds)
        scored = None
        for arguments in order.checks:
            test = self._prepared.get(arguments) or _released_test(arguments, {})
            if order.examples_only:
                public = self._examples[order.number, arguments] = test.examples(notebook)
                self._is_unfinished = self._is_unfinished or not test.is_passed_by(public)
                continue
            examples = self._examples.pop((order.number, arguments), None)
            scored = test.judge(notebook, examples, self._surveyed if order.is_imprinted else None) or scored
        self._remark = scored.diagnosis if scored else None
        return scored.points if scored else None

    def _sources_above(self, index: int) -> Sources:
        """The submission's own text: its modules, and the cells above the step with this index."""
        above = (cell_filename(number) for number in range(1, index + 1))
        return Sources(
            [self._submitted.cells[name] for name in above if name in self._submitted.cells], self._submitted.modules
        )

    def _notebooks_cpu_seconds(self) -> float:
        """Ask the runner, which alone can see the notebook's processes."""
        self.channel.send(AskCpuTime())
        seconds: float = self.channel.receive(float)
        return seconds

    def _run_test(self, order: JudgeTest, channel: Channel, watcher: Watcher | None) -> bool | float | None:
        """Run a plain test, and return its last expression if that is a truth value or a score."""
        names = self._names
        filename = cell_filename(order.number, is_test=True)
        _offer_source(filename, order.source)
        statements, last = _compile(order.source, filename, watcher)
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
    """The bytes of this process's resident memory, including the pages that it shares."""
    return usage.resident_bytes(os.getpid())


def _classes_in(source: str) -> list[str]:
    """The names of the classes that a cell defines, at any depth. A cell that is not Python defines none."""
    if "class" not in source:  # Most cells need no parsing, for which every job's new judge would pay.
        return []
    cell = try_parse(source)
    return [node.name for node in all_nodes(*cell.body) if isinstance(node, ast.ClassDef)] if cell else []


def _released_test(arguments: str, references: dict[Any, Any]) -> ReleasedTest:
    """Make a released test from the text of the arguments of its `run_test`."""
    return ReleasedTest(references, **eval(f"dict({arguments})"))


def _offer_source(filename: str, source: str) -> None:
    """Let tracebacks and `inspect` find this source under a file name that is on no disk."""
    linecache.cache[filename] = (len(source), None, [f"{line}\n" for line in source.split("\n")], filename)


class _TypeOf(ast.NodeTransformer):
    """Makes `type(x)` see through a handle, and leaves `type` itself as it is."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Rename the function in a call of `type` with one argument."""
        if isinstance(node.func, ast.Name) and node.func.id == "type" and len(node.args) == 1:
            node.func.id = TYPE_OF
        return self.generic_visit(node)


def _compile(source: str, filename: str, watcher: Watcher | None) -> tuple[CodeType, CodeType]:
    """Compile a test, less any magics, in two parts: its statements, and its last expression.

    The second part is `None` unless a notebook would show the last expression.
    """
    source, body = parse(source)
    module = _TypeOf().visit(ast.Module(body, []))
    if watcher:
        watcher.visit(module)
    last = ast.parse("None", mode="eval")
    final = module.body[-1] if module.body else None
    if isinstance(final, ast.Expr) and not _ends_in_semicolon(source, final):
        last.body = final.value
        module.body.pop()
    return compile(module, filename, "exec"), compile(last, filename, "eval")


def _ends_in_semicolon(source: str, statement: ast.stmt) -> bool:
    """Whether a semicolon follows a statement, so that a notebook would not show its value."""
    line = source.split("\n")[(statement.end_lineno or 1) - 1]
    return line.encode()[statement.end_col_offset :].lstrip().startswith(b";")  # The offset counts bytes.
