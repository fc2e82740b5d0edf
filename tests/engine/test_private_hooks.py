"""The engine's hooks into other libraries' internals, each with a probe that fails if an upgrade breaks the hook.

A probe makes a shell, or confines its process, so none can run in pytest's own. This file is therefore also a script,
which runs each probe in a fork and prints what went wrong. A probe imports what it needs itself, so that a name which
has vanished is reported like any other break.
"""

import builtins
import ctypes
import errno
import importlib
import json
import linecache
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path

import pytest

PROBES = {}


def hook(library, name, ours):
    """Register a probe of the hook `name` in `library`, on which the file `ours` of autograder/engine/ relies."""

    def register(probe):
        PROBES[probe.__name__] = probe, f"A hook into {library} broke: {name}. In autograder/engine/, see {ours}."
        return probe

    return register


def new_shell():
    from autograder.engine.inside.recorder import Recorder
    from autograder.engine.inside.shell import make_shell

    recorder = Recorder(1)
    recorder.install()
    return make_shell(recorder)


def run(shell, source, **options):
    """Run a cell that must not fail, and return what it printed and displayed as text."""
    error, outputs = attempt(shell, source, **options)
    assert error is None, repr(error)
    return [getattr(output, "text", None) or output.data["text/plain"] for output in outputs]


def attempt(shell, source, **options):
    from autograder.engine.wire import Execute

    error, _ = shell.execute(Execute(1, source, **options))
    return error, shell.recorder.take().outputs


def calls_of(owner, name):
    """Check that our class overrides a method of this name, and return a list that grows with each call of it."""
    ours, calls = type(owner), []
    assert hasattr(ours.__mro__[1], name), f"{ours.__mro__[1]} has no {name} to override"
    override = vars(ours)[name]
    setattr(ours, name, lambda *arguments, **options: calls.append(name) or override(*arguments, **options))
    return calls


@hook("IPython", "InteractiveShell._tee", "inside/shell.py")
def printed_text_stays_out_of_the_history():
    shell = new_shell()
    calls = calls_of(shell, "_tee")
    assert run(shell, "print('flood')") == ["flood\n"]
    assert calls
    assert not any(shell.history_manager.outputs.values())


@hook("IPython", "InteractiveShell._format_exception_for_storage", "inside/shell.py")
def no_traceback_is_formatted_for_the_history():
    shell = new_shell()
    calls = calls_of(shell, "_format_exception_for_storage")
    attempt(shell, "1 / 0")
    assert calls
    assert not any(shell.history_manager.exceptions.values())


@hook("IPython", "InteractiveShell.showtraceback and showsyntaxerror", "inside/shell.py")
def errors_reach_the_recorder():
    shell = new_shell()
    for method, source, kind in [
        ("showtraceback", "1 / 0", "ZeroDivisionError"),
        ("showsyntaxerror", "f(:", "SyntaxError"),
    ]:
        calls = calls_of(shell, method)
        error, (output,) = attempt(shell, source)
        assert calls
        assert type(error).__name__ == output.ename == kind


@hook("IPython", "DisplayHook._is_active and finish_displayhook", "inside/shell.py")
def the_display_hook_is_idle_after_a_value():
    shell = new_shell()
    calls = calls_of(shell.displayhook, "finish_displayhook")
    shell.displayhook.start_displayhook()
    assert shell.displayhook._is_active
    run(shell, "1")
    assert calls
    assert not shell.displayhook.is_active


@hook("IPython", "DisplayHook.write_output_prompt and write_format_data", "inside/shell.py")
def a_value_reaches_the_recorder_without_a_prompt():
    shell = new_shell()
    calls = calls_of(shell.displayhook, "write_output_prompt")
    assert run(shell, "6 * 7") == ["42"]
    assert calls
    assert shell.shown == "42"


