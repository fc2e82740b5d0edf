"""`check_plot` compares what a figure shows, and nothing of its style."""

import base64
import io

import matplotlib
import pytest
from checks.harness import failure, judge, question, release, student
from PIL import Image
from support import locked

matplotlib.use("agg")

TEST = """
check_plot(
    "draw(x, y)",
    example={"x": np.array([1.0, 2, 4]), "y": np.array([5.0, 3, 9])},
    hidden=lambda rng: [{"x": rng.normal(size=30), "y": rng.uniform(1, 2, 30)}],
)
"""
LINE = "plt.plot(x, y); plt.xlabel('Dose'); plt.ylabel('Effect')"
LABELS = "; plt.xlabel('a'); plt.ylabel('b')"
NAMES = "[f'n{i}' for i in range(len(y))]"
MONTHS = "pd.date_range('2026-01-01', periods=len(y), freq='MS')"
TWO = "_, (a, b) = plt.subplots(1, 2); a.plot(x); b.plot(y)"


def verdict(right, given):
    start = "import matplotlib.pyplot as plt\nimport pandas as pd\ndef draw(x, y):\n    "
    return judge(start + right, TEST, start + given)


@pytest.mark.parametrize(
    ("right", "given"),
    [
        (LINE, "plt.scatter(x[::-1], y[::-1], c=y); plt.colorbar(); plt.axhline(0)" + LABELS + "; plt.show()"),
        (
            LINE,
            "f = plt.figure(); plt.plot(x, y, x, y, 'o'); f.supxlabel('a'); f.supylabel('b'); plt.close()",
        ),
        (LINE, "[plt.scatter(*point) for point in zip(x, y)]" + LABELS),
        (LINE, "pd.DataFrame({'a': x, 'b': y}).plot.scatter('a', 'b')"),
        (LINE, "plt.figure(); plt.figure(); plt.errorbar(x, y, 0.1, capsize=2); plt.yscale('log')" + LABELS),
        (LINE + "; plt.axhline(0)", LINE),
        (LINE + "; plt.axhline(y.mean())", LINE + "; plt.hlines(y.mean(), 0, 9)"),
        (LINE + "; plt.axhline(y.mean())", LINE + "; plt.plot(x, 0 * x + y.mean())"),
        ("plt.hist(y, 4)", "plt.hist(y, 4, rwidth=0.5)"),
        ("plt.hist(y, 4)", "plt.hist(y, 4, histtype='step')"),
        ("plt.hist(y, 4)", "plt.hist(y, 4, histtype='stepfilled')"),
        ("plt.hist(y, 4)", "plt.stairs(*np.histogram(y, 4))"),
        ("plt.hist(y, 4)", "pd.Series(y).hist(bins=4)"),
        ("plt.hist(y, 4)", "plt.hist(y, 4); plt.xticks(range(10), [f'{n} mg' for n in range(10)])"),
        ("plt.hist(y, 4)", "plt.hist(y, 4); plt.gca().xaxis.set_major_formatter(lambda v, _: f'{v:.0%}')"),
        (f"plt.plot({MONTHS}, y)", f"pd.Series(y, {MONTHS}).plot()"),
        (f"plt.scatter({NAMES}, y)", f"plt.scatter({NAMES}[::-1], y[::-1])"),
        (f"plt.bar({NAMES}, y)", f"pd.Series(y, {NAMES}).sort_values().plot.barh()"),
        (f"plt.bar({NAMES}, y)", f"plt.bar(range(len(y)), y); plt.xticks(range(len(y)), {NAMES})"),
        ("plt.bar(2 * np.arange(len(y)), y)", "pd.Series(y, 2 * np.arange(len(y))).plot.bar()"),
        ("plt.imshow(np.outer(x, y))", "plt.pcolormesh(np.outer(x, y), cmap='gray'); plt.colorbar()"),
        ("plt.imshow(np.outer(x, y))", "plt.matshow(np.outer(x, y))"),
        (TWO, "plt.subplot(212); plt.plot(y); plt.subplot(211); plt.plot(x)"),
    ],
)
def test_style_is_free(right, given):
    assert verdict(right, given) is None


