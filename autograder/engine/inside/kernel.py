"""The child that runs a student's notebook."""

import linecache
import signal
import socket
import sys
import threading
from base64 import b64encode
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from autograder.checks.generators import seed_generators
from autograder.engine.folders import STORE
from autograder.engine.imprints.taking import Imprinter
from autograder.engine.inside.child import Child, KernelsOrder
from autograder.engine.inside.given_names import GivenNames
from autograder.engine.inside.loops.spotter import Spotter
from autograder.engine.inside.preloaded import preloaded
from autograder.engine.inside.recorder import clean
from autograder.engine.inside.sealed_setting import keep_real_builtins, sealed_setting
from autograder.engine.inside.shell import Shell
from autograder.engine.inside.watcher import Watcher
from autograder.engine.job import Painted, Report, cell_filename
from autograder.engine.sealed.notebook_side import NotebookSide
from autograder.engine.wire import Channel, Execute, Imprint, Paint, Serve, TakeImprint, WatchLoops

RECURSION_LIMIT = sys.getrecursionlimit()


class Kernel(Child):
    """Runs cells in the shell, and lets the judge reach the notebook's names during a sealed test."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.recorder)
        self._shell = shell
        self._given = GivenNames(shell.user_ns)
        self._side = NotebookSide(shell.user_ns, self.denials)
        self._spotter = Spotter()
        self._imprinter = Imprinter(shell.user_ns)
        self._database: Any = shell.db
        self._history: list[str] = shell.user_ns["_ih"]
        keep_real_builtins()

    def settle(self, folder: str) -> None:
        """Set the process up, and point IPython's database and folder history at the kernel's folder."""
        super().settle(folder)
        self._folder = f"{folder}/work"
        self._database.root = Path(folder, "home", STORE)
        self._shell.user_ns["_dh"][:] = [Path(self._folder)]
        signal.signal(signal.SIGALRM, lambda *_: None)  # A forgotten alarm would end some later, innocent cell.

    def can_fork(self) -> bool:
        """Whether the notebook has no thread running. A fork lacks threads, so code that relies on one would hang."""
        # tqdm's monitor thread only redraws progress bars.
        threads = [thread for thread in threading.enumerate() if type(thread).__name__ != "TMonitor"]
        return len(threads) == 1

    def handle(self, order: KernelsOrder, fds: list[int]) -> Report | Imprint | Painted | None:
        """Carry out one of the runner's orders. Returns the reply, if one is due."""
        if isinstance(order, WatchLoops):
            self._spotter.connect(socket.socket(fileno=fds[0]), self._folder)
            return None
        if isinstance(order, Execute):
            return self._execute(order)
        if isinstance(order, TakeImprint):
            return self._imprint(order.names)
        if isinstance(order, Paint):
            return _painted(order.table)
        with socket.socket(fileno=fds[0]) as link:
            return self._serve(order, link)

    def _imprint(self, names: frozenset[str]) -> Imprint:
        """The imprint of these names. A running thread could change anything, so it leaves none."""
        if not self.can_fork():
            return Imprint()
        digest, reached = self._shell.call_in_context(lambda: self._imprinter.take(names))
        return Imprint(digest, frozenset(reached), len(self._side.cells))

    def _execute(self, order: Execute) -> Report:
        """Run one cell and report on it."""
        filename = cell_filename(order.number, is_test=order.is_test)
        value = None
        watcher = Watcher(order.number, order.watch) if order.watch else None
        try:
            if order.seed is not None:
                seed_generators(order.seed)
            is_sealed = order.builtins is not None
            setting = sealed_setting(self._shell, order.builtins or (), self._folder) if is_sealed else nullcontext()
            watching = watcher.among(self._shell.ast_transformers) if watcher else nullcontext()
            with setting, watching, self._spotter.on_duty(), self.interruptible():
                error, value = self._shell.execute(order)
        except (KeyboardInterrupt, SystemExit) as interruption:
            error = interruption
        except Exception:  # A cell's own errors never get this far, so the previous cell has broken the shell.
            return Report(lost=True)
        finally:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        if order.history is not None:  # Later cells must not find the hidden source.
            linecache.cache.pop(filename, None)
        if not order.is_test:
            self._side.cells.append(self._history[-1])
        if error is None:
            self._given.remember(order.sets_given)
        report = self.report(error, filename, value)
        return watcher.complete(report) if watcher else report

    def _serve(self, order: Serve, link: socket.socket) -> Report:
        """Answer the judge until it hangs up. The report holds only denials, and the given names that had changed."""
        self.recorder.take()  # A fork shares its descriptors with the cells that ran while it waited.
        changed = self._given.changed(order.watched)
        denials = self._execute(order.before).denials if order.before else ()
        with suppress(KeyboardInterrupt), self._spotter.on_duty(), self.interruptible():
            self._shell.call_as_cell(lambda: self._side.serve(Channel(link), cells=order.cells))
        return Report(denials=(*denials, *self.report(None).denials), changed=changed)


def _painted(table: bytes) -> Painted:
    """Draw a frozen figure."""
    preloaded.reveal_all()  # Drawing relies on the imports that the notebook had made.
    from autograder.engine.inside.figures import draw_frozen

    png, complaints = draw_frozen(table)
    return Painted(b64encode(png or b"").decode(), clean("".join(f"{line}\n" for line in complaints)))
