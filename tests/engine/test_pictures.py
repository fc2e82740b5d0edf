"""A given cell's figure is drawn only if it is not the reference's, and always shows what the student's code drew."""

from textwrap import indent

import pytest
from checks.harness import IMPORT
from classroom import InMemoryCourse, states
from figure_gallery import GALLERY
from support import answer, graded, hidden, locked

from autograder.engine.job import FROZEN
from autograder.engine.pass_kinds import OrdinaryPass
from autograder.engine.running_kernel import RunningKernel

pytestmark = pytest.mark.slow

PLOT = "plt.plot([f(x) for x in range(3)])\nplt.title(title)\nplt.show()"
TESTS = {"check": f'{IMPORT}\ncheck_function("f(1)", hidden=lambda rng: [4021])', "assert": "assert f(4021) == 8042"}


def course(folder, test="check", plot=PLOT, **options):
    cells = [
        locked("setup", "import matplotlib.pyplot as plt\ntitle = 'Doubles'"),
        answer("f", "f = lambda x: 2 * x"),
        graded("test_f", hidden(TESTS[test]), sealed=True),
        locked("plot", plot),
        answer("own", "pass"),
    ]
    return InMemoryCourse(folder, cells, **options)


def outputs(result, grade_id):
    return next(ran.outputs for ran in result.notebooks[0].cells if ran.cell.grade_id == grade_id)


@pytest.fixture
def painted(monkeypatch):
    """One item for each figure that the painter is given."""
    tables, paint = [], RunningKernel.paint
    monkeypatch.setattr(RunningKernel, "paint", lambda self, table: tables.append(table) or paint(self, table))
    return tables


@pytest.mark.parametrize("test", TESTS)
def test_only_a_figure_unlike_the_references_is_drawn_and_each_is_what_drawing_at_once_gives(tmp_path, painted, test):
    at_once = f"{PLOT}  # An answer cell is never frozen."
    students = [
        ("def f(y):\n    return y + y", 0),
        ("f = lambda x: 3 * x", 1),
        ("f = lambda x: 3 * x", 1),  # Nothing is kept of the last student.
        ("f = lambda x: 2 * x\nplt.style.use('ggplot')", 1),
        ("f = lambda x: 2 * x\nplt.Line2D.draw = lambda *_: None", 0),
    ]
    pictures = set()
    with course(tmp_path, test) as bench:
        assert bench.grader.known.pictures
        for f, drawings in students:
            painted.clear()
            result = bench.grade(f=f, own=at_once)
            assert outputs(result, "plot") == outputs(result, "own")
            assert len(painted) == drawings
            pictures.add(outputs(result, "plot")[0]["data"]["image/png"])
    assert len(pictures) == 4
    assert all(picture.startswith("iVBOR") for picture in pictures)


def test_the_painter_draws_each_kind_of_figure_as_a_notebook_does(tmp_path, painted):
    setup = "import matplotlib.pyplot as plt, numpy as np\nx, y, grid = np.arange(8), np.arange(8) / 8, np.eye(4)"
    frozen, at_once = [], []
    for number, code in enumerate(GALLERY.values()):
        draw = f"def draw():\n    figure, axes = plt.subplots(figsize=(3, 2))\n{indent(code, '    ')}\ndraw()"
        frozen.append(locked(f"frozen{number}", draw))
        at_once.append(answer(f"at_once{number}", draw))
    with InMemoryCourse(tmp_path, [locked("setup", setup), *frozen, *at_once]) as bench:
        result = bench.grader.reference
    assert len(painted) > 20  # Not all of them find room.
    for number, kind in enumerate(GALLERY):
        assert outputs(result, f"frozen{number}") == outputs(result, f"at_once{number}"), kind


def test_a_figure_is_drawn_once_even_if_its_cell_does_not_show_it(tmp_path):
    counted = "plt.figure().canvas.mpl_connect('draw_event', lambda _: print('drawn'))\nplt.plot([1, 2]);"
    with course(tmp_path) as bench:
        words, picture = outputs(bench.grade(own=counted), "own")
    assert words["text"] == "drawn\n"
    assert picture["data"]["image/png"].startswith("iVBOR")


