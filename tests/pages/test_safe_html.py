import re

import pytest
from hostile import MARKUP
from hypothesis import given
from hypothesis import strategies as st

from autograder.pages import safe_html
from autograder.pages.maths import mathml


@pytest.mark.parametrize(
    "text",
    [
        "$a_1 * b_2 * c$",
        "Words\n$$a\n=\nb$$",
        "> $$\n> a\n> $$",
        "\\begin{equation} a \\label{one} \\end{equation}",
        "\\begin{align} a &= b \\\\ c &= d \\end{align}",
        "$$\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}$$",
        "\\\\( a \\\\)",
        "`$` and $a$",
    ],
)
def test_each_of_jupyters_ways_to_write_a_formula_gives_one(text):
    drawn = safe_html.markdown(text)
    assert drawn.count("<math") == 1
    assert not re.search(r"\\|&amp;|&gt;|<em>|<h1>", drawn)


@pytest.mark.parametrize("text", ["`$a$`", "```\n$a$\n```", "    $a$", "~~~\n$a$\n~~~", "\\$a\\$"])
def test_dollars_in_code_stay_dollars(text):
    assert "$a$" in safe_html.markdown(text)


@pytest.mark.parametrize("tex", ["\\frac{", "\\left(", "a^b^c", "\\def\\a{\\a\\a}\\a", "{" * 500, "a+" * 5000], ids=len)
def test_tex_that_cannot_be_drawn_is_shown_as_written(tex):
    assert mathml(tex, display=False) == f"<code>{tex}</code>"


@given(st.lists(st.sampled_from(MARKUP) | st.text(max_size=5), max_size=4).map("".join))
def test_any_text_gives_harmless_html_even_if_it_was_never_defused(text):
    for tag in re.findall(r"<[^<>]*>", safe_html.with_pictures(safe_html.markdown(text))):
        bare = re.sub(r'(alt|title)="[^"]*"', "", tag)
        assert not re.search(r'<script|<style|<svg| on\w+=| id=|position|url\(|href="(?!http)|src="(?!data:)', bare)


def test_terminal_output_reads_as_it_ended_up():
    assert safe_html.plain("\x1b[31m10%\r100%\x1b[0m\r\ndone\n") == "100%\ndone"


def test_floods_are_cut_short_and_keep_both_ends():
    shown = safe_html.plain("first\n" + "x" * 1_000_000 + "\nlast")
    assert (shown[:5], shown[-4:]) == ("first", "last")
    assert len(shown) < safe_html.MAX_TEXT + 100
    assert len(safe_html.html("<div>" * 1_000_000)) < 3 * safe_html.MAX_TEXT