@hook("IPython", "DisplayHook.quiet and semicolon_at_end_of_expression", "inside/shell.py")
def a_semicolon_silences_a_hidden_test():
    shell = new_shell()
    assert run(shell, "1;", history="2") == []
    assert run(shell, "0; 1", history="2;") == ["1"]


@hook("IPython", "DisplayHook.update_user_ns", "inside/shell.py")
def a_hidden_value_stays_out_of_out_and_underscore():
    shell = new_shell()
    run(shell, "1")
    run(shell, "4021", history="")
    assert (shell.user_ns["_"], shell.user_ns["Out"]) == (1, {1: 1})


@hook("IPython", "HistoryManager.store_inputs, execution_count and the name _ih", "inside/shell.py and kernel.py")
def the_history_holds_the_released_text():
    shell = new_shell()
    history = shell.user_ns["_ih"]
    run(shell, "secret = 4021", history="released = 1")
    run(shell, "last = 2")
    assert history == ["", "released = 1", "last = 2"]
    assert (shell.user_ns["_i1"], shell.user_ns["_i2"]) == ("released = 1", "last = 2")


@hook("IPython", "HistoryManager._i00, _i, _ii, _iii and its lists, and DisplayHook._, __, ___", "inside/shell.py")
def the_history_can_be_forgotten():
    shell = new_shell()
    for number in range(4):
        run(shell, f"'old {number}'")
    history, displays = shell.history_manager, shell.displayhook
    assert [history._iii, history._ii, history._i, history._i00] == [f"'old {number}'" for number in range(4)]
    assert [displays.___, displays.__, displays._] == ["old 1", "old 2", "old 3"]
    shell.forget_history()
    assert "old " not in repr([*vars(displays).values(), *history.trait_values().values()])
    run(shell, "pass")
    assert (shell.user_ns["In"], shell.user_ns["Out"], shell.user_ns["_i1"]) == (["", "pass"], {}, "pass")


@hook("IPython", "HistoryManager.enabled", "inside/shell.py")
def a_shell_starts_no_thread():
    run(new_shell(), "1")
    assert threading.active_count() == 1


@hook("IPython", "CachingCompiler.get_code_name and its use of linecache", "inside/shell.py and kernel.py")
def a_cell_is_compiled_and_kept_under_our_name():
    from autograder.engine.job import cell_filename

    shell = new_shell()
    run(shell, "f = lambda: 4021")
    assert shell.user_ns["f"].__code__.co_filename == cell_filename(1)
    holders = [name for name, entry in linecache.cache.items() if entry[2:3] == (["f = lambda: 4021\n"],)]
    assert holders == [cell_filename(1)]


@hook("IPython", "InteractiveShell.transform_cell and its lists of transformers", "inside/shell.py")
def a_plain_cell_skips_the_tokeniser_until_a_transformer_is_added():
    shell = new_shell()
    calls = calls_of(shell, "transform_cell")
    manager, tokenised = shell.input_transformer_manager, []
    transform = manager.transform_cell
    manager.transform_cell = lambda cell: tokenised.append(cell) or transform(cell)
    assert run(shell, "x = 1\nx") == ["1"]
    assert calls
    assert not tokenised
    for transformers in (shell.input_transformers_cleanup, shell.input_transformers_post):
        transformers.append(lambda lines: [line.replace("1", "2") for line in lines])
        assert run(shell, "x = 1\nx") == ["2"]
        transformers.pop()


@hook("IPython", "InteractiveShell.should_run_async, and run_cell_async firing no closing events", "inside/shell.py")
def a_cell_that_awaits_fires_each_event_once():
    shell, events = new_shell(), []
    calls = calls_of(shell, "should_run_async")
    shell.events.register("post_execute", lambda: events.append("execute"))
    shell.events.register("post_run_cell", lambda result: events.append("cell"))
    assert run(shell, "import asyncio\nawait asyncio.sleep(0, 7)") == ["7"]
    assert calls
    assert events == ["execute", "cell"]


