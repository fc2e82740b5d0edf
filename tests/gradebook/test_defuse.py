import copy
import re
from html import unescape
from html.parser import HTMLParser

import nbformat
import pytest
from hostile import LIVE_PARTS, MARKUP, PIXEL, hostile_cells, own_site, shown, watched
from hypothesis import given, settings
from hypothesis import strategies as st
from support import markdown, notebook

from autograder.gradebook.autograded.defuse import NOT_SHOWN, defuse
from autograder.gradebook.autograded.markup import JOINER, TAGS
from autograder.pages import safe_html


def source_of(text):
    return defuse(markdown(text))["source"]


def data_of(data):
    return defuse(shown(data))["outputs"][0]["data"]


@pytest.fixture(scope="module")
def formgrader():
    """Renders cells with the formgrader's own exporter and template."""
    from nbconvert import HTMLExporter
    from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension

    exporter = HTMLExporter(config=FormgradeExtension().build_extra_config())
    resources = {"index": 0, "total": 1, "base_url": "", "notebook_id": "hw"}
    return lambda cells: exporter.from_notebook_node(nbformat.from_dict(notebook(*cells)), dict(resources))[0]


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n*Plain* words & a list:\n\n- one\n- two\n\n> quoted",
        "If $a<b$ and $c>d$ then $0<x<1$, and $E[X](\\theta) = [0, 1](0.5)$.",
        "$$\n\\begin{aligned} a &< b \\\\ c &= \\frac{1}{2} \\end{aligned}\n$$",
        "Use `x[i](y)` and `a<b`.\n\n```python\nif a[0]:\n    self.b = c <d\n```",
        "| a | b |\n|---|---|\n| 1<br>2 | H<sub>2</sub>O |",
        '<div class="alert alert-info">\n<span style="color: red">Note</span> <!-- aside -->\n</div>',
        "<p>One paragraph\n\n<center><font color=red>left open</br>\n\n<ul><li>a<li><b>b</b></ul>",
        "<details open><summary>Hint</summary>Look.</details> <img src='figures/a.png' width=300 />",
        f"![a plot of $x$](plot.png) ![b](data:image/png;base64,{PIXEL})",
        "![a diagram](figures/a.svg) [NumPy](https://example.invalid/a_(b)) <https://example.invalid> [data](a.csv)",
    ],
)
def test_ordinary_markdown_stays_byte_for_byte(text):
    assert source_of(text) == text


PROSE = [
    "When n<p it overfits. When n>p it does not.",
    "When n<p it overfits.\nWhen n>p it does not.",
    "If a<b and c>d, swap them. If a<b -> c, stop.",
    "It holds for 0<a x=3 y>1, and for i<q, j>q or n<p > 3.",
    "<p is small when n> 30",
    "<p> = 0 for the ground state, and so the mean is <p>",
    "Pad with <s> and </s>, and map rare words to <unk>.",
    "The <b> tag and the <table> tag, a List<String>, and <class 'int'>.",
    "Never trust <script>alert(1)</script> or <style> in a page.",
]


def words_of(page):
    return unescape(re.sub(r"<[^<>]*>", "", page)).replace(JOINER, "").split()


@pytest.mark.parametrize("text", PROSE)
def test_prose_that_looks_like_a_tag_loses_nothing_for_student_or_grader(text):
    from nbconvert.filters import markdown2html_mistune

    assert words_of(markdown2html_mistune(source_of(text))) == text.split()
    assert words_of(safe_html.markdown(source_of(source_of(text)))) == text.split()
    assert words_of(safe_html.prose(text)) == text.split()
    assert defuse({**markdown(text), "cell_type": "raw"})["source"].replace(JOINER, "") == text


def test_a_real_tag_loses_only_its_unsafe_attributes():
    text = '<font color="red", size=3>a</font> <b onclick="a()">b</b>'
    assert source_of(text) == '<font color="red">a</font> <b>b</b>'


def test_a_picture_from_the_network_becomes_a_link():
    assert source_of("![a](https://example.invalid/a.png)") == f"!{JOINER}[a](https://example.invalid/a.png)"


def test_quoted_tags_and_formulas_beside_html_read_the_same():
    assert source_of("<br> `<a id=b>` $a<b$") == f"<br> `<{JOINER}a id=b>` $a< b$"


@pytest.mark.parametrize("command", ["\\href", "\\&#104;ref", "&#92;href", "&bsol;href", "\\hr<!-- -->ef"])
def test_mathjax_is_given_no_link_however_it_is_spelt(command):
    assert "\\href" not in unescape(source_of(f"{command}{{a}}{{b}}").replace("<!-- -->", ""))