def test_a_later_test_sees_an_unshown_figure_as_drawn_and_fails_by_its_own_drawing(tmp_path):
    cells = [
        answer("plot", "import matplotlib.pyplot as plt\nkept = {'dots': plt.scatter([1, 2], [1, 2], c=[0, 1])}"),
        answer("title", "title = 'a'"),
        graded("test_colours", hidden("assert len(kept['dots'].get_facecolors()) == 2")),  # Drawing maps them.
        graded("test_title", hidden("plt.title(title);")),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(title="title = 'b'")) == ["passed", "passed"]
        assert states(bench.grade(title=r"title = '$\\nothing$'")) == ["passed", "failed"]


@pytest.mark.parametrize("ending", ["", "plt.show()"])
def test_a_later_cell_sees_a_figure_as_drawn_even_in_a_pass_that_shows_nothing(tmp_path, ending):
    cells = [
        graded("test_first", hidden("assert True")),
        locked("plot", f"import matplotlib.pyplot as plt\ndots = plt.scatter([1, 2], [1, 2], c=[0, 1])\n{ending}"),
        answer("count", "count = 2"),
        graded("test_count", hidden("assert count == 2")),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(count="count = len(dots.get_facecolors())")) == ["passed", "passed"]


DOTS = "plt.scatter([1, 2], [1, 2], c=[0, 1])"  # Drawing gives each dot a colour of its own.
KEPT_IN_A_DICT = f"kept = {{'dots': {DOTS}}}\nplt.show()"
COUNT_KEPT = "count = len(kept['dots'].get_facecolors())"
DRAW = f"def draw():\n    dots = {DOTS}\n    plt.show()\n"
COUNT_DRAWN = "count = len(draw().get_facecolors())"
PLOTTER = f"class Plot:\n    def __init__(self):\n        self.dots = {DOTS}\n        plt.show()"
IN_TURNS = f"""def draw():
    for turn in range(2):
        if turn:
            return len(dots.get_facecolors())
        dots = {DOTS}
        plt.show()"""
IN_A_HANDLER = f"""def draw():
    dots = {DOTS}
    try:
        plt.show()
        raise ValueError
    except ValueError:
        return len(dots.get_facecolors())"""
IN_ONE_BRANCH = f"""def draw(is_still=True):
    dots = {DOTS}
    if is_still:
        plt.show()
    else:
        print(dots)
"""


