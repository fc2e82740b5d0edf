"""A frozen figure gives the picture that it would have given at once, and its digest stands for that picture."""

import os
import random
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from figure_gallery import GALLERY, drawn
from matplotlib import colors, font_manager
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from autograder.engine.inside.figures import draw_frozen, freeze, render
from autograder.engine.inside.figures.original import original_matplotlib

PLAIN = GALLERY["points and a line"]
CHANGES = {
    "alpha": [0.3], "visible": [False], "zorder": [-5, 50], "color": ["r", "C3"], "facecolor": ["y"],
    "edgecolor": ["g"], "linewidth": [3], "linestyle": [":"], "marker": ["s"], "markersize": [12], "text": ["w"],
    "fontsize": [7], "fontweight": ["bold"], "rotation": [30], "horizontalalignment": ["left"], "hatch": ["x"],
    "antialiased": [False], "clip_on": [False], "cmap": ["gray"], "clim": [(0.2, 0.6)], "sizes": [[90]],
    "interpolation": ["bicubic"], "xlim": [(0.1, 3)], "yscale": ["symlog"], "aspect": [2], "xmargin": [0.4],
    "ticks": [[0.5]], "ticks_position": ["both"], "dpi": [40], "figwidth": [3], "drawstyle": ["steps"],
    "sketch_params": [2], "snap": [False], "frame_on": [False], "inverted": [True], "in_layout": [False],
}  # fmt: skip


@pytest.fixture(autouse=True)
def fresh_record():
    """The record is taken as the fork server takes it, whatever other tests have done to Matplotlib."""
    original_matplotlib.cache_clear()
    original_matplotlib()
    with matplotlib.rc_context():
        yield
    plt.close("all")


@pytest.mark.slow
@pytest.mark.parametrize("kind", GALLERY)
def test_a_frozen_figure_gives_the_same_picture_and_the_same_calls_give_the_same_digest(kind):
    figure = drawn(GALLERY[kind])
    frozen = freeze(figure)
    assert frozen.digest == freeze(figure).digest == freeze(drawn(GALLERY[kind])).digest
    assert draw_frozen(frozen.table).png == render(figure) == render(drawn(GALLERY[kind]))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", GALLERY)
def test_whatever_changes_the_pixels_changes_the_digest(kind):
    chance, pictures = random.Random(kind), {}
    for _ in range(int(os.environ.get("FIGURE_CHANGES", "6"))):
        figure = drawn(GALLERY[kind])
        for name in chance.sample(sorted(CHANGES), 3):
            if artists := figure.findobj(lambda artist, name=name: hasattr(artist, f"set_{name}")):
                try:
                    getattr(chance.choice(artists), f"set_{name}")(chance.choice(CHANGES[name]))
                except (TypeError, ValueError, NotImplementedError, AttributeError, RuntimeError):
                    continue  # Some artists have the setter only to refuse it.
        frozen = freeze(figure)
        picture = draw_frozen(frozen.table).png
        if picture is None:
            with pytest.raises(Exception):  # noqa: B017
                render(figure)
        else:
            assert picture == render(figure) == pictures.setdefault(frozen.digest, picture)
    assert len(set(pictures.values())) > 1


def test_later_changes_do_not_reach_a_frozen_figure(monkeypatch):
    code = "axes.plot(x, y, 'b'); axes.plot(y, color='C1'); axes.scatter(x, y); axes.imshow(grid)"
    figure = drawn(code)
    frozen, picture = freeze(figure), render(drawn(code))
    figure.axes[0].images[0].get_array()[:] = 0
    figure.axes[0].collections[0].get_offsets()[:] = 0
    figure.clear()
    matplotlib.rcParams.update({"axes.prop_cycle": "cycler(color='km')", "axes.unicode_minus": False})
    monkeypatch.setitem(colors.get_named_colors_mapping(), "b", (1, 0, 0))
    assert draw_frozen(frozen.table).png == picture
    assert colors.to_rgb("b") == (1, 0, 0)
    assert not matplotlib.rcParams["axes.unicode_minus"]


