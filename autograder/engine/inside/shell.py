"""An IPython shell that behaves as a Jupyter kernel's does, in this process."""

import ast
import asyncio
import builtins
import contextvars
import gc
import getpass
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, suppress
from types import SimpleNamespace
from typing import Any, TypeVar
from weakref import WeakSet

import comm
from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from traitlets import Type
from traitlets.config.loader import Config

from autograder.engine.inside.failures import score_value, traceback_of
from autograder.engine.inside.recorder import Recorder
from autograder.engine.job import cell_filename
from autograder.engine.wire import Execute

T = TypeVar("T")
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
CONNECTION_FILE = "kernel.json"
# Leading space, a magic, a command, help, a pasted prompt, an automatic call, or an unusual line break.
MAYBE_IPYTHON = re.compile(
    r"\A\s|^[ \t]+$|^[ \t]*(?:[%!?,;/]|>>>|\.\.\.|In \[|\[\w+\] In)|=[\s\\]*[%!]|\?|[^\S \t\n]|[\x1c-\x1e]", re.M
)


_CONTEXT = contextvars.Context()  # One for all cells, so that `np.seterr` and the like last.


class Compiler(CachingCompiler):
    filename = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        # A cell may run another, as %%capture does, and each needs a name of its own for its source lines.
        name, self.filename = self.filename, f"{self.filename}+"
        return name


class Hook(DisplayHook):
    def quiet(self) -> bool:
        """IPython looks for the closing semicolon in its history, which hidden tests stay out of."""
        shell: Any = self.shell
        return (
            bool(self.semicolon_at_end_of_expression(shell.transform_cell(shell.source)))
            if ";" in shell.source
            else False
        )

    def update_user_ns(self, result: Any) -> None:
        """`_` and `Out` skip the result of a hidden test."""
        shell: Any = self.shell
        if not shell.is_hidden:
            super().update_user_ns(result)

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.shown = format_dict.get("text/plain")
        shell.recorder.display(format_dict, md_dict, result=True)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, transient: Any = None, **__: Any) -> None:
        shell: Any = self.shell
        shell.recorder.display(data, metadata, name=str((transient or {}).get("display_id") or ""))

    def clear_output(self, wait: bool = False) -> None:
        shell: Any = self.shell
        shell.recorder.clear(wait=wait)


