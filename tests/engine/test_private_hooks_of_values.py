"""Guards each private or undocumented behaviour of a library on which checks and sealed tests rely.

After an upgrade, a failure here names the hook, its library, and the file of ours to mend.
"""

import functools
import inspect
import linecache
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import autograder
from autograder.checks import Failed
from autograder.checks.generators import TWISTER_WORDS, generator_states, generators_kept, seed_generators
from autograder.checks.observe import Call, Namespace
from autograder.checks.plain_data import plain
from autograder.engine.inside.denials import Denials
from autograder.engine.job import Seal
from autograder.engine.sealed import judge, library_values, stand_in_access
from autograder.engine.sealed.encoding import GENERATORS, AttributeDict, Decoder, Encoder
from autograder.engine.sealed.judge_globals import JudgeGlobals
from autograder.engine.sealed.judge_side import JudgeSide
from autograder.engine.sealed.shared_objects import SharedObjects
from autograder.engine.sealed.stand_ins import stand_in


@contextmanager
def hook(name, library, *files):
    """Report any error or failed assertion within as the breaking of this hook."""
    assert all((Path(autograder.__file__).parent / file).is_file() for file in files), f"one of {files} has moved"
    try:
        yield
    except Exception as error:
        ours = " and ".join(f"autograder/{file}" for file in files)
        pytest.fail(f"The hook {name} of {library} has gone or changed. {ours} must be mended. Cause: {error!r}")


def refuse(thing):
    raise TypeError(f"{thing!r} is not copied")


def across(value):
    return Decoder(refuse, SharedObjects()).decode(Encoder(refuse, SharedObjects()).encode(value))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


# NumPy


def test_an_unseeded_generator_takes_its_seed_from_randbits():
    def first_draw(seed):
        with generators_kept():
            seed_generators(seed)
            return np.random.default_rng().random()

    with hook("random.bit_generator.randbits", "NumPy", "checks/generators.py"):
        assert first_draw(1) == first_draw(1) != first_draw(2)


def test_a_masked_array_keeps_its_mask_in_a_private_attribute():
    with hook("MaskedArray._mask", "NumPy", "checks/plain_data.py"):
        assert np.isnan(plain(np.ma.array([1, 2], mask=[False, True]))).tolist() == [False, True]


def test_the_positions_that_are_checked_are_the_only_ones_in_a_generators_state():
    with hook("BitGenerator.state's pos and buffer_pos", "NumPy", "engine/sealed/encoding.py", "checks/generators.py"):
        states = {name: getattr(np.random, name)(0).state for name in GENERATORS}
        assert {key for state in states.values() for key in (*state, *state["state"])} == {
            *("bit_generator", "state", "inc", "has_uint32", "uinteger"),
            *("key", "pos", "counter", "buffer", "buffer_pos"),
        }
        assert "pos" in states["MT19937"]["state"]
        assert len(states["MT19937"]["state"]["key"]) == TWISTER_WORDS
        assert states["Philox"]["buffer_pos"] == len(states["Philox"]["buffer"]) == 4


def test_an_array_can_be_given_another_shape_in_place():
    with hook("assignment to ndarray.shape", "NumPy", "engine/sealed/encoding.py"):
        array = np.zeros(4)
        Decoder(refuse, SharedObjects()).refill(array, Encoder(refuse, SharedObjects()).content(np.eye(2)))
        assert array.tolist() == [[1, 0], [0, 1]]


# pandas, SciPy, scikit-learn, PyTorch and SymPy


@pytest.mark.parametrize("kind", ["DataFrame", "Series"])
def test_a_table_is_refilled_by_initialising_it_again(kind):
    make = getattr(pytest.importorskip("pandas"), kind)
    with hook(f"a second call of {kind}.__init__", "pandas", "engine/sealed/encoding.py"):
        table, new = make([1, 2]), make([3.5, 4.5, 5.5], index=list("abc"))
        assert table.iloc[0] is not None  # Fills whatever pandas caches.
        Decoder(refuse, SharedObjects()).refill(table, Encoder(refuse, SharedObjects()).content(new))
        assert table.equals(new)
        assert np.ravel(table.loc["c"]).tolist() == [5.5]


def test_the_arrays_of_pandas_name_it_as_their_module():
    pandas = pytest.importorskip("pandas")
    with hook("the __module__ of arrays and indexes", "pandas", "checks/plain_data.py"):
        for value in (pandas.array([1, None]), pandas.Index([1]), pandas.Categorical(["a"])):
            assert type(value).__module__.startswith("pandas")


def test_sparse_matrices_name_scipy_as_their_module():
    sparse = pytest.importorskip("scipy.sparse")
    with hook("the __module__ of sparse matrices", "SciPy", "checks/plain_data.py"):
        for layout in library_values.SPARSE_FORMATS:
            assert across(sparse.coo_array(np.eye(2)).asformat(layout)).format == layout