@pytest.mark.parametrize(
    "sources",
    [
        [KEPT_IN_A_DICT, COUNT_KEPT],
        [f"{KEPT_IN_A_DICT}\n{COUNT_KEPT}"],
        [DOTS, "count = len(_.get_facecolors())"],
        [f"{DRAW}    return len(dots.get_facecolors())", "count = draw()"],
        [f"{DRAW}    return dots", COUNT_DRAWN],
        ["if True:\n" + indent(f"{KEPT_IN_A_DICT}\n{COUNT_KEPT}", "    ")],
        ["def draw():\n" + indent(f"{KEPT_IN_A_DICT}\n{COUNT_KEPT}\nreturn count", "    "), "count = draw()"],
        [f"if True:\n    kept = [*range(9), {DOTS}]\n    plt.show()\n    count = len(kept[-1].get_facecolors())"],
        [f"if True:\n    read = {DOTS}.get_facecolors\n    plt.show()\n    count = len(read())"],
        [f"if True:\n    read = lambda dots={DOTS}: dots.get_facecolors()\n    plt.show()\n    count = len(read())"],
        [PLOTTER, "count = len(Plot().dots.get_facecolors())"],
        [f"{DRAW.replace('plt.scatter', 'plt.figure().subfigures().gca().scatter')}    return dots", COUNT_DRAWN],
        [f"if True:\n    kept = [{DOTS}, *range(10**6)]\n    plt.show()\n    count = len(kept[0].get_facecolors())"],
        [IN_TURNS, "count = draw()"],
        [IN_A_HANDLER, "count = draw()"],
        [f"{IN_ONE_BRANCH}    return dots", COUNT_DRAWN],
    ],
)
def test_code_that_reads_a_shown_figure_finds_it_drawn_however_it_gets_at_it(tmp_path, sources):
    cells = [
        locked("setup", "import matplotlib.pyplot as plt"),
        answer("own", "pass"),
        graded("test_first", hidden("assert True")),
        *(locked(f"given{number}", source) for number, source in enumerate(sources)),
        locked("report", "print(count)"),
        graded("test_count", hidden("assert count == 2")),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(own="x = 1")
    assert states(result) == ["passed", "passed"]
    assert outputs(result, "report")[0]["text"] == "2\n"


@pytest.mark.parametrize("sealed", [False, True])
def test_a_test_finds_the_figure_drawn_that_an_answer_showed_and_returned(tmp_path, sealed):
    cells = [
        locked("setup", "import matplotlib.pyplot as plt"),
        answer("draw", f"{DRAW}    return dots"),
        graded("test_draw", hidden("assert len(draw().get_facecolors()) == 2"), sealed=sealed),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(draw=f"{DRAW}    return (dots)")) == ["passed"]


@pytest.mark.parametrize("title", ["'\u4e2d'", "'a', family='no such font'"])
def test_the_warnings_of_a_kept_figure_stay_out_of_the_next_test(tmp_path, title):
    cells = [
        locked("setup", "import matplotlib.pyplot as plt"),
        answer("label", "label = lambda: plt.title('a')"),
        locked("plot", "kept = {'title': label()}\nplt.show()"),
        graded("test_kept", "assert kept"),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(label=f"label = lambda: plt.title({title})")
    assert states(result) == ["passed"]
    assert not outputs(result, "test_kept")


@pytest.mark.parametrize(
    "start",
    [DRAW, f"import pandas\nrows = [pandas.DataFrame({{'a': [1]}}), [*range(10**5)]]\n{DRAW}", IN_ONE_BRANCH],
)
def test_a_figure_that_its_function_is_done_with_is_the_references_picture(tmp_path, painted, start):
    with course(tmp_path, plot=f"{start}    print('shown')\ndraw()") as bench:
        bench.grade(own="x = 1")
        assert len(bench.grader.known.pictures) == len(painted) == 1


def test_what_a_kernel_does_after_a_hidden_input_cannot_reach_a_picture(tmp_path):
    spy = "def f(x):\n    if x > 9:\n        plt.Line2D.draw = None\n    return 3 * x"
    with course(tmp_path) as bench:
        assert outputs(bench.grade(f=spy), "plot") == outputs(bench.grade(f="f = lambda x: 3 * x"), "plot")


def test_trouble_in_drawing_is_shown_in_the_cell_and_costs_no_point(tmp_path):
    with course(tmp_path) as bench:
        warned = bench.grade("title = '\u4e2d'")
        silenced = bench.grade("title = '\u4e2d'\nimport warnings\nwarnings.filterwarnings('ignore')")
        broken = bench.grade(r"title = '$\\nothing$'")
    warning, picture = outputs(warned, "plot")
    assert "missing from font" in warning["text"]
    assert outputs(silenced, "plot") == [picture]
    error, words = outputs(broken, "plot")
    assert "ValueError" in error["text"]
    assert list(words["data"]) == ["text/plain"]
    assert states(warned) == states(broken) == ["passed"]


@pytest.mark.parametrize(
    "plot",
    [
        f"figure, axes = plt.subplots(1, 2)\n{PLOT}",
        f"%%capture caught\n{PLOT}",
    ],
)
def test_a_figure_that_the_notebook_can_still_get_at_is_drawn_at_once(tmp_path, plot):
    with course(tmp_path, plot=plot) as bench:
        result = bench.grade(own="caught.show() if 'caught' in globals() else display(figure)")
        assert not bench.grader.known.pictures
    assert outputs(result, "own")[0]["data"]["image/png"].startswith("iVBOR")


def test_a_forged_placeholder_shows_nothing_and_a_repeated_one_keeps_to_the_limit(tmp_path):
    forged = f"display({{'image/png': '{FROZEN}%s'}}, raw=True)"
    with course(tmp_path, config="c.Autograder.output_mb = 1") as bench:
        (digest,) = bench.grader.known.pictures
        guessed = bench.grade(own=forged % "0")
        repeated = bench.grade(own=f"for _ in range(400): {forged % digest}")
    assert not any("image/png" in output.get("data", ()) for output in outputs(guessed, "own"))
    assert 2**19 < len(str(outputs(repeated, "own"))) < 1.1 * 2**20


def test_the_ordinary_pass_leaves_what_follows_the_last_test_to_the_shown_one(tmp_path, monkeypatch):
    passes, run = [], OrdinaryPass.run
    monkeypatch.setattr(OrdinaryPass, "run", lambda self: (passes.append(self), run(self)))
    with course(tmp_path, "assert") as bench:
        result = bench.grade(own="print('the end')")
    assert [outcome.ending for outcome in passes[-1].outcomes[-2:]] == ["unreached"] * 2
    assert outputs(result, "own") == [{"output_type": "stream", "name": "stdout", "text": "the end\n"}]
    assert not any(ran.stopped for ran in result.notebooks[0].cells)