class Shell(ZMQInteractiveShell):
    """ipykernel's shell, with a recorder in place of its sockets."""

    compiler_class = Type(Compiler)
    displayhook_class = Type(Hook)  # type: ignore[assignment]
    display_pub_class = Type(Publisher)  # type: ignore[assignment]

    recorder: Recorder
    error: BaseException | None = None
    shown: str | None = None
    source = ""
    is_hidden = False
    draws = True
    undrawn: WeakSet[Any]  # The figures that were shown while nobody was to see them.
    own_transformers = 0
    _loop: asyncio.AbstractEventLoop | None = None

    def execute(self, order: Execute) -> tuple[BaseException | None, bool | float | None]:
        """Run a cell. Returns its exception, and the score that a test's last expression stands for."""
        source = self.definitions(order.source) if order.definitions_only else order.source
        self.error, self.shown, self.source = None, None, source
        self.is_hidden, self.draws = order.history is not None, order.draws
        compiler: Any = self.compile
        compiler.filename = cell_filename(order.number, is_test=order.is_test)
        if order.is_test:
            self._draw_reachable_figures()
        if order.history is not None and self.history_manager:
            self.history_manager.store_inputs(self.execution_count, self.transform_cell(order.history), order.history)
            self.execution_count += 1
        result = self._complete(self._run_as_kernel(source))
        value = score_value(result.result, str(self.shown)) if order.is_test and self.shown is not None else None
        return result.error_before_exec or result.error_in_exec or self.error, value

    async def _run_as_kernel(self, source: str) -> Any:
        """As in ipykernel, every cell runs inside the event loop, and one that awaits lets other tasks run."""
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
        """Call a function as a cell would: in the event loop, and with the context variables that cells have set."""

        async def call() -> T:
            try:
                with self.builtin_trap:
                    return function()
            finally:
                self.events.trigger("post_execute")

        return self._complete(call())

    def _complete(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(work, context=_CONTEXT)
        try:
            return self._loop.run_until_complete(task)
        finally:
            task.cancel()  # If it was interrupted while it waited.

    def close_loop(self) -> None:
        """The server's children must not share its loop."""
        if self._loop:
            self._loop.close()

    def forget_history(self) -> None:
        history: Any = self.history_manager
        for entries in (history.input_hist_parsed, history.input_hist_raw):
            del entries[1:]
        for entries in (history.output_hist, history.output_hist_reprs, history.db_input_cache):
            entries.clear()
        history._i00 = history._i = history._ii = history._iii = ""
        self.displayhook._ = self.displayhook.__ = self.displayhook.___ = ""
        self.execution_count = 1

    def _draw_reachable_figures(self) -> None:
        """Drawing settles a figure's colours and limits, which a test may look at."""
        if self.undrawn:
            gc.collect()
        while self.undrawn:
            with suppress(Exception):
                self.undrawn.pop().draw_without_rendering()

    def transform_cell(self, raw_cell: str) -> str:
        """Tokenising takes half of a small notebook's time, so cells that are surely plain Python skip it."""
        hooked = self.input_transformers_post or len(self.input_transformers_cleanup) != self.own_transformers
        if hooked or MAYBE_IPYTHON.search(raw_cell) or len(raw_cell.splitlines()) < 2:
            return str(super().transform_cell(raw_cell))
        return raw_cell if raw_cell.endswith("\n") else f"{raw_cell}\n"

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        return ("await" in raw_cell or "async" in raw_cell) and super().should_run_async(raw_cell, **options)

    def definitions(self, source: str) -> str:
        """What is worth keeping of a cell that cannot be run whole: imports, definitions and constants."""

        def harmless(node: ast.stmt) -> bool:
            is_constant = isinstance(node, ast.Assign) and not any(isinstance(n, ast.Call) for n in ast.walk(node))
            return isinstance(node, DEFINITIONS) or is_constant

        try:
            return "\n".join(
                ast.unparse(node) for node in ast.parse(self.transform_cell(source)).body if harmless(node)
            )
        except (SyntaxError, ValueError, RecursionError):
            return ""

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        if error := (exc_tuple or sys.exc_info())[1]:
            self.error = self.error or error
            self.recorder.error(traceback_of(error))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, exception: BaseException, *_: Any, **__: Any) -> dict[str, Any]:
        return {}  # For a history that nobody reads, at the price of a full traceback.

    def _tee(self, *_: Any, **__: Any) -> Any:
        return nullcontext()  # That history would also keep every line of a flood.

    def system(self, cmd: str) -> None:
        """`!command`. A kernel uses a terminal for it, which the sandbox does not have."""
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
        """`exit()` would end a kernel after the cell, and cost the student all that follows."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen, and inline plots need no event loop."""


def _no_input(*_: Any, **__: Any) -> str:
    raise StdinNotImplementedError("Nobody can type an answer while a notebook is graded.")


def make_shell(recorder: Recorder) -> Shell:
    """The shell, and all else by which libraries tell that they are in a kernel."""
    for name in ("__name__", "__qualname__", "__module__"):
        setattr(Shell, name, getattr(ZMQInteractiveShell, name))
    config = Config()
    config.HistoryManager.enabled = False  # It would start a thread, and a fork server must have none.
    config.IPKernelApp.connection_file = CONNECTION_FILE
    shell = Shell.instance(config=config)
    shell.recorder, shell.own_transformers = recorder, len(shell.input_transformers_cleanup)
    shell.display_formatter.active_types = shell.display_formatter.format_types  # type: ignore[union-attr]
    shell.kernel = SimpleNamespace(
        shell=shell, comm_manager=comm.get_comm_manager(), eventloop=None, get_parent=lambda channel=None: {}
    )
    shell.undrawn = WeakSet()
    shell.run_line_magic("load_ext", "storemagic")
    builtins.input = getpass.getpass = _no_input
    sys.argv[:] = ["ipykernel_launcher.py", "-f", CONNECTION_FILE]
    os.environ["JPY_PARENT_PID"] = str(os.getpid())
    return shell