@pytest.mark.parametrize("is_matrix", [True, False])
@pytest.mark.parametrize("row", [-1, 2])
def test_the_coo_format_refuses_an_index_out_of_range(is_matrix, row):
    pytest.importorskip("scipy.sparse")
    with hook("the COO format's check of its indices", "SciPy", "engine/sealed/library_values.py"):
        try:
            library_values.BUILDERS["sparse"]("coo", is_matrix, (2, 2), np.ones(1), np.array([row]), np.array([0]))
        except ValueError:
            return
        raise AssertionError("the index was accepted")


@pytest.mark.parametrize(
    ("library", "module", "name"),
    [("scikit-learn", "sklearn.utils", "Bunch"), ("SciPy", "scipy.optimize", "OptimizeResult")],
)
def test_a_bunch_is_a_dict_with_getattr(library, module, name):
    module = pytest.importorskip(module)
    with hook(f"{name} as a dict with __getattr__", library, "engine/sealed/encoding.py"):
        copy = across(getattr(module, name)(x=1))
        assert (type(copy), copy.x) == (AttributeDict, 1)


def test_the_default_generator_of_torch_is_behind_its_draws_and_has_a_state_of_bytes():
    torch = pytest.importorskip("torch")
    with hook("default_generator and the bytes of its state", "PyTorch", "checks/generators.py"), generators_kept():
        seed_generators(1)
        with generators_kept():
            first = torch.rand(3).tolist()
        assert torch.rand(3).tolist() == first
        seed_generators(1)
        assert torch.rand(3).tolist() == first


def test_a_sympy_float_is_its_mpf_and_its_precision():
    sympy = pytest.importorskip("sympy")
    with hook("Float._mpf_ and Float._prec", "SymPy", "engine/sealed/library_values.py"):
        number = -sympy.pi.evalf(40)
        assert sympy.srepr(across(number)) == sympy.srepr(number)


def test_an_undefined_function_keeps_its_assumptions_in_kwargs():
    sympy = pytest.importorskip("sympy")
    with hook("AppliedUndef._kwargs and assumptions._assume_defined", "SymPy", "engine/sealed/library_values.py"):
        value = sympy.Function("f", positive=True)(sympy.Symbol("x"))
        assert across(value) == value
        assert across(value).is_positive
        assert not hasattr(library_values.BUILDERS["unknown function"]("f", [("other", 1)], sympy.S.One), "other")


def test_dummies_and_branches_are_rebuilt_from_their_inner_parts():
    sympy = pytest.importorskip("sympy")
    with hook("Dummy.dummy_index and piecewise.ExprCondPair", "SymPy", "engine/sealed/library_values.py"):
        dummy = sympy.Dummy("d")
        value = sympy.Piecewise((dummy, dummy > 0), (0, True))
        assert across(value) == value


# IPython and ipykernel, each in a process of its own, as they take over the one that they start in

SHELL = """
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
"""