@hook("IPython", "InteractiveShell.run_code", "inside/shell.py")
def each_statement_of_a_cell_is_run_by_itself():
    shell = new_shell()
    calls = calls_of(shell, "run_code")
    run(shell, "x = 1\nif x:\n    y = 2\n    z = 3")
    assert len(calls) == 2


@hook("IPython", "InteractiveShell.system, the depth of var_expand, and the name _exit_code", "inside/shell.py")
def a_command_sees_local_names_and_leaves_its_status():
    shell = new_shell()
    assert shell.system.__func__ is vars(type(shell))["system"]
    assert run(shell, "def f(word):\n    !echo {word}; exit 3\nf('hi')\n_exit_code") == ["hi\n", "3"]


@hook("IPython", "InteractiveShell.builtin_trap", "inside/shell.py and server.py")
def the_builtin_trap_offers_get_ipython():
    shell = new_shell()
    assert shell.call_as_cell(lambda: builtins.get_ipython()) is shell


@hook("IPython", "DisplayPublisher.publish with `transient`, and clear_output", "inside/shell.py")
def displays_can_be_updated_and_cleared():
    shell = new_shell()
    assert run(shell, "display(1, display_id=True).update(2)") == ["2"]
    assert run(shell, "from IPython.display import clear_output\ndisplay(1)\nclear_output()") == []


@hook("IPython", "InteractiveShell.db.root and its folder autorestore/", "inside/kernel.py and folders.py")
def a_stored_variable_lands_where_the_workspace_looks():
    from autograder.engine.folders import STORE, STORED, Workspace

    shell, workspace = new_shell(), Workspace("workspace")
    workspace.restore({})
    shell.db.root = Path("workspace/home", STORE).absolute()
    run(shell, "kept = 1\n%store kept")
    assert list(workspace.written({})) == [f"{STORED}kept"]


@hook("IPython", "the name _dh", "inside/kernel.py")
def the_folder_history_is_the_list_in_the_notebook():
    shell = new_shell()
    shell.user_ns["_dh"][:] = [Path("/first")]
    assert shell.history_manager.dir_hist == [Path("/first")]


def denied_by(action):
    """The kinds of denial that the engine reads from the exception which `action` raises."""
    from autograder.engine.inside.denials import Denials

    denials = Denials()
    with pytest.raises(Exception) as raised:
        action()
    denials.notice(raised.value)
    return [denial.kind for denial in denials.take()]


@hook("IPython", "the words of the UsageError for an unknown magic", "inside/denials.py")
def an_unknown_magic_is_a_denial():
    shell = new_shell()
    assert denied_by(lambda: shell.run_line_magic("no_such_magic", "")) == ["magic"]


@hook("ipykernel", "ZMQInteractiveShell.ask_exit and enable_gui", "inside/shell.py")
def exit_and_gui_come_to_our_shell():
    shell = new_shell()
    for method, source in [("ask_exit", "exit()"), ("enable_gui", "%gui tk")]:
        calls = calls_of(shell, method)
        run(shell, source)
        assert calls, method


@hook("ipykernel", "what ZMQInteractiveShell and widgets ask of shell.kernel", "inside/shell.py")
def the_shell_passes_for_a_kernels_without_sockets():
    from ipykernel.ipkernel import IPythonKernel
    from ipykernel.kernelapp import IPKernelApp

    assert all(hasattr(IPythonKernel, name) for name in ("shell", "eventloop", "get_parent"))
    assert hasattr(IPKernelApp, "connection_file")
    shell = new_shell()
    assert str(type(shell)) == "<class 'ipykernel.zmqshell.ZMQInteractiveShell'>"
    assert run(shell, "import ipywidgets\nwith ipywidgets.Output():\n    print('inside')") == ["inside\n"]


@hook("comm", "get_comm_manager and create_comm without a kernel", "inside/shell.py")
def a_comm_opens_with_nobody_to_talk_to():
    import comm

    shell = new_shell()
    opened = comm.create_comm(target_name="probe")
    opened.send({"a": 1})
    assert shell.kernel.comm_manager.get_comm(opened.comm_id) is opened


