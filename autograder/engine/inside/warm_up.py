"""Does once, in the fork server, the first-time work that every child would otherwise repeat."""

import ast
import sys
from contextlib import suppress

import numpy as np

from autograder.checks.generators import seed_generators
from autograder.engine.inside.child import Order
from autograder.engine.inside.shell import Shell
from autograder.engine.inside.watcher import Watcher
from autograder.engine.job import Report, Watch
from autograder.engine.sealed.calls import Reply, Request
from autograder.engine.sealed.encoding import Decoder, Encoder
from autograder.engine.sealed.shared_objects import SharedObjects
from autograder.engine.wire import Execute, decoder

# Repeats let the interpreter specialise its bytecode. In a child, that would copy the pages that the code lies on.
REPEATS = 10
CELLS = ("import math\ndef f(x):\n    return x\n", "assert f(1) == 1\nf([1.5])", "f(1) / 0", "print(f(2))")
ARRAYS = (
    "import numpy as np\na = np.array([[1.0, 2], [3, 4]])\nb = a.T @ np.ones((2, 1)) - 0.5 * np.eye(2) ** 2",
    "assert np.allclose(b.mean(axis=0), np.sum(b, axis=0) / 2) and float(np.mean(b))\nrepr(b), np.loadtxt(['1 2'])",
)
ASSERTIONS = (
    "np.testing.assert_allclose(b, b)\nnp.testing.assert_array_equal(a, a)",
    "np.testing.assert_allclose(a, b)",
)
PLOT = """
import matplotlib.pyplot as plt
plt.scatter([0, 1], [0, 1], label="a")
plt.plot([0, 1], [1, 0])
plt.title("b")
plt.legend()
plt.show()
"""


def _run_and_forget(shell: Shell, cells: tuple[str, ...]) -> None:
    """Run cells, and then remove every trace of them from the shell."""
    names_before, hidden_before = dict(shell.user_ns), dict(shell.user_ns_hidden)
    for number, source in enumerate(cells):
        shell.execute(Execute(number, source, is_test=True))
    for names, kept in ((shell.user_ns, names_before), (shell.user_ns_hidden, hidden_before)):
        names.clear()
        names.update(kept)
    shell.forget_history()
    shell.recorder.forget()


def _warm_watcher() -> None:
    """Rewrite and run an assertion, as is done for each plain test."""
    for _ in range(REPEATS):
        watcher = Watcher(0, Watch(values=((1, 7, 1, 17),), sides=((1, 7, 1, 17),)))
        exec(compile(watcher.visit(ast.parse("assert np.ones(1) == 1")), "<warm-up>", "exec"), {"np": np})
        watcher.complete(Report())


def warm_shell(shell: Shell) -> None:
    """Run a few everyday cells, and build the decoders of the messages that children receive."""
    _run_and_forget(shell, CELLS * REPEATS)
    _warm_watcher()
    for kind in (Order, Request, Request | Reply):
        decoder(kind)


def warm_arrays(shell: Shell) -> None:
    """Use NumPy as tests do.

    NumPy fills caches on first use, and a traceback reads the source of each library that it passes through.
    """
    cells = ARRAYS + ASSERTIONS if "numpy.testing" in sys.modules else ARRAYS
    _run_and_forget(shell, cells * REPEATS)
    for _ in range(REPEATS):
        seed_generators(0)
        values = [np.ones((2, 1)), (1.5, np.float64(1)), {"a": [1]}]
        Decoder(list, SharedObjects()).decode(Encoder(list, SharedObjects()).encode(values))


def warm_plots(shell: Shell) -> None:
    """Draw one figure, which loads the inline backend, the fonts and the PNG writer."""
    with suppress(Exception):
        from autograder.engine.inside import figures

        _run_and_forget(shell, ("import matplotlib.pyplot as plt; plt.close(plt.figure())",))
        figures.install(shell)
        _run_and_forget(shell, (PLOT,))
