"""Cells behave as they do in a Jupyter kernel."""

import base64
import io
import random

import pytest
from classroom import InMemoryCourse, scratch_outputs, states, two_questions
from IPython.core.inputtransformer2 import TransformerManager
from PIL import Image
from support import answer, graded, hidden, locked

from autograder.engine.inside.shell import MAYBE_IPYTHON


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    cells = [locked("plots", "import matplotlib.pyplot as plt"), *two_questions(sealed=False)]
    with InMemoryCourse(tmp_path_factory.mktemp("course"), cells) as bench:
        yield bench


def text_of(outputs):
    return "".join(
        output.get("text") or output.get("data", {}).get("text/plain") or output["ename"] for output in outputs
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1 + 1", "2"),
        ("1 + 1;", ""),
        ("%%capture\n%autosave 60\n%clear", ""),
        ("open('colorsys.py', 'w').write('0 / 0')\nimport colorsys", ""),
        ("word = 'hi'\n!echo {word} | tr a-z A-Z", "HI\n"),
        ("lines = !echo one\nlines", "['one']"),
        ("%%capture kept\nprint('unseen')", ""),
        ("%%bash\necho from bash", "from bash\n"),
        ("%%writefile m.py\nx = 1", "Writing m.py\n"),
        ("%load_ext autoreload\n%autoreload 2\n%matplotlib inline\n%config InlineBackend.figure_format = 'retina'", ""),
        ("import asyncio\nawait asyncio.sleep(0, 'woken')", "'woken'"),
        ("import os\nos.system('echo low level');", "low level\n"),
        ("import os\nos.environ['NBGRADER_EXECUTION']", "'autograde'"),
        ("from IPython.display import clear_output\nprint(1)\nclear_output(wait=True)\nprint(2)", "2\n"),
        ("display('old', display_id=True).update('new')", "'new'"),
        ("import inspect\ndef f(): return 1\ninspect.getsource(f)", "'def f(): return 1\\n'"),
        ("import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))).__name__", "'A'"),
        ("import multiprocessing as m\nwith m.Pool(2) as pool:\n    print(pool.map(abs, [-1, -2]))", "[1, 2]\n"),
        ("from concurrent.futures import ProcessPoolExecutor as P\nwith P(2) as p: print(*p.map(abs, [-3]))", "3\n"),
        ("import subprocess as s\np = s.Popen(['sleep', '9'])\np.terminate()\np.wait()", "-15"),
        ("import sqlite3\nsqlite3.connect('a.db').execute('create table t(x)').rowcount", "-1"),
        ("import shutil, tempfile\nshutil.copy2(shutil.which('true'), tempfile.mkdtemp())[-4:]", "'true'"),
        ("!python -c 'import numpy; print(numpy.ones(2).sum())'", "2.0\n"),
        ("%no_such_magic", "UsageError"),
    ],
)
def test_a_cell_shows_what_a_kernel_shows(bench, source, expected):
    assert text_of(scratch_outputs(bench.grade(source))[0]) == expected


FRAGMENTS = [
    "x = 1",
    "\n",
    "\n",
    " ",
    "\t",
    "%",
    "!",
    "?",
    "=",
    "ls",
    ">>> ",
    "...: ",
    "In [1]: ",
    "\\\n",
    "/",
    ",",
    ";",
]
FRAGMENTS += ["\r\n", "\f", "#", "'", "(", ")", "f", "\x1c", "\u2028"]


def test_skipping_ipythons_tokeniser_changes_no_cell():
    manager, skipped = TransformerManager(), 0
    for seed in range(5000):
        rng = random.Random(seed)
        cell = "".join(rng.choices(FRAGMENTS, [8, 4, 4] + [1] * (len(FRAGMENTS) - 3), k=rng.randrange(2, 9)))
        if not MAYBE_IPYTHON.search(cell):
            skipped += 1
            assert manager.transform_cell(cell) == cell + "\n" * (not cell.endswith("\n"))
    assert skipped > 500


@pytest.mark.parametrize(
    "drawing",
    [
        "plt.plot([1, 2]); plt.title('top')",
        "plt.plot([1, 2], label='far'); plt.legend(bbox_to_anchor=(2, 1))",
        "plt.barh(['a label that runs a long way past the left edge of the figure'], [1])",
        "plt.figure(figsize=(3.333, 2.777), dpi=73); plt.colorbar(plt.imshow([[1, 2]]))",
        "plt.plot([1, 2]); plt.tight_layout()",
    ],
)
def test_a_figure_is_framed_as_a_kernel_frames_it(bench, drawing):
    both = "from IPython.core.pylabtools import print_figure\ndisplay({'image/png': print_figure(plt.gcf())}, raw=True)"
    (outputs,) = scratch_outputs(bench.grade(f"{drawing}\n{both}"))
    theirs, ours = (Image.open(io.BytesIO(base64.b64decode(output["data"]["image/png"]))) for output in outputs)
    assert ours.size == pytest.approx(theirs.size, abs=8)


