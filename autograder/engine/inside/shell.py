"""An IPython shell that behaves as a Jupyter kernel's does, in this process.

It overrides some of IPython's internals. tests/engine/test_private_hooks.py has a test for each.
"""

import ast
import asyncio
import builtins
import contextvars
import getpass
import os
import re
import selectors
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, suppress
from types import SimpleNamespace
from typing import Any, TypeVar
from weakref import WeakSet

import comm
from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.autocall import IPyAutocall
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.macro import Macro
from IPython.display import display
from traitlets import Type
from traitlets.config.loader import Config

from autograder.code.syntax import DEFINITIONS
from autograder.engine.inside.failures import score_value, traceback_of
from autograder.engine.inside.recorder import Recorder
from autograder.engine.inside.undrawn import UndrawnFigures
from autograder.engine.job import cell_filename
from autograder.engine.wire import Execute

T = TypeVar("T")
CONNECTION_FILE = "kernel.json"
# Leading space, a magic, a command, help, a pasted prompt, an automatic call, or an unusual line break.
MAYBE_IPYTHON = re.compile(
    r"\A\s|^[ \t]+$|^[ \t]*(?:[%!?,;/]|>>>|\.\.\.|In \[|\[\w+\] In)|=[\s\\]*[%!]|\?|[^\S \t\n]|[\x1c-\x1e]", re.M
)
_FIRST_WORD = re.compile(r"\w+")
WIDGET_BACKENDS = ("notebook", "nbagg", "widget", "ipympl")  # Those of `%matplotlib` that draw in the browser.
_CONTEXT = contextvars.Context()  # One for all cells, so that `np.seterr` and the like last.


class CellCompiler(CachingCompiler):
    """Compiles each cell under the file name that the shell has set for it."""

    filename = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        """The name for the next piece of code: `filename`, with one more `+` each time."""
        # A cell may run another, as %%capture does, and each needs a name of its own for its source lines.
        name = self.filename
        self.filename += "+"
        return name


class RecordingDisplayHook(DisplayHook):
    """Hands the value of a cell's last expression to the recorder."""

    def quiet(self) -> bool:
        """Whether the cell ends in a semicolon. IPython would look in its history, which lacks hidden tests."""
        shell: Any = self.shell
        if ";" not in shell.source:
            return False
        return bool(self.semicolon_at_end_of_expression(shell.transform_cell(shell.source)))

    def update_user_ns(self, result: Any) -> None:
        """Keep the value in `_` and `Out`, unless it is a hidden test's."""
        shell: Any = self.shell
        if not shell.is_hidden:
            super().update_user_ns(result)

    def write_output_prompt(self) -> None:
        """Print no `Out[1]:`."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        """Record the value, and keep its text for the shell."""
        shell: Any = self.shell
        shell.shown = format_dict.get("text/plain")
        shell.recorder.display(format_dict, md_dict, result=True)

    def finish_displayhook(self) -> None:
        """End the display, without the line break that IPython would print."""
        self._is_active = False


class RecordingPublisher(DisplayPublisher):
    """Hands what a cell passes to `display` to the recorder."""

    def publish(self, data: Any, metadata: Any = None, *_: Any, transient: Any = None, **__: Any) -> None:
        """Record one display, or an update of one."""
        shell: Any = self.shell
        shell.recorder.display(data, metadata, display_id=str((transient or {}).get("display_id") or ""))

    def clear_output(self, wait: bool = False) -> None:
        """Drop the cell's outputs so far."""
        shell: Any = self.shell
        shell.recorder.clear(wait=wait)