def test_ipython_keeps_the_cells_in_ih(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = run_python(
        f"{SHELL}from autograder.checks.observe import Namespace\n"
        "shell.run_cell('a = 1', store_history=True)\nshell.run_cell('b = 2', store_history=True)\n"
        "print([cell.strip() for cell in Namespace(shell.user_ns).cells() if cell])"
    )
    with hook("_ih", "IPython", "checks/observe.py"):
        assert done.stdout.strip() == "['a = 1', 'b = 2']", done.stderr


def test_ipython_lets_an_exception_replace_its_traceback(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = run_python(
        f"{SHELL}shell.run_cell('from autograder.checks import Failed\\nraise Failed(\"No.\")  # secret')"
    )
    with hook("_render_traceback_", "IPython", "checks/runner.py"):
        assert done.stdout.strip() == str(Failed("No.")), done.stdout + done.stderr


def test_a_kernel_can_be_recognised_and_can_reach_the_terminal():
    done = run_python(
        """
import os, sys, zmq
from ipykernel.iostream import IOPubThread, OutStream
from jupyter_client.session import Session
from autograder.checks import check_values

thread = IOPubThread(zmq.Context().socket(zmq.PUB))
thread.start()
sys.stderr = OutStream(Session(), thread, "stderr", watchfd="force")
print(os.path.sameopenfile(sys.stderr._original_stdstream_copy, 2), flush=True)
sys.orig_argv.append("ipykernel_launcher")
os.environ["NBGRADER_EXECUTION"] = "autograde"
check_values("x")
"""
    )
    with hook("OutStream._original_stdstream_copy", "ipykernel", "checks/declare.py"):
        assert done.stdout.strip() == "False", done.stderr
        assert done.stderr.startswith("This test was released without its reference answers")
    with hook("the name ipykernel_launcher in a kernel's command", "ipykernel", "checks/declare.py"):
        from ipykernel.kernelspec import make_ipkernel_cmd

        assert "ipykernel_launcher" in make_ipkernel_cmd()


# CPython


def test_the_state_of_random_is_words_and_a_stored_draw():
    with hook("the layout of random.getstate()", "CPython", "checks/generators.py"), generators_kept():
        random.seed(1)
        random.gauss(0, 1)  # Draws two numbers, and keeps one in store.
        assert generator_states().python_gauss is not None
        with generators_kept():
            first = random.gauss(0, 1), random.random()
        assert (random.gauss(0, 1), random.random()) == first


def test_the_code_of_a_function_with_a_closure_can_be_swapped():
    names = {}
    exec("def make(k): return lambda x: x * k\nf = make(2)\ndef g(x, f=f): return f(x)", names)
    with hook("assignment to __code__ with other co_freevars", "CPython", "checks/observe.py"):
        (seen,) = Namespace(names).calls("g", [Call((3,))], {"f": lambda x: x * 10})
        assert (seen.value, names["g"](3)) == (30, 6)


def test_the_constants_of_a_function_are_its_literal_texts():
    def valid(value):
        return "Too big." if value > 9 else f"{value} is too small."

    with hook("co_consts", "CPython", "checks/function_check.py"):
        assert valid(10) in valid.__code__.co_consts
        assert valid(1) not in valid.__code__.co_consts


def test_the_frame_above_is_the_callers():
    names = {"f": abs, "alternative": autograder.checks.alternative}
    with hook("sys._getframe", "CPython", "checks/declare.py", "checks/runner.py"):
        exec("@alternative\ndef f(x): return 0", names)
        assert names["f"] is abs


def test_a_reference_count_tells_whether_an_object_is_still_used():
    with hook("sys.getrefcount", "CPython", "engine/sealed/shared_objects.py"):
        shared, kept = SharedObjects(), []
        shared.put(shared.reserve(), kept)
        shared.put(shared.reserve(), [])
        assert shared.prune() == [1]


def test_source_can_be_offered_through_the_line_cache(monkeypatch):
    monkeypatch.setattr(linecache, "cache", {})
    source, filename, names = "def f():\n    return 1\n", "/nowhere/cell-1.py", {}
    with hook("the entries of linecache.cache", "CPython", "engine/sealed/judge.py"):
        judge._offer_source(filename, source)
        exec(compile(source, filename, "exec"), names)
        linecache.checkcache()
        assert inspect.getsource(names["f"]) == source


class FakeNotebook(JudgeSide):
    """A judge's side that answers from a dict."""

    def __init__(self, **names):
        super().__init__(Denials(), lines=frozenset(), classes=frozenset())
        self.lost, self.names = False, names

    def ask(self, action, *arguments):
        if action == "set":
            return self.names.update([arguments])
        if action == "get":
            return [self.names[name] for name in arguments if name in self.names]
        return {"names": tuple(self.names), "parameters": (("x", "POSITIONAL_OR_KEYWORD", False),)}[action]


@pytest.mark.parametrize("source", ["y = x", "y = (lambda: x)()", "class C:\n    z = x\ny = C.z"])
def test_globals_and_builtins_may_be_subclasses_of_dict(source):
    with hook("__missing__ of a dict used as globals or builtins", "CPython", "engine/sealed/judge_globals.py"):
        names = JudgeGlobals(FakeNotebook(x=5))
        exec(source, names)
        assert names["y"] == 5


def test_an_assignment_reaches_setitem_from_the_frame_of_its_line():
    with hook("__setitem__ of globals, and its caller's f_lineno", "CPython", "engine/sealed/judge_globals.py"):
        notebook = FakeNotebook()
        names = JudgeGlobals(notebook)
        names.begin_test(Seal(published=frozenset({"x"})), visible_lines=1)
        exec("x = 'visible'\nx = 'hidden'", names)
        assert notebook.names == {"x": "visible"}


def test_main_may_be_any_object_with_any_dict(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # To be put back afterwards.
    with hook("a __main__ whose __dict__ is a subclass of dict", "CPython", "engine/sealed/judge_globals.py"):
        names = JudgeGlobals(FakeNotebook(x=5))
        names.become_main()
        assert __import__("__main__").x == 5
        with mock.patch("__main__.x", 6):
            assert names["x"] == 6


def test_inspect_asks_a_callable_for_its_signature():
    class Judge(FakeNotebook):
        def ask(self, action, *arguments):
            if action == "getattr":
                raise AttributeError(arguments[-1])
            return super().ask(action, *arguments)

    with hook("__signature__", "CPython", "engine/sealed/stand_ins.py"):
        assert str(inspect.signature(stand_in(Judge(), 0, ("__call__",)))) == "(x)"


def test_wraps_copies_only_the_attributes_that_are_known():
    with hook("functools.WRAPPER_ASSIGNMENTS", "CPython", "engine/sealed/stand_in_access.py"):
        # Every stand-in has a __module__ and a __doc__ of its own, so the judge is not asked for these.
        for name in set(functools.WRAPPER_ASSIGNMENTS) - {"__module__", "__doc__"}:
            assert stand_in_access.is_offered(refuse, name) or not stand_in_access.is_withheld(refuse, name), name


def test_the_class_of_each_mock_names_its_module():
    with hook(
        "the __module__ of a mock's class", "CPython", "engine/sealed/judge_side.py", "engine/sealed/stand_in_access.py"
    ):
        assert {type(make()).__module__ for make in (mock.Mock, mock.MagicMock)} == {"unittest.mock"}