def test_a_figure_is_shown_without_asking(bench):
    ((figure,),) = scratch_outputs(bench.grade("plt.plot([1, 2]);"))
    assert base64.b64decode(figure["data"]["image/png"]).startswith(b"\x89PNG")


def test_a_traceback_has_the_students_lines_and_none_of_ours(bench):
    ((error,),) = scratch_outputs(bench.grade("def f():\n    return 1 / 0\nf()"))
    text = "\n".join(error["traceback"])
    assert "return 1 / 0" in text
    assert text.endswith("ZeroDivisionError: division by zero")
    assert "site-packages" not in text


def test_the_history_holds_only_what_was_released_of_a_test(bench):
    result = bench.grade(square="print(In)\ndef square(x): return x * x")
    assert "def double" in (history := result.notebooks[0].cells[4].outputs[0]["text"])
    assert "assert double(1) == 2" in history
    assert "4021" not in history


def test_a_notebook_reads_what_an_earlier_one_wrote(tmp_path):
    first = [answer("save", "open('model.txt', 'w').write('7')")]
    second = [answer("load", "n = int(open('model.txt').read())"), graded("test_load", "assert n == 7")]
    with InMemoryCourse(tmp_path, first, second) as bench:
        result = bench.grade()
        assert (states(result), result.files) == (["passed"], {"model.txt": b"7"})
        assert states(bench.grade(save="")) == ["failed"]
        thread = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()"
        assert states(bench.grade(thread)) == ["passed"]


@pytest.mark.slow
def test_a_notebook_can_run_an_earlier_one_and_use_its_folders(tmp_path):
    first = [answer("f", "import os\nos.makedirs('out', exist_ok=True)\nf = abs"), graded("test_f", hidden("'SECRET'"))]
    reuse = "open('out/copy', 'w').write(text := open('part1.ipynb').read())\n%run part1.ipynb"
    second = [answer("g", reuse), graded("test_g", "assert f(-1) == 1 and 'SEC' + 'RET' not in text")]
    with InMemoryCourse(tmp_path, first, second) as bench:
        assert states(bench.grade()) == ["passed", "passed"]


def test_a_local_module_is_not_replaced_by_an_installed_one(tmp_path):
    cells = [answer("x", "import six\nx = six.LOCAL"), graded("test_x", "assert x")]
    with InMemoryCourse(tmp_path, cells, files={"six.py": b"LOCAL = True"}) as bench:
        assert states(bench.grade()) == ["passed"]


@pytest.mark.slow
def test_a_library_that_starts_a_thread_is_left_to_each_notebook(tmp_path, monkeypatch):
    library = tmp_path / "elsewhere/site-packages"
    library.mkdir(parents=True)
    (library / "threaded.py").write_text(
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()"
    )
    monkeypatch.syspath_prepend(library)
    cells = [answer("x", "import threaded\nx = threaded.pool.submit(abs, -1).result()"), graded("test_x", "assert x")]
    with InMemoryCourse(tmp_path / "course", cells, config="c.Execute.timeout = 2") as bench:
        assert states(bench.grade()) == ["passed"]


@pytest.mark.parametrize("backend", ["notebook", "widget"])
def test_a_widget_backend_shows_each_changed_figure_and_keeps_it_open(bench, backend):
    result = bench.grade(
        f"%matplotlib {backend}",
        "plt.plot([1, 2]); plt.show()",
        "print(len(plt.gca().lines))",
        "plt.title('more');",
        "%matplotlib inline\nplt.close('all')",
        "plt.plot([1, 2]);",
    )
    outputs = scratch_outputs(result)
    pictures = [["image/png" in output.get("data", {}) for output in cell] for cell in outputs]
    assert pictures == [[], [True], [False], [True], [], [True]]
    assert text_of(outputs[2]) == "1\n"


def test_a_cell_of_one_line_may_still_be_a_magic_or_a_macro_without_its_sign(bench):
    macro = "from IPython.core.macro import Macro\nhello = Macro('print(7)')"
    result = bench.grade("pwd", macro, "hello", "cd = 3", "cd + 1", "%autocall 1", "print 8")
    printed = [str(outputs) for outputs in scratch_outputs(result)]
    assert "work'" in printed[0]
    assert "7\\n" in printed[2]
    assert "'4'" in printed[4]
    assert "8\\n" in printed[6]


def test_no_kernel_shares_the_sockets_of_its_event_loop_with_the_next(bench):
    inodes = "import asyncio, os\nloop = asyncio.get_running_loop()\n"
    inodes += "print(*(os.fstat(end.fileno()).st_ino for end in (loop._ssock, loop._csock)))"
    woken = "import asyncio\nawait asyncio.to_thread(int, '5')"
    first, second = (scratch_outputs(bench.grade(inodes, woken)) for _ in range(2))
    assert set(first[0][0]["text"].split()).isdisjoint(second[0][0]["text"].split())
    assert first[1][0]["data"] == {"text/plain": "5"}