class Shell(ZMQInteractiveShell):
    """ipykernel's shell, with a recorder in place of its sockets."""

    compiler_class = Type(CellCompiler)
    displayhook_class = Type(RecordingDisplayHook)  # type: ignore[assignment]
    display_pub_class = Type(RecordingPublisher)  # type: ignore[assignment]

    recorder: Recorder
    undrawn: UndrawnFigures
    default_transformer_count = 0  # How many of `input_transformers_cleanup` are IPython's own.
    _open_figures: WeakSet[Any] | None = None  # Under a widget backend, those that have been shown.
    _loop: asyncio.AbstractEventLoop | None = None

    # Of the cell that is running.
    source = ""
    is_test = False
    is_hidden = False  # Whether it has lines that must stay out of the history.
    draws = True  # Whether anyone will see its figures.
    _freezes = False  # Whether its figures may be left for the painter.
    error: BaseException | None = None  # The first that it showed a traceback for.
    shown: str | None = None  # The text of its last expression, if that was displayed.

    def execute(self, order: Execute) -> tuple[BaseException | None, bool | float | None]:
        """Run a cell. Returns its exception, and the score that a test's last expression stands for."""
        source = self.definitions_of(order.source) if order.definitions_only else order.source
        self.source, self.is_test = source, order.is_test
        self.is_hidden = order.history is not None
        self.draws, self._freezes = order.draws, order.freezes
        self.error = self.shown = None
        compiler: Any = self.compile
        compiler.filename = cell_filename(order.number, is_test=order.is_test)
        if order.history is not None and self.history_manager:
            self.history_manager.store_inputs(self.execution_count, self.transform_cell(order.history), order.history)
            self.execution_count += 1
        result = self._run_in_loop(self._run_as_kernel(source))
        value = score_value(result.result, str(self.shown)) if order.is_test and self.shown is not None else None
        return result.error_before_exec or result.error_in_exec or self.error, value

    async def _run_as_kernel(self, source: str) -> Any:
        """Run a cell inside the event loop, as ipykernel does, so that a cell which awaits lets other tasks run."""
        transformed = None
        if "await" in source or "async" in source:
            with suppress(Exception):  # Running it reports the error.
                transformed = self.transform_cell(source)
        if transformed is None or not self.should_run_async(source, transformed_cell=transformed):
            return self.run_cell(source, store_history=not self.is_hidden)
        result = None
        try:
            result = await self.run_cell_async(source, store_history=not self.is_hidden, transformed_cell=transformed)
        finally:
            self.events.trigger("post_execute")
            self.events.trigger("post_run_cell", result)
        return result

    def call_as_cell(self, function: Callable[[], T]) -> T:
        """Call a function as a test would: in the event loop, and with the context variables that cells have set."""
        self.is_test, self._freezes = True, False

        async def call() -> T:
            try:
                with self.builtin_trap:
                    return function()
            finally:
                self.events.trigger("post_execute")

        return self._run_in_loop(call())

    def call_in_context(self, function: Callable[[], T]) -> T:
        """Call a function that runs none of the notebook's code, with the context variables that cells have set."""
        return _CONTEXT.run(function)

    def _run_in_loop(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine to its end in the notebook's one event loop, and return its result."""
        if self._loop is None or self._loop.is_closed():
            # Unlike epoll, poll keeps nothing in the system that the fork server's children would share.
            self._loop = asyncio.SelectorEventLoop(selectors.PollSelector())
            asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(work, context=_CONTEXT)
        try:
            return self._loop.run_until_complete(task)
        finally:
            task.cancel()  # If it was interrupted while it waited.

    def adopt_loop(self) -> None:
        """In a new child: give the inherited event loop sockets of its own, which is cheaper than a new loop."""
        loop: Any = self._loop
        for inherited, own in zip((loop._ssock, loop._csock), socket.socketpair(), strict=True):
            with own:
                own.setblocking(False)
                os.dup2(own.fileno(), inherited.fileno(), inheritable=False)
        asyncio.set_event_loop(loop)

    def forget_history(self) -> None:
        """Empty `In`, `Out`, `_` and their kin, so that the next cell is number 1."""
        history: Any = self.history_manager
        for entries in (history.input_hist_parsed, history.input_hist_raw):
            del entries[1:]
        for entries in (history.output_hist, history.output_hist_reprs, history.db_input_cache):
            entries.clear()
        history._i00 = history._i = history._ii = history._iii = ""
        self.displayhook._ = self.displayhook.__ = self.displayhook.___ = ""
        self.execution_count = 1

    @property
    def may_freeze(self) -> bool:
        """Whether a figure may go out as a placeholder. Under `%%capture`, the notebook itself would get that."""
        return self._freezes and isinstance(self.display_pub, RecordingPublisher)

    def run_code(self, *arguments: Any, **options: Any) -> Any:
        """Run one statement of a cell. The undrawn figures that it could get at are settled first."""
        self.undrawn.settle_reachable()
        return super().run_code(*arguments, **options)

    def transform_cell(self, raw_cell: str) -> str:
        """Turn a cell's magics and commands into Python.

        Tokenising takes half of a small notebook's time, so cells that are surely plain Python skip it.
        """
        has_added_cleanup = len(self.input_transformers_cleanup) != self.default_transformer_count
        has_added_transformers = has_added_cleanup or bool(self.input_transformers_post)
        if has_added_transformers or MAYBE_IPYTHON.search(raw_cell) or self._may_be_bare_command(raw_cell):
            return str(super().transform_cell(raw_cell))
        return raw_cell if raw_cell.endswith("\n") else f"{raw_cell}\n"

    def _may_be_bare_command(self, cell: str) -> bool:
        """Whether a cell is one line that IPython could take for a magic without its `%`, a macro or a call."""
        if len(cell.splitlines()) > 1:
            return False
        first = _FIRST_WORD.match(cell)
        if not first or self.autocall:
            return True
        magics: Any = self.magics_manager
        is_magic = first[0] in magics.magics["line"] or first[0] in magics.lazy_magics
        return is_magic or isinstance(self.user_ns.get(first[0]), Macro | IPyAutocall)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """Whether a cell awaits at its top level. One without the words is spared a compilation."""
        return ("await" in raw_cell or "async" in raw_cell) and super().should_run_async(raw_cell, **options)

    def definitions_of(self, source: str) -> str:
        """What is worth keeping of a cell that cannot be run whole: imports, definitions and constants."""

        try:
            statements = ast.parse(self.transform_cell(source)).body
            return "\n".join(ast.unparse(statement) for statement in statements if _is_definition(statement))
        except (SyntaxError, ValueError, RecursionError):
            return ""

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Record an exception as the cell's error, with a plain traceback."""
        if error := (exc_tuple or sys.exc_info())[1]:
            self.error = self.error or error
            self.recorder.error(traceback_of(error))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        """Record a syntax error like any other."""
        self.showtraceback()

    def _format_exception_for_storage(self, exception: BaseException, *_: Any, **__: Any) -> dict[str, Any]:
        """Store nothing. IPython would format a full traceback for a history that nobody reads."""
        return {}

    def _tee(self, *_: Any, **__: Any) -> Any:
        """Copy nothing. IPython would keep every printed line in its history, even those of a flood."""
        return nullcontext()

    def system(self, cmd: str) -> None:
        """Run a `!command` through a pipe. A real kernel uses a terminal, which the sandbox does not have."""
        command = self.var_expand(cmd, depth=1)
        # Unlike dash, bash is not thrown by a signal that arrives while the sandbox considers its fork.
        with subprocess.Popen(
            command,
            shell=True,
            executable=shutil.which("bash"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            while process.stdout and (text := process.stdout.readline(65536)):
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def ask_exit(self) -> None:
        """Ignore `exit()`, which would end a kernel after the cell and cost the student all that follows."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        """Choose a backend. In place of a widget, which needs a browser, a cell shows a picture of what it drew.

        The inline backend would not do: it closes figures after each cell, and a later test may look at `plt.gca()`.
        """
        if self._open_figures is not None:
            self._open_figures = None
            self.events.unregister("post_execute", self._show_changed_figures)
        if str(gui).lower() not in WIDGET_BACKENDS:
            return super().enable_matplotlib(gui)
        chosen = super().enable_matplotlib("agg")
        sys.modules["matplotlib.pyplot"].ioff()  # Or else each change is drawn at once, and leaves no trace.
        self._open_figures = WeakSet()
        self.events.register("post_execute", self._show_changed_figures)
        return chosen

    def _show_changed_figures(self) -> None:
        """Display each open figure that is new or has changed, and leave it open."""
        from matplotlib._pylab_helpers import Gcf

        assert self._open_figures is not None
        for figure in (manager.canvas.figure for manager in Gcf.get_all_fig_managers()):
            if figure.stale or figure not in self._open_figures:
                display(figure)
                figure.stale = False
                self._open_figures.add(figure)

    def enable_gui(self, gui: str | None = None) -> None:
        """Do nothing: there is no screen, and inline plots need no event loop."""


def _is_definition(statement: ast.stmt) -> bool:
    """Whether a statement is an import, a function, a class, or an assignment that calls nothing."""
    if isinstance(statement, ast.Assign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, (ast.Import, ast.ImportFrom, *DEFINITIONS))


def _no_input(*_: Any, **__: Any) -> str:
    """Stand for `input` and `getpass`, and fail as they do in a kernel without a keyboard."""
    raise StdinNotImplementedError("Nobody can type an answer while a notebook is graded.")


def make_shell(recorder: Recorder) -> Shell:
    """Make this process's shell, and set up all else by which libraries tell that they are in a kernel."""
    for name in ("__name__", "__qualname__", "__module__"):
        setattr(Shell, name, getattr(ZMQInteractiveShell, name))
    config = Config()
    config.HistoryManager.enabled = False  # Saving history starts a thread, and a fork server must have none.
    config.IPKernelApp.connection_file = CONNECTION_FILE
    shell = Shell.instance(config=config)
    shell.recorder = recorder
    shell.default_transformer_count = len(shell.input_transformers_cleanup)
    shell.display_formatter.active_types = shell.display_formatter.format_types  # type: ignore[union-attr]
    shell.kernel = SimpleNamespace(
        shell=shell, comm_manager=comm.get_comm_manager(), eventloop=None, get_parent=lambda channel=None: {}
    )
    shell.undrawn = UndrawnFigures()
    shell.run_line_magic("load_ext", "storemagic")
    builtins.input = getpass.getpass = _no_input
    sys.argv[:] = ["ipykernel_launcher.py", "-f", CONNECTION_FILE]
    os.environ["JPY_PARENT_PID"] = str(os.getpid())
    return shell