def new_figure(**options):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(**options)).figure


@hook("Matplotlib", "Legend._bbox_to_anchor", "inside/figures/drawing.py")
def only_a_placed_legend_has_an_anchor():
    axes = new_figure().subplots()
    axes.plot([1], label="a")
    assert axes.legend()._bbox_to_anchor is None
    assert axes.legend(bbox_to_anchor=(2, 1))._bbox_to_anchor


@hook("Matplotlib", "print_figure to raw RGBA writes one buffer, in rows", "inside/figures/drawing.py")
def the_padded_picture_comes_with_its_shape():
    from autograder.engine.inside.figures.drawing import MARGIN_INCHES, _draw_with_margin

    pixels = _draw_with_margin(new_figure(figsize=(3, 2), dpi=10, facecolor="red"))
    assert pixels.shape == pytest.approx([10 * (inches + 2 * MARGIN_INCHES) for inches in (2, 3)], abs=1)
    assert pixels[0, 0].tobytes() == b"\xff\x00\x00\xff"


@hook("matplotlib-inline", "the PNG formatter, set once at the first figure", "inside/warm_up.py and figures/")
def our_renderer_outlasts_the_inline_backends_setup():
    from autograder.engine.inside import figures
    from autograder.engine.inside.warm_up import PLOT, warm_plots

    shell, rendered = new_shell(), []
    warm_plots(shell)
    figures.render = lambda figure: rendered.append(figure)
    run(shell, PLOT)
    assert len(rendered) == 1


@hook("NumPy", "the words of loadtxt's error for a missing file", "inside/denials.py")
def a_file_on_another_machine_is_read_from_numpys_message():
    import numpy as np

    from autograder.engine.inside.denials import Denials

    denials, path = Denials(), os.path.abspath("absent.csv")
    with pytest.raises(FileNotFoundError) as raised:
        np.loadtxt(path)
    denials.notice(raised.value)
    assert [(denial.kind, denial.name) for denial in denials.take()] == [("elsewhere", path)]


@hook("NumPy", "numpy.random.bit_generator.randbits", "inside/child.py (through checks/generators.py)")
def a_bare_generator_starts_from_our_entropy():
    import numpy as np

    from autograder.checks.generators import seed_generators

    draws = []
    for seed in (1, 1, 2):
        seed_generators(seed)
        draws.append(np.random.default_rng().random())
    assert draws[0] == draws[1] != draws[2]


@hook("multiprocessing", "_multiprocessing.SemLock and its _rebuild", "inside/semaphores.py")
def a_semaphore_without_a_name_is_shared_with_forks():
    import multiprocessing

    from autograder.engine.inside import semaphores

    semaphores.install()
    context = multiprocessing.get_context("fork")
    semaphore = context.Semaphore(2)
    assert len(semaphores._pages) == 1, "multiprocessing made its semaphore some other way"
    worker = context.Process(target=semaphore.acquire)
    worker.start()
    worker.join(30)
    assert [semaphore.acquire(block=False) for _ in range(2)] == [True, False]


@hook("subprocess", "Popen._execute_child", "inside/denials.py")
def a_missing_program_is_told_from_a_missing_file():
    assert denied_by(lambda: subprocess.run(["./absent"])) == ["program"]


@hook("importlib", "a loader's replacing its module in sys.modules", "inside/preloaded.py")
def an_import_gives_the_hidden_module_itself():
    from autograder.engine.inside.preloaded import Preloaded

    preloaded = Preloaded()
    preloaded.keep_visible(but="colorsys")
    preloaded.start_recording()
    loaded = importlib.import_module("colorsys")
    preloaded.stop_recording()
    preloaded.hide()
    assert "colorsys" not in sys.modules
    assert importlib.import_module("colorsys") is loaded