@pytest.mark.parametrize(
    ("right", "given", "words"),
    [
        (LINE, "pass", "is empty"),
        (LINE, "plt.plot(y, x)" + LABELS, "has its axes swapped"),
        (LINE, "plt.plot(y)" + LABELS, "has the wrong x values"),
        (LINE, "plt.plot(x, 2 * y)" + LABELS, "has the wrong y values"),
        (LINE, "plt.plot(x, np.sort(y))" + LABELS, "pairs the right x values with the wrong y values"),
        (LINE, "plt.plot(x[1:], y[1:], 'o')" + LABELS, "lacks some of the points. One of them is (1.0, 5.0)."),
        (LINE, LINE + "; plt.plot(x, -y)", "has points that are not asked for"),
        (LINE, "plt.plot(x, y); plt.xlabel('a')", "has no label on its y axis"),
        (LINE, "plt.plot(x, y); plt.xlabel('effect'); plt.ylabel('dose')", "labels of its two axes swapped"),
        (LINE, "plt.bar(x, y)" + LABELS, "shows bars, but it should show lines or points"),
        (
            LINE,
            "plt.plot([1, 2, 4], [5, 3, 9])" + LABELS,
            "on another input it drew a plot that shows the wrong points.",
        ),
        (LINE + "; plt.axhline(y.mean())", LINE + "; plt.axhline(np.median(y))", "lacks a horizontal line"),
        ("plt.hist(y, 4)", "plt.hist(y, 4, density=True)", "has bars of the wrong height"),
        (f"plt.scatter({NAMES}, y)", f"plt.scatter({NAMES}[::-1], y)", "the wrong points for its categories"),
        ("plt.bar(x, y); plt.bar(x, y + 1, bottom=y)", "plt.bar(x, y); plt.bar(x, y + 1)", "does not stack its bars"),
        ("plt.hist(y, 4)", "plt.hist(y, 5)", "has its bars in the wrong places"),
        (f"plt.bar({NAMES}, y)", "plt.bar(range(len(y)), y)", "has no names under its bars"),
        ("plt.imshow(np.outer(x, y))", "plt.imshow(np.outer(y, x))", "rows and columns swapped"),
        (TWO, "plt.plot(x); plt.plot(y)", "has the wrong number of subplots"),
        (TWO, TWO.replace("(a, b)", "(b, a)"), "has the right subplots in another order"),
        (TWO, TWO.replace("(y)", "(-y)"), "has the wrong y values in subplot 2"),
    ],
)
def test_the_fault_is_named(right, given, words):
    assert words in verdict(right, given).diagnosis.summary


def test_both_figures_are_shown_for_an_example_and_neither_for_a_hidden_case():
    pictures = verdict(LINE, "plt.plot(y, x)").diagnosis.pictures
    assert [picture.caption for picture in pictures] == ["Your plot", "Expected"]
    ours, theirs = (Image.open(io.BytesIO(base64.b64decode(picture.png))) for picture in pictures)
    assert ours.width > 300 and ours.tobytes() != theirs.tobytes()
    assert verdict(LINE, "plt.plot([1, 2, 4], [5, 3, 9])" + LABELS).diagnosis.pictures == ()


@pytest.mark.parametrize(
    ("given", "mistakes"),
    [
        ("plt.plot(x, -y)" + LABELS, ("upside-down",)),
        ("plt.plot(x, y)", ("bare",)),
        ("plt.plot(x, y); plt.xlabel('a')", ()),
    ],
)
def test_a_mistake_is_named_by_its_data_or_else_by_its_labels(given, mistakes):
    start = "import matplotlib.pyplot as plt\ndef draw(x, y):\n    "
    wrong = {"upside-down": "plt.plot(x, -y)", "bare": "plt.plot(x, y)"}
    declared = "".join(f"@mistake({name!r}, 'Why.')\ndef draw(x, y):\n    {body}\n" for name, body in wrong.items())
    assert judge(start + LINE, declared + TEST, start + given).mistakes == mistakes


@pytest.mark.parametrize("is_given", [True, False])
def test_a_call_is_its_own_example_only_if_the_notebook_has_all_its_names(is_given):
    data, start = "x, y = [1, 2, 3], [4021, 77, 13]\n", "import matplotlib.pyplot as plt\ndef draw(x, y):\n    "
    test = ("" if is_given else data) + "check_plot('draw(x, y)', hidden=lambda rng: [{'x': x, 'y': y}])"
    cells = release(locked("data", data if is_given else ""), *question("draw", start + LINE, test))
    diagnosis = failure(cells[-1], student(start + "plt.plot(x, x)")).diagnosis
    assert ("4021" in diagnosis.text(), bool(diagnosis.pictures)) == (is_given, is_given)
