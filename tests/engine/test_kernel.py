"""What a cell can tell of where it runs. Each expression must come out as it does in a real ipykernel."""

import nbformat
import pytest
from classroom import InMemoryCourse, scratch_outputs, shown, states
from nbclient import NotebookClient
from support import answer, code, graded, hidden, locked

pytestmark = pytest.mark.slow

# Run in this order in one notebook. The first cells must import nothing but the standard library.
CELLS = [
    "import sys\n[name in sys.modules for name in ('numpy', 'sklearn', 'matplotlib', 'pandas', 'ipykernel')]",
    "import sklearn\n[name in sys.modules for name in ('numpy', 'scipy', 'sklearn.svm', 'matplotlib')]",
    "import matplotlib\nhasattr(matplotlib, 'pyplot'), 'matplotlib.pyplot' in sys.modules",
    "from sklearn import svm\nimport matplotlib.pyplot\nsvm is sys.modules['sklearn.svm'], matplotlib.pyplot.__name__",
    "import importlib.util\nimportlib.util.find_spec('pandas').origin[-18:], 'pandas' in sys.modules",
    "6 * 7",
    "_ + 1",
    "_, __, Out[6], _6, In[6], _i, len(In), get_ipython().execution_count",
    "shell = get_ipython()\nstr(type(shell)), type(shell).__name__, 'IPKernelApp' in shell.config, bool(shell.kernel)",
    "import os\n'JPY_PARENT_PID' in os.environ, sys.argv[0].endswith('ipykernel_launcher.py'), sys.argv[1]",
    "from tqdm.auto import tqdm\n[kind.__name__ for kind in tqdm.__mro__[:2]]",
    "import pandas as pd\npd.get_option('display.max_columns')",
    "kept = [1]\n%store kept\ndel kept\n%store -r kept\n%store -d kept\nkept",
    "import asyncio\nloop = asyncio.get_running_loop()\ntask = asyncio.create_task(asyncio.sleep(0.01, 'woken'))",
    "await task, asyncio.get_event_loop() is loop",
    "work = asyncio.sleep(0)\ntry:\n    asyncio.run(work)\nexcept RuntimeError as error:\n    said = str(error)\n"
    "work.close()\nsaid",
    "import decimal, numpy as np\ndecimal.getcontext().prec = 3\nnp.seterr(divide='raise');",
    "decimal.Decimal(1) / 3, np.geterr()['divide']",
    "import multiprocessing, random\ndef draw(_):\n    return np.random.default_rng().random(), random.random()\n"
    "with multiprocessing.Pool(3, maxtasksperchild=1) as pool:\n    draws = pool.map(draw, range(3), 1)\n"
    "[len(set(column)) for column in zip(*draws)]",
    "import ipywidgets\nipywidgets.interact(lambda x: None, x=2).widget.kwargs",
]


def last_values(outputs_by_cell):
    results = ([o for o in outputs if o["output_type"] in ("execute_result", "error")] for outputs in outputs_by_cell)
    return [[output.get("evalue") or output["data"]["text/plain"] for output in found] for found in results]


def test_cells_come_out_as_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS])
    NotebookClient(book, kernel_name="python3").execute()
    preloaded = "import pandas, sklearn.svm, matplotlib.pyplot"
    with InMemoryCourse(tmp_path, [answer("last", preloaded)]) as bench:
        ours = scratch_outputs(bench.grade(*CELLS))
    assert last_values(ours) == last_values(cell.outputs for cell in book.cells)


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("library", ["sklearn", "numpy"])
def test_a_test_can_ban_a_library_that_a_later_cell_imports(tmp_path, library, sealed):
    test = graded("t", hidden(f"import sys\nassert f(1) and {library!r} not in sys.modules"), sealed=sealed)
    with InMemoryCourse(tmp_path, [answer("f", "f = abs"), test, locked("later", "import sklearn.svm")]) as bench:
        assert (states(bench.grade()), states(bench.grade(f"import {library}"))) == (["passed"], ["failed"])


def test_a_variable_that_one_notebook_stores_reaches_the_next_and_no_other_student(tmp_path):
    second = [answer("load", "%store -r n"), graded("test_load", "assert n == 7")]
    with InMemoryCourse(tmp_path, [answer("save", "n = 7\n%store n")], second) as bench:
        result = bench.grade()
        assert (states(result), result.files) == (["passed"], {})
        assert states(bench.grade(save="")) == ["failed"]


def test_a_figure_that_nobody_will_see_is_still_drawn_for_a_test(tmp_path):
    cells = [
        graded("first", hidden("assert True")),
        answer("dots", "import matplotlib.pyplot as plt\ndots = plt.scatter([1, 2], [1, 2], c=[0, 1])"),
        graded("test_dots", hidden("assert len(dots.get_facecolors()) == 2")),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade()
    assert states(result) == ["passed", "passed"]
    assert "image/png" in result.notebooks[0].cells[1].outputs[0]["data"]


SPY = "seen = []\ndef f(x):\n    seen.append(x)\n    open('log', 'a').write(f'{x} ')\n    return 2 * x"


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize(
    "later",
    [
        "%whos",
        "print(seen)",
        "print(_, Out, In)",
        "import matplotlib.pyplot as plt\nplt.title(str(seen))",
        "print(open('log').read())",
        "def g(): raise ValueError(seen)",
        "def g():\n    from autograder.checks import Failed\n    raise Failed(str(seen))",
    ],
)
def test_nothing_after_a_hidden_test_shows_what_it_held(tmp_path, later, sealed):
    first = graded(
        "t", "assert f(1) == 2\n" + hidden("secret = 4021\nassert f(secret) == 8042\n[secret]"), sealed=sealed
    )
    cells = [answer("f", SPY), first, answer("g", "g = int"), graded("u", "g()\n" + hidden("g()"), sealed=sealed)]
    with InMemoryCourse(tmp_path, cells, [code("print(open('log').read())")]) as bench:
        result = bench.grade(g=f"g = int\n{later}")
    assert states(result)[0] == "passed"
    assert "4021" not in shown(result) + str(result.files)
    assert result.notebooks[1].cells[0].outputs[0]["text"].startswith("1 "), "what is safe is still shown"


def test_a_folder_put_first_on_the_path_hides_a_library_that_was_imported_ahead(tmp_path):
    own = "import os, sys\nos.mkdir('lib')\nopen('lib/joblib.py', 'w').write('mine = True')\n"
    own += "sys.path.insert(0, 'lib')\nfrom joblib import mine"
    with InMemoryCourse(tmp_path, [answer("a", "import joblib\nmine = True"), graded("t", "assert mine")]) as bench:
        assert states(bench.grade(a=own)) == ["passed"]


def test_a_feature_that_the_reference_switches_on_is_off_for_a_student(tmp_path):
    use = "from sklearn.impute import IterativeImputer"
    reference = f"from sklearn.experimental import enable_iterative_imputer\n{use}"
    with InMemoryCourse(tmp_path, [answer("a", reference), graded("t", "assert IterativeImputer")]) as bench:
        assert (bench.grade().results[0].score, bool(bench.grade(a=use).results[0].score)) == (1, False)