@hook("tqdm", "the class name TMonitor of its thread", "inside/kernel.py")
def a_progress_bar_does_not_prevent_a_fork():
    from tqdm import tqdm

    list(tqdm(range(1)))
    others = [thread for thread in threading.enumerate() if thread is not threading.main_thread()]
    assert [type(thread).__name__ for thread in others] == ["TMonitor"]


@hook("landlock", "its reading of ctypes' errno after every call", "sandbox/files.py")
def an_old_errno_does_not_fail_the_file_rules():
    from landlock import Ruleset

    from autograder.engine.sandbox.files import FileRules

    ctypes.set_errno(errno.EBADF)
    with pytest.raises(OSError):
        Ruleset()
    os.mkdir("own")
    rules = FileRules([], os.path.abspath("own"))
    ctypes.set_errno(errno.EBADF)
    rules.apply()
    Path("own/inside").touch()
    with pytest.raises(PermissionError):
        Path("outside").touch()


@hook("landlock", "Ruleset.apply's setting of no_new_privs, which seccomp needs", "sandbox/confine.py")
def applying_a_ruleset_forbids_new_privileges():
    from landlock import FSAccess, Ruleset, porcelain

    # The flag is inherited and cannot be cleared, so in a container only the call itself shows who set it.
    calls, prctl = [], porcelain.get_prctl()
    porcelain.get_prctl = lambda: lambda *arguments: calls.append(arguments[:2]) or prctl(*arguments)
    Ruleset(FSAccess.MAKE_BLOCK).apply()
    pr_set_no_new_privs = 38
    assert (pr_set_no_new_privs, 1) in calls


@hook("pyseccomp", "export_bpf's raw program, NOTIFY, and resolve_syscall's numbers", "sandbox/syscalls.py")
def the_exported_filter_loads_and_asks_the_listener():
    import select

    import pyseccomp

    from autograder.engine.sandbox.syscall_supervisor import SyscallSupervisor
    from autograder.engine.sandbox.syscalls import SyscallRules, libc

    assert pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "no_such_call") < 0
    rules, listeners, installed = SyscallRules(network=False), [], threading.Event()

    def confined():  # A filter binds only the thread that installs it.
        libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
        listeners.append(rules.apply())
        installed.set()
        libc.kill(os.getpid(), 0)  # `os.kill` would hold the interpreter's lock while it waits for the answer.
        listeners.clear()

    thread = threading.Thread(target=confined, daemon=True)
    thread.start()
    assert installed.wait(30)
    assert select.select(list(listeners), [], [], 30)[0], "the signal was not put to the listener"
    SyscallSupervisor(listeners[0], os.getpgrp(), rules.asked, most_tasks=1).answer([])
    thread.join(30)
    assert not listeners, "the answer did not let the signal go on"


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    environment = {
        **os.environ,
        "IPYTHONDIR": str(folder / "ipython"),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OPENBLAS_NUM_THREADS": "1",
    }
    done = subprocess.run([sys.executable, __file__], cwd=folder, env=environment, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", PROBES)
def test_a_private_hook_still_works(problems, name):
    if problems[name]:
        pytest.fail(f"{PROBES[name][1]}\n{problems[name]}", pytrace=False)


def problem_of(probe):
    """Run a probe in a fork, in a folder of its own. Returns what went wrong, or an empty text."""
    with tempfile.TemporaryFile("w+") as file:
        pid = os.fork()
        if pid == 0:
            try:
                signal.alarm(60)  # Ends a probe that hangs.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                os.chdir(tempfile.mkdtemp(dir="."))
                probe()
            except BaseException:
                traceback.print_exc(file=file)
                file.flush()
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        file.seek(0)
        return f"The probe's process ended with status {status}." if status else file.read()


if __name__ == "__main__":
    with suppress(Exception):  # Imported once for all forks. If that fails, each probe that needs it says so.
        importlib.import_module("autograder.engine.inside.figures")
    print(json.dumps({name: problem_of(probe) for name, (probe, _) in PROBES.items()}))