@pytest.mark.parametrize("setting", ["parameter", "list in a parameter", "colour"])
def test_settings_that_only_drawing_reads_are_in_the_digest(setting, monkeypatch):
    figure = drawn(PLAIN)
    before = freeze(figure)
    matplotlib.rcParams["font.sans-serif"] = list(matplotlib.rcParams["font.sans-serif"])
    if setting == "parameter":
        matplotlib.rcParams["text.hinting"] = "no_hinting"
    elif setting == "colour":
        monkeypatch.setitem(colors.get_named_colors_mapping(), "b", (1, 0, 0))
    else:
        matplotlib.rcParams["font.sans-serif"].insert(0, "DejaVu Serif")
    after = freeze(figure)
    assert after.digest != before.digest
    assert draw_frozen(after.table).png == render(figure) != draw_frozen(before.table).png


def test_equal_strings_and_tuples_count_alike_whether_or_not_they_are_one_object():
    one = freeze(drawn("for at in 0, 1: axes.text(at, at, 'a b', color=(0.1, 0.2, 0.3))"))
    two = freeze(drawn("for at in 0, 1: axes.text(at, at, ' '.join('ab'), color=tuple([0.1, 0.2, 0.3]))"))
    assert one.digest == two.digest


@pytest.mark.slow
def test_another_process_with_another_past_gives_the_same_digests():
    script = """
import sys
from autograder.engine.inside.figures import freeze, render, original_matplotlib
from figure_gallery import GALLERY, drawn
original_matplotlib()
render(drawn(GALLERY["dates"]))
kept = [drawn(code) for code in list(GALLERY.values())[: int(sys.argv[1])]]
print([freeze(drawn(code)).digest for code in GALLERY.values()])
"""
    outputs = []
    for past in ("0", "9"):
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": past}
        outputs.append(subprocess.check_output([sys.executable, "-c", script, past], env=environment, text=True))
    assert outputs[0].split() == outputs[1].split()


@pytest.mark.parametrize(
    "code",
    [
        "axes.xaxis.set_major_formatter(lambda value, _: 'a')",
        "axes.add_line(type('Line2D', (plt.Line2D,), {'__module__': 'matplotlib.lines'})([0], [0]))",
        "figure.canvas.mpl_connect('draw_event', lambda event: None)",
        "axes.callbacks.connect('xlim_changed', lambda axes: None)",
        "axes.draw = lambda renderer: None",
        "axes.set_gid(open)",
        "axes.set_gid(np.random.default_rng())",
        "axes.set_title('a', usetex=True)",
        "import pathlib; axes.set_title('a', font=pathlib.Path('own.ttf'))",
        "axes.imshow(np.zeros((1100, 1100)))",
        "figure.clear()",
    ],
)
def test_what_cannot_be_proved_is_not_frozen(code):
    assert freeze(drawn(code)) is None


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (Line2D, "draw", lambda *_: None),
        (Axes, "draw", lambda *_: None),  # Which it inherits.
        (Axes, "_update_title_position", lambda *_: None),
        (matplotlib.ticker.Locator, "MAXTICKS", 2),
        (colors, "to_rgba", lambda *_: (0, 0, 0, 1)),
        (font_manager.fontManager, "ttflist", font_manager.fontManager.ttflist[1:]),
    ],
)
def test_nothing_is_frozen_while_matplotlib_is_patched(owner, name, value, monkeypatch):
    figure = drawn(PLAIN)
    earlier = freeze(figure)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, value)
        assert freeze(figure) is None
    assert freeze(figure).digest == earlier.digest


@pytest.mark.parametrize(
    ("code", "cause", "has_picture"),
    [
        (r"axes.xaxis.set_major_formatter('{y}')", "KeyError", False),
        ("axes.set_xticks([0], ['\u4e2d'])", "missing from font", True),
        ("axes.set_xticks([0], ['a'], family='No Such Font')", "not found", True),
    ],
)
def test_a_drawing_that_raises_or_warns_says_so_and_prints_nothing(code, cause, has_picture, capsys, caplog):
    frozen = freeze(drawn(code))
    with warnings.catch_warnings(action="ignore"):
        png, complaints = draw_frozen(frozen.table)
    assert cause in complaints[0]
    assert bool(png) == has_picture
    assert not capsys.readouterr().err
    assert not caplog.records


def test_numpys_alarms_are_in_the_digest():
    figure = drawn(PLAIN)
    with np.errstate(all="raise"):
        strict = freeze(figure)
    assert strict.digest != freeze(figure).digest