def test_plots_and_tables_stay_and_script_goes():
    table = '<table border="1" class="dataframe"><tr style="text-align: right;"><th>a</th></tr></table>'
    assert data_of({"image/png": PIXEL, "text/plain": "<Figure>"}) == {"image/png": PIXEL, "text/plain": "<Figure>"}
    assert data_of({"text/html": f"<style scoped>th {{ top: 0 }}</style>{table}"}) == {"text/html": table}
    assert data_of({"application/javascript": "a()", "text/plain": "<Javascript>"}) == {"text/plain": NOT_SHOWN}
    widget = {"application/vnd.jupyter.widget-view+json": {"model_id": "a"}, "text/plain": "IntSlider(value=3)"}
    assert data_of(widget) == {"text/plain": "IntSlider(value=3)"}


def test_an_animation_leaves_its_last_frame():
    from base64 import b64decode
    from io import BytesIO

    from matplotlib.animation import FuncAnimation
    from matplotlib.figure import Figure
    from matplotlib.image import imread

    figure = Figure(figsize=(1, 1))
    axes = figure.add_axes((0, 0, 1, 1))
    page = FuncAnimation(figure, axes.set_facecolor, frames=["red", "blue"]).to_jshtml()
    assert list(imread(BytesIO(b64decode(data_of({"text/html": page})["image/png"])))[50, 50]) == [0, 0, 1, 1]


def test_cells_stay_valid_and_the_originals_unchanged():
    cells = hostile_cells("http://127.0.0.1:1")
    before = copy.deepcopy(cells)
    nbformat.validate(notebook(*map(defuse, cells)))
    assert cells == before


@pytest.mark.parametrize("piece", ["<", "<a ", "<!--", "![", "](", "]:", "\n\\[", "`", "$", "&#1", "<style", " ", "\n"])
def test_a_flood_of_openings_is_got_through(piece):
    text = f"<b>![a]: {piece * 200_000}>"
    assert len(source_of(text)) < 3 * len(text)


class Tags(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        for name, value in attributes:
            assert not name.startswith("on")
            assert not (name == "href" and value.lower().startswith("javascript:"))
            assert not (name == "src" and "//" in value)


PIECES = [*"<>`$\\\"'[]()!:| \n=/", "\n\n", "```", "$$", "> ", "- ", "    ", "<div>", "<b ", "<!--", "-->", "![", "]("]
PIECES += ["]: ", "a", "a.png", "img", " src=", " onclick=a", "javascript:a", "http://a/b", "files/", "script"]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES * 4 + MARKUP), max_size=14).map("".join))
def test_no_mix_of_markup_comes_alive_in_the_formgraders_markdown(text):
    from nbconvert.filters import markdown2html_mistune, strip_files_prefix

    Tags().feed(strip_files_prefix(markdown2html_mistune(source_of(text))) + "</div>")


@pytest.mark.slow
@pytest.mark.browser
def test_nothing_runs_or_is_fetched_in_the_formgrader(browser, formgrader):
    with own_site() as home, own_site() as site:
        cells = hostile_cells(site)
        with watched(browser, f"{home}/", formgrader([cells[0], markdown(f"![a]({site}/a.png)")])) as (page, asked):
            assert page.evaluate("window.ran")
            assert f"{site}/a.png" in asked
        with watched(browser, f"{home}/", formgrader(map(defuse, cells))) as (page, asked):
            assert page.locator("#notebook-container .cell").count() == len(cells) - len(MARKUP)  # Less raw cells.
            assert page.locator("#notebook-container").first.evaluate(LIVE_PARTS) == []
            assert not page.evaluate("window.ran")
            assert not [address for address in asked if address.startswith(site)]


@pytest.mark.browser
def test_the_formgrader_shows_prose_that_looks_like_a_tag(browser, formgrader):
    cells = [defuse(markdown(text)) for text in PROSE]
    with own_site() as home, watched(browser, f"{home}/", formgrader(cells)) as (page, _):
        seen = page.locator(".cell .rendered_html").all_inner_texts()
    assert [text.replace(JOINER, "").split() for text in seen] == [text.split() for text in PROSE]


@pytest.mark.slow
@pytest.mark.browser
def test_the_formgrader_shows_pasted_pictures_and_survives_a_lost_one(browser, formgrader):
    text = "![a](attachment:Screen%20Shot.png) ![b](attachment:lost.png) and `<script>`"
    cell = {**markdown(text), "attachments": {"Screen Shot.png": {"image/png": PIXEL}}}
    with own_site() as home, watched(browser, f"{home}/", formgrader([defuse(cell)])) as (page, _):
        assert page.locator(".cell img").evaluate_all("all => all.map(image => image.naturalWidth)") == [1]
        assert page.locator(".cell code").inner_text().replace(JOINER, "") == "<script>"
